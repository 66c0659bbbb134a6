//! Lends the engine an encoded board without expanding it.
//!
//! It takes the usual encoding, which is what protobuf libraries write: each field once, cells
//! packed, and no unknown fields. For anything else it gives `None`, and prost decides.

use std::convert::Infallible;
use std::ops::Index;

use prost::Message;

use super::decode;
use super::fields::{bytes_key, read_varint, varint_key};
use crate::engine::{Cells, Layout, Pairs, Puzzle, Question, Settings, Source, prefetch_board};
use crate::game::Board;
use crate::proto;

const ID: u8 = bytes_key(1);
const GRID: u8 = bytes_key(2);
const TRACK: u8 = bytes_key(3);
const RULES: u8 = bytes_key(5);
const INCLUDE_ROUTE: u8 = varint_key(6);
const INCLUDE_STATISTICS: u8 = varint_key(7);
const INCLUDE_MEAN: u8 = varint_key(8);
const GRID_CELLS: u8 = bytes_key(1);
const GRID_COLUMNS: u8 = varint_key(2);
const TRACK_SQUARES: u8 = varint_key(1);
const TRACK_JUMP: u8 = bytes_key(2);
const JUMP_SOURCE: u8 = varint_key(1);
const JUMP_TARGET: u8 = varint_key(2);

/// A list of encoded `Board`s.
pub(crate) struct EncodedBoards<'a, L: ?Sized>(pub(crate) &'a L);

impl<L: Index<usize, Output: AsRef<[u8]>> + ?Sized> Source for EncodedBoards<'_, L> {
    #[inline(always)]
    fn size(&self, index: usize) -> usize {
        self.0[index].as_ref().len()
    }

    #[inline(always)]
    fn prefetch(&self, index: usize) {
        prefetch_board(self.0[index].as_ref());
    }

    #[inline(always)]
    fn lend(&self, index: usize) -> Option<Puzzle<'_, impl Cells, impl Pairs>> {
        scan(self.0[index].as_ref())
    }

    fn load(&self, index: usize, settings: Settings, board: &mut Board) -> Question<'_> {
        decode::load_encoded(self.0[index].as_ref(), settings.max_squares, board)
    }
}

/// The length of an encoded board's id, and its squares if it asks for a route. Either may be too high.
#[cfg(feature = "service")]
pub(super) fn id_and_route_sizes(board: &[u8]) -> (usize, u32) {
    let (mut id_bytes, mut squares, mut has_route) = (0, board.len() as u32, false);
    for field in super::fields::of(board).flatten() {
        match (field.number, field.content) {
            (1, Some(id)) => id_bytes = id.len(),
            (3, Some(track)) => {
                // Every protobuf library writes a track's squares first.
                let first = scan_track(track).map_or(u32::MAX, |track| track.most_squares());
                squares = squares.max(first);
            }
            (6, _) => has_route = true,
            _ => {}
        }
    }
    (id_bytes, if has_route { squares } else { 0 })
}

#[inline(always)]
fn scan(mut rest: &[u8]) -> Option<Puzzle<'_, Infallible, Jumps<'_>>> {
    let (mut id, mut layout, mut rules) = ("", None, None);
    let (mut route, mut mean, mut statistics) = (false, false, false);
    while let Some(&key) = rest.split_off_first() {
        match key {
            ID => {
                id = str::from_utf8(delimited(&mut rest)?)
                    .ok()
                    .filter(|id| id.len() <= proto::MAX_ID_BYTES)?
            }
            GRID if layout.is_none() => layout = Some(scan_grid(delimited(&mut rest)?)?),
            TRACK if layout.is_none() => layout = Some(scan_track(delimited(&mut rest)?)?),
            RULES if rules.is_none() => {
                let message = proto::Rules::decode(delimited(&mut rest)?).ok()?;
                rules = Some(decode::rules(Some(message)).ok()?);
            }
            INCLUDE_ROUTE => route = varint(&mut rest)? != 0,
            INCLUDE_MEAN => mean = varint(&mut rest)? != 0,
            INCLUDE_STATISTICS => statistics = varint(&mut rest)? != 0,
            _ => return None,
        }
    }
    let wanted = decode::wanted(route, mean, statistics);
    Some(Puzzle { id, layout: layout?, rules: rules.unwrap_or_default(), wanted })
}

#[inline(always)]
fn scan_grid(mut rest: &[u8]) -> Option<Layout<'_, Infallible, Jumps<'_>>> {
    let (mut packed, mut columns) = (None, 0);
    while let Some(&key) = rest.split_off_first() {
        match key {
            GRID_CELLS if packed.is_none() => packed = Some(delimited(&mut rest)?),
            GRID_COLUMNS => columns = varint(&mut rest)?,
            _ => return None,
        }
    }
    Some(Layout::Packed { bytes: packed?, columns })
}

#[inline(always)]
fn scan_track(track: &[u8]) -> Option<Layout<'_, Infallible, Jumps<'_>>> {
    let mut rest = track.strip_prefix(&[TRACK_SQUARES])?;
    Some(Layout::Track { squares: varint(&mut rest)?, jumps: Jumps(rest) })
}

/// A track's jumps. Anything else comes out as a jump that is off the board, so that every loader
/// declines the track.
#[derive(Clone)]
struct Jumps<'a>(&'a [u8]);

impl Iterator for Jumps<'_> {
    type Item = (i64, i64);

    // This has no closures, because each would cost a call for every jump.
    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let (source, target) = match short_jump(&mut self.0) {
            Some(jump) => jump,
            None if self.0.is_empty() => return None,
            None => match any_jump(&mut self.0) {
                Some(jump) => jump,
                None => {
                    self.0 = &[];
                    (0, 0)
                }
            },
        };
        Some((source.into(), target.into()))
    }
}

/// A jump between squares below 16,384, read from one word with no branch on its lengths. On a
/// board of a few hundred squares such branches cannot be predicted, and cost a fifth of the time.
#[inline(always)]
fn short_jump(rest: &mut &[u8]) -> Option<(u32, u32)> {
    /// Takes a key and a varint of up to two bytes. Returns a nonzero flaw if that is not there.
    fn field(word: &mut u64, key: u8) -> (u32, u64, u64) {
        let long = *word >> 15 & 1;
        let high = *word >> 16 & 0xff & long.wrapping_neg();
        let value = *word >> 8 & 0x7f | high << 7;
        let flaw = (*word & 0xff ^ u64::from(key)) | high >> 7;
        *word >>= 16 + 8 * long;
        (value as u32, 2 + long, flaw)
    }
    let bytes = rest.first_chunk::<8>().filter(|bytes| bytes[1] <= 6)?;
    let mut word = u64::from_le_bytes(*bytes) >> 16;
    let (source, source_length, source_flaw) = field(&mut word, JUMP_SOURCE);
    let (target, target_length, target_flaw) = field(&mut word, JUMP_TARGET);
    let length_flaw = u64::from(bytes[1]) ^ (source_length + target_length);
    if u64::from(bytes[0] ^ TRACK_JUMP) | length_flaw | source_flaw | target_flaw != 0 {
        return None;
    }
    *rest = rest.get(2 + usize::from(bytes[1])..)?;
    Some((source, target))
}

/// Leaves `rest` as it was unless a whole jump is there.
#[inline(always)]
fn any_jump(rest: &mut &[u8]) -> Option<(u32, u32)> {
    let mut after = rest.strip_prefix(&[TRACK_JUMP])?;
    let mut jump = delimited(&mut after)?.strip_prefix(&[JUMP_SOURCE])?;
    let source = varint(&mut jump)?;
    jump = jump.strip_prefix(&[JUMP_TARGET])?;
    let target = varint(&mut jump)?;
    jump.is_empty().then(|| {
        *rest = after;
        (source, target)
    })
}

#[inline(always)]
fn varint(rest: &mut &[u8]) -> Option<u32> {
    read_varint(rest).ok()?.try_into().ok()
}

#[inline(always)]
fn delimited<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = varint(rest)?;
    rest.split_off(..length as usize)
}
