//! How a board plays with a fair die, from its absorbing Markov chain and with no sampling.

mod chain;
mod elimination;
mod tabulation;

use std::cell::Cell;

use crate::game::{Board, BoardError, Fault};
use chain::Chain;

const MAX_SQUARES: u64 = 20_000;
const MAX_JUMPS: u64 = 2_500;
/// Elimination sweeps the board once for each snake, a die's width at a time.
const MAX_SQUARES_JUMPS_SIDES: u64 = 1_000_000_000;

/// How a board plays with a fair die. If there are traps, every optional figure is absent.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Statistics {
    /// The chance that a game ever ends.
    pub finish_probability: f64,
    /// Places where a piece can come to stand and from which it can never win. The start
    /// counts, even off the board.
    pub trap_squares: u32,
    /// The mean length of a game, unless it exceeds a double.
    pub mean_moves: Option<f64>,
    /// The standard deviation of a game's length, unless it exceeds a double.
    pub standard_deviation: Option<f64>,
    /// The fewest moves within which half of all games end, unless too long to tabulate.
    pub median_moves: Option<u32>,
    /// The fewest moves within which nine games in ten end, unless too long to tabulate.
    pub p90_moves: Option<u32>,
    /// The chance that the first of two players wins, unless too long to tabulate.
    pub first_player_win_probability: Option<f64>,
}

impl Statistics {
    /// Computes the statistics of a board of at most 20,000 squares and 2,500 jumps, where
    /// squares × jumps × the die's sides is at most 10⁹.
    pub fn of(board: &Board) -> Result<Self, BoardError> {
        match Self::with_checkpoints(board, &|| true) {
            Ok(statistics) => Ok(statistics),
            Err(Unfinished::Refused(fault)) => Err(fault.into()),
            Err(Unfinished::Cancelled) => unreachable!("it was never told to stop"),
        }
    }

    pub(crate) fn with_checkpoints(
        board: &Board,
        keep_going: &dyn Fn() -> bool,
    ) -> Result<Self, Unfinished> {
        check_size(board)?;
        let meter = Meter { operations: Cell::new(0), keep_going };
        let chain = Chain::new(board);
        let traps = chain.traps();
        let trap_squares = traps
            .iter()
            .zip(chain.states())
            .filter(|(trap, state)| **trap && state.takes_a_move)
            .count() as u32;
        if trap_squares > 0 {
            let finish_probability = elimination::finish_probability(&chain, &traps, &meter)?;
            return Ok(Self { finish_probability, trap_squares, ..Self::default() });
        }
        let (mean_moves, standard_deviation) = elimination::mean_and_deviation(&chain, &meter)?;
        let tabulated = tabulation::tabulate(board, &meter)?;
        Ok(Self { finish_probability: 1.0, mean_moves, standard_deviation, ..tabulated })
    }
}

/// Why long work gave no result.
#[derive(Debug)]
pub(crate) enum Unfinished {
    Refused(Fault),
    Cancelled,
}

impl From<Fault> for Unfinished {
    fn from(fault: Fault) -> Self {
        Self::Refused(fault)
    }
}

/// Counts arithmetic, and asks whether to go on about every millisecond's worth.
struct Meter<'a> {
    operations: Cell<usize>,
    keep_going: &'a dyn Fn() -> bool,
}

impl Meter<'_> {
    #[inline]
    fn spend(&self, operations: usize) -> Result<(), Unfinished> {
        self.operations.set(self.operations.get() + operations);
        if self.operations.get() > 1_000_000 {
            self.operations.set(0);
            if !(self.keep_going)() {
                return Err(Unfinished::Cancelled);
            }
        }
        Ok(())
    }
}

fn check_size(board: &Board) -> Result<(), Fault> {
    let squares = board.squares().into();
    Fault::check_limit("for statistics, the count of squares", squares, MAX_SQUARES)?;
    let jumps = board.jumps().count() as u64;
    Fault::check_limit("for statistics, the count of jumps", jumps, MAX_JUMPS)?;
    let work = squares * jumps * u64::from(board.rules().die_sides);
    Fault::check_limit(
        "for statistics, squares times jumps times die sides",
        work,
        MAX_SQUARES_JUMPS_SIDES,
    )
}
