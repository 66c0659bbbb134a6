//! What boards cost. Work is in rough nanoseconds, and memory in bytes.

use crate::game::Board;

/// A route, or the moves left, costs about this many plain searches.
pub(super) const TRACING: u64 = 7;
/// An encoded route, which takes up to 12 bytes a move.
const MOST_ROUTE_BYTES: usize = 4 << 20;

/// The most memory that decoding a board of this size takes, as measured on the costliest.
pub(crate) fn loading_bytes(size: usize) -> usize {
    size.saturating_mul(14)
}

/// The most memory that answering a board takes. What decoding takes is freed before the search.
pub(crate) fn board_bytes(size: usize, squares: u32) -> usize {
    let squares = squares as usize;
    // A search has a queue, some bitmaps, and a route's links or the moves left. A route is then
    // encoded, while the moves left need the jumps in another order.
    let route = (12 * squares).min(MOST_ROUTE_BYTES);
    let searching = 9 * squares + route.max(7 * squares.min(size));
    loading_bytes(size).max(size.saturating_mul(5).saturating_add(searching))
}

/// Reading a board and passing on its answer. For a board in a group, that is most of the work.
#[inline(always)]
pub(super) fn handling(size: usize) -> u64 {
    100 + size as u64
}

#[inline]
pub(super) fn search(board: &Board) -> u64 {
    u64::from(board.squares()) * if board.rules().die_sides < 6 { 4 } else { 1 }
}

/// This is far from exact, but long statistics also pause by themselves.
pub(super) fn long_statistics(board: &Board) -> u64 {
    30_000 + 500 * u64::from(board.squares())
}
