//! Routes and moves left, read from the levels of a search.
//!
//! The landings of level `k` are the squares that a roll can land on and then win within `k` more
//! moves. So each move of a route is the highest roll that lands in the next lower level. A position's
//! moves left are one more than the count of levels in which it is not yet winning.

use super::levels::Goal;
use super::small::{PLANES, Small};
use crate::game::{Course, Overshoot, Route};
use crate::search::outcome::{Details, GroupMoves, WIDTH, each};

/// A longer game is quicker to search with a queue. It also keeps each count within a byte.
pub(super) const MAX_LEVELS: usize = 100;

/// A set of squares for each board, with square `s` as bit `s`. It is indexed by word and then by
/// board, so that small boards use little cache. Words past a board's last square hold left-overs.
pub(super) type Level = [[u64; WIDTH]; PLANES];

/// It is aligned so that no vector is stored across two cache lines.
#[repr(align(64))]
struct MovesLeft([[i32; 64]; PLANES]);

pub(super) struct Trail {
    /// For routes.
    pub(super) landings: Vec<Level>,
    /// For moves left.
    pub(super) winning: Vec<Level>,
    /// How many levels each board was searched for.
    pub(super) levels: [u8; WIDTH],
    /// How many of those the first roll cannot land in.
    pub(super) levels_short: [u8; WIDTH],
    /// Each route is at the end of its row.
    rolls: [[u8; MAX_LEVELS]; WIDTH],
    moves_left: MovesLeft,
}

impl Trail {
    pub(super) fn new() -> Self {
        Self {
            landings: Vec::new(),
            winning: Vec::new(),
            levels: [0; _],
            levels_short: [0; _],
            rolls: [[0; _]; _],
            moves_left: MovesLeft([[0; _]; _]),
        }
    }

    #[inline(always)]
    pub(super) fn make_room(&mut self, level: usize, goal: Goal) {
        if goal.route && level == self.landings.len() {
            self.landings.push([[0; _]; _]);
        }
        if goal.moves_left && level == self.winning.len() {
            self.winning.push([[0; _]; _]);
        }
    }

    #[inline(always)]
    pub(super) fn fewest_moves(&self, searched: u32) -> GroupMoves {
        let mut found = [None; WIDTH];
        for index in each::<WIDTH>(searched) {
            found[index] = Some(self.moves(index).map_or(-1, |moves| moves as i32));
        }
        found
    }

    /// Finds the route of each board in `searched`. The boards take turns, as in the search.
    #[inline(always)]
    pub(super) fn play_routes(&mut self, boards: &[Small; WIDTH], searched: u32) {
        let (mut at, mut starting, mut longest) = ([0; WIDTH], [0; MAX_LEVELS + 1], 0);
        for index in each::<WIDTH>(searched) {
            let moves = self.moves(index).unwrap_or(0);
            at[index] = boards[index].rules.start();
            starting[moves] |= 1_u32 << index;
            longest = longest.max(moves);
        }
        let mut playing = 0;
        for level in (0..longest).rev() {
            playing |= starting[level + 1];
            let landings = &self.landings[level];
            for index in each::<WIDTH>(playing) {
                let (roll, landed_on) =
                    highest_roll(&boards[index], at[index], |word| landings[word][index]);
                self.rolls[index][MAX_LEVELS - 1 - level] = roll as u8;
                at[index] = boards[index].destination(landed_on);
            }
        }
    }

    #[inline(always)]
    pub(super) fn details<'a>(
        &'a mut self,
        index: usize,
        board: &'a Small,
        goal: Goal,
        count_bits: impl Fn(&mut [u8; 64], u64),
    ) -> Details<'a> {
        if goal.moves_left {
            self.count_moves_left(index, board, count_bits);
        }
        let moves = self.moves(index).filter(|_| goal.route);
        let rolls = moves.map(|moves| &self.rolls[index][MAX_LEVELS - moves..]);
        let positions = if goal.moves_left { board.squares + 1 } else { 0 };
        Details {
            route: rolls.map(|rolls| Route { rolls, course: board }),
            moves_left: &self.moves_left.0.as_flattened()[..positions],
        }
    }

    #[inline(always)]
    fn moves(&self, index: usize) -> Option<usize> {
        let short = self.levels_short[index];
        (short < self.levels[index]).then_some(usize::from(short) + 1)
    }

    #[inline(always)]
    fn count_moves_left(
        &mut self,
        index: usize,
        board: &Small,
        count_bits: impl Fn(&mut [u8; 64], u64),
    ) {
        let (levels, words) = (self.levels[index], board.plane_count());
        for (word, moves_left) in self.moves_left.0[..words].iter_mut().enumerate() {
            let mut levels_winning = [0; 64];
            for level in &self.winning[..usize::from(levels)] {
                count_bits(&mut levels_winning, level[word][index]);
            }
            for (moves, count) in moves_left.iter_mut().zip(levels_winning) {
                let narrow = if count == 0 { -1 } else { (levels + 1).wrapping_sub(count) as i8 };
                *moves = narrow.into();
            }
        }
        self.moves_left.0.as_flattened_mut()[board.squares] = 0;
    }
}

/// The highest roll from `at` that lands on a wanted square, and that square. `wanted` gives each word
/// of the set of wanted squares, and some roll must land in that set.
#[inline(always)]
fn highest_roll(board: &Small, at: u32, wanted: impl Fn(usize) -> u64) -> (u32, u32) {
    let (rules, last) = (board.rules, board.last_square());
    let from = |square: u32| {
        let word = |offset: usize| u128::from(wanted((square as usize / 64 + offset) % PLANES));
        ((word(1) << 64 | word(0)) >> (square % 64)) as u64
    };
    if rules.overshoot != Overshoot::Stay {
        for roll in (last - at + 1..rules.die_sides + 1).rev() {
            if let Some(square) = rules.landing(at, roll, last).filter(|&on| from(on) & 1 != 0) {
                return (roll, square);
            }
        }
    }
    let reach = rules.die_sides.min(last - at);
    let roll = reach - (from(at) << (63 - reach)).leading_zeros();
    (roll, at + roll)
}
