//! One thread's means of answering boards.

use std::borrow::Cow;
use std::cell::Cell;

use prost::Message;

use super::{Answer, decode, scan::Envelope, scan::Scanner};
use crate::game::{Board, DEFAULT_MAX_SQUARES, Fault};
use crate::proto;
use crate::search::{Group, Solver};
use crate::statistics::{self, Statistics};
use crate::vector::{Backend, WIDTH};

pub(super) const MAX_ID_BYTES: usize = 1 << 10;
/// Most clients refuse a message over 4 MiB. The margin is for a batch's framing.
const MAX_SOLUTION_BYTES: usize = (4 << 20) - 16;
/// A `Move` with its three fields at their shortest.
const MIN_MOVE_BYTES: usize = 8;
/// Counting each byte of an answer as work keeps a turn's output near 64 KiB.
const WORK_PER_ANSWER_BYTE: u64 = 16;
/// Fewer boards are quicker to search one by one.
const LEAST_IN_GROUP: usize = 4;
/// What a board in a group counts as. Unlike a board loaded alone, its size is not kept.
const GROUPED_WORK: u64 = 300;

/// Answers a message as the server would with its default limits: a bad board gets
/// `Solution.error`. The calling thread keeps the working memory for its next call.
pub fn solve(board: &proto::Board) -> proto::Solution {
    Engine::with(Settings::default(), |engine| {
        let question = decode::load(board, DEFAULT_MAX_SQUARES, &mut engine.board);
        match engine.answer(&question) {
            Ok(answer) => answer.into(),
            Err(pending) => statistics::run_to_end(pending.finish()).into(),
        }
    })
}

/// Roughly the nanoseconds that an encoded board takes, where that can be told without loading it.
#[inline]
pub(crate) fn work_of(encoded: &[u8]) -> Option<u64> {
    let (squares, route) = Envelope::open(encoded)?.size()?;
    Some(search_work(squares, route))
}

#[inline]
pub(super) fn search_work(squares: u32, route: bool) -> u64 {
    50 + u64::from(squares) * if route { 8 } else { 1 }
}

/// The most memory that loading a board from this many bytes takes, measured on the costliest.
pub(crate) fn loading_bytes(encoded_bytes: usize) -> usize {
    encoded_bytes.saturating_mul(14)
}

/// The same for searching it: a queue, a route's links, some bitmaps, and the route itself.
pub(crate) fn searching_bytes(squares: u32) -> usize {
    9 * squares as usize + (32 * squares as usize).min(3 * MAX_SOLUTION_BYTES)
}

/// Why [`Engine::answer_all`] stopped before its work was enough.
pub(crate) enum Interruption {
    /// The next board wants statistics, which its caller must finish.
    Statistics(Box<Pending>),
    /// The next board needs this much memory, and has not been answered.
    NeedsMemory(usize),
}

#[inline]
pub(super) fn check_id(id: &str) -> Result<(), Fault> {
    Fault::check_limit("the id's length in bytes", id.len() as u64, MAX_ID_BYTES as u64)
}

/// Far from exact, but statistics also pause by themselves.
pub(super) fn statistics_work(squares: u32) -> u64 {
    50_000 + 1000 * u64::from(squares)
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Settings {
    pub(crate) backend: Backend,
    pub(crate) max_squares: u32,
}

impl Default for Settings {
    fn default() -> Self {
        Self { backend: Backend::detect(), max_squares: DEFAULT_MAX_SQUARES }
    }
}

/// What a message asks about the board that it loaded into an [`Engine`].
#[derive(Debug, PartialEq)]
pub(super) struct Question<'a> {
    pub(super) id: Cow<'a, str>,
    pub(super) route: bool,
    pub(super) statistics: bool,
    /// Why the board did not load. Boxed, to keep the usual question small.
    pub(super) fault: Option<Box<Fault>>,
}

impl<'a> Question<'a> {
    pub(super) fn refused(id: impl Into<Cow<'a, str>>, fault: Fault) -> Self {
        Self { id: id.into(), route: false, statistics: false, fault: Some(Box::new(fault)) }
    }
}

pub(crate) struct Engine {
    settings: Settings,
    pub(super) scanner: Scanner,
    pub(super) board: Board,
    pub(super) solver: Solver,
    pub(super) group: Group,
}

thread_local! {
    static ENGINE: Cell<Option<Box<Engine>>> = const { Cell::new(None) };
}

impl Engine {
    /// Lends this thread's engine to `work`. A panic drops it, so a broken one is never reused.
    pub(crate) fn with<T>(settings: Settings, work: impl FnOnce(&mut Self) -> T) -> T {
        let mut engine =
            ENGINE.take().filter(|engine| engine.settings == settings).unwrap_or_else(|| {
                let (scanner, solver) =
                    (Scanner::default(), Solver::with_backend(settings.backend));
                Box::new(Self {
                    settings,
                    scanner,
                    board: Board::unloaded(),
                    solver,
                    group: Group::new(settings.backend),
                })
            });
        let result = work(&mut engine);
        ENGINE.set(Some(engine));
        result
    }

    /// Frees this thread's engine, which has grown to fit the largest board it has seen.
    pub(crate) fn release() {
        ENGINE.set(None);
    }

    /// Answers encoded boards in order, and adds their rough nanoseconds to `work`. It stops
    /// once that reaches `enough`, or at an interruption. It may have looked at boards beyond that.
    pub(crate) fn answer_all<'a>(
        &mut self,
        mut boards: impl Iterator<Item = &'a [u8]>,
        work: &mut u64,
        enough: u64,
        memory: usize,
        mut sink: impl FnMut(Answer<'_>),
    ) -> Option<Interruption> {
        // Boards that come together are mostly alike, so after a small one the next few are
        // tried as a group.
        let (mut group, mut found) = (Vec::new(), [None; WIDTH]);
        let mut was_small = false;
        while *work < enough {
            group.clear();
            group.extend(boards.by_ref().take(if was_small { WIDTH } else { 1 }));
            if group.is_empty() {
                break;
            }
            match group.len() {
                LEAST_IN_GROUP.. => found = self.solve_group(&group),
                few => found[..few].fill(None),
            }
            for (&encoded, &found) in group.iter().zip(&found) {
                if let Some((id, moves)) = found {
                    *work += GROUPED_WORK
                        + encoded.len() as u64
                        + WORK_PER_ANSWER_BYTE * id.len() as u64;
                    sink(Answer::Bare { id, moves });
                    was_small = true;
                    continue;
                }
                if *work >= enough {
                    return None;
                }
                let loading = loading_bytes(encoded.len());
                if loading > memory {
                    return Some(Interruption::NeedsMemory(loading));
                }
                let question = self.load(encoded);
                let needed = loading + searching_bytes(self.board.squares());
                if question.fault.is_none() && needed > memory {
                    return Some(Interruption::NeedsMemory(needed));
                }
                *work += encoded.len() as u64 + self.work_of_loaded(&question);
                let answer = match self.answer(&question) {
                    Ok(answer) => answer,
                    Err(pending) => return Some(Interruption::Statistics(pending)),
                };
                was_small = matches!(answer, Answer::Bare { .. })
                    && Group::suits(self.board.squares(), self.board.rules());
                *work += WORK_PER_ANSWER_BYTE * answer.size() as u64;
                sink(answer);
            }
        }
        None
    }

    /// The id and the moves of each board that can be solved with the others.
    #[inline(never)]
    pub(super) fn solve_group<'a>(
        &mut self,
        boards: &[&'a [u8]],
    ) -> [Option<(&'a str, i32)>; WIDTH] {
        let Self { settings, scanner, board, group, .. } = self;
        let mut ids = [None; WIDTH];
        let moves = settings.backend.specialize(
            #[inline(always)]
            |backend| {
                let settings = Settings { backend, ..*settings };
                for (index, encoded) in boards.iter().enumerate() {
                    ids[index] = scanner.add_to_group(encoded, settings, board, group, index);
                }
                group.solve()
            },
        );
        std::array::from_fn(|index| {
            ids[index].filter(|id| id.len() <= MAX_ID_BYTES).zip(moves[index])
        })
    }

    #[inline]
    fn load<'a>(&mut self, encoded: &'a [u8]) -> Question<'a> {
        let scanned = self.scanner.load(encoded, self.settings, &mut self.board);
        scanned.unwrap_or_else(|| {
            decode::load_encoded(encoded, self.settings.max_squares, &mut self.board)
        })
    }

    #[inline]
    fn work_of_loaded(&self, question: &Question<'_>) -> u64 {
        let squares = self.board.squares();
        match question.fault {
            Some(_) => u64::from(squares / 64),
            None if question.statistics => statistics_work(squares),
            None if self.board.rules().die_sides < 6 => 4 * search_work(squares, question.route),
            None => search_work(squares, question.route),
        }
    }

    #[inline]
    fn answer<'a>(&mut self, question: &'a Question<'_>) -> Result<Answer<'a>, Box<Pending>> {
        let id = &*question.id;
        if let Err(fault) = check_id(id) {
            return Ok(Answer::refusal(id, &fault));
        }
        #[cfg(test)]
        assert_ne!(id, "panic", "a test asked for a panic");
        if let Some(fault) = question.fault.as_deref() {
            return Ok(Answer::refusal(id, fault));
        }
        if !(question.route || question.statistics) {
            return Ok(Answer::bare(id, self.solver.fewest_moves(&self.board)));
        }
        match self.solution_with_route(question) {
            Ok(solution) if question.statistics => {
                Err(Box::new(Pending { board: self.board.compact(), solution }))
            }
            Ok(solution) => Ok(Answer::Full(Box::new(solution))),
            Err(fault) => Ok(Answer::refusal(id, &fault)),
        }
    }

    /// All but the statistics. A route is measured twice before it is built: by its count of
    /// moves, then exactly. A board that is allowed statistics has no route near the limit.
    #[inline(never)]
    fn solution_with_route(&mut self, question: &Question<'_>) -> Result<proto::Solution, Fault> {
        if question.statistics {
            statistics::check_size(&self.board)?;
        }
        if !question.route {
            return Ok(Answer::bare(&question.id, self.solver.fewest_moves(&self.board)).into());
        }
        let Some((moves, backwards)) = self.solver.route_backwards(&self.board) else {
            return Ok(Answer::bare(&question.id, None).into());
        };
        let mut solution = proto::Solution::from(Answer::bare(&question.id, Some(moves)));
        let check = |route_bytes: usize| match solution.encoded_len() + route_bytes {
            ..=MAX_SOLUTION_BYTES => Ok(()),
            bytes => Err(Fault::RouteTooLong { moves, bytes, limit: MAX_SOLUTION_BYTES }),
        };
        check(moves as usize * MIN_MOVE_BYTES)?;
        let backwards = backwards.map(proto::Move::from);
        // Each move also takes a byte for its key and one for its length.
        check(backwards.clone().map(|played| 2 + played.encoded_len()).sum())?;
        solution.route = backwards.collect();
        solution.route.reverse();
        Ok(solution)
    }
}

/// An answer that lacks only its statistics. It owns its board, so it can pause between threads.
pub(crate) struct Pending {
    board: Board,
    solution: proto::Solution,
}

impl Pending {
    pub(crate) fn working_bytes(&self) -> usize {
        let jumps = self.board.jump_table().count() as usize;
        statistics::working_bytes(self.board.squares(), jumps, self.board.rules().die_sides)
    }

    pub(crate) async fn finish(self) -> Answer<'static> {
        let Self { board, solution } = self;
        match Statistics::compute(&board).await {
            Ok(found) => Answer::Full(Box::new(proto::Solution {
                statistics: Some(found.into()),
                ..solution
            })),
            Err(fault) => Answer::refusal(&solution.id, &fault),
        }
    }
}
