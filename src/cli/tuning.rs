//! Classic boards whose games last a wanted length.
//!
//! One jump at a time is moved to a random place, and the game is measured exactly. The move stays
//! unless it takes the length much farther from the target.

use fastrand::Rng;

use super::styles::{self, Jumps, TakenSquares};
use crate::game::{Board, Rules};
use crate::statistics::RoundsGauge;

const TOLERANCE: f64 = 0.01;
/// A move may make the miss larger by this factor, which gets the search out of dead ends.
const LENIENCE: f64 = 1.002;
/// About half a second for a board of 100 squares, and more in proportion for a larger one.
const WORK_A_SQUARE: u64 = 4_000_000;

pub(super) struct Target {
    /// The mean of rounds, in each of which every player has a turn.
    pub(super) rounds: f64,
    pub(super) players: u32,
    pub(super) rules: Rules,
}

/// The length that came nearest, if any game that was tried always ends.
pub(super) struct Missed(pub(super) Option<f64>);

impl Target {
    pub(super) fn classic(&self, rng: &mut Rng, side: u32) -> Result<Jumps, Missed> {
        let (mut gauge, mut taken) = (RoundsGauge::default(), TakenSquares::new(side));
        let measure = |gauge: &mut RoundsGauge, jumps: &Jumps| {
            let board =
                Board::from_jumps(side * side, jumps, self.rules).expect("no two share a square");
            gauge.mean_rounds(&board, self.players)
        };
        let mut jumps = styles::classic(rng, side);
        jumps.iter().for_each(|&jump| taken.mark(jump, true));
        let mut length = measure(&mut gauge, &jumps);
        let mut nearest = length;
        while !length.is_some_and(|length| (length - self.rounds).abs() <= TOLERANCE * self.rounds)
        {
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

    /// The factor by which a length is too long or too short.
    fn miss(&self, length: Option<f64>) -> f64 {
        length.map_or(f64::INFINITY, |length| (length / self.rounds).max(self.rounds / length))
    }
}
