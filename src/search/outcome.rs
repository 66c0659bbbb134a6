//! What the searches give back.

use crate::game::Route;

/// How many small boards are solved together: one for each byte of a vector.
pub(crate) const WIDTH: usize = 32;

/// For each board of a group: its fewest moves, -1 if it cannot be won, or `None` if another
/// search must decide.
pub(crate) type GroupMoves = [Option<i32>; WIDTH];

pub(crate) struct Details<'a> {
    /// `None` if the board cannot be won, or if no route was asked for.
    pub(crate) route: Option<Route<'a>>,
    /// Empty unless it was asked for.
    pub(crate) moves_left: &'a [i32],
}

/// A fast path does not take this board, and a more general one must. This says nothing about
/// whether the board is good: only the careful loaders find fault.
#[derive(Debug, PartialEq)]
pub(crate) struct Declined;

#[inline(always)]
pub(crate) fn require(condition: bool) -> Result<(), Declined> {
    if condition { Ok(()) } else { Err(Declined) }
}

/// The indices whose bits are set. The remainder spares callers a bounds check.
#[inline(always)]
pub(super) fn each<const N: usize>(bits: impl Into<u64>) -> impl Iterator<Item = usize> {
    let mut bits = bits.into();
    std::iter::from_fn(move || {
        let index = (bits != 0).then(|| bits.trailing_zeros() as usize % N);
        bits &= bits.wrapping_sub(1);
        index
    })
}
