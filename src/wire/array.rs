//! A `BoardArray`: many boards of one shape, read in place from a block of integers.

use super::decode;
use crate::engine::{CellTaker, Cells, prefetch_board};
use crate::engine::{Figures, Layout, Pairs, Puzzle, Question, Settings, Source, Wanted};
use crate::game::{Board, Fault, Rules, Shape, check_squares};
use crate::proto::{self, board_array};

const MAX_BOARDS: u64 = 100_000;

/// An array whose shape, size and rules have been checked.
pub(crate) struct Array<V> {
    pub(crate) boards: usize,
    pub(super) squares: u32,
    pub(super) wanted: Wanted,
    values: V,
    value_bytes: usize,
    values_a_board: usize,
    /// `None` for tracks, whose values are sources and targets in turn.
    grid: Option<Shape>,
    rules: Rules,
}

/// Runs `$work` with `$values` as integers of `$width` bytes, in a copy that is compiled for each width.
macro_rules! with_integers {
    ($bytes:expr, $width:expr, |$values:ident| $work:expr) => {
        match $width {
            1 => with_integers!(@ $bytes, 1, $values, $work),
            2 => with_integers!(@ $bytes, 2, $values, $work),
            4 => with_integers!(@ $bytes, 4, $values, $work),
            _ => with_integers!(@ $bytes, 8, $values, $work),
        }
    };
    (@ $bytes:expr, $width:literal, $values:ident, $work:expr) => {{
        let $values = $bytes.as_chunks::<$width>().0;
        $work
    }};
}

impl<V: AsRef<[u8]>> Array<V> {
    /// `bytes` stand for the message's values.
    pub(crate) fn new(
        message: &proto::BoardArray,
        bytes: V,
        max_squares: u32,
    ) -> Result<Self, Fault> {
        let malformed = |text: String| Err(Fault::Unreadable(text));
        let (grid, squares, values) = match message.shape {
            Some(board_array::Shape::Grid(proto::GridShape {
                rows: rows @ 1..,
                columns: columns @ 1..,
            })) => {
                let cells = u64::from(rows) * u64::from(columns);
                (Some(Shape { rows, columns }), cells, cells)
            }
            Some(board_array::Shape::Track(proto::TrackShape {
                squares: squares @ 1..,
                jumps: jumps @ 1..,
            })) => (None, squares.into(), 2 * u64::from(jumps)),
            Some(board_array::Shape::Grid(proto::GridShape { rows, columns })) => {
                return malformed(format!(
                    "the shape has {rows} rows and {columns} columns; both must be at least 1"
                ));
            }
            Some(board_array::Shape::Track(proto::TrackShape { squares, jumps })) => {
                return malformed(format!(
                    "the shape has {squares} squares and {jumps} jumps; both must be at least 1"
                ));
            }
            None => return malformed("the array has no shape; set grid or track".into()),
        };
        let squares = check_squares(squares.try_into().unwrap_or(usize::MAX), max_squares)?;
        let (width, length) = (u64::from(message.value_bytes), bytes.as_ref().len() as u64);
        if !matches!(width, 1 | 2 | 4 | 8) {
            return malformed(format!("value_bytes is {width}; use 1, 2, 4 or 8"));
        }
        if !length.is_multiple_of(values * width) {
            return malformed(format!(
                "{length} bytes are not a whole number of boards; each has {values} values of {width} bytes, so send a multiple of {}",
                values * width
            ));
        }
        let boards = length / (values * width);
        Fault::check_limit("the count of boards in the array", boards, MAX_BOARDS)?;
        let rules = decode::rules(message.rules)?;
        rules.check(squares)?;
        let figures = if message.include_mean { Figures::Means } else { Figures::None };
        Ok(Self {
            boards: boards as usize,
            squares,
            wanted: Wanted {
                route: message.include_route,
                moves_left: message.include_moves_left,
                figures,
            },
            values: bytes,
            value_bytes: width as usize,
            values_a_board: values as usize,
            grid,
            rules,
        })
    }

    #[inline(always)]
    fn bytes_of(&self, index: usize) -> &[u8] {
        let length = self.values_a_board * self.value_bytes;
        &self.values.as_ref()[index * length..][..length]
    }

    /// A pair of zeros is padding.
    #[inline(always)]
    fn jumps_of(&self, index: usize) -> impl Pairs {
        let (mut rest, width) = (self.bytes_of(index), self.value_bytes);
        let pairs = std::iter::from_fn(
            #[inline(always)]
            move || {
                let pair = rest.split_off(..2 * width)?;
                Some(with_integers!(pair, width, |ends| (integer(ends[0]), integer(ends[1]))))
            },
        );
        pairs.filter(|&pair| pair != (0, 0))
    }
}

impl<V: AsRef<[u8]>> Source for Array<V> {
    /// As if each value were a byte, since a wider one takes no more to load or to search.
    #[inline(always)]
    fn size(&self, _: usize) -> usize {
        self.values_a_board
    }

    #[inline(always)]
    fn prefetch(&self, index: usize) {
        with_integers!(self.bytes_of(index), self.value_bytes, |values| prefetch_board(values));
    }

    #[inline(always)]
    fn lend(&self, index: usize) -> Option<Puzzle<'_, impl Cells, impl Pairs>> {
        let layout = match self.grid {
            Some(shape) => Layout::Cells(
                shape,
                Integers { bytes: self.bytes_of(index), width: self.value_bytes },
            ),
            None => Layout::Track { squares: self.squares, jumps: self.jumps_of(index) },
        };
        Some(Puzzle { id: "", layout, rules: self.rules, wanted: self.wanted })
    }

    fn load(&self, index: usize, settings: Settings, board: &mut Board) -> Question<'_> {
        let loaded = settings.backend.specialize(
            #[inline(always)]
            |_| match self.grid {
                Some(shape) => {
                    with_integers!(self.bytes_of(index), self.value_bytes, |cells| board
                        .load_grid(shape, cells, integer))
                }
                None => board.load_track(self.squares, self.jumps_of(index), self.squares),
            },
        );
        Question::new("", loaded.and_then(|()| board.finish(self.rules)), self.wanted)
    }
}

/// Little-endian integers of `width` bytes.
#[derive(Clone, Copy)]
struct Integers<'a> {
    bytes: &'a [u8],
    width: usize,
}

impl Cells for Integers<'_> {
    #[inline(always)]
    fn give(self, to: impl CellTaker) {
        with_integers!(self.bytes, self.width, |values| to.take(values, integer));
    }
}

#[inline(always)]
fn integer<const N: usize>(value: [u8; N]) -> i64 {
    match *value.as_slice() {
        [a] => (a as i8).into(),
        [a, b] => i16::from_le_bytes([a, b]).into(),
        [a, b, c, d] => i32::from_le_bytes([a, b, c, d]).into(),
        _ => i64::from_le_bytes(std::array::from_fn(|index| value[index % N])),
    }
}
