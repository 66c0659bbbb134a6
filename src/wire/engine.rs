//! One thread's means of answering boards: load one, weigh it, answer it.

use std::borrow::Cow;
use std::cell::Cell;

use prost::Message;

use super::{Answer, decode, scan::Scanner};
use crate::game::{Board, DEFAULT_MAX_SQUARES, Fault};
use crate::proto;
use crate::search::Solver;
use crate::statistics::{Statistics, Unfinished};
use crate::vector::Backend;

pub(super) const MAX_ID_BYTES: usize = 1 << 10;
/// Most clients refuse a message over 4 MiB. The margin is for a batch's framing.
const MAX_SOLUTION_BYTES: usize = (4 << 20) - 16;
/// A `Move` with its three fields at their shortest.
const MIN_MOVE_BYTES: usize = 8;

/// Answers a message as the server would with its default limits: a bad board gets
/// `Solution.error`. The calling thread keeps the working memory for its next call.
pub fn solve(board: &proto::Board) -> proto::Solution {
    Engine::with(Backend::detect(), |engine| {
        let question = engine.load(board, DEFAULT_MAX_SQUARES);
        let answer = engine.answer(&question, &|| true);
        answer.expect("it was never told to stop").into()
    })
}

/// What a message asks about the board that it loaded into an [`Engine`].
#[derive(Debug, PartialEq)]
pub(crate) struct Question<'a> {
    pub(super) id: Cow<'a, str>,
    pub(super) route: bool,
    pub(super) statistics: bool,
    /// Why the board did not load. Boxed, to keep the usual question small.
    pub(super) fault: Option<Box<Fault>>,
}

impl<'a> Question<'a> {
    pub(crate) fn refused(id: impl Into<Cow<'a, str>>, fault: Fault) -> Self {
        Self { id: id.into(), route: false, statistics: false, fault: Some(Box::new(fault)) }
    }
}

pub(crate) struct Engine {
    backend: Backend,
    scanner: Scanner,
    board: Board,
    solver: Solver,
}

thread_local! {
    static ENGINE: Cell<Option<Box<Engine>>> = const { Cell::new(None) };
}

impl Engine {
    /// Lends this thread's engine to `work`. A panic drops it, so a broken one is never reused.
    pub(crate) fn with<T>(backend: Backend, work: impl FnOnce(&mut Self) -> T) -> T {
        let mut engine =
            ENGINE.take().filter(|engine| engine.backend == backend).unwrap_or_else(|| {
                let (scanner, solver) = (Scanner::default(), Solver::with_backend(backend));
                Box::new(Self { backend, scanner, board: Board::unloaded(), solver })
            });
        let result = work(&mut engine);
        ENGINE.set(Some(engine));
        result
    }

    /// Frees this thread's engine, which has grown to fit the largest board it has seen.
    pub(crate) fn release() {
        ENGINE.set(None);
    }

    #[inline]
    pub(crate) fn load_encoded<'a>(&mut self, encoded: &'a [u8], max_squares: u32) -> Question<'a> {
        let scanned = self.scanner.load(encoded, max_squares, self.backend, &mut self.board);
        scanned.unwrap_or_else(|| decode::load_encoded(encoded, max_squares, &mut self.board))
    }

    pub(crate) fn load<'a>(&mut self, message: &'a proto::Board, max_squares: u32) -> Question<'a> {
        decode::load(message, max_squares, &mut self.board)
    }

    /// Roughly the nanoseconds that the question takes. It is far from exact for statistics.
    #[inline]
    pub(crate) fn weight(&self, question: &Question<'_>) -> u64 {
        let squares = u64::from(self.board.squares());
        match question.fault.as_deref() {
            // Found out at once, but under a higher limit it would be this heavy.
            Some(Fault::TooManySquares { squares, .. }) => *squares as u64,
            Some(_) => 500 + squares / 64,
            None if question.statistics => 200_000 + 1000 * squares,
            None => {
                let narrow_die = if self.board.rules().die_sides < 6 { 4 } else { 1 };
                50 + squares * narrow_die * if question.route { 8 } else { 1 }
            }
        }
    }

    /// Answers the question that was loaded last. Long work calls `keep_going` often, and
    /// gives `None` if told to stop.
    #[inline]
    pub(crate) fn answer<'a>(
        &mut self,
        question: &'a Question<'_>,
        keep_going: &dyn Fn() -> bool,
    ) -> Option<Answer<'a>> {
        let id = &*question.id;
        if let Err(fault) =
            Fault::check_limit("the id's length in bytes", id.len() as u64, MAX_ID_BYTES as u64)
        {
            return Some(Answer::refusal(id, &fault));
        }
        #[cfg(test)]
        assert_ne!(id, "panic", "a test asked for a panic");
        if let Some(fault) = question.fault.as_deref() {
            return Some(Answer::refusal(id, fault));
        }
        let moves = self.solver.fewest_moves(&self.board).map_or(-1, |moves| moves as i32);
        if !(question.route || question.statistics) {
            return Some(Answer::Bare { id, moves });
        }
        match self.full_solution(question, moves, keep_going) {
            Ok(solution) => Some(Answer::Full(Box::new(solution))),
            Err(Unfinished::Refused(fault)) => Some(Answer::refusal(id, &fault)),
            Err(Unfinished::Cancelled) => None,
        }
    }

    #[inline(never)]
    fn full_solution(
        &mut self,
        question: &Question<'_>,
        moves: i32,
        keep_going: &dyn Fn() -> bool,
    ) -> Result<proto::Solution, Unfinished> {
        let mut solution = proto::Solution::from(Answer::Bare { id: &question.id, moves });
        if question.statistics {
            solution.statistics =
                Some(Statistics::with_checkpoints(&self.board, keep_going)?.into());
        }
        if let (true, Ok(moves)) = (question.route, u32::try_from(moves)) {
            solution.route = self.route(moves, solution.encoded_len())?;
        }
        Ok(solution)
    }

    /// Measures the route twice before building it: by its count of moves, then exactly.
    fn route(&mut self, moves: u32, other_bytes: usize) -> Result<Vec<proto::Move>, Fault> {
        let check = |route_bytes: usize| match other_bytes + route_bytes {
            ..=MAX_SOLUTION_BYTES => Ok(()),
            bytes => Err(Fault::RouteTooLong { moves, bytes, limit: MAX_SOLUTION_BYTES }),
        };
        check(moves as usize * MIN_MOVE_BYTES)?;
        let backwards =
            self.solver.route_backwards(&self.board).into_iter().flatten().map(proto::Move::from);
        // Each move also takes a byte for its key and one for its length.
        check(backwards.clone().map(|played| 2 + played.encoded_len()).sum())?;
        let mut route: Vec<_> = backwards.collect();
        route.reverse();
        Ok(route)
    }
}
