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

    /// Sets 32 squares at once, from square `32 * index + 1`.
    #[inline]
    pub(crate) fn set_word(&mut self, index: usize, word: u32) {
        self.words[index] = word;
    }

    /// The squares in ascending order.
    #[inline(always)]
    pub(crate) fn iter(&self) -> impl Iterator<Item = u32> + '_ {
        let (mut words, mut rest, mut before) = (self.words.iter(), 0, 0);
        std::iter::from_fn(
            #[inline(always)]
            move || {
                while rest == 0 {
                    (rest, before) = (*words.next()?, before + 32);
                }
                let square = before - 31 + rest.trailing_zeros();
                rest &= rest - 1;
                Some(square)
            },
        )
    }

    /// Which of the 32 squares after `at` are in the set, the nearest in the lowest bit.
    #[inline(always)]
    pub(crate) fn after(&self, at: u32) -> u32 {
        (self.pair(at) >> (at % 32)) as u32
    }

    /// Inserts up to 32 squares after `at`, and returns those that are new.
    #[inline(always)]
    pub(crate) fn insert_after(&mut self, at: u32, width: u32) -> u32 {
        let (word, window, before) = (at as usize / 32, u32::MAX >> (32 - width), self.pair(at));
        let after = before | u64::from(window) << (at % 32);
        self.words[word..word + 2].copy_from_slice(&[after as u32, (after >> 32) as u32]);
        window & !(before >> (at % 32)) as u32
    }

    #[inline(always)]
    fn pair(&self, at: u32) -> u64 {
        let word = at as usize / 32;
        u64::from(self.words[word + 1]) << 32 | u64::from(self.words[word])
    }

    #[inline]
    pub(crate) fn words(&self) -> &[u32] {
        &self.words
    }
}
