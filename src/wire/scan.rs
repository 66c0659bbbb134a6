//! Reads the usual encoding of a good board without expanding it.
//!
//! "Usual" is what protobuf libraries write: each field once, cells packed, no unknown fields.
//! On anything else the scanner declines with `None`, and prost decides.

use prost::Message;

use super::fields::{bytes_key, varint_key};
use super::{Question, Settings, cells, cells::PackedCells, decode};
use crate::game::{Board, Fault, Rules, Shape, Zigzag};
use crate::proto;
use crate::search::{Group, Sweep};
use crate::vector::{Picker, SmallBoards};

/// More than any grid that the sweep takes.
const SMALL_GRID_BYTES: usize = 2 << 10;

/// More than any board in a group needs, unless it repeats its jumps.
const GROUPED_BYTES: usize = 16 << 10;

const ID: u8 = bytes_key(1);
const GRID: u8 = bytes_key(2);
const TRACK: u8 = bytes_key(3);
const MATRIX: u8 = bytes_key(4);
const RULES: u8 = bytes_key(5);
const INCLUDE_ROUTE: u8 = varint_key(6);
const INCLUDE_STATISTICS: u8 = varint_key(7);
const GRID_CELLS: u8 = bytes_key(1);
const GRID_COLUMNS: u8 = varint_key(2);
const TRACK_SQUARES: u8 = varint_key(1);
const TRACK_JUMP: u8 = bytes_key(2);
const JUMP_SOURCE: u8 = varint_key(1);
const JUMP_TARGET: u8 = varint_key(2);

/// A `Board`'s own fields, with its layout still encoded.
pub(super) struct Envelope<'a> {
    id: &'a str,
    layout: (u8, &'a [u8]),
    rules: Option<proto::Rules>,
    route: bool,
    statistics: bool,
}

impl<'a> Envelope<'a> {
    #[inline(always)]
    pub(super) fn open(mut rest: &'a [u8]) -> Option<Self> {
        let (mut id, mut layout, mut rules) = ("", None, None);
        let (mut route, mut statistics) = (false, false);
        while let Some(&key) = rest.split_off_first() {
            match key {
                ID => id = str::from_utf8(delimited(&mut rest)?).ok()?,
                GRID | TRACK | MATRIX if layout.is_none() => {
                    layout = Some((key, delimited(&mut rest)?))
                }
                RULES if rules.is_none() => {
                    rules = Some(proto::Rules::decode(delimited(&mut rest)?).ok()?)
                }
                INCLUDE_ROUTE => route = varint(&mut rest)? != 0,
                INCLUDE_STATISTICS => statistics = varint(&mut rest)? != 0,
                _ => return None,
            }
        }
        Some(Self { id, layout: layout?, rules, route, statistics })
    }

    /// At least the board's squares and whether it wants a route, unless it wants statistics or
    /// its size cannot be told.
    pub(super) fn size(&self) -> Option<(u32, bool)> {
        let squares = match self.layout {
            (TRACK, track) => {
                let (squares, mut rest) = open_track(track)?;
                // Anything else could be a second count, which would replace the first.
                while let &[TRACK_JUMP, length @ ..0x80, ref after @ ..] = rest {
                    rest = after.get(length.into()..)?;
                }
                rest.is_empty().then_some(squares)?
            }
            (_, cells) => cells.len() as u32,
        };
        (!self.statistics).then_some((squares, self.route))
    }
}

#[derive(Default)]
pub(super) struct Scanner {
    pub(super) picker: Picker,
    pub(super) zigzag: Zigzag,
}

impl Scanner {
    /// Loads one board by itself.
    #[inline]
    pub(super) fn load<'a>(
        &mut self,
        encoded: &'a [u8],
        settings: Settings,
        board: &mut Board,
    ) -> Option<Question<'a>> {
        let Envelope { id, layout, rules, route, statistics } = Envelope::open(encoded)?;
        let fault = settings.backend.specialize(
            #[inline(always)]
            |backend| {
                let loaded = match layout {
                    (GRID, grid) => {
                        self.load_grid(grid, Settings { backend, ..settings }, board)?
                    }
                    (TRACK, track) => {
                        let (squares, mut rest) = open_track(track)?;
                        board.load_track(squares, Jumps(&mut rest), settings.max_squares).ok()?;
                        Ok(rest.is_empty().then_some(())?)
                    }
                    _ => return None,
                };
                Some(match (loaded, rules) {
                    // Spelled out, so that the checks of the default rules compile to nothing.
                    (Ok(()), None) => board.finish(Rules::default()).err().map(Box::new),
                    (Ok(()), rules) => decode::rules(rules)
                        .and_then(|rules| board.finish(rules))
                        .err()
                        .map(Box::new),
                    (Err(fault), _) => Some(Box::new(fault)),
                })
            },
        )?;
        Some(Question { id: id.into(), route, statistics, fault })
    }

    /// A grid past the limit is refused here, because prost would allocate for it.
    #[inline(always)]
    fn load_grid(
        &mut self,
        grid: &[u8],
        settings: Settings,
        board: &mut Board,
    ) -> Option<Result<(), Fault>> {
        let (packed, columns) = open_grid(grid)?;
        let Settings { backend, max_squares } = settings;
        let shape = match Shape::new(cells::count(packed, backend), columns, max_squares) {
            Err(fault @ Fault::TooManySquares { .. }) => return Some(Err(fault)),
            shape => shape.ok()?,
        };
        let loaded = board.load_cells(
            shape,
            #[inline(always)]
            |jumps| {
                let mut first = 0;
                for piece in cells::pieces(packed) {
                    let cells =
                        PackedCells::find::<2>(piece, &mut self.picker, backend).ok_or(())?;
                    let added = cells.each_jump::<4>(
                        shape,
                        #[inline(always)]
                        |cell, target| jumps.add(shape.square_of(first + cell), target),
                    );
                    first += added.map(|()| cells.count as u32).ok_or(())?;
                }
                Ok::<(), ()>(())
            },
        );
        loaded.ok().map(Ok)
    }

    /// Adds a small, good board that asks only for its moves to `group`. Returns its id.
    /// `board` is scratch.
    #[inline(always)]
    pub(super) fn add_to_group<'a>(
        &mut self,
        encoded: &'a [u8],
        settings: Settings,
        board: &mut Board,
        group: &mut Group,
        index: usize,
    ) -> Option<&'a str> {
        (encoded.len() <= GROUPED_BYTES).then_some(())?;
        let Envelope { id, layout, rules, route: false, statistics: false } =
            Envelope::open(encoded)?
        else {
            return None;
        };
        let rules = if rules.is_none() { Rules::default() } else { decode::rules(rules).ok()? };
        if let Some(small) = group.in_registers()
            && add_small(layout, rules, settings, board, small, index).is_some()
        {
            return Some(id);
        }
        self.add_to_sweep(layout, rules, settings, &mut group.sweep, index).map(|()| id)
    }

    #[inline(always)]
    fn add_to_sweep(
        &mut self,
        layout: (u8, &[u8]),
        rules: Rules,
        settings: Settings,
        sweep: &mut Sweep,
        index: usize,
    ) -> Option<()> {
        match layout {
            (GRID, grid) if grid.len() < SMALL_GRID_BYTES => {
                let (packed, columns) = open_grid(grid)?;
                let cells = PackedCells::find::<8>(packed, &mut self.picker, settings.backend)?;
                let shape = Shape::new(cells.count, columns, settings.max_squares).ok()?;
                sweep.add(
                    index,
                    shape.squares(),
                    rules,
                    #[inline(always)]
                    |mut slot| {
                        let square_of = self.zigzag.of(shape);
                        cells.each_jump::<2>(
                            shape,
                            #[inline(always)]
                            |cell, target| slot.add(square_of[cell as usize].into(), target),
                        )
                    },
                )
            }
            (TRACK, track) => {
                let (squares, mut rest) =
                    open_track(track).filter(|&(squares, _)| squares <= settings.max_squares)?;
                sweep.add(
                    index,
                    squares,
                    rules,
                    #[inline(always)]
                    |mut slot| {
                        for (source, target) in Jumps(&mut rest) {
                            slot.try_add(source.into(), target.into())?;
                        }
                        rest.is_empty().then_some(())
                    },
                )
            }
            _ => None,
        }
    }
}

#[inline(always)]
fn add_small(
    layout: (u8, &[u8]),
    rules: Rules,
    Settings { max_squares, .. }: Settings,
    board: &mut Board,
    small: &mut SmallBoards,
    index: usize,
) -> Option<()> {
    match layout {
        (GRID, grid) => {
            let (packed, columns) = open_grid(grid)?;
            small.add_packed(
                index,
                packed,
                |cells| Shape::new(cells, columns, max_squares).ok(),
                rules,
            )
        }
        (TRACK, track) => {
            let (squares, mut rest) = open_track(track)
                .filter(|&(squares, _)| squares <= max_squares && Group::suits(squares, rules))?;
            small
                .add_track(index, squares, Jumps(&mut rest), rules, board)
                .filter(|()| rest.is_empty())
        }
        _ => None,
    }
}

/// The packed cells and the columns.
#[inline(always)]
fn open_grid(mut rest: &[u8]) -> Option<(&[u8], u32)> {
    let (mut packed, mut columns) = (None, 0);
    while let Some(&key) = rest.split_off_first() {
        match key {
            GRID_CELLS if packed.is_none() => packed = Some(delimited(&mut rest)?),
            GRID_COLUMNS => columns = varint(&mut rest)?,
            _ => return None,
        }
    }
    Some((packed?, columns))
}

/// The count of squares, and what should be the jumps.
#[inline(always)]
fn open_track(track: &[u8]) -> Option<(u32, &[u8])> {
    let mut rest = track.strip_prefix(&[TRACK_SQUARES])?;
    Some((varint(&mut rest)?, rest))
}

/// A track's jumps. It stops at anything else, which stays in the slice.
struct Jumps<'a, 'b>(&'a mut &'b [u8]);

// Not `from_fn` and `or_else`, which would each cost a call for every jump.
impl Iterator for Jumps<'_, '_> {
    type Item = (u32, u32);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        match short_jump(self.0) {
            None => any_jump(self.0),
            short => short,
        }
    }
}

/// A jump between squares below 16,384, read from one word with no branch on its lengths.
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
    let bytes = rest.first_chunk::<8>()?;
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

/// A varint of up to four bytes, which is enough for any square or length that is scanned.
#[inline(always)]
fn varint(rest: &mut &[u8]) -> Option<u32> {
    let mut value = 0;
    for shift in [0, 7, 14, 21] {
        let byte = *rest.split_off_first()?;
        value |= u32::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(value);
        }
    }
    None
}

#[inline(always)]
fn delimited<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = varint(rest)?;
    rest.split_off(..length as usize)
}
