//! Loads one borrowed board by itself.

use super::packed::{self, PackedCells};
use super::{Cells, Layout, Pairs, Puzzle, Settings};
use crate::game::{Board, Fault, Jumps, Numbering, Rules, Shape};
use crate::search::{Declined, SmallCells, Sweep, require};
use crate::vector::Picker;

/// A board to load into, and the scratch memory that loading takes.
pub(super) struct Loader {
    pub(super) board: Board,
    /// The cells of a small grid.
    pub(super) cells: [i16; Sweep::MAX_SQUARES as usize],
    pub(super) small: SmallCells,
    pub(super) picker: Picker,
    pub(super) numbering: Numbering,
    pub(super) shape: LastShape,
}

impl Loader {
    pub(super) fn new() -> Self {
        Self {
            board: Board::unloaded(),
            cells: [0; _],
            small: SmallCells::EMPTY,
            picker: Picker::default(),
            numbering: Numbering::default(),
            shape: LastShape(Shape { rows: 1, columns: 1 }),
        }
    }

    /// The board still needs its rules. A bad one is declined, and so are an unusually packed cell
    /// and a large grid of integers, which its source loads where it lies.
    #[inline(never)]
    pub(super) fn load(
        &mut self,
        layout: &Layout<'_, impl Cells, impl Pairs>,
        settings: Settings,
    ) -> Result<(), Declined> {
        settings.backend.specialize(
            #[inline(always)]
            |backend| self.load_with(layout, Settings { backend, ..settings }),
        )
    }

    /// The same with the rules, which are declined too if they do not suit the board.
    #[inline(always)]
    pub(super) fn load_whole(
        &mut self,
        puzzle: &Puzzle<'_, impl Cells, impl Pairs>,
        settings: Settings,
    ) -> Result<&Board, Declined> {
        self.load(&puzzle.layout, settings)?;
        self.finish(puzzle.rules, settings).or(Err(Declined))?;
        Ok(&self.board)
    }

    /// Gives the loaded board its rules.
    #[inline(never)]
    pub(super) fn finish(&mut self, rules: Rules, settings: Settings) -> Result<(), Fault> {
        settings.backend.specialize(
            #[inline(always)]
            |_| self.board.finish(rules),
        )
    }

    #[inline(always)]
    fn load_with(
        &mut self,
        layout: &Layout<'_, impl Cells, impl Pairs>,
        settings: Settings,
    ) -> Result<(), Declined> {
        let Self { board, small, .. } = self;
        match *layout {
            Layout::Cells(shape, cells) => {
                require(shape.squares() <= settings.max_squares)?;
                cells.give(small.in_reading_order(shape)?);
                let blocks = small.arrange(shape)[1..].as_chunks().0;
                require(
                    board.load_small(
                        shape.squares(),
                        &blocks[..shape.squares().div_ceil(32) as usize],
                    ),
                )
            }
            Layout::Packed { bytes, columns } => self.load_packed(bytes, columns, settings),
            Layout::Track { squares, ref jumps } => {
                board.load_track(squares, jumps.clone(), settings.max_squares).or(Err(Declined))
            }
        }
    }

    #[inline(always)]
    fn load_packed(
        &mut self,
        bytes: &[u8],
        columns: u32,
        settings: Settings,
    ) -> Result<(), Declined> {
        let Settings { backend, max_squares } = settings;
        let Self { board, picker, shape, .. } = self;
        let whole = PackedCells::find::<2>(bytes, packed::most_listed(bytes), picker, backend)?;
        let shape = shape.of(whole.count, columns, max_squares)?;
        // Counting and listing in one pass is a twentieth quicker, but the list may not have fitted.
        if whole.is_complete {
            return board.load_cells(
                shape,
                #[inline(always)]
                |jumps| add_jumps(&whole, 0, shape, jumps),
            );
        }
        board.load_cells(
            shape,
            #[inline(always)]
            |jumps| {
                let mut first = 0;
                for piece in packed::pieces(bytes) {
                    let cells = PackedCells::find::<2>(piece, usize::MAX, picker, backend)?;
                    add_jumps(&cells, first, shape, jumps)?;
                    first += cells.count as u32;
                }
                Ok(())
            },
        )
    }
}

/// `cells` are those of the grid from `first` on.
#[inline(always)]
fn add_jumps(
    cells: &PackedCells<'_>,
    first: u32,
    shape: Shape,
    jumps: &mut Jumps,
) -> Result<(), Declined> {
    cells.each_jump::<4>(
        shape,
        #[inline(always)]
        |cell, target| jumps.add(shape.square_of(first + cell), target),
    )
}

/// The shape of the last packed grid. The next is mostly the same, and the processor then need not
/// wait for a square root before it goes on.
pub(super) struct LastShape(Shape);

impl LastShape {
    /// As [`Shape::new`], whose limit must be the same each time.
    #[inline(always)]
    pub(super) fn of(
        &mut self,
        cells: usize,
        columns: u32,
        max_squares: u32,
    ) -> Result<Shape, Declined> {
        let width = if columns == 0 { self.0.rows } else { columns };
        if (cells, width) != (self.0.squares() as usize, self.0.columns) {
            self.0 = Shape::new(cells, columns, max_squares).or(Err(Declined))?;
        }
        Ok(self.0)
    }
}
