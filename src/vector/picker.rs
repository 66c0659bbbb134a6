//! Lists the places of the few bytes that matter among many, 64 at a time.

use super::prefetch;

/// The processor fetches ahead by itself only to the end of a page.
const FETCHED_AHEAD: usize = 2048;
/// Room is made for this many blocks at once, which keeps that work out of the inner loop.
const RUN_BLOCKS: usize = 64;

#[derive(Default)]
pub(crate) struct Picker {
    /// Never shrunk or cleared.
    places: Vec<u32>,
}

impl Picker {
    /// The places whose bits `mask` sets, ascending. A list that is longer than `most` may be
    /// incomplete, because the rest are overwritten to save memory.
    ///
    /// `mask` gets each block in turn, and a count of leading bytes to shift out: the last block
    /// overlaps the one before, so that nothing is read past the end.
    ///
    /// How many bits a block has cannot be predicted. So places are written `STEP` at a time,
    /// there or not, and the excess is overwritten. Choose a little over the usual count.
    #[inline(always)]
    pub(crate) fn pick<const STEP: usize>(
        &mut self,
        bytes: &[u8],
        most: usize,
        mut mask: impl FnMut(&[u8; 64], u32) -> u64,
    ) -> &[u32] {
        let (blocks, rest) = bytes.as_chunks::<64>();
        let (mut count, mut first) = (0, 0);
        for run in blocks.chunks(RUN_BLOCKS) {
            count = most.saturating_add(1).min(count);
            let places = self.with_room(count + 64 * run.len());
            for block in run {
                prefetch(bytes, first as usize + FETCHED_AHEAD);
                count = write::<STEP>(places, count, first, mask(block, 0));
                first += 64;
            }
        }
        if !rest.is_empty() {
            let mut padded;
            let block = match bytes.last_chunk() {
                Some(block) => block,
                None => {
                    padded = [0; 64];
                    padded[64 - rest.len()..].copy_from_slice(rest);
                    &padded
                }
            };
            let bits = mask(block, 64 - rest.len() as u32);
            count = write::<STEP>(self.with_room(count + 64), count, first, bits);
        }
        &self.places[..count]
    }

    #[inline(always)]
    fn with_room(&mut self, places: usize) -> &mut [u32] {
        if self.places.len() < places {
            self.places.resize(places, 0);
        }
        &mut self.places
    }
}

/// Writes the places of `bits` after the first `count`, and returns the new count.
#[inline(always)]
fn write<const STEP: usize>(places: &mut [u32], count: usize, first: u32, mut bits: u64) -> usize {
    let (total, mut next) = (count + bits.count_ones() as usize, count);
    loop {
        for place in &mut places[next..][..STEP] {
            *place = first + bits.trailing_zeros();
            bits &= bits.wrapping_sub(1);
        }
        if bits == 0 {
            return total;
        }
        next += STEP;
    }
}
