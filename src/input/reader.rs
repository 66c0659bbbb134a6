//! A window on the input that reads more when asked to look past its end.

use std::io::{self, ErrorKind, Read};
use std::ops::Range;
use std::sync::Arc;

use super::records::{File, Found, Record, Records};
use super::{Lookahead, MAX_RECORD_BYTES, Options, doubt, parse};
use crate::proto::{Board, board::Layout};

const READ_BYTES: usize = 256 << 10;
/// Bounds a batch of records, which errors and padded tables can make larger than their input.
const MAX_RECORDS: usize = 4096;
/// A `/*` that is not closed within this distance is text.
const MAX_COMMENT_BYTES: usize = 1 << 20;
/// A record with a plain cell or a layout is meant as a board.
const BOARD_SIGNS: [&[u8]; 5] = [b"[-1", b"-1]", b"\"grid\"", b"\"track\"", b"\"matrix\""];

/// Offsets count from the first byte not yet consumed.
pub(super) struct Reader<'a> {
    pub(super) options: &'a Options,
    pub(super) line: u64,
    /// What `--format` calls the file's form.
    pub(super) form_name: String,
    /// How many bytes have been consumed.
    pub(super) position: u64,
    /// Whether anything has taken a place in the output.
    pub(super) has_records: bool,
    pub(super) has_board: bool,
    /// Nothing so far has shown that the text is meant as boards, and not as a list of jumps.
    pub(super) may_be_jumps: bool,
    is_rest_refused: bool,
    /// Whether anything but blank space has been consumed.
    has_text: bool,
    input: &'a mut dyn Read,
    sink: &'a mut dyn FnMut(Records) -> bool,
    buffer: Vec<u8>,
    /// The part of the buffer that is read and not consumed.
    window: Range<usize>,
    last_byte: u8,
    /// Positions at which no `*/` starts, so that none is searched twice.
    without_comment_end: Range<u64>,
    records: Records,
    latest_record_line: u64,
    ended: Option<io::Result<()>>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(
        file: &'a Arc<File>,
        input: &'a mut dyn Read,
        sink: &'a mut dyn FnMut(Records) -> bool,
    ) -> Self {
        Self {
            options: &file.options,
            line: 1,
            form_name: String::new(),
            position: 0,
            has_records: false,
            has_board: false,
            may_be_jumps: file.options.shape.is_none() && file.options.id_column.is_none(),
            is_rest_refused: false,
            has_text: false,
            input,
            sink,
            buffer: vec![0; 2 * READ_BYTES],
            window: 0..0,
            last_byte: b'\n',
            without_comment_end: 0..0,
            records: Records { file: file.clone(), text: Vec::new(), entries: Vec::new() },
            latest_record_line: 1,
            ended: None,
        }
    }

    /// What can be seen without waiting.
    pub(super) fn buffered(&self) -> &[u8] {
        &self.buffer[self.window.clone()]
    }

    pub(super) fn before(&mut self, at: usize) -> u8 {
        at.checked_sub(1).and_then(|before| self.peek(before)).unwrap_or(self.last_byte)
    }

    /// The offset of the next line break from `at`, or of the farthest that can be seen, or `limit`.
    pub(super) fn line_end(&mut self, mut at: usize, limit: usize) -> usize {
        let limit = limit.min(MAX_RECORD_BYTES + 1);
        while at < limit && self.peek(at).is_some() {
            match memchr::memchr2(b'\n', b'\r', &self.buffered()[at..]) {
                Some(distance) => return (at + distance).min(limit),
                None => at = self.window.len(),
            }
        }
        at.min(limit)
    }

    pub(super) fn consume(&mut self, length: usize) {
        let bytes = &self.buffer[self.window.clone()][..length];
        for at in memchr::memchr2_iter(b'\n', b'\r', bytes) {
            let follows_return = b'\r' == if at == 0 { self.last_byte } else { bytes[at - 1] };
            self.line += u64::from(bytes[at] == b'\r' || !follows_return);
        }
        self.has_text = self.has_text || !bytes.trim_ascii().is_empty();
        self.last_byte = bytes.last().copied().unwrap_or(self.last_byte);
        self.position += length as u64;
        self.window.start += length;
    }

    /// Consumes the rest of the line, however long, and its break.
    pub(super) fn consume_line(&mut self) {
        while let length @ 1.. = self.line_end(0, usize::MAX) {
            self.consume(length);
        }
        self.consume(self.window.len().min(1));
    }

    /// Consumes `length` bytes as a record.
    pub(super) fn take_record(&mut self, length: usize) {
        let (line, start) = (self.line, self.window.start);
        self.consume(length);
        if length > MAX_RECORD_BYTES {
            return self.refuse_oversized(line);
        }
        let text = self.records.keep(&self.buffer[start..][..length]);
        self.add_found(line, Found::Text(text, None));
    }

    pub(super) fn add_text(&mut self, line: u64, text: &[u8], id: String) {
        let text = self.records.keep(text);
        self.add_found(line, Found::Text(text, Some(id)));
    }

    pub(super) fn add(&mut self, line: u64, record: Record) {
        self.add_found(line, Found::Done(Box::new(record)));
    }

    pub(super) fn refuse(&mut self, line: u64, reason: impl Into<String>) {
        self.add(line, Record::bad(reason.into()));
    }

    /// Gives one error for all that is left of the file.
    pub(super) fn refuse_rest(&mut self, line: u64, reason: impl Into<String>) {
        self.add(line, Record::hiding_others(reason.into()));
        self.is_rest_refused = true;
    }

    pub(super) fn refuse_oversized(&mut self, line: u64) {
        let reason = format!("the record is longer than the limit of {MAX_RECORD_BYTES} bytes");
        self.refuse(line, reason);
    }

    /// Any text at all may be a list of jumps, which is read only when it is asked for.
    pub(super) fn explain_unless_a_board_was_read(&mut self) {
        if self.has_text && !self.has_records {
            let reason = "there is no board in this text; one looks like [[-1,-1],[-1,3]], or like \
                a square table of such cells, or with --shape RxC like one row of all its cells";
            self.add(self.latest_record_line, Record::hiding_others(reason.to_owned()));
        }
        let is_read = matches!(self.ended, None | Some(Ok(())));
        if self.has_records && !self.has_board && self.may_be_jumps && is_read {
            let text = "no board could be read from this file; if it lists one board's jumps, add --squares N";
            self.add(self.latest_record_line, Record::Complaint(text.into()));
        }
    }

    pub(super) fn finish(mut self) -> io::Result<()> {
        self.flush();
        self.ended.unwrap_or(Ok(()))
    }

    fn add_found(&mut self, line: u64, mut found: Found) {
        // A record that runs up to a failed read may have been cut short.
        if self.is_rest_refused || (matches!(self.ended, Some(Err(_))) && self.window.is_empty()) {
            return;
        }
        // The workers do the parsing. It is done here only until the file has shown one board.
        if !self.has_board {
            let record = self.records.record_of(line, &found);
            let text = if let Found::Text(at, _) = &found {
                &self.records.text[at.clone()]
            } else {
                &[][..]
            };
            if let Record::Board(Board { layout: Some(Layout::Grid(grid)), .. }) = &record
                && !parse::is_object(text, self.options)
                && let Some(doubt) = doubt::about(grid, &self.form_name, self.options)
            {
                return self.refuse_rest(line, doubt);
            }
            self.may_be_jumps &=
                !BOARD_SIGNS.iter().any(|sign| memchr::memmem::find(text, sign).is_some());
            self.has_records |= !matches!(record, Record::Complaint(_));
            self.has_board = matches!(record, Record::Board(_));
            found = Found::Done(Box::new(record));
        }
        self.latest_record_line = line;
        self.records.entries.push((line, found));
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
        if self.ended.is_some() || self.is_rest_refused {
            return None;
        }
        // Only once it pays, or looking far ahead at every step would move the same bytes each time.
        if self.window.start >= self.window.len() {
            self.buffer.copy_within(self.window.clone(), 0);
            self.window = 0..self.window.len();
        }
        self.buffer.resize(self.buffer.len().max(self.window.end + READ_BYTES), 0);
        match self.input.read(&mut self.buffer[self.window.end..][..READ_BYTES]) {
            Ok(0) => self.ended = Some(Ok(())),
            Ok(length) => self.window.end += length,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => self.ended = Some(Err(error)),
        }
        Some(())
    }
}

impl Lookahead for Reader<'_> {
    /// `None` past the end of the input, or farther ahead than a record may be long.
    #[inline]
    fn peek(&mut self, at: usize) -> Option<u8> {
        while at <= MAX_RECORD_BYTES && self.window.start + at >= self.window.end {
            self.read_more()?;
        }
        (at <= MAX_RECORD_BYTES).then(|| self.buffer[self.window.start + at])
    }

    fn comment_end(&mut self, start: usize) -> Option<usize> {
        let from = self.position + start as u64;
        if !self.without_comment_end.contains(&from) {
            self.without_comment_end = from..from;
        }
        loop {
            let at = (self.without_comment_end.end - self.position) as usize;
            self.peek(at).filter(|_| at < start + MAX_COMMENT_BYTES)?;
            if self.has(at, b"*/") {
                return Some(at + 2);
            }
            self.without_comment_end.end += 1;
        }
    }
}
