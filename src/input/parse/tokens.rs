//! The tokens of JSON and of matrix literals in common languages.

use std::borrow::Cow;

use super::Parser;
use crate::game::Fault;
use crate::input::{CLOSERS, Lookahead, OPENERS, brackets::depth_of, excerpt};

impl<'a> Parser<'a> {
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
        while let length @ 1.. = self.rest.trivia_length(0) {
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

    pub(super) fn is_at_number(&mut self) -> bool {
        matches!(self.peek(), Some(b'-' | b'0'..=b'9'))
    }

    /// Takes a list's opening bracket and any words before it. Returns the closing bracket.
    #[inline(always)]
    pub(super) fn open_list(&mut self) -> Option<u8> {
        if let [b'[', rest @ ..] | [b' ', b'[', rest @ ..] = self.rest {
            self.rest = rest;
            return Some(b']');
        }
        let mut ahead = *self;
        while ahead.peek().is_some()
            && let length @ 1.. = ahead.rest.word_length(0)
        {
            ahead.take(length);
        }
        let kind = OPENERS.iter().position(|&opener| ahead.eat(opener))?;
        *self = ahead;
        Some(CLOSERS[kind])
    }

    /// A string with its quotes, or the bytes up to the next space or punctuation.
    pub(super) fn token(&mut self) -> &'a [u8] {
        self.peek();
        let length = match self.rest.string_length(0) {
            0 => self.rest.length_until(0, b" \t\n\r,:;[]{}()/#\xc2"),
            length => length,
        };
        self.take(length)
    }

    /// A token, or else one byte of punctuation.
    fn piece(&mut self) -> &'a [u8] {
        Some(self.token()).filter(|token| !token.is_empty()).unwrap_or_else(|| self.take(1))
    }

    /// The value of the next token, if `read` can make one of it.
    pub(super) fn scalar<T>(
        &mut self,
        wanted: &str,
        read: impl FnOnce(&'a [u8]) -> Option<T>,
    ) -> Result<T, Fault> {
        let start = *self;
        read(self.token()).ok_or_else(|| start.expected(wanted))
    }

    pub(super) fn string(&mut self, wanted: &str) -> Result<Cow<'a, str>, Fault> {
        self.scalar(wanted, |token| match token {
            // Python's quotes will do, as long as there is nothing to unescape.
            [b'"', text @ .., b'"'] | [b'\'', text @ .., b'\'']
                if text.iter().all(|&byte| byte >= b' ' && byte != b'\\') =>
            {
                str::from_utf8(text).ok().map(Cow::from)
            }
            _ => serde_json::from_slice::<String>(token).ok().map(Cow::from),
        })
    }

    /// Passes over one value of any depth.
    pub(super) fn skip_value(&mut self) -> Result<(), Fault> {
        let mut depth = 0;
        while let Some(byte) = self.peek() {
            if depth == 0 && (byte == b',' || CLOSERS.contains(&byte)) {
                return Ok(());
            }
            depth += depth_of(&self.piece()[..1]);
        }
        Err(self.expected("the rest of the field's value"))
    }

    /// The error for finding something other than `wanted` here.
    #[cold]
    pub(super) fn expected(mut self, wanted: &str) -> Fault {
        let has_more = self.peek().is_some();
        let before = String::from_utf8_lossy(&self.text[..self.text.len() - self.rest.len()]);
        let place = match before.replace("\r\n", "\n").matches(['\n', '\r']).count() as u64 {
            0 => format!("byte {}", self.text.len() - self.rest.len() + 1),
            breaks => format!("line {}", self.first_line + breaks),
        };
        let found = if has_more { excerpt(self.piece()) } else { "the end of the record".into() };
        format!("at {place}: expected {wanted}, but found {found}").into()
    }
}

pub(super) fn unquoted(token: &[u8]) -> &[u8] {
    match token {
        [b'"', text @ .., b'"'] | [b'\'', text @ .., b'\''] => text,
        _ => token,
    }
}
