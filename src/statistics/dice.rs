//! What a throw can come to, and how likely each total is.

use std::borrow::Cow;

#[cfg(feature = "proto")]
use crate::game::Fault;
use crate::game::{Board, MAX_DIE_SIDES};

#[cfg(feature = "proto")]
pub(crate) const MAX_DICE: u32 = 10;

pub(crate) struct Dice {
    /// The totals that are possible, ascending.
    pub(super) throws: Cow<'static, [Throw]>,
    /// The sum of their weights.
    pub(super) weight: f64,
    /// The highest total, possible or not.
    pub(crate) reach: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Throw {
    pub(super) total: u32,
    /// Relative to the others. Those of one fair die are exactly 1.
    pub(super) weight: f64,
    /// False if the turn goes on, as long as the game does.
    pub(super) ends_turn: bool,
}

/// A fair die has the first few of these.
pub(super) const FAIR_THROWS: &[Throw] = &{
    let mut throws = [Throw { total: 0, weight: 1.0, ends_turn: true }; MAX_DIE_SIDES as usize];
    let mut index = 0;
    while index < throws.len() {
        throws[index].total = index as u32 + 1;
        index += 1;
    }
    throws
};

impl Dice {
    /// The one fair die of the board's rules.
    #[inline]
    pub(crate) fn of(board: &Board) -> Self {
        let sides = board.rules().die_sides;
        Self { throws: FAIR_THROWS[..sides as usize].into(), weight: sides.into(), reach: sides }
    }

    /// Whether it is the usual die, with six sides.
    pub(super) fn is_one_fair_die(&self) -> bool {
        self.reach == 6 && *self.throws == FAIR_THROWS[..6]
    }

    /// Empty `weights` mean fair dice.
    #[cfg(feature = "proto")]
    pub(crate) fn new(
        count: u32,
        sides: u32,
        weights: &[f64],
        highest_throws_again: bool,
    ) -> Result<Self, Fault> {
        if !(1..=MAX_DICE).contains(&count) {
            return Err(Fault::BadGame(format!(
                "a throw cannot have {count} dice; use 1 to {MAX_DICE}"
            )));
        }
        let weights = relative_weights(sides, weights)?;
        let mut by_total = vec![1.0];
        for _ in 0..count {
            let mut next = vec![0.0; by_total.len() + weights.len()];
            for (total, &earlier) in
                by_total.iter().enumerate().filter(|(_, weight)| **weight > 0.0)
            {
                for (side, &weight) in (1..).zip(&weights).filter(|(_, weight)| **weight > 0.0) {
                    // What is possible stays possible, however unlikely.
                    next[total + side] += f64::max(earlier * weight, f64::MIN_POSITIVE);
                }
            }
            by_total = next;
        }
        let reach = count * sides;
        let throw = |(total, weight)| Throw {
            total,
            weight,
            ends_turn: !highest_throws_again || total < reach,
        };
        let throws: Vec<_> =
            (0..).zip(by_total).filter(|&(_, weight)| weight > 0.0).map(throw).collect();
        if !throws.iter().any(|throw| throw.ends_turn) {
            return Err(Fault::BadGame("the highest throw is the only one possible, so a turn could go on for ever; let another side come up, or do not throw again".into()));
        }
        Ok(Self {
            weight: throws.iter().map(|throw| throw.weight).sum(),
            throws: throws.into(),
            reach,
        })
    }

    pub(crate) fn totals(&self) -> u32 {
        self.throws.len() as u32
    }
}

/// Scaled so that the largest is 1, which keeps their products in range.
#[cfg(feature = "proto")]
fn relative_weights(sides: u32, weights: &[f64]) -> Result<Vec<f64>, Fault> {
    let largest = weights.iter().copied().fold(0.0, f64::max);
    let bad = (1..).zip(weights).find(|(_, weight)| !(weight.is_finite() && **weight >= 0.0));
    let reason = match bad {
        _ if weights.is_empty() => return Ok(vec![1.0; sides as usize]),
        _ if weights.len() != sides as usize => {
            format!(
                "there are {} side weights for a die of {sides} sides; give one for each side",
                weights.len()
            )
        }
        Some((side, weight)) => {
            format!("side {side} has the weight {weight}; use a finite number that is not negative")
        }
        None if largest == 0.0 => "every side has the weight 0; give one of them more".into(),
        None => {
            let scale = |&weight: &f64| {
                if weight > 0.0 { (weight / largest).max(f64::MIN_POSITIVE) } else { 0.0 }
            };
            return Ok(weights.iter().map(scale).collect());
        }
    };
    Err(Fault::BadGame(reason))
}
