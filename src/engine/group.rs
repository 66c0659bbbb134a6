//! Solves small boards together, each by the search that should be quicker for it.
//!
//! Boards that come together are mostly alike, so each group goes by how the last one went.

use std::ops::Range;

use super::load::Loader;
use super::packed::PackedCells;
use super::registers::{Registers, either};
use super::{Cells, Figures, Layout, Pairs, Puzzle, Settings, Source};
use crate::game::{PLAIN, Rules};
use crate::search::{Declined, Details, Goal, GroupMoves, Sweep, WIDTH, require};
use crate::vector::Backend;

/// Fewer boards are quicker to search one by one.
const LEAST_BOARDS: usize = 4;
/// More than any small track needs, unless it repeats its jumps.
const MOST_TRACK_BYTES: usize = 16 << 10;
/// After a group that mostly failed, this many boards go straight to the queue.
const BOARDS_TO_SKIP: u32 = 8192;
/// A game this short shows that the boards have changed, and that groups are worth trying again.
const SHORT_GAME: i32 = 20;

pub(super) struct Group {
    registers: Registers,
    /// Whether the last group's games were too long for the searches in registers.
    were_long: bool,
    sweep: Sweep,
    /// A byte for each cell of a grid, with the top bit set if the cell jumps.
    marks: Vec<u8>,
    boards_to_skip: u32,
}

impl Group {
    pub(super) fn new(backend: Backend) -> Self {
        Self {
            registers: Registers::new(backend),
            were_long: false,
            sweep: Sweep::new(),
            marks: Vec::new(),
            boards_to_skip: 0,
        }
    }

    pub(super) fn is_worth_trying(&self, boards: usize) -> bool {
        boards >= LEAST_BOARDS && self.boards_to_skip == 0
    }

    #[inline]
    pub(super) fn note_solved_alone(&mut self, moves: i32) {
        let is_short = (0..=SHORT_GAME).contains(&moves);
        self.boards_to_skip = if is_short { 0 } else { self.boards_to_skip.saturating_sub(1) };
    }

    /// `puzzles` are the first of `boards` in `source`. The next group is fetched meanwhile.
    #[inline(never)]
    pub(super) fn solve<S: Source>(
        &mut self,
        (source, boards): (&S, Range<usize>),
        puzzles: &[Option<Puzzle<'_, impl Cells, impl Pairs>>],
        loader: &mut Loader,
        settings: Settings,
    ) -> GroupMoves {
        let (found, added) = settings.backend.specialize(
            #[inline(always)]
            |backend| {
                let (settings, mut added, mut goal) =
                    (Settings { backend, ..settings }, 0, Goal::MOVES);
                for (index, puzzle) in puzzles.iter().enumerate() {
                    if index + WIDTH < boards.len() {
                        source.prefetch(boards.start + index + WIDTH);
                    }
                    if let Some(puzzle) = puzzle
                        && puzzle.wanted.figures != Figures::Statistics
                        && may_be_small(puzzle, || source.size(boards.start + index), settings)
                    {
                        goal = goal.and(puzzle.wanted.goal());
                        added += usize::from(self.add(index, puzzle, loader, settings).is_ok());
                    }
                }
                (self.search(goal, backend), added)
            },
        );
        // Games that keep going backwards outlast these searches, and trying them only wastes time.
        if added >= LEAST_BOARDS && 2 * found.iter().flatten().count() < added {
            self.boards_to_skip = BOARDS_TO_SKIP;
        }
        found
    }

    /// For a board that asks for more than its moves, and that [`Self::solve`] has just answered.
    #[inline(always)]
    pub(super) fn details<C, J>(
        &mut self,
        index: usize,
        puzzle: &Puzzle<'_, C, J>,
        backend: Backend,
    ) -> Option<Details<'_>> {
        backend.specialize(
            #[inline(always)]
            |backend| self.registers.details(index, puzzle, backend),
        )
    }

    #[inline(always)]
    fn add(
        &mut self,
        index: usize,
        puzzle: &Puzzle<'_, impl Cells, impl Pairs>,
        loader: &mut Loader,
        settings: Settings,
    ) -> Result<(), Declined> {
        // Only the searches in registers leave a trail for routes and moves left.
        let needs_trail = puzzle.wanted.goal() != Goal::MOVES;
        if needs_trail || !self.were_long {
            let added = self.registers.add(index, puzzle, loader, settings);
            if needs_trail || added.is_ok() {
                return added;
            }
        }
        if puzzle.rules.chain_jumps {
            return self.add_chained(index, puzzle, loader, settings);
        }
        self.add_to_sweep(index, puzzle, loader, settings)
    }

    // This is a function of its own so that its loops have the processor's registers to themselves.
    #[inline(never)]
    fn add_to_sweep(
        &mut self,
        index: usize,
        puzzle: &Puzzle<'_, impl Cells, impl Pairs>,
        loader: &mut Loader,
        settings: Settings,
    ) -> Result<(), Declined> {
        settings.backend.specialize(
            #[inline(always)]
            |backend| self.load_sweep(index, puzzle, loader, Settings { backend, ..settings }),
        )
    }

    #[inline(always)]
    fn load_sweep(
        &mut self,
        index: usize,
        puzzle: &Puzzle<'_, impl Cells, impl Pairs>,
        loader: &mut Loader,
        settings: Settings,
    ) -> Result<(), Declined> {
        let (Self { sweep, marks, .. }, Loader { cells, picker, numbering, shape, .. }) =
            (self, loader);
        match puzzle.layout {
            Layout::Cells(shape, lent) => sweep.add(
                index,
                shape.squares(),
                puzzle.rules,
                #[inline(always)]
                |slot| {
                    let square_of = numbering.of(shape);
                    let cells = &mut cells[..shape.squares() as usize];
                    lent.give(&mut *cells);
                    marks.clear();
                    marks.extend(
                        cells.iter().map(|&cell| if i32::from(cell) == PLAIN { 0 } else { 0xff }),
                    );
                    let jumping = picker.pick::<8>(
                        marks,
                        usize::MAX,
                        #[inline(always)]
                        |block, skip| settings.backend.top_bits(block) >> skip,
                    );
                    for &cell in jumping {
                        let target = i64::from(cells[cell as usize]);
                        require(shape.has_square(target))?;
                        slot.add(square_of[cell as usize].into(), target as u32);
                    }
                    Ok(())
                },
            ),
            Layout::Packed { bytes, columns } => {
                let cells = PackedCells::find::<8>(bytes, usize::MAX, picker, settings.backend)?;
                let shape = shape.of(cells.count, columns, settings.max_squares)?;
                sweep.add(
                    index,
                    shape.squares(),
                    puzzle.rules,
                    #[inline(always)]
                    |slot| {
                        let square_of = numbering.of(shape);
                        cells.each_jump::<2>(
                            shape,
                            #[inline(always)]
                            |cell, target| slot.add(square_of[cell as usize].into(), target),
                        )
                    },
                )
            }
            Layout::Track { squares, ref jumps } => sweep.add(
                index,
                squares,
                puzzle.rules,
                #[inline(always)]
                |slot| {
                    for (source, target) in jumps.clone() {
                        slot.try_add(source, target)?;
                    }
                    Ok(())
                },
            ),
        }
    }

    /// The sweep follows no chains, so the board is loaded first to shorten them.
    #[inline(never)]
    fn add_chained(
        &mut self,
        index: usize,
        puzzle: &Puzzle<'_, impl Cells, impl Pairs>,
        loader: &mut Loader,
        settings: Settings,
    ) -> Result<(), Declined> {
        let board = loader.load_whole(puzzle, settings)?;
        let rules = Rules { chain_jumps: false, ..puzzle.rules };
        self.sweep.add(index, board.squares(), rules, |slot| {
            board.jumps().for_each(|(source, target)| slot.add(source, target));
            Ok(())
        })
    }

    #[inline(always)]
    fn search(&mut self, goal: Goal, backend: Backend) -> GroupMoves {
        let swept = if self.sweep.is_empty() { [None; WIDTH] } else { self.sweep.solve() };
        let found = either(self.registers.solve(goal, backend), swept);
        let excess = found.iter().flatten().map(|moves| moves - self.registers.most_moves);
        self.were_long = excess.sum::<i32>() > 0;
        found
    }
}

#[inline(always)]
fn may_be_small<C, J>(
    puzzle: &Puzzle<'_, C, J>,
    size: impl Fn() -> usize,
    settings: Settings,
) -> bool {
    let most_squares = settings.max_squares.min(Sweep::MAX_SQUARES);
    match puzzle.layout {
        Layout::Cells(shape, _) => shape.squares() <= most_squares,
        // A packed cell of a small grid takes one byte or two.
        Layout::Packed { bytes, .. } => bytes.len() <= 2 * Sweep::MAX_SQUARES as usize,
        Layout::Track { squares, .. } => squares <= most_squares && size() <= MOST_TRACK_BYTES,
    }
}
