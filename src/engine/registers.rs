//! Chooses between the searches in registers, and hands them each layout.

use super::load::Loader;
use super::{Layout, Pairs, Puzzle, Settings};
use crate::search::{Avx2Group, Avx512Group, Declined, GroupMoves, WIDTH};
use crate::vector::Backend;

pub(super) struct Registers {
    avx2: Option<Box<Avx2Group>>,
    avx512: Option<Box<Avx512Group>>,
    /// Whether the AVX-512 search was the last to be offered a board.
    is_wide: bool,
    /// What [`Self::most_moves`] is for that search on this processor.
    most_wide_moves: i32,
}

impl Registers {
    pub(super) fn new(backend: Backend) -> Self {
        let (avx2, avx512) = match backend {
            Backend::Portable => (None, None),
            Backend::Avx2(avx2) => (Avx2Group::new(avx2), None),
            Backend::Avx512(avx2, avx512) => (Avx2Group::new(avx2), Some(Avx512Group::new(avx512))),
        };
        let is_halved = matches!(backend, Backend::Avx512(_, avx512) if avx512.is_halved());
        Self { avx2, avx512, is_wide: false, most_wide_moves: if is_halved { 30 } else { 64 } }
    }

    /// These searches pay for each move. Past this many, the sweep is quicker.
    pub(super) fn most_moves(&self) -> i32 {
        if self.is_wide { self.most_wide_moves } else { 26 }
    }

    #[inline(always)]
    pub(super) fn add(
        &mut self,
        index: usize,
        &Puzzle { ref layout, rules, .. }: &Puzzle<'_, impl Pairs>,
        loader: &mut Loader,
        settings: Settings,
    ) -> Result<(), Declined> {
        let Loader { board, cells, shape: last, .. } = loader;
        let shape = |columns| move |cells| last.of(cells, columns, settings.max_squares);
        let wide = self.avx512.as_mut().filter(|_| Avx512Group::knows(rules));
        self.is_wide = wide.is_some();
        if let Some(group) = wide {
            return match *layout {
                Layout::Cells(shape) => group.add_cells(
                    index,
                    &cells[..shape.squares() as usize],
                    i64::from,
                    shape,
                    rules,
                ),
                Layout::Packed { bytes, columns } => {
                    group.add_packed(index, bytes, shape(columns), rules)
                }
                Layout::Track { squares, ref jumps } => {
                    group.add_track(index, squares, jumps.clone(), rules)
                }
            };
        }
        let group = self.avx2.as_mut().ok_or(Declined)?;
        match *layout {
            Layout::Cells(shape) => {
                group.add_cells(index, &cells[..shape.squares() as usize], i64::from, shape, rules)
            }
            Layout::Packed { bytes, columns } => {
                group.add_packed(index, bytes, shape(columns), rules)
            }
            // This search needs the jumps in order, as a loaded board has them.
            Layout::Track { squares, ref jumps } => {
                board.load_track(squares, jumps.clone(), squares).or(Err(Declined))?;
                board.finish(rules).or(Err(Declined))?;
                group.add_board(index, board)
            }
        }
    }

    /// Leaves both searches empty.
    #[inline(always)]
    pub(super) fn solve(&mut self) -> GroupMoves {
        let mut found = self.avx2.as_mut().map_or([None; WIDTH], |group| group.solve());
        if let Some(group) = &mut self.avx512 {
            found.iter_mut().zip(group.solve()).for_each(|(found, wide)| *found = found.or(wide));
        }
        found
    }
}
