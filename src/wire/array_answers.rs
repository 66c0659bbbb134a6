//! From the engine's answers to a `SolutionArray`.

use super::{Array, Tally};
use crate::engine::{Answer, Detailed, Figures, Sink, Wanted};
use crate::proto;
use crate::statistics::Statistics;

/// Bad boards past this many are marked, but not explained.
const MAX_ERRORS: usize = 100;
/// The moves of a bad board.
pub(crate) const BAD: i32 = -2;

/// The answers for consecutive boards of an array.
#[derive(Default)]
pub(crate) struct ArrayAnswers {
    moves: Vec<u8>,
    means: Vec<u8>,
    deviations: Vec<u8>,
    rolls: Vec<u8>,
    moves_left: Vec<u8>,
    errors: Vec<proto::IndexedError>,
    pub(crate) tally: Tally,
    /// The index of the first board.
    first: usize,
    squares: usize,
    wanted: Wanted,
}

impl ArrayAnswers {
    pub(crate) fn new<V>(array: &Array<V>, first: usize) -> Self {
        Self { first, squares: array.squares as usize, wanted: array.wanted, ..Self::default() }
    }

    #[inline(always)]
    fn more_moves_left(&mut self, count: usize) -> &mut [[u8; 4]] {
        let start = self.moves_left.len();
        self.moves_left.resize(start + count * size_of::<i32>(), 0);
        self.moves_left[start..].as_chunks_mut().0
    }

    /// The most that [`Sink::bytes`] can come to for the whole array.
    #[cfg(feature = "service")]
    pub(crate) fn most_bytes<V>(array: &Array<V>) -> usize {
        // A shortest game never stands on a position twice.
        let a_position = usize::from(array.wanted.route)
            + usize::from(array.wanted.moves_left) * size_of::<i32>();
        let details = (array.squares as usize + 1) * a_position;
        let figures = usize::from(array.wanted.figures != Figures::None) * 2 * size_of::<f64>();
        array.boards.saturating_mul(size_of::<i32>() + figures + details)
    }

    #[cfg(feature = "service")]
    pub(crate) fn append(&mut self, later: Self) {
        self.moves.extend(later.moves);
        self.means.extend(later.means);
        self.deviations.extend(later.deviations);
        self.rolls.extend(later.rolls);
        self.moves_left.extend(later.moves_left);
        self.errors.extend(later.errors.into_iter().take(MAX_ERRORS - self.errors.len()));
    }
}

impl Sink for ArrayAnswers {
    #[inline(always)]
    fn push(&mut self, _: &str, answer: Answer<'_>) {
        let (moves, statistics) = match answer {
            Answer::Moves(moves) => (moves, None),
            Answer::Detailed(&Detailed { moves, route, moves_left, statistics }) => {
                self.rolls.extend_from_slice(route.map_or(&[], |route| route.rolls));
                let places = self.more_moves_left(moves_left.len()).iter_mut();
                places.zip(moves_left).for_each(|(place, moves)| *place = moves.to_le_bytes());
                (moves, statistics)
            }
            Answer::Refused(_) => (BAD, None),
        };
        if let Answer::Refused(fault) = answer {
            if self.errors.len() < MAX_ERRORS {
                let index = (self.first + self.moves.len() / size_of::<i32>()) as u32;
                self.errors.push(proto::IndexedError { index, error: Some(fault.into()) });
            }
            if self.wanted.moves_left {
                self.more_moves_left(self.squares + 1).fill(BAD.to_le_bytes());
            }
            self.tally.add_refused(fault.kind().into());
        } else {
            self.tally.add_answered(moves);
        }
        self.moves.extend_from_slice(&moves.to_le_bytes());
        if self.wanted.figures != Figures::None {
            let [mean, deviation] = array_figures(statistics);
            self.means.extend(mean.to_le_bytes());
            self.deviations.extend(deviation.to_le_bytes());
        }
    }

    #[inline]
    fn bytes(&self) -> usize {
        let figures = self.moves.len() + self.means.len() + self.deviations.len();
        figures + self.rolls.len() + self.moves_left.len()
    }
}

/// The mean and the deviation as an array gives them. A bad board has no statistics.
#[inline(always)]
pub(crate) fn array_figures(statistics: Option<&Statistics>) -> [f64; 2] {
    let figures = |found: &Statistics| [found.mean_moves, found.standard_deviation];
    statistics.map_or([Some(f64::NAN); 2], figures).map(|figure| figure.unwrap_or(f64::INFINITY))
}

impl From<ArrayAnswers> for proto::SolutionArray {
    fn from(answers: ArrayAnswers) -> Self {
        Self {
            moves: answers.moves.into(),
            mean_moves: answers.means.into(),
            standard_deviation: answers.deviations.into(),
            errors: answers.errors,
            rolls: answers.rolls.into(),
            moves_left: answers.moves_left.into(),
        }
    }
}
