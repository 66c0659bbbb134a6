//! `--squares`: a whole file is the jumps of one board.
//!
//! Each line becomes [`tokens`], or fields under a [`header`]. Those become pairs, and the pairs must
//! make up [`lists`]. The first number that does not fit refuses the whole file.

mod found;
mod header;
mod lists;
mod lone;
mod loose;
mod pairing;
mod tokens;
mod words;

use super::{Lookahead, MAX_RECORD_BYTES, Options, Reader, Record};
use crate::proto::{Board, Jump, Track, board::Layout};
use found::Found;
use header::Header;
use pairing::Pairing;
use tokens::Tokens;

/// A line, and what is wrong on it.
type Refusal = (u32, String);

const EXAMPLE: &str = "give only the list of jumps, such as `Ladders: 3-22, 5-8  Snakes: 17-4`";

pub(super) fn read(reader: &mut Reader<'_>) {
    let &Options { squares, rules, .. } = reader.options;
    let squares = squares.unwrap_or_default();
    match jumps(reader, squares).map(|jumps| Some(Layout::Track(Track { squares, jumps }))) {
        Ok(layout) => reader.add(1, Record::Board(Board { layout, rules, ..Board::default() })),
        Err((line, reason)) => reader.refuse(line.into(), reason),
    }
}

fn jumps(reader: &mut Reader<'_>, squares: u32) -> Result<Vec<Jump>, Refusal> {
    if reader.peek(MAX_RECORD_BYTES).is_some() {
        return Err((1, format!("the list is longer than the limit of {MAX_RECORD_BYTES} bytes")));
    }
    let found = pairs(reader, squares)
        .and_then(|found| lists::check(&found, squares).map(|()| found))
        .map_err(|(line, reason)| (line, format!("{reason}; {EXAMPLE}")))?;
    let mut jumps = Vec::with_capacity(found.pairs.len());
    for pair in &found.pairs {
        jumps.push(lists::jump(pair, found.may_name_snakes, reader.options)?);
    }
    Ok(jumps)
}

/// The reader already holds the whole file.
fn pairs(reader: &mut Reader<'_>, squares: u32) -> Result<Found, Refusal> {
    let found = Found::with_room_for(reader.buffered());
    let mut pairing = Pairing::new(found, squares, reader.options.ignore_unknown_fields);
    let mut header = Header::default();
    while reader.peek(0).is_some() {
        let end = reader.line_end(0, header::MAX_ROW_BYTES);
        let as_written = String::from_utf8_lossy(&reader.buffered()[..end]).into_owned();
        let (line, text) = reader.take_line();
        let text = String::from_utf8_lossy(&text);
        pairing.line = line as u32;
        if !header.read(&as_written, &text, &mut pairing)? {
            pairing.add(Tokens::of(&text, squares))?;
        }
        pairing.end_line()?;
    }
    pairing.finish()
}
