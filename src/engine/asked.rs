//! Puts together the answer to a loaded board.

use super::{Answer, Detailed, Sink, Wanted, cost};
use crate::game::Board;
use crate::search::{Backwards, Details, Solver};
use crate::statistics::Statistics;

/// A loaded board that asks for more than its moves, which may be known already.
pub(super) struct Asked<'a> {
    pub(super) id: &'a str,
    pub(super) board: &'a Board,
    pub(super) wanted: Wanted,
    pub(super) moves: Option<i32>,
}

impl Asked<'_> {
    /// Returns the moves and the work.
    pub(super) fn answer(
        self,
        solver: &mut Solver,
        backwards: &mut Backwards,
        statistics: Option<&Statistics>,
        sink: &mut impl Sink,
    ) -> (i32, u64) {
        let Self { id, board, wanted, moves } = self;
        let (moves, route, moves_left) = if wanted.moves_left {
            let Details { route, moves_left } = backwards.search(board, wanted.route);
            (moves_left[board.start() as usize], route, moves_left)
        } else if wanted.route {
            let route = solver.trace(board);
            (route.map_or(-1, |route| route.rolls.len() as i32), route, &[][..])
        } else {
            (moves.unwrap_or_else(|| as_moves(solver.fewest_moves(board))), None, &[][..])
        };
        let answer = Detailed { moves, route, moves_left, statistics };
        sink.push(id, Answer::Detailed(&answer));
        let searches = if wanted.route || wanted.moves_left { cost::TRACING } else { 1 };
        (moves, searches * cost::search(board))
    }
}

#[inline]
pub(super) fn as_moves(fewest: Option<u32>) -> i32 {
    fewest.map_or(-1, |moves| moves as i32)
}
