//! One thread's working memory, and the way that each board takes through it.

use std::cell::Cell;
use std::ops::Range;

use super::asked::{Asked, as_moves, moves_of};
use super::{Answer, Detailed, Figures, Pairs, Puzzle, Question, Settings, Sink, Source, Wanted};
use super::{cost, group::Group, load::Loader};
use crate::game::{Board, Fault};
use crate::pacing::Meter;
use crate::search::{Backwards, Declined, Details, Solver, WIDTH, require};
use crate::statistics::{self, Dice, Landings, Means};

/// The search for short games pays for each move. Past this many, a queue is quicker.
const MOST_MOVES_TO_TRACE_SMALL: i32 = 80;

/// Working memory that is kept from board to board.
pub(crate) struct Workspace {
    settings: Settings,
    loader: Loader,
    group: Group,
    solver: Solver,
    backwards: Backwards,
    landings: Landings,
    /// The moves of the last board that was traced. The next one's are mostly alike.
    last_traced: i32,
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
            last_traced: 0,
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
        while progress.answered < boards.len() && progress.work < limits.work {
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
            for ((puzzle, moves), index) in puzzles.iter().zip(found).zip(first..) {
                progress.work += match (puzzle, moves) {
                    (Some(puzzle), Some(moves)) if puzzle.wanted.figures == Figures::None => {
                        sink.push(puzzle.id, Answer::Moves(moves));
                        cost::handling(source.size(index), puzzle.id)
                    }
                    _ if progress.work >= limits.work => return Ok(()),
                    _ if limits.is_quick && may_take_long(puzzle.as_ref()) => return Ok(()),
                    (Some(puzzle), _)
                        if let Ok(work) = self.trace_small((source, index), puzzle, sink) =>
                    {
                        work + cost::handling(source.size(index), puzzle.id)
                    }
                    _ => {
                        let question = self.load(source, index, puzzle.as_ref(), limits.memory)?;
                        self.answer_loaded(&question, moves, sink)?
                            + cost::handling(source.size(index), &question.id)
                    }
                };
                progress.answered += 1;
            }
        }
        Ok(())
    }

    /// Answers a small board that asks for a route or its moves left, and no figures. Returns the work.
    #[inline(always)]
    fn trace_small(
        &mut self,
        place: (&impl Source, usize),
        puzzle: &Puzzle<'_, impl Pairs>,
        sink: &mut impl Sink,
    ) -> Result<u64, Declined> {
        require(puzzle.wanted.needs_tracing() && puzzle.wanted.figures == Figures::None)?;
        require(self.last_traced <= MOST_MOVES_TO_TRACE_SMALL)?;
        let Details { route, moves_left } =
            self.group.trace(place, puzzle, &mut self.loader, self.settings)?;
        let (moves, route) = (moves_of(route), route.filter(|_| puzzle.wanted.route));
        self.last_traced = moves;
        let answer = Detailed { moves, route, moves_left, statistics: None };
        sink.push(puzzle.id, Answer::Detailed(&answer));
        Ok(cost::writing(&answer))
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
            // The moves left take a search of their own, and then a copy in the answer.
            let searches = 1 + 2 * usize::from(puzzle.is_some_and(|lent| lent.wanted.moves_left));
            let searching = searches * cost::searching_bytes(squares.min(settings.max_squares));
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
            self.last_traced = moves;
            return Ok(work);
        } else if let Err(fault) = statistics::check_size(board) {
            return refuse(&fault);
        }
        match Means::begin(board, &Dice::of(board), landings, self.settings.backend) {
            Means::Found(means) if wanted.figures == Figures::Means => {
                let (_, work) = asked.answer(solver, backwards, Some(&means), sink);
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
fn may_take_long<J>(puzzle: Option<&Puzzle<'_, J>>) -> bool {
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
    loader.load(source, 0, &layout, settings).ok()?;
    let wanted = loader.board.finish(rules).map(|()| wanted).map_err(Box::new);
    Some((Question { id: id.into(), wanted }, loader.board))
}
