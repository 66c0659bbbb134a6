//! How a board plays, from its absorbing Markov chain and with no sampling.

#[cfg(feature = "proto")]
mod analysis;
mod blank;
mod chain;
mod dice;
mod elimination;
mod landings;
mod repeats;
#[cfg(feature = "cli")]
mod rounds;
mod system;
mod tabulation;
mod unbounded;

use crate::game::{Board, BoardError, Fault};
use crate::pacing::Meter;
use crate::vector::Backend;
#[cfg(feature = "proto")]
pub(crate) use analysis::{Analysis, CheckedGame, JumpEffect, Race};
use chain::Chain;
pub(crate) use dice::Dice;
pub(crate) use landings::Landings;
#[cfg(feature = "cli")]
pub(crate) use rounds::RoundsGauge;
#[cfg(feature = "cli")]
pub(crate) use {analysis::MAX_PLAYERS, dice::MAX_DICE};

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
        check_size(board)?;
        let (dice, meter) = (Dice::of(board), &mut Meter::default());
        let means = Means::begin(board, &dice, &mut Landings::default(), Backend::detect());
        pollster::block_on(async {
            Ok(means.finish(board, &dice, meter).await.0.tabulated(board).await)
        })
    }

    /// Adds the quantiles and the first player's chance, unless there are traps.
    pub(crate) async fn tabulated(self, board: &Board) -> Self {
        if self.trap_squares > 0 {
            return self;
        }
        let dice = Dice::of(board);
        tabulation::tabulate(board, &dice, Some(self), |_| false, &mut Meter::default()).await
    }

    /// Works by elimination, which suits any dice, and also returns the positions that are traps.
    async fn of_chain(chain: &Chain<'_>, meter: &mut Meter) -> (Self, Vec<u32>) {
        let traps = chain.traps(meter).await;
        let trapped = chain
            .states()
            .iter()
            .zip(&traps)
            .filter(|(state, is_trap)| **is_trap && state.is_standing);
        let positions: Vec<_> = trapped.map(|(state, _)| state.position).collect();
        let mut found = Self {
            finish_probability: 1.0,
            trap_squares: positions.len() as u32,
            ..Self::default()
        };
        if positions.is_empty() {
            (found.mean_moves, found.standard_deviation) =
                elimination::mean_and_deviation(chain, meter).await;
        } else {
            found.finish_probability = elimination::finish_probability(chain, &traps, meter).await;
        }
        (found, positions)
    }
}

/// The way to the figures that need no tabulating, for a board that has passed [`check_size`].
#[derive(Clone, Copy)]
pub(crate) enum Means {
    Found(Statistics),
    NeedElimination,
}

impl Means {
    /// Tries the quick method, which never pauses.
    pub(crate) fn begin(
        board: &Board,
        dice: &Dice,
        landings: &mut Landings,
        backend: Backend,
    ) -> Self {
        let Some([mean, deviation]) = landings.solve(board, dice, backend) else {
            return Self::NeedElimination;
        };
        let (mean_moves, standard_deviation) = (Some(mean), Some(deviation));
        Self::Found(Statistics {
            finish_probability: 1.0,
            mean_moves,
            standard_deviation,
            ..Statistics::default()
        })
    }

    /// Like all long work here, it pauses about every millisecond. It also gives the traps.
    pub(crate) async fn finish(
        self,
        board: &Board,
        dice: &Dice,
        meter: &mut Meter,
    ) -> (Statistics, Vec<u32>) {
        match self {
            Self::Found(found) => (found, Vec::new()),
            Self::NeedElimination => {
                Statistics::of_chain(&Chain::new(board, dice, meter).await, meter).await
            }
        }
    }
}

/// Roughly the most memory that computing a board's statistics holds.
pub(crate) fn working_bytes(squares: u32, jumps: usize, outcomes: u32) -> usize {
    let (squares, jumps) =
        (squares.min(MAX_SQUARES as u32) as usize, jumps.min(MAX_JUMPS as usize));
    squares * (200 + 40 * outcomes as usize) + 12 * jumps * jumps
}

pub(crate) fn check_size(board: &Board) -> Result<(), Fault> {
    let squares = board.squares().into();
    Fault::check_limit("for statistics, the count of squares", squares, MAX_SQUARES)?;
    // Only near a limit is it worth leaving out the jumps that lead to their own squares.
    let sides = u64::from(board.rules().die_sides);
    let jumps = match u64::from(board.jump_table().count()) {
        few if few <= MAX_JUMPS && squares * few * sides <= MAX_SQUARES_JUMPS_SIDES => few,
        _ => board.jumps().count() as u64,
    };
    Fault::check_limit("for statistics, the count of jumps", jumps, MAX_JUMPS)?;
    let work = squares * jumps * sides;
    Fault::check_limit(
        "for statistics, squares times jumps times die sides",
        work,
        MAX_SQUARES_JUMPS_SIDES,
    )
}

#[cfg(test)]
mod tests {
    use std::task::{Context, Waker};

    use super::*;

    /// A pause is where a worker serves others, and where a cancelled job is dropped.
    #[test]
    fn long_work_pauses_often() {
        let jumps = (0..200).map(|index| (4000 + 4 * index, 2 + 7 * index));
        let board = Board::from_track(5000, jumps, Default::default()).unwrap();
        let compute = async {
            Means::NeedElimination
                .finish(&board, &Dice::of(&board), &mut Meter::default())
                .await
                .0
                .tabulated(&board)
                .await
        };
        let (mut work, mut cx) = (Box::pin(compute), Context::from_waker(Waker::noop()));
        assert!((0..200).all(|_| work.as_mut().poll(&mut cx).is_pending()));
    }
}
