//! Spoil any records of a good file, and the others keep their boards and their lines.

use super::*;

/// What comes before the records, each record around its first cell, what parts them, what follows
/// them, and whether `--shape` is given.
const FORMS: [(&str, [&str; 2], &str, &str, bool); 13] = [
    ("", ["[[", ",-1],[-1,3]]"], "\n", "\n", false),
    ("", ["{\"matrix\":[[", ",-1],[-1,3]]}"], "\n", "\n", false),
    ("[\n", ["[[", ",-1],[-1,3]]"], ",\n", "\n]", false),
    ("[\n", ["{\"board\": [[", ",-1],\n[-1,3]]}"], ",\n", "\n]", false),
    ("", ["[[", ",-1],\n [-1,3]]"], "\n", "\n", false),
    ("Examples\n", ["Input: board = [[", ",-1],[-1,3]]"], "\nOutput: 1\n", "\n", false),
    ("", ["", ",-1,-1\n-1,-1,-1\n-1,3,-1"], "\n", "\n", false),
    (
        "id,board,note\n",
        ["a,\"[[", ",-1],[-1,3]]\",\"one\n\"\"two\"\"\nthree\""],
        "\n",
        "\n",
        false,
    ),
    ("", ["", ",-1,-1,3"], "\n", "\n", true),
    ("0,1,2,3\n", ["", ",-1,-1,3"], "\n", "\n", true),
    ("", ["[", ",-1,-1,3]"], "\n", "\n", true),
    ("[", ["[", ",-1,-1,3]"], ",\n ", "]\n", true),
    ("", ["{\"board\":[", ",-1,-1,3]}"], "\n", "\n", true),
];

#[test]
fn each_record_keeps_its_place() {
    let mut rng = Rng::with_seed(1);
    for (head, [before, after], between, tail, is_flat) in FORMS.repeat(200) {
        let options = Options { shape: shaped(2, 2).shape.filter(|_| is_flat), ..lenient() };
        let read = |records: &[String]| {
            let text = format!("{head}{}{tail}", records.join(between));
            (read_with(text.as_bytes(), &options), text)
        };
        let mut records = vec![format!("{before}-1{after}"); 5];
        let (expected, _) = read(&records);
        assert!(expected.len() == 5 && expected.iter().all(|(_, board)| board.is_ok()));

        let mut spoiled = rng.choose_multiple(0..5, 3);
        spoiled.truncate(rng.usize(1..=3));
        for &index in &spoiled {
            // In a table an empty cell is plain, and in brackets it is missing.
            let bad_cells = ["", "null", "nan", "NaN", "None", "1.5"];
            let cell = rng.choice(&bad_cells[usize::from(before.is_empty())..]).unwrap();
            records[index] = format!("{before}{cell}{after}");
            let is_one_line = !after.contains('\n') && !head.starts_with(['E', '[']);
            if is_one_line && rng.bool() {
                records[index] = rng.choice(["null", "nan"]).unwrap().into();
            }
        }
        let (found, text) = read(&records);
        assert_eq!(found.len(), 5, "{text}");
        for (index, (found, expected)) in found.iter().zip(&expected).enumerate() {
            let is_right =
                if spoiled.contains(&index) { found.1.is_err() } else { found == expected };
            assert!(is_right && found.0 == expected.0, "{text}");
        }
    }
}
