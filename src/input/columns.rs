//! Delimited text with an `id` column and a `board` column, as data frames export it.

use std::io::{self, Read};

use csv::{ByteRecord, ReaderBuilder};

use super::row::{Splitter, trimmed};
use super::{MAX_RECORD_BYTES, Record, Source, excerpt};

struct Header {
    names: Vec<String>,
    id: usize,
    board: usize,
}

impl Header {
    fn of(fields: &ByteRecord) -> Option<Self> {
        let short = fields.iter().map(|name| if name.contains(&b'[') { &[] } else { name });
        let names = Vec::from_iter(short.map(|name| trimmed(name).to_lowercase()));
        let id = names.iter().position(|name| name == "id")?;
        let board = names.iter().position(|name| name == "board" || name == "matrix")?;
        Some(Self { names, id, board })
    }
}

fn header_in(splitter: &mut Splitter, line: &[u8]) -> Option<(Header, u8)> {
    let delimiter = Splitter::delimiter_of(line).filter(|_| !line.contains(&b'['))?;
    Some((Header::of(splitter.split(line, Some(delimiter)))?, delimiter))
}

pub(super) fn is_header(splitter: &mut Splitter, line: &[u8]) -> bool {
    header_in(splitter, line).is_some()
}

pub(super) fn read(source: &mut Source<'_>) {
    let mut splitter = Splitter::new();
    while source.peek(0).is_some() {
        let (line, text) = source.take_line();
        if let Some((header, delimiter)) = header_in(&mut splitter, &text) {
            mention_other_columns(&header, line, source);
            read_rows(header, delimiter, source);
        }
    }
    if !source.has_records() {
        source.add(source.line(), Record::unreadable("there is no board under the header"));
    }
}

fn read_rows(mut header: Header, delimiter: u8, source: &mut Source<'_>) {
    let lines = Lines { source, delimiter, ready: Default::default(), first: None, bytes: 0 };
    let mut builder = ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true);
    let (mut reader, mut record) = (builder.from_reader(lines), ByteRecord::new());
    while let Ok(true) = reader.read_byte_record(&mut record) {
        let Lines { source, first, bytes, .. } = reader.get_mut();
        let (line, text) = (first.take().unwrap_or(source.line()), record.as_slice().trim_ascii());
        if std::mem::take(bytes) > MAX_RECORD_BYTES {
            source.add_oversized(line);
        } else if let Some(repeated) = Header::of(&record) {
            // Files that were joined repeat their header.
            header = repeated;
        } else if !text.is_empty() && text != b"```" {
            add_row(&header, &Vec::from_iter(&record), line, source);
        }
    }
}

fn add_row(
    Header { names, id, board }: &Header,
    fields: &[&[u8]],
    line: u64,
    source: &mut Source<'_>,
) {
    // A board that was not quoted has fallen apart at its own commas.
    let extra = fields.len().saturating_sub(names.len());
    let id = fields.get(id + if id > board { extra } else { 0 }).copied().unwrap_or_default();
    let board = fields.get(*board..=board + extra).unwrap_or_default().join(&b',');
    match str::from_utf8(id) {
        Ok(id) => source.add_text(line, &board, id.into()),
        Err(_) => {
            source.add(line, Record::unreadable("the id is not UTF-8; save the file as UTF-8"))
        }
    }
}

/// Gives the CSV reader one line at a time, so that it never waits for more than a record.
struct Lines<'a, 'b> {
    source: &'a mut Source<'b>,
    delimiter: u8,
    ready: io::Cursor<Vec<u8>>,
    /// The line on which the record in hand began, and its size so far.
    first: Option<u64>,
    bytes: usize,
}

impl Lines<'_, '_> {
    fn next_line(&mut self) -> Vec<u8> {
        let (end, source) = (self.source.line_end(0), &mut *self.source);
        let mut text = source.buffered()[..end].to_vec();
        let starts = [&[self.delimiter, b'"', b'['][..], &[self.delimiter, b'[', b'[']];
        let has_board = || {
            text.starts_with(b"\"[")
                || starts.iter().any(|start| memchr::memmem::find(&text, start).is_some())
        };
        // A quote that is still open at the next board was a slip, and must cost only its own row.
        if self.first.is_some() && (has_board() || self.bytes > MAX_RECORD_BYTES) {
            return b"\"\n".into();
        } else if source.peek(0).is_none() {
            return Vec::new();
        }
        self.first = self.first.or(Some(source.line()).filter(|_| end > 0));
        self.bytes += end + usize::from(self.first.is_some());
        source.consume(end);
        source.consume_line();
        text.push(b'\n');
        text
    }
}

impl Read for Lines<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.ready.position() == self.ready.get_ref().len() as u64 {
            self.ready = io::Cursor::new(self.next_line());
        }
        self.ready.read(buffer)
    }
}

fn mention_other_columns(Header { names, id, board }: &Header, line: u64, source: &mut Source<'_>) {
    let mut others = names
        .iter()
        .enumerate()
        .filter(|&(index, name)| index != *id && index != *board && !name.is_empty());
    if let Some((_, name)) = others.next().filter(|_| !source.options().ignore_unknown_fields) {
        let text = format!(
            "only the id and the board are read, and not {}; add --ignore-unknown-fields if that is right",
            excerpt(name.as_bytes())
        );
        source.add(line, Record::Remark { text, is_error: false });
    }
}
