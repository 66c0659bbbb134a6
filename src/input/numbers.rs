//! Numbers as people and programs write them.

/// What word processors and web pages put in place of a minus sign.
pub(super) const MINUS_SIGNS: [char; 7] =
    ['\u{2212}', '\u{2010}', '\u{2011}', '\u{2012}', '\u{2013}', '\u{2014}', '\u{ff0d}'];
pub(super) const THOUSANDS: &str =
    "may have decimals or a thousands separator; write whole numbers with neither";

/// A finite number in any usual spelling, such as `-1`, `−1.0`, `1.5e+01` or `-1i32`.
pub(super) fn parse(token: &[u8]) -> Option<f64> {
    let token = str::from_utf8(token).ok()?;
    let token =
        ["i32", "i64", "L"].iter().find_map(|suffix| token.strip_suffix(suffix)).unwrap_or(token);
    let value = match token.strip_prefix(MINUS_SIGNS) {
        Some(magnitude) => format!("-{magnitude}").parse::<f64>(),
        None => token.parse(),
    };
    value.ok().filter(|value| value.is_finite())
}

/// What programs write in place of a value that they do not have.
pub(super) fn is_missing_value(word: &[u8]) -> bool {
    let words = ["null", "none", "nil", "nan", "na", "n/a", "#n/a", "<na>", "inf", "undefined"];
    let word = word.strip_prefix(b"np.").unwrap_or(word);
    words.iter().any(|missing| word.eq_ignore_ascii_case(missing.as_bytes()))
}

/// Whether a number such as `2.000` could be two thousand on a board of this many squares.
pub(super) fn may_be_thousands(text: &str, value: f64, squares: u32) -> bool {
    (text.ends_with(".000") || text.ends_with(",000"))
        && (1.0..=f64::from(squares) / 1000.0).contains(&value)
}
