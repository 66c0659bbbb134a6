//! Classic boards whose games have a wanted length: the mean, or the fewest moves.
//!
//! One jump at a time is moved to a random place, and the game is measured exactly. The move stays
//! unless it takes the length much farther from the target.

use fastrand::Rng;

use super::styles::{self, Jumps, TakenSquares};
use crate::game::{Board, Rules};
use crate::search::Solver;
use crate::statistics::RoundsGauge;

const TOLERANCE: f64 = 0.01;
/// A move may make the miss larger by this factor, which gets the search out of dead ends.
const LENIENCE: f64 = 1.002;
/// About half a second for a board of 100 squares, and more in proportion for a larger one.
const WORK_A_SQUARE: u64 = 4_000_000;
const SEARCH_WORK_A_SQUARE: u64 = 5;

pub(super) struct Target {
    pub(super) length: Length,
    pub(super) rules: Rules,
}

#[derive(Clone, Copy)]
pub(super) enum Length {
    /// The mean of rounds, in each of which every player has a turn.
    Rounds {
        mean: f64,
        players: u32,
    },
    FewestMoves(u32),
}

/// The length that came nearest, if any game that was tried always ends.
pub(super) struct Missed(pub(super) Option<f64>);

impl Target {
    pub(super) fn classic(&self, rng: &mut Rng, side: u32) -> Result<Jumps, Missed> {
        let (mut gauge, mut taken) = (RoundsGauge::default(), TakenSquares::new(side));
        let mut solver = Solver::new();
        let mut measure = |gauge: &mut RoundsGauge, jumps: &Jumps| {
            let board =
                Board::from_jumps(side * side, jumps, self.rules).expect("no two share a square");
            match self.length {
                Length::Rounds { players, .. } => gauge.mean_rounds(&board, players),
                Length::FewestMoves(wanted) => {
                    gauge.work += SEARCH_WORK_A_SQUARE * u64::from(board.squares());
                    // A small die can make traps, which are worth looking for only at the end.
                    let fewest = solver.fewest_moves(&board)?;
                    (fewest != wanted || gauge.mean_rounds(&board, 1).is_some())
                        .then_some(fewest.into())
                }
            }
        };
        let mut jumps = styles::classic(rng, side);
        jumps.iter().for_each(|&jump| taken.mark(jump, true));
        let mut length = measure(&mut gauge, &jumps);
        let mut nearest = length;
        while !length.is_some_and(|length| self.is_met_by(length)) {
            if jumps.is_empty() || gauge.work > WORK_A_SQUARE * u64::from(side * side).max(100) {
                return Err(Missed(nearest));
            }
            let index = rng.u32(..jumps.len() as u32) as usize;
            let old @ (source, target) = jumps[index];
            let candidate = styles::classic_jump(rng, side, source > target);
            taken.mark(old, false);
            // Even a move that does not fit takes some time.
            gauge.work += 100;
            if taken.has_room_for(candidate) {
                jumps[index] = candidate;
                match measure(&mut gauge, &jumps) {
                    moved if self.miss(moved) <= LENIENCE * self.miss(length) => length = moved,
                    _ => jumps[index] = old,
                }
            }
            taken.mark(jumps[index], true);
            if self.miss(length) < self.miss(nearest) {
                nearest = length;
            }
        }
        Ok(jumps)
    }

    fn is_met_by(&self, length: f64) -> bool {
        match self.length {
            Length::Rounds { mean, .. } => (length - mean).abs() <= TOLERANCE * mean,
            Length::FewestMoves(moves) => length == f64::from(moves),
        }
    }

    /// The factor by which a length is too long or too short.
    fn miss(&self, length: Option<f64>) -> f64 {
        let wanted = match self.length {
            Length::Rounds { mean, .. } => mean,
            Length::FewestMoves(moves) => moves.into(),
        };
        length.map_or(f64::INFINITY, |length| (length / wanted).max(wanted / length))
    }
}
