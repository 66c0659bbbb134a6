//! The cells of a matrix or a grid, which are nearly all of a record's text.

use super::{Parser, check_flat, unquoted};
use crate::game::{Fault, PLAIN, Shape};
use crate::input::{cursor, excerpt};
use crate::proto::{Grid, board::Layout};

/// A grid's cells, and the first whose value does not fit one.
#[derive(Default)]
struct Cells {
    values: Vec<i32>,
    misfit: Option<(u32, f64)>,
}

impl Parser<'_> {
    pub(super) fn matrix(&mut self) -> Result<Layout, Fault> {
        let close = self
            .cursor
            .open_list()
            .ok_or_else(|| self.cursor.expected("a board, such as [[-1,-1],[-1,3]]"))?;
        let (mut cells, mut lengths) = (Cells::default(), Vec::with_capacity(32));
        let rows = self.cursor.rest;
        let is_flat = self.cursor.open_list().is_none();
        self.cursor.rest = rows;
        if let Some(shape) = self.options.shape.filter(|_| is_flat) {
            let count = self.cells(close, None, &mut cells)?;
            check_flat(count, shape).unwrap_or_else(|fault| _ = self.defer(fault));
            return Ok(self.layout_of(cells, shape.columns));
        } else if is_flat && self.is_at_number() {
            return Err(self
                .cursor
                .expected("a row, such as [-1,3] (for a flat list of cells, add --shape RxC)"));
        }
        while !self.cursor.eat(close) {
            let close_row = self
                .cursor
                .open_list()
                .ok_or_else(|| self.not_a_cell("a row, such as [-1,3], or the matrix's end"))?;
            lengths.push(self.cells(close_row, Some(lengths.len() + 1), &mut cells)?);
            self.cursor.eat(b',');
        }
        let columns = Shape::of_rows(lengths, u32::MAX)
            .map_or_else(|fault| self.defer(fault), |shape| shape.columns);
        Ok(self.layout_of(cells, columns))
    }

    pub(super) fn grid(&mut self) -> Result<Layout, Fault> {
        let (mut cells, mut columns) = (Cells::default(), 0);
        self.object("a grid", &["cells", "columns"], |parser, field| {
            match field {
                "columns" => columns = parser.unsigned()?,
                _ if parser.cursor.eat(b'[') => drop(parser.cells(b']', None, &mut cells)?),
                _ => return Err(parser.cursor.expected("a list of cells")),
            }
            Ok(())
        })?;
        if let Some(shape) = self.options.shape.filter(|_| columns == 0) {
            check_flat(cells.values.len(), shape).unwrap_or_else(|fault| _ = self.defer(fault));
            columns = shape.columns;
        }
        Ok(self.layout_of(cells, columns))
    }

    fn layout_of(&mut self, Cells { values, misfit }: Cells, columns: u32) -> Layout {
        if let Some((cell, value)) = misfit
            && let Err(fault) = Shape::new(values.len(), columns, u32::MAX)
                .and_then(|shape| shape.whole(cell, value))
        {
            self.defer(fault);
        }
        Layout::Grid(Grid { cells: values, columns })
    }

    /// Appends the cells of a matrix's `row`, or of a grid, and counts them. Commas are
    /// optional, for NumPy.
    fn cells(&mut self, close: u8, row: Option<usize>, cells: &mut Cells) -> Result<usize, Fault> {
        let before = cells.values.len();
        cells.values.reserve(if before == 0 { self.cursor.rest.len().min(4096) / 3 } else { 0 });
        loop {
            self.cursor.rest = usual_cells(self.cursor.rest, close, &mut cells.values);
            if self.cursor.eat(close) {
                return Ok(cells.values.len() - before);
            }
            let start = self.cursor.rest;
            let token = self.cursor.cell();
            let value = match (cursor::number(unquoted(token)), row) {
                // It would be octal in some languages, or thousands after a comma.
                (Some(_), _) if matches!(token, [b'0', b'0'..=b'9', ..]) => {
                    self.cursor.rest = start;
                    return Err(self.cursor.expected("a number without a leading zero"));
                }
                (Some(value), _) => value,
                (None, Some(row)) if !matches!(token, b"" | b"...") => {
                    let column = cells.values.len() - before + 1;
                    self.defer(Fault::CellNotWhole {
                        row,
                        column,
                        found: excerpt(unquoted(token)),
                    });
                    0.0
                }
                (None, _) => {
                    self.cursor.rest = start;
                    return Err(self.not_a_cell(&format!("a number or `{}`", char::from(close))));
                }
            };
            if f64::from(value as i32) != value {
                cells.misfit.get_or_insert((cells.values.len() as u32, value));
            }
            cells.values.push(value as i32);
            self.cursor.eat(b',');
        }
    }

    fn not_a_cell(&mut self, wanted: &str) -> Fault {
        match self.cursor.peek() {
            Some(b'.') => self.cursor.expected(
                "every cell (NumPy leaves some out of a large array; print its `tolist()`)",
            ),
            Some(b'[' | b'{' | b'(') => self
                .cursor
                .expected(&format!("{wanted} (a matrix is nested 2 deep, and a line holds one)")),
            _ => self.cursor.expected(wanted),
        }
    }
}

/// Reads cells as JSON writers print them, which is nearly all of most inputs. Returns the rest.
#[inline]
fn usual_cells<'a>(mut rest: &'a [u8], close: u8, cells: &mut Vec<i32>) -> &'a [u8] {
    loop {
        rest = match rest.get(3) {
            Some(b' ') => plain_cells::<4>(rest, b"-1, -1, -1, -1, ", cells),
            _ => plain_cells::<3>(rest, b"-1,-1,-1,-1,-1,-", cells),
        };
        let (value, after) = match rest {
            [b'-', b'1', after @ ..] => (PLAIN, after),
            [b'1'..=b'9', ..] if rest.len() >= 8 => short_number(rest),
            _ => return rest,
        };
        rest = match after {
            [b',', b' ', next @ ..] | [b',', next @ ..] => next,
            [byte, ..] if *byte == close => after,
            _ => return rest,
        };
        cells.push(value);
    }
}

/// Takes cells of `WIDTH` bytes for as long as the text is like `run`. Returns the rest.
#[inline(always)]
fn plain_cells<'a, const WIDTH: usize>(
    mut rest: &'a [u8],
    run: &[u8; 16],
    cells: &mut Vec<i32>,
) -> &'a [u8] {
    while let Some(&bytes) = rest.first_chunk() {
        let differing = u128::from_le_bytes(bytes) ^ u128::from_le_bytes(*run);
        let count = differing.trailing_zeros() as usize / 8 / WIDTH;
        // A fixed count is quicker to write.
        cells.extend([PLAIN; 8]);
        cells.truncate(cells.len() - 8 + count);
        if count < 16 / WIDTH {
            return &rest[count * WIDTH..];
        }
        // Not `count`, so that the next read need not wait for it.
        rest = &rest[16 / WIDTH * WIDTH..];
    }
    rest
}

/// Up to eight digits, with no branch on how many there are. `text` has at least eight bytes.
#[inline]
fn short_number(text: &[u8]) -> (i32, &[u8]) {
    let each = |byte| u64::from_le_bytes([byte; 8]);
    let digits = text.first_chunk().map_or(0, |&word| u64::from_le_bytes(word)) ^ each(b'0');
    let count = ((digits | digits.wrapping_add(each(0x76))) & each(0x80)).trailing_zeros() / 8;
    // Each step joins neighbours: digits to pairs, pairs to fours, and fours to the whole.
    let pairs = (digits << (64 - 8 * count)).wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
    let fours = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
    ((fours.wrapping_mul(10_000 << 32 | 1) >> 32) as i32, &text[count as usize..])
}
