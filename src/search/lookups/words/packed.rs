//! Loads a short list of packed cells into planes, with no branch on where its jumps are.
//!
//! Each target then fits a byte, so a vector works on twice as many cells as it otherwise could.

use super::planes::{BLANK, set_bits};
use super::rows::Rows;
use crate::game::{PLAIN_BYTE, Shape};
use crate::search::lookups::small::Small;
use crate::search::outcome::{Declined, require};
use crate::vector::Backend;

const PLAIN_CELL: u8 = 0;
/// A bad cell becomes 255, which is then past the last square.
const MAX_PACKED_BYTES: usize = 254;
/// A block of 64 bytes, and the one that may end its last varint.
const WINDOW: usize = 65;

/// For each choice among eight bytes, the shuffle that moves them to the front.
static PICKS: [[u8; 16]; 256] = {
    let (mut picks, mut index) = ([[0; _]; _], 0_usize);
    while index < 256 * 8 {
        let (choice, place) = (index / 8, index % 8);
        picks[choice][(choice & ((1 << place) - 1)).count_ones() as usize] = place as u8;
        index += 1;
    }
    picks
};

pub(super) struct ByteCells(Rows<u8>);

impl ByteCells {
    pub(super) const EMPTY: Self = Self(Rows::new(PLAIN_CELL));

    /// Takes packed cells, and counts them. It decodes a cell at every byte, and then keeps those
    /// whose byte does not continue a varint.
    #[inline(always)]
    pub(super) fn unpack(&mut self, packed: &[u8], backend: Backend) -> Result<usize, Declined> {
        require(matches!(packed.last(), Some(..0x80)) && packed.len() <= MAX_PACKED_BYTES)?;
        // Only the shortest lists are copied, because reading a fresh copy stalls the processor.
        let (mut bytes, mut done, mut padded) = (packed, 0, [0; WINDOW]);
        if packed.len() < WINDOW {
            done = WINDOW - packed.len();
            padded[done..].copy_from_slice(packed);
            bytes = &padded;
        }
        let (last, mut count, mut carry) = (bytes.len() - 1, 0, 0);
        while done < last {
            // The last window overlaps the one before.
            let at = done.min(bytes.len() - WINDOW);
            let window: &[u8; WINDOW] = bytes[at..].first_chunk().ok_or(Declined)?;
            let mut cells = [0; 64];
            for lane in 0..64 {
                cells[lane] = decode(window[lane], window[lane + 1]);
            }
            let continued = backend.top_bits(window.first_chunk().ok_or(Declined)?);
            let firsts = !(continued << 1 | carry) & u64::MAX << (done - at);
            let room = self.0.room_after::<72>(count);
            for (&eight, place) in cells.as_chunks().0.iter().zip((0..64).step_by(8)) {
                let eight = u128::from(u64::from_le_bytes(eight)).to_le_bytes();
                let kept = backend.shuffle(&eight, &PICKS[(firsts >> place) as usize % 256]);
                let before = (firsts & ((1 << place) - 1)).count_ones() as usize;
                room[before..][..16].copy_from_slice(&kept);
            }
            (count, carry) = (count + firsts.count_ones() as usize, continued >> 63);
            done = at + 64;
        }
        self.0.room_after::<1>(count)[0] = decode(bytes[last], 0);
        Ok(count + usize::from(carry == 0))
    }

    /// Fills the planes, or declines if any cell is neither plain nor a square.
    #[inline(always)]
    pub(super) fn aim(
        &mut self,
        shape: Shape,
        board: &mut Small,
        backend: Backend,
    ) -> Result<(), Declined> {
        let (by_square, mut highest) = (self.0.arrange(shape).as_chunks::<64>().0, [0; 64]);
        for ((plane, blank), targets) in board.planes().iter_mut().zip(&BLANK).zip(by_square) {
            let (mut bytes, mut exponents) = ([0; 64], [0; 64]);
            for lane in 0..64 {
                let if_plain = u8::from(targets[lane] == PLAIN_CELL).wrapping_neg();
                bytes[lane] = targets[lane] >> 3 | blank.bytes[lane] & if_plain;
                exponents[lane] = (targets[lane] | lane as u8 & if_plain) & 7;
                highest[lane] = targets[lane].max(highest[lane]);
            }
            plane.bytes = bytes;
            set_bits(&mut plane.bits, &exponents, backend);
        }
        require(u32::from(highest.into_iter().fold(0, u8::max)) <= shape.squares())
    }
}

/// The cell whose varint starts with these two bytes. Its lowest bit is the sign.
#[inline(always)]
fn decode(first: u8, next: u8) -> u8 {
    let second = next & (first as i8 >> 7) as u8;
    let target = (first & 0x7f) >> 1 | second << 6;
    let is_bad = (first & 1 != 0) | (second > 3) | (target == 0);
    target | u8::from(is_bad & (first != PLAIN_BYTE)).wrapping_neg()
}

#[cfg(feature = "proto")]
#[test]
fn any_two_bytes_give_their_cell_or_a_target_past_every_board() {
    for [first, next] in (0..=u16::MAX).map(u16::to_le_bytes) {
        let varint = prost::encoding::decode_varint(&mut &[first, next][..]);
        let expected = match varint {
            _ if first == PLAIN_BYTE => PLAIN_CELL,
            Ok(encoded @ 2..512) if encoded % 2 == 0 => (encoded / 2) as u8,
            _ => u8::MAX,
        };
        assert_eq!(decode(first, next), expected, "{first} {next}");
    }
}
