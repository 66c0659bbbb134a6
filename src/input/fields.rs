//! The names of a `Board`'s fields, as protobuf JSON writes them.

pub(super) const BOARD: [&str; 9] = [
    "id",
    "grid",
    "track",
    "matrix",
    "board",
    "rules",
    "includeRoute",
    "includeStatistics",
    "includeMean",
];
pub(super) const RULES: [&str; 4] = ["dieSides", "startOffBoard", "overshoot", "chainJumps"];

/// Protobuf JSON allows both `dieSides` and `die_sides`.
pub(super) fn is_spelling_of(name: &str, field: &str) -> bool {
    let snake_case = |byte: u8| {
        byte.is_ascii_uppercase().then_some(b'_').into_iter().chain([byte.to_ascii_lowercase()])
    };
    name == field || name.bytes().eq(field.bytes().flat_map(snake_case))
}

/// Whether a person could mean one of `fields` by `name`, such as `Die sides` or `rules.die_sides`.
pub(super) fn resembles(name: &str, fields: &[&str]) -> bool {
    let letters = name.replace(|letter: char| !letter.is_alphanumeric(), "").to_lowercase();
    let inner = letters.strip_prefix("rules").filter(|inner| !inner.is_empty());
    fields.iter().any(|field| field.eq_ignore_ascii_case(inner.unwrap_or(&letters)))
}
