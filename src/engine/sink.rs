//! Where the engine's answers go.

use crate::game::{Fault, Route};
use crate::statistics::Statistics;

pub(crate) trait Sink {
    fn push(&mut self, id: &str, answer: Answer<'_>);

    /// The memory that its answers take. A turn ends on this.
    fn bytes(&self) -> usize;
}

/// Moves are -1 if the board cannot be won, and there is then no route.
pub(crate) enum Answer<'a> {
    Moves(i32),
    Detailed(&'a Detailed<'a>),
    Refused(&'a Fault),
}

/// A part that was not asked for is absent or empty.
pub(crate) struct Detailed<'a> {
    pub(crate) moves: i32,
    pub(crate) route: Option<Route<'a>>,
    pub(crate) moves_left: &'a [i32],
    #[cfg_attr(not(feature = "proto"), expect(dead_code, reason = "only messages ask for these"))]
    pub(crate) statistics: Option<&'a Statistics>,
}
