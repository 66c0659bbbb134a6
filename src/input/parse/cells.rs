//! The cells of a matrix or a grid, which are nearly all of a record's text.

use super::{Parser, unquoted};
use crate::game::{Fault, PLAIN, Shape};
use crate::input::{OPENERS, excerpt, numbers};
use crate::proto::{Grid, board::Layout};

/// A grid's cells, and the first whose value does not fit one.
#[derive(Default)]
struct Cells {
    values: Vec<i32>,
    misfit: Option<(u32, f64)>,
}

impl Cells {
    fn into_layout(self, columns: u32) -> Result<Layout, Fault> {
        if let Some((cell, value)) = self.misfit {
            Shape::new(self.values.len(), columns, u32::MAX)?.whole(cell, value)?;
        }
        Ok(Layout::Grid(Grid { cells: self.values, columns }))
    }
}

/// Returns the count of columns.
pub(in crate::input) fn check_flat(cells: usize, shape: Shape) -> Result<u32, Fault> {
    let (Shape { rows, columns }, wanted) = (shape, shape.squares());
    let reason =
        || format!("there are {cells} cells here, but --shape {rows}x{columns} needs {wanted}");
    if cells == wanted as usize { Ok(columns) } else { Err(reason().into()) }
}

impl Parser<'_> {
    pub(super) fn matrix(&mut self) -> Result<Layout, Fault> {
        let close = self.open_list();
        let close = close.ok_or_else(|| self.expected("a board, such as [[-1,-1],[-1,3]]"))?;
        let (mut cells, mut lengths) = (Cells::default(), Vec::with_capacity(32));
        if let Some(shape) = self.options.shape.filter(|_| { *self }.open_list().is_none()) {
            let columns = check_flat(self.cells(close, None, &mut cells)?, shape)?;
            return cells.into_layout(columns);
        } else if self.is_at_number() {
            return Err(
                self.expected("a row, such as [-1,3] (for a flat list of cells, add --shape RxC)")
            );
        }
        while !self.eat(close) {
            let close_row = self.open_list();
            let close_row = close_row
                .ok_or_else(|| self.not_a_cell("a row, such as [-1,3], or the matrix's end"))?;
            lengths.push(self.cells(close_row, Some(lengths.len() + 1), &mut cells)?);
            self.eat(b',');
        }
        cells.into_layout(Shape::of_rows(lengths, u32::MAX)?.columns)
    }

    pub(super) fn grid(&mut self) -> Result<Layout, Fault> {
        let (mut cells, mut columns) = (Cells::default(), 0);
        self.object("a grid", &["cells", "columns"], |parser, field| match field {
            "columns" => parser.unsigned().map(|count| columns = count),
            _ if parser.eat(b'[') => parser.cells(b']', None, &mut cells).map(drop),
            _ => Err(parser.expected("a list of cells")),
        })?;
        if let Some(shape) = self.options.shape.filter(|_| columns == 0) {
            columns = check_flat(cells.values.len(), shape)?;
        }
        cells.into_layout(columns)
    }

    /// Appends the cells of a matrix's `row`, or of a grid, and counts them. Commas are
    /// optional, for NumPy.
    fn cells(&mut self, close: u8, row: Option<usize>, cells: &mut Cells) -> Result<usize, Fault> {
        let before = cells.values.len();
        cells.values.reserve(if before == 0 { self.rest.len().min(4096) / 3 } else { 0 });
        loop {
            self.rest = usual_cells(self.rest, close, &mut cells.values);
            if self.eat(close) {
                return Ok(cells.values.len() - before);
            }
            let value = self.cell(close, row, cells.values.len() - before + 1)?;
            if f64::from(value as i32) != value {
                cells.misfit.get_or_insert((cells.values.len() as u32, value));
            }
            cells.values.push(value as i32);
            self.eat(b',');
        }
    }

    fn cell(&mut self, close: u8, row: Option<usize>, column: usize) -> Result<f64, Fault> {
        let (start, mut token) = (*self, self.token());
        // NumPy prints a wrapper around each number in a list.
        if (token.starts_with(b"np.int") || token.starts_with(b"np.float")) && self.eat(b'(') {
            token = Some(self.token()).filter(|_| self.eat(b')')).unwrap_or(token);
        }
        let is_whole_token = self.peek().is_some_and(|next| !OPENERS.contains(&next));
        match (numbers::parse(unquoted(token)), row, token) {
            // It would be octal in some languages, or thousands after a comma.
            (Some(_), _, [b'0', b'0'..=b'9', ..]) => {
                Err(start.expected("a number without a leading zero"))
            }
            (Some(value), ..) => Ok(value),
            (None, Some(row), [first, ..]) if is_whole_token && *first != b'.' => {
                Err(Fault::CellNotWhole { row, column, found: excerpt(unquoted(token)) })
            }
            _ => Err(start.not_a_cell(&format!("a number or `{}`", char::from(close)))),
        }
    }

    fn not_a_cell(mut self, wanted: &str) -> Fault {
        let hint = match self.peek() {
            Some(b'.') => " (NumPy leaves some out of a large array; print its `tolist()`)",
            Some(b'[' | b'{' | b'(') => " (a matrix is nested 2 deep, and a line holds one)",
            _ => "",
        };
        self.expected(&format!("{wanted}{hint}"))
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
