//! The searches behind every RPC and command.
//!
//! [`queue`] takes any board and any rules, and finds routes. [`leaps`] visits only the jumps
//! of long, sparse boards. [`sweep`], `avx2` and `avx512` take small boards many at a time.
//!
//! Each search takes [`Rules`](crate::Rules) apart field by field, so a new rule does not compile
//! until every search has considered it.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod leaps;
mod outcome;
mod queue;
mod sweep;

use std::fmt;

use crate::game::{Board, Move};
use crate::vector::Backend;
use leaps::Leaps;
pub(crate) use outcome::{Declined, GroupMoves, WIDTH, require};
use queue::Queue;
pub(crate) use sweep::Sweep;
#[cfg(target_arch = "x86_64")]
pub(crate) use {avx2::Avx2Group, avx512::Avx512Group};

/// Finds shortest games. It keeps its working memory, so reuse one for many boards.
pub struct Solver {
    backend: Backend,
    queue: Queue,
    leaps: Leaps,
}

impl Solver {
    /// A solver that uses the fastest instructions that the processor has.
    pub fn new() -> Self {
        Self::with_backend(Backend::detect())
    }

    /// A solver that uses only what every processor of its kind has. Its answers are the same.
    pub fn portable() -> Self {
        Self::with_backend(Backend::Portable)
    }

    pub(crate) fn with_backend(backend: Backend) -> Self {
        Self { backend, queue: Queue::default(), leaps: Leaps::default() }
    }

    /// The fewest moves that win, or `None` if the last square cannot be reached.
    pub fn fewest_moves(&mut self, board: &Board) -> Option<u32> {
        #[cfg(target_arch = "x86_64")]
        if let Backend::Avx2(avx2) | Backend::Avx512(avx2, _) = self.backend
            && let Ok(moves) = avx2::search_one(avx2, board)
        {
            return moves.try_into().ok();
        }
        self.backend.specialize(
            #[inline(always)]
            |_| {
                if let Ok(moves) = self.leaps.search(board) {
                    return moves;
                }
                self.queue.search::<false>(board)
            },
        )
    }

    /// A shortest game, or `None` if there is none. Of several, it is the one with the highest
    /// first roll, then the highest second roll, and so on.
    pub fn route(&mut self, board: &Board) -> Option<Vec<Move>> {
        let mut moves: Vec<Move> = self.trace(board)?.backwards().collect();
        moves.reverse();
        Some(moves)
    }

    pub(crate) fn trace<'a>(&'a mut self, board: &'a Board) -> Option<Route<'a>> {
        let moves = self.backend.specialize(
            #[inline(always)]
            |_| self.queue.search::<true>(board),
        )?;
        Some(Route { moves, board, queue: &self.queue })
    }
}

/// A shortest game that has been found but not written out, so that its size can be checked first.
#[derive(Clone, Copy)]
pub(crate) struct Route<'a> {
    pub(crate) moves: u32,
    board: &'a Board,
    queue: &'a Queue,
}

impl Route<'_> {
    /// From the last move to the first.
    pub(crate) fn backwards(self) -> impl Iterator<Item = Move> {
        self.queue.steps_backwards().filter_map(move |(from, to)| {
            let rolls = (1..=self.board.rules().die_sides).rev();
            rolls.map(|roll| self.board.play(from, roll)).find(|played| played.ended_on == to)
        })
    }
}

impl Default for Solver {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Solver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Solver").field("backend", &self.backend).finish_non_exhaustive()
    }
}
