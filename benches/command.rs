//! `ladders solve` beside Python scripts. Set `PYTHON` to an interpreter that has NumPy.

mod harness;

use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use harness::support::process::{BINARY, Process, Server};
use harness::support::{
    boards::{printed_game, track},
    relay::Relay,
};
use harness::{Rounds, python, section, workloads};
use serde_json::Value;

/// The seconds taken, and the output.
fn time(command: &mut Command) -> (f64, String) {
    let began = Instant::now();
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    (began.elapsed().as_secs_f64(), String::from_utf8(output.stdout).unwrap())
}

fn main() {
    if !harness::should_run() {
        return;
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    let matrices = || {
        String::from_iter(
            workloads::cells("leetcode")
                .iter()
                .map(|cells| format!("{:?}\n", Vec::from_iter(cells.chunks(20)))),
        )
    };
    if section("json", "20,000 lines of 20x20 matrices, from start to exit") {
        std::fs::write(&file, matrices()).unwrap();
        let rounds = Rounds::of(2, |index| match index {
            0 => time(python("solve_lines.py").arg(file.path())),
            _ => time(Command::new(BINARY).args(["solve", "--output", "moves"]).arg(file.path())),
        });
        assert!(rounds.0.iter().all(|round| round[0].1 == round[1].1));
        let [python, ladders] =
            rounds.median_round(|round| round[0].0 / round[1].0, |run| 1e3 * run.0);
        println!("Python {python:.0} ms, ladders {ladders:.0} ms: {:.0}x", python / ladders);
    }
    if section("means", "300,000 classic boards, from a file to a table") {
        means(file.path());
    }
    if section("generate", "10,000 classic boards of 12 moves") {
        let flags = "generate --style classic --moves 12 --count 10000 --output matrix";
        let (seconds, boards) = time(Command::new(BINARY).args(flags.split(' ')));
        let different = std::collections::HashSet::<_>::from_iter(boards.lines()).len();
        println!("{different} different boards in {seconds:.1} s");
    }
    if section("memory", "peak memory while 10 GB of those lines pass through a pipe") {
        memory(&matrices());
    }
    if section("remote", "400,000 of those lines through --server") {
        std::fs::write(&file, matrices().repeat(20)).unwrap();
        remote(file.path());
    }
    if section("awkward", "ten times as much text that is hard to read") {
        awkward();
    }
    if section("analysis", "the printed game for three players, on one thread") {
        analysis(file.path());
    }
    if section("statistics", "the printed game, on one thread") {
        statistics(file.path());
    }
}

fn means(path: &Path) {
    let generate = "generate --style classic --count 300000".split(' ');
    std::fs::write(path, time(Command::new(BINARY).args(generate)).1).unwrap();
    let server = Server::start(&[]);
    let questions = [
        vec![],
        vec!["--mean".into()],
        vec!["--mean".into(), format!("--server={}", server.url())],
    ];
    let rounds = Rounds::of(3, |index| {
        time(Command::new(BINARY).args(["solve", "--output=csv"]).arg(path).args(&questions[index]))
            .0
    });
    let [moves, means, served] = [0, 1, 2].map(|index| rounds.median(|round| round[index]));
    println!("moves {moves:.2} s, means {means:.2} s, means through a server {served:.2} s");
}

fn memory(lines: &str) {
    let mut solve = Process::ladders(&["solve"]);
    let (mut stdin, mut stdout) = (solve.0.stdin.take().unwrap(), solve.0.stdout.take().unwrap());
    std::thread::spawn(move || io::copy(&mut stdout, &mut io::sink()));
    let (began, mut written) = (Instant::now(), 0_u64);
    for gigabytes in [1, 10] {
        while written < gigabytes * 1_000_000_000 {
            stdin.write_all(lines.as_bytes()).unwrap();
            written += lines.len() as u64;
        }
        println!(
            "after {gigabytes:2} GB and {:.0?}: {:.0} MiB",
            began.elapsed(),
            solve.memory("VmHWM")
        );
    }
    drop(stdin);
    assert!(solve.exit_status().success());
}

fn remote(path: &Path) {
    let server = Server::start(&[]);
    let relays = [0, 20].map(|delay| Relay::new(server.address, Duration::from_millis(delay)));
    let addresses = [None, Some(server.address), Some(relays[0].address), Some(relays[1].address)];
    let rounds = Rounds::of(4, |index| {
        let (mut command, cpu) = (Command::new(BINARY), harness::cpu_time_of_children());
        command
            .arg("solve")
            .arg(path)
            .args(addresses[index].map(|address| format!("--server={address}")));
        let (seconds, output) = time(&mut command);
        (seconds, harness::cpu_time_of_children() - cpu, output)
    });
    assert!(rounds.0.iter().flatten().all(|run| run.2 == rounds.0[0][0].2));
    println!(
        "the command's CPU time: {:.2}x that of solving locally",
        rounds.median(|round| round[1].1 / round[0].1)
    );
    println!(
        "from 20 ms away: {:.2} of the rate with no delay",
        rounds.median(|round| round[2].0 / round[3].0)
    );
}

fn awkward() {
    for (name, start, unit) in [
        ("lines with /*", "", "see /* this\n"),
        ("(", "", "("),
        ("tables whose rows end in a comma", "", "-1,-1,-1,\n-1,9,-1,\n-1,-1,-1,\n"),
        ("[[1]] junk", "[[1]]\n", "[[1]] junk\n"),
    ] {
        let rounds = Rounds::of(2, |index| {
            let text =
                format!("{start}{}", unit.repeat([3_000_000, 30_000_000][index] / unit.len()));
            let mut command = Command::new(BINARY);
            let quiet = command
                .arg("solve")
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null());
            let (mut solve, began) = (Process::spawn(quiet), Instant::now());
            solve.0.stdin.as_mut().unwrap().write_all(text.as_bytes()).unwrap();
            let memory = solve.memory("VmHWM");
            drop(solve.0.stdin.take());
            solve.exit_status();
            (began.elapsed().as_secs_f64(), memory)
        });
        let [small, large] = [0, 1].map(|index| rounds.median(|round| round[index].1));
        println!(
            "{name:33} time {:4.1}x, memory {small:.0} and {large:.0} MiB",
            rounds.median(|round| round[1].0 / round[0].0)
        );
    }
}

fn write_printed_game(path: &Path, copies: usize) {
    let jumps = printed_game()
        .into_iter()
        .map(|(source, target)| serde_json::json!({ "source": source, "target": target }));
    let board = serde_json::json!({ "track": { "squares": 100, "jumps": Vec::from_iter(jumps) } });
    std::fs::write(path, format!("{board}\n").repeat(copies)).unwrap();
}

fn analysis(path: &Path) {
    const REPEATS: usize = 500;
    write_printed_game(path, 1);
    let rules = Some(ladders::proto::Rules { start_off_board: true, ..Default::default() });
    let board = Some(ladders::proto::Board { rules, ..track(100, &printed_game()) });
    let game = ladders::proto::Game { board, players: 3, ..Default::default() };
    let rounds = Rounds::of(2, |index| {
        if index == 0 {
            let timed: (f64, Vec<f64>) =
                serde_json::from_str(&time(python("analysis_numpy.py").arg(path)).1).unwrap();
            return timed;
        }
        let began = Instant::now();
        let found = std::iter::repeat_with(|| ladders::analyze(&game).unwrap())
            .take(REPEATS)
            .reduce(|_, last| last)
            .unwrap();
        let (seconds, statistics, race) =
            (began.elapsed().as_secs_f64(), found.statistics.unwrap(), found.race.unwrap());
        let effects =
            found.jumps.iter().flat_map(|effect| [effect.mean_uses, effect.mean_turns_without]);
        let single =
            vec![statistics.standard_deviation.unwrap(), race.mean_rounds, race.mean_turns];
        let figures = [
            single,
            race.win_probabilities,
            found.turns_left,
            found.visits,
            effects.collect(),
            found.finish_on_turn,
        ];
        (seconds / REPEATS as f64, figures.concat())
    });
    let (expected, found) = (&rounds.0[0][0].1, &rounds.0[0][1].1);
    assert!(
        expected.len() == found.len()
            && expected.iter().zip(found).all(|(a, b)| (a - b).abs() < 1e-7)
    );
    report_against_numpy(&rounds);
}

fn report_against_numpy<T>(rounds: &Rounds<(f64, T)>) {
    let [numpy, ladders] = rounds.median_round(|round| round[0].0 / round[1].0, |run| 1e6 * run.0);
    println!("NumPy {numpy:.0} µs, ladders {ladders:.0} µs: {:.1}x", numpy / ladders);
}

fn statistics(path: &Path) {
    const BOARDS: usize = 5000;
    write_printed_game(path, BOARDS);
    let rounds = Rounds::of(2, |index| {
        let (seconds, output) = match index {
            0 => time(python("statistics_numpy.py").arg(path)),
            _ => time(
                Command::new(BINARY)
                    .args(["solve", "--statistics", "--start-off-board", "--workers=1"])
                    .arg(path),
            ),
        };
        let first: Value = serde_json::from_str(output.lines().next().unwrap()).unwrap();
        // The script times itself, which spares it the cost of starting.
        (first["seconds"].as_f64().unwrap_or(seconds / BOARDS as f64), first["statistics"].clone())
    });
    for (name, expected) in rounds.0[0][0].1.as_object().unwrap() {
        assert!(
            (expected.as_f64().unwrap() - rounds.0[0][1].1[name].as_f64().unwrap()).abs() < 1e-9,
            "{name}"
        );
    }
    report_against_numpy(&rounds);
}
