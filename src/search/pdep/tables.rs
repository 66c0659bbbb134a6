//! Lookup tables for the loader, built at compile time.

/// For each choice among eight values, the shuffle that packs two bytes of each to the front.
#[repr(align(16))]
pub(super) struct Picks(pub(super) [[u8; 16]; 256]);

/// The first table picks values that may start at any byte, and the second picks 16-bit lanes.
pub(super) static BYTE_PICKS: Picks = picks(1);
pub(super) static LANE_PICKS: Picks = picks(2);

const fn picks(bytes_apart: u8) -> Picks {
    let mut shuffles = [[0; 16]; 256];
    let mut index = 0;
    while index < 256 * 8 {
        let (choice, value) = (index / 8, index % 8);
        if choice >> value & 1 != 0 {
            let place = (choice & ((1 << value) - 1usize)).count_ones() as usize;
            shuffles[choice][2 * place] = bytes_apart * value as u8;
            shuffles[choice][2 * place + 1] = bytes_apart * value as u8 + 1;
        }
        index += 1;
    }
    Picks(shuffles)
}

/// The side of the largest square grid that fits the registers.
pub(super) const MAX_COLUMNS: usize = 22;
const HALF: usize = MAX_COLUMNS / 2;

/// A row's bits backwards. x86 has no instruction for it.
#[inline(always)]
pub(super) fn mirrored(row: u32, columns: usize) -> u32 {
    static HALVES: [u16; 1 << HALF] = {
        let (mut halves, mut half) = ([0; _], 0);
        while half < 1 << HALF {
            halves[half] = (half as u16).reverse_bits() >> (16 - HALF);
            half += 1;
        }
        halves
    };
    let half = |bits: u32| u32::from(HALVES[bits as usize % (1 << HALF)]);
    (half(row) << HALF | half(row >> HALF)) >> (MAX_COLUMNS - columns)
}
