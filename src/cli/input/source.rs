//! A window on the input that reads more when asked to look past its end.

use std::io::{self, ErrorKind, Read};

use super::{MAX_RECORD_BYTES, Records};

const READ_BYTES: usize = 256 << 10;
/// Bounds a batch of records, which errors and padded tables can make larger than their input.
const MAX_RECORDS: usize = 4096;

/// Offsets count from the first byte not yet consumed.
pub(super) struct Source<'a> {
    input: &'a mut dyn Read,
    sink: &'a mut dyn FnMut(Records) -> bool,
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    line: u64,
    after_carriage_return: bool,
    records: Records,
    ended: Option<io::Result<()>>,
}

impl<'a> Source<'a> {
    pub(super) fn new(
        file: &str,
        input: &'a mut dyn Read,
        sink: &'a mut dyn FnMut(Records) -> bool,
    ) -> Self {
        let records = Records::new(file.into());
        Self {
            input,
            sink,
            buffer: Vec::new(),
            start: 0,
            end: 0,
            line: 1,
            after_carriage_return: false,
            records,
            ended: None,
        }
    }

    pub(super) fn line(&self) -> u64 {
        self.line
    }

    /// What can be seen without waiting.
    pub(super) fn buffered(&self) -> &[u8] {
        &self.buffer[self.start..self.end]
    }

    /// `None` past the end of the input, or farther ahead than a record may be long.
    #[inline]
    pub(super) fn peek(&mut self, offset: usize) -> Option<u8> {
        while self.start + offset >= self.end {
            self.read_more()?;
        }
        Some(self.buffer[self.start + offset])
    }

    /// Reads no further than it takes to tell.
    pub(super) fn has_at(&mut self, offset: usize, text: &str) -> bool {
        text.bytes().zip(offset..).all(|(byte, offset)| self.peek(offset) == Some(byte))
    }

    /// The offset of the next line break from `offset`, or of the farthest that can be seen.
    pub(super) fn line_end(&mut self, mut offset: usize) -> usize {
        while self.peek(offset).is_some() {
            match memchr::memchr2(b'\n', b'\r', &self.buffered()[offset..]) {
                Some(distance) => return offset + distance,
                None => offset = self.buffered().len(),
            }
        }
        offset
    }

    pub(super) fn consume(&mut self, length: usize) {
        let bytes = &self.buffer[self.start..self.end][..length];
        for at in memchr::memchr2_iter(b'\n', b'\r', bytes) {
            let follows_return =
                if at == 0 { self.after_carriage_return } else { bytes[at - 1] == b'\r' };
            self.line += u64::from(bytes[at] == b'\r' || !follows_return);
        }
        self.after_carriage_return =
            bytes.last().map_or(self.after_carriage_return, |&byte| byte == b'\r');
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
        if length > MAX_RECORD_BYTES {
            self.add_oversized(self.line);
        } else {
            let first = self.records.text.len();
            self.records.text.extend_from_slice(&self.buffer[self.start..][..length]);
            self.add_entry(self.line, Ok(first));
        }
        self.consume(length);
    }

    pub(super) fn add_record(&mut self, line: u64, text: &[u8]) {
        let first = self.records.text.len();
        self.records.text.extend_from_slice(text);
        self.add_entry(line, Ok(first));
    }

    pub(super) fn add_error(&mut self, line: u64, reason: String) {
        self.add_entry(line, Err(reason));
    }

    pub(super) fn add_oversized(&mut self, line: u64) {
        self.add_error(
            line,
            format!("the record is longer than the limit of {MAX_RECORD_BYTES} bytes"),
        );
    }

    pub(super) fn finish(mut self) -> io::Result<()> {
        self.flush();
        self.ended.unwrap_or(Ok(()))
    }

    fn add_entry(&mut self, line: u64, first: Result<usize, String>) {
        self.records.entries.push((line, first.map(|first| first..self.records.text.len())));
        if self.records.len() >= MAX_RECORDS {
            self.flush();
        }
    }

    fn flush(&mut self) {
        if self.records.len() > 0 {
            let mut next = Records::new(self.records.file.clone());
            next.text.reserve(self.records.text.len().min(2 * READ_BYTES));
            if !(self.sink)(std::mem::replace(&mut self.records, next)) {
                self.ended.get_or_insert(Ok(()));
            }
        }
    }

    #[cold]
    fn read_more(&mut self) -> Option<()> {
        self.flush();
        if self.ended.is_some() || self.buffered().len() > MAX_RECORD_BYTES {
            return None;
        }
        if self.start > 0 {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
        self.buffer.resize(self.end + READ_BYTES, 0);
        match self.input.read(&mut self.buffer[self.end..]) {
            Ok(0) => self.ended = Some(Ok(())),
            Ok(length) => self.end += length,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => self.ended = Some(Err(error)),
        }
        Some(())
    }
}
