//! Reads and writes single squares of a board that is laid out for sets of words.

use crate::game::Course;
use crate::search::lookups::small::{PLANES, Plane, Small};
use crate::search::outcome::{Declined, require};
use crate::vector::Backend;

/// Each square leads to itself.
pub(super) static BLANK: [Plane; PLANES] = {
    let (mut planes, mut square) = ([Plane::NOWHERE; PLANES], 0);
    while square < 64 * PLANES {
        planes[square / 64].bytes[square % 64] = (square / 8) as u8;
        planes[square / 64].bits[square % 64] = 1 << (square % 8);
        square += 1;
    }
    planes
};

/// Makes each of `bits` the power of two that has that exponent.
#[inline(always)]
pub(super) fn set_bits(bits: &mut [u8], exponents: &[u8], backend: Backend) {
    const POWERS: [u8; 16] = [1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128];
    for (bits, exponents) in bits.as_chunks_mut().0.iter_mut().zip(exponents.as_chunks().0) {
        *bits = backend.shuffle(&POWERS, exponents);
    }
}

/// Declines an end that is off the board, or a source that has come before.
#[inline(always)]
pub(super) fn load_track(
    jumps: impl Iterator<Item = (i64, i64)>,
    board: &mut Small,
) -> Result<(), Declined> {
    board.planes().iter_mut().zip(&BLANK).for_each(|(plane, blank)| *plane = *blank);
    let (squares, mut has_jump) = (1..=board.squares as i64, [false; 64 * PLANES]);
    for (source, target) in jumps {
        require(squares.contains(&source) && squares.contains(&target))?;
        require(!std::mem::replace(&mut has_jump[source as usize % (64 * PLANES)], true))?;
        aim(source as u32, target as u32, board);
    }
    Ok(())
}

#[inline(always)]
fn aim(source: u32, target: u32, board: &mut Small) {
    let (plane, place) = (&mut board.planes[source as usize / 64 % PLANES], source as usize % 64);
    (plane.bytes[place], plane.bits[place]) = ((target / 8) as u8, (1_u32 << (target % 8)) as u8);
}

/// Points each jump at the end of its chain. It declines a cycle.
#[inline(always)]
pub(super) fn shorten_chains(board: &mut Small) -> Result<(), Declined> {
    for source in 1..=board.last_square() {
        let (mut end, mut steps) = (board.destination(source), 0);
        while board.destination(end) != end {
            (end, steps) = (board.destination(end), steps + 1);
            require(steps <= board.squares && end != source)?;
            aim(source, end, board);
        }
    }
    Ok(())
}
