//! A `BoardArray`: many boards of one shape, read in place from a block of integers.

use std::ops::Range;

use super::{decode, reply::Outcome};
use crate::engine::{
    self, Answer, Block, BlockShape, Figures, Memory, Progress, Settings, Sink, Unlimited, Wanted,
};
use crate::game::{BoardError, Fault, Rules, Shape, check_squares};
use crate::proto::{self, board_array, board_error::Code};
use crate::statistics::{Statistics, run_to_end};

const MAX_BOARDS: u64 = 100_000;
/// Bad boards past this many are marked, but not explained.
const MAX_ERRORS: usize = 100;
const BAD: i32 = -2;

/// Answers an array as the server would with its default limits, on the calling thread. A bad
/// board is marked in its place, and only a fault of the whole array is an error.
///
/// ```
/// use ladders::proto::{BoardArray, GridShape, board_array::Shape};
///
/// let cells: [i8; 8] = [-1, -1, -1, 3, /* and a bad one: */ -1, -1, -1, 9];
/// let solved = ladders::solve_array(&BoardArray {
///     shape: Some(Shape::Grid(GridShape { rows: 2, columns: 2 })),
///     value_bytes: 1,
///     values: cells.iter().flat_map(|cell| cell.to_le_bytes()).collect(),
///     ..Default::default()
/// })?;
/// let moves = solved.moves.as_chunks().0.iter().map(|&moves| i32::from_le_bytes(moves));
/// assert_eq!(Vec::from_iter(moves), [1, -2]);
/// # Ok::<(), ladders::BoardError>(())
/// ```
pub fn solve_array(array: &proto::BoardArray) -> Result<proto::SolutionArray, BoardError> {
    let array = Array::new(array, &array.values[..], Settings::default())?;
    Ok(run_to_end(array.answer_uncounted(0..array.boards, u64::MAX)).0.into())
}

/// An array whose shape, size and rules have been checked.
pub(crate) struct Array<V> {
    pub(crate) boards: usize,
    values: V,
    value_bytes: usize,
    shape: BlockShape,
    rules: Rules,
    include_mean: bool,
    settings: Settings,
}

/// The answers for consecutive boards, as the fields of a `SolutionArray`.
#[derive(Default)]
pub(crate) struct ArrayAnswers {
    moves: Vec<u8>,
    means: Vec<u8>,
    deviations: Vec<u8>,
    errors: Vec<proto::IndexedError>,
}

impl Array<&[u8]> {
    pub(super) async fn answer_uncounted(
        &self,
        boards: Range<usize>,
        enough: u64,
    ) -> (ArrayAnswers, Progress) {
        self.answer(boards, enough, &Unlimited, |_| {}).await
    }
}

impl<V: AsRef<[u8]>> Array<V> {
    /// `bytes` stand for the message's values.
    pub(crate) fn new(
        message: &proto::BoardArray,
        bytes: V,
        settings: Settings,
    ) -> Result<Self, Fault> {
        let malformed = |text: String| Err(Fault::Unreadable(text));
        let (shape, squares, values) = match message.shape {
            Some(board_array::Shape::Grid(proto::GridShape {
                rows: rows @ 1..,
                columns: columns @ 1..,
            })) => {
                let cells = u64::from(rows) * u64::from(columns);
                (BlockShape::Grid(Shape { rows, columns }), cells, cells)
            }
            Some(board_array::Shape::Track(proto::TrackShape {
                squares: squares @ 1..,
                jumps: jumps @ 1..,
            })) => (BlockShape::Track { squares, jumps }, squares.into(), 2 * u64::from(jumps)),
            Some(board_array::Shape::Grid(proto::GridShape { rows, columns })) => {
                return malformed(format!(
                    "the shape has {rows} rows and {columns} columns; both must be at least 1"
                ));
            }
            Some(board_array::Shape::Track(proto::TrackShape { squares, jumps })) => {
                return malformed(format!(
                    "the shape has {squares} squares and {jumps} jumps; both must be at least 1"
                ));
            }
            None => return malformed("the array has no shape; set grid or track".into()),
        };
        let squares =
            check_squares(squares.try_into().unwrap_or(usize::MAX), settings.max_squares)?;
        let (width, length) = (u64::from(message.value_bytes), bytes.as_ref().len() as u64);
        if !matches!(width, 1 | 2 | 4 | 8) {
            return malformed(format!("value_bytes is {width}; use 1, 2, 4 or 8"));
        }
        if !length.is_multiple_of(values * width) {
            return malformed(format!(
                "{length} bytes are not a whole number of boards; each has {values} values of {width} bytes, so send a multiple of {}",
                values * width
            ));
        }
        let boards = length / (values * width);
        Fault::check_limit("the count of boards in the array", boards, MAX_BOARDS)?;
        let rules = decode::rules(message.rules)?;
        rules.check(squares)?;
        Ok(Self {
            boards: boards as usize,
            values: bytes,
            value_bytes: width as usize,
            shape,
            rules,
            include_mean: message.include_mean,
            settings,
        })
    }

    /// Answers the first of `boards`, and goes on until the work is `enough`. `count` is told how
    /// each board fared.
    pub(crate) async fn answer(
        &self,
        boards: Range<usize>,
        enough: u64,
        memory: &impl Memory,
        count: impl FnMut(Outcome),
    ) -> (ArrayAnswers, Progress) {
        let (next, include_mean) = (boards.start as u32, self.include_mean);
        let mut writer = Writer { answers: ArrayAnswers::default(), next, include_mean, count };
        let (sink, settings) = (&mut writer, self.settings);
        let progress = match self.value_bytes {
            1 => engine::answer(&self.block::<1>(), boards, settings, enough, memory, sink).await,
            2 => engine::answer(&self.block::<2>(), boards, settings, enough, memory, sink).await,
            4 => engine::answer(&self.block::<4>(), boards, settings, enough, memory, sink).await,
            _ => engine::answer(&self.block::<8>(), boards, settings, enough, memory, sink).await,
        };
        (writer.answers, progress)
    }

    fn block<const N: usize>(&self) -> Block<'_, [u8; N], impl Fn([u8; N]) -> i64 + Copy> {
        let figures = if self.include_mean { Figures::Means } else { Figures::None };
        let (values, wanted) =
            (self.values.as_ref().as_chunks().0, Wanted { route: false, figures });
        Block { values, value: integer::<N>, shape: self.shape, rules: self.rules, wanted }
    }
}

#[inline(always)]
fn integer<const N: usize>(value: [u8; N]) -> i64 {
    match *value.as_slice() {
        [a] => (a as i8).into(),
        [a, b] => i16::from_le_bytes([a, b]).into(),
        [a, b, c, d] => i32::from_le_bytes([a, b, c, d]).into(),
        _ => i64::from_le_bytes(std::array::from_fn(|index| value[index % N])),
    }
}

impl ArrayAnswers {
    pub(crate) fn bytes(&self) -> usize {
        self.moves.len() + self.means.len() + self.deviations.len()
    }

    pub(crate) fn append(&mut self, later: Self) {
        self.moves.extend(later.moves);
        self.means.extend(later.means);
        self.deviations.extend(later.deviations);
        self.errors.extend(later.errors.into_iter().take(MAX_ERRORS - self.errors.len()));
    }
}

struct Writer<F> {
    answers: ArrayAnswers,
    /// The index of the next board.
    next: u32,
    include_mean: bool,
    count: F,
}

impl<F: FnMut(Outcome)> Sink for Writer<F> {
    #[inline(always)]
    fn push(&mut self, _: &str, answer: Answer<'_>) {
        let ArrayAnswers { moves: all_moves, means, deviations, errors } = &mut self.answers;
        let (moves, statistics) = match answer {
            Answer::Moves(moves) => (moves, None),
            Answer::Detailed { moves, statistics, .. } => (moves, statistics),
            Answer::Refused(_) => (BAD, None),
        };
        all_moves.extend_from_slice(&moves.to_le_bytes());
        if self.include_mean {
            let figures = |found: &Statistics| [found.mean_moves, found.standard_deviation];
            let [mean, deviation] = statistics.map_or([Some(f64::NAN); 2], figures);
            means.extend(mean.unwrap_or(f64::INFINITY).to_le_bytes());
            deviations.extend(deviation.unwrap_or(f64::INFINITY).to_le_bytes());
        }
        if let Answer::Refused(fault) = answer {
            if errors.len() < MAX_ERRORS {
                errors.push(proto::IndexedError { index: self.next, error: Some(fault.into()) });
            }
            (self.count)(Outcome::Refused(Code::from(fault.kind())));
        } else {
            (self.count)(Outcome::Moves(moves));
        }
        self.next += 1;
    }
}

impl From<ArrayAnswers> for proto::SolutionArray {
    fn from(ArrayAnswers { moves, means, deviations, errors }: ArrayAnswers) -> Self {
        Self {
            moves: moves.into(),
            mean_moves: means.into(),
            standard_deviation: deviations.into(),
            errors,
        }
    }
}
