//! The distribution of a game's length, by following every game at once, move by move.

use super::{Meter, Statistics};
use crate::game::Board;

/// The cap on moves × squares × sides, where a die counts as at least six-sided.
const MAX_WORK: u64 = 300_000_000;
const QUANTILE_TOLERANCE: f64 = 1e-12;
/// Games still unfinished change the first player's chance by half the square of this at most.
const NEGLIGIBLE_UNFINISHED: f64 = 1e-5;
/// Smaller chances become zero, because subnormal numbers are slow on many processors.
const NEGLIGIBLE_CHANCE: f64 = 1e-100;

/// Adds the quantiles and the first player's chance, as far as the cap on work allows.
pub(super) async fn tabulate(
    board: &Board,
    mut found: Statistics,
    meter: &mut Meter,
) -> Statistics {
    let work_per_move = u64::from(board.squares()) * u64::from(board.rules().die_sides.max(6));
    let mut table = Table::new(board);
    let (mut finished, mut tie) = (0.0, 0.0);
    for moves in 0..=(MAX_WORK / work_per_move) as u32 {
        meter.spend(work_per_move as usize).await;
        let winners = table.remove_winners();
        finished += winners;
        tie += winners * winners;
        for (quantile, share) in [(&mut found.median_moves, 0.5), (&mut found.p90_moves, 0.9)] {
            if finished >= share - QUANTILE_TOLERANCE {
                quantile.get_or_insert(moves);
            }
        }
        if finished >= 1.0 - NEGLIGIBLE_UNFINISHED {
            // The first player wins the ties, and half of the rest.
            found.first_player_win_probability = Some(f64::min(1.0, (1.0 + tie) / 2.0));
            break;
        }
        table.advance();
    }
    found
}

/// The chance of standing on each position. Position `p` is at index `sides + p`, so that
/// every square has a die's width of entries behind it.
struct Table {
    sides: usize,
    standing: Vec<f64>,
    next: Vec<f64>,
    /// `(source, target, chance in transit)`.
    jumps: Vec<(usize, usize, f64)>,
    /// `(from, to)` for each roll past the last square.
    overshoots: Vec<(usize, usize)>,
}

impl Table {
    fn new(board: &Board) -> Self {
        let (last, sides) = (board.squares(), board.rules().die_sides);
        let index = |position: u32| (sides + position) as usize;
        let mut standing = vec![0.0; index(last) + 1];
        let next = standing.clone();
        standing[index(board.start())] = 1.0;
        let overshoots = (last.saturating_sub(sides)..last).flat_map(|at| {
            (last - at + 1..=sides)
                .map(move |roll| (index(at), index(board.play(at, roll).ended_on)))
        });
        Self {
            sides: sides as usize,
            standing,
            next,
            jumps: board
                .jumps()
                .map(|(source, target)| (index(source), index(target), 0.0))
                .collect(),
            overshoots: overshoots.collect(),
        }
    }

    fn remove_winners(&mut self) -> f64 {
        self.standing.last_mut().map_or(0.0, std::mem::take)
    }

    fn advance(&mut self) {
        let per_roll = 1.0 / self.sides as f64;
        let scale = |sum: f64| if sum < NEGLIGIBLE_CHANCE { 0.0 } else { sum * per_roll };
        let landing = &mut self.next[self.sides..];
        if self.sides == 6 {
            for (chance, behind) in landing.iter_mut().zip(self.standing.array_windows::<6>()) {
                *chance = scale(behind.iter().sum());
            }
        } else {
            landing.fill(0.0);
            for offset in 0..self.sides {
                landing
                    .iter_mut()
                    .zip(&self.standing[offset..])
                    .for_each(|(sum, chance)| *sum += chance);
            }
            landing.iter_mut().for_each(|sum| *sum = scale(*sum));
        }
        // In two passes, or a piece would take a second jump from the target of its first.
        for (source, _, in_transit) in &mut self.jumps {
            *in_transit = std::mem::take(&mut self.next[*source]);
        }
        for &(_, target, in_transit) in &self.jumps {
            self.next[target] += in_transit;
        }
        for &(from, to) in &self.overshoots {
            self.next[to] += self.standing[from] * per_roll;
        }
        std::mem::swap(&mut self.standing, &mut self.next);
    }
}
