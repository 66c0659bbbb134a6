//! Breadth-first search of small boards, a whole level at a time and with no branch inside one.
//!
//! It runs backwards. `winning` is the set of squares from which some number of moves wins; one
//! more move wins from the squares within a roll behind any square that lands a piece in that set.
//! Going forwards, each jump would set a bit at its target, one by one. Going backwards, each
//! only reads the bit at its target, and a byte shuffle reads 32 at once.
//!
//! A level is one long chain of steps, so boards take turns, and the processor overlaps them.

use std::arch::x86_64::*;

use crate::game::{Overshoot, Rules};
use crate::search::outcome::{Declined, each, require};
use crate::vector::avx2::{load, load_half, store};

pub(super) const MAX_SQUARES: usize = 512;
/// The jumps' bits travel in one word.
pub(super) const MAX_JUMPS: usize = 64;
const WORDS: usize = MAX_SQUARES / 64;
const MAX_SIDES: u32 = 16;

/// A board and its search. In a set, square `s` is bit `s - 1`.
#[derive(Clone)]
#[repr(C, align(32))]
pub(super) struct Small {
    winning: [u8; MAX_SQUARES / 8],
    /// The sources of the jumps that lead elsewhere.
    bad: [u64; WORDS],
    probes: [Probe; MAX_JUMPS / 32],
    /// The bit of each jump's target, in the order of the sources. The loader's stores may
    /// overrun both.
    pub(super) targets: [u16; 3 * MAX_JUMPS],
    pub(super) sources: [u8; 2 * MAX_SQUARES / 8 + 8],
    /// For each word of `sources`, the count of those in earlier words.
    ranks: [u32; WORDS],
    pub(super) squares: usize,
    pub(super) jumps: usize,
    /// The squares that the first roll can land on.
    first_move: u64,
    sides: u32,
}

/// Looks up the targets of 32 jumps in a set.
#[derive(Clone, Copy)]
struct Probe {
    /// A shuffle reaches 16 bytes. Lanes that look elsewhere have the top bit set, and find nothing.
    bytes: [[u8; 32]; WORDS / 2],
    bit: [u8; 32],
}

/// The fewest moves, or -1, for the boards whose bits are set in `waiting`.
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
pub(super) fn fewest_moves<const N: usize>(
    boards: &mut [Small; N],
    waiting: u32,
) -> [Option<i32>; N] {
    let (mut squares, mut jumps) = (0, 0);
    for board in each::<N>(waiting).map(|index| &boards[index]) {
        (squares, jumps) = (squares.max(board.squares), jumps.max(board.jumps));
    }
    match (squares, jumps) {
        (..=128, ..=32) => search::<N, 2, 1>(boards, waiting),
        (..=256, _) => search::<N, 4, 2>(boards, waiting),
        (..=448, _) => search::<N, 7, 2>(boards, waiting),
        _ => search::<N, WORDS, 2>(boards, waiting),
    }
}

/// Sets have `W` words in use, and `P` probes cover the jumps.
#[inline]
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
fn search<const N: usize, const W: usize, const P: usize>(
    boards: &mut [Small; N],
    mut waiting: u32,
) -> [Option<i32>; N] {
    for index in each::<N>(waiting) {
        boards[index].begin::<W, P>();
    }
    let (mut found, mut moves) = ([None; N], 0);
    while waiting != 0 {
        moves += 1;
        let mut won = 0;
        for index in each::<N>(waiting) {
            won |= u32::from(boards[index].land::<W, P>()) << index;
            found[index] = Some(moves);
        }
        waiting ^= won;
        for index in each::<N>(waiting) {
            // Few games cannot be won, so they are looked for only now and then.
            if moves % 8 != 0 {
                boards[index].step_back::<W>();
            } else if !boards[index].step_back::<W>() {
                (found[index], waiting) = (Some(-1), waiting ^ 1 << index);
            }
        }
    }
    found
}

impl Small {
    pub(super) const EMPTY: Self = Self {
        winning: [0; _],
        bad: [0; _],
        probes: [Probe { bytes: [[0; _]; _], bit: [0; _] }; _],
        targets: [0; _],
        sources: [0; _],
        ranks: [0; _],
        squares: 0,
        jumps: 0,
        first_move: 0,
        sides: 0,
    };

    /// Declines, for a board that is loaded, a game that this search does not know.
    #[inline(always)]
    pub(super) fn set_rules(&mut self, rules: Rules) -> Result<(), Declined> {
        let Rules { die_sides, start_off_board, overshoot, chain_jumps } = rules;
        require(self.squares > 1 && die_sides <= MAX_SIDES)?;
        require(rules.check(self.squares as u32).is_ok())?;
        match overshoot {
            Overshoot::Stay | Overshoot::Win => {}
            // A roll that bounces could have won instead, unless the last square has a jump.
            Overshoot::Bounce => require(!self.is_source(self.squares - 1))?,
        }
        self.sides = die_sides;
        self.first_move = ((1 << die_sides) - 1) << u32::from(!start_off_board);
        if chain_jumps { self.shorten_chains() } else { Ok(()) }
    }

    /// Points each jump at the end of its chain. It declines a cycle.
    #[inline(always)]
    fn shorten_chains(&mut self) -> Result<(), Declined> {
        self.count_ranks(self.squares.div_ceil(64));
        let targets = self.targets[..self.jumps].iter().rev();
        let chained = targets.fold(0, |bits, &to| bits << 1 | u64::from(self.is_source(to.into())));
        for jump in each::<MAX_JUMPS>(chained) {
            let (mut end, mut steps) = (usize::from(self.targets[jump]), 0);
            while self.is_source(end) && self.target_of(end) != end {
                (end, steps) = (self.target_of(end), steps + 1);
                require(steps <= self.jumps)?;
            }
            self.targets[jump] = end as u16;
        }
        Ok(())
    }

    #[inline(always)]
    fn is_source(&self, bit: usize) -> bool {
        self.sources_in(bit / 64 % WORDS) >> (bit % 64) & 1 != 0
    }

    #[inline(always)]
    fn target_of(&self, source: usize) -> usize {
        let word = source / 64 % WORDS;
        let before = self.sources_in(word) & ((1 << (source % 64)) - 1);
        self.targets[(self.ranks[word] + before.count_ones()) as usize].into()
    }

    #[inline(always)]
    fn count_ranks(&mut self, words: usize) {
        for word in 1..words {
            self.ranks[word] = self.ranks[word - 1] + self.sources_in(word - 1).count_ones();
        }
    }

    #[inline(always)]
    fn sources_in(&self, word: usize) -> u64 {
        u64::from_le_bytes(self.sources.as_chunks().0[word])
    }

    #[inline]
    #[target_feature(enable = "avx2,popcnt")]
    fn begin<const W: usize, const P: usize>(&mut self) {
        self.count_ranks(W);
        for probe in 0..P {
            self.probes[probe].aim::<W>(&self.targets[32 * probe..]);
        }
        for vector in 0..W.div_ceil(4) {
            let last = single_bit(self.squares as i32 - 1 - 256 * vector as i32);
            store(&mut self.winning[32 * vector..], last);
            self.bad[4 * vector..][..4].fill(0);
        }
    }

    /// Finds the jumps that do not lead into `winning`. Returns whether the first roll can land
    /// a piece in it.
    #[inline]
    #[target_feature(enable = "avx2,bmi1,bmi2")]
    fn land<const W: usize, const P: usize>(&mut self) -> bool {
        let mut misses = 0;
        for probe in 0..P {
            misses |= u64::from(self.probes[probe].misses::<W>(&self.winning)) << (32 * probe);
        }
        for word in 0..W {
            // Moves the bits of the jumps among 64 squares to the places of their sources.
            let misses = if word == 0 { misses } else { misses.wrapping_shr(self.ranks[word]) };
            self.bad[word] = _pdep_u64(misses, self.sources_in(word));
        }
        let winning = u64::from_le_bytes(self.winning.as_chunks().0[0]);
        ((winning | self.sources_in(0)) ^ self.bad[0]) & self.first_move != 0
    }

    /// Adds the squares from which a roll lands a piece in `winning`. Returns whether any is new.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn step_back<const W: usize>(&mut self) -> bool {
        let none = _mm256_setzero_si256();
        let (mut landings, mut gained) = (none, none);
        for vector in (0..W.div_ceil(4)).rev() {
            let (winning, above) = (load(&self.winning[32 * vector..]), landings);
            let (sources, bad) =
                (load(&self.sources[32 * vector..]), load(&self.bad[4 * vector..]));
            landings = _mm256_xor_si256(bad, _mm256_or_si256(winning, sources));
            // A constant turns the shifts of the usual die into quicker instructions.
            let behind = match self.sides {
                6 => a_roll_behind(landings, above, 6),
                sides => a_roll_behind(landings, above, sides),
            };
            gained = _mm256_or_si256(gained, _mm256_andnot_si256(winning, behind));
            store(&mut self.winning[32 * vector..], _mm256_or_si256(winning, behind));
        }
        _mm256_movemask_epi8(_mm256_cmpeq_epi8(gained, none)) != -1
    }
}

impl Probe {
    #[inline]
    #[target_feature(enable = "avx2")]
    fn aim<const W: usize>(&mut self, targets: &[u16]) {
        let (low, high) = (load(targets), load(&targets[16..]));
        // Packing interleaves its operands; the permutation puts the lanes back in order.
        let narrow =
            |low, high| _mm256_permute4x64_epi64::<0b11_01_10_00>(_mm256_packus_epi16(low, high));
        let (seven, bits) = (_mm256_set1_epi16(7), 0x8040_2010_0804_0201_u64 as i64);
        let bit = narrow(_mm256_and_si256(low, seven), _mm256_and_si256(high, seven));
        store(&mut self.bit, _mm256_shuffle_epi8(_mm256_set1_epi64x(bits), bit));
        let byte = narrow(_mm256_srli_epi16::<3>(low), _mm256_srli_epi16::<3>(high));
        for part in 0..W.div_ceil(2) {
            let offset = _mm256_sub_epi8(byte, _mm256_set1_epi8(16 * part as i8));
            store(&mut self.bytes[part], _mm256_adds_epu8(offset, _mm256_set1_epi8(0x70)));
        }
    }

    /// A bit for each jump whose target is not in the set.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn misses<const W: usize>(&self, set: &[u8]) -> u32 {
        let none = _mm256_setzero_si256();
        let mut found = none;
        for part in 0..W.div_ceil(2) {
            let bytes = _mm256_broadcastsi128_si256(load_half(&set[16 * part..]));
            found = _mm256_or_si256(found, _mm256_shuffle_epi8(bytes, load(&self.bytes[part])));
        }
        let hits = _mm256_and_si256(found, load(&self.bit));
        _mm256_movemask_epi8(_mm256_cmpeq_epi8(hits, none)) as u32
    }
}

/// Empty if `index` is outside the vector, since a shift by too much gives zero.
#[inline]
#[target_feature(enable = "avx2")]
fn single_bit(index: i32) -> __m256i {
    let lanes = _mm256_setr_epi32(0, 32, 64, 96, 128, 160, 192, 224);
    _mm256_sllv_epi32(_mm256_set1_epi32(1), _mm256_sub_epi32(_mm256_set1_epi32(index), lanes))
}

/// The union of `set` shifted down by 1 to `sides` bits, with `above` as the bits that follow it.
#[inline]
#[target_feature(enable = "avx2")]
fn a_roll_behind(set: __m256i, above: __m256i, sides: u32) -> __m256i {
    let bits = |count: u32| _mm256_set1_epi64x(count.into());
    let (mut within, mut rolls) = (_mm256_srli_epi64::<1>(set), 1);
    while rolls < sides {
        let more = rolls.min(sides - rolls);
        within = _mm256_or_si256(within, _mm256_srlv_epi64(within, bits(more)));
        rolls += more;
    }
    // Shifts stop at each word. The next word's lowest square reaches farthest back into this
    // one, and negating sets every bit from that square up.
    let next = _mm256_alignr_epi8::<8>(_mm256_permute2x128_si256::<0x21>(set, above), set);
    let crossing = _mm256_or_si256(next, _mm256_sub_epi64(_mm256_setzero_si256(), next));
    _mm256_or_si256(within, _mm256_sllv_epi64(crossing, bits(64 - sides)))
}
