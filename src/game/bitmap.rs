//! A set of squares.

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

    #[inline]
    pub(crate) fn insert(&mut self, square: u32) {
        self.words[(square - 1) as usize / 32] |= 1 << ((square - 1) % 32);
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

    #[inline]
    pub(crate) fn words_mut(&mut self) -> &mut [u32] {
        &mut self.words
    }
}
