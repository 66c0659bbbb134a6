//! Chooses among the searches for short games, and hands them each layout.

use super::load::Loader;
use super::{Cells, Layout, Pairs, Puzzle, Settings};
#[cfg(target_arch = "x86_64")]
use crate::search::{Avx512Group, PdepGroup};
use crate::search::{Declined, Details, Goal, GroupMoves, WIDTH, WordsGroup};
use crate::vector::Backend;

/// A longer track is quicker in the sweep.
const MOST_TRACK_SQUARES: u32 = 255;
/// The longest games on which each search is still quicker than the sweep.
const MOST_MOVES_IN_WORDS: i32 = 20;
#[cfg(target_arch = "x86_64")]
const MOST_MOVES_BY_PDEP: i32 = 26;
/// A smaller board fits two words, and is then quicker to search by look-ups.
#[cfg(target_arch = "x86_64")]
const LEAST_SQUARES_BY_PDEP: u32 = 128;

pub(super) struct Registers {
    words: Option<Box<WordsGroup>>,
    #[cfg(target_arch = "x86_64")]
    pdep: Option<Box<PdepGroup>>,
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
                Backend::Avx2(avx2) | Backend::Avx512(avx2, _) => PdepGroup::new(avx2),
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

    #[inline(always)]
    pub(super) fn add(
        &mut self,
        index: usize,
        puzzle: &Puzzle<'_, impl Cells, impl Pairs>,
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
                Layout::Cells(shape, cells) => {
                    cells.give(&mut **group);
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
        if let Some(group) = &mut self.pdep
            && puzzle.wanted.goal() == Goal::MOVES
            && layout.most_squares() >= LEAST_SQUARES_BY_PDEP
        {
            self.most_moves = MOST_MOVES_BY_PDEP;
            match *layout {
                Layout::Cells(shape, cells) => {
                    return group.add_cells(
                        index,
                        #[inline(always)]
                        |room| cells.give(room),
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
        let is_long_track =
            matches!(puzzle.layout, Layout::Track { squares, .. } if squares > MOST_TRACK_SQUARES);
        match puzzle.wanted.goal() {
            Goal::MOVES if is_long_track => Err(Declined),
            Goal::MOVES => self.add_to_words(index, puzzle, loader, settings),
            // The sweep leaves no trail, so these are worth loading by a slower way too.
            _ => self
                .add_to_words(index, puzzle, loader, settings)
                .or_else(|_| self.add_loaded_to_words(index, puzzle, loader, settings)),
        }
    }

    #[inline(never)]
    fn add_loaded_to_words(
        &mut self,
        index: usize,
        puzzle: &Puzzle<'_, impl Cells, impl Pairs>,
        loader: &mut Loader,
        settings: Settings,
    ) -> Result<(), Declined> {
        let (group, board) =
            (self.words.as_mut().ok_or(Declined)?, loader.load_whole(puzzle, settings)?);
        let jumps = board.jumps().map(|(source, target)| (source.into(), target.into()));
        group.add_track(index, board.squares(), jumps, puzzle.rules)
    }

    #[inline(always)]
    fn add_to_words(
        &mut self,
        index: usize,
        &Puzzle { ref layout, rules, .. }: &Puzzle<'_, impl Cells, impl Pairs>,
        loader: &mut Loader,
        Settings { backend, max_squares }: Settings,
    ) -> Result<(), Declined> {
        let group = self.words.as_mut().ok_or(Declined)?;
        match *layout {
            Layout::Cells(shape, cells) => group.add_cells(
                index,
                #[inline(always)]
                |room| cells.give(room),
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
        }
    }

    /// Leaves the searches empty.
    #[inline(always)]
    pub(super) fn solve(&mut self, goal: Goal, backend: Backend) -> GroupMoves {
        let mut found = [None; WIDTH];
        if let Some(group) = &mut self.words {
            found = group.solve(goal, backend);
        }
        #[cfg(target_arch = "x86_64")]
        if let Some(group) = &mut self.pdep {
            found = either(found, group.solve());
        }
        #[cfg(target_arch = "x86_64")]
        if let Some(group) = &mut self.avx512 {
            found = either(found, group.solve(goal));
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
        #[cfg(target_arch = "x86_64")]
        if let Some(group) = self.avx512.as_mut().filter(|_| Avx512Group::knows(puzzle.rules)) {
            return Some(group.details(index, puzzle.wanted.goal()));
        }
        Some(self.words.as_mut()?.details(index, puzzle.wanted.goal(), backend))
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
