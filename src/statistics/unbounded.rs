//! A double with an exponent that cannot overflow.
//!
//! A game can have an ordinary mean although some square, which is hardly ever reached, has a mean of
//! 1e400. Both that and the chance of getting there must survive until they are multiplied.

use std::iter::Sum;
use std::ops::{Add, AddAssign, Div, Mul};

/// 2²⁵⁶. Any product or quotient of two fractions then fits a double.
const STEP: f64 = f64::from_bits((1023 + 256) << 52);

/// `fraction` times [`STEP`] to the power `steps`.
#[derive(Clone, Copy, Default)]
pub(super) struct Unbounded {
    fraction: f64,
    steps: i32,
}

impl Unbounded {
    #[inline]
    fn new(fraction: f64, steps: i32) -> Self {
        let value = Self { fraction, steps };
        if (1.0 / STEP..STEP).contains(&fraction.abs()) { value } else { value.rescaled() }
    }

    fn rescaled(mut self) -> Self {
        if self.is_zero() || !self.fraction.is_finite() {
            return Self { steps: 0, ..self };
        }
        while self.fraction.abs() >= STEP {
            (self.fraction, self.steps) = (self.fraction / STEP, self.steps + 1);
        }
        while self.fraction.abs() < 1.0 / STEP {
            (self.fraction, self.steps) = (self.fraction * STEP, self.steps - 1);
        }
        self
    }

    #[inline]
    pub(super) fn is_zero(self) -> bool {
        self.fraction == 0.0
    }

    pub(super) fn sqrt(self) -> Self {
        let even = self.fraction * STEP.powi(self.steps.rem_euclid(2));
        Self::new(even.sqrt(), self.steps.div_euclid(2))
    }

    /// Infinite if it is too large for a double.
    pub(super) fn to_f64(self) -> f64 {
        let step = if self.steps < 0 { 1.0 / STEP } else { STEP };
        (0..self.steps.abs().min(8)).fold(self.fraction, |value, _| value * step)
    }
}

impl From<f64> for Unbounded {
    #[inline]
    fn from(value: f64) -> Self {
        Self::new(value, 0)
    }
}

impl Add for Unbounded {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        if self.steps == other.steps {
            return Self { fraction: self.fraction + other.fraction, ..self };
        }
        let is_larger = !self.is_zero() && (other.is_zero() || self.steps > other.steps);
        let (larger, smaller) = if is_larger { (self, other) } else { (other, self) };
        let scaled = Self { steps: smaller.steps - larger.steps, ..smaller }.to_f64();
        Self::new(larger.fraction + scaled, larger.steps)
    }
}

impl AddAssign for Unbounded {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sum for Unbounded {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::default(), Add::add)
    }
}

impl Mul for Unbounded {
    type Output = Self;

    #[inline]
    fn mul(self, other: Self) -> Self {
        Self::new(self.fraction * other.fraction, self.steps + other.steps)
    }
}

impl Div for Unbounded {
    type Output = Self;

    #[inline]
    fn div(self, other: Self) -> Self {
        Self::new(self.fraction / other.fraction, self.steps - other.steps)
    }
}
