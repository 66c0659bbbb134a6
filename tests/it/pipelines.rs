//! From compressed files to tables, and from `generate` back in.

use std::collections::HashSet;
use std::path::Path;

use crate::support::oracle::Game;
use crate::support::process::{Output, Process, Server, generate, run};
use crate::support::raw;

fn compress(encoding: &str, text: &[u8]) -> Vec<u8> {
    const FRAME_HEADER_BYTES: usize = 5;
    raw::compress(encoding, text).split_off(FRAME_HEADER_BYTES)
}

fn run_words(line: &str, input: &str) -> Output {
    run(&Vec::from_iter(line.split(' ')), input)
}

fn solve_file(path: &Path, bytes: &[u8], flags: &[&str]) -> Output {
    std::fs::write(path, bytes).unwrap();
    run(&[&["solve", "--output=moves", path.to_str().unwrap()], flags].concat(), "")
}

#[test]
fn a_table_has_a_row_for_each_record_and_a_column_for_each_question() {
    let input = r#"{"id":"=1+1","track":{"squares":3},"rules":{"dieSides":2,"overshoot":"win"}}
        {"id":"-5","track":{"squares":2,"jumps":[{"source":2,"target":1}]}}
        {"id":"a,\"\n","grid":{"cells":[7]}}
        {"track":{"squares":1},"includeStatistics":true}"#;
    let error = "\"row 1, column 1: 7 is not a square; use -1 for a plain cell, or 1 to 1\"";
    let expected = format!(
        "\"id\",moves,finish_probability,trap_squares,mean_moves,standard_deviation,rolls,error\n\
         \"'=1+1\",1,1.0,0,1.5,0.5,\"[2]\",\n\
         \"-5\",-1,0.0,1,,,\"[]\",\n\
         \"a,\"\"\n\",,,,,,,{error}\n\
         ,0,1.0,0,0.0,0.0,\"[]\",\n"
    );
    let server = Server::start(&[]);
    for flags in [String::new(), format!(" --server {}", server.url())] {
        let output = run_words(
            &format!("solve --output csv --formula-ids escape --mean --route{flags}"),
            input,
        );
        assert_eq!((output.code, output.stdout), (1, expected.clone()));
    }
    assert_eq!(run_words("solve --output csv", "").stdout, "\"id\",moves,error\n");
    let all = run_words("solve --output csv --mean --statistics", "[[-1]]").stdout;
    assert!(
        all.ends_with("p90_moves,first_player_win_probability,error\n,0,1.0,0,0.0,0.0,0,0,1.0,\n")
    );
}

#[test]
fn an_id_that_a_spreadsheet_would_run_needs_a_choice() {
    let input = String::from_iter(
        ["-5", "-x", "b"].map(|id| format!("{{\"id\":\"{id}\",\"matrix\":[[-1]]}}\n")),
    );
    let server = Server::start(&[]);
    for flags in [String::new(), format!(" --server {}", server.url())] {
        let stopped = run_words(&format!("solve --output csv{flags}"), &input);
        assert_eq!((stopped.code, &*stopped.stdout), (2, "\"id\",moves,error\n\"-5\",0,\n"));
        let said = [":2:", "--formula-ids keep", "--formula-ids escape"];
        assert!(said.iter().all(|words| stopped.stderr.contains(words)), "{stopped:?}");
    }
    let kept = run_words("solve --output csv --formula-ids keep", &input);
    assert!(
        kept.code == 0 && kept.stdout.ends_with("\"-5\",0,\n\"-x\",0,\n\"b\",0,\n"),
        "{kept:?}"
    );
}

#[test]
fn exit_1_promises_a_line_for_each_record() {
    for (flags, input, code) in [
        ("", "id,board\na,[[0]]\nb,\nc,[[-1]]\n", 1),
        (" --squares 30", "3 22\n5\n17 4", 1),
        ("", "board,die_sides\n\"[[-1]]\",1\n", 2),
        ("", "id\tboard\na\t[[-1]]\n\"b\t[[-1]]\nc\t[[-1]]\n", 2),
        ("", "id,board\na,\"[[-1]]\"\nb,\"[[-\nc,\"[[-1]]\"\nd,\"[[-1]]\"\n", 2),
        ("", "[{\"matrix\":[[-1]]},\n  {\"matrix\":[[-1,\n  {\"matrix\":[[-1]]}]", 2),
        ("", "-1,-1,-1,3\n-1,-1,-1,3\n", 2),
        ("", "PAR1\0", 2),
        ("", "no boards here", 2),
    ] {
        assert_eq!(run_words(&format!("solve{flags}"), input).code, code, "{input}");
    }
    let hard = run_words("generate --style hard --size 2-20 --count 20000 --output matrix", "");
    assert_eq!(run_words("solve", &hard.stdout).code, 0);
}

#[cfg(unix)]
#[test]
fn a_file_gets_the_whole_result_or_nothing() {
    use std::os::unix::fs::PermissionsExt;

    let folder = tempfile::tempdir().unwrap();
    let (path, link) = (folder.path().join("out"), folder.path().join("link"));
    let (name, files) = (path.to_str().unwrap(), || folder.path().read_dir().unwrap().count());
    let solve = |inputs: &[&str], text: &str| {
        let output = run(&[&["solve", "--output=moves", "-o", name], inputs].concat(), text);
        assert_eq!(output.stdout, "");
        (output.code, std::fs::read_to_string(&path).unwrap_or_default())
    };
    assert_eq!((solve(&["-", "missing"], "[[-1]]").0, files()), (2, 0));
    assert_eq!(solve(&[], "[[-1,-1]]"), (0, "1\n".into()));
    std::fs::set_permissions(&path, PermissionsExt::from_mode(0o600)).unwrap();
    assert_eq!(solve(&[], "id,board\na,[[-1]]\n\"b,[[-1]]\n"), (2, "1\n".into()));
    std::os::unix::fs::symlink(&path, &link).unwrap();
    assert_eq!(solve(&[link.to_str().unwrap()], ""), (2, "1\n".into()));
    assert_eq!(solve(&[], "[[-1]]\n[[0]]"), (1, "0\nerror\n".into()));
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);

    let mut waiting = Process::ladders(&["solve", "-o", name]);
    while files() < 3 {
        std::thread::yield_now();
    }
    waiting.signal("TERM");
    assert_eq!((waiting.exit_status().code(), files()), (Some(143), 2));
}

#[test]
fn gzip_may_end_in_zeros_but_not_in_anything_else() {
    let folder = tempfile::tempdir().unwrap();
    let (path, member) = (folder.path().join("boards.gz"), compress("gzip", b"[[-1]]\n"));
    for (end, code) in
        [(vec![0], 0), (vec![0; 100_000], 0), (vec![7], 2), ([&[0; 512], &member[..]].concat(), 2)]
    {
        assert_eq!(solve_file(&path, &[&member[..], &end].concat(), &[]).code, code);
    }
}

#[test]
fn means_are_statistics_without_their_last_three_fields() {
    let boards = run_words("generate --count 300 --density 0.5", "").stdout;
    let [means, all] =
        ["solve --mean", "solve --statistics"].map(|line| run_words(line, &boards).stdout);
    assert_eq!(means.lines().count(), 300);
    for (means, all) in means.lines().zip(all.lines()) {
        assert!(
            all.starts_with(means.trim_end_matches('}')) && !means.contains("median"),
            "{means}"
        );
    }
    let asking = boards.replace(r#"{"id""#, r#"{"includeMean":true,"id""#);
    assert_eq!(run_words("solve", &asking).stdout, means);
}

#[test]
fn archives_are_read_whole_and_a_cut_one_gives_no_wrong_answer() {
    let folder = tempfile::tempdir().unwrap();
    let matrices = run_words("generate --count 3000 --density 0.4 --output matrix", "").stdout;
    let rows = matrices.lines().zip(1..).map(|(matrix, id)| format!("{id},\"{matrix}\"\n"));
    let flat = matrices.replace(['[', ']'], "");
    let forms: [(String, &[&str]); 3] = [
        (matrices.clone(), &[]),
        ("id,board\n".to_owned() + &String::from_iter(rows), &[]),
        (flat, &["--shape=10x10"]),
    ];
    let expected = run_words("solve --output moves", &matrices).stdout;
    for (name, encoding) in [("boards.GZ", "gzip"), ("boards.zst", "zstd")] {
        let path = folder.path().join(name);
        for (text, flags) in &forms {
            let (first, second) = text.as_bytes().split_at(text.len() / 2 + 3);
            let joined = [compress(encoding, first), compress(encoding, second)].concat();
            let whole = solve_file(&path, &joined, flags);
            assert!(whole.code == 0 && whole.stdout == expected, "{}", whole.stderr);
            let cut = solve_file(&path, &joined[..joined.len() * 3 / 4], flags);
            assert!(cut.code == 2 && cut.stderr.contains("is suspect"), "{}", cut.stderr);
            assert!(expected.starts_with(&cut.stdout) && cut.stdout.lines().count() > 1400);
        }
        let list = [compress(encoding, b"2 50\n3 9"), compress(encoding, b"7\n")].concat();
        let cut = solve_file(&path, &list[..list.len() - 12], &["--squares=100"]);
        assert_eq!((cut.code, &*cut.stdout), (2, ""));
    }
}

#[test]
fn a_range_of_moves_is_spread_evenly_over_different_boards() {
    let boards = generate("--style classic --moves 4-12 --count 180");
    for (index, (_, cells)) in boards.iter().enumerate() {
        let game = Game::from_cells(cells, 10);
        assert_eq!(game.moves(), 4 + index as i32 % 9);
        assert!(game.distances_to_win().iter().all(Option::is_some));
    }
    assert_eq!(HashSet::<_>::from_iter(boards.iter().map(|(_, cells)| cells)).len(), 180);
    let by_rules =
        run_words("generate --style classic --moves 20 --die-sides 3 --count 5", "").stdout;
    assert_eq!(run_words("solve --output moves", &by_rules).stdout, "20\n".repeat(5));
    let impossible = run_words("generate --style classic --size 4 --moves 30", "");
    assert!(
        impossible.code == 2 && impossible.stderr.contains("nearest found was"),
        "{impossible:?}"
    );
}

#[test]
fn a_generated_list_brings_its_size_and_its_rules() {
    let flags = "--style classic --size 8 --turns 20 --start-off-board --die-sides 4";
    let list = run_words(&format!("generate {flags} --output jumps"), "").stdout;
    let message = run_words(&format!("generate {flags}"), "").stdout;
    let figures = |line: &str, input: &str| {
        let output = run_words(line, input);
        assert!(output.code == 0 && output.stderr.is_empty(), "{output:?}");
        output.stdout.replace(r#""id":"classic-1","#, "")
    };
    let retyped = format!("\u{feff}# Mine\n\n{list}").replace('\n', "\r\n");
    let retyped = retyped.replace("-board", "-board\u{a0}as we play it");
    for command in ["solve --route", "analyze --output json"] {
        let expected = figures(command, &message);
        for flags in ["", " --squares 64", " --squares 64 --start-off-board --die-sides 4"] {
            assert_eq!(figures(&format!("{command}{flags}"), &list), expected);
        }
        assert_eq!(figures(command, &retyped), expected);
    }
    assert!(figures("draw", &list).contains("<svg"));
    let bare = list.split_once('\n').unwrap().1;
    let changed = figures("solve --route --squares 70 --start-off-board --die-sides 9", bare);
    assert_eq!(figures("solve --route --squares 70 --die-sides 9", &list), changed);
    let spoilt = run_words("solve", &list.replace("--die-sides", "--sides"));
    assert!(spoilt.code == 2 && spoilt.stderr.contains("'--sides'"), "{spoilt:?}");
}
