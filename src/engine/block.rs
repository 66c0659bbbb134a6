//! Many boards of one shape, in one slice of integers.

use super::roles::{Answer, Layout, Pairs, Puzzle, Question, Sink, Source, Wanted};
use super::{group::prefetch_board, turn::answer_all};
use crate::game::{Board, BoardError, DEFAULT_MAX_SQUARES, Fault, Rules, Shape};

/// The fewest moves for each of many grids of one shape, on the calling thread. For small boards
/// this is several times as fast as a [`Solver`](crate::Solver), which takes one at a time.
///
/// `cells` holds the grids one after another, each as in [`Board::from_grid`]. The narrowest integer
/// type that fits is the fastest. A grid's answer is `None` if it cannot be won, or an error if it
/// has a bad cell.
///
/// # Errors
///
/// If the shape or the rules are bad, or `cells` is not a whole number of grids.
///
/// ```
/// let cells: [i8; 8] = [-1, -1, -1, 3, /* and a bad one: */ -1, -1, -1, 9];
/// let answers = ladders::solve_grids(&cells, 2, 2, ladders::Rules::default())?;
/// assert_eq!(answers[0], Ok(Some(1)));
/// assert!(answers[1].is_err());
/// # Ok::<(), ladders::BoardError>(())
/// ```
pub fn solve_grids<T: Copy + Into<i64>>(
    cells: &[T],
    rows: u32,
    columns: u32,
    rules: Rules,
) -> Result<Vec<Result<Option<u32>, BoardError>>, BoardError> {
    let squares = (rows as usize).saturating_mul(columns as usize);
    let shape = Shape::new(squares, columns, DEFAULT_MAX_SQUARES)?;
    rules.check(shape.squares())?;
    if !cells.len().is_multiple_of(squares) {
        let count = cells.len();
        let text =
            format!("{count} cells are not a whole number of grids; give a multiple of {squares}");
        return Err(Fault::Unreadable(text).into());
    }
    let (shape, wanted) = (BlockShape::Grid(shape), Wanted::default());
    let block = Block { values: cells, value: T::into, shape, rules, wanted };
    let mut answers = Vec::with_capacity(cells.len() / squares);
    answer_all(&block, cells.len() / squares, &mut answers);
    Ok(answers)
}

impl Sink for Vec<Result<Option<u32>, BoardError>> {
    #[inline(always)]
    fn push(&mut self, _: &str, answer: Answer<'_>) {
        self.push(match answer {
            Answer::Moves(moves) | Answer::Detailed { moves, .. } => Ok(moves.try_into().ok()),
            Answer::Refused(fault) => Err(fault.clone().into()),
        });
    }
}

#[derive(Clone, Copy)]
pub(crate) enum BlockShape {
    Grid(Shape),
    /// Each board is this many sources and targets, in turn. A pair of zeros is padding.
    Track {
        squares: u32,
        jumps: u32,
    },
}

impl BlockShape {
    #[inline(always)]
    pub(crate) fn values(self) -> usize {
        match self {
            Self::Grid(shape) => shape.squares() as usize,
            Self::Track { jumps, .. } => 2 * jumps as usize,
        }
    }
}

/// Its shape is within the limit on squares. `value` reads one of its integers.
pub(crate) struct Block<'a, C, V> {
    pub(crate) values: &'a [C],
    pub(crate) value: V,
    pub(crate) shape: BlockShape,
    pub(crate) rules: Rules,
    pub(crate) wanted: Wanted,
}

impl<C: Copy, V: Fn(C) -> i64 + Copy> Block<'_, C, V> {
    #[inline(always)]
    fn values_of(&self, index: usize) -> &[C] {
        &self.values[index * self.shape.values()..][..self.shape.values()]
    }

    #[inline(always)]
    fn layout(&self, index: usize) -> Layout<'_, C, impl Pairs> {
        let (values, value) = (self.values_of(index), self.value);
        match self.shape {
            BlockShape::Grid(shape) => Layout::Cells { cells: values, shape },
            BlockShape::Track { squares, .. } => {
                let pairs = values.as_chunks().0.iter();
                let jumps = pairs.map(move |&[source, target]| (value(source), value(target)));
                Layout::Track { squares, jumps: jumps.filter(|&pair| pair != (0, 0)) }
            }
        }
    }
}

impl<C: Copy, V: Fn(C) -> i64 + Copy> Source for Block<'_, C, V> {
    type Cell = C;

    #[inline(always)]
    fn value(&self, cell: C) -> i64 {
        (self.value)(cell)
    }

    /// As if each value were a byte, since a wider one takes no more to load or to search.
    #[inline(always)]
    fn size(&self, _: usize) -> usize {
        self.shape.values()
    }

    #[inline(always)]
    fn prefetch(&self, index: usize) {
        prefetch_board(self.values_of(index));
    }

    #[inline(always)]
    fn lend(&self, index: usize) -> Option<Puzzle<'_, C, impl Pairs>> {
        Some(Puzzle { id: "", layout: self.layout(index), rules: self.rules, wanted: self.wanted })
    }

    fn load(&self, index: usize, max_squares: u32, board: &mut Board) -> Question<'_> {
        let loaded = match self.layout(index) {
            Layout::Cells { cells, shape } => board.load_grid(shape, cells, self.value),
            Layout::Track { squares, jumps } => board.load_track(squares, jumps, max_squares),
            Layout::Packed { .. } => unreachable!("a block's cells are never packed"),
        };
        let finished = loaded.and_then(|()| board.finish(self.rules));
        Question { id: "".into(), wanted: finished.map(|()| self.wanted).map_err(Box::new) }
    }
}
