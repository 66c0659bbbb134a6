//! The one form that every layout is loaded into.

use std::fmt;

use super::{BoardError, Fault, Jumps, Rules, Shape, shape::check_squares};

pub(crate) const DEFAULT_MAX_SQUARES: u32 = 1 << 24;
/// A grid's cell with no jump.
pub(crate) const PLAIN: i32 = -1;
/// The byte that encodes [`PLAIN`] among packed `sint32` cells.
pub(crate) const PLAIN_BYTE: u8 = 1;

/// A checked board of at most 16,777,216 squares, with the rules it is played by.
#[derive(Clone)]
pub struct Board {
    squares: u32,
    rules: Rules,
    jumps: Jumps,
}

/// One move of a game.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Move {
    /// What the die showed.
    pub roll: u32,
    /// Where the roll put the piece.
    pub landed_on: u32,
    /// Where it stood after any jump.
    pub ended_on: u32,
}

impl Board {
    /// A board from its cells in reading order; zero `columns` means a square grid.
    ///
    /// Square 1 is at the bottom left, and the numbering turns round at each row's end. A
    /// cell is -1 if plain, or else the square that its snake or ladder leads to.
    pub fn from_grid(cells: &[i32], columns: u32, rules: Rules) -> Result<Self, BoardError> {
        let mut board = Self::unloaded();
        board.load_grid(
            Shape::new(cells.len(), columns, DEFAULT_MAX_SQUARES)?,
            cells,
            i64::from,
        )?;
        board.finish(rules)?;
        Ok(board)
    }

    /// A board from its rows, top first. Cells mean what they mean in [`Self::from_grid`].
    pub fn from_matrix(rows: &[impl AsRef<[i32]>], rules: Rules) -> Result<Self, BoardError> {
        let rows = || rows.iter().map(AsRef::as_ref);
        let shape = Shape::of_rows(rows().map(<[i32]>::len), DEFAULT_MAX_SQUARES)?;
        Self::from_grid(&rows().flatten().copied().collect::<Vec<_>>(), shape.columns, rules)
    }

    /// A board from a count of squares and `(source, target)` jumps in any order.
    pub fn from_track(
        squares: u32,
        jumps: impl IntoIterator<Item = (u32, u32)>,
        rules: Rules,
    ) -> Result<Self, BoardError> {
        let mut board = Self::unloaded();
        board.load_track(squares, jumps, DEFAULT_MAX_SQUARES)?;
        board.finish(rules)?;
        Ok(board)
    }

    /// The number of squares, which is also the square that wins.
    pub fn squares(&self) -> u32 {
        self.squares
    }

    /// The rules that the board is played by.
    pub fn rules(&self) -> Rules {
        self.rules
    }

    /// Each snake and ladder as `(source, target)`, by ascending source. With chained jumps,
    /// the target is the end of the chain.
    pub fn jumps(&self) -> impl Iterator<Item = (u32, u32)> + '_ {
        let jumps = self.jumps.sources().iter().zip(self.jumps.targets().iter().copied());
        jumps.filter(|(source, target)| source != target)
    }
}

/// Loading. A worker reuses one board's memory: it calls a `load_` method, then `finish`,
/// and plays the board only if both succeed.
impl Board {
    pub(crate) fn unloaded() -> Self {
        Self { squares: 0, rules: Rules::default(), jumps: Jumps::default() }
    }

    /// The caller must already have checked the board's size against its limit.
    pub(crate) fn from_jumps(
        squares: u32,
        jumps: &[(u32, u32)],
        rules: Rules,
    ) -> Result<Self, Fault> {
        let mut board = Self::unloaded();
        board.load_track(squares, jumps.iter().copied(), squares)?;
        board.finish(rules)?;
        Ok(board)
    }

    /// A copy without the spare memory that reuse has left.
    pub(crate) fn compact(&self) -> Self {
        Self::from_jumps(self.squares, &Vec::from_iter(self.jumps()), self.rules)
            .expect("the original was checked")
    }

    /// `walk` adds each cell's jump, having checked that it is on the board. It may run twice.
    #[inline(always)]
    pub(crate) fn load_cells<E>(
        &mut self,
        shape: Shape,
        walk: impl FnMut(&mut Jumps) -> Result<(), E>,
    ) -> Result<(), E> {
        self.squares = shape.squares();
        self.jumps.fill_from_cells(self.squares, walk)
    }

    /// As [`Jumps::fill_in_order`], for up to 512 squares.
    #[inline(always)]
    pub(crate) fn load_small(&mut self, squares: u32, cells: &[[i16; 32]]) -> bool {
        self.squares = squares;
        self.jumps.fill_in_order(squares, cells)
    }

    #[inline(always)]
    pub(crate) fn load_grid<T: Copy>(
        &mut self,
        shape: Shape,
        cells: &[T],
        value: impl Fn(T) -> i64,
    ) -> Result<(), Fault> {
        self.load_cells(
            shape,
            #[inline(always)]
            |jumps| {
                for (block, first) in cells.chunks(32).zip((0..).step_by(32)) {
                    // Branch-free, since jumps fall where no predictor can guess.
                    let flags =
                        block.iter().rev().map(|&cell| u32::from(value(cell) != i64::from(PLAIN)));
                    let mut sources = flags.fold(0, |bits, flag| bits << 1 | flag);
                    while sources != 0 {
                        let cell = first + sources.trailing_zeros();
                        if let Some(target) = shape.check_cell(cell, value(cells[cell as usize]))? {
                            jumps.add(shape.square_of(cell), target);
                        }
                        sources &= sources - 1;
                    }
                }
                Ok(())
            },
        )
    }

    #[inline(always)]
    pub(crate) fn load_track<T: Into<i64>>(
        &mut self,
        squares: u32,
        jumps: impl IntoIterator<Item = (T, T)>,
        max_squares: u32,
    ) -> Result<(), Fault> {
        self.squares = check_squares(squares as usize, max_squares)?;
        self.jumps.reset(squares);
        for (source, target) in jumps {
            let (source, target) = (source.into(), target.into());
            for (end, value) in [("source", source), ("target", target)] {
                if !(1..=squares.into()).contains(&value) {
                    let jump = self.jumps.added() + 1;
                    return Err(Fault::JumpOffBoard { jump, end, value, squares });
                }
            }
            self.jumps.add(source as u32, target as u32);
        }
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn finish(&mut self, rules: Rules) -> Result<(), Fault> {
        self.jumps.seal()?;
        rules.check(self.squares)?;
        self.rules = rules;
        if rules.chain_jumps {
            self.jumps.shorten_chains()?;
        }
        Ok(())
    }
}

/// Playing. A position is a square, or 0 for a piece that is not yet on the board.
impl Board {
    pub(crate) fn start(&self) -> u32 {
        self.rules.start()
    }

    #[inline]
    pub(crate) fn jump_table(&self) -> &Jumps {
        &self.jumps
    }

    /// Where a piece that lands on `square` comes to stand.
    #[inline]
    pub(crate) fn destination(&self, square: u32) -> u32 {
        self.jumps.destination(square)
    }

    /// Where `roll` puts a piece, or `None` if it stays and takes no jump.
    #[inline]
    pub(crate) fn landing(&self, at: u32, roll: u32) -> Option<u32> {
        self.rules.landing(at, roll, self.squares)
    }
}

impl fmt::Debug for Board {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Board")
            .field("squares", &self.squares)
            .field("jumps", &self.jumps().collect::<Vec<_>>())
            .field("rules", &self.rules)
            .finish()
    }
}
