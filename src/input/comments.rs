//! What a comment is, for every form.
//!
//! A comment runs from `#`, `//` or a Markdown fence to the end of its line, or from `/*` to `*/`.

/// Where the marks stand.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Context {
    /// Inside a matrix or JSON, where the marks can mean nothing else.
    Record,
    /// Anywhere else. There `#2`, `C#`, `#N/A`, a URL's `//` and a glob's `/*` are text.
    Text,
}

/// Bytes by their offset.
pub(super) trait Lookahead {
    fn peek(&mut self, offset: usize) -> Option<u8>;

    fn before(&mut self, offset: usize) -> u8;

    /// The offset after the first `*/` from `offset`.
    fn comment_end(&mut self, offset: usize) -> Option<usize>;
}

impl Lookahead for &[u8] {
    #[inline]
    fn peek(&mut self, offset: usize) -> Option<u8> {
        self.get(offset).copied()
    }

    fn before(&mut self, offset: usize) -> u8 {
        offset.checked_sub(1).map_or(b'\n', |before| self[before])
    }

    fn comment_end(&mut self, offset: usize) -> Option<usize> {
        memchr::memmem::find(&self[offset..], b"*/").map(|distance| offset + distance + 2)
    }
}

/// The length of the space, line break or comment at `at`, or 0 if there is none.
#[inline]
pub(super) fn trivia_length(text: &mut impl Lookahead, at: usize, context: Context) -> usize {
    match text.peek(at) {
        Some(b' ' | b'\t' | b'\n' | b'\r') => 1,
        Some(b'#' | b'/' | b'`') => comment_length(text, at, context),
        // A no-break space, and a byte order mark where files were joined.
        Some(0xc2) if has(text, at, b"\xc2\xa0") => 2,
        Some(0xef) if has(text, at, b"\xef\xbb\xbf") => 3,
        _ => 0,
    }
}

pub(super) fn comment_length(text: &mut impl Lookahead, at: usize, context: Context) -> usize {
    if context == Context::Text && is_only_text(text, at) {
        0
    } else if has(text, at, b"/*") {
        text.comment_end(at + 2).map_or(0, |end| end - at)
    } else if [&b"#"[..], b"//", b"```"].iter().any(|mark| has(text, at, mark)) {
        let is_end = |byte: u8| matches!(byte, b'\n' | b'\r');
        (1..).find(|length| text.peek(at + length).is_none_or(is_end)).unwrap_or(0)
    } else {
        0
    }
}

fn is_only_text(text: &mut impl Lookahead, at: usize) -> bool {
    let before = text.before(at);
    before.is_ascii_alphabetic()
        || b":/*._~\"'".contains(&before)
        || has(text, at, b"/*.")
        || has(text, at, b"/*/")
        || (has(text, at, b"#") && is_number_or_cell_error(text, at + 1))
}

/// What follows the `#` of `#2`, or of a spreadsheet's `#N/A`, `#DIV/0!` or `####`.
fn is_number_or_cell_error(text: &mut impl Lookahead, at: usize) -> bool {
    const LONGEST: usize = 24;
    let is_code = |byte: u8| byte.is_ascii_uppercase() || b"/0#".contains(&byte);
    let length = (0..LONGEST).take_while(|more| text.peek(at + more).is_some_and(is_code)).count();
    text.peek(at).is_some_and(|byte| byte.is_ascii_digit())
        || has(text, at, b"N/A")
        || (length > 0 && text.peek(at + length).is_some_and(|byte| b"!?,;\t".contains(&byte)))
}

fn has(text: &mut impl Lookahead, at: usize, expected: &[u8]) -> bool {
    expected.iter().zip(at..).all(|(&byte, offset)| text.peek(offset) == Some(byte))
}
