//! A grid's shape, and its numbering.
//!
//! Square 1 is at the bottom left, and the numbers turn round at the end of each row.

use super::{Fault, PLAIN};

/// A grid's checked dimensions. Cells count from 0 at the top left, in reading order.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Shape {
    pub(crate) rows: u32,
    pub(crate) columns: u32,
}

impl Shape {
    /// Zero `columns` means a square grid.
    #[inline]
    pub(crate) fn new(cells: usize, columns: u32, max_squares: u32) -> Result<Self, Fault> {
        let cells = check_squares(cells, max_squares)?;
        let (rows, columns) = if columns == 0 {
            // Exact for any u32, and faster than `isqrt`.
            let side = f64::from(cells).sqrt() as u32;
            if side * side != cells {
                return Err(Fault::NotSquare { cells });
            }
            (side, side)
        } else if cells.is_multiple_of(columns) {
            (cells / columns, columns)
        } else {
            return Err(Fault::PartialRow { cells, columns });
        };
        Ok(Self { rows, columns })
    }

    /// The shape of nested rows with these lengths.
    pub(crate) fn of_rows(
        lengths: impl IntoIterator<Item = usize>,
        max_squares: u32,
    ) -> Result<Self, Fault> {
        let mut lengths = lengths.into_iter();
        let expected = lengths.next().unwrap_or(0);
        let mut rows = 1;
        for cells in lengths {
            rows += 1;
            if cells != expected {
                return Err(Fault::UnevenRow { row: rows, cells, expected });
            }
        }
        Self::new(rows * expected, expected as u32, max_squares)
    }

    pub(crate) fn squares(self) -> u32 {
        self.rows * self.columns
    }

    #[inline]
    pub(crate) fn square_of(self, cell: u32) -> u32 {
        let (from_bottom, column) = (self.rows - 1 - cell / self.columns, cell % self.columns);
        from_bottom * self.columns + self.along(from_bottom, column) + 1
    }

    #[cfg(any(target_arch = "x86_64", feature = "cli"))]
    pub(crate) const fn cell_of(self, square: u32) -> u32 {
        let (from_bottom, step) = ((square - 1) / self.columns, (square - 1) % self.columns);
        (self.rows - 1 - from_bottom) * self.columns + self.along(from_bottom, step)
    }

    #[inline(always)]
    pub(crate) fn has_square(self, value: i64) -> bool {
        (value as u64).wrapping_sub(1) < self.squares().into()
    }

    /// The target of a cell's jump, or `None` if it is plain. Every layout's cells are judged
    /// here; a fast path may only decline.
    #[inline]
    pub(crate) fn check_cell(self, cell: u32, value: i64) -> Result<Option<u32>, Fault> {
        match value {
            _ if self.has_square(value) => Ok(Some(value as u32)),
            _ if value == i64::from(PLAIN) => Ok(None),
            _ => Err(self.off_board(cell, value)),
        }
    }

    /// A cell that was written as any number, as the `sint32` of a `Grid`.
    #[cfg(feature = "proto")]
    pub(crate) fn whole(self, cell: u32, number: f64) -> Result<i64, Fault> {
        match number as i32 {
            value if f64::from(value) == number => Ok(value.into()),
            _ if number.fract() == 0.0 => Err(self.off_board(cell, number)),
            _ => Err(self.not_whole(cell, format!("{number:?}"))),
        }
    }

    #[cold]
    #[cfg(feature = "proto")]
    pub(crate) fn not_whole(self, cell: u32, found: impl Into<String>) -> Fault {
        let (row, column) = self.row_and_column(cell);
        Fault::CellNotWhole { row, column, found: found.into() }
    }

    #[cold]
    fn off_board(self, cell: u32, value: impl ToString) -> Fault {
        let (row, column) = self.row_and_column(cell);
        Fault::CellOffBoard { row, column, value: value.to_string(), squares: self.squares() }
    }

    fn row_and_column(self, cell: u32) -> (usize, usize) {
        ((cell / self.columns) as usize + 1, (cell % self.columns) as usize + 1)
    }

    /// Turns a column into a step along its row, or back. Every other row runs from right to left.
    #[inline]
    const fn along(self, from_bottom: u32, offset: u32) -> u32 {
        // This has no branch, because a jump is as likely to be in one kind of row as the other.
        let is_mirrored = from_bottom % 2;
        is_mirrored * (self.columns - 1 - offset) + (1 - is_mirrored) * offset
    }
}

/// A small grid's numbering as a table, for the shape that was asked about last.
#[derive(Default)]
pub(crate) struct Numbering {
    shape: Shape,
    square_of_cell: Vec<u16>,
}

impl Numbering {
    /// The square of each cell.
    #[inline]
    pub(crate) fn of(&mut self, shape: Shape) -> &[u16] {
        if self.shape != shape {
            self.shape = shape;
            self.square_of_cell.clear();
            let Shape { rows, columns } = shape;
            for from_bottom in (0..rows).rev() {
                let square = |column| from_bottom * columns + shape.along(from_bottom, column) + 1;
                self.square_of_cell.extend((0..columns).map(|column| square(column) as u16));
            }
        }
        &self.square_of_cell
    }
}

#[inline]
pub(crate) fn check_squares(squares: usize, limit: u32) -> Result<u32, Fault> {
    match u32::try_from(squares) {
        Ok(0) => Err(Fault::NoSquares),
        Ok(squares) if squares <= limit => Ok(squares),
        _ => Err(Fault::TooManySquares { squares, limit }),
    }
}
