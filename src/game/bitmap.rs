//! A set of squares, read and written up to 32 neighbours at a time.

/// Square `s` is bit `s - 1`, so the squares that a piece on `at` can land on start at bit `at`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Bitmap {
    words: Vec<u32>,
}

impl Bitmap {
    /// Vector code reads this many words of even the smallest set.
    const LEAST_WORDS: usize = 16;

    /// Empties the set. The cost follows `squares`, not the largest size ever held.
    #[inline]
    pub(crate) fn reset(&mut self, squares: u32) {
        self.words.clear();
        self.words.extend([0; Self::LEAST_WORDS]);
        // One spare word, so that a window near the end stays in bounds.
        self.words.resize(Self::LEAST_WORDS.max(squares as usize / 32 + 2), 0);
    }

    #[inline]
    pub(crate) fn contains(&self, square: u32) -> bool {
        self.words[(square - 1) as usize / 32] >> ((square - 1) % 32) & 1 != 0
    }

    /// Returns whether the square is new to the set.
    #[inline]
    pub(crate) fn insert(&mut self, square: u32) -> bool {
        let word = &mut self.words[(square - 1) as usize / 32];
        let before = *word;
        *word |= 1 << ((square - 1) % 32);
        *word != before
    }

    /// The 32 squares that follow `at`, the nearest in the lowest bit.
    #[inline(always)]
    pub(crate) fn after(&self, at: u32) -> u32 {
        let pair = &self.words[at as usize / 32..][..2];
        ((u64::from(pair[0]) | u64::from(pair[1]) << 32) >> (at % 32)) as u32
    }

    /// Inserts a window laid out as in [`Self::after`], and returns the part that is new.
    #[inline(always)]
    pub(crate) fn insert_after(&mut self, at: u32, window: u32) -> u32 {
        let pair = &mut self.words[at as usize / 32..][..2];
        let before = u64::from(pair[0]) | u64::from(pair[1]) << 32;
        let after = before | u64::from(window) << (at % 32);
        pair.copy_from_slice(&[after as u32, (after >> 32) as u32]);
        window & !(before >> (at % 32)) as u32
    }

    /// The squares in ascending order.
    pub(crate) fn iter(&self) -> impl Iterator<Item = u32> + '_ {
        self.words.iter().zip(0..).flat_map(|(&word, index): (_, u32)| {
            let mut rest = word;
            std::iter::from_fn(move || {
                let square = (rest != 0).then(|| index * 32 + rest.trailing_zeros() + 1);
                rest &= rest.wrapping_sub(1);
                square
            })
        })
    }

    #[inline]
    pub(crate) fn words(&self) -> &[u32] {
        &self.words
    }

    #[cfg(target_arch = "x86_64")]
    pub(crate) fn words_mut(&mut self) -> &mut [u32] {
        &mut self.words
    }
}
