//! Turns a line into numbers, phrases and marks.

use super::words::Phrase;
use crate::input::excerpt;
use crate::input::numbers::{self, MINUS_SIGNS};

#[derive(Clone, PartialEq)]
pub(super) enum Token {
    Number(u32),
    Words(Phrase),
    /// An arrow, a dash, a colon or an equals sign.
    Link {
        is_backwards: bool,
    },
    /// A comma or the like.
    Separator(char),
    Open,
    Close,
}

pub(super) fn of(line: &str, squares: u32) -> Result<Vec<Token>, String> {
    // A dash and a space at the start are a bullet.
    let mut text = line.trim_start().strip_prefix("- ").unwrap_or(line);
    let (mut tokens, mut follows_digit) = (Vec::new(), false);
    let is_in_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    while let Some(first) = text.chars().next() {
        let mut length = first.len_utf8();
        let precedes_digit = text[length..].starts_with(|next: char| next.is_ascii_digit());
        let is_dash = first == '-' || MINUS_SIGNS.contains(&first);
        let is_sign = precedes_digit && (first == '+' || (is_dash && !follows_digit));
        let is_link = is_dash || "=:<>→←⇒⟶➔➡↦".contains(first);
        // The dashes of `3--22` are all one link.
        follows_digit = first.is_ascii_digit() || (follows_digit && is_dash);
        match (first, tokens.last_mut()) {
            _ if first.is_ascii_digit() || is_sign => {
                length += number_length(&text[length..]);
                tokens.push(Token::Number(square(&text[..length], squares)?));
            }
            (_, last) if is_in_name(first) && !first.is_numeric() => {
                length = text.len() - text.trim_start_matches(is_in_name).len();
                match last {
                    Some(Token::Words(phrase)) => phrase.add(&text[..length]),
                    _ => tokens.push(Token::Words(Phrase::of(&text[..length]))),
                }
            }
            (_, Some(Token::Link { .. })) if is_link => {}
            _ if is_link => tokens.push(Token::Link { is_backwards: "<←".contains(first) }),
            ('#', _) if precedes_digit => return Err(NUMBERING.into()),
            ('[' | '{' | '(', _) => tokens.push(Token::Open),
            (']' | '}' | ')', _) => tokens.push(Token::Close),
            (',' | ';' | '|' | '/' | '\t', _) => tokens.push(Token::Separator(first)),
            _ => {}
        }
        text = &text[length..];
    }
    Ok(tokens)
}

const NUMBERING: &str =
    "a `#` before a number may be a comment or a numbering; put a space after it, or remove it";

pub(super) fn square(text: &str, squares: u32) -> Result<u32, String> {
    let reason = match numbers::parse(text.as_bytes()) {
        Some(_) if text.starts_with(['+', '-']) || text.starts_with(MINUS_SIGNS) => {
            "is not a square; if it is a signed distance, write the square that it leads to"
        }
        Some(value) if numbers::may_be_thousands(text, value, squares) || text == "000" => {
            numbers::THOUSANDS
        }
        Some(value) if f64::from(value as u32) == value => return Ok(value as u32),
        _ => "is not a square's number",
    };
    Err(format!("{} {reason}", excerpt(text)))
}

/// Digits and points, and then an exponent if there is one.
fn number_length(text: &str) -> usize {
    let digits =
        |text: &str| text.bytes().take_while(|byte| byte.is_ascii_digit() || *byte == b'.').count();
    let length = digits(text);
    let exponent = text[length..].strip_prefix(['e', 'E']);
    match exponent.map(|rest| rest.strip_prefix(['+', '-']).unwrap_or(rest)) {
        Some(rest) if digits(rest) > 0 => text.len() - rest.len() + digits(rest),
        _ => length,
    }
}
