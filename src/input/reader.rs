//! A window on the input that reads more when asked to look past its end.

use std::io::{self, ErrorKind, Read};
use std::ops::Range;

use super::comments::{Context, Lookahead, comment_length};
use super::records::{File, Found, Record, Records};
use super::{MAX_RECORD_BYTES, Options};

const READ_BYTES: usize = 256 << 10;
/// Bounds a batch of records, which errors and padded tables can make larger than their input.
const MAX_RECORDS: usize = 4096;
/// A `/*` that is not closed within this distance is text.
const MAX_COMMENT_BYTES: usize = 1 << 20;

/// Offsets count from the first byte not yet consumed.
pub(super) struct Reader<'a> {
    input: &'a mut dyn Read,
    sink: &'a mut dyn FnMut(Records) -> bool,
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    line: u64,
    last_byte: u8,
    /// How many bytes have been consumed.
    position: u64,
    /// Positions at which no `*/` starts, so that none is searched twice.
    without_comment_end: Range<u64>,
    records: Records,
    latest_entry_line: u64,
    has_records: bool,
    has_board: bool,
    has_text: bool,
    ended: Option<io::Result<()>>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(
        file: File,
        input: &'a mut dyn Read,
        sink: &'a mut dyn FnMut(Records) -> bool,
    ) -> Self {
        let records = Records { file: file.into(), text: Vec::new(), entries: Vec::new() };
        Self {
            input,
            sink,
            buffer: vec![0; 2 * READ_BYTES],
            start: 0,
            end: 0,
            line: 1,
            last_byte: b'\n',
            position: 0,
            without_comment_end: 0..0,
            records,
            latest_entry_line: 1,
            has_records: false,
            has_board: false,
            has_text: false,
            ended: None,
        }
    }

    pub(super) fn line(&self) -> u64 {
        self.line
    }

    pub(super) fn options(&self) -> &Options {
        &self.records.file.options
    }

    /// The one before offset 0.
    pub(super) fn last_byte(&self) -> u8 {
        self.last_byte
    }

    /// Whether anything has taken a place in the output.
    pub(super) fn has_records(&self) -> bool {
        self.has_records
    }

    /// Whether anything but blank space has been consumed.
    pub(super) fn has_text(&self) -> bool {
        self.has_text
    }

    /// What can be seen without waiting.
    pub(super) fn buffered(&self) -> &[u8] {
        &self.buffer[self.start..self.end]
    }

    /// `None` past the end of the input, or farther ahead than a record may be long.
    #[inline]
    pub(super) fn peek(&mut self, offset: usize) -> Option<u8> {
        if offset > MAX_RECORD_BYTES {
            return None;
        }
        while self.start + offset >= self.end {
            self.read_more()?;
        }
        Some(self.buffer[self.start + offset])
    }

    /// Reads no further than it takes to tell.
    pub(super) fn has_at(&mut self, offset: usize, text: &[u8]) -> bool {
        text.iter().zip(offset..).all(|(&byte, offset)| self.peek(offset) == Some(byte))
    }

    /// The line that starts at `at` without its comments, and the offset of its end. A comment may
    /// carry it on over line breaks. It stops at `limit`.
    pub(super) fn line_at(&mut self, mut at: usize, limit: usize) -> (Vec<u8>, usize) {
        let (mut line, mut end) = (Vec::new(), self.line_end_before(at, limit));
        while let Some(distance) = memchr::memchr3(b'#', b'/', b'`', &self.buffered()[at..end]) {
            let (mark, length) =
                (at + distance, comment_length(self, at + distance, Context::Text));
            line.extend_from_slice(&self.buffered()[at..mark + usize::from(length == 0)]);
            line.extend((length > 0).then_some(b' '));
            at = mark + length.max(1);
            if at > end {
                end = self.line_end_before(at, limit.max(at));
            }
        }
        line.extend_from_slice(&self.buffered()[at..end]);
        (line, end)
    }

    /// Consumes the next line. Returns its number, and its text without comments.
    pub(super) fn take_line(&mut self) -> (u64, Vec<u8>) {
        let (number, (line, end)) = (self.line, self.line_at(0, usize::MAX));
        self.consume(end);
        self.consume_line();
        (number, line)
    }

    /// The offset of the next line break from `offset`, or of the farthest that can be seen.
    pub(super) fn line_end(&mut self, offset: usize) -> usize {
        self.line_end_before(offset, usize::MAX)
    }

    /// The same, or `limit` if that comes first.
    pub(super) fn line_end_before(&mut self, mut offset: usize, limit: usize) -> usize {
        let limit = limit.min(MAX_RECORD_BYTES + 1);
        while offset < limit && self.peek(offset).is_some() {
            match memchr::memchr2(b'\n', b'\r', &self.buffered()[offset..]) {
                Some(distance) => return (offset + distance).min(limit),
                None => offset = self.buffered().len(),
            }
        }
        offset.min(limit)
    }

    pub(super) fn consume(&mut self, length: usize) {
        let bytes = &self.buffer[self.start..self.end][..length];
        for at in memchr::memchr2_iter(b'\n', b'\r', bytes) {
            let follows_return = b'\r' == if at == 0 { self.last_byte } else { bytes[at - 1] };
            self.line += u64::from(bytes[at] == b'\r' || !follows_return);
        }
        self.has_text = self.has_text || !bytes.trim_ascii().is_empty();
        self.last_byte = bytes.last().copied().unwrap_or(self.last_byte);
        self.position += length as u64;
        self.start += length;
    }

    /// Consumes the rest of the line, however long, and its break.
    pub(super) fn consume_line(&mut self) {
        while let Some(byte) = self.peek(0) {
            if matches!(byte, b'\n' | b'\r') {
                return self.consume(1);
            }
            let length = self.line_end(0);
            self.consume(length);
        }
    }

    /// Consumes `length` bytes as a record.
    pub(super) fn take_record(&mut self, length: usize) {
        let (line, bytes, first) =
            (self.line, self.start..self.start + length, self.records.text.len());
        self.consume(length);
        if length > MAX_RECORD_BYTES {
            return self.add_oversized(line);
        }
        self.records.text.extend_from_slice(&self.buffer[bytes]);
        self.add_entry(line, Found::Text(first..first + length, None));
    }

    pub(super) fn add_text(&mut self, line: u64, text: &[u8], id: String) {
        let first = self.records.text.len();
        self.records.text.extend_from_slice(text);
        self.add_entry(line, Found::Text(first..first + text.len(), Some(id)));
    }

    pub(super) fn add(&mut self, line: u64, record: Record) {
        self.add_entry(line, Found::Done(Box::new(record)));
    }

    /// Refuses the whole file. The error goes at line 1, or at the last complaint if there is one,
    /// so that line numbers never go backwards.
    pub(super) fn refuse_file(&mut self, reason: impl Into<String>) {
        self.add(self.latest_entry_line, Record::unreadable(reason));
    }

    /// Any text at all may be a list of jumps, which is read only when it is asked for.
    pub(super) fn complain_unless_a_board_was_read(&mut self) {
        if self.has_records && !self.has_board && matches!(self.ended, None | Some(Ok(()))) {
            let text = "no board could be read from this file; if it lists one board's jumps, add --squares N";
            self.add(self.latest_entry_line, Record::Complaint(text.into()));
        }
    }

    pub(super) fn add_oversized(&mut self, line: u64) {
        self.add(
            line,
            Record::unreadable(format!(
                "the record is longer than the limit of {MAX_RECORD_BYTES} bytes"
            )),
        );
    }

    pub(super) fn finish(mut self) -> io::Result<()> {
        self.flush();
        self.ended.unwrap_or(Ok(()))
    }

    fn add_entry(&mut self, line: u64, entry: Found) {
        // A record that runs up to a failed read may have been cut short.
        if matches!(self.ended, Some(Err(_))) && self.buffered().is_empty() {
            return;
        }
        self.latest_entry_line = line;
        self.records.entries.push((line, entry));
        // The workers do the parsing. It is done here only until the file has shown one board.
        if !self.has_board {
            let last = self.records.len() - 1;
            let record = self.records.parse(last);
            self.has_records |= !matches!(record, Record::Complaint(_));
            self.has_board = matches!(record, Record::Board(_));
            self.records.entries[last].1 = Found::Done(Box::new(record));
        }
        if self.records.len() >= MAX_RECORDS {
            self.flush();
        }
    }

    fn flush(&mut self) {
        if self.records.len() > 0 {
            let text = Vec::with_capacity(self.records.text.len().min(2 * READ_BYTES));
            let next = Records { file: self.records.file.clone(), text, entries: Vec::new() };
            if !(self.sink)(std::mem::replace(&mut self.records, next)) {
                self.ended.get_or_insert(Ok(()));
            }
        }
    }

    #[cold]
    fn read_more(&mut self) -> Option<()> {
        self.flush();
        if self.ended.is_some() {
            return None;
        }
        // Only once it pays, or looking far ahead at every step would move the same bytes each time.
        if self.start >= self.end - self.start {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
        self.buffer.resize(self.buffer.len().max(self.end + READ_BYTES), 0);
        match self.input.read(&mut self.buffer[self.end..][..READ_BYTES]) {
            Ok(0) => self.ended = Some(Ok(())),
            Ok(length) => self.end += length,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => self.ended = Some(Err(error)),
        }
        Some(())
    }
}

impl Lookahead for Reader<'_> {
    #[inline]
    fn peek(&mut self, offset: usize) -> Option<u8> {
        Reader::peek(self, offset)
    }

    fn before(&mut self, offset: usize) -> u8 {
        offset.checked_sub(1).and_then(|before| self.peek(before)).unwrap_or(self.last_byte)
    }

    fn comment_end(&mut self, offset: usize) -> Option<usize> {
        let from = self.position + offset as u64;
        if !self.without_comment_end.contains(&from) {
            self.without_comment_end = from..from;
        }
        loop {
            let at = (self.without_comment_end.end - self.position) as usize;
            self.peek(at).filter(|_| at < offset + MAX_COMMENT_BYTES)?;
            if self.has_at(at, b"*/") {
                return Some(at + 2);
            }
            self.without_comment_end.end += 1;
        }
    }
}
