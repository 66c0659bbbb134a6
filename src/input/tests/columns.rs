//! Each row of delimited text is one record with its id, or the file is refused.

use super::*;

/// Each record's id, with a `!` after it if the record is bad.
fn ids(text: &[u8], options: &Options) -> Vec<String> {
    let id = |(_, record)| match record {
        Record::Board(board) => Some(board.id),
        Record::Bad { id, fault, .. } if id.is_empty() => Some(format!("!{fault}")),
        Record::Bad { id, .. } => Some(id + "!"),
        Record::Complaint(_) => None,
    };
    records(Trickle(text, 5), options).into_iter().filter_map(id).collect()
}

#[test]
fn whatever_the_csv_crate_writes_is_read_row_for_row() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let names =
            rng.choice([["id", "board"], ["board_id", "board"], ["key", "grid"], ["0", "1"]]);
        let (is_board_first, delimiter) = (rng.bool(), rng.choice(*b",;\t").unwrap());
        let mut writer = csv::WriterBuilder::new()
            .delimiter(delimiter)
            .terminator(rng.choice([csv::Terminator::CRLF, csv::Terminator::Any(b'\n')]).unwrap())
            .from_writer(Vec::new());
        let mut write = |[id, board]: [&str; 2]| {
            writer.write_record(if is_board_first { [board, id] } else { [id, board] }).unwrap();
        };
        // With no header, a file that starts with a bare board is JSON.
        let has_header = rng.bool() || (is_board_first && delimiter != b',');
        names.filter(|_| has_header).map(&mut write);
        let (mut expected, stem) = (Vec::new(), rng.choice(["", "a", "a, \"b\"\r\n#"]).unwrap());
        for row in 1..6 {
            let (id, is_null) = (format!("{stem}{row}"), row != 3 && rng.bool());
            let board = rng.choice(["[[-1, -1], [-1, 3]]", "[[-1 -1]\n [-1  3]]"]).unwrap();
            write([&id, if is_null { "" } else { board }]);
            expected.push(id + if is_null { "!" } else { "" });
        }
        let text = writer.into_inner().unwrap();
        assert_eq!(ids(&text, &Options::default()), expected, "{}", String::from_utf8_lossy(&text));
    }
}

#[test]
fn a_doubt_about_the_columns_names_the_flag_that_settles_it() {
    let id = Options { id_column: Some("2".into()), ..Options::default() };
    let board = Options { board_column: Some("after".into()), ..Options::default() };
    for (text, flag, settled) in [
        ("set,name,board\nx,a,[[-1]]\n", "--id-column", &id),
        ("x\ta\t[[-1]]\n", "--id-column", &id),
        ("id,before,after\na,[[-1]],[[-1]]\n", "--board-column", &board),
        (",board_id,board,Die sides\n0,a,[[-1]],4\n", "--ignore-unknown-fields", &lenient()),
    ] {
        assert_refused(text, &Options::default(), flag);
        assert_eq!(ids(text.as_bytes(), settled), ["a"]);
    }
}

#[test]
fn a_quote_that_is_never_closed_ends_the_file_with_an_error() {
    let found = ids(b"board,id\n[[-1]],a\n[[-1]],\"b\n[[-1]],c\n", &Options::default());
    assert!(
        matches!(&found[..], [a, why] if a == "a" && why.contains("never closed")),
        "{found:?}"
    );
}

#[test]
fn a_lone_column_keeps_its_empty_rows() {
    let found = ids(b"cells\n\"[[-1,2]]\"\n\"\"\n\"[[-1,2]]\"\n", &Options::default());
    assert_eq!(Vec::from_iter(found.iter().map(String::is_empty)), [true, false, true]);
}

#[test]
fn other_columns_are_skipped_unless_they_are_named_like_fields() {
    assert_eq!(ids(b"id,board,remarks,size\na,[[-1]],x,1\n", &Options::default()), ["a"]);
    let by_name = Options { id_column: Some("id".into()), ..Options::default() };
    let by_number = Options { board_column: Some("2".into()), ..Options::default() };
    for name in ["die_sides", "rules.overshoot", "Rules", "startOffBoard", "include_route", "track"]
    {
        for options in [&Options::default(), &by_name, &by_number] {
            let text = format!("id,board,{name}\na,[[-1]],1\nb,[[-1]],1\n");
            assert_refused(&text, options, name);
            assert!(hides_records(&text, options) && complaints(&text, options).is_empty());
        }
        let text = format!("board,{name}\n\"[[-1]]\",1\n");
        assert_eq!(ids(text.as_bytes(), &lenient()), [""]);
    }
    assert_refused("board,columns\n\"[-1,-1,-1,-1]\",4\n", &shaped(2, 2), "`columns`");
}

#[test]
fn a_bad_first_board_is_no_header() {
    for first in ["x,[]", "x,", "x,[oops]", "x,null", "board,[]"] {
        let found = ids(format!("{first}\ny,\"[[-1,2]]\"\n").as_bytes(), &Options::default());
        assert!(matches!(&found[..], [bad, good] if bad.ends_with('!') && good == "y"), "{first}");
    }
}

#[test]
fn a_stray_quote_never_loses_a_row_unnoticed() {
    for delimiter in [",", "\t"] {
        let row = |id| format!("{id}{delimiter}\"[[-1,2]]\"{delimiter}\"note\"\n");
        let header = ["id", "board", "note\n"].join(delimiter);
        let middle = row(2);
        for cut in 1..middle.len() {
            let (start, end) = middle.split_at(cut);
            for spoilt in [format!("{start}\n"), format!("{start}\"{end}")] {
                let text = format!("{header}{}{spoilt}{}{}", row(1), row(3), row(4));
                let is_whole = ids(text.as_bytes(), &Options::default()).len() == 4;
                assert!(is_whole || hides_records(&text, &Options::default()), "{text}");
            }
        }
    }
    assert!(!hides_records("id,board\n\"a\nb\",\"[[-1\n 2]]\"\nc,[[\n", &Options::default()));
}

#[test]
fn the_id_column_also_names_a_json_field() {
    let options = Options { id_column: Some("key".into()), ..Options::default() };
    let text = br#"{"key":"a","id":1,"matrix":[[-1]]}
        {"matrix":[[-1],[]],"key":7}
        {"matrix":[[-1]]}"#;
    let missing = "!the record has no `key`, which --id-column names";
    assert_eq!(ids(text, &options), ["a", "7!", missing]);
    assert_eq!(ids(b"key,name,grid\na,b,[[-1]]\n", &options), ["a"]);
}
