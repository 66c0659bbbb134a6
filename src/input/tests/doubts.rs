//! Text that could mean something else gets no answer, and an error that says what settles it.

use super::*;

#[test]
fn a_valid_board_that_probably_means_something_else_needs_its_form_stated() {
    let (flat, shape) = ("-1,-1,4,-1,-1,-1,-1,-1,-1\n".repeat(9), shaped(3, 3).shape);
    for (text, shape, form, cause) in [
        ("[[2,6],[3,5],[6,1]]", None, Form::Json, "--squares"),
        ("b = [[2,6],[3,5],[6,1]]", None, Form::Paste, "--squares"),
        ("id,board\n1,[[2,6],[3,5],[6,1]]", None, Form::Columns, "--squares"),
        ("9 8 7\n4 5 6\n3 2 1", None, Form::Table, "exactly once"),
        (&flat, None, Form::Table, "--shape 3x3"),
        ("[1,2,9,4,5,6,7,8,9]", shape, Form::Json, "--shape 1x9"),
        (",,,,,,,,", shape, Form::Table, "may be a gap"),
    ] {
        let options = Options { shape, ..Options::default() };
        let message = assert_refused(text, &options, cause);
        assert!(message.contains(&format!("--format {form:?}").to_lowercase()), "{message}");
        let found = read_with(text.as_bytes(), &Options { form: Some(form), ..options });
        assert!(matches!(found[..], [(_, Ok(_))]), "{found:?}");
    }
    for text in [&flat.replacen('4', "40", 1), "{\"matrix\":[[2,6],[3,5],[6,1]]}"] {
        assert!(matches!(boards(text.as_bytes())[..], [Ok(_)]), "{text}");
    }
}

#[test]
fn a_file_with_no_board_mentions_lists_of_jumps_once() {
    for text in ["Snakes: 17-7\nLadders: 4-14\n", "{\"17\": 7}\n{\"4\": 14}", "4,14"] {
        let found = complaints(text, &Options::default());
        assert!(matches!(&found[..], [(_, text)] if text.contains("--squares")), "{text}");
    }
    for text in
        ["[[-1,\n[[-1]]", "[[-1,-1],[-1]]", "{\"track\":1}", "-1,-1\n-1,x", "id,board\na,[]"]
    {
        assert_eq!(complaints(text, &Options::default()), [], "{text}");
    }
}

#[test]
fn a_doubt_refuses_the_whole_file_or_nothing() {
    let (doubtful, usual) = ("[[2,6],[3,5],[6,1]]\n", "[[-1,2]]\n");
    let text = format!("{doubtful}{usual}");
    assert_refused(&text, &Options::default(), "1: this looks like a list of jumps");
    assert!(hides_records(&text, &Options::default()));
    assert_eq!(places(&format!("{usual}{doubtful}")), [(1, true), (2, true)]);
    assert_eq!(places("-1,-1\n-1,3\n\n2,4\n4,1\n"), [(1, true), (4, true)]);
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
        assert!(matches!(&found[..], [(2, why)] if why.contains("never run")), "{text}: {found:?}");
    }
    let unchanged = "int b[1][2] = {{-1,2}};\nint b[1][2] = {{-1,2}};\nseen[1] = b[0][0] == 1;";
    assert_eq!(complaints(unchanged, &Options::default()), []);
}

#[test]
fn only_a_records_own_unknown_fields_can_be_skipped() {
    for inner in [
        r#""track":{"ladders":[]}"#,
        r#""rules":{"die":4}"#,
        r#""grid":{"rows":1}"#,
        r#""track":{"jumps":[{"to":1}]}"#,
    ] {
        let text = format!(r#"{{"note":1,{inner}}}"#);
        assert!(!assert_refused(&text, &lenient(), "1: unknown field").contains("--ignore"));
    }
}
