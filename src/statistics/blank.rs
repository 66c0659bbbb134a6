//! How a board with no jumps plays. The figures depend only on the distance to the last square, so
//! boards of every size share them.
//!
//! A piece that overshoots either stays, or else runs off the end and lands on an imagined square.

use super::dice::{Dice, Throw};

/// About a millisecond's worth.
const MAX_OPERATIONS: usize = 2_000_000;

#[derive(Default)]
pub(super) struct Blank {
    throws: Vec<Throw>,
    stays: bool,
    /// The highest total that can be thrown.
    pub(super) reach: usize,
    /// By distance: the mean of the turns `T` until the game ends, and the mean of `T(T - 1)`.
    pub(super) turns: Vec<[f64; 2]>,
    /// Columns, each for one square and each by distance. An entry has the chance of ever landing
    /// on that square, and the same with each game weighted by the turn in which it lands there.
    ///
    /// Squares near the end have columns of their own. All the others share the first, which has
    /// zeros before it so that it can be shifted.
    pub(super) landings: Vec<[f64; 2]>,
}

impl Blank {
    /// Where a column of zeros starts.
    pub(super) const ZEROS: usize = 0;

    /// Makes the figures up to `distance`, unless they are there already. Returns the arithmetic
    /// that it took, or `None` if that would be too much.
    #[inline]
    pub(super) fn prepare(&mut self, dice: &Dice, stays: bool, distance: usize) -> Option<usize> {
        if distance < self.turns.len() && stays == self.stays && self.throws == *dice.throws {
            return Some(0);
        }
        let operations = distance * dice.throws.len() * dice.throws.last()?.total as usize;
        let is_suited =
            operations <= MAX_OPERATIONS && dice.throws.iter().all(|throw| throw.ends_turn);
        is_suited.then(|| self.fill(dice, stays, distance + 1)).map(|()| operations)
    }

    /// Where the column starts for the square at `distance`, which is negative past the end.
    #[inline(always)]
    pub(super) fn column(&self, distance: isize) -> usize {
        let (length, nearer) = (self.turns.len(), self.shared_distance() - distance);
        if nearer > 0 { (1 + nearer as usize) * length } else { length - nearer.unsigned_abs() }
    }

    /// From this distance on, no throw that could land on a square is affected by the end.
    #[inline(always)]
    fn shared_distance(&self) -> isize {
        if self.stays { self.reach as isize - 1 } else { 0 }
    }

    #[cold]
    fn fill(&mut self, dice: &Dice, stays: bool, length: usize) {
        (self.throws, self.stays) = (dice.throws.to_vec(), stays);
        self.reach = dice.throws.last().map_or(0, |throw| throw.total as usize);
        // The throws that move a piece from a distance, each with the distance after it.
        let moves = |from: usize| {
            let all = dice
                .throws
                .iter()
                .map(move |throw| (throw.weight, from as isize - throw.total as isize));
            all.filter(move |&(_, to)| to >= 0 || !stays)
        };
        // The mean of `figure` after a move, plus `reward` for each throw until the piece moves.
        let step = |from, reward: f64, figure: &dyn Fn(isize) -> f64| {
            let total: f64 = moves(from).map(|(weight, to)| weight * figure(to)).sum();
            (reward * dice.weight + total) / moves(from).map(|(weight, _)| weight).sum::<f64>()
        };
        self.turns = vec![[0.0; 2]; length];
        for from in 1..length {
            let mean = step(from, 1.0, &|to| self.turns[to.max(0) as usize][0]);
            self.turns[from] =
                [mean, step(from, 2.0 * (mean - 1.0), &|to| self.turns[to.max(0) as usize][1])];
        }
        self.landings = vec![[0.0; 2]; (1 + self.reach) * length];
        let squares = (0..self.reach as isize)
            .map(|nearer| self.shared_distance() - nearer)
            .collect::<Vec<_>>();
        for (column, square) in self.landings.chunks_exact_mut(length).skip(1).zip(squares) {
            for from in square.max(0) as usize + 1..length {
                let chance = step(from, 0.0, &|to| {
                    if to == square { 1.0 } else { column[to.max(0) as usize][0] }
                });
                column[from] = [chance, step(from, chance, &|to| column[to.max(0) as usize][1])];
            }
        }
    }
}
