//! Means and deviations, with only the snakes' tails as unknowns.
//!
//! Until a piece goes backwards, it only moves up the board. So one sweep from the last square down
//! gives, for every position, the turns until it first goes backwards or wins, the chance that it
//! wins first, and the chance that each tail is the first one it reaches. Those are the columns of
//! one table, so a vector does several at once. What is left is a dense system with a row for each
//! tail. It is solved without subtraction, as in [`elimination`](super::elimination): a pivot is
//! the sum of the ways to leave its tail.
//!
//! This is much the quicker method for ordinary boards. It declines those with traps, with very
//! many snakes or with astronomical means, and it never pauses.

use std::cmp::Ordering;

use super::dice::{Dice, FAIR_THROWS, Throw};
use super::elimination::LONGEST_MEAN_TO_SUBTRACT;
use crate::game::{Board, Overshoot, Rules};
use crate::vector::Backend;

/// Columns that are swept together. Fewer would leave the processor waiting on each sum.
const LANES: usize = 12;
/// About a millisecond's worth, counting each lane.
const MAX_OPERATIONS: usize = 8_000_000;

type Row = [f64; LANES];

/// Working memory, which is kept from board to board.
///
/// A *place* is a position, or else a stand-in that ends a sweep. After the last square comes the
/// stand-in for staying put, and then one for each tail.
#[derive(Default)]
pub(crate) struct Tails {
    /// The position of each tail.
    tails: Vec<u32>,
    /// By position: the place of its stand-in if it is a tail, or else 0.
    stand_ins: Vec<u32>,
    /// For each square, and each total past the last: the place that landing there leads to.
    landings: Vec<u32>,
    /// Each place's values in the columns that are being swept.
    table: Vec<Row>,
    /// A row for each tail, and last one for the start. Its columns are the tails, the chance of
    /// winning, and the turns.
    system: Vec<f64>,
    /// The mean number of turns that remain from each place.
    means: Vec<f64>,
    /// The variance that a piece gathers from each place until it goes backwards or wins.
    variances: Vec<f64>,
    /// The mean and the variance of the place that each landing leads to.
    landed_figures: Vec<[f64; 2]>,
    /// A figure for each row of the system.
    by_row: Vec<f64>,
    /// The arithmetic that the last board took.
    pub(crate) operations: usize,
}

impl Tails {
    /// The mean and the deviation of a game's length in turns, unless the board is declined.
    pub(crate) fn solve(
        &mut self,
        board: &Board,
        dice: &Dice,
        backend: Backend,
    ) -> Option<[f64; 2]> {
        backend.specialize(
            #[inline(always)]
            |_| match dice.is_one_fair_die() {
                // Constant throws let the compiler unroll the sums and drop the weights.
                true => self.solve_with(board, &FAIR_THROWS[..6], 6.0),
                false => self.solve_with(board, &dice.throws, dice.weight),
            },
        )
    }

    /// After a board is solved: the mean turns from each of its positions.
    pub(super) fn means(&self, board: &Board) -> &[f64] {
        &self.means[..=board.squares() as usize]
    }

    #[inline(always)]
    fn solve_with(&mut self, board: &Board, throws: &[Throw], weight: f64) -> Option<[f64; 2]> {
        let reach = throws.last()?.total;
        self.find_tails(board, reach);
        let (last, count) = (board.squares() as usize, self.tails.len());
        let width = (count + 2).next_multiple_of(LANES);
        self.operations = last * width * throws.len() + count.pow(3);
        if self.operations > MAX_OPERATIONS {
            self.operations = last;
            return None;
        }
        let game = Game { last, reach: reach as usize, throws, weight, per_weight: 1.0 / weight };
        self.table.resize(last + 2 + count, [0.0; _]);
        self.system.resize((count + 1) * width, 0.0);
        for first in (0..width).step_by(LANES) {
            self.sweep_columns(&game, first);
            let positions = self.tails.iter().copied().chain([board.start()]);
            for (row, position) in self.system.chunks_exact_mut(width).zip(positions) {
                row[first..][..LANES].copy_from_slice(&self.table[position as usize]);
            }
        }
        self.eliminate(width);
        self.find_means_of_tails(last, width);
        self.sweep_means(&game);
        // A trap gives infinity or NaN, which also fail this.
        let is_precise =
            self.means.iter().fold(true, |all, &mean| all & (mean < LONGEST_MEAN_TO_SUBTRACT));
        let start = board.start() as usize;
        is_precise.then(|| [self.means[start], self.total_variance(start, width).sqrt()])
    }

    #[inline(always)]
    fn find_tails(&mut self, board: &Board, reach: u32) {
        // The board knows its start, and has shortened its chains. The dice stand for the die.
        let Rules { die_sides: _, start_off_board: _, overshoot, chain_jumps: _ } = board.rules();
        let (Self { tails, stand_ins, landings, .. }, last) = (self, board.squares());
        tails.clear();
        stand_ins.clear();
        stand_ins.resize(last as usize + 1, 0);
        let mut stand_in = |tail: u32| {
            let place = &mut stand_ins[tail as usize];
            if *place == 0 {
                *place = last + 2 + tails.len() as u32;
                tails.push(tail);
            }
            *place
        };
        landings.clear();
        landings.extend(0..last + 1);
        let jumps = board.jump_table();
        for (source, &target) in jumps.sources().iter().zip(jumps.targets()) {
            landings[source as usize] = if target >= source { target } else { stand_in(target) };
        }
        for excess in 1..reach {
            landings.push(match overshoot {
                Overshoot::Stay => last + 1,
                Overshoot::Win => landings[last as usize],
                Overshoot::Bounce => match board.destination(last - excess) {
                    won if won == last => last,
                    tail => stand_in(tail),
                },
            });
        }
    }

    /// Fills the table with the system's columns from `first` on.
    #[inline(always)]
    fn sweep_columns(&mut self, game: &Game<'_>, first: usize) {
        let (table, count) = (&mut self.table[..], self.tails.len());
        let landings = &self.landings[..];
        table[game.last..].fill([0.0; _]);
        let mut turns_lane = [0.0; LANES];
        for (lane, column) in (first..first + LANES).enumerate() {
            match column.cmp(&count) {
                Ordering::Less => table[game.last + 2 + column][lane] = 1.0,
                Ordering::Equal => table[game.last][lane] = 1.0,
                Ordering::Greater => turns_lane[lane] = f64::from(column == count + 1),
            }
        }
        game.for_positions(
            landings,
            #[inline(always)]
            |position, Weights { ending, per_moving, .. }| {
                let ahead = &landings[position..][..=game.reach];
                let mut sum = turns_lane;
                for_lanes(|lane| sum[lane] *= ending);
                // The nearest landing goes last, because its row has only just been written.
                for throw in game.throws.iter().rev() {
                    let row = &table[ahead[throw.total as usize] as usize];
                    for_lanes(|lane| sum[lane] += throw.weight * row[lane]);
                }
                for_lanes(|lane| sum[lane] *= per_moving);
                table[position] = sum;
            },
        );
    }

    /// Leaves the multipliers below the diagonal, and the pivots' reciprocals on it.
    #[inline(always)]
    fn eliminate(&mut self, width: usize) {
        let count = self.tails.len();
        for tail in 0..count {
            let (row, below) = self.system[tail * width..].split_at_mut(width);
            row[tail] = 1.0 / row[tail + 1..=count].iter().sum::<f64>();
            for other in below.chunks_exact_mut(width) {
                let share = other[tail] * row[tail];
                other[tail] = share;
                let later = other[tail + 1..count + 2].iter_mut().zip(&row[tail + 1..]);
                later.for_each(|(entry, onward)| *entry += share * onward);
            }
        }
    }

    #[inline(always)]
    fn find_means_of_tails(&mut self, last: usize, width: usize) {
        let count = self.tails.len();
        self.means.resize(last + 2 + count, 0.0);
        let means = &mut self.means[last + 2..];
        for tail in (0..count).rev() {
            let row = &self.system[tail * width..];
            means[tail] = (row[count + 1] + dot(&row[tail + 1..], &means[tail + 1..])) * row[tail];
        }
    }

    /// The variance is the total of each throw's squared surprise, which stays precise even where
    /// it is tiny beside the squared mean.
    #[inline(always)]
    fn sweep_means(&mut self, game: &Game<'_>) {
        self.variances.resize(self.means.len(), 0.0);
        self.landed_figures.resize(self.landings.len(), [0.0; 2]);
        let (means, variances) = (&mut self.means[..], &mut self.variances[..]);
        let (landings, landed) = (&self.landings[..], &mut self.landed_figures[..]);
        means[game.last..game.last + 2].fill(0.0);
        variances[game.last..].fill(0.0);
        for (figures, &place) in landed.iter_mut().zip(landings).skip(game.last) {
            *figures = [means[place as usize], 0.0];
        }
        game.for_positions(
            landings,
            #[inline(always)]
            |position, Weights { ending, per_moving, may_stay }| {
                let places = &landings[position..][..=game.reach];
                let ahead = &mut landed[position..][..=game.reach];
                ahead[1] = [means[places[1] as usize], variances[places[1] as usize]];
                let (mut mean, mut variance, mut surprises) = (ending, 0.0, 0.0);
                for throw in game.throws.iter().rev() {
                    mean += throw.weight * ahead[throw.total as usize][0];
                    variance += throw.weight * ahead[throw.total as usize][1];
                }
                mean *= per_moving;
                for throw in game.throws {
                    let place = places[throw.total as usize] as usize;
                    let stays = may_stay && place == game.last + 1;
                    let change = if stays { 0.0 } else { ahead[throw.total as usize][0] - mean };
                    let surprise = change + f64::from(throw.ends_turn || place == game.last);
                    surprises += throw.weight * surprise * surprise;
                }
                (means[position], variances[position]) =
                    (mean, (variance + surprises) * per_moving);
            },
        );
    }

    /// Solves the system again for the variances, with the same factors.
    #[inline(always)]
    fn total_variance(&mut self, start: usize, width: usize) -> f64 {
        self.by_row.clear();
        let positions = self.tails.iter().map(|&tail| tail as usize).chain([start]);
        for (row, position) in self.system.chunks_exact(width).zip(positions) {
            self.by_row.push(self.variances[position] + dot(row, &self.by_row));
        }
        self.by_row[self.tails.len()]
    }
}

struct Game<'a> {
    last: usize,
    /// The highest total.
    reach: usize,
    throws: &'a [Throw],
    /// The weight of all the throws together.
    weight: f64,
    per_weight: f64,
}

/// The throws from one position.
struct Weights {
    /// The weight of those that end a turn.
    ending: f64,
    /// The reciprocal of the weight of those that move the piece.
    per_moving: f64,
    may_stay: bool,
}

impl Game<'_> {
    /// Visits every position but the last, from the top down.
    #[inline(always)]
    fn for_positions(&self, landings: &[u32], mut visit: impl FnMut(usize, Weights)) {
        // Below this, every throw moves the piece and ends its turn.
        let all_end_turns = self.throws[self.throws.len() - 1].ends_turn;
        let ordinary = if all_end_turns { (self.last + 1).saturating_sub(self.reach) } else { 0 };
        for position in (ordinary..self.last).rev() {
            let (mut ending, mut moving) = (0.0, 0.0);
            for throw in self.throws {
                let place = landings[position + throw.total as usize] as usize;
                ending += throw.weight * f64::from(throw.ends_turn || place == self.last);
                moving += throw.weight * f64::from(place != self.last + 1);
            }
            visit(position, Weights { ending, per_moving: 1.0 / moving, may_stay: true });
        }
        for position in (0..ordinary).rev() {
            visit(
                position,
                Weights { ending: self.weight, per_moving: self.per_weight, may_stay: false },
            );
        }
    }
}

/// Compiles to a few vector instructions. In a test build, a range would be a call for each lane.
#[inline(always)]
fn for_lanes(mut step: impl FnMut(usize)) {
    let mut lane = 0;
    while lane < LANES {
        step(lane);
        lane += 1;
    }
}

#[inline(always)]
fn dot(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).fold(0.0, |sum, (left, right)| sum + left * right)
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;
    use crate::statistics::{Chain, Meter, Statistics};

    /// One `Tails` takes them all, so that left-overs of earlier boards would show.
    #[test]
    fn it_equals_elimination_wherever_it_answers() {
        let (mut rng, mut tails) = (Rng::with_seed(1), Tails::default());
        let (mut answered, mut trapped, mut longest) = (0, 0, 0.0_f64);
        for _ in 0..4000 {
            let (squares, share) = (rng.u32(1..200), rng.choice([0, 10, 20, 50, 80]).unwrap());
            let (count, sides) =
                (rng.choice([1, 1, 2, 3]).unwrap(), rng.choice([1, 2, 6, 6, 9]).unwrap());
            let overshoot =
                rng.choice([Overshoot::Stay, Overshoot::Win, Overshoot::Bounce]).unwrap();
            let rules = Rules {
                die_sides: sides,
                start_off_board: rng.bool(),
                overshoot,
                chain_jumps: rng.u8(..5) == 0,
            };
            let highest_target = |source| if squares % 3 == 0 { source } else { squares };
            let sources = Vec::from_iter((1..=squares).filter(|_| rng.u8(..100) < share));
            let jumps =
                Vec::from_iter(sources.into_iter().map(|at| (at, rng.u32(1..=highest_target(at)))));
            let weights = Vec::from_iter((0..sides * rng.u32(..2)).map(|_| f64::from(rng.u8(..4))));
            let (Ok(board), Ok(dice)) = (
                Board::from_jumps(squares, &jumps, rules),
                Dice::new(count, sides, &weights, rng.u8(..4) == 0),
            ) else {
                continue;
            };
            if overshoot == Overshoot::Bounce && dice.reach > squares {
                continue;
            }
            let meter = &mut Meter::default();
            let chain = pollster::block_on(Chain::new(&board, &dice, meter));
            let (expected, traps) =
                pollster::block_on(Statistics::of_chain(&chain, meter)).unwrap();
            trapped += u32::from(!traps.is_empty());
            for backend in Backend::supported() {
                let Some(found) = tails.solve(&board, &dice, backend) else { continue };
                for (found, expected) in
                    found.into_iter().zip([expected.mean_moves, expected.standard_deviation])
                {
                    let expected = expected.expect("a board with a trap must be declined");
                    assert!(
                        (found - expected).abs() <= 1e-10 * expected + 1e-12,
                        "{found} {expected} {board:?}"
                    );
                }
                answered += u32::from(backend == Backend::Portable);
                longest = longest.max(found[0]);
            }
        }
        assert!(
            answered > 1500 && trapped > 200 && longest > 1e10,
            "{answered} {trapped} {longest}"
        );
    }
}
