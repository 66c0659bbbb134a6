//! One thread's means of answering boards.

use std::borrow::Cow;
use std::cell::Cell;

use prost::Message;

use super::{Answer, decode, scan::Envelope, scan::Scanner};
use crate::game::{Board, DEFAULT_MAX_SQUARES, Fault};
use crate::proto;
use crate::search::{Solver, Sweep, WIDTH};
use crate::statistics::{self, Statistics};
use crate::vector::Backend;

pub(super) const MAX_ID_BYTES: usize = 1 << 10;
/// Most clients refuse a message over 4 MiB. The margin is for a batch's framing.
const MAX_SOLUTION_BYTES: usize = (4 << 20) - 16;
/// A `Move` with its three fields at their shortest.
const MIN_MOVE_BYTES: usize = 8;
/// Counting each byte of an answer as work keeps a turn's output near 64 KiB.
const WORK_PER_ANSWER_BYTE: u64 = 16;
/// Fewer boards are quicker to search one by one.
const LEAST_TO_SWEEP: usize = 4;
/// What a swept board counts as. Unlike a board loaded alone, its size is not kept.
const SWEPT_WORK: u64 = 300;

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
pub(crate) fn work_of(encoded: &[u8]) -> Option<u64> {
    let (squares, route) = Envelope::open(encoded)?.size()?;
    Some(search_work(squares, route))
}

#[inline]
pub(super) fn search_work(squares: u32, route: bool) -> u64 {
    50 + u64::from(squares) * if route { 8 } else { 1 }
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
    pub(super) sweep: Sweep,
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
                    sweep: Sweep::new(),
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
    /// once that reaches `enough`, or at a board that wants statistics, which it returns. It may
    /// have looked at boards beyond that.
    pub(crate) fn answer_all<'a>(
        &mut self,
        mut boards: impl Iterator<Item = &'a [u8]>,
        work: &mut u64,
        enough: u64,
        mut sink: impl FnMut(Answer<'_>),
    ) -> Option<Box<Pending>> {
        // Boards that come together are mostly alike, so each one solved alone shows how best to
        // solve the next few.
        let (mut group, mut swept, mut taken) = (Vec::new(), [None; WIDTH], 0);
        let mut would_sweep = false;
        while *work < enough || swept.get(taken).is_some_and(Option::is_some) {
            if taken == group.len() && std::mem::take(&mut would_sweep) {
                group.clear();
                group.extend(boards.by_ref().take(WIDTH));
                (swept, taken) = (self.sweep(&group), 0);
            }
            let (encoded, found) = match group.get(taken) {
                Some(&encoded) => {
                    taken += 1;
                    (encoded, swept[taken - 1])
                }
                None => (boards.next()?, None),
            };
            *work += encoded.len() as u64;
            if let Some((id, moves)) = found {
                *work += SWEPT_WORK + WORK_PER_ANSWER_BYTE * id.len() as u64;
                sink(Answer::Bare { id, moves: moves.into() });
                continue;
            }
            let question = self.load(encoded);
            *work += self.work_of_loaded(&question);
            let answer = match self.answer(&question) {
                Ok(answer) => answer,
                Err(pending) => return Some(pending),
            };
            would_sweep = matches!(answer, Answer::Bare { moves, .. } if self.solver.would_sweep(&self.board, moves));
            *work += WORK_PER_ANSWER_BYTE * answer.size() as u64;
            sink(answer);
        }
        None
    }

    /// The id and the moves of each board that can be solved with the others.
    #[inline(never)]
    pub(super) fn sweep<'a>(&mut self, group: &[&'a [u8]]) -> [Option<(&'a str, u8)>; WIDTH] {
        let mut ids = [None; WIDTH];
        if group.len() < LEAST_TO_SWEEP {
            return [None; WIDTH];
        }
        let moves = self.settings.backend.specialize(
            #[inline(always)]
            |backend| {
                let settings = Settings { backend, ..self.settings };
                for (index, encoded) in group.iter().enumerate() {
                    ids[index] =
                        self.scanner.add_to_sweep(encoded, settings, &mut self.sweep, index);
                }
                self.sweep.solve()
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
