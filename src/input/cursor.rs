//! The tokens of JSON and of matrix literals in common languages.
//!
//! The `_length` functions serve `brackets` too, so that both stages agree on what is a
//! string or a name. Each takes the bytes ahead by offset, and returns 0 for no match.

use std::borrow::Cow;

use super::comments::{Context, trivia_length};
use super::excerpt;
use crate::game::Fault;

/// What word processors and web pages put in place of a minus sign.
pub(super) const MINUS_SIGNS: [char; 7] =
    ['\u{2212}', '\u{2010}', '\u{2011}', '\u{2012}', '\u{2013}', '\u{2014}', '\u{ff0d}'];

/// A quoted string. An unclosed one ends with its line.
#[inline]
pub(super) fn string_length(mut peek: impl FnMut(usize) -> Option<u8>) -> usize {
    let Some(quote @ (b'"' | b'\'')) = peek(0) else {
        return 0;
    };
    let (mut at, mut escaped) = (1, false);
    while let Some(byte) = peek(at).filter(|byte| !matches!(byte, b'\n' | b'\r')) {
        at += 1;
        if byte == quote && !escaped {
            break;
        }
        escaped = byte == b'\\' && !escaped;
    }
    at
}

/// A name as it may stand before a row, such as `vec!`, `int[]` or `std::vector<int>`.
pub(super) fn word_length(mut peek: impl FnMut(usize) -> Option<u8>) -> usize {
    let mut at = 0;
    loop {
        match peek(at) {
            Some(b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'&') => at += 1,
            Some(b'0'..=b'9' | b'!' | b'.' | b':' | b'<' | b'>') if at > 0 => at += 1,
            Some(b'[') if at > 0 && peek(at + 1) == Some(b']') => at += 2,
            _ => return at,
        }
    }
}

/// A finite number in any usual spelling, such as `-1`, `−1.0`, `1.5e+01` or `-1i32`.
pub(super) fn number(token: &[u8]) -> Option<f64> {
    let token = str::from_utf8(token).ok()?;
    let token =
        ["i32", "i64", "L"].iter().find_map(|suffix| token.strip_suffix(suffix)).unwrap_or(token);
    let value = match token.strip_prefix(MINUS_SIGNS) {
        Some(magnitude) if magnitude.starts_with(|first: char| first.is_ascii_digit()) => {
            -magnitude.parse::<f64>().ok()?
        }
        _ => token.parse().ok()?,
    };
    value.is_finite().then_some(value)
}

/// What programs write in place of a value that they do not have.
pub(super) fn is_missing_value(word: &[u8]) -> bool {
    let words = ["null", "none", "nil", "nan", "na", "n/a", "#n/a", "<na>", "inf", "undefined"];
    let word = word.strip_prefix(b"np.").unwrap_or(word);
    words.iter().any(|missing| word.eq_ignore_ascii_case(missing.as_bytes()))
}

/// Whether a number such as `2.000` could be two thousand on a board of this many squares.
pub(super) fn may_be_thousands(text: &str, value: f64, squares: usize) -> bool {
    (text.ends_with(".000") || text.ends_with(",000"))
        && (1.0..=squares as f64 / 1000.0).contains(&value)
}

pub(super) const THOUSANDS: &str =
    "may have decimals or a thousands separator; write whole numbers with neither";

pub(super) struct Cursor<'a> {
    text: &'a [u8],
    first_line: u64,
    pub(super) rest: &'a [u8],
}

impl<'a> Cursor<'a> {
    pub(super) fn new(text: &'a [u8], first_line: u64) -> Self {
        Self { text, first_line, rest: text }
    }

    /// The next byte that is not trivia.
    #[inline(always)]
    pub(super) fn peek(&mut self) -> Option<u8> {
        match self.rest {
            // Nearly always, and without a call.
            &[byte @ (b'"' | b',' | b'0'..=b'_' | b'a'..=b'}'), ..] => Some(byte),
            _ => self.skip_trivia(),
        }
    }

    fn skip_trivia(&mut self) -> Option<u8> {
        while let length @ 1.. = trivia_length(&mut self.rest, 0, Context::Record) {
            self.take(length);
        }
        self.rest.first().copied()
    }

    #[inline]
    pub(super) fn take(&mut self, length: usize) -> &'a [u8] {
        self.rest.split_off(..length).unwrap_or_default()
    }

    #[inline]
    pub(super) fn eat(&mut self, byte: u8) -> bool {
        self.peek() == Some(byte) && !self.take(1).is_empty()
    }

    /// Takes a list's opening bracket and any words before it. Returns the closing bracket.
    #[inline(always)]
    pub(super) fn open_list(&mut self) -> Option<u8> {
        if let [b'[', rest @ ..] | [b' ', b'[', rest @ ..] = self.rest {
            self.rest = rest;
            return Some(b']');
        }
        self.open_any_list()
    }

    fn open_any_list(&mut self) -> Option<u8> {
        let before = self.rest;
        while let Some(byte) = self.peek() {
            if let Some(index) = b"[{(".iter().position(|&opener| opener == byte) {
                self.take(1);
                return Some(b"]})"[index]);
            }
            if self.take(word_length(|offset| self.rest.get(offset).copied())).is_empty() {
                break;
            }
        }
        self.rest = before;
        None
    }

    /// A string with its quotes, or the bytes up to the next space or punctuation.
    pub(super) fn token(&mut self) -> &'a [u8] {
        self.peek();
        self.take(self.token_length())
    }

    /// A token, out of the wrapper that NumPy prints around a number in a list.
    pub(super) fn cell(&mut self) -> &'a [u8] {
        let token = self.token();
        if (token.starts_with(b"np.int") || token.starts_with(b"np.float")) && self.eat(b'(') {
            let inner = self.token();
            return if self.eat(b')') { inner } else { token };
        }
        token
    }

    fn token_length(&self) -> usize {
        match string_length(|offset| self.rest.get(offset).copied()) {
            0 => self
                .rest
                .iter()
                .take_while(|byte| !b" \t\n\r,:;[]{}()/#\xc2".contains(byte))
                .count(),
            length => length,
        }
    }

    pub(super) fn string(&mut self, what: &str) -> Result<Cow<'a, str>, Fault> {
        let before = self.rest;
        let text = match self.token() {
            [b'"', text @ .., b'"'] if text.iter().all(|&byte| byte >= b' ' && byte != b'\\') => {
                str::from_utf8(text).ok().map(Cow::from)
            }
            // Python's quotes, as long as there is nothing to unescape.
            [b'\'', text @ .., b'\''] if !text.contains(&b'\\') => {
                str::from_utf8(text).ok().map(Cow::from)
            }
            token => serde_json::from_slice::<String>(token).ok().map(Cow::from),
        };
        text.ok_or_else(|| {
            self.rest = before;
            self.expected(&format!("{what}, as a quoted UTF-8 string"))
        })
    }

    /// Passes over one value of any depth.
    pub(super) fn skip_value(&mut self) -> Result<(), Fault> {
        let mut depth = 0_usize;
        loop {
            match self.peek() {
                Some(b',' | b']' | b'}' | b')') if depth == 0 => return Ok(()),
                Some(b'[' | b'{' | b'(') => depth += 1,
                Some(b']' | b'}' | b')') => depth -= 1,
                Some(_) => {}
                None => return Err(self.expected("the rest of the field's value")),
            }
            self.take(self.token_length().max(1));
        }
    }

    /// The error for finding something other than `wanted` here.
    #[cold]
    pub(super) fn expected(&mut self, wanted: &str) -> Fault {
        let found = match self.peek() {
            Some(_) => excerpt(&self.rest[..self.token_length().max(1)]),
            None => "the end of the record".into(),
        };
        let before = &self.text[..self.text.len() - self.rest.len()];
        let is_break = |at: usize| {
            before[at] == b'\n' || (before[at] == b'\r' && before.get(at + 1) != Some(&b'\n'))
        };
        let place = match (0..before.len()).filter(|&at| is_break(at)).count() as u64 {
            0 => format!("byte {}", before.len() + 1),
            breaks => format!("line {}", self.first_line + breaks),
        };
        Fault::Unreadable(format!("at {place}: expected {wanted}, but found {found}"))
    }
}
