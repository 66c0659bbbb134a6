//! A `BoardBatch`, whose boards are found without decoding any.

use std::ops::Range;

use super::{fields, not_a};
use crate::{game::Fault, vector::prefetch_all};

const PREFETCH_BYTES: usize = 4 << 10;
const MAX_BOARDS: usize = 100_000;
/// The number of both `BoardBatch.boards` and `SolutionBatch.solutions`.
pub(super) const ITEMS: u8 = 1;

/// Where each board lies in `batch`.
pub(crate) fn find_boards(batch: &[u8]) -> Result<Vec<Range<usize>>, Fault> {
    let (mut ranges, mut boards, mut fetched) = (Vec::new(), 0, 0);
    for field in fields::of(batch) {
        let field = field.map_err(|broken| not_a("BoardBatch", broken))?;
        if field.number != u32::from(ITEMS) {
            continue;
        }
        boards += 1;
        let not_a_message = || not_a("BoardBatch", format!("board {boards} is not a message"));
        let board = field.content.ok_or_else(not_a_message)?;
        if boards <= MAX_BOARDS {
            let start = board.as_ptr().addr() - batch.as_ptr().addr();
            ranges.push(start..start + board.len());
            // The next boards' lengths could be anywhere, so all the bytes just ahead are fetched.
            let (end, ahead) =
                (start + board.len(), batch.len().min(start + board.len() + PREFETCH_BYTES));
            prefetch_all(&batch[std::mem::replace(&mut fetched, ahead).max(end)..ahead]);
        }
    }
    if boards > MAX_BOARDS {
        return Err(Fault::TooManyBoards { boards, limit: MAX_BOARDS });
    }
    Ok(ranges)
}
