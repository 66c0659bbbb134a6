//! The searches behind every RPC and command.
//!
//! [`queue`] takes any board and any rules, and finds routes. [`backwards`] does the same for the
//! moves from every position. [`leaps`] visits only the jumps of long, sparse boards. The rest take
//! small boards many at a time: [`lookups`] and `pdep` for short games, and [`sweep`] for long ones.
//!
//! Each search takes [`Rules`](crate::Rules) apart field by field, so a new rule does not compile
//! until every search has considered it.

mod backwards;
mod leaps;
mod lookups;
mod outcome;
#[cfg(target_arch = "x86_64")]
mod pdep;
mod queue;
mod sweep;

use std::fmt;

use crate::game::{Board, Course, Move, Route};
use crate::vector::Backend;
pub(crate) use backwards::Backwards;
use leaps::Leaps;
pub(crate) use lookups::{Goal, SmallCells, WordsGroup};
pub(crate) use outcome::{Declined, Details, GroupMoves, WIDTH, require};
use queue::Queue;
pub(crate) use sweep::Sweep;
#[cfg(target_arch = "x86_64")]
pub(crate) use {lookups::Avx512Group, pdep::PdepGroup};

/// Finds shortest games. It keeps its working memory, so reuse one for many boards.
pub struct Solver {
    backend: Backend,
    queue: Queue,
    leaps: Leaps,
    rolls: Vec<u8>,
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
        Self { backend, queue: Queue::default(), leaps: Leaps::default(), rolls: Vec::new() }
    }

    /// The fewest moves that win, or `None` if the last square cannot be reached.
    pub fn fewest_moves(&mut self, board: &Board) -> Option<u32> {
        #[cfg(target_arch = "x86_64")]
        if let Backend::Avx2(avx2) | Backend::Avx512(avx2, _) = self.backend
            && let Ok(moves) = pdep::search_one(avx2, board)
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
        Some(self.trace(board)?.moves().collect())
    }

    pub(crate) fn trace<'a>(&'a mut self, board: &'a Board) -> Option<Route<'a>> {
        let moves = self.backend.specialize(
            #[inline(always)]
            |_| self.queue.search::<true>(board),
        )?;
        self.rolls.clear();
        self.rolls.resize(moves as usize, 0);
        for (roll, (from, to)) in self.rolls.iter_mut().rev().zip(self.queue.steps_backwards()) {
            *roll = board.highest_move(from, |end| end == to).roll as u8;
        }
        Some(Route { rolls: &self.rolls, course: board })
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
