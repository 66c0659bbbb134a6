//! Breadth-first search of small boards, a whole level at a time and with no branch inside one.
//!
//! It runs backwards. `winning` is the set of squares from which some number of moves wins. One
//! more move wins from the squares within a roll behind any square that lands a piece in that set.
//! Going forwards, each jump would set a bit at its target, one by one. Going backwards, each
//! square only reads the bit of the square that it leads to, and one shuffle reads many at once.
//! A plain square leads to itself, so the jumps need no list and have no limit.
//!
//! A level is one long chain of steps, so boards take turns, and the processor overlaps them.

use super::small::{Order, Small};
use super::trail::{Level, MAX_LEVELS, Trail};
use crate::search::outcome::{Details, GroupMoves, WIDTH, each};

/// What the search needs from a vector unit. Each unit lays a set's squares out as suits it.
pub(super) trait Sets: Copy {
    type Set: Copy;

    fn only(self, square: usize) -> Self::Set;

    fn union(self, one: Self::Set, other: Self::Set) -> Self::Set;

    fn are_equal(self, one: Self::Set, other: Self::Set) -> bool;

    /// The squares that land a piece in `set`.
    fn landings(self, set: &Self::Set, board: &Small) -> Self::Set;

    /// The squares that are one to `sides` behind any in `set`.
    fn a_roll_behind(self, set: Self::Set, sides: u32) -> Self::Set;

    /// Whether the first roll can land on a square of `set`.
    fn has_first_roll(self, set: Self::Set, board: &Small) -> bool;

    /// Writes the words that `board` uses, as the set at `index`.
    fn write(self, set: Self::Set, board: &Small, level: &mut Level, index: usize);
}

/// What a search must find besides the fewest moves.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Goal {
    pub(crate) route: bool,
    pub(crate) moves_left: bool,
}

impl Goal {
    pub(crate) const MOVES: Self = Self { route: false, moves_left: false };

    #[inline(always)]
    pub(crate) fn and(self, other: Self) -> Self {
        Self { route: self.route | other.route, moves_left: self.moves_left | other.moves_left }
    }
}

/// Boards that are searched together.
pub(super) struct Lineup {
    pub(super) boards: [Small; WIDTH],
    /// A bit for each board that is loaded and waits for the search.
    pub(super) taken: u32,
    trail: Trail,
}

impl Lineup {
    pub(super) fn new(order: Order) -> Self {
        let boards = std::array::from_fn(|_| Small::empty(order));
        Self { boards, taken: 0, trail: Trail::new() }
    }

    /// Searches the boards that are taken, and frees their places.
    #[inline(always)]
    pub(super) fn search<S: Sets>(&mut self, sets: S, goal: Goal) -> GroupMoves {
        let (waiting, mut winning) = (std::mem::take(&mut self.taken), [sets.only(0); WIDTH]);
        for index in each::<WIDTH>(waiting) {
            winning[index] = sets.only(self.boards[index].squares);
        }
        match goal {
            Goal::MOVES => self.fewest_moves(sets, waiting, &mut winning),
            _ => self.trace(sets, waiting, &mut winning, goal),
        }
    }

    /// For a board that the last search answered, with a goal that includes what is asked here.
    /// `count_bits` adds 1 to each of 64 counts whose bit is set in a word.
    #[inline(always)]
    pub(super) fn details(
        &mut self,
        index: usize,
        goal: Goal,
        count_bits: impl Fn(&mut [u8; 64], u64),
    ) -> Details<'_> {
        self.trail.details(index, &self.boards[index], goal, count_bits)
    }

    #[inline(always)]
    fn fewest_moves<S: Sets>(
        &self,
        sets: S,
        mut waiting: u32,
        winning: &mut [S::Set; WIDTH],
    ) -> GroupMoves {
        let (mut found, mut moves) = ([None; WIDTH], 0);
        while waiting != 0 {
            moves += 1;
            for index in each::<WIDTH>(waiting) {
                let (board, before) = (&self.boards[index], winning[index]);
                let is_won = sets.has_first_roll(step(sets, board, &mut winning[index]), board);
                (found[index], waiting) = (Some(moves), waiting ^ u32::from(is_won) << index);
                // Few games cannot be won, so they are looked for only now and then.
                if moves % 8 == 0 && sets.are_equal(before, winning[index]) & !is_won {
                    (found[index], waiting) = (Some(-1), waiting ^ 1 << index);
                }
            }
        }
        found
    }

    /// The same search, but it leaves a trail. For the moves left it goes on until no square is new.
    #[inline(always)]
    fn trace<S: Sets>(
        &mut self,
        sets: S,
        taken: u32,
        winning: &mut [S::Set; WIDTH],
        goal: Goal,
    ) -> GroupMoves {
        let (Self { boards, trail, .. }, mut waiting, mut level) = (self, taken, 0);
        trail.levels_short = [0; WIDTH];
        while waiting != 0 && level < MAX_LEVELS {
            trail.make_room(level, goal);
            for index in each::<WIDTH>(waiting) {
                let (board, before) = (&boards[index], winning[index]);
                let landings = step(sets, board, &mut winning[index]);
                if goal.route {
                    sets.write(landings, board, &mut trail.landings[level], index);
                }
                if goal.moves_left {
                    sets.write(winning[index], board, &mut trail.winning[level], index);
                }
                let is_won = sets.has_first_roll(landings, board);
                trail.levels_short[index] += u8::from(!is_won);
                trail.levels[index] = level as u8 + 1;
                let is_done = is_won & !goal.moves_left | sets.are_equal(before, winning[index]);
                waiting ^= u32::from(is_done) << index;
            }
            level += 1;
        }
        if goal.route {
            trail.play_routes(boards, taken & !waiting);
        }
        trail.fewest_moves(taken & !waiting)
    }
}

/// Adds the squares from which one more move wins. Returns the squares that such a move lands on.
#[inline(always)]
fn step<S: Sets>(sets: S, board: &Small, winning: &mut S::Set) -> S::Set {
    let landings = sets.landings(winning, board);
    *winning = sets.union(*winning, sets.a_roll_behind(landings, board.rules.die_sides));
    landings
}
