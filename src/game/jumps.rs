//! A board's jumps: a bitmap of their sources, and their targets in the same order.
//!
//! A target is found by counting the sources before its own. A table with an entry for every
//! square would be simpler, but on a large board each jump would then miss the cache twice.

use wide::i16x32;

use super::{Bitmap, Fault, PLAIN};

/// Filled by [`Self::add`], and readable after [`Self::seal`]. A jump that leads to its own
/// square is kept like any other.
#[derive(Clone, Default)]
pub(crate) struct Jumps {
    sources: Bitmap,
    /// For each word of `sources`, the count of sources in earlier words. The last is the total.
    ranks: Vec<u32>,
    /// Never shrunk or cleared, so what follows the targets in use is left over or padding.
    targets: Vec<u32>,
    /// A small grid's cells from square 1, or else empty. A game that takes one jump at a time is
    /// much quicker when it need not wait for each count of sources.
    by_square: Vec<i16>,
    /// The jumps as they came, as far as `most_listed`.
    added: Vec<(u32, u32)>,
    most_listed: usize,
}

impl Jumps {
    /// Whole vectors are read and written past the last target.
    const PADDING: usize = 64;

    #[inline]
    pub(super) fn reset(&mut self, squares: u32) {
        self.sources.reset(squares);
        self.ranks.clear();
        self.by_square.clear();
        self.added.clear();
        self.most_listed = usize::MAX;
    }

    /// For a grid, whose cells `walk` adds. The list of a huge grid's jumps could take eight times
    /// its encoded size, so such a grid is walked twice instead: for its sources, then its targets.
    #[inline(always)]
    pub(super) fn fill_from_cells<E>(
        &mut self,
        squares: u32,
        mut walk: impl FnMut(&mut Self) -> Result<(), E>,
    ) -> Result<(), E> {
        self.reset(squares);
        self.most_listed = (squares as usize / 32).max(2 << 20);
        loop {
            walk(self)?;
            if self.added.len() < self.most_listed || !self.ranks.is_empty() {
                return Ok(());
            }
            self.count_ranks();
        }
    }

    /// For a small board, whose `cells` are in the order of its squares, and then plain. The jumps
    /// then come in the order that they are kept in. Returns whether every cell was valid.
    #[inline(always)]
    pub(super) fn fill_in_order(&mut self, squares: u32, cells: &[[i16; 32]]) -> bool {
        /// Copying a few targets too many costs less than a loop whose end cannot be predicted.
        const AT_ONCE: usize = 8;
        self.reset(squares);
        self.make_room(squares as usize);
        self.by_square.extend_from_slice(cells.as_flattened());
        let (mut count, mut flaws) = (0, 0);
        for (index, block) in cells.iter().enumerate() {
            let (vector, splat) = (i16x32::from_array(*block), i16x32::splat);
            let mut sources = !vector.simd_eq(splat(PLAIN as i16)).to_bitmask();
            flaws |= sources
                & (vector.simd_lt(splat(1)) | vector.simd_gt(splat(squares as i16))).to_bitmask();
            self.sources.set_word(index, sources);
            let (targets, found) = (&mut self.targets[count..], sources.count_ones() as usize);
            count += found;
            if found == block.len() {
                targets.iter_mut().zip(block).for_each(|(target, &cell)| *target = cell as u32);
                continue;
            }
            for some in &mut targets.as_chunks_mut::<AT_ONCE>().0[..found.div_ceil(AT_ONCE)] {
                for target in some {
                    *target = block[sources.trailing_zeros() as usize % 32] as u32;
                    sources &= sources.wrapping_sub(1);
                }
            }
        }
        flaws == 0
    }

    #[inline(always)]
    pub(crate) fn add(&mut self, source: u32, target: u32) {
        self.sources.insert(source);
        if self.added.len() < self.most_listed {
            self.added.push((source, target));
        } else if !self.ranks.is_empty() {
            let rank = self.rank(source);
            self.targets[rank] = target;
        }
    }

    pub(super) fn added(&self) -> usize {
        self.added.len()
    }

    #[inline(always)]
    fn count_ranks(&mut self) {
        let mut total = 0;
        self.ranks.clear();
        self.ranks.extend(self.sources.words().iter().map(|word| {
            total += word.count_ones();
            total - word.count_ones()
        }));
        self.make_room(total as usize);
    }

    #[inline(always)]
    pub(super) fn seal(&mut self) -> Result<(), Fault> {
        self.count_ranks();
        // Backwards, so that a source's first target is the one that stays.
        for &(source, target) in self.added.iter().rev() {
            let rank = self.rank(source);
            self.targets[rank] = target;
        }
        if self.added.len() > self.count() as usize { self.check_repeats() } else { Ok(()) }
    }

    #[cold]
    fn check_repeats(&self) -> Result<(), Fault> {
        self.added.iter().zip(1..).try_for_each(|(&(square, second), jump)| {
            match self.target(square) {
                first if first == second => Ok(()),
                first => Err(Fault::TwoTargets { jump, square, first, second }),
            }
        })
    }

    #[inline]
    fn make_room(&mut self, targets: usize) {
        if self.targets.len() < targets + Self::PADDING {
            self.targets.resize(targets + Self::PADDING, 0);
        }
    }

    /// Points every jump at the end of its chain, so that playing never takes two. Each walk
    /// shortens all the jumps it passes, which keeps the whole linear.
    pub(super) fn shorten_chains(&mut self) -> Result<(), Fault> {
        self.by_square.clear();
        for source in self.sources.iter() {
            let (mut end, mut steps) = (source, 0);
            while self.destination(end) != end {
                (end, steps) = (self.destination(end), steps + 1);
                if steps > self.count() {
                    return Err(Fault::JumpCycle { square: end });
                }
            }
            let mut square = source;
            while square != end {
                let rank = self.rank(square);
                square = std::mem::replace(&mut self.targets[rank], end);
            }
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn count(&self) -> u32 {
        self.ranks.last().copied().unwrap_or(0)
    }

    #[inline]
    pub(crate) fn sources(&self) -> &Bitmap {
        &self.sources
    }

    /// Quicker than going through the bitmap, but in no order, and perhaps with repeats. It is
    /// complete only on boards of over 512 squares, where at most one square in 32 has a jump.
    #[inline]
    pub(crate) fn sources_as_added(&self) -> impl Iterator<Item = u32> {
        self.added.iter().map(|&(source, _)| source)
    }

    #[inline]
    pub(crate) fn ranks(&self) -> &[u32] {
        &self.ranks
    }

    #[inline]
    pub(crate) fn targets(&self) -> &[u32] {
        &self.targets
    }

    /// Meaningless, but harmless, for a square that is not a source.
    #[inline(always)]
    pub(crate) fn target(&self, source: u32) -> u32 {
        match self.by_square.get(source as usize - 1) {
            Some(&target) => target as u32,
            None => self.targets[self.rank(source)],
        }
    }

    /// Where a piece that lands on `square` comes to stand.
    #[inline]
    pub(crate) fn destination(&self, square: u32) -> u32 {
        if self.sources.contains(square) { self.target(square) } else { square }
    }

    /// How many sources come before this square.
    #[inline(always)]
    pub(crate) fn rank(&self, source: u32) -> usize {
        let (word, bit) = ((source - 1) as usize / 32, (source - 1) % 32);
        (self.ranks[word] + (self.sources.words()[word] & ((1 << bit) - 1)).count_ones()) as usize
    }
}
