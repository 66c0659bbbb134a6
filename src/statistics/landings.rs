//! Means and deviations from the jumps alone, at a cost that does not depend on the count of squares.
//!
//! A game is a game on the [`Blank`] board, except that each landing on a jump's source `h` is moved
//! to its target `t`. That changes the turns to come by `d = E(t) - E(h)`, where `E` is the mean
//! from a square. With `m` as the blank board's mean, and `u` as its chance of landing on a square:
//!
//! ```text
//! E(a) = m(a) + sum over the jumps of u(a, h) * d
//! ```
//!
//! Putting each jump's two ends for `a` gives a system with a row for each jump. The same holds for
//! the generating functions in the count of turns, so the second moment takes one more solve with
//! the same factors. With the jumps in order of their sources, no pivoting is needed.
//!
//! This is much the quicker method for ordinary boards, and it never pauses. It subtracts, so it
//! declines a board on which that could cost the ninth digit, as well as one with traps.

use wide::f64x2;

use super::system::{LANES, System, add_products, rows_of};
use super::{blank::Blank, dice::Dice};
use crate::game::{Board, Overshoot, Rules};
use crate::vector::{Backend, Doubles};

/// The work grows with the cube of the jumps, and this many take about a millisecond.
const MAX_JUMPS: u32 = 280;
/// Rounding errors are about 1e-15, and may be magnified by up to this much.
const MAX_MAGNIFICATION: f64 = 1e5;
/// The blank board's tables gain about one more such error over this many squares.
const SQUARES_AN_ERROR: f64 = 500.0;

/// Working memory, which is kept from board to board.
#[derive(Default)]
pub(crate) struct Landings {
    blank: Blank,
    /// Each jump's source and target, as distances from the last square. Jumps that do nothing fill
    /// the last vector.
    ends: Vec<[usize; 2]>,
    /// For each jump, where its source's column starts among the blank board's landings.
    columns: Vec<usize>,
    /// Each entry is how one jump changes the chance of landing on another's source.
    system: System,
    /// The same entries, with each game weighted by the turn in which it lands.
    timings: Vec<Doubles>,
    /// How each jump changes the mean of the turns `T` to come, and the mean of `T(T - 1)`.
    changes: [Vec<Doubles>; 2],
    /// Roughly the nanoseconds that the last board took.
    pub(crate) work: usize,
}

impl Landings {
    /// The mean and the deviation of a game's length in turns, unless the board is declined.
    pub(crate) fn solve(
        &mut self,
        board: &Board,
        dice: &Dice,
        backend: Backend,
    ) -> Option<[f64; 2]> {
        backend.specialize(
            #[inline(always)]
            |backend| {
                self.list_jumps(board, dice)?;
                // Where the width is a constant, the compiler unrolls every loop. These widths
                // hold 13 to 24 jumps, as a printed board has.
                match self.ends.len() / LANES {
                    4 => self.solve_system(4, backend),
                    5 => self.solve_system(5, backend),
                    6 => self.solve_system(6, backend),
                    width => self.solve_system(width, backend),
                }?;
                self.figures_from((board.squares() - board.start()) as usize)
            },
        )
    }

    /// After a board is solved: the mean turns from each of its positions, unless some are endless,
    /// or so long that they may be imprecise.
    #[cfg(feature = "proto")]
    pub(super) fn means(&self, board: &Board) -> Option<Vec<f64>> {
        let distances = (0..=board.squares() as usize).rev();
        let means = Vec::from_iter(distances.map(|distance| self.moments_from(distance)[0]));
        means.iter().all(|mean| (0.0..MAX_MAGNIFICATION).contains(mean)).then_some(means)
    }

    #[inline(always)]
    fn list_jumps(&mut self, board: &Board, dice: &Dice) -> Option<()> {
        // The board knows its start, and has shortened its chains. The dice stand for the die.
        let Rules { die_sides: _, start_off_board: _, overshoot, chain_jumps: _ } = board.rules();
        let (last, table) = (board.squares(), board.jump_table());
        self.work = 0;
        if table.count() > MAX_JUMPS {
            return None;
        }
        let Self { blank, ends, columns, work, .. } = self;
        *work = blank.prepare(dice, overshoot == Overshoot::Stay, last as usize)?;
        let targets = &table.targets()[..table.count() as usize];
        ends.resize(targets.len(), [0; 2]);
        columns.resize(targets.len(), Blank::ZEROS);
        let mut sources = table.sources().iter();
        for ((ends, column), target) in ends.iter_mut().zip(&mut *columns).zip(targets) {
            let source = last - sources.next()?;
            (*ends, *column) =
                ([source as usize, (last - target) as usize], blank.column(source as isize));
        }
        // Each imagined square past the end is a jump to where the rule puts the piece.
        for excess in 1..blank.reach as u32 {
            let landing = match overshoot {
                Overshoot::Win if table.sources().contains(last) => last,
                Overshoot::Bounce => last - excess,
                Overshoot::Stay | Overshoot::Win => break,
            };
            ends.push([0, (last - board.destination(landing)) as usize]);
            columns.push(blank.column(-(excess as isize)));
        }
        let count = ends.len().next_multiple_of(LANES);
        ends.resize(count, [0; 2]);
        columns.resize(count, Blank::ZEROS);
        *work += 200 + count * count * (count + 50) / 25;
        Some(())
    }

    /// `width` is the count of vectors in a row.
    #[inline(always)]
    fn solve_system(&mut self, width: usize, backend: Backend) -> Option<()> {
        self.build(width);
        // A pivot is the chance of not coming back to a jump, which is zero in a trap.
        self.system.factor(width, 1.0 / MAX_MAGNIFICATION, backend)?;
        self.find_changes(width, backend);
        Some(())
    }

    #[inline(always)]
    fn build(&mut self, width: usize) {
        let Self { blank, ends, columns, system, timings, .. } = self;
        let (size, length) = (LANES * width * width, blank.turns.len());
        system.entries.resize(size, [0.0; _]);
        timings.resize(size, [0.0; _]);
        let (entries, timings) = (&mut system.entries[..size], &mut timings[..size]);
        let ends = &ends[..LANES * width];
        for (block, columns) in columns.as_chunks::<LANES>().0[..width].iter().enumerate() {
            // Slices of one length share their bounds checks.
            let column = |lane: usize| &blank.landings[columns[lane]..][..length];
            let columns = [column(0), column(1), column(2), column(3)];
            for (row, &[source, target]) in ends.iter().enumerate() {
                let change = |lane: usize| {
                    f64x2::from_array(columns[lane][target])
                        - f64x2::from_array(columns[lane][source])
                };
                let [a, b, c, d] = [change(0), change(1), change(2), change(3)];
                let halves = |low: f64x2, high: f64x2| [low.to_array(), high.to_array()];
                entries[row * width + block]
                    .as_chunks_mut()
                    .0
                    .copy_from_slice(&halves(a.interleave_low(b), c.interleave_low(d)));
                timings[row * width + block]
                    .as_chunks_mut()
                    .0
                    .copy_from_slice(&halves(a.interleave_high(b), c.interleave_high(d)));
            }
        }
    }

    #[inline(always)]
    fn find_changes(&mut self, width: usize, backend: Backend) {
        let Self { blank, ends, system, timings, changes: [first, second], .. } = self;
        first.resize(width, [0.0; _]);
        second.resize(width, [0.0; _]);
        let (turns, changes) = (&blank.turns[..], first.as_flattened_mut().iter_mut());
        for ((first, second), &[source, target]) in
            changes.zip(second.as_flattened_mut()).zip(&*ends)
        {
            [*first, *second] =
                (f64x2::from_array(turns[target]) - f64x2::from_array(turns[source])).to_array();
        }
        system.solve(&mut first[..width], backend);
        for (block, changes) in second[..width].iter_mut().enumerate() {
            let rows = rows_of(&timings[..LANES * width * width], block, width);
            let cross_terms = add_products([0.0; _], rows, 0..width, &first[..width], backend);
            changes.iter_mut().zip(cross_terms).for_each(|(change, term)| *change += 2.0 * term);
        }
        system.solve(&mut second[..width], backend);
    }

    /// The means of `T` and of `T(T - 1)`.
    #[inline(always)]
    fn moments_from(&self, distance: usize) -> [f64; 2] {
        let changes = self.changes[0].as_flattened().iter().zip(self.changes[1].as_flattened());
        let (mut moments, landings) =
            (self.blank.turns[distance], &self.blank.landings[distance..]);
        for (column, (first, second)) in self.columns.iter().zip(changes) {
            let [chance, timing] = landings[*column];
            moments = [
                moments[0] + chance * first,
                moments[1] + (chance * second + 2.0 * timing * first),
            ];
        }
        moments
    }

    #[inline(always)]
    fn figures_from(&self, start: usize) -> Option<[f64; 2]> {
        let [mean, second] = self.moments_from(start);
        let variance = second + mean - mean * mean;
        // An error grows with each jump that is taken, and the longest wait bounds how many that is.
        let least = if self.ends.is_empty() { 0.0 } else { mean };
        let longest = self.changes[0]
            .as_flattened()
            .iter()
            .fold(least, |most, change| if change.abs() > most { change.abs() } else { most });
        let largest_term = self.blank.turns[start][1] + longest * longest;
        let errors = (1.0 + longest) * (1.0 + start as f64 / SQUARES_AN_ERROR);
        let is_precise = errors * largest_term < MAX_MAGNIFICATION * variance;
        (is_precise && variance.is_finite()).then(|| [mean, variance.sqrt()])
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;
    use crate::statistics::{Chain, Meter, Statistics};

    /// One `Landings` takes them all, so that left-overs of earlier boards would show.
    #[test]
    fn it_equals_elimination_wherever_it_answers() {
        let (mut rng, mut landings) = (Rng::with_seed(1), Landings::default());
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
            let (expected, traps) = pollster::block_on(Statistics::of_chain(&chain, meter));
            trapped += u32::from(!traps.is_empty());
            for backend in Backend::supported() {
                let Some(found) = landings.solve(&board, &dice, backend) else { continue };
                for (found, expected) in
                    found.into_iter().zip([expected.mean_moves, expected.standard_deviation])
                {
                    let expected = expected.expect("a board with a trap must be declined");
                    assert!(
                        (found - expected).abs() <= 1e-10 * expected + 1e-12,
                        "{found} {expected} {board:?}"
                    );
                }
                let means = landings.means(&board).map(|means| means[board.start() as usize]);
                assert!(means.is_none_or(|mean| (mean - found[0]).abs() <= 1e-10 * mean));
                answered += u32::from(backend == Backend::Portable);
                longest = longest.max(found[0]);
            }
        }
        assert!(
            answered > 1000 && trapped > 200 && longest > 1e4,
            "{answered} {trapped} {longest}"
        );
    }
}
