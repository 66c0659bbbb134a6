//! Breadth-first search of small boards, a whole level at a time and with no branch inside one.
//!
//! It runs backwards. `winning` is the set of squares from which some number of moves wins. One
//! more move wins from the squares within a roll behind any square that lands a piece in that set.
//! Going forwards, each jump would set a bit at its target, one by one. Going backwards, each
//! square only reads the bit of the square that it leads to, and one shuffle reads many at once.
//! A plain square leads to itself, so the jumps need no list and have no limit.
//!
//! A level is one long chain of steps, so boards take turns, and the processor overlaps them.

use crate::game::{Overshoot, Rules};
use crate::search::outcome::{Declined, GroupMoves, WIDTH, each, require};

pub(super) const PLANES: usize = 8;
pub(super) const MAX_SQUARES: usize = 64 * PLANES - 1;
const MAX_SIDES: u32 = 32;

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
}

/// A board, loaded for one kind of [`Sets`].
#[repr(C, align(64))]
pub(super) struct Small {
    pub(super) planes: [Plane; PLANES],
    pub(super) squares: usize,
    pub(super) rules: Rules,
}

/// Where in a set to find the square that each of 64 leads to.
#[derive(Clone, Copy)]
pub(super) struct Plane {
    pub(super) bytes: [u8; 64],
    pub(super) bits: [u8; 64],
}

/// The fewest moves, or -1, for the boards whose bits are set in `waiting`.
#[inline(always)]
pub(super) fn fewest_moves<S: Sets>(
    sets: S,
    boards: &[Small; WIDTH],
    mut waiting: u32,
) -> GroupMoves {
    let mut winning = [sets.only(0); WIDTH];
    for index in each::<WIDTH>(waiting) {
        winning[index] = sets.only(boards[index].squares);
    }
    let (mut found, mut moves) = ([None; WIDTH], 0);
    while waiting != 0 {
        moves += 1;
        for index in each::<WIDTH>(waiting) {
            let (board, before) = (&boards[index], winning[index]);
            let landings = sets.landings(&winning[index], board);
            winning[index] =
                sets.union(before, sets.a_roll_behind(landings, board.rules.die_sides));
            let is_won = sets.has_first_roll(landings, board);
            (found[index], waiting) = (Some(moves), waiting ^ u32::from(is_won) << index);
            // Few games cannot be won, so they are looked for only now and then.
            if moves % 8 == 0 && sets.are_equal(before, winning[index]) & !is_won {
                (found[index], waiting) = (Some(-1), waiting ^ 1 << index);
            }
        }
    }
    found
}

impl Small {
    pub(super) fn empty() -> Self {
        Self { planes: [Plane::NOWHERE; _], squares: 0, rules: Rules::default() }
    }

    /// Declines a game that the search does not know. The planes are left for a loader to fill. It
    /// must shorten any chains, and decline bouncing if the last square has a jump.
    #[inline(always)]
    pub(super) fn reset(&mut self, squares: u32, rules: Rules) -> Result<(), Declined> {
        let Rules { die_sides, start_off_board: _, overshoot, chain_jumps: _ } = rules;
        (self.squares, self.rules) = (squares as usize, rules);
        require((2..=MAX_SQUARES).contains(&self.squares) && (1..=MAX_SIDES).contains(&die_sides))?;
        match overshoot {
            Overshoot::Stay | Overshoot::Win => Ok(()),
            // A roll that bounces could have won instead, unless the last square has a jump.
            Overshoot::Bounce => require(die_sides <= squares),
        }
    }

    /// How many planes are in use.
    #[inline(always)]
    pub(super) fn plane_count(&self) -> usize {
        self.squares / 64 % PLANES + 1
    }

    #[inline(always)]
    pub(super) fn planes(&mut self) -> &mut [Plane] {
        let count = self.plane_count();
        &mut self.planes[..count]
    }

    /// The first square that the first roll can land on.
    #[inline(always)]
    pub(super) fn first_landing(&self) -> u32 {
        self.rules.start() + 1
    }
}

impl Plane {
    /// Its squares lead into no set.
    pub(super) const NOWHERE: Self = Self { bytes: [0; _], bits: [0; _] };
}
