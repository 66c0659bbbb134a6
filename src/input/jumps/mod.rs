//! `--squares`: a whole file is the jumps of one board.
//!
//! Each line becomes [`tokens`], or fields under a [`header`]. Those become pairs, and the pairs must
//! make up [`lists`]. The first number that does not fit refuses the whole file.

mod header;
mod lists;
mod pairing;
mod tokens;
mod words;

use super::{Lookahead, MAX_RECORD_BYTES, Options, Reader, Record};
use crate::proto::{Board, Track, board::Layout};
use header::Header;
use pairing::{Pair, Pairing};

/// A line, and what is wrong on it.
type Refusal = (u64, String);

const EXAMPLE: &str = "give only the list of jumps, such as `Ladders: 3-22, 5-8  Snakes: 17-4`";

pub(super) fn read(reader: &mut Reader<'_>) {
    let options @ &Options { squares, rules, ignore_unknown_fields, .. } = reader.options;
    let squares = squares.unwrap_or_default();
    let jumps = pairs(reader, Pairing::new(squares, ignore_unknown_fields))
        .map_err(|(line, reason)| (line, format!("{reason}; {EXAMPLE}")))
        .and_then(|pairs| pairs.iter().map(|pair| lists::jump(pair, options)).collect());
    match jumps.map(|jumps| Some(Layout::Track(Track { squares, jumps }))) {
        Ok(layout) => reader.add(1, Record::Board(Board { layout, rules, ..Board::default() })),
        Err((line, reason)) => reader.refuse(line, reason),
    }
}

fn pairs(reader: &mut Reader<'_>, mut pairing: Pairing) -> Result<Vec<Pair>, Refusal> {
    let mut header = Header::default();
    while reader.peek(0).is_some() {
        let (line, text) = reader.take_line();
        let text = String::from_utf8_lossy(&text);
        pairing.line = line;
        if reader.position > MAX_RECORD_BYTES as u64 {
            pairing.refuse(format!("the file is over the limit of {MAX_RECORD_BYTES} bytes"))?;
        } else if !header.read(&text, &mut pairing)? {
            pairing.add(&tokens::of(&text, pairing.squares).map_err(|reason| (line, reason))?)?;
        }
        pairing.end_line()?;
    }
    pairing.finish()?;
    lists::check(pairing)
}
