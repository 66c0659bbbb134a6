//! What the benchmarks share. They need Linux, `taskset` and two cores.
#![allow(dead_code, reason = "each benchmark uses its own part")]

pub mod framed;
pub mod load;
pub mod peers;
#[path = "../../tests/support/mod.rs"]
pub mod support;
pub mod workloads;

use std::process::{Command, Stdio};

use support::process::{BINARY, Server, is_benchmark};

/// Each figure is the median of this many runs, alternating with what it is compared to.
pub const RUNS: usize = 5;

/// The start of every benchmark's `main`. False under `cargo test`, which should not run them.
pub fn should_run() -> bool {
    peers::serve_if_asked();
    is_benchmark()
}

/// Whether to run a section. Words after `cargo bench --` choose some.
pub fn section(name: &str, heading: &str) -> bool {
    let chosen: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let is_chosen = chosen.is_empty() || chosen.iter().any(|word| word == name);
    if is_chosen {
        println!("\n{name}: {heading}");
    }
    is_chosen
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// The figures of [`RUNS`] rounds, in each of which every contender runs once.
pub struct Rounds<T>(pub Vec<Vec<T>>);

impl<T> Rounds<T> {
    pub fn of(contenders: usize, mut run: impl FnMut(usize) -> T) -> Self {
        Self((0..RUNS).map(|_| (0..contenders).map(&mut run).collect()).collect())
    }

    /// Ratios are taken within a round, because the machine's speed drifts between rounds.
    pub fn median(&self, figure: impl Fn(&[T]) -> f64) -> f64 {
        median(self.0.iter().map(|round| figure(round)))
    }

    /// The first two figures of the round whose `ratio` is the median, so that they agree with it.
    pub fn median_round(
        &self,
        ratio: impl Fn(&[T]) -> f64,
        figure: impl Fn(&T) -> f64,
    ) -> [f64; 2] {
        let median = self.median(&ratio);
        let round = self.0.iter().find(|round| ratio(round) == median).unwrap();
        [figure(&round[0]), figure(&round[1])]
    }
}

/// A script of `benches/python`, run by `$PYTHON` or else `python3`.
pub fn python(script: &str) -> Command {
    let mut command = Command::new(std::env::var("PYTHON").unwrap_or("python3".into()));
    command
        .arg(std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/python").join(script));
    command
}

/// User and system time of the children that have been waited for, in ticks.
pub fn cpu_time_of_children() -> f64 {
    let stat = std::fs::read_to_string("/proc/self/stat").unwrap();
    stat.rsplit(')')
        .next()
        .unwrap()
        .split_whitespace()
        .skip(13)
        .take(2)
        .map(|ticks| ticks.parse::<f64>().unwrap())
        .sum()
}

pub fn runtime() -> tokio::runtime::Runtime {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap()
}

/// Keeps this thread, which makes the load, off the servers' core.
pub fn pin_load() {
    let mut taskset = Command::new("taskset");
    assert!(
        taskset
            .args(["-pc", "1", &std::process::id().to_string()])
            .stdout(Stdio::null())
            .status()
            .unwrap()
            .success()
    );
}

pub fn ladders_on(cores: &str, flags: &[&str]) -> Server {
    Server::from_command(Command::new("taskset").args(["-c", cores, BINARY, "serve"]).args(flags))
}
