//! Each way to write a board gives the clean form's board.

use super::*;

/// What comes before the first row, between cells, between rows and after the last.
const LAYOUTS: &[[&str; 4]] = &[
    ["[[", ",", "],[", "]]\n"],
    ["{\"matrix\": [[", ", ", "], [", "]]}\n"],
    [
        "{\n  \"matrix\": [\n    [\n      ",
        ",\n      ",
        "\n    ],\n    [\n      ",
        "\n    ]\n  ]\n}\n",
    ],
    ["[\n[", ",", ",], // row 1 of [6]\n[", ",],\n]\n"],
    [
        "Example 1:\n\nInput: board = [[",
        ",",
        "],[",
        "]]\nOutput: -1\nExplanation: it's square 1 (at row 5, column 0).\n",
    ],
    ["board =\n[[", ",", "],[", "]]\n"],
    ["int[][] board = new int[][]{\n  {", ", ", "}, /* 12 */\n  new int[]{", "}\n};\n"],
    ["// 2 boards\nint b[6][6] = {{", ",", "},{", "}};\n"],
    ["std::vector<std::vector<int>> board{{", ",", "},\n{", "}};\n"],
    ["let board: [[i32; 6]; 6] = [[", ", ", "], [", "]];\n"],
    ["board: List[List[int]] = [  # don't edit: 6x6\n    [", ",\u{a0}", "],\n    [", "],\n]\n"],
    ["[[\"", "\",\"", "\"],[\"", "\"]]\n"],
    ["[[np.int64(", "), np.int64(", ")], [np.int64(", ")]]\n"],
    ["board := [][]int{{", ",", "},{", "}}\n"],
    ["See https://example.com/a, src/*.rs and C#. Example #2: [[", ",", "],[", "]]\n"],
    [
        "q = deque([1])\nr = [(1, 0)]\ns = [[1, 0]]\nseen = {1}\nif q:\n  return -1\nb = [[",
        ",",
        "],[",
        "]]\n# b = [[9]]\n",
    ],
    ["queue<int> q{{1}};\nqueue<pair<int, int>> r{{{1, 1}}};\nint b[][] = {{", ",", "},{", "}};\n"],
    ["void f()\n{\n\t\n\t\n\tint b[][] = {{", ",", "},{", "}};\n/* {{9}} */ }\n"],
    ["int main() {\n  int b[6][6] = {{", ",", "},{", "}};\n}\n"],
    ["int main() { log(1); check({{", ",", "},{", "}}); }\n"],
    ["if (x) { Case c{1}; check({{", ",", "},{", "}}); }\n"],
    ["check(4, [[", ",", "],[", "]], true)\n"],
    ["b = [[", ",", "],[", "]]\nseen[0][1] = b[0][0] == 1\n"],
    ["cases = {\n  {\"name\", {{", ",", "},{", "}}, 4},\n};\n"],
    ["{ board: [[", ",", "],[", "]], expected: 4 },\n"],
    ["\"", ",", "\"\n\"", "\"\n"],
    ["((", ", ", "), (", "))\n"],
    ["", ",", "\n", "\n"],
];

/// A layout, and then how a plain cell is written and what follows any other number.
const SPELLINGS: &[[&str; 6]] = &[
    ["{\"board\":[[", ",", "],[", "]]}", "-1.0", ".0"],
    ["输入：board = [[", ",", "],[", "]]\n输出：4\n", "−1", ""],
    ["let board: Vec<Vec<i32>> = vec![\n    vec![", ", ", "],\n    vec![", "],\n];\n", "-1i32", ""],
    ["[[", "  ", "]\n [", "]]\n", "-1.", "."],
    ["array([[", ", ", "],\n       [", "]], dtype=float64)\n", "-1.0e+00", ""],
    ["Board 1,,\n\n", ",", "\n", "\n\n", "", ""],
    ["\"", "\";\"", "\"\n\"", "\"\n", "–1,0", ",0"],
    ["", "\t", "\n", "\n", "", ""],
    ["6 x 6 board\n  ", "   ", "\n\n  ", "\n\n", "−1", ""],
];

#[test]
fn every_form_encoding_and_line_ending_gives_the_clean_boards() {
    let mut rng = Rng::with_seed(1);
    let usual = LAYOUTS.iter().map(|&[a, b, c, d]| [a, b, c, d, "-1", ""]);
    let forms = Vec::from_iter(usual.chain(SPELLINGS.iter().copied()));
    for [before, comma, between, after, plain, suffix] in forms.repeat(60) {
        let (mut text, mut expected) = (String::new(), Vec::new());
        for _ in 0..rng.u8(1..4) {
            let side = rng.usize(2..8);
            let mut cells = vec![-1; side * side];
            // The first stays plain, because a board with no plain cell could be a list of jumps.
            for cell in &mut cells[1..] {
                *cell = if rng.u8(..4) > 0 { -1 } else { rng.i32(2..=(side * side) as i32) };
            }
            let cell =
                |&cell: &i32| if cell == -1 { plain.to_owned() } else { format!("{cell}{suffix}") };
            let row = |row: &[i32]| Vec::from_iter(row.iter().map(cell)).join(comma);
            let rows = Vec::from_iter(cells.chunks(side).map(row)).join(between);
            text += &format!("{before}{rows}{after}");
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
        let input = Trickle(&bytes, rng.choice([1, 7, 1 << 20]).unwrap());
        assert_eq!(boards(input), expected, "{text:?}");
    }
}

#[test]
fn protobuf_json_in_either_spelling_and_in_arrays() {
    let track = Track { squares: 9, jumps: vec![Jump { source: 2, target: 8 }] };
    let expected = Board {
        id: "é]}\"".into(),
        layout: Some(Layout::Track(track)),
        rules: Some(Rules { die_sides: 4, start_off_board: true, overshoot: 3, chain_jumps: true }),
        include_route: true,
        ..Board::default()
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
fn a_paste_finds_matrices_among_quoted_keys_and_strings() {
    let options = Options { form: Some(Form::Paste), ..Options::default() };
    for around in [
        r#"cases = [{"input": @, "expected": 1}]"#,
        r#"{"name": "case # 1 // {", "board": @, "expected": 1}"#,
        r#"{"tests": [{"in": {"rows": 2, "cells": @}, "out": 1}]}"#,
        r#"{'grid': @}"#,
        r#"{"board": "@"}"#,
        r#"cases = [["2x2", @, 1]]"#,
        r#"it's {{"2x2", 1}, @} isn't it"#,
        r#"{"matrix": @}"#,
    ] {
        let text = around.replace('@', "[[-1,-1],[-1,3]]");
        assert_eq!(
            boards_with(text.as_bytes(), &options),
            [Ok(grid(&[-1, -1, -1, 3], 2))],
            "{text}"
        );
    }
    let message = r#"x = {"id": "a", "matrix": [[-1]], "rules": {"dieSides": 2}}"#;
    let found = boards_with(message.as_bytes(), &options);
    assert!(matches!(&found[..], [Ok(board)] if board.id == "a" && board.rules.is_some()));
    assert_refused(r#"{"input": [[-1]], "die_sides": 2}"#, &options, "unknown field");
}
