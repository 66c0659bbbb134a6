//! Expected totals over a game, by elimination without subtraction (Grassmann, Taksar and Heyman).
//!
//! Gaussian elimination finds the chance of leaving a state as one minus the chance of staying,
//! which cancels to nothing on a cruel board. Here it is the sum of the ways to leave. Every
//! operation then adds, multiplies or divides positive numbers, so relative errors stay small.
//!
//! This takes any board within the limits, and pauses. [`landings`](super::landings) is quicker for most.

use super::{Chain, Meter, chain::Edge, unbounded::Unbounded};

/// The longest mean at which differences of means are still precise enough.
const LONGEST_MEAN_TO_SUBTRACT: f64 = 1e12;

pub(super) async fn finish_probability(
    chain: &Chain<'_>,
    traps: &[bool],
    meter: &mut Meter,
) -> f64 {
    let is_won = |state| Some(state) == chain.won;
    let is_final = |state: usize| traps[state] || is_won(state);
    let chances = totals(chain, is_final, |state| f64::from(is_won(state)).into(), meter).await;
    chances[chain.start].to_f64().min(1.0)
}

/// From each state, the mean turns until the game is won or a state `is_left_out`.
pub(super) async fn mean_turns(
    chain: &Chain<'_>,
    is_left_out: impl Fn(usize) -> bool,
    meter: &mut Meter,
) -> Vec<Unbounded> {
    let is_final = |state| Some(state) == chain.won || is_left_out(state);
    totals(
        chain,
        is_final,
        |state| mean_over_edges(chain, state, |edge| f64::from(edge.ends_turn).into()),
        meter,
    )
    .await
}

/// For a chain without traps. A figure is absent if it exceeds a double.
pub(super) async fn mean_and_deviation(
    chain: &Chain<'_>,
    meter: &mut Meter,
) -> (Option<f64>, Option<f64>) {
    let is_won = |state| Some(state) == chain.won;
    let means = mean_turns(chain, |_| false, meter).await;
    // The variance is the total of each throw's surprise: how far the throw moves the forecast of
    // the game's length. That holds even where it is tiny beside the squared mean. A mean that is too
    // long to subtract is left out of the forecast, and the surprise then has a term for it.
    let forecast_and_rest = |state: usize| match means[state].to_f64() {
        mean if mean < LONGEST_MEAN_TO_SUBTRACT => (mean, Unbounded::default()),
        _ => (0.0, means[state]),
    };
    let surprise = |state: usize| {
        let (before, _) = forecast_and_rest(state);
        mean_over_edges(chain, state, |edge| {
            let (after, rest) = forecast_and_rest(edge.next);
            let change = Unbounded::from(after - before + f64::from(edge.ends_turn));
            change * (change + rest + rest)
        })
    };
    // A game whose own mean is that long varies about as much as it lasts, so this loses little.
    let (mean, (_, rest)) = (means[chain.start], forecast_and_rest(chain.start));
    let variance =
        totals(chain, is_won, surprise, meter).await[chain.start] + rest * rest * (-1.0).into();
    [mean, variance.sqrt()]
        .map(|figure| Some(figure.to_f64()).filter(|figure| figure.is_finite()))
        .into()
}

/// It is 0 once the game is won.
fn mean_over_edges(
    chain: &Chain<'_>,
    state: usize,
    figure: impl Fn(&Edge) -> Unbounded,
) -> Unbounded {
    chain.edges(state).map(|edge| figure(&edge) * edge.weight.into()).sum::<Unbounded>()
        / chain.weight(state).into()
}

/// For a chain without traps: the mean number of times that each state is entered.
///
/// This solves the transposed system with the same factors: the exits forwards, and then the
/// substitutions backwards.
#[cfg(feature = "proto")]
pub(super) async fn arrivals(chain: &Chain<'_>, meter: &mut Meter) -> Vec<Unbounded> {
    let count = chain.states().len();
    let factors =
        eliminate::<true>(chain, |state| Some(state) == chain.won, |_| 0.0.into(), meter).await;
    // In the end, each state's visits divided by its weight.
    let mut flow = vec![Unbounded::default(); count];
    flow[chain.start] = 1.0.into();
    for state in 0..count {
        let here = flow[state];
        factors
            .exits
            .of(state)
            .iter()
            .for_each(|&(next, chance)| flow[next as usize] += here * chance);
        meter.spend(factors.exits.of(state).len()).await;
    }
    let mut arrivals = vec![Unbounded::default(); count];
    for state in (0..count).rev() {
        let here = flow[state] / factors.pivots[state];
        factors
            .substituted
            .of(state)
            .iter()
            .for_each(|&(lower, weight)| flow[lower as usize] += here * weight);
        chain.edges(state).for_each(|edge| arrivals[edge.next] += here * edge.weight.into());
        meter.spend(factors.substituted.of(state).len() + chain.edges(state).len()).await;
    }
    arrivals
}

/// From each state, the expected sum of `reward` over the states visited, up to and including
/// the first that `is_final`.
async fn totals(
    chain: &Chain<'_>,
    is_final: impl Fn(usize) -> bool,
    reward: impl Fn(usize) -> Unbounded,
    meter: &mut Meter,
) -> Vec<Unbounded> {
    let Factors { mut gathered, exits, .. } =
        eliminate::<false>(chain, is_final, reward, meter).await;
    for state in (0..gathered.len()).rev() {
        let later: Unbounded =
            exits.of(state).iter().map(|&(next, chance)| chance * gathered[next as usize]).sum();
        gathered[state] += later;
        meter.spend(exits.of(state).len()).await;
    }
    gathered
}

/// A sparse matrix, built row by row.
#[derive(Default)]
struct Rows {
    entries: Vec<(u32, Unbounded)>,
    ends: Vec<usize>,
}

impl Rows {
    #[inline]
    fn of(&self, row: usize) -> &[(u32, Unbounded)] {
        &self.entries[row.checked_sub(1).map_or(0, |above| self.ends[above])..self.ends[row]]
    }

    fn end_row(&mut self) {
        self.ends.push(self.entries.len());
    }
}

/// Each field is indexed by state.
#[derive(Default)]
struct Factors {
    /// The reward gathered until a higher state is first reached.
    gathered: Vec<Unbounded>,
    /// The chances of which state that is.
    exits: Rows,
    /// The weight of all the ways to get there or to end. Kept only if asked for.
    pivots: Vec<Unbounded>,
    /// The weight with which each lower state was substituted. Kept only if asked for.
    substituted: Rows,
}

/// States are eliminated from the bottom of the board up. In that order a pivot is the chance
/// of getting a little farther, where from the top down it would be the chance of a whole win.
async fn eliminate<const KEEP: bool>(
    chain: &Chain<'_>,
    is_final: impl Fn(usize) -> bool,
    reward: impl Fn(usize) -> Unbounded,
    meter: &mut Meter,
) -> Factors {
    let count = chain.states().len();
    let mut factors = Factors::default();
    // The chance that the game ends before a higher state is reached.
    let mut ending = Vec::<Unbounded>::with_capacity(count);
    // The state in hand, as a weight for each next state. All zero between states.
    let mut row = vec![Unbounded::default(); count];
    for state in 0..count {
        let is_final = is_final(state);
        let mut total = reward(state) * if is_final { 1.0 } else { chain.weight(state) }.into();
        let mut ends = Unbounded::from(f64::from(is_final));
        let (mut lowest, mut highest) = (state, state);
        for Edge { next, weight, .. } in chain.edges(state).filter(|_| !is_final) {
            row[next] += weight.into();
            (lowest, highest) = (lowest.min(next), highest.max(next));
        }
        let mut operations = 8 * chain.edges(state).len();
        for lower in lowest..state {
            let weight = std::mem::take(&mut row[lower]);
            if weight.is_zero() {
                continue;
            }
            total += weight * factors.gathered[lower];
            ends += weight * ending[lower];
            let exits = factors.exits.of(lower);
            for &(next, chance) in exits {
                row[next as usize] += weight * chance;
            }
            operations += 3 * exits.len();
            highest = exits.last().map_or(highest, |&(next, _)| highest.max(next as usize));
            if KEEP {
                factors.substituted.entries.push((lower as u32, weight));
            }
        }
        row[state] = 0.0.into();
        let onward = &mut row[state + 1..highest + 1];
        let leaves = onward.iter().copied().sum::<Unbounded>() + ends;
        for (weight, next) in onward.iter_mut().zip(state as u32 + 1..) {
            if !weight.is_zero() {
                factors.exits.entries.push((next, std::mem::take(weight) / leaves));
            }
        }
        factors.exits.end_row();
        factors.gathered.push(total / leaves);
        ending.push(ends / leaves);
        if KEEP {
            factors.substituted.end_row();
            factors.pivots.push(leaves);
        }
        meter.spend(operations + highest - lowest).await;
    }
    factors
}
