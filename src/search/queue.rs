//! Breadth-first search for any size and any rules.
//!
//! The set that is tracked is the squares *landed on*, not those stood on: a square reached by
//! a jump may still be landed on later, and its own jump is then taken. From each queued
//! position, one mask gives the landings that are new. Each new jump queues its target, but of
//! the plain squares only the farthest is queued, because it reaches all that nearer ones do.
//!
//! Higher rolls are queued first, so the first game found is the one the tie-break asks for.

use std::hint::select_unpredictable;

use crate::game::{Bitmap, Board, MAX_DIE_SIDES, Rules};
use crate::vector::prefetch;

/// A frontier wider than this may lie all over a board that is larger than the cache.
const WIDE_FRONTIER: usize = 2048;

#[derive(Default)]
pub(super) struct Queue {
    landed: Bitmap,
    /// Positions in the order found, then room for more. Each landing adds at most one.
    positions: Vec<u32>,
    /// When tracing, the index in `positions` that each entry was reached from.
    parents: Vec<u32>,
}

impl Queue {
    /// The fewest moves. With `TRACE`, [`Self::steps_backwards`] then gives the game.
    #[inline(always)]
    pub(super) fn search<const TRACE: bool>(&mut self, board: &Board) -> Option<u32> {
        // The board knows its start and where an overshoot lands, and has shortened its chains.
        let Rules { die_sides, start_off_board: _, overshoot: _, chain_jumps: _ } = board.rules();
        // A constant lets the compiler drop the loop over windows for the usual die.
        match die_sides {
            6 => self.search_with::<TRACE>(board, 6),
            sides => self.search_with::<TRACE>(board, sides),
        }
    }

    #[inline(always)]
    fn search_with<const TRACE: bool>(&mut self, board: &Board, sides: u32) -> Option<u32> {
        let last = board.squares();
        self.landed.reset(last);
        if self.positions.len() < last as usize + 2 {
            // Unlike `resize`, this leaves the pages untouched until they are needed.
            self.positions = vec![0; last as usize + 2];
        }
        self.parents.clear();
        self.parents.reserve_exact(if TRACE { last as usize + 2 } else { 0 });
        let mut search = Search::<TRACE> {
            board,
            landed: &mut self.landed,
            positions: &mut self.positions,
            queued: 0,
            parents: &mut self.parents,
        };
        if search.push(board.start(), 0) {
            return Some(0);
        }
        // Positions within a roll of the end, by distance: many jumps may lead to each.
        let mut near_end_done = [false; MAX_DIE_SIDES as usize + 1];
        let (mut moves, mut index, mut level_end) = (0, 0, 0);
        while index < search.queued {
            // Levels are often a few entries each, too irregular for a loop of their own.
            moves += u32::from(index == level_end);
            level_end = select_unpredictable(index == level_end, search.queued, level_end);
            if search.queued - index > WIDE_FRONTIER {
                search.prefetch(search.positions[index + 16]);
            }
            let at = search.positions[index];
            let won = if at + sides < last {
                search.roll_from(index, at, sides)
            } else {
                !std::mem::replace(&mut near_end_done[(last - at) as usize], true)
                    && search.roll_near_end(index, at)
            };
            if won {
                return Some(moves);
            }
            index += 1;
        }
        None
    }

    /// After a traced win: each move's `(from, to)` positions, from the last move to the first.
    pub(super) fn steps_backwards(&self) -> impl Iterator<Item = (u32, u32)> + '_ {
        let parent = |index: usize| self.parents[index] as usize;
        std::iter::successors(Some(self.parents.len() - 1), move |&index| Some(parent(index)))
            .take_while(|&index| index != 0)
            .map(move |index| (self.positions[parent(index)], self.positions[index]))
    }
}

/// One search's view of the queue. Its methods return whether the game is won.
struct Search<'a, const TRACE: bool> {
    board: &'a Board,
    landed: &'a mut Bitmap,
    positions: &'a mut [u32],
    queued: usize,
    parents: &'a mut Vec<u32>,
}

impl<const TRACE: bool> Search<'_, TRACE> {
    /// Queues what follows a position too far back to land on the last square.
    #[inline(always)]
    fn roll_from(&mut self, parent: usize, at: u32, sides: u32) -> bool {
        for window in (0..sides.div_ceil(32)).rev() {
            let (base, width) = (at + 32 * window, (sides - 32 * window).min(32));
            let new = self.landed.insert_after(base, width);
            let jumps = new & self.board.jump_table().sources().after(base);
            let plain = new ^ jumps;
            if jumps == 0 && plain >> (width - 1) != 0 {
                self.push(base + width, parent);
                continue;
            }
            // A piece that creeps on a square at a time has only one new landing. Guessing so lets
            // the processor fetch that jump's target before it has seen the masks.
            let won = match new == 1 << (width - 1) {
                true => self.push(self.board.jump_table().target(base + width), parent),
                false => self.push_window(parent, base, plain, jumps),
            };
            if won {
                return true;
            }
        }
        false
    }

    /// Queues the farthest of a window's new plain squares, and the targets of its new jumps.
    #[inline(always)]
    fn push_window(&mut self, parent: usize, base: u32, plain: u32, mut jumps: u32) -> bool {
        let table = self.board.jump_table();
        // Counting from the window's start need not wait to learn which jumps are new.
        let (targets, sources) =
            (&table.targets()[table.rank(base + 1)..], table.sources().after(base));
        let target = |lower_bits: u32| targets[(sources & lower_bits).count_ones() as usize];
        if TRACE {
            let mut chosen = jumps | plain.checked_ilog2().map_or(0, |farthest| 1 << farthest);
            while let Some(bit) = chosen.checked_ilog2() {
                chosen ^= 1 << bit;
                if self.push(
                    if jumps >> bit & 1 != 0 { target((1 << bit) - 1) } else { base + bit + 1 },
                    parent,
                ) {
                    return true;
                }
            }
            return false;
        }
        // Without a route the order is free, which saves a branch that cannot be predicted.
        self.positions[self.queued] = base + u32::BITS - plain.leading_zeros();
        self.queued += usize::from(plain != 0);
        let mut previous = 0;
        while jumps != 0 {
            let position = target(!jumps & (jumps - 1));
            if self.push(position, parent) {
                return true;
            }
            // A wall of snakes often has one target, which needs only one place in the queue.
            self.queued -= usize::from(std::mem::replace(&mut previous, position) == position);
            jumps &= jumps - 1;
        }
        false
    }

    /// Goes roll by roll, since the overshoot rule may apply.
    #[inline(always)]
    fn roll_near_end(&mut self, parent: usize, at: u32) -> bool {
        for roll in (1..=self.board.rules().die_sides).rev() {
            if let Some(square) = self.board.landing(at, roll)
                && self.landed.insert_after(square - 1, 1) != 0
                && self.push(self.board.destination(square), parent)
            {
                return true;
            }
        }
        false
    }

    #[inline(always)]
    fn prefetch(&self, position: u32) {
        let jumps = self.board.jump_table();
        for table in [self.landed.words(), jumps.sources().words(), jumps.ranks()] {
            prefetch(table, position as usize / 32);
        }
    }

    #[inline(always)]
    fn push(&mut self, position: u32, parent: usize) -> bool {
        self.positions[self.queued] = position;
        self.queued += 1;
        if TRACE {
            self.parents.push(parent as u32);
        }
        position == self.board.squares()
    }
}
