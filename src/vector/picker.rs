//! Lists the places of the few bytes that matter among many, 64 at a time.

#[derive(Default)]
pub(crate) struct Picker {
    /// Never shrunk or cleared.
    places: Vec<u32>,
}

impl Picker {
    /// The places whose bits `mask` sets, ascending.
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
        mut mask: impl FnMut(&[u8; 64], u32) -> u64,
    ) -> &[u32] {
        let (blocks, rest) = bytes.as_chunks::<64>();
        let mut count = 0;
        for (index, block) in blocks.iter().enumerate() {
            count = self.write::<STEP>(count, 64 * index as u32, mask(block, 0));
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
            count = self.write::<STEP>(
                count,
                64 * blocks.len() as u32,
                mask(block, 64 - rest.len() as u32),
            );
        }
        &self.places[..count]
    }

    #[inline(always)]
    fn write<const STEP: usize>(&mut self, count: usize, first: u32, mut bits: u64) -> usize {
        if self.places.len() < count + 64 {
            self.grow();
        }
        let total = count + bits.count_ones() as usize;
        for step in self.places[count..count + 64].as_chunks_mut::<STEP>().0 {
            for place in step {
                *place = first + bits.trailing_zeros();
                bits &= bits.wrapping_sub(1);
            }
            if bits == 0 {
                break;
            }
        }
        total
    }

    #[cold]
    fn grow(&mut self) {
        self.places.resize(2 * self.places.len() + 256, 0);
    }
}
