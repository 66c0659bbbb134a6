//! Chooses among the searches for short games, and hands them each layout.

use super::load::Loader;
use super::{Layout, Pairs, Puzzle, Settings, Source};
#[cfg(target_arch = "x86_64")]
use crate::search::{Avx2Group, Avx512Group};
use crate::search::{Declined, GroupMoves, WIDTH, WordsGroup, require};
use crate::vector::Backend;

/// A longer track is quicker in the sweep.
const MOST_TRACK_SQUARES: u32 = 255;
/// The longest games on which each search is still quicker than the sweep.
const MOST_MOVES_IN_WORDS: i32 = 20;
#[cfg(target_arch = "x86_64")]
const MOST_MOVES_BY_PDEP: i32 = 26;

pub(super) struct Registers {
    words: Option<Box<WordsGroup>>,
    #[cfg(target_arch = "x86_64")]
    pdep: Option<Box<Avx2Group>>,
    #[cfg(target_arch = "x86_64")]
    avx512: Option<Box<Avx512Group>>,
    /// The longest game that suits whichever search was last offered a board.
    pub(super) most_moves: i32,
}

impl Registers {
    pub(super) fn new(backend: Backend) -> Self {
        Self {
            words: (backend != Backend::Portable).then(WordsGroup::new),
            #[cfg(target_arch = "x86_64")]
            pdep: match backend {
                Backend::Avx2(avx2) | Backend::Avx512(avx2, _) => Avx2Group::new(avx2),
                Backend::Portable => None,
            },
            #[cfg(target_arch = "x86_64")]
            avx512: match backend {
                Backend::Avx512(_, avx512) => Some(Avx512Group::new(avx512)),
                _ => None,
            },
            most_moves: 0,
        }
    }

    /// `puzzle` was lent by `source`, where its index is `at`.
    #[inline(always)]
    pub(super) fn add(
        &mut self,
        index: usize,
        puzzle: &Puzzle<'_, impl Pairs>,
        (source, at): (&impl Source, usize),
        loader: &mut Loader,
        settings: Settings,
    ) -> Result<(), Declined> {
        #[cfg(target_arch = "x86_64")]
        let (&Puzzle { ref layout, rules, .. }, last) = (puzzle, &mut loader.shape);
        #[cfg(target_arch = "x86_64")]
        let shape = |columns| move |cells| last.of(cells, columns, settings.max_squares);
        #[cfg(target_arch = "x86_64")]
        if let Some(group) = self.avx512.as_mut().filter(|_| Avx512Group::knows(rules)) {
            self.most_moves = group.most_moves();
            return match *layout {
                Layout::Cells(shape) => {
                    source.copy_cells(at, &mut **group);
                    group.add_grid(index, shape, rules)
                }
                Layout::Packed { bytes, columns } => {
                    group.add_packed(index, bytes, shape(columns), rules)
                }
                Layout::Track { squares, ref jumps } => {
                    group.add_track(index, squares, jumps.clone(), rules)
                }
            };
        }
        #[cfg(target_arch = "x86_64")]
        if let Some(group) = &mut self.pdep {
            self.most_moves = MOST_MOVES_BY_PDEP;
            match *layout {
                Layout::Cells(shape) => {
                    return group.add_cells(
                        index,
                        #[inline(always)]
                        |cells| source.copy_cells(at, cells),
                        shape,
                        rules,
                    );
                }
                Layout::Packed { bytes, columns } => {
                    return group.add_packed(index, bytes, shape(columns), rules);
                }
                Layout::Track { .. } => {}
            }
        }
        self.most_moves = MOST_MOVES_IN_WORDS;
        require(
            !matches!(puzzle.layout, Layout::Track { squares, .. } if squares > MOST_TRACK_SQUARES),
        )?;
        self.add_to_words(index, puzzle, (source, at), loader, settings).map(|_| ())
    }

    #[inline(always)]
    pub(super) fn add_to_words(
        &mut self,
        index: usize,
        &Puzzle { ref layout, rules, .. }: &Puzzle<'_, impl Pairs>,
        (source, at): (&impl Source, usize),
        loader: &mut Loader,
        Settings { backend, max_squares }: Settings,
    ) -> Result<&mut WordsGroup, Declined> {
        let group = self.words.as_mut().ok_or(Declined)?;
        match *layout {
            Layout::Cells(shape) => group.add_cells(
                index,
                #[inline(always)]
                |cells| source.copy_cells(at, cells),
                shape,
                rules,
                backend,
            ),
            Layout::Packed { bytes, columns } => group.add_packed(
                index,
                bytes,
                #[inline(always)]
                |cells| loader.shape.of(cells, columns, max_squares),
                rules,
                backend,
            ),
            Layout::Track { squares, ref jumps } => {
                group.add_track(index, squares, jumps.clone(), rules)
            }
        }?;
        Ok(group)
    }

    /// Leaves the searches empty.
    #[inline(always)]
    pub(super) fn solve(&mut self, backend: Backend) -> GroupMoves {
        let mut found = [None; WIDTH];
        if let Some(group) = &mut self.words {
            found = group.solve(backend);
        }
        #[cfg(target_arch = "x86_64")]
        if let Some(group) = &mut self.pdep {
            found = either(found, group.solve());
        }
        #[cfg(target_arch = "x86_64")]
        if let Some(group) = &mut self.avx512 {
            found = either(found, group.solve());
        }
        found
    }
}

#[inline(always)]
pub(super) fn either(mut one: GroupMoves, other: GroupMoves) -> GroupMoves {
    one.iter_mut().zip(other).for_each(|(one, other)| *one = one.or(other));
    one
}

#[cfg(target_arch = "x86_64")]
impl super::CellTaker for &mut Avx512Group {
    #[inline(always)]
    fn take<T: Copy>(self, cells: &[T], value: impl Fn(T) -> i64) {
        self.set_cells(cells, value);
    }
}
