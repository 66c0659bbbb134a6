//! What boards cost. Work is in rough nanoseconds, and memory in bytes.

use super::Detailed;
use crate::game::Board;

/// A route, or the moves left, costs about this many plain searches.
pub(super) const TRACING: u64 = 7;
/// Counting each byte of an answer as work keeps a turn's output near 64 KiB.
const WORK_PER_ANSWER_BYTE: u64 = 16;
const BYTES_PER_MOVE: u64 = 12;
/// A route that is written out, and then encoded.
const MOST_ROUTE_BYTES: usize = 12 << 20;

/// The most memory that loading a board of this size takes, as measured on the costliest.
pub(crate) fn loading_bytes(size: usize) -> usize {
    size.saturating_mul(14)
}

/// The same for searching: a queue, a route's links, some bitmaps, and the route itself.
pub(crate) fn searching_bytes(squares: u32) -> usize {
    9 * squares as usize + (32 * squares as usize).min(MOST_ROUTE_BYTES)
}

/// The largest board that can be searched in `bytes`, within the default limit on squares.
#[cfg(feature = "service")]
pub(crate) fn most_squares(bytes: usize) -> u32 {
    let squares = (bytes / 41).max(bytes.saturating_sub(MOST_ROUTE_BYTES) / 9);
    squares.min(crate::game::DEFAULT_MAX_SQUARES as usize) as u32
}

/// Reading a board and writing its id. For a board in a group, that is most of the work.
#[inline(always)]
pub(super) fn handling(size: usize, id: &str) -> u64 {
    100 + size as u64 + WORK_PER_ANSWER_BYTE * id.len() as u64
}

#[inline]
pub(super) fn search(board: &Board) -> u64 {
    u64::from(board.squares()) * if board.rules().die_sides < 6 { 4 } else { 1 }
}

/// Writing out a route and the moves left.
pub(super) fn writing(answer: &Detailed<'_>) -> u64 {
    let moves = answer.route.map_or(0, |route| route.rolls.len() as u64);
    WORK_PER_ANSWER_BYTE * (BYTES_PER_MOVE * moves + answer.moves_left.len() as u64)
}

/// This is far from exact, but long statistics also pause by themselves.
pub(super) fn long_statistics(board: &Board) -> u64 {
    30_000 + 500 * u64::from(board.squares())
}
