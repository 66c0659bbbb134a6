//! Small boards that are solved together, each by the search that should be quicker for it.

use super::Sweep;
use crate::game::Rules;
use crate::vector::{Backend, SmallBoards, WIDTH};

/// A caller offers each board to [`Self::in_registers`], and if that declines, to the sweep.
pub(crate) struct Group {
    small: Option<SmallBoards>,
    pub(crate) sweep: Sweep,
    /// Of the last group. Boards that come together are mostly alike.
    were_long: bool,
}

impl Group {
    pub(crate) fn new(backend: Backend) -> Self {
        Self { small: backend.small_boards(), sweep: Sweep::new(), were_long: false }
    }

    /// Whether either search may take such a board.
    #[inline(always)]
    pub(crate) fn suits(squares: u32, rules: Rules) -> bool {
        Sweep::takes(squares, rules)
    }

    #[inline(always)]
    pub(crate) fn in_registers(&mut self) -> Option<&mut SmallBoards> {
        self.small.as_mut().filter(|_| !self.were_long)
    }

    /// Each board's fewest moves or -1, or `None` where it must be solved alone. Leaves it empty.
    #[inline(always)]
    pub(crate) fn solve(&mut self) -> [Option<i32>; WIDTH] {
        let mut found = self.small.as_mut().map_or([None; WIDTH], |small| small.solve());
        if !self.sweep.is_empty() {
            for (found, swept) in found.iter_mut().zip(self.sweep.solve()) {
                *found = found.or(swept.map(i32::from));
            }
        }
        let most_moves = self.small.as_ref().map_or(0, SmallBoards::most_moves);
        let excess = found.iter().flatten().map(|moves| moves - most_moves);
        self.were_long = excess.sum::<i32>() > 0;
        found
    }
}
