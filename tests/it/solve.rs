//! `ladders solve`, in process and against a server.

use std::io::{BufRead, BufReader, Write};

use crate::support::boards::EXAMPLE;
use crate::support::oracle::Game;
use crate::support::process::{Output, Process, Server, generate, run};

/// Runs both ways, and checks that they agree.
fn solve(server: &Server, flags: &[&str], input: &str) -> Output {
    let local = run(&[&["solve"], flags].concat(), input);
    assert_eq!(run(&[&["solve", "--server", &server.url()], flags].concat(), input), local);
    local
}

#[test]
fn many_boards_come_back_in_order() {
    let boards = generate("--count 20000 --size 12 --seed 1 --density 0.3 --longest-jump 15");
    let input: String = boards
        .iter()
        .map(|(_, cells)| format!("{:?}\n", Vec::from_iter(cells.chunks(12))))
        .collect();
    let expected: String = boards
        .iter()
        .map(|(_, cells)| format!("{}\n", Game::from_cells(cells, 12).moves()))
        .collect();
    let output = solve(&Server::start(&[]), &["--output", "moves", "--workers", "3"], &input);
    assert!(
        output.code == 0 && output.stdout == expected && expected.contains("-1"),
        "{}",
        output.stderr
    );
}

#[test]
fn json_output_is_protobuf_json() {
    let input = r#"{"id":"a\"\n<","matrix":[[-1,-1],[-1,3]],"includeRoute":true}
        {"track":{"squares":1},"include_statistics":true}
        {"track":{"squares":3},"include_statistics":true,"rules":{"dieSides":2,"overshoot":"OVERSHOOT_WIN"}}
        {"track":{"squares":2,"jumps":[{"source":2,"target":1}]},"includeStatistics":true}
        {"id":"b","grid":{"cells":[7]}}"#;
    let expected = [
        r#"{"id":"a\"\n<","moves":1,"route":[{"roll":3,"landedOn":4,"endedOn":4}]}"#,
        r#"{"moves":0,"statistics":{"finishProbability":1,"meanMoves":0,"standardDeviation":0,"medianMoves":0,"p90Moves":0,"firstPlayerWinProbability":1}}"#,
        r#"{"moves":1,"statistics":{"finishProbability":1,"meanMoves":1.5,"standardDeviation":0.5,"medianMoves":1,"p90Moves":2,"firstPlayerWinProbability":0.75}}"#,
        r#"{"moves":-1,"statistics":{"trapSquares":1}}"#,
        r#"{"id":"b","error":{"code":"CODE_BAD_JUMP","message":"row 1, column 1: 7 is not a square; use -1 for a plain cell, or 1 to 1"}}"#,
    ];
    assert_eq!(Vec::from_iter(solve(&Server::start(&[]), &[], input).stdout.lines()), expected);
}

#[test]
fn rule_flags_apply_only_to_boards_without_rules() {
    let server = Server::start(&[]);
    let track =
        r#""track":{"squares":13,"jumps":[{"source":2,"target":8},{"source":8,"target":13}]}"#;
    let input = format!("{{{track}}}\n{{{track},\"rules\":{{}}}}\n");
    for (flags, expected) in
        [("--chain-jumps", "1\n2\n"), ("--die-sides=1", "6\n2\n"), ("--die-sides=12", "1\n2\n")]
    {
        assert_eq!(solve(&server, &["--output", "moves", flags], &input).stdout, expected);
    }
    let output = solve(
        &server,
        &["--start-off-board", "--overshoot", "win", "--route", "--statistics"],
        "[[-1,-1]]",
    );
    assert!(
        output.stdout.starts_with(
            r#"{"moves":1,"route":[{"roll":6,"landedOn":2,"endedOn":2}],"statistics":{"#
        )
    );
    assert_eq!(run(&["solve", "--die-sides", "0"], "").code, 2);
}

#[test]
fn bad_records_keep_their_place_and_name_their_file_and_line() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("boards.jsonl");
    std::fs::write(&path, format!("{EXAMPLE}\n[[-1,\n\n[[0]]\n{{\"grod\":1}}\n{EXAMPLE}")).unwrap();
    let (server, path) = (Server::start(&[]), path.to_str().unwrap());
    let output = solve(&server, &["--output", "moves", path, "-"], "[[-1]]\nnonsense\n");
    assert_eq!((output.code, &*output.stdout), (1, "4\nerror\nerror\nerror\n4\n0\nerror\n"));
    let places = [
        format!("{path}:2: "),
        format!("{path}:4: row 1"),
        format!("{path}:5: unknown field `grod`"),
        "<stdin>:2: ".into(),
    ];
    assert!(
        output.stderr.lines().count() == 4
            && output.stderr.lines().zip(places).all(|(line, place)| line.starts_with(&place)),
        "{output:?}"
    );

    let output = solve(&server, &["--output", "moves", "-", "missing.json"], EXAMPLE);
    assert!(
        output.code == 2
            && output.stdout == "4\n"
            && output.stderr.contains("cannot read missing.json"),
        "{output:?}"
    );
    assert_eq!(
        solve(&server, &[], ""),
        Output { code: 0, stdout: String::new(), stderr: String::new() }
    );
}

#[test]
fn what_may_mean_something_else_is_refused_with_advice() {
    let server = Server::start(&[]);
    let own_rules = r#"{"matrix":[[-1]],"rules":{}}
"#;
    for (flags, input, code, stdout, advice) in [
        (
            &[][..],
            "{\"from\":4,\"to\":14}\n".repeat(5000),
            1,
            &*"error\n".repeat(5000),
            "add --squares",
        ),
        (&[], "[[-1]]\n[-1,-1,-1,3]\n".into(), 1, "0\nerror\n", "add --shape"),
        (&["--shape=2x2"], "-1,-1,-1,3\n,,,\n".into(), 1, "1\nerror\n", ":2: this row of empty"),
        (
            &["--shape=2x2", "--format=table"],
            "1,2,3,4\n-1,-1,-1,3\n,,,\n[1]".into(),
            1,
            "1\n1\nerror\n",
            ":4:",
        ),
        (&["--shape=3x3"], "[1,2,9,4,5,6,7,8,9]".into(), 2, "error\n", "--shape 1x9"),
        (&[], "[[2,4],[4,1]]\n[[-1]]\n".into(), 2, "error\n", "looks like a list of jumps"),
        (
            &["--chain-jumps"],
            own_rules.repeat(2),
            0,
            "0\n0\n",
            "warning: this board brings its own rules",
        ),
        (&["--squares", "20"], "Snakes: 3-17".into(), 1, "error\n", "goes up"),
    ] {
        let output = solve(&server, &[&["--output=moves"], flags].concat(), &input);
        assert!(
            (output.code, &*output.stdout, output.stderr.matches(advice).count())
                == (code, stdout, 1),
            "{output:?}"
        );
    }
    assert_eq!(solve(&server, &["--squares=20"], "3 -> 17").stdout, "{\"moves\":2}\n");
    assert_eq!(solve(&server, &["--shape=1x2", "--output=moves"], "-1,1\n-1,-1").stdout, "-1\n1\n");
    let gzip = run(&["solve"], b"\x1f\x8b\x08\0\n[[1]]\n");
    assert!(
        gzip.code == 2 && gzip.stdout.lines().count() == 1 && gzip.stderr.contains("gzip -dc"),
        "{gzip:?}"
    );
}

#[test]
fn a_board_too_large_for_the_server_is_one_bad_board() {
    let server = Server::start(&["--max-message-size", "1KiB"]);
    let large = format!("{{\"id\":\"large\",\"matrix\":{:?}}}", vec![[-1; 600]; 600]);
    let output = run(
        &["solve", "--server", &server.url()],
        [EXAMPLE, &large, &large, EXAMPLE, &large].join("\n"),
    );
    let refused = r#"{"id":"large","error":{"code":"CODE_TOO_LARGE","message":"the message is 360018 bytes; the limit is 1024"}}"#;
    assert_eq!(
        Vec::from_iter(output.stdout.lines()),
        [r#"{"moves":4}"#, refused, refused, r#"{"moves":4}"#, refused]
    );
    assert_eq!(output.code, 1);
}

#[test]
fn an_answer_appears_while_the_input_pauses() {
    let server = Server::start(&[]);
    for flags in [&[][..], &["--server", &server.url()]] {
        for parts in [
            ["[[-1,-1],[-1,3]]", "\n[[-1,-1],[-1,3]]\r"],
            ["[{\n\"matrix\": [[2,2]]}", ",\n[[-1,\n2]]"],
            ["-1,-1\n-1,3\n", "\n,\n,3\n"],
        ] {
            let mut process = Process::ladders(&[&["solve", "--output", "moves"], flags].concat());
            let mut lines = BufReader::new(process.0.stdout.take().unwrap()).lines();
            for part in parts {
                process.0.stdin.as_mut().unwrap().write_all(part.as_bytes()).unwrap();
                assert_eq!(lines.next().unwrap().unwrap(), "1");
            }
        }
    }
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    for arguments in [&["solve"][..], &["generate", "--count", "1000000000"]] {
        let mut process = Process::ladders(arguments);
        drop(process.0.stdout.take());
        let _ = process.0.stdin.as_mut().unwrap().write_all(EXAMPLE.as_bytes());
        assert_eq!(process.exit_status().code(), Some(0));
        assert_eq!(std::io::read_to_string(process.0.stderr.take().unwrap()).unwrap(), "");
    }
}

#[test]
fn ladders_and_snakes_in_two_files() {
    let folder = tempfile::tempdir().unwrap();
    let [ladders, snakes] = [("ladders", "3 22\n5 8"), ("snakes", "17 4")].map(|(name, text)| {
        std::fs::write(folder.path().join(name), text).unwrap();
        folder.path().join(name).to_str().unwrap().to_owned()
    });
    let with_both = |command| run(&[command, "--squares=30", &ladders, &snakes], "");
    let report = with_both("analyze").stdout;
    assert!(report.contains("Ladders: 3-22, 5-8\nSnakes:  17-4\n"), "{report}");
    assert_eq!(with_both("draw").stdout, run(&["draw", "--squares=30"], "3 22\n5 8\n17 4").stdout);
    let refused = with_both("solve");
    assert!(refused.code == 1 && !refused.stdout.contains("moves"), "{refused:?}");
    assert!(refused.stderr.contains("--format jumps"), "{refused:?}");
    let solved = run(&["solve", "--squares=30", "--format=jumps", &ladders, &snakes], "");
    assert_eq!((solved.code, &*solved.stdout), (0, "{\"moves\":3}\n{\"moves\":5}\n"));
    assert_eq!(run(&["analyze", &ladders, &snakes], "").code, 2);
    assert_eq!(run(&["draw", "--squares=30", &ladders, &snakes, "-o", &snakes], "").code, 2);
}

#[test]
fn analyze_and_draw_read_what_solve_reads() {
    for (flags, text, code) in [
        (&["--shape=2x2"][..], "Title\n,,,\n,,,\n,,,\n-1,-1,-1,3\n", 0),
        (&[], "key;grid\na;[[-1,-1],[-1,3]]\n", 0),
        (&[], "[[2,4],[5,1],[3,6]]", 2),
        (&["--format=json"], "[[2,4],[5,1],[3,6]]", 0),
        (&[], "b = [[-1,-1],[-1,3]]\nb[0][0] = 1\n", 1),
        (&["--squares=9"], "", 1),
    ] {
        let [solved, analyzed, drawn] =
            ["solve", "analyze", "draw"].map(|command| run(&[&[command], flags].concat(), text));
        for output in [&solved, &analyzed, &drawn] {
            assert_eq!((output.code, &output.stderr), (code, &solved.stderr), "{text}");
        }
    }
}
