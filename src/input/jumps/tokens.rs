//! Turns a line into numbers, phrases, strings and marks.

use std::rc::Rc;

use super::words::Phrase;
use crate::input::numbers::{self, MINUS_SIGNS};
use crate::input::{Lookahead, excerpt};

#[derive(Clone)]
pub(super) enum Token {
    /// A number that cannot be a square comes with the reason, since its field may be skipped.
    Number(Result<u32, String>),
    Words(Rc<Phrase>),
    /// A quoted string that is not a number, a label or a field's name.
    Text(Rc<str>),
    Mark(Mark),
    Open,
    Close,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mark {
    /// An arrow, a dash, a colon or an equals sign.
    Link { is_backwards: bool },
    /// A comma or the like.
    Separator(char),
}

/// The word `and` may stand between jumps, but not between a jump's ends.
pub(super) const AND: Mark = Mark::Separator('&');

pub(super) struct Tokens<'a> {
    line: &'a str,
    rest: &'a str,
    squares: u32,
    follows_digit: bool,
    /// The latest token, which the next piece of text may add to.
    held: Option<Token>,
}

impl<'a> Tokens<'a> {
    pub(super) fn of(line: &'a str, squares: u32) -> Self {
        // A dash and a space at the start are a bullet.
        let rest = line.trim_start().strip_prefix("- ").unwrap_or(line);
        Self { line, rest, squares, follows_digit: false, held: None }
    }

    /// Takes the piece of text that starts with `first`. Some pieces make no token of their own.
    fn take_piece(&mut self, first: char) -> Option<Token> {
        let (text, mut length) = (self.rest, first.len_utf8());
        let precedes_digit = text[length..].starts_with(|next: char| next.is_ascii_digit());
        let is_dash = first == '-' || MINUS_SIGNS.contains(&first);
        let is_sign = precedes_digit && (first == '+' || (is_dash && !self.follows_digit));
        let is_link = is_dash || LINKS.contains(first);
        // The dashes of `3--22` are all one link.
        self.follows_digit = first.is_ascii_digit() || (self.follows_digit && is_dash);
        let token = match (first, &mut self.held) {
            _ if first.is_ascii_digit() || is_sign => {
                length += number_length(&text[length..]);
                match dimensions(text, length) {
                    Some((whole, size)) => {
                        length = whole;
                        let misfit = || {
                            format!("the size {} does not fit --squares", excerpt(&text[..length]))
                        };
                        (size != Some(self.squares)).then(|| Token::Number(Err(misfit())))
                    }
                    None => Some(Token::Number(square(&text[..length], self.squares))),
                }
            }
            ('"' | '\'', _)
                if let quoted @ 1.. = string_length(self.line, self.line.len() - text.len()) =>
            {
                length = quoted;
                // The dash of `"3"-22` is a link.
                self.follows_digit = true;
                Some(string(&text[1..length - 1], &text[length..], self.squares))
            }
            (_, held) if is_in_name(first) && !first.is_numeric() => {
                length = text.len() - text.trim_start_matches(is_in_name).len();
                match (held, &text[..length]) {
                    (Some(Token::Words(phrase)), word) => {
                        Rc::make_mut(phrase).add(word);
                        None
                    }
                    (_, word) if word.eq_ignore_ascii_case("and") => Some(Token::Mark(AND)),
                    (_, word) => Some(Token::Words(Phrase::of(word).into())),
                }
            }
            (_, Some(Token::Mark(Mark::Link { .. }))) if is_link => None,
            _ if is_link => Some(Token::Mark(Mark::Link { is_backwards: "<←".contains(first) })),
            ('#', _) if precedes_digit => Some(Token::Number(Err(NUMBERING.into()))),
            ('[' | '{' | '(', _) => Some(Token::Open),
            (']' | '}' | ')', _) => Some(Token::Close),
            (',' | ';' | '|' | '/' | '\t', _) => Some(Token::Mark(Mark::Separator(first))),
            _ => None,
        };
        self.rest = &text[length..];
        token
    }
}

impl Iterator for Tokens<'_> {
    type Item = Token;

    fn next(&mut self) -> Option<Token> {
        while let Some(first) = self.rest.chars().next() {
            if let Some(whole) = self.take_piece(first).and_then(|next| self.held.replace(next)) {
                return Some(whole);
            }
        }
        self.held.take()
    }
}

/// The length of the quoted string at `at`, or 0.
pub(super) fn string_length(line: &str, at: usize) -> usize {
    let before = line[..at].bytes().next_back().unwrap_or(b' ');
    line.as_bytes().quotation_length(at, before)
}

fn string(text: &str, after: &str, squares: u32) -> Token {
    let (phrase, is_key) = (Phrase::of(text), after.trim_start().starts_with([':', '=']));
    let is_label = phrase.has_only_known_words() && !has_digits(text);
    if numbers::parse(text.trim().as_bytes()).is_some() {
        Token::Number(square(text.trim(), squares))
    } else if !phrase.text.is_empty() && (is_key || is_label) {
        Token::Words(phrase.into())
    } else {
        Token::Text(text.into())
    }
}

/// Whether a piece of text may be meant as squares, as `3-22` may, and `#008000` or `room 2` not.
pub(super) fn may_be_squares(text: &str) -> bool {
    has_digits(text) && !text.contains('#') && Phrase::of(text).has_only_known_words()
}

pub(super) fn has_digits(text: &str) -> bool {
    text.contains(|letter: char| letter.is_ascii_digit())
}

fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// The length and the product of a size such as `5x6`, whose first number has `rows` bytes.
fn dimensions(text: &str, rows: usize) -> Option<(usize, Option<u32>)> {
    let rest = text[rows..].trim_start_matches(' ');
    let rest = ["x", "X", "×", "by"]
        .iter()
        .find_map(|sign| rest.strip_prefix(sign))?
        .trim_start_matches(' ');
    let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
    let (height, width) = (text[..rows].parse::<u32>().ok()?, rest[..digits].parse().ok()?);
    Some((text.len() - rest.len() + digits, height.checked_mul(width)))
}

const LINKS: &str = "=:<>→←⇒⟶➔➡↦";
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
