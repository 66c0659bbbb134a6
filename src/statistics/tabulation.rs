//! The distribution of a game's length, by following every game at once, turn by turn.

use super::{Dice, Meter, Statistics, repeats::Repeats};
use crate::game::{Board, Course};

/// The cap on turns × squares × totals, where the dice count as having at least six.
const MAX_WORK: u64 = 300_000_000;
const QUANTILE_TOLERANCE: f64 = 1e-12;
/// Games still unfinished change the first player's chance by half the square of this at most.
const NEGLIGIBLE_UNFINISHED: f64 = 1e-5;
/// Smaller chances become zero, because subnormal numbers are slow on many processors.
const NEGLIGIBLE_CHANCE: f64 = 1e-100;

/// Adds the quantiles and the first player's chance to `known` if it is given and has no traps, as
/// far as the cap on work allows. `wants_more` gets the chance of winning on each turn, from 0.
pub(super) async fn tabulate(
    board: &Board,
    dice: &Dice,
    known: Option<Statistics>,
    mut wants_more: impl FnMut(f64) -> bool,
    meter: &mut Meter,
) -> Statistics {
    let work_per_turn = u64::from(board.squares()) * u64::from(dice.totals().max(6));
    let mut table = Table::new(board, dice);
    let (mut found, mut finished, mut tie) = (known.unwrap_or_default(), 0.0, 0.0);
    let mut is_complete = known.is_none_or(|known| known.trap_squares > 0);
    for turn in 0..=(MAX_WORK / work_per_turn) as u32 {
        meter.spend(work_per_turn as usize).await;
        let winners = table.remove_winners();
        finished += winners;
        tie += winners * winners;
        for (quantile, share) in [(&mut found.median_moves, 0.5), (&mut found.p90_moves, 0.9)] {
            if !is_complete && finished >= share - QUANTILE_TOLERANCE {
                quantile.get_or_insert(turn);
            }
        }
        if !is_complete && finished >= 1.0 - NEGLIGIBLE_UNFINISHED {
            // The first player wins the ties, and half of the rest.
            (found.first_player_win_probability, is_complete) =
                (Some(f64::min(1.0, (1.0 + tie) / 2.0)), true);
        }
        if !wants_more(winners) && is_complete {
            break;
        }
        table.advance();
    }
    found
}

/// The chance of standing on each position. Position `p` is at index `reach + p`, so that every
/// square has a throw's worth of entries behind it.
struct Table {
    reach: usize,
    standing: Vec<f64>,
    next: Vec<f64>,
    /// `(total, weight)` for each throw that ends a turn.
    throws: Vec<(usize, f64)>,
    per_weight: f64,
    is_one_fair_die: bool,
    repeats: Option<Repeats>,
    /// `(source, target, chance in transit)`.
    jumps: Vec<(usize, usize, f64)>,
    /// `(from, to, chance)` for each throw past the last square.
    overshoots: Vec<(usize, usize, f64)>,
}

impl Table {
    fn new(board: &Board, dice: &Dice) -> Self {
        let (last, reach, per_weight) = (board.squares(), dice.reach, 1.0 / dice.weight);
        let index = |position: u32| (reach + position) as usize;
        let ending = || dice.throws.iter().filter(|throw| throw.ends_turn);
        let mut standing = vec![0.0; index(last) + 1];
        let next = standing.clone();
        standing[index(board.start())] = 1.0;
        let overshoots = (last.saturating_sub(reach)..last).flat_map(|at| {
            ending().filter(move |throw| at + throw.total > last).map(move |throw| {
                (index(at), index(board.play(at, throw.total).ended_on), throw.weight * per_weight)
            })
        });
        let repeats = dice.throws.last().filter(|throw| !throw.ends_turn).map(|highest| {
            let mut onward = vec![None; next.len()];
            (0..last)
                .for_each(|at| onward[index(at)] = Some(index(board.play(at, reach).ended_on)));
            let others: f64 = ending().map(|throw| throw.weight).sum();
            Repeats::new(&onward, highest.weight * per_weight, f64::min(1.0, others * per_weight))
        });
        let throws: Vec<_> =
            ending().rev().map(|throw| (throw.total as usize, throw.weight)).collect();
        Self {
            reach: reach as usize,
            standing,
            next,
            is_one_fair_die: dice.is_one_fair_die(),
            throws,
            per_weight,
            repeats,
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
        if let Some(repeats) = &self.repeats {
            repeats.apply(&mut self.standing);
        }
        let won_by_highest = self.remove_winners();
        let scale = |sum: f64| if sum < NEGLIGIBLE_CHANCE { 0.0 } else { sum * self.per_weight };
        let landing = &mut self.next[self.reach..];
        if self.is_one_fair_die {
            for (chance, behind) in landing.iter_mut().zip(self.standing.array_windows::<6>()) {
                *chance = scale(behind.iter().sum());
            }
        } else {
            landing.fill(0.0);
            for &(total, weight) in &self.throws {
                let behind = &self.standing[self.reach - total..];
                landing.iter_mut().zip(behind).for_each(|(sum, chance)| *sum += weight * chance);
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
        for &(from, to, chance) in &self.overshoots {
            self.next[to] += self.standing[from] * chance;
        }
        self.next[self.standing.len() - 1] += won_by_highest;
        std::mem::swap(&mut self.standing, &mut self.next);
    }
}
