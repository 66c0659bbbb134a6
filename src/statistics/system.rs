//! Solves `x = b + A x` for a small dense `A`, with no pivoting.
//!
//! It works in blocks of four rows and four columns, so that each step is a whole vector and the
//! loops are regular enough for the processor to predict. Sums start from -0, which the compiler
//! knows that it need not add.

use std::ops::Range;

use crate::vector::{Backend, Doubles};

pub(super) const LANES: usize = 4;

#[derive(Default)]
pub(super) struct System {
    /// `A` by rows, each `width` vectors long. Factoring leaves the multipliers to the left of the
    /// diagonal, each diagonal block's inverse on it, and the solved rows to its right.
    pub(super) entries: Vec<Doubles>,
    /// Where the rows start that one block changes.
    changing: Vec<usize>,
}

impl System {
    /// Fails if a pivot is less than `least_pivot`.
    #[inline(always)]
    pub(super) fn factor(
        &mut self,
        width: usize,
        least_pivot: f64,
        backend: Backend,
    ) -> Option<()> {
        let entries = &mut self.entries[..LANES * width * width];
        self.changing.resize(LANES * width, 0);
        for block in 0..width {
            let (own, lower) = entries[block * LANES * width..].split_at_mut(LANES * width);
            let (upper, lower_two) = own.split_at_mut(2 * width);
            let ((a, b), (c, d)) = (upper.split_at_mut(width), lower_two.split_at_mut(width));
            let length = width - block;
            let [a, b, c, d] = [a, b, c, d].map(|row| &mut row[block..][..length]);
            let inverse = invert([a[0], b[0], c[0], d[0]], least_pivot, backend)?;
            [a[0], b[0], c[0], d[0]] = inverse;
            for at in 1..length {
                let column = [a[at], b[at], c[at], d[at]];
                let solved = |row: usize| combine([-0.0; _], inverse[row], column, backend);
                [a[at], b[at], c[at], d[at]] = [solved(0), solved(1), solved(2), solved(3)];
            }
            // Most lower rows have only zeros here. Listing the others first needs no branch.
            let (changing, mut count) = (&mut self.changing[..], 0);
            for first in (0..LANES * (length - 1)).map(|row| row * width + block) {
                changing[count] = first;
                count += usize::from(
                    lower[first].iter().fold(0, |all, entry| all | entry.to_bits()) != 0,
                );
            }
            for &first in &changing[..count] {
                let row = &mut lower[first..][..length];
                let multipliers = row[0];
                for at in 1..length {
                    row[at] = combine(row[at], multipliers, [a[at], b[at], c[at], d[at]], backend);
                }
            }
        }
        Some(())
    }

    /// Turns `b` into `x`, once the system is factored.
    #[inline(always)]
    pub(super) fn solve(&self, values: &mut [Doubles], backend: Backend) {
        let width = values.len();
        let entries = &self.entries[..LANES * width * width];
        let rows = |block: usize| rows_of(entries, block, width);
        for block in 0..width {
            let rows = rows(block);
            let known = add_products(values[block], rows, 0..block, values, backend);
            let product = |row: usize| backend.add_product([-0.0; _], rows[row][block], known);
            values[block] = backend.totals([product(0), product(1), product(2), product(3)]);
        }
        for block in (0..width).rev() {
            values[block] =
                add_products(values[block], rows(block), block + 1..width, values, backend);
        }
    }
}

/// The four rows of one block.
#[inline(always)]
pub(super) fn rows_of(entries: &[Doubles], block: usize, width: usize) -> [&[Doubles]; LANES] {
    let (a, rest) = entries[block * LANES * width..].split_at(width);
    let (b, rest) = rest.split_at(width);
    let (c, rest) = rest.split_at(width);
    [a, b, c, &rest[..width]]
}

/// Adds to each of `sums` the product of one of four `rows` with `values`, over these `vectors` of both.
#[inline(always)]
pub(super) fn add_products(
    sums: Doubles,
    rows: [&[Doubles]; LANES],
    vectors: Range<usize>,
    values: &[Doubles],
    backend: Backend,
) -> Doubles {
    let mut products = [[-0.0; LANES]; LANES];
    for at in vectors {
        for (product, row) in products.iter_mut().zip(rows) {
            *product = backend.add_product(*product, row[at], values[at]);
        }
    }
    backend.add_product(sums, backend.totals(products), [1.0; _])
}

/// The inverse of one less the block, by Gauss and Jordan's method in place.
#[inline(always)]
fn invert(
    mut rows: [Doubles; LANES],
    least_pivot: f64,
    backend: Backend,
) -> Option<[Doubles; LANES]> {
    clear_two::<0>(&mut rows, least_pivot, backend)?;
    clear_two::<2>(&mut rows, least_pivot, backend)?;
    Some(rows)
}

/// Clears two columns with one division, because all later work must wait for each division. Constant
/// indices keep the block in registers.
#[inline(always)]
fn clear_two<const FIRST: usize>(
    rows: &mut [Doubles; LANES],
    least_pivot: f64,
    backend: Backend,
) -> Option<()> {
    let replace_two = |row: &mut Doubles, [one, other]: [f64; 2]| {
        [std::mem::replace(&mut row[FIRST], one), std::mem::replace(&mut row[FIRST + 1], other)]
    };
    let add_two = |sums, [one, other]: [Doubles; 2], factors: [f64; 2]| {
        let sums = backend.add_product(sums, one, [factors[0]; _]);
        backend.add_product(sums, other, [factors[1]; _])
    };
    let mut own = [rows[FIRST], rows[FIRST + 1]];
    let [a, b] = replace_two(&mut own[0], [1.0, 0.0]);
    let [c, d] = replace_two(&mut own[1], [0.0, 1.0]);
    let (pivot, determinant) = (1.0 - a, (1.0 - a) * (1.0 - d) - b * c);
    let solve = |factors| {
        backend.add_product([-0.0; _], add_two([-0.0; _], own, factors), [1.0 / determinant; _])
    };
    let solved = [solve([1.0 - d, b]), solve([c, 1.0 - a])];
    for row in &mut *rows {
        let multipliers = replace_two(row, [0.0; 2]);
        *row = add_two(*row, solved, multipliers);
    }
    [rows[FIRST], rows[FIRST + 1]] = solved;
    (pivot >= least_pivot && determinant >= least_pivot * pivot).then_some(())
}

/// Adds each of `vectors`, times its factor, to `sums`.
#[inline(always)]
fn combine(
    sums: Doubles,
    factors: Doubles,
    vectors: [Doubles; LANES],
    backend: Backend,
) -> Doubles {
    let first = backend.add_product(sums, vectors[0], [factors[0]; _]);
    let second = backend.add_product(first, vectors[1], [factors[1]; _]);
    let third = backend.add_product(second, vectors[2], [factors[2]; _]);
    backend.add_product(third, vectors[3], [factors[3]; _])
}
