//! Every form gives the clean form's board, wherever the reads fall, or an error naming why not.

mod columns;
mod extremes;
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

fn read_from(input: impl Read) -> Vec<(u64, Result<Board, String>)> {
    read_with(input, &Options::default())
}

fn boards(input: impl Read) -> Vec<Result<Board, String>> {
    read_from(input).into_iter().map(|(_, board)| board).collect()
}

fn grid(cells: &[i32], columns: usize) -> Board {
    Board {
        layout: Some(Layout::Grid(Grid { cells: cells.to_vec(), columns: columns as u32 })),
        ..Board::default()
    }
}

/// What comes before the first row, between cells, between rows and after the last; how a
/// plain cell is written; and what follows any other number.
const FORMS: &[[&str; 6]] = &[
    ["[[", ",", "],[", "]]\n", "-1", ""],
    ["{\"matrix\": [[", ", ", "], [", "]]}\n", "-1", ""],
    ["{\"board\":[[", ",", "],[", "]]}", "-1.0", ".0"],
    [
        "{\n  \"matrix\": [\n    [\n      ",
        ",\n      ",
        "\n    ],\n    [\n      ",
        "\n    ]\n  ]\n}\n",
        "-1",
        "",
    ],
    ["[\n[", ",", ",], // row 1 of [6]\n[", ",],\n]\n", "-1", ""],
    [
        "Example 1:\n\nInput: board = [[",
        ",",
        "],[",
        "]]\nOutput: -1\nExplanation: it's square 1 (at row 5, column 0).\n",
        "-1",
        "",
    ],
    ["输入：board = [[", ",", "],[", "]]\n输出：4\n", "−1", ""],
    ["board =\n[[", ",", "],[", "]]\n", "-1", ""],
    ["int[][] board = new int[][]{\n  {", ", ", "}, /* 12 */\n  new int[]{", "}\n};\n", "-1", ""],
    ["// 2 boards\nint b[6][6] = {{", ",", "},{", "}};\n", "-1", ""],
    ["std::vector<std::vector<int>> board{{", ",", "},\n{", "}};\n", "-1", ""],
    ["let board: Vec<Vec<i32>> = vec![\n    vec![", ", ", "],\n    vec![", "],\n];\n", "-1i32", ""],
    ["let board: [[i32; 6]; 6] = [[", ", ", "], [", "]];\n", "-1", ""],
    [
        "board: List[List[int]] = [  # don't edit: 6x6\n    [",
        ",\u{a0}",
        "],\n    [",
        "],\n]\n",
        "-1",
        "",
    ],
    ["[[\"", "\",\"", "\"],[\"", "\"]]\n", "-1", ""],
    ["[[np.int64(", "), np.int64(", ")], [np.int64(", ")]]\n", "-1", ""],
    ["board := [][]int{{", ",", "},{", "}}\n", "-1", ""],
    ["See https://example.com/a, src/*.rs and C#. Example #2: [[", ",", "],[", "]]\n", "-1", ""],
    [
        "q = deque([1])\nr = [(1, 0)]\ns = [[1, 0]]\nseen = {1}\nif q:\n  return -1\nb = [[",
        ",",
        "],[",
        "]]\n# b = [[9]]\n",
        "-1",
        "",
    ],
    [
        "queue<int> q{{1}};\nqueue<pair<int, int>> r{{{1, 1}}};\nint b[][] = {{",
        ",",
        "},{",
        "}};\n",
        "-1",
        "",
    ],
    ["void f()\n{\n\t\n\t\n\tint b[][] = {{", ",", "},{", "}};\n/* {{9}} */ }\n", "-1", ""],
    ["int main() {\n  int b[6][6] = {{", ",", "},{", "}};\n}\n", "-1", ""],
    ["int main() { log(1); check({{", ",", "},{", "}}); }\n", "-1", ""],
    ["if (x) { Case c{1}; check({{", ",", "},{", "}}); }\n", "-1", ""],
    ["check(4, [[", ",", "],[", "]], true)\n", "-1", ""],
    ["b = [[", ",", "],[", "]]\nseen[0][1] = b[0][0] == 1\n", "-1", ""],
    ["cases = {\n  {\"name\", {{", ",", "},{", "}}, 4},\n};\n", "-1", ""],
    ["{ board: [[", ",", "],[", "]], expected: 4 },\n", "-1", ""],
    ["\"", ",", "\"\n\"", "\"\n", "-1", ""],
    ["((", ", ", "), (", "))\n", "-1", ""],
    ["[[", "  ", "]\n [", "]]\n", "-1.", "."],
    ["array([[", ", ", "],\n       [", "]], dtype=float64)\n", "-1.0e+00", ""],
    ["", ",", "\n", "\n", "-1", ""],
    ["Board 1,,\n\n", ",", "\n", "\n\n", "", ""],
    ["\"", "\";\"", "\"\n\"", "\"\n", "–1,0", ",0"],
    ["", "\t", "\n", "\n", "", ""],
    ["6 x 6 board\n  ", "   ", "\n\n  ", "\n\n", "−1", ""],
];

#[test]
fn every_form_encoding_and_line_ending_gives_the_clean_boards() {
    let mut rng = Rng::with_seed(1);
    for [before, comma, between, after, plain, suffix] in FORMS.repeat(60) {
        let (mut text, mut expected) = (String::new(), Vec::new());
        for _ in 0..rng.u8(1..4) {
            let side = rng.usize(2..8);
            let cells: Vec<_> = (0..side * side)
                .map(|_| if rng.u8(..4) > 0 { -1 } else { rng.i32(2..=(side * side) as i32) })
                .collect();
            // With no plain cell, a board could be a list of jumps.
            let cells = [&[-1], &cells[1..]].concat();
            let cell =
                |&cell: &i32| if cell == -1 { plain.to_owned() } else { format!("{cell}{suffix}") };
            let rows: Vec<_> = cells
                .chunks(side)
                .map(|row| Vec::from_iter(row.iter().map(cell)).join(comma))
                .collect();
            text += &format!("{before}{}{after}", rows.join(between));
            expected.push(Ok(grid(&cells, side)));
        }
        let text = text.replace('\n', rng.choice(["\n", "\r\n", "\r"]).unwrap());
        let marked = format!("\u{feff}{text}");
        let bytes = match rng.u8(..5) {
            0 => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            1 => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            2 => marked.into_bytes(),
            _ => text.clone().into_bytes(),
        };
        assert_eq!(
            boards(Trickle(&bytes, rng.choice([1, 7, 1 << 20]).unwrap())),
            expected,
            "{text:?}"
        );
    }
}

#[test]
fn protobuf_json_in_either_spelling_and_in_arrays() {
    let expected = Board {
        id: "é]}\"".into(),
        layout: Some(Layout::Track(Track {
            squares: 9,
            jumps: vec![Jump { source: 2, target: 8 }],
        })),
        rules: Some(Rules { die_sides: 4, start_off_board: true, overshoot: 3, chain_jumps: true }),
        include_route: true,
        include_statistics: false,
        include_mean: false,
    };
    let camel = r#"{"id":"\u00e9]}\"","track":{"squares":9,"jumps":[{"source":2,"target":8}]},"includeRoute":true,
        "rules":{"dieSides":4,"startOffBoard":true,"overshoot":"OVERSHOOT_BOUNCE","chainJumps":true}}"#;
    let snake = r#"{"include_route":true,"grid":null,"track":{"jumps":[{"target":"8","source":2e0},],"squares":"9"},
        "rules":{"die_sides":4,"start_off_board":true,"overshoot":3,"chain_jumps":true},"id":"é]}\"","include_statistics":false}"#;
    let array = format!(
        "[{camel},\n{snake}, [[-1,2]], {{\"grid\":{{\"cells\":[\"-1\",2],\"columns\":2}}}}]"
    );
    assert_eq!(
        boards(array.as_bytes()),
        [expected.clone(), expected, grid(&[-1, 2], 2), grid(&[-1, 2], 2)].map(Ok)
    );
}

#[test]
fn tables_with_margins_spacers_and_blank_lines() {
    for text in [
        "-1,-1,\n-1,3,\n",
        ",-1,-1,,\n,-1,3,,\n",
        "Title,\n,\n-1,-1\n-1,3\n",
        "-1 -1 # 2 rows\n\n-1 3",
        ";\n;3\n;\n",
    ] {
        assert_eq!(boards(text.as_bytes()), [Ok(grid(&[-1, -1, -1, 3], 2))], "{text:?}");
    }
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
        let found = boards(text.as_bytes());
        assert!(
            matches!(&found[..], [Err(message)] if message.contains(cause)),
            "{text:.60}: {found:?}"
        );
    }
}

#[test]
fn a_broken_record_costs_only_its_own_place() {
    let places = |text: &str| {
        Vec::from_iter(
            read_from(text.as_bytes()).into_iter().map(|(line, board)| (line, board.is_ok())),
        )
    };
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
    let found = read_from(&b"-1,-1\n-1,3\na,b\nc,d\n[[-1]]\n"[..]);
    let places = found.iter().map(|(line, board)| (*line, board.is_ok()));
    assert_eq!(Vec::from_iter(places), [(1, true), (3, false), (5, false)]);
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
    let lenient = Options { ignore_unknown_fields: true, ..Options::default() };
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
        let found = read_with(text.as_bytes(), &lenient).into_iter().map(|(_, board)| board);
        assert_eq!(Vec::from_iter(found), ids.map(named), "{text}");
    }
    let bouncing = boards(&br#"{"rules":{"overshoot":"bounce"}}"#[..]).remove(0);
    assert_eq!(bouncing.unwrap().rules.unwrap().overshoot, 3);
}

#[test]
fn with_a_shape_each_row_or_flat_array_is_a_board() {
    let options = Options { shape: Some(Shape { rows: 2, columns: 3 }), ..Options::default() };
    let read = |text: &str| {
        Vec::from_iter(read_with(text.as_bytes(), &options).into_iter().map(|(_, board)| board))
    };
    for text in [
        "a,b,c,d,e,f\n-1,-1,2,-1,5,-1\n\n,,2,,5,,\n",
        "Boards,,,,,\n,,,,,\na,b,c,d,e,f\n-1,-1,2,-1,5,-1\n,,2,,5,\n",
        "# saved\n-1.0e+00 -1 2.0e+00 -1 5 -1\r\n-1\t-1\t2\t-1\t5\t-1",
        "[-1,-1,2,-1,5,-1][-1,-1,2,-1,5,-1]",
        "[[-1 -1 2\n  -1 5 -1]\n [-1 -1 2\n  -1 5 -1]]\n",
        "int a[6] = {-1,-1,2,-1,5,-1};\nb = array([-1,-1,2,-1,5,-1])",
        "{\"board\":[-1,-1,2,-1,5,-1]}\n{\"grid\":{\"cells\":[-1,-1,2,-1,5,-1]}}",
        "id,board\n,\"[-1,-1,2,-1,5,-1]\"\n,\"[[-1,-1,2],[-1,5,-1]]\"",
    ] {
        assert_eq!(read(text), vec![Ok(grid(&[-1, -1, 2, -1, 5, -1], 3)); 2], "{text}");
    }
    for (text, cause) in [
        ("-1,-1,2", "3 cells here"),
        ("[-1]", "needs 6"),
        ("-1,-1,2,-1,x,-1", "row 2, column 2: `x`"),
    ] {
        assert!(matches!(&read(text)[..], [Err(message)] if message.contains(cause)), "{text}");
    }
}

#[test]
fn a_valid_board_that_probably_means_something_else_needs_its_form_stated() {
    let (flat, shape) =
        ("-1,-1,4,-1,-1,-1,-1,-1,-1\n".repeat(9), Some(Shape { rows: 3, columns: 3 }));
    for (text, shape, form, cause) in [
        ("[[2,6],[3,5],[6,1]]", None, Form::Json, "--squares"),
        ("b = [[2,6],[3,5],[6,1]]", None, Form::Paste, "--squares"),
        ("id,board\n1,[[2,6],[3,5],[6,1]]", None, Form::Columns, "--squares"),
        ("9 8 7\n4 5 6\n3 2 1", None, Form::Table, "exactly once"),
        (&flat, None, Form::Table, "--shape 3x3"),
        ("[1,2,9,4,5,6,7,8,9]", shape, Form::Json, "--shape 1x9"),
        (",,,,,,,,", shape, Form::Table, "may be a gap"),
    ] {
        let (options, flag) =
            (Options { shape, ..Options::default() }, format!("--format {form:?}"));
        let found = read_with(text.as_bytes(), &options);
        let names_both = |why: &str| why.contains(cause) && why.contains(&flag.to_lowercase());
        assert!(matches!(&found[..], [(_, Err(why))] if names_both(why)), "{found:?}");
        let found = read_with(text.as_bytes(), &Options { form: Some(form), ..options });
        assert!(matches!(found[..], [(_, Ok(_))]), "{found:?}");
    }
    for text in [&flat.replacen('4', "40", 1), "{\"matrix\":[[2,6],[3,5],[6,1]]}"] {
        assert!(matches!(boards(text.as_bytes())[..], [Ok(_)]), "{text}");
    }
}

#[test]
fn a_file_with_no_board_mentions_lists_of_jumps_once() {
    for text in ["Snakes: 17-7\nLadders: 4-14\n", "{\"17\": 7}\n{\"4\": 14}", "4,14\n17,7\n9,31"] {
        let found = complaints(text, &Options::default());
        assert!(matches!(&found[..], [(_, text)] if text.contains("--squares")), "{text}");
    }
    assert_eq!(complaints("[[-1,\n[[-1]]", &Options::default()), []);
}

#[test]
fn an_assignment_to_a_pasted_board_is_an_error() {
    for (text, shape) in [
        ("board = [[-1,-1],[-1,3]]\nboard[1][0] = 4", None),
        ("let mut b: Vec<Vec<i32>> = vec![vec![-1, 2]];\nb[0][n - 1] += 1;", None),
        ("grid = np.array([[-1, -1], [-1, 3]])\ngrid[1, 0]=4", None),
        ("int b[2][2] = {{-1,-1},{-1,3}};\nb[0] = row;", None),
        ("cells = [-1,-1,-1,3]\ncells[2] = 4", Some(Shape { rows: 2, columns: 2 })),
    ] {
        let found = complaints(text, &Options { shape, ..Options::default() });
        assert!(
            matches!(&found[..], [(2, text)] if text.contains("never run")),
            "{text}: {found:?}"
        );
    }
    let unchanged = "int b[1][2] = {{-1,2}};\nint b[1][2] = {{-1,2}};\nseen[1] = b[0][0] == 1;";
    assert_eq!(complaints(unchanged, &Options::default()), []);
}

#[test]
fn only_a_records_own_unknown_fields_can_be_skipped() {
    let options = Options { ignore_unknown_fields: true, ..Options::default() };
    for inner in [
        r#""track":{"ladders":[]}"#,
        r#""rules":{"die":4}"#,
        r#""grid":{"rows":1}"#,
        r#""track":{"jumps":[{"to":1}]}"#,
    ] {
        let found = read_with(format!(r#"{{"note":1,{inner}}}"#).as_bytes(), &options);
        assert!(
            matches!(&found[..], [(1, Err(why))] if why.contains("unknown field") && !why.contains("--ignore")),
            "{found:?}"
        );
    }
}
