//! Input that is huge, awkward or arbitrary.

use super::*;
use crate::input::{MAX_RECORD_BYTES, steadiness::reads_steadily};

#[test]
fn a_record_past_the_size_limit_is_skipped() {
    let padding = std::io::repeat(b' ').take(MAX_RECORD_BYTES as u64 + (1 << 20));
    let found = boards(b"[[1]]\n[[".chain(padding).chain(&b"1]]\n[[1]]"[..]));
    assert!(
        matches!(&found[..], [Ok(_), Err(message), Ok(_)] if message.contains("longer than the limit")),
        "{found:?}"
    );
}

#[test]
fn a_long_run_of_tables_with_a_margin_is_not_held_whole() {
    let found = boards("-1,-1,\n-1,3,\n".repeat(3000).as_bytes());
    assert_eq!(found, vec![Ok(grid(&[-1, -1, -1, 3], 2)); 3000]);
}

#[test]
fn a_board_is_found_at_the_end_of_a_line_too_long_to_hold() {
    let text = format!("{} = [[-1,2]]", "word ".repeat(300_000));
    assert_eq!(boards(text.as_bytes()), [Ok(grid(&[-1, 2], 2))]);
}

/// Were any of these quadratic, it would take hours.
#[test]
fn awkward_text_takes_linear_time() {
    for unit in ["x /* y\n", "(", "x(#2", "[ ", "{\"", "a,\"b\n", "1 ", "-1,\n\n"] {
        for start in ["", "b = [[", "id,board\n\"", "[[1]]\n"] {
            let text = format!("{start}{}", unit.repeat(400_000 / unit.len()));
            assert!(!records(text.as_bytes(), &Options::default()).is_empty(), "{start}{unit}");
        }
    }
}

#[test]
fn a_file_with_only_a_header_is_refused() {
    for header in ["1,2,3,4", ";;;"] {
        assert_refused(&format!("Title\n\n{header}\n"), &shaped(2, 2), "1: there is no board");
    }
}

#[test]
fn where_reads_end_never_matters_on_arbitrary_text() {
    let pieces = "[|]|[[|]]|[[1]]|{|}|(|)|\"|'|\\|,|,|;|\t| |\n|\n|\r|-1|-1,-1\n|3|3 4|/*|*/|//|#|=|:|x|−|\"matrix\":|\u{a0}|id,board\n|to|snake|->|\0";
    let (pieces, mut rng) = (Vec::from_iter(pieces.split('|')), Rng::with_seed(2));
    for _ in 0..4000 {
        let mut text = String::from_iter((0..rng.u8(..30)).map(|_| *rng.choice(&pieces).unwrap()))
            .into_bytes();
        text.truncate(rng.usize(..100));
        reads_steadily(&text);
    }
}
