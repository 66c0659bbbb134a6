//! What the benchmarks share. They need Linux, `taskset` and two cores.
#![allow(dead_code, reason = "each benchmark uses its own part")]

pub mod load;
pub mod peers;
#[path = "../../tests/support/mod.rs"]
pub mod support;
pub mod workloads;

use std::process::{Command, Stdio};

use support::process::{BINARY, Server};

/// Each figure is the median of this many runs, alternating with what it is compared to.
pub const RUNS: usize = 5;

/// The start of every benchmark's `main`. False under `cargo test`, which should not run them.
pub fn should_run() -> bool {
    peers::serve_if_asked();
    std::env::args().any(|argument| argument == "--bench")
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
