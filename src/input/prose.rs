//! Comments outside a record. There `#2`, `C#`, `#N/A`, a URL's `//` and a glob's `/*` are text,
//! and so is all of a quoted string.

use super::{LINE_BREAKS, Lookahead, Reader};

impl Reader<'_> {
    pub(super) fn prose_trivia_length(&mut self, at: usize) -> usize {
        if self.has_one_of(at, b"#/`") && self.is_only_text(at) {
            0
        } else {
            self.trivia_length(at)
        }
    }

    /// The offset of the first byte from `at` that is neither trivia nor one of `stops`.
    pub(super) fn skip_prose_trivia(&mut self, mut at: usize, stops: &[u8]) -> usize {
        while !self.has_one_of(at, stops)
            && let length @ 1.. = self.prose_trivia_length(at)
        {
            at += length;
        }
        at
    }

    /// The line that starts at `at` without its comments, and the offset of its end. A comment may
    /// carry it on over line breaks. It stops at `limit`.
    pub(super) fn line_at(&mut self, mut at: usize, limit: usize) -> (Vec<u8>, usize) {
        let mut line = Vec::new();
        while let Some(byte) =
            self.peek(at).filter(|byte| at < limit && !LINE_BREAKS.contains(byte))
        {
            if matches!(byte, b'"' | b'\'') {
                let before = self.before(at);
                let end = limit.min(at + self.quotation_length(at, before).max(1));
                line.extend_from_slice(&self.buffered()[at..end]);
                at = end;
                continue;
            }
            let comment = if b"#/`".contains(&byte) { self.prose_trivia_length(at) } else { 0 };
            line.push(if comment > 0 { b' ' } else { byte });
            at += comment.max(1);
        }
        (line, at)
    }

    /// Consumes the next line. Returns its number, and its text without comments.
    pub(super) fn take_line(&mut self) -> (u64, Vec<u8>) {
        let (number, (line, end)) = (self.line, self.line_at(0, usize::MAX));
        self.consume(end);
        self.consume_line();
        (number, line)
    }

    fn is_only_text(&mut self, at: usize) -> bool {
        let before = self.before(at);
        before.is_ascii_alphabetic()
            || b":/*._~\"'".contains(&before)
            || (self.has(at, b"/*") && self.has_one_of(at + 2, b"./"))
            || (self.has(at, b"#") && self.is_number_or_cell_error(at + 1))
    }

    /// What follows the `#` of `#2`, or of a spreadsheet's `#N/A`, `#DIV/0!` or `####`.
    fn is_number_or_cell_error(&mut self, at: usize) -> bool {
        const LONGEST: usize = 24;
        let is_code = |byte: u8| byte.is_ascii_uppercase() || b"/0#".contains(&byte);
        let length =
            (at..at + LONGEST).take_while(|&at| self.peek(at).is_some_and(is_code)).count();
        self.has_one_of(at, b"0123456789")
            || self.has(at, b"N/A")
            || (length > 0 && self.has_one_of(at + length, b"!?,;\t"))
    }
}
