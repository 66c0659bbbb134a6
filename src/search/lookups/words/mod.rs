//! Sets as 64-bit words, for AVX2 and NEON. Square `s` is bit `s`.

mod load;
mod packed;
mod planes;
mod rows;

use super::levels::{Goal, Lineup, Sets};
use super::small::{Order, Plane, Small};
use super::trail::Level;
use crate::game::{Course, Overshoot, Rules, Shape};
use crate::search::outcome::{Declined, Details, GroupMoves, WIDTH, each, require};
use crate::vector::Backend;
pub(crate) use load::SmallCells;
use packed::ByteCells;

/// Each `add_` method makes a board the one at `index`, or declines it for its size, its rules or
/// a bad cell. An index may be taken once before [`Self::solve`].
pub(crate) struct WordsGroup {
    lineup: Lineup,
    cells: SmallCells,
    bytes: ByteCells,
}

impl WordsGroup {
    pub(crate) fn new() -> Box<Self> {
        Box::new(Self {
            lineup: Lineup::new(Order::Words),
            cells: SmallCells::EMPTY,
            bytes: ByteCells::EMPTY,
        })
    }

    /// `copy` fills in the cells, in reading order.
    #[inline(always)]
    pub(crate) fn add_cells(
        &mut self,
        index: usize,
        copy: impl FnOnce(&mut [i16]),
        shape: Shape,
        rules: Rules,
        backend: Backend,
    ) -> Result<(), Declined> {
        copy(self.cells.in_reading_order(shape)?);
        self.lineup.boards[index].reset(shape.squares(), rules)?;
        self.cells.aim(shape, &mut self.lineup.boards[index], backend)?;
        self.take(index)
    }

    /// `shape_of` gives the shape for a count of cells.
    #[inline(always)]
    pub(crate) fn add_packed(
        &mut self,
        index: usize,
        packed: &[u8],
        shape_of: impl FnOnce(usize) -> Result<Shape, Declined>,
        rules: Rules,
        backend: Backend,
    ) -> Result<(), Declined> {
        let shape = shape_of(self.bytes.unpack(packed, backend)?)?;
        self.lineup.boards[index].reset(shape.squares(), rules)?;
        self.bytes.aim(shape, &mut self.lineup.boards[index], backend)?;
        self.take(index)
    }

    #[inline(always)]
    pub(crate) fn add_track(
        &mut self,
        index: usize,
        squares: u32,
        jumps: impl Iterator<Item = (i64, i64)>,
        rules: Rules,
    ) -> Result<(), Declined> {
        self.lineup.boards[index].reset(squares, rules)?;
        planes::load_track(jumps, &mut self.lineup.boards[index])?;
        self.take(index)
    }

    #[inline(always)]
    fn take(&mut self, index: usize) -> Result<(), Declined> {
        let board = &mut self.lineup.boards[index];
        let last = board.last_square();
        require(board.rules.overshoot != Overshoot::Bounce || board.destination(last) == last)?;
        if board.rules.chain_jumps {
            planes::shorten_chains(board)?;
        }
        self.lineup.taken |= 1 << index;
        Ok(())
    }

    /// Leaves it empty.
    #[inline(always)]
    pub(crate) fn solve(&mut self, goal: Goal, backend: Backend) -> GroupMoves {
        let Lineup { boards, taken, .. } = &self.lineup;
        match each::<WIDTH>(*taken).map(|index| boards[index].plane_count()).max() {
            None => [None; WIDTH],
            Some(..=2) => self.solve_with(Words::<2>(backend), goal),
            Some(..=4) => self.solve_with(Words::<4>(backend), goal),
            Some(..=7) => self.solve_with(Words::<7>(backend), goal),
            Some(_) => self.solve_with(Words::<8>(backend), goal),
        }
    }

    /// For a board that [`Self::solve`] has just answered, with a goal that includes what is asked.
    #[inline(always)]
    pub(crate) fn details(&mut self, index: usize, goal: Goal, backend: Backend) -> Details<'_> {
        self.lineup.details(
            index,
            goal,
            #[inline(always)]
            |counts, bits| backend.count_bits(counts, bits),
        )
    }

    /// Pads the boards to `W` planes first.
    #[inline(always)]
    fn solve_with<const W: usize>(&mut self, sets: Words<W>, goal: Goal) -> GroupMoves {
        for index in each::<WIDTH>(self.lineup.taken) {
            let board = &mut self.lineup.boards[index];
            let in_use = board.plane_count().min(W);
            board.planes[in_use..W].iter_mut().for_each(|plane| plane.bits = Plane::NOWHERE.bits);
        }
        self.lineup.search(sets, goal)
    }
}

/// Sets of `W` words.
#[derive(Clone, Copy)]
struct Words<const W: usize>(Backend);

impl<const W: usize> Sets for Words<W> {
    type Set = [u64; W];

    #[inline(always)]
    fn only(self, square: usize) -> [u64; W] {
        std::array::from_fn(|word| u64::from(word == square / 64) << (square % 64))
    }

    #[inline(always)]
    fn union(self, mut one: [u64; W], other: [u64; W]) -> [u64; W] {
        for word in 0..W {
            one[word] |= other[word];
        }
        one
    }

    #[inline(always)]
    fn are_equal(self, one: [u64; W], other: [u64; W]) -> bool {
        one == other
    }

    #[inline(always)]
    fn landings(self, set: &[u64; W], board: &Small) -> [u64; W] {
        // Hiding where the set is makes the compiler load it as vectors, and not build them from words.
        let (set, mut landings) = (std::hint::black_box(set), [0; W]);
        for (word, plane) in landings.iter_mut().zip(&board.planes) {
            *word = self.0.look_up(set, &plane.bytes, &plane.bits);
        }
        landings
    }

    #[inline(always)]
    fn a_roll_behind(self, set: [u64; W], sides: u32) -> [u64; W] {
        // A constant unrolls the shifts of the usual die.
        match sides {
            6 => all_a_roll_behind(set, 6),
            sides => all_a_roll_behind(set, sides),
        }
    }

    #[inline(always)]
    fn has_first_roll(self, set: [u64; W], board: &Small) -> bool {
        set[0] >> board.first_landing() << (64 - board.rules.die_sides) != 0
    }

    #[inline(always)]
    fn write(self, set: [u64; W], _: &Small, level: &mut Level, index: usize) {
        for (words, word) in level.iter_mut().zip(set) {
            words[index] = word;
        }
    }
}

#[inline(always)]
fn all_a_roll_behind<const W: usize>(mut set: [u64; W], sides: u32) -> [u64; W] {
    for word in 0..W {
        set[word] = a_roll_behind(set[word], if word + 1 < W { set[word + 1] } else { 0 }, sides);
    }
    set
}

/// The squares of one word that are one to `sides` behind any in that word or the next.
#[inline(always)]
fn a_roll_behind(word: u64, next: u64, sides: u32) -> u64 {
    let mut behind = word >> 1;
    if sides == 6 {
        behind |= behind >> 1;
        behind |= behind >> 2 | behind >> 4;
    } else {
        let mut rolls = 1;
        while rolls < sides {
            let more = rolls.min(sides - rolls);
            (behind, rolls) = (behind | behind >> more, rolls + more);
        }
    }
    // The next word's lowest square reaches farthest back into this one, and negating sets every
    // bit from that square up.
    behind | (next | next.wrapping_neg()) << (64 - sides)
}
