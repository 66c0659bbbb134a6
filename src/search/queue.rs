//! Breadth-first search for any size and any rules.
//!
//! The set that is tracked is the squares *landed on*, not those stood on: a square reached by
//! a jump may still be landed on later, and its own jump is then taken. From each queued
//! position, one mask gives the landings that are new. Each new jump queues its target, but of
//! the plain squares only the farthest is queued, because it reaches all that nearer ones do.
//!
//! Higher rolls are queued first, so the first game found is the one the tie-break asks for.

use crate::game::{Bitmap, Board, MAX_DIE_SIDES};

#[derive(Default)]
pub(super) struct Queue {
    landed: Bitmap,
    /// Positions in the order found. Each landing adds at most one, which bounds it.
    positions: Vec<u32>,
    /// When tracing, the index in `positions` that each entry was reached from.
    parents: Vec<u32>,
}

impl Queue {
    /// The fewest moves. With `TRACE`, [`Self::steps_backwards`] then gives the game.
    #[inline(always)]
    pub(super) fn search<const TRACE: bool>(&mut self, board: &Board) -> Option<u32> {
        // As a local, the queue's pointers and lengths can stay in registers.
        let mut queue = std::mem::take(self);
        // A constant lets the compiler drop the loop over windows for the usual die.
        let moves = match board.rules().die_sides {
            6 => queue.search_with::<TRACE>(board, 6),
            sides => queue.search_with::<TRACE>(board, sides),
        };
        *self = queue;
        moves
    }

    #[inline(always)]
    fn search_with<const TRACE: bool>(&mut self, board: &Board, sides: u32) -> Option<u32> {
        let last = board.squares();
        self.landed.reset(last);
        self.positions.clear();
        self.parents.clear();
        if self.push::<TRACE>(board.start(), 0) == last {
            return Some(0);
        }
        // Positions within a roll of the end, by distance: many jumps may lead to each.
        let mut near_end_done = [false; MAX_DIE_SIDES as usize + 1];
        let (mut moves, mut head) = (0, 0);
        while head < self.positions.len() {
            moves += 1;
            let level = head..self.positions.len();
            head = level.end;
            for index in level {
                let at = self.positions[index];
                let won = if at + sides < last {
                    self.roll_from::<TRACE>(board, index, at, sides)
                } else {
                    !std::mem::replace(&mut near_end_done[(last - at) as usize], true)
                        && self.roll_near_end::<TRACE>(board, index, at)
                };
                if won {
                    return Some(moves);
                }
            }
        }
        None
    }

    /// Queues what follows a position too far back to land on the last square. True on a win.
    #[inline(always)]
    fn roll_from<const TRACE: bool>(
        &mut self,
        board: &Board,
        parent: usize,
        at: u32,
        sides: u32,
    ) -> bool {
        for window in (0..sides.div_ceil(32)).rev() {
            let (base, width) = (at + 32 * window, (sides - 32 * window).min(32));
            let new = self.landed.insert_after(base, u32::MAX >> (32 - width));
            let jumps = new & board.jump_table().sources().after(base);
            if jumps == 0 {
                if let Some(farthest) = new.checked_ilog2() {
                    self.push::<TRACE>(base + farthest + 1, parent);
                }
                continue;
            }
            let farthest_plain = (new & !jumps).checked_ilog2().map_or(0, |bit| 1 << bit);
            let mut chosen = jumps | farthest_plain;
            while let Some(bit) = chosen.checked_ilog2() {
                chosen ^= 1 << bit;
                let square = base + bit + 1;
                let to = std::hint::select_unpredictable(
                    jumps >> bit & 1 != 0,
                    board.jump_table().target(square),
                    square,
                );
                if self.push::<TRACE>(to, parent) == board.squares() {
                    return true;
                }
            }
        }
        false
    }

    /// Goes roll by roll, since the overshoot rule may apply. True on a win.
    #[inline(always)]
    fn roll_near_end<const TRACE: bool>(&mut self, board: &Board, parent: usize, at: u32) -> bool {
        let landings =
            (1..=board.rules().die_sides).rev().filter_map(|roll| board.landing(at, roll));
        for square in landings {
            if self.landed.insert(square)
                && self.push::<TRACE>(board.destination(square), parent) == board.squares()
            {
                return true;
            }
        }
        false
    }

    #[inline(always)]
    fn push<const TRACE: bool>(&mut self, position: u32, parent: usize) -> u32 {
        self.positions.push(position);
        if TRACE {
            self.parents.push(parent as u32);
        }
        position
    }

    /// After a traced win: each move's `(from, to)` positions, from the last move to the first.
    pub(super) fn steps_backwards(&self) -> impl Iterator<Item = (u32, u32)> + Clone + '_ {
        let parent = |index: usize| self.parents[index] as usize;
        std::iter::successors(Some(self.positions.len() - 1), move |&index| Some(parent(index)))
            .take_while(|&index| index != 0)
            .map(move |index| (self.positions[parent(index)], self.positions[index]))
    }
}
