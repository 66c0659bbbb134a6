//! Each way to write a board gives the clean form's board.

use super::*;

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
