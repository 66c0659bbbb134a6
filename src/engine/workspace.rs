//! One thread's working memory, and the way that each board takes through it.

use std::cell::Cell;
use std::ops::Range;

use super::{Answer, Figures, Pairs, Puzzle, Question, Settings, Sink, Source, Wanted};
use super::{cost, group::Group, load::Loader};
use crate::game::{Board, Fault};
use crate::search::{Solver, WIDTH};
use crate::statistics::{self, Means, Statistics, Tails};

/// Working memory that is kept from board to board.
pub(crate) struct Workspace {
    settings: Settings,
    loader: Loader,
    group: Group,
    solver: Solver,
    tails: Tails,
}

thread_local! {
    static WORKSPACE: Cell<Option<Box<Workspace>>> = const { Cell::new(None) };
}

#[derive(Clone, Copy)]
pub(super) struct Limits {
    /// The engine stops once its work has reached this.
    pub(super) work: u64,
    /// It does not begin a board that needs more memory than this.
    pub(super) memory: usize,
    /// It stops before any board that may be long work.
    pub(super) is_quick: bool,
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
        Box::new(Self { settings, loader: Loader::new(), group, solver, tails: Tails::default() })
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
        while progress.answered < boards.len() && progress.work < limits.work {
            let first = boards.start + progress.answered;
            puzzles.clear();
            puzzles.reserve(boards.len().min(WIDTH));
            for index in first..boards.end.min(first + WIDTH) {
                puzzles.push(source.lend(index));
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
            for ((puzzle, moves), index) in puzzles.iter().zip(found).zip(first..) {
                progress.work += match (puzzle, moves) {
                    (Some(puzzle), Some(moves)) => {
                        sink.push(puzzle.id, Answer::Moves(moves));
                        cost::handling(source.size(index), puzzle.id)
                    }
                    _ if progress.work >= limits.work => return Ok(()),
                    _ if limits.is_quick && may_take_long(puzzle.as_ref()) => return Ok(()),
                    _ => {
                        let question = self.load(source, index, puzzle.as_ref(), limits.memory)?;
                        self.answer_loaded(&question, sink)?
                            + cost::handling(source.size(index), &question.id)
                    }
                };
                progress.answered += 1;
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn load<'a>(
        &mut self,
        source: &'a impl Source,
        index: usize,
        puzzle: Option<&Puzzle<'a, impl Pairs>>,
        memory: usize,
    ) -> Result<Question<'a>, Interruption> {
        let Self { loader, settings, .. } = self;
        let check_memory = |squares: u32| {
            let searching = cost::searching_bytes(squares.min(settings.max_squares));
            match cost::loading_bytes(source.size(index)).saturating_add(searching) {
                needed if needed > memory => Err(Interruption::NeedsMemory(needed)),
                _ => Ok(()),
            }
        };
        check_memory(puzzle.map_or(0, |puzzle| puzzle.layout.most_squares()))?;
        if let Some(Puzzle { id, layout, rules, wanted }) = puzzle
            && loader.load(source, index, layout, *settings).is_ok()
        {
            let finished = settings.backend.specialize(
                #[inline(always)]
                |_| loader.board.finish(*rules),
            );
            return Ok(Question::new(id, finished, *wanted));
        }
        let question = source.load(index, *settings, &mut loader.board);
        if question.wanted.is_ok() {
            check_memory(loader.board.squares())?;
        }
        Ok(question)
    }

    /// Answers for the board that is loaded. Returns the work.
    fn answer_loaded(
        &mut self,
        question: &Question<'_>,
        sink: &mut impl Sink,
    ) -> Result<u64, Interruption> {
        let (id, board) = (&*question.id, &self.loader.board);
        let mut refuse = |fault: &Fault| {
            sink.push(id, Answer::Refused(fault));
            Ok(u64::from(board.squares() / 64))
        };
        let wanted = match &question.wanted {
            Ok(wanted) => *wanted,
            Err(fault) => return refuse(fault),
        };
        if wanted == Wanted::default() {
            let moves = as_moves(self.solver.fewest_moves(board));
            self.group.note_solved_alone(moves);
            sink.push(id, Answer::Moves(moves));
            return Ok(cost::search(board));
        } else if wanted.figures == Figures::None {
            return Ok(answer_in_detail(&mut self.solver, id, board, wanted, None, sink));
        } else if let Err(fault) = statistics::check_size(board) {
            return refuse(&fault);
        }
        match Means::begin(board, &mut self.tails, self.settings.backend) {
            Means::Found(means) if wanted.figures == Figures::Means => {
                let work =
                    answer_in_detail(&mut self.solver, id, board, wanted, Some(&means), sink);
                Ok(work + self.tails.operations as u64 / 4)
            }
            means => {
                let unfinished =
                    Unfinished { id: id.into(), board: board.compact(), wanted, means };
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
        let Self { id, board, wanted, means } = self;
        let statistics = match means.finish(board).await {
            Ok(means) if wanted.figures == Figures::Statistics => Ok(means.tabulated(board).await),
            means => means,
        };
        match statistics {
            Ok(found) => Workspace::with(settings, |workspace| {
                answer_in_detail(&mut workspace.solver, id, board, *wanted, Some(&found), sink);
            }),
            Err(fault) => sink.push(id, Answer::Refused(&fault)),
        }
        cost::long_statistics(board)
    }
}

/// What a board asks for is unknown until it is decoded, if it could not be lent.
fn may_take_long<J>(puzzle: Option<&Puzzle<'_, J>>) -> bool {
    puzzle.is_none_or(|puzzle| puzzle.wanted.figures != Figures::None)
}

/// Returns the work.
fn answer_in_detail(
    solver: &mut Solver,
    id: &str,
    board: &Board,
    wanted: Wanted,
    statistics: Option<&Statistics>,
    sink: &mut impl Sink,
) -> u64 {
    let (moves, route) = match wanted.route {
        true => solver.trace(board).map(|route| (route.moves, route)).unzip(),
        false => (solver.fewest_moves(board), None),
    };
    sink.push(id, Answer::Detailed { moves: as_moves(moves), route, statistics });
    cost::search(board) + u64::from(wanted.route) * cost::route(board, moves.unwrap_or(0))
}

#[inline]
fn as_moves(fewest: Option<u32>) -> i32 {
    fewest.map_or(-1, |moves| moves as i32)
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
    loader.load(source, 0, &layout, settings).ok()?;
    let wanted = loader.board.finish(rules).map(|()| wanted).map_err(Box::new);
    Some((Question { id: id.into(), wanted }, loader.board))
}
