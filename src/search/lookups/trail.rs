//! Routes and moves left, read from the levels of a search.
//!
//! Level `k` holds the squares that a roll can land on and then win within `k` more moves. So each
//! move of a route is the highest roll that lands in the next lower level. A position's moves left
//! are one more than the count of levels that none of its rolls can land in.

use super::small::{PLANES, Small};
use crate::game::{Course, Overshoot, Route};
use crate::search::outcome::{Details, GroupMoves, WIDTH, each};
use crate::vector::Backend;

/// A longer game is quicker to search with a queue. It also keeps each count within a byte.
pub(super) const MAX_LEVELS: usize = 100;

/// Square `s` is bit `s`. The words past a board's last square hold left-overs.
type Squares = [u64; PLANES];

pub(super) struct Trail {
    /// By level, and then by board.
    pub(super) landings: Vec<[Squares; WIDTH]>,
    /// How many levels each board was searched for.
    pub(super) levels: [u8; WIDTH],
    /// How many of those the first roll cannot land in.
    pub(super) levels_short: [u8; WIDTH],
    /// Each route is at the end of its row.
    rolls: [[u8; MAX_LEVELS]; WIDTH],
    moves_left: [[i32; 64]; PLANES],
}

impl Trail {
    pub(super) fn new() -> Self {
        Self {
            landings: Vec::new(),
            levels: [0; _],
            levels_short: [0; _],
            rolls: [[0; _]; _],
            moves_left: [[0; _]; _],
        }
    }

    #[inline(always)]
    pub(super) fn make_room(&mut self, level: usize) {
        if level == self.landings.len() {
            self.landings.push([[0; _]; _]);
        }
    }

    /// Finds the route of each board in `searched`. The boards take turns, as in the search.
    #[inline(always)]
    pub(super) fn play_routes(&mut self, boards: &[Small; WIDTH], searched: u32) -> GroupMoves {
        let (mut found, mut at) = ([None; WIDTH], [0; WIDTH]);
        let (mut starting, mut longest) = ([0; MAX_LEVELS + 1], 0);
        for index in each::<WIDTH>(searched) {
            let moves = self.moves(index);
            found[index] = Some(moves.map_or(-1, |moves| moves as i32));
            at[index] = boards[index].rules.start();
            starting[moves.unwrap_or(0)] |= 1_u32 << index;
            longest = longest.max(moves.unwrap_or(0));
        }
        let mut playing = 0;
        for level in (0..longest).rev() {
            playing |= starting[level + 1];
            let landings = &self.landings[level];
            for index in each::<WIDTH>(playing) {
                let (roll, landed_on) = highest_roll(&boards[index], at[index], &landings[index]);
                self.rolls[index][MAX_LEVELS - 1 - level] = roll as u8;
                at[index] = boards[index].destination(landed_on);
            }
        }
        found
    }

    #[inline(always)]
    pub(super) fn details<'a>(
        &'a mut self,
        index: usize,
        board: &'a Small,
        with_moves_left: bool,
        backend: Backend,
    ) -> Details<'a> {
        if with_moves_left {
            self.count_moves_left(index, board, backend);
        }
        let rolls = self.moves(index).map(|moves| &self.rolls[index][MAX_LEVELS - moves..]);
        let positions = if with_moves_left { board.squares + 1 } else { 0 };
        Details {
            route: rolls.map(|rolls| Route { rolls, course: board }),
            moves_left: &self.moves_left.as_flattened()[..positions],
        }
    }

    #[inline(always)]
    fn moves(&self, index: usize) -> Option<usize> {
        let short = self.levels_short[index];
        (short < self.levels[index]).then_some(usize::from(short) + 1)
    }

    #[inline(always)]
    fn count_moves_left(&mut self, index: usize, board: &Small, backend: Backend) {
        let (levels, words) = (self.levels[index], board.plane_count());
        for (word, moves_left) in self.moves_left[..words].iter_mut().enumerate() {
            let mut within_reach = [0; 64];
            for level in &self.landings[..usize::from(levels)] {
                let next = if word + 1 < words { level[index][word + 1] } else { 0 };
                let behind = a_roll_behind(level[index][word], next, board.rules.die_sides);
                backend.count_bits(&mut within_reach, behind);
            }
            for (moves, count) in moves_left.iter_mut().zip(within_reach) {
                let narrow = if count == 0 { -1 } else { (levels + 1).wrapping_sub(count) as i8 };
                *moves = narrow.into();
            }
        }
        self.moves_left.as_flattened_mut()[board.squares] = 0;
    }
}

/// The highest roll from `at` that lands on one of `wanted`, and where it lands. One must.
#[inline(always)]
fn highest_roll(board: &Small, at: u32, wanted: &Squares) -> (u32, u32) {
    let (rules, last) = (board.rules, board.last_square());
    let from = |square: u32| {
        let word = |offset: usize| u128::from(wanted[(square as usize / 64 + offset) % PLANES]);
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

/// The squares of one word that are one to `sides` behind any in that word or the next.
#[inline(always)]
pub(super) fn a_roll_behind(word: u64, next: u64, sides: u32) -> u64 {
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
