//! Delimited text with a column of boards, as data frames export it. The `csv` crate reads the rows,
//! and each row is one record.

mod plan;

use std::io::{self, Read};
use std::ops::Range;

use csv::ByteRecord;

use super::{Lookahead, MAX_PREAMBLE_LINE_BYTES, MAX_PREAMBLE_LINES, MAX_RECORD_BYTES};
use super::{Options, Reader, Record, parse, row::csv_rows};
use plan::Plan;

/// How to read the file, if `line` holds a board or names a column of them.
pub(super) fn plan(reader: &mut Reader<'_>, line: Range<usize>) -> Option<Result<Plan, String>> {
    let Range { start, mut end } = line;
    let mut pieces = reader.buffered()[start..end].split(|byte| plan::DELIMITERS.contains(byte));
    let shows = |piece| plan::starts_a_board(piece) || plan::names_boards(piece, reader.options);
    if start > MAX_PREAMBLE_LINE_BYTES || !pieces.any(shows) {
        return None;
    }
    // A quoted field may run over further lines.
    let quotes = |text: &[u8]| memchr::memchr_iter(b'"', text).count();
    let mut count = quotes(&reader.buffered()[..end]);
    while count % 2 == 1 && end < MAX_PREAMBLE_LINE_BYTES && reader.peek(end).is_some() {
        let next = reader.line_end(end + 1, MAX_PREAMBLE_LINE_BYTES);
        (count, end) = (count + quotes(&reader.buffered()[end..next]), next);
    }
    Plan::of(&reader.buffered()[..end], reader.options)
}

pub(super) fn read(reader: &mut Reader<'_>) {
    reader.may_be_jumps = false;
    let mut start = 0;
    for _ in 0..MAX_PREAMBLE_LINES {
        let end = reader.line_end(start, start + MAX_PREAMBLE_LINE_BYTES);
        match plan(reader, start..end) {
            Some(Ok(plan)) => return read_rows(&plan, reader),
            Some(Err(reason)) => return reader.refuse_rest(1, reason),
            None if reader.peek(end).is_none() => break,
            None => start = end + 1,
        }
    }
    reader.refuse_rest(
        1,
        "no column holds boards like [[-1,-1],[-1,3]]; name it with --board-column",
    );
}

fn read_rows(plan: &Plan, reader: &mut Reader<'_>) {
    let mut rows =
        csv_rows(Lines { reader, row_line: None, row_bytes: 0, ends: 0 }, plan.delimiter);
    let mut row = ByteRecord::new();
    for index in 0.. {
        let has_row = rows.read_byte_record(&mut row).unwrap_or(false);
        let Lines { reader, row_line, row_bytes, ends } = rows.get_mut();
        let Some(line) = row_line.take().filter(|_| has_row) else { return };
        if std::mem::take(row_bytes) > MAX_RECORD_BYTES || *ends > 1 {
            let reason = format!(
                "a quote in this row is never closed, or the row is longer than the limit of \
                 {MAX_RECORD_BYTES} bytes; the rest of the file cannot be read"
            );
            return reader.refuse_rest(line, reason);
        } else if index >= plan.rows_to_skip && !plan.is_no_record(&row) {
            let spans_lines = memchr::memchr2(b'\n', b'\r', row.as_slice()).is_some();
            match plan.id_and_board(&row) {
                found if spans_lines => {
                    reader.add(line, record_of_lines(found, &row, line, reader.options))
                }
                Ok((id, board)) => reader.add_text(line, &board, id),
                Err(reason) => reader.refuse(line, reason),
            }
        }
    }
}

/// A quoted field may have line breaks, but a stray quote makes one field of several rows too.
fn record_of_lines(
    id_and_board: Result<(String, Vec<u8>), String>,
    row: &ByteRecord,
    line: u64,
    options: &Options,
) -> Record {
    let record = match id_and_board {
        Ok((id, _)) if row.iter().any(plan::holds_rows) => {
            let fault = "a field has a board among its lines".to_owned().into();
            Record::Bad { id, fault, hides_records: true }
        }
        Ok((id, board)) => parse::record(&board, line, Some(&id), options),
        Err(reason) => Record::bad(reason),
    };
    let Record::Bad { id, fault, .. } = record else { return record };
    let doubt = "the row runs over several lines, so a stray quote may have swallowed other rows";
    Record::Bad { id, fault: format!("{fault}; {doubt}").into(), hides_records: true }
}

/// Gives the `csv` crate the text unchanged, but one line at a time. So each row's line is known,
/// and nothing waits for more input than its own row.
struct Lines<'a, 'b> {
    reader: &'a mut Reader<'b>,
    row_line: Option<u64>,
    row_bytes: usize,
    /// How often the end of the input has been met. A last line break is given out the first time,
    /// so only a row with an open quote meets it twice.
    ends: u8,
}

impl Read for Lines<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.row_bytes > MAX_RECORD_BYTES || self.reader.peek(0).is_none() {
            self.ends += 1;
            return (if self.ends == 1 { &b"\n"[..] } else { &[] }).read(buffer);
        }
        let ready = self.reader.buffered();
        let ready = &ready[..ready.len().min(buffer.len())];
        let line_break = memchr::memchr2(b'\n', b'\r', ready);
        let length = line_break.map_or(ready.len(), |at| at + 1);
        buffer[..length].copy_from_slice(&ready[..length]);
        if line_break != Some(0) {
            self.row_line.get_or_insert(self.reader.line);
        }
        self.row_bytes += self.row_line.map_or(0, |_| length);
        self.reader.consume(length);
        Ok(length)
    }
}
