//! One thread's working memory, and the way that each board takes through it.

use std::cell::Cell;
use std::ops::Range;

use super::asked::{Asked, as_moves};
use super::{
    Answer, Cells, Detailed, Figures, Pairs, Puzzle, Question, Settings, Sink, Source, Wanted,
};
use super::{cost, group::Group, load::Loader};
use crate::game::{Board, Fault};
use crate::pacing::Meter;
use crate::search::{Backwards, Declined, Details, Goal, Solver, WIDTH};
use crate::statistics::{self, Dice, Landings, Means, Statistics};

/// Working memory that is kept from board to board.
pub(crate) struct Workspace {
    settings: Settings,
    loader: Loader,
    group: Group,
    solver: Solver,
    backwards: Backwards,
    landings: Landings,
}

thread_local! {
    static WORKSPACE: Cell<Option<Box<Workspace>>> = const { Cell::new(None) };
}

#[derive(Clone, Copy)]
pub(super) struct Limits {
    /// The engine stops once its work has reached this, or its sink holds `bytes`.
    pub(super) work: u64,
    pub(super) bytes: usize,
    /// It does not begin a board that needs more memory than this.
    pub(super) memory: usize,
    /// It stops before any board that may be long work.
    pub(super) is_quick: bool,
}

impl Limits {
    #[inline(always)]
    fn are_reached(self, progress: &Progress, sink: &impl Sink) -> bool {
        progress.work >= self.work || sink.bytes() >= self.bytes
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Progress {
    pub(crate) answered: usize,
    /// In rough nanoseconds.
    pub(crate) work: u64,
}

/// Why the engine could not answer the next board by itself.
pub(super) enum Interruption {
    NeedsMemory(usize),
    NeedsLongWork(Box<Unfinished>),
}

/// A board whose statistics take long. It owns its board, so that it can pause between threads.
pub(super) struct Unfinished {
    id: String,
    board: Board,
    wanted: Wanted,
    moves: Option<i32>,
    means: Means,
}

impl Workspace {
    /// Lends this thread's workspace to `work`. A panic drops it, so a broken one is never reused.
    pub(super) fn with<T>(settings: Settings, work: impl FnOnce(&mut Self) -> T) -> T {
        let kept = WORKSPACE.take().filter(|workspace| workspace.settings == settings);
        let mut workspace = kept.unwrap_or_else(|| Self::new(settings));
        let result = work(&mut workspace);
        WORKSPACE.set(Some(workspace));
        result
    }

    fn new(settings: Settings) -> Box<Self> {
        let (group, solver) =
            (Group::new(settings.backend), Solver::with_backend(settings.backend));
        Box::new(Self {
            settings,
            loader: Loader::new(),
            group,
            solver,
            backwards: Backwards::default(),
            landings: Landings::default(),
        })
    }

    /// Frees this thread's workspace, which has grown to fit the largest board it has seen.
    pub(crate) fn release() {
        WORKSPACE.set(None);
    }

    /// Answers `boards` in order, from where `progress` stands and within the limits.
    pub(super) fn answer(
        &mut self,
        source: &impl Source,
        boards: Range<usize>,
        limits: Limits,
        progress: &mut Progress,
        sink: &mut impl Sink,
    ) -> Result<(), Interruption> {
        let mut puzzles = Vec::new();
        while progress.answered < boards.len() && !limits.are_reached(progress, sink) {
            let first = boards.start + progress.answered;
            puzzles.clear();
            puzzles.reserve(boards.len().min(WIDTH));
            for index in first..boards.end.min(first + WIDTH) {
                puzzles.push(source.lend(index));
            }
            if limits.is_quick && may_take_long(puzzles[0].as_ref()) {
                return Ok(());
            }
            let found = match self.group.is_worth_trying(puzzles.len()) {
                true => self.group.solve(
                    (source, first..boards.end),
                    &puzzles,
                    &mut self.loader,
                    self.settings,
                ),
                false => [None; WIDTH],
            };
            for (place, (puzzle, moves)) in puzzles.iter().zip(found).enumerate() {
                let index = first + place;
                progress.work += match (puzzle, moves) {
                    (Some(puzzle), Some(moves)) if puzzle.wanted == Wanted::default() => {
                        sink.push(puzzle.id, Answer::Moves(moves));
                        0
                    }
                    _ if limits.are_reached(progress, sink) => return Ok(()),
                    _ if limits.is_quick && may_take_long(puzzle.as_ref()) => return Ok(()),
                    (Some(puzzle), Some(moves))
                        if let Ok(work) = self.answer_grouped(place, puzzle, moves, sink) =>
                    {
                        work
                    }
                    _ => {
                        let question = self.load(source, index, puzzle.as_ref(), limits.memory)?;
                        self.answer_loaded(&question, moves, sink)?
                    }
                };
                progress.work += cost::handling(source.size(index));
                progress.answered += 1;
            }
        }
        Ok(())
    }

    /// Answers a board that asks for more than its moves, from what its group has found. Returns the
    /// work. It declines a board whose means need more than the quick method.
    #[inline(always)]
    fn answer_grouped(
        &mut self,
        place: usize,
        puzzle: &Puzzle<'_, impl Cells, impl Pairs>,
        moves: i32,
        sink: &mut impl Sink,
    ) -> Result<u64, Declined> {
        let (mut statistics, mut work) = (None, 0);
        if puzzle.wanted.figures == Figures::Means {
            statistics = Some(self.quick_means(puzzle)?);
            work = self.landings.work as u64;
        }
        let mut answer =
            Detailed { moves, route: None, moves_left: &[], statistics: statistics.as_ref() };
        if puzzle.wanted.goal() != Goal::MOVES {
            let Details { route, moves_left } =
                self.group.details(place, puzzle, self.settings.backend).ok_or(Declined)?;
            (answer.route, answer.moves_left) = (route, moves_left);
        }
        sink.push(puzzle.id, Answer::Detailed(&answer));
        Ok(work)
    }

    #[inline(never)]
    fn quick_means(
        &mut self,
        puzzle: &Puzzle<'_, impl Cells, impl Pairs>,
    ) -> Result<Statistics, Declined> {
        let board = self.loader.load_whole(puzzle, self.settings)?;
        match Means::begin(board, &Dice::of(board), &mut self.landings, self.settings.backend) {
            Means::Found(statistics) => Ok(statistics),
            Means::NeedElimination => Err(Declined),
        }
    }

    #[inline(never)]
    fn load<'a>(
        &mut self,
        source: &'a impl Source,
        index: usize,
        puzzle: Option<&Puzzle<'a, impl Cells, impl Pairs>>,
        memory: usize,
    ) -> Result<Question<'a>, Interruption> {
        let Self { loader, settings, .. } = self;
        let check_memory = |squares: u32| match cost::board_bytes(
            source.size(index),
            squares.min(settings.max_squares),
        ) {
            needed if needed > memory => Err(Interruption::NeedsMemory(needed)),
            _ => Ok(()),
        };
        check_memory(puzzle.map_or(0, |puzzle| puzzle.layout.most_squares()))?;
        if let Some(Puzzle { id, layout, rules, wanted }) = puzzle
            && loader.load(layout, *settings).is_ok()
        {
            return Ok(Question::new(id, loader.finish(*rules, *settings), *wanted));
        }
        let question = source.load(index, *settings, &mut loader.board);
        if question.wanted.is_ok() {
            check_memory(loader.board.squares())?;
        }
        Ok(question)
    }

    /// Answers for the board that is loaded, whose `moves` a group may have found. Returns the work.
    fn answer_loaded(
        &mut self,
        question: &Question<'_>,
        moves: Option<i32>,
        sink: &mut impl Sink,
    ) -> Result<u64, Interruption> {
        let Self { loader: Loader { board, .. }, solver, backwards, landings, .. } = self;
        let id = &*question.id;
        let mut refuse = |fault: &Fault| {
            sink.push(id, Answer::Refused(fault));
            Ok(u64::from(board.squares() / 64))
        };
        let wanted = match &question.wanted {
            Ok(wanted) => *wanted,
            Err(fault) => return refuse(fault),
        };
        let asked = Asked { id, board, wanted, moves };
        if wanted == Wanted::default() {
            let moves = as_moves(solver.fewest_moves(board));
            self.group.note_solved_alone(moves);
            sink.push(id, Answer::Moves(moves));
            return Ok(cost::search(board));
        } else if wanted.figures == Figures::None {
            let (moves, work) = asked.answer(solver, backwards, None, sink);
            self.group.note_solved_alone(moves);
            return Ok(work);
        } else if let Err(fault) = statistics::check_size(board) {
            return refuse(&fault);
        }
        match Means::begin(board, &Dice::of(board), landings, self.settings.backend) {
            Means::Found(means) if wanted.figures == Figures::Means => {
                let (moves, work) = asked.answer(solver, backwards, Some(&means), sink);
                self.group.note_solved_alone(moves);
                Ok(work + landings.work as u64)
            }
            means => {
                let unfinished =
                    Unfinished { id: id.into(), board: board.compact(), wanted, moves, means };
                Err(Interruption::NeedsLongWork(Box::new(unfinished)))
            }
        }
    }
}

impl Unfinished {
    pub(super) fn working_bytes(&self) -> usize {
        let (board, sides) = (&self.board, self.board.rules().die_sides);
        statistics::working_bytes(board.squares(), board.jump_table().count() as usize, sides)
    }

    /// Does the long work and answers the board. Returns the work.
    pub(super) async fn finish(&self, settings: Settings, sink: &mut impl Sink) -> u64 {
        let &Self { ref id, ref board, wanted, moves, means } = self;
        let (mut found, _) = means.finish(board, &Dice::of(board), &mut Meter::default()).await;
        if wanted.figures == Figures::Statistics {
            found = found.tabulated(board).await;
        }
        Workspace::with(settings, |Workspace { solver, backwards, .. }| {
            Asked { id, board, wanted, moves }.answer(solver, backwards, Some(&found), sink)
        });
        cost::long_statistics(board)
    }
}

/// What a board asks for is unknown until it is decoded, if it could not be lent.
fn may_take_long<C, J>(puzzle: Option<&Puzzle<'_, C, J>>) -> bool {
    puzzle.is_none_or(|puzzle| puzzle.wanted.figures != Figures::None)
}

/// The moves that a group finds for the first `boards` of `source`, and no other way is tried.
#[cfg(any(test, fuzzing))]
pub(crate) fn solve_as_group(
    source: &impl Source,
    boards: usize,
    settings: Settings,
) -> crate::search::GroupMoves {
    let puzzles = Vec::from_iter((0..boards).map(|index| source.lend(index)));
    Workspace::with(settings, |workspace| {
        workspace.group.solve((source, 0..boards), &puzzles, &mut workspace.loader, settings)
    })
}

/// Loads the first board of `source` over `board`, if the fast loaders take it.
#[cfg(any(test, fuzzing))]
pub(crate) fn load_lent<'a>(
    source: &'a impl Source,
    settings: Settings,
    board: Board,
) -> Option<(Question<'a>, Board)> {
    let (Puzzle { id, layout, rules, wanted }, mut loader) =
        (source.lend(0)?, Loader { board, ..Loader::new() });
    loader.load(&layout, settings).ok()?;
    let wanted = loader.board.finish(rules).map(|()| wanted).map_err(Box::new);
    Some((Question { id: id.into(), wanted }, loader.board))
}
