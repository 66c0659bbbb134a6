//! The searches behind every RPC and command.
//!
//! [`queue`] takes any board and any rules, and finds routes. [`leaps`] visits only the jumps
//! of long, sparse boards, and [`sweep`] takes small ones many at a time. A vector back end
//! may also search one small board in its registers.

mod group;
mod leaps;
mod queue;
mod sweep;

use std::fmt;

use crate::game::{Board, Move};
use crate::vector::Backend;
pub(crate) use group::Group;
use leaps::Leaps;
use queue::Queue;
pub(crate) use sweep::Sweep;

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
        if let Some(moves) = self.backend.search_small(board) {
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
        let mut route: Vec<Move> = self.route_backwards(board)?.1.collect();
        route.reverse();
        Some(route)
    }

    /// The count of [`Self::route`]'s moves, and the moves from last to first, so that they can
    /// be measured unbuilt.
    pub(crate) fn route_backwards<'a>(
        &'a mut self,
        board: &'a Board,
    ) -> Option<(u32, impl Iterator<Item = Move> + Clone + 'a)> {
        let moves = self.backend.specialize(
            #[inline(always)]
            |_| self.queue.search::<true>(board),
        )?;
        let backwards = self.queue.steps_backwards().filter_map(|(from, to)| {
            let rolls = (1..=board.rules().die_sides).rev();
            rolls.map(|roll| board.play(from, roll)).find(|played| played.ended_on == to)
        });
        Some((moves, backwards))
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
