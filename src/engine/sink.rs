//! Where the engine's answers go.

use crate::game::Fault;
use crate::search::Route;
use crate::statistics::Statistics;

pub(crate) trait Sink {
    fn push(&mut self, id: &str, answer: Answer<'_>);
}

/// Moves are -1 if the board cannot be won, and there is then no route.
pub(crate) enum Answer<'a> {
    Moves(i32),
    Detailed { moves: i32, route: Option<Route<'a>>, statistics: Option<&'a Statistics> },
    Refused(&'a Fault),
}
