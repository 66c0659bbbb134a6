//! A small board, kept as the place in a set of each square's destination.

use crate::game::{Course, Overshoot, Rules};
use crate::search::outcome::{Declined, require};

pub(super) const PLANES: usize = 8;
pub(super) const MAX_SQUARES: usize = 64 * PLANES - 1;
const MAX_SIDES: u32 = 32;

#[repr(C, align(64))]
pub(super) struct Small {
    pub(super) planes: [Plane; PLANES],
    pub(super) squares: usize,
    pub(super) rules: Rules,
    order: Order,
}

/// Where in a set to find the square that each of 64 leads to.
#[derive(Clone, Copy)]
pub(super) struct Plane {
    pub(super) bytes: [u8; 64],
    pub(super) bits: [u8; 64],
}

/// How a set lays out its squares.
#[derive(Clone, Copy)]
pub(super) enum Order {
    /// Square `s` is bit `s % 8` of byte `s / 8`.
    Words,
    /// Square `s` is bit `s / 64` of byte `s % 64`.
    #[cfg(target_arch = "x86_64")]
    Planes,
}

impl Small {
    pub(super) fn empty(order: Order) -> Self {
        Self { planes: [Plane::NOWHERE; _], squares: 0, rules: Rules::default(), order }
    }

    /// Declines a game that the search does not know. The planes are left for a loader to fill. It
    /// must shorten any chains, and decline bouncing if the last square has a jump.
    #[inline(always)]
    pub(super) fn reset(&mut self, squares: u32, rules: Rules) -> Result<(), Declined> {
        let Rules { die_sides, start_off_board: _, overshoot, chain_jumps: _ } = rules;
        (self.squares, self.rules) = (squares as usize, rules);
        require((2..=MAX_SQUARES).contains(&self.squares) && (1..=MAX_SIDES).contains(&die_sides))?;
        match overshoot {
            Overshoot::Stay | Overshoot::Win => Ok(()),
            // A roll that bounces could have won instead, unless the last square has a jump.
            Overshoot::Bounce => require(die_sides <= squares),
        }
    }

    /// How many planes are in use.
    #[inline(always)]
    pub(super) fn plane_count(&self) -> usize {
        self.squares / 64 % PLANES + 1
    }

    #[inline(always)]
    pub(super) fn planes(&mut self) -> &mut [Plane] {
        let count = self.plane_count();
        &mut self.planes[..count]
    }

    /// The first square that the first roll can land on.
    #[inline(always)]
    pub(super) fn first_landing(&self) -> u32 {
        self.rules.start() + 1
    }
}

impl Plane {
    /// Its squares lead into no set.
    pub(super) const NOWHERE: Self = Self { bytes: [0; _], bits: [0; _] };
}

impl Course for Small {
    #[inline(always)]
    fn last_square(&self) -> u32 {
        self.squares as u32
    }

    #[inline(always)]
    fn rules(&self) -> Rules {
        self.rules
    }

    #[inline(always)]
    fn destination(&self, square: u32) -> u32 {
        let (plane, place) = (&self.planes[square as usize / 64 % PLANES], square as usize % 64);
        let (byte, bit) = (u32::from(plane.bytes[place]), plane.bits[place].trailing_zeros());
        match self.order {
            Order::Words => 8 * byte + bit,
            #[cfg(target_arch = "x86_64")]
            Order::Planes => 64 * bit + byte % 64,
        }
    }
}
