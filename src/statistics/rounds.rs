//! The mean length of a game for several players, with nothing else computed.

use super::tabulation::tabulate;
use super::{Dice, Landings, Means, Meter};
use crate::game::Board;
use crate::vector::Backend;

/// The chance that no player has won yet, at which the rest of the games are ignored.
const NEGLIGIBLE: f64 = 1e-7;

/// Measures many boards in turn.
#[derive(Default)]
pub(crate) struct RoundsGauge {
    landings: Landings,
    /// Roughly the nanoseconds spent so far. Unlike a clock, it is the same on every run.
    pub(crate) work: u64,
}

impl RoundsGauge {
    /// The mean rounds until one of the players wins, with a fair die. `None` if some games never
    /// end, or run too long to measure.
    pub(crate) fn mean_rounds(&mut self, board: &Board, players: u32) -> Option<f64> {
        let squares = u64::from(board.squares());
        self.work += 80 * squares;
        let dice = Dice::of(board);
        let means = Means::begin(board, &dice, &mut self.landings, Backend::detect());
        if matches!(means, Means::NeedElimination) {
            self.work += 30 * squares * u64::from(board.jump_table().count());
        }
        let mean =
            pollster::block_on(means.finish(board, &dice, &mut Meter::default())).0.mean_moves?;
        if players == 1 {
            return Some(mean);
        }
        let (mut unfinished, mut rounds, mut goes_on) = (1.0_f64, 0.0, 1.0);
        let count = |wins: f64| {
            unfinished -= wins;
            goes_on = (0..players).fold(1.0, |all, _| all * unfinished);
            rounds += goes_on;
            self.work += squares * u64::from(dice.totals().max(6)) / 4 + u64::from(players);
            goes_on > NEGLIGIBLE
        };
        pollster::block_on(tabulate(board, &dice, None, count, &mut Meter::default()));
        (goes_on <= NEGLIGIBLE).then_some(rounds)
    }
}
