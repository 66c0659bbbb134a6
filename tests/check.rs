//! `ladders check` against solvers with one mistake each. Given `--solver`, this binary is one.

mod support;

use std::collections::VecDeque;
use std::io::{BufWriter, Write};
use std::time::Duration;

use support::oracle::Game;
use support::process::{Output, Process, eventually, run};

/// Each mistake, the largest side that its board may have once shrunk, and what is said of it.
const MISTAKES: [(&str, usize, &str); 20] = [
    ("takes-two-jumps", 4, "said"),
    ("one-visited-set", 5, "said"),
    ("ignores-snakes", 4, "said"),
    ("rows-from-the-top", 3, "said"),
    ("no-zigzag", 4, "said"),
    ("squares-in-a-byte", 17, "said"),
    ("five-sided-die", 4, "said"),
    ("seven-sided-die", 3, "said"),
    ("jumps-are-optional", 4, "said"),
    ("wins-only-by-landing", 3, "said"),
    ("zero-for-unreachable", 3, "said 0"),
    ("depth-first", 5, "said"),
    ("own-square-is-a-wall", 4, "said"),
    ("caps-depth-at-100", 12, "said -1"),
    ("runs-off-the-board", 2, "crashed"),
    ("crashes-from-a-side-of-9", 9, "9x9, with 0 jumps"),
    ("loops-on-unreachable", 3, "still running"),
    ("prints-none", 3, "`None`, which is not an integer"),
    ("floods", 2, "writing too much"),
    ("remembers-the-last-board", 20, "keeps state between calls"),
];

fn solve(matrix: &[Vec<i32>], mistake: &str) -> i32 {
    let (side, is) = (matrix.len(), |name| mistake == name);
    let last = side * side;
    assert!(side < 9 || !is("crashes-from-a-side-of-9"));
    let cell = |square: usize| {
        let (row, column) = ((square - 1) / side, (square - 1) % side);
        let is_turned = if is("rows-from-the-top") {
            (side - 1 - row) % 2 == 0
        } else {
            row % 2 == 1 && !is("no-zigzag")
        };
        usize::try_from(matrix[side - 1 - row][if is_turned { side - 1 - column } else { column }])
            .ok()
    };
    let sides = 6 + usize::from(is("seven-sided-die")) - usize::from(is("five-sided-die"));
    let (mut seen, mut queue) = (vec![false; last + 7], VecDeque::from([(1, 0)]));
    while let Some((at, moves)) =
        if is("depth-first") { queue.pop_back() } else { queue.pop_front() }
    {
        if at == last && !is("wins-only-by-landing") {
            return moves;
        } else if moves == 100 && is("caps-depth-at-100") {
            break;
        }
        for landed in
            (at + 1..=at + sides).filter(|&landed| landed <= last || is("runs-off-the-board"))
        {
            let mut to =
                cell(landed).filter(|&to| to > landed || !is("ignores-snakes")).unwrap_or(landed);
            match mistake {
                "wins-only-by-landing" if landed == last => return moves + 1,
                "takes-two-jumps" => to = cell(to).unwrap_or(to),
                "squares-in-a-byte" => to = usize::from(to as u8).max(1),
                "own-square-is-a-wall" if cell(landed) == Some(landed) => continue,
                "one-visited-set" if to != landed && std::mem::replace(&mut seen[landed], true) => {
                    continue;
                }
                "jumps-are-optional" if !std::mem::replace(&mut seen[landed], true) => {
                    queue.push_back((landed, moves + 1))
                }
                _ => {}
            }
            if !std::mem::replace(&mut seen[to], true) {
                queue.push_back((to, moves + 1));
            }
        }
    }
    if is("loops-on-unreachable") {
        std::thread::sleep(Duration::from_secs(120));
    }
    if is("zero-for-unreachable") { 0 } else { -1 }
}

/// Like most programs, it flushes only at the end.
fn be_a_solver(mistake: &str) {
    let (mut out, mut best) = (BufWriter::new(std::io::stdout()), i32::MAX);
    for line in std::io::stdin().lines() {
        let moves = solve(&serde_json::from_str::<Vec<_>>(&line.unwrap()).unwrap(), mistake);
        best = best.min(moves);
        match mistake {
            "prints-none" if moves < 0 => writeln!(out, "None"),
            "floods" => (0..100_000_000).try_for_each(|_| writeln!(out, "debug")),
            "remembers-the-last-board" => writeln!(out, "{best}"),
            // More than a pipe holds.
            _ => std::io::stderr().write_all(&[b'\n'; 200]).and_then(|()| writeln!(out, "{moves}")),
        }
        .unwrap();
    }
}

fn check(flags: &[&str], mistake: &str) -> Output {
    let this = std::env::current_exe().unwrap();
    run(&[&["check"], flags, &["--", this.to_str().unwrap(), "--solver", mistake]].concat(), "")
}

fn a_mistake_is_caught_on_a_small_board_that_really_fails(
    mistake: &str,
    largest: usize,
    said: &str,
) {
    let flags: &[&str] = if mistake == "loops-on-unreachable" { &["--timeout=2s"] } else { &[] };
    let output = check(flags, mistake);
    let shown = output.stdout.lines().take_while(|line| line.starts_with("[[")).last();
    let matrix: Vec<Vec<i32>> =
        serde_json::from_str(shown.unwrap_or_else(|| panic!("{mistake}: {output:?}"))).unwrap();
    let game = Game::from_cells(&matrix.concat(), matrix.len());
    let (right, is_small) = (game.moves(), matrix.len() <= largest);
    assert!(
        output.code == 1 && is_small && output.stdout.contains(said),
        "{mistake}: {}",
        output.stdout
    );
    assert!(
        output.stdout.contains(&format!("The right answer is {right}"))
            && output.stdout.ends_with("Seed: 0\n")
    );
    assert!(!output.stdout.contains("more than one line") || mistake == "floods", "{output:?}");
    assert!(game.leads_to[1] == 1 && game.leads_to[game.last() as usize] == game.last());
    if said.starts_with("said") {
        assert_ne!(solve(&matrix, mistake), right, "{mistake}");
    }
}

fn a_right_solver_passes_and_a_missing_one_cannot_run() {
    assert_eq!(check(&[], "none").code, 0);
    assert!(check(&["--size=7", "--seed=3"], "rows-from-the-top").stdout.contains("is 7x7"));
    let missing = run(&["check", "--", "./no such program"], "");
    assert!(
        missing.code == 2 && missing.stderr.contains("cannot run ./no such program"),
        "{missing:?}"
    );
}

/// The languages themselves are checked in CI, because these tests need only Rust.
fn a_file_that_cannot_be_used_is_no_counterexample() {
    for (file, cause) in [("missing.py", "cannot read missing.py"), ("README.md", "-- COMMAND")] {
        let output = run(&["check", file], "");
        assert!(output.code == 2 && output.stderr.contains(cause), "{output:?}");
    }
    let output = run(&["check", "--", "sh", "-c", "no-such-tool"], "");
    assert!(output.code == 2 && output.stderr.contains("no-such-tool") && output.stdout.is_empty());
    let mut command = std::process::Command::new(support::process::BINARY);
    let output = command
        .args(["check", "examples/leetcode/solution.py"])
        .env("PATH", "/nowhere")
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("needs python3"));
}

#[cfg(unix)]
fn no_child_outlives_a_timeout_or_a_signal() {
    for (timeout, signal, code) in
        [("300ms", None, 1), ("100s", Some("INT"), 130), ("100s", Some("QUIT"), 131)]
    {
        // The grandchild holds this pipe open for as long as it lives.
        let folder = tempfile::tempdir().unwrap();
        let pipe = folder.path().join("pipe");
        assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
        let script = "sleep 200 > \"$0\" & wait";
        let mut check = Process::ladders(&[
            "check",
            "--size=2",
            "--timeout",
            timeout,
            "--",
            "sh",
            "-c",
            script,
            pipe.to_str().unwrap(),
        ]);
        let held = std::fs::File::open(&pipe).unwrap();
        signal.inspect(|name| check.signal(name));
        assert_eq!(check.exit_status().code(), Some(code));
        let reader = std::thread::spawn(|| std::io::read_to_string(held));
        eventually("the grandchild is gone", || reader.is_finished().then_some(()));
    }
}

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match &arguments[..] {
        [flag, mistake] if flag == "--solver" => return be_a_solver(mistake),
        // Asked to list tests, or for some by name.
        _ if arguments
            .iter()
            .any(|word| word == "--list" || !(word.starts_with('-') || word == "check")) =>
        {
            return;
        }
        _ => {}
    }
    for (mistake, largest, said) in MISTAKES {
        a_mistake_is_caught_on_a_small_board_that_really_fails(mistake, largest, said);
    }
    a_right_solver_passes_and_a_missing_one_cannot_run();
    a_file_that_cannot_be_used_is_no_counterexample();
    #[cfg(unix)]
    no_child_outlives_a_timeout_or_a_signal();
    println!("check: {} passed, 0 failed", MISTAKES.len() + 3);
}
