//! Spaces, comments, strings and names. The search for a record's end and the parser share these, so
//! that they agree. Each `_length` is 0 if no such thing starts at `at`.

pub(super) const OPENERS: &[u8] = b"[{(";
pub(super) const CLOSERS: &[u8] = b"]})";
pub(super) const LINE_BREAKS: &[u8] = b"\n\r";

/// Bytes by their offset.
pub(super) trait Lookahead {
    fn peek(&mut self, at: usize) -> Option<u8>;

    /// The offset after the first `*/` from `at`.
    fn comment_end(&mut self, at: usize) -> Option<usize>;

    /// Looks no further than it takes to tell.
    fn has(&mut self, at: usize, text: &[u8]) -> bool {
        text.iter().zip(at..).all(|(&byte, at)| self.peek(at) == Some(byte))
    }

    fn has_one_of(&mut self, at: usize, bytes: &[u8]) -> bool {
        self.peek(at).is_some_and(|byte| bytes.contains(&byte))
    }

    fn length_until(&mut self, at: usize, stops: &[u8]) -> usize {
        (at..).take_while(|&at| self.peek(at).is_some_and(|byte| !stops.contains(&byte))).count()
    }

    /// A space, a line break or a comment. A comment runs from `#`, `//` or a Markdown fence to the
    /// end of its line, or from `/*` to `*/`.
    #[inline]
    fn trivia_length(&mut self, at: usize) -> usize {
        match self.peek(at) {
            Some(b' ' | b'\t' | b'\n' | b'\r') => 1,
            Some(b'/') if self.has(at, b"/*") => self.comment_end(at + 2).map_or(0, |end| end - at),
            Some(b'/') if self.has(at, b"//") => self.length_until(at, LINE_BREAKS),
            Some(b'`') if self.has(at, b"```") => self.length_until(at, LINE_BREAKS),
            Some(b'#') => self.length_until(at, LINE_BREAKS),
            // A no-break space, and a byte order mark where files were joined.
            Some(0xc2) if self.has(at, b"\xc2\xa0") => 2,
            Some(0xef) if self.has(at, b"\xef\xbb\xbf") => 3,
            _ => 0,
        }
    }

    /// A quoted string. An unclosed one ends with its line.
    #[inline]
    fn string_length(&mut self, at: usize) -> usize {
        let Some(quote @ (b'"' | b'\'')) = self.peek(at) else { return 0 };
        let (mut length, mut escaped) = (1, false);
        while let Some(byte) = self.peek(at + length).filter(|byte| !matches!(byte, b'\n' | b'\r'))
        {
            length += 1;
            if byte == quote && !escaped {
                break;
            }
            escaped = byte == b'\\' && !escaped;
        }
        length
    }

    /// A quoted string among prose, where a quote may also be an apostrophe or never be closed.
    fn quotation_length(&mut self, at: usize, before: u8) -> usize {
        let is_letter = |byte: u8| byte.is_ascii_alphanumeric() || !byte.is_ascii();
        let Some(quote @ (b'"' | b'\'')) = self.peek(at) else { return 0 };
        let may_be_apostrophe = quote == b'\'';
        if before == b'\\' || (may_be_apostrophe && is_letter(before)) {
            return 0;
        }
        let length = self.string_length(at);
        let is_closed = length > 1 && self.peek(at + length - 1) == Some(quote);
        let is_in_word = may_be_apostrophe && self.peek(at + length).is_some_and(is_letter);
        if is_closed && !is_in_word { length } else { 0 }
    }

    /// A name as it may stand before a row, such as `vec!`, `int[]` or `std::vector<int>`.
    fn word_length(&mut self, at: usize) -> usize {
        let mut end = at;
        loop {
            end += match self.peek(end) {
                Some(b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'&') => 1,
                Some(b'0'..=b'9' | b'!' | b'.' | b':' | b'<' | b'>') if end > at => 1,
                Some(b'[') if end > at && self.has(end, b"[]") => 2,
                _ => return end - at,
            }
        }
    }
}

impl Lookahead for &[u8] {
    #[inline]
    fn peek(&mut self, at: usize) -> Option<u8> {
        self.get(at).copied()
    }

    fn comment_end(&mut self, at: usize) -> Option<usize> {
        memchr::memmem::find(&self[at..], b"*/").map(|distance| at + distance + 2)
    }
}
