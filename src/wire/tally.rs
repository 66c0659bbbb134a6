//! Boards by how they fared.

use crate::proto::board_error::Code;

/// The solved boards, the unreachable ones, and then the bad ones by their codes in the schema.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tally(pub(crate) [usize; 6]);

impl Tally {
    #[inline(always)]
    pub(crate) fn add_answered(&mut self, moves: i32) {
        self.0[usize::from(moves < 0)] += 1;
    }

    pub(crate) fn add_refused(&mut self, code: Code) {
        self.0[1 + code as usize] += 1;
    }
}
