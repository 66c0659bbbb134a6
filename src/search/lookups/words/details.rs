//! One board's route, and the moves left from each of its positions.
//!
//! A position's moves are the count of levels that it stays out of the winning set. A route then
//! takes, move by move, the highest roll that leaves one move fewer.

use super::Words;
use crate::game::{Course, Route};
use crate::search::lookups::levels::{MAX_SQUARES, Sets, Small};
use crate::search::outcome::{Declined, require};

/// A longer game is quicker to search with a queue. It also keeps each count within a byte.
const MAX_LEVELS: u32 = 100;

/// Each bit of the index, as a byte.
static SPREAD: [u64; 256] = {
    let (mut table, mut index) = ([0; 256], 0);
    while index < 256 * 8 {
        table[index / 8] |= (index as u64 >> 3 >> (index % 8) & 1) << (8 * (index % 8));
        index += 1;
    }
    table
};

pub(crate) struct Details<'a> {
    /// `None` if the board cannot be won.
    pub(crate) route: Option<Route<'a>>,
    /// Empty unless it was asked for.
    pub(crate) moves_left: &'a [i32],
}

#[derive(Default)]
pub(super) struct Tracer {
    rolls: Vec<u8>,
    moves_left: Vec<i32>,
}

impl Tracer {
    #[inline(always)]
    pub(super) fn trace<'a, const W: usize>(
        &'a mut self,
        sets: Words<W>,
        board: &'a Small,
        with_moves_left: bool,
    ) -> Result<Details<'a>, Declined> {
        let start = board.rules.start();
        let (mut winning, mut levels) = (sets.only(board.squares), 0);
        // Eight positions share each word, so one addition counts for all of them.
        let mut counts = [[0u64; 8]; W];
        while with_moves_left || winning[0] >> start & 1 == 0 {
            for (counts, word) in counts.iter_mut().zip(winning) {
                for (count, outside) in counts.iter_mut().zip((!word).to_le_bytes()) {
                    *count += SPREAD[usize::from(outside)];
                }
            }
            levels += 1;
            require(levels <= MAX_LEVELS)?;
            let behind = sets.a_roll_behind(sets.landings(&winning, board), board.rules.die_sides);
            let before = winning;
            winning = sets.union(before, behind);
            if sets.are_equal(before, winning) {
                break;
            }
        }
        let mut moves = [0; MAX_SQUARES + 1];
        for (bytes, count) in moves.as_chunks_mut().0.iter_mut().zip(counts.as_flattened()) {
            *bytes = count.to_le_bytes();
        }

        self.moves_left.clear();
        if with_moves_left {
            // The last level added nothing, so whatever it counted can never win.
            let or_none = |&moves: &u8| if moves == levels as u8 { -1 } else { moves.into() };
            self.moves_left.extend(moves[..=board.squares].iter().map(or_none));
        }
        let can_win = winning[0] >> start & 1 != 0;
        self.rolls.clear();
        let mut at = start;
        for left in (0..moves[start as usize] * u8::from(can_win)).rev() {
            let played = board.highest_move(at, |end| moves[end as usize % moves.len()] == left);
            self.rolls.push(played.roll as u8);
            at = played.ended_on;
        }
        let route = can_win.then_some(Route { rolls: &self.rolls, course: board });
        Ok(Details { route, moves_left: &self.moves_left })
    }
}
