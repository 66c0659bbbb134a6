//! Many boards of one shape, in one slice of integers.

use super::{Answer, Engine, Extent, Layout, Pairs, Puzzle, Question, Settings, Sink, Source};
use super::{Cells, Detailed, Wanted, prefetch_board};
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
    let (grids, boards) = (Grids { cells, shape, rules }, 0..cells.len() / squares);
    let mut answers = Vec::with_capacity(boards.len());
    pollster::block_on(Engine::default().answer(&grids, boards, Extent::All, &mut answers));
    Ok(answers)
}

impl Sink for Vec<Result<Option<u32>, BoardError>> {
    #[inline(always)]
    fn push(&mut self, _: &str, answer: Answer<'_>) {
        self.push(match answer {
            Answer::Moves(moves) | Answer::Detailed(&Detailed { moves, .. }) => {
                Ok(moves.try_into().ok())
            }
            Answer::Refused(fault) => Err(fault.clone().into()),
        });
    }

    fn bytes(&self) -> usize {
        size_of_val(&self[..])
    }
}

struct Grids<'a, T> {
    cells: &'a [T],
    shape: Shape,
    rules: Rules,
}

impl<T> Grids<'_, T> {
    #[inline(always)]
    fn cells_of(&self, index: usize) -> &[T] {
        let squares = self.shape.squares() as usize;
        &self.cells[index * squares..][..squares]
    }
}

impl<T: Copy + Into<i64>> Source for Grids<'_, T> {
    #[inline(always)]
    fn size(&self, _: usize) -> usize {
        self.shape.squares() as usize
    }

    #[inline(always)]
    fn prefetch(&self, index: usize) {
        prefetch_board(self.cells_of(index));
    }

    #[inline(always)]
    fn lend(&self, index: usize) -> Option<Puzzle<'_, impl Cells, impl Pairs>> {
        let layout = Layout::<_, std::iter::Empty<_>>::Cells(self.shape, self.cells_of(index));
        Some(Puzzle { id: "", layout, rules: self.rules, wanted: Wanted::default() })
    }

    fn load(&self, index: usize, settings: Settings, board: &mut Board) -> Question<'_> {
        let loaded = settings.backend.specialize(
            #[inline(always)]
            |_| board.load_grid(self.shape, self.cells_of(index), T::into),
        );
        Question::new("", loaded.and_then(|()| board.finish(self.rules)), Wanted::default())
    }
}
