//! Puts together the answer to a loaded board.

use super::{Answer, Detailed, Sink, Wanted, cost};
use crate::game::{Board, Route};
use crate::search::{Backwards, Solver};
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
        let moves_left = if wanted.moves_left { backwards.search(board) } else { &[] };
        let (moves, route) = if wanted.route {
            let route = solver.trace(board);
            (moves_of(route), route)
        } else {
            let known = moves.or(moves_left.get(board.start() as usize).copied());
            (known.unwrap_or_else(|| as_moves(solver.fewest_moves(board))), None)
        };
        let answer = Detailed { moves, route, moves_left, statistics };
        sink.push(id, Answer::Detailed(&answer));
        let searches = 1 + cost::TRACING * (u64::from(wanted.route) + u64::from(wanted.moves_left));
        (moves, searches * cost::search(board) + cost::writing(&answer))
    }
}

#[inline]
pub(super) fn moves_of(route: Option<Route<'_>>) -> i32 {
    route.map_or(-1, |route| route.rolls.len() as i32)
}

#[inline]
pub(super) fn as_moves(fewest: Option<u32>) -> i32 {
    fewest.map_or(-1, |moves| moves as i32)
}
