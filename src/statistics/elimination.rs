//! Expected totals over a game, by elimination without subtraction (Grassmann, Taksar and Heyman).
//!
//! Gaussian elimination finds the chance of leaving a state as one minus the chance of staying,
//! which cancels to nothing on a cruel board. Here it is the sum of the ways to leave. Every
//! operation then adds, multiplies or divides positive numbers, so relative errors stay small.

use super::{Chain, Meter};
use crate::game::Fault;

/// The longest mean, from any state, at which differences of means are still precise enough.
const LONGEST_MEAN_TO_SUBTRACT: f64 = 1e12;

pub(super) async fn finish_probability(
    chain: &Chain,
    traps: &[bool],
    meter: &mut Meter,
) -> Result<f64, Fault> {
    if traps[chain.start] {
        return Ok(0.0);
    }
    let is_won = |state| Some(state) == chain.won;
    let chances = totals(
        chain,
        |state| traps[state] || is_won(state),
        |state| f64::from(is_won(state)),
        meter,
    )
    .await;
    match chances[chain.start] {
        chance if chance.is_finite() => Ok(chance.min(1.0)),
        _ => Err(Fault::OddsOutOfRange),
    }
}

/// For a chain without traps. A figure is absent if it exceeds a double.
pub(super) async fn mean_and_deviation(
    chain: &Chain,
    meter: &mut Meter,
) -> (Option<f64>, Option<f64>) {
    let is_won = |state| Some(state) == chain.won;
    let cost = |state: usize| f64::from(chain.states()[state].takes_a_move);
    let means = totals(chain, is_won, cost, meter).await;
    let mean = means[chain.start];
    if !mean.is_finite() {
        return (None, None);
    }
    let deviation = if means.iter().all(|&mean| mean < LONGEST_MEAN_TO_SUBTRACT) {
        // The variance is the total of each move's surprise, which holds even where it is
        // tiny beside the squared mean.
        let surprise = |state: usize| {
            let outcomes = chain.successors(state);
            let squares = outcomes
                .iter()
                .map(|&next| (means[next as usize] - means[state] + cost(state)).powi(2));
            squares.fold(0.0, |sum, square| sum + square) / outcomes.len().max(1) as f64
        };
        totals(chain, is_won, surprise, meter).await[chain.start].sqrt()
    } else {
        // Games this long vary about as much as they last, so the second moment less the
        // squared mean loses little. Both are divided by twice the mean, to stay in range.
        let moment =
            totals(chain, is_won, |state| cost(state) * (means[state] - 0.5) / mean, meter).await
                [chain.start];
        (moment - mean / 2.0).sqrt() * mean.sqrt() * std::f64::consts::SQRT_2
    };
    (Some(mean), deviation.is_finite().then_some(deviation))
}

/// From each state, the expected sum of `reward` over the states visited, up to and including
/// the first that `is_final`.
///
/// States are eliminated from the bottom of the board up. In that order a pivot is the chance
/// of getting a little farther, where from the top down it would be the chance of a whole win.
async fn totals(
    chain: &Chain,
    is_final: impl Fn(usize) -> bool,
    reward: impl Fn(usize) -> f64,
    meter: &mut Meter,
) -> Vec<f64> {
    let count = chain.states().len();
    // For each eliminated state: the reward gathered until a higher state is first reached,
    // the chances of which state that is, and the chance that the game ends before.
    let mut gathered = Vec::with_capacity(count);
    let mut exits: Vec<(u32, f64)> = Vec::new();
    let mut bounds = vec![0];
    let mut ending: Vec<f64> = Vec::with_capacity(count);
    // The state in hand, as a weight for each next state. All zero between states.
    let mut row = vec![0.0; count];

    for state in 0..count {
        let outcomes = if is_final(state) { &[] } else { chain.successors(state) };
        let mut total = reward(state) * outcomes.len().max(1) as f64;
        let mut ends = f64::from(outcomes.is_empty());
        let (mut lowest, mut highest) = (state, state);
        for next in outcomes.iter().map(|&next| next as usize) {
            row[next] += 1.0;
            (lowest, highest) = (lowest.min(next), highest.max(next));
        }
        let mut operations = 0;
        for lower in lowest..state {
            let weight = std::mem::take(&mut row[lower]);
            if weight == 0.0 {
                continue;
            }
            total += weight * gathered[lower];
            ends += weight * ending[lower];
            let exits = &exits[bounds[lower]..bounds[lower + 1]];
            for &(next, chance) in exits {
                row[next as usize] += weight * chance;
            }
            operations += exits.len();
            highest = exits.last().map_or(highest, |&(next, _)| highest.max(next as usize));
        }
        meter.spend(operations + 8 * outcomes.len() + highest - lowest).await;
        row[state] = 0.0;
        let onward = &mut row[state + 1..highest + 1];
        // A subnormal pivot has lost its digits, and must not pass for a result.
        let leaves = Some(onward.iter().sum::<f64>() + ends)
            .filter(|sum| sum.is_normal())
            .unwrap_or(f64::NAN);
        for (weight, next) in onward.iter_mut().zip(state as u32 + 1..) {
            if *weight != 0.0 {
                exits.push((next, std::mem::take(weight) / leaves));
            }
        }
        bounds.push(exits.len());
        gathered.push(total / leaves);
        ending.push(ends / leaves);
    }

    for state in (0..count).rev() {
        let exits = &exits[bounds[state]..bounds[state + 1]];
        let later: f64 = exits.iter().map(|&(next, chance)| chance * gathered[next as usize]).sum();
        gathered[state] += later;
        meter.spend(exits.len()).await;
    }
    gathered
}
