//! What the tests of reading share, and those of single records.

mod columns;
mod doubts;
mod extremes;
mod forms;
mod jumps;
mod spoiling;

use std::io::Read;

use fastrand::Rng;

use super::steadiness::{Trickle, records};
use super::{Form, Options, Record};
use crate::game::Shape;
use crate::proto::{Board, Grid, Jump, Rules, Track, board::Layout};

/// The line of each record that takes a place, and its board or message.
fn read_with(input: impl Read, options: &Options) -> Vec<(u64, Result<Board, String>)> {
    let place = |(line, record)| match record {
        Record::Board(board) => Some((line, Ok(board))),
        Record::Bad { fault, .. } => Some((line, Err(fault.to_string()))),
        Record::Complaint(_) => None,
    };
    records(input, options).into_iter().filter_map(place).collect()
}

fn complaints(text: &str, options: &Options) -> Vec<(u64, String)> {
    let complaint = |(line, record)| match record {
        Record::Complaint(text) => Some((line, text)),
        _ => None,
    };
    records(text.as_bytes(), options).into_iter().filter_map(complaint).collect()
}

fn hides_records(text: &str, options: &Options) -> bool {
    let found = records(text.as_bytes(), options);
    found.iter().any(|(_, record)| matches!(record, Record::Bad { hides_records: true, .. }))
}

fn boards_with(input: impl Read, options: &Options) -> Vec<Result<Board, String>> {
    read_with(input, options).into_iter().map(|(_, board)| board).collect()
}

fn boards(input: impl Read) -> Vec<Result<Board, String>> {
    boards_with(input, &Options::default())
}

/// The line of each record that takes a place, and whether it is a board.
fn places(text: &str) -> Vec<(u64, bool)> {
    let found = read_with(text.as_bytes(), &Options::default());
    found.into_iter().map(|(line, board)| (line, board.is_ok())).collect()
}

/// Checks that `text` is one bad record. Returns its line and its message, as in `2: why`.
#[track_caller]
fn assert_refused(text: &str, options: &Options, cause: &str) -> String {
    let found = read_with(text.as_bytes(), options);
    let [(line, Err(why))] = &found[..] else { panic!("{text:.60}: {found:?}") };
    let message = format!("{line}: {why}");
    assert!(message.contains(cause), "{text:.60}: {message}");
    message
}

fn shaped(rows: u32, columns: u32) -> Options {
    Options { shape: Some(Shape { rows, columns }), ..Options::default() }
}

fn lenient() -> Options {
    Options { ignore_unknown_fields: true, ..Options::default() }
}

fn grid(cells: &[i32], columns: usize) -> Board {
    let grid = Grid { cells: cells.to_vec(), columns: columns as u32 };
    Board { layout: Some(Layout::Grid(grid)), ..Board::default() }
}

#[test]
fn what_is_broken_or_ambiguous_is_named() {
    let thousands = format!("1.000{}", format!("{}\n", ";".repeat(39)).repeat(40));
    for (text, cause) in [
        (r#"{"matrix":[[-1]],"colour":1}"#, "unknown field `colour`"),
        (r#"{"rules":{"sides":1}}"#, "unknown field `sides`; the fields of the rules are"),
        (r#"{"id":"a","id":"b"}"#, "`id` is given twice"),
        (r#"{"matrix":[[-1]],"track":{}}"#, "a second layout"),
        (
            r#"{"track":{"squares":-1}}"#,
            "at byte 21: expected a whole number from 0 to 4294967295, but found `-1`",
        ),
        (r#"{"rules":{"overshoot":"BOUNCY"}}"#, "overshoot `BOUNCY` is not known"),
        ("[[-1,-1],\n[-1,,3]]", "at line 2: expected a number or `]`, but found `,`"),
        ("[[-1,-1],[-1]]", "row 2 has 1 cells but row 1 has 2"),
        ("[[-1,1.5]]", "row 1, column 2: 1.5 is not a whole number"),
        ("[[-1,null]]", "row 1, column 2: `null` is not a whole number"),
        ("[[-1,4294967298]]", "4294967298 is not a square"),
        ("[[1,000]]", "leading zero"),
        ("[[Some(1), Some(2)], [Some(1), Some(2)]]", "expected a number"),
        ("[[-1 -1 ... -1]]", "NumPy leaves some out"),
        ("b = vec![vec![-1; 6]; 6];", "found `;`"),
        ("b = [[-1] * 6] * 6", "found `*`"),
        ("b = [-1, -1, -1, 3]", "add --shape"),
        (&"[".repeat(100_000), "nested 2 deep"),
        ("[\0[\x001\0]\0]\0", "UTF-16 with a byte order mark"),
        ("just a title", "no board"),
        ("# only a comment", "no board"),
        ("def f():\n    return -1\n", "no board"),
        ("class A {\n\t\n\t\n}\n", "no board"),
        ("[-1,-1,-1,3]\n", "add --shape"),
        ("-1,-1,-1,3\n-1,-1,-1,3\n", "add --shape 2x2"),
        ("PAR1\x15\x04\n1,2\n", "is Parquet"),
        (",0,1,2\n0,-1,-1,-1\n1,-1,3,-1\n2,-1,-1,-1\n", "numbered headings"),
        (",1,2\n2,-1,-1\n1,-1,3\n", "numbered headings"),
        ("-1,-1,-1\n-1,-1,-1\n", "2 rows of 3 cells"),
        ("-1,-1,-1\n-1,-1\n-1,-1,-1\n", "row 2 has 2 cells"),
        ("#DIV/0!,-1\n-1,-1\n", "row 1, column 1: `#DIV/0!`"),
        (",1,2\n1,-1,-1\n2,-1,3\n", "numbered headings"),
        (&"-1,-1,\n".repeat(6), "may be 3 cells wide, or 2"),
        (&thousands, "thousands separator"),
    ] {
        assert_refused(text, &Options::default(), cause);
    }
}

#[test]
fn a_broken_record_costs_only_its_own_place() {
    // A line cut anywhere, first or later.
    for good in [r#"{"id":"a","matrix":[[-1,-1],[-1,3]]}"#, "[[-1,-1],[-1,3]]"] {
        for cut in 2..good.len() {
            for broken in [&good[..cut], &format!("{good} junk")] {
                // The first board is answered before the rest of its line is seen.
                assert_eq!(
                    places(&format!("{broken}\n{good}\r\n{broken}\n\n{good}")),
                    [(1, broken.len() > good.len()), (2, true), (3, false), (5, true)],
                    "{broken}"
                );
            }
        }
    }
    assert_eq!(
        places("{\n \"matrix\": [[1]]\n{\n \"matrix\": [[1]]\n}\n"),
        [(1, false), (3, true)]
    );
    assert_eq!(places("[[[1]],\n7,\n[[1]]"), [(1, true), (2, false), (3, true), (3, false)]);
    assert_eq!(
        places("-1 -1\n-1 3\n\n. .\n. 3\n\nTitle\n-1 -1\n-1 3"),
        [(1, true), (4, false), (8, true)]
    );
    let junk = records(&b"[[1]] junk"[..], &Options::default());
    assert!(matches!(&junk[..], [_, (1, Record::Complaint(_))]));
    assert_eq!(places("a = [[1],[1\nb = [[1]]\n"), [(1, false), (2, true)]);
    assert_eq!(places("1 2 3\n1 2 3\n\n1 2 3\n1 2 3\n1 2 3\n"), [(1, false), (4, true)]);
}

#[test]
fn errors_after_a_table_keep_the_order_of_their_lines() {
    assert_eq!(places("-1,-1\n-1,3\na,b\nc,d\n[[-1]]\n"), [(1, true), (3, false), (5, false)]);
}

#[test]
fn numbers_of_every_length_are_read_among_runs_of_plain_cells() {
    let mut rng = Rng::with_seed(9);
    for _ in 0..2000 {
        let cell = |_| match rng.u32(..40) {
            digits @ 1..10 => rng.i32(1..10_i32.pow(digits)),
            10 => rng.choice([0, -10, -11, i32::MAX]).unwrap(),
            _ => -1,
        };
        let cells = Vec::from_iter((0..30).map(cell));
        let commas = rng.choice([[",", ","], [", ", ", "], [",", ", "], [", ", ",  "]]).unwrap();
        let row =
            String::from_iter(cells.iter().map(|cell| format!("{cell}{}", commas[rng.usize(..2)])));
        assert_eq!(boards(format!("[[{row}]]").as_bytes()), [Ok(grid(&cells, 30))], "{row}");
    }
}

#[test]
fn ids_and_other_fields() {
    let named = |id: &str| Ok(Board { id: id.into(), ..grid(&[-1, 2], 2) });
    for (text, ids) in [
        ("id,board\n\"a, \"\"b\"\"\",\"[[-1,2]]\"\n\n7,[[-1,2]]\n", ["a, \"b\"", "7"]),
        ("Boards,,\r\n,,\r\n,,\r\nid,board,\r\n1,\"[[-1,2]]\",\r\n2,\"[[-1,2]]\",", ["1", "2"]),
        ("```csv\nid,board\n1,[[-1,2]]\n2,[[-1,2]]\n```\n", ["1", "2"]),
        ("Export\n;Board;ID;note\r0;\"[[-1\n 2]]\";a #1;x\r1;[[-1,2]];7;y", ["a #1", "7"]),
        (
            "{\"id\":-7,\"x\":{\"y\":[\"}\"]},\"board\":[[-1,2]]}\n{\"board\":[[-1,2]],\"id\":90071992547409931,\"z\":null}",
            ["-7", "90071992547409931"],
        ),
    ] {
        assert_eq!(boards_with(text.as_bytes(), &lenient()), ids.map(named), "{text}");
    }
    let bouncing = boards(&br#"{"rules":{"overshoot":"bounce"}}"#[..]).remove(0);
    assert_eq!(bouncing.unwrap().rules.unwrap().overshoot, 3);
}

#[test]
fn with_a_shape_each_row_or_flat_array_is_a_board() {
    let expected = vec![Ok(grid(&[-1, -1, 2, -1, 5, -1], 3)); 2];
    for text in [
        "a,b,c,d,e,f\n-1,-1,2,-1,5,-1\n\n,,2,,5,,\n",
        "Boards,,,,,\n,,,,,\na,b,c,d,e,f\n-1,-1,2,-1,5,-1\n,,2,,5,\n",
        "# saved\n-1.0e+00 -1 2.0e+00 -1 5 -1\r\n-1\t-1\t2\t-1\t5\t-1",
        "[-1,-1,2,-1,5,-1][-1,-1,2,-1,5,-1]",
        "Boards (2x3)\n-1,-1,2,-1,5,-1\n-1,-1,2,-1,5,-1",
        "a = [-1,-1,2,-1,5,-1]\n-1,-1,2,-1,5,-1",
        "((-1,-1,2,-1,5,-1), (-1,-1,2,-1,5,-1))",
        "[[-1 -1 2\n  -1 5 -1]\n [-1 -1 2\n  -1 5 -1]]\n",
        "int a[6] = {-1,-1,2,-1,5,-1};\nb = array([-1,-1,2,-1,5,-1])",
        "{\"board\":[-1,-1,2,-1,5,-1]}\n{\"grid\":{\"cells\":[-1,-1,2,-1,5,-1]}}",
        "id,board\n,\"[-1,-1,2,-1,5,-1]\"\n,\"[[-1,-1,2],[-1,5,-1]]\"",
    ] {
        assert_eq!(boards_with(text.as_bytes(), &shaped(2, 3)), expected, "{text}");
    }
    assert_refused("-1,-1,2", &shaped(2, 3), "3 cells here");
    assert_refused("-1,-1,2,-1,5],-1", &Options { form: Some(Form::Table), ..shaped(2, 3) }, "5]");
    assert_refused("[-1]", &shaped(2, 3), "needs 6");
    assert_refused("-1,-1,2,-1,x,-1", &shaped(2, 3), "row 2, column 2: `x`");
}
