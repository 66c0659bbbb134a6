//! A `BoardArray`: many boards of one shape, read in place from a block of integers.

use std::ops::Range;

use bytes::Bytes;

use super::engine::{search_work, searching_bytes, statistics_work};
use super::{Engine, Settings, decode};
use crate::game::{Board, BoardError, Fault, Rules, Shape, check_squares};
use crate::proto::{self, board_array};
use crate::search::Group;
use crate::statistics::{self, Statistics};
use crate::vector::{Backend, WIDTH, prefetch};

const MAX_BOARDS: u64 = 100_000;
/// Bad boards past this many are marked, but not explained.
const MAX_ERRORS: usize = 100;
const BAD: i32 = -2;
/// Boards with less work than this may be taken a group at a time.
const LIGHT_WORK: u64 = 5000;
const BOARDS_FETCHED_AHEAD: usize = 4;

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
    let array = Array::new(array, Settings::default())?;
    Ok(statistics::run_to_end(array.answer(0..array.boards, u64::MAX, |_| {})).into())
}

/// An array whose shape, size and rules have been checked.
pub(crate) struct Array {
    pub(crate) boards: usize,
    values: Bytes,
    value_bytes: usize,
    board_bytes: usize,
    /// `None` for tracks.
    grid: Option<Shape>,
    squares: u32,
    rules: Rules,
    pub(crate) include_mean: bool,
    settings: Settings,
}

/// The answers for consecutive boards, as the fields of a `SolutionArray`.
#[derive(Default)]
pub(crate) struct ArrayAnswers {
    moves: Vec<u8>,
    means: Vec<u8>,
    deviations: Vec<u8>,
    errors: Vec<proto::IndexedError>,
    /// Roughly the nanoseconds that they took.
    pub(crate) work: u64,
}

impl Array {
    pub(crate) fn new(message: &proto::BoardArray, settings: Settings) -> Result<Self, Fault> {
        let malformed = |text: String| Err(Fault::Unreadable(text));
        let (grid, squares, values) = match message.shape {
            Some(board_array::Shape::Grid(proto::GridShape {
                rows: rows @ 1..,
                columns: columns @ 1..,
            })) => {
                let cells = u64::from(rows) * u64::from(columns);
                (Some(Shape { rows, columns }), cells, cells)
            }
            Some(board_array::Shape::Track(proto::TrackShape {
                squares: squares @ 1..,
                jumps: jumps @ 1..,
            })) => (None, squares.into(), 2 * u64::from(jumps)),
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
        let (width, length) = (u64::from(message.value_bytes), message.values.len() as u64);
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
            values: message.values.clone(),
            value_bytes: width as usize,
            board_bytes: (length / boards.max(1)) as usize,
            grid,
            squares,
            rules,
            include_mean: message.include_mean,
            settings,
        })
    }

    /// The most memory that [`Self::answer`] takes for these boards.
    pub(crate) fn working_bytes(&self, boards: Range<usize>) -> usize {
        let searching = searching_bytes(self.squares) + 12 * (self.board_bytes / self.value_bytes);
        if !self.include_mean {
            return searching;
        }
        let jumps = boards.map(|index| {
            with_values!(self, index, |values| match self.grid {
                Some(_) => values.iter().filter(|&&cell| integer(cell) != -1).count(),
                None => pairs(values).count(),
            })
        });
        let most_jumps = jumps.max().unwrap_or(0);
        searching + statistics::working_bytes(self.squares, most_jumps, self.rules.die_sides)
    }

    /// Answers the first of `boards`, and goes on until its work is `enough`. `count` gets each
    /// board's moves or error code.
    pub(crate) async fn answer(
        &self,
        boards: Range<usize>,
        enough: u64,
        mut count: impl FnMut(Result<i32, i32>),
    ) -> ArrayAnswers {
        let (mut answers, mut next) = (ArrayAnswers::default(), boards.start);
        let mut work_each = search_work(self.squares, false) + self.board_bytes as u64 / 8;
        work_each += u64::from(self.include_mean) * statistics_work(self.squares) / 4;
        let is_light =
            !self.include_mean && work_each < LIGHT_WORK && Group::suits(self.squares, self.rules);
        while next < boards.end && answers.work < enough {
            let group = next..boards.end.min(next + if is_light { WIDTH } else { 1 });
            let found = match is_light {
                true => {
                    Engine::with(self.settings, |engine| self.solve_group(engine, group.clone()))
                }
                false => [None; WIDTH],
            };
            for (index, moves) in group.clone().zip(found) {
                count(match moves {
                    Some(moves) => Ok(answers.push_moves(moves)),
                    None => answers.push(index, self.answer_alone(index).await, self.include_mean),
                });
            }
            (next, answers.work) = (group.end, answers.work + work_each * group.len() as u64);
        }
        answers
    }

    /// The moves of the good boards, as far as is quick.
    fn solve_group(&self, engine: &mut Engine, group: Range<usize>) -> [Option<i32>; WIDTH] {
        self.settings.backend.specialize(
            #[inline(always)]
            |backend| {
                for (slot, index) in group.enumerate() {
                    // Another core received the values, and they are not in this one's cache.
                    let ahead = (index + BOARDS_FETCHED_AHEAD) * self.board_bytes;
                    (ahead..ahead + self.board_bytes)
                        .step_by(64)
                        .for_each(|at| prefetch(&self.values, at));
                    with_values!(self, index, |values| if self
                        .add_small(slot, values, engine)
                        .is_none()
                    {
                        self.add_to_sweep(slot, values, engine, backend);
                    });
                }
                engine.group.solve()
            },
        )
    }

    async fn answer_alone(&self, index: usize) -> Result<(i32, Option<Statistics>), Fault> {
        let (moves, board) = Engine::with(self.settings, |engine| {
            let moves = self.solve(engine, index)?;
            let copy = self
                .include_mean
                .then(|| statistics::check_size(&engine.board).map(|()| engine.board.compact()));
            Ok::<_, Fault>((moves, copy.transpose()?))
        })?;
        match board {
            Some(board) => Ok((moves, Some(Statistics::untabulated(&board).await?))),
            None => Ok((moves, None)),
        }
    }

    fn solve(&self, Engine { board, solver, .. }: &mut Engine, index: usize) -> Result<i32, Fault> {
        self.settings.backend.specialize(
            #[inline(always)]
            |_| with_values!(self, index, |values| self.load(values, board)),
        )?;
        Ok(solver.fewest_moves(board).map_or(-1, |moves| moves as i32))
    }

    #[inline(always)]
    fn load<const N: usize>(&self, values: &[[u8; N]], board: &mut Board) -> Result<(), Fault> {
        match self.grid {
            Some(shape) => board.load_grid(shape, values, integer)?,
            None => board.load_track(self.squares, pairs(values), self.squares)?,
        }
        board.finish(self.rules)
    }

    #[inline(always)]
    fn add_small<const N: usize>(
        &self,
        slot: usize,
        values: &[[u8; N]],
        Engine { group, board, .. }: &mut Engine,
    ) -> Option<()> {
        let small = group.in_registers()?;
        match self.grid {
            Some(shape) => small.add_cells(slot, values, integer, shape, self.rules),
            None => small.add_track(slot, self.squares, pairs(values), self.rules, board),
        }
    }

    #[inline(always)]
    fn add_to_sweep<const N: usize>(
        &self,
        slot: usize,
        values: &[[u8; N]],
        Engine { group, scanner, .. }: &mut Engine,
        backend: Backend,
    ) -> Option<()> {
        group.sweep.add(
            slot,
            self.squares,
            self.rules,
            #[inline(always)]
            |mut slot| {
                let Some(shape) = self.grid else {
                    return pairs(values)
                        .try_for_each(|(source, target)| slot.try_add(source, target));
                };
                let square_of = scanner.zigzag.of(shape);
                // A plain cell is all ones. Each other one is marked at its first byte.
                let first_bytes = u64::MAX / ((1 << N) - 1);
                let offsets = scanner.picker.pick::<4>(
                    values.as_flattened(),
                    #[inline(always)]
                    |block, skip| {
                        let differing = backend.differing(block, 0xff) >> skip;
                        (0..N).fold(0, |any, byte| any | differing >> byte) & first_bytes
                    },
                );
                for cell in offsets.iter().map(|offset| offset / N as u32) {
                    let target = Some(integer(values[cell as usize]))
                        .filter(|&target| shape.has_square(target))?;
                    slot.add(square_of[cell as usize].into(), target as u32);
                }
                Some(())
            },
        )
    }
}

/// Evaluates `$body` with a board's values as arrays of the right width.
macro_rules! with_values {
    ($array:expr, $index:expr, |$values:ident| $body:expr) => {{
        let bytes = &$array.values[$index * $array.board_bytes..][..$array.board_bytes];
        match $array.value_bytes {
            1 => {
                let $values = bytes.as_chunks::<1>().0;
                $body
            }
            2 => {
                let $values = bytes.as_chunks::<2>().0;
                $body
            }
            4 => {
                let $values = bytes.as_chunks::<4>().0;
                $body
            }
            _ => {
                let $values = bytes.as_chunks::<8>().0;
                $body
            }
        }
    }};
}
use with_values;

#[inline(always)]
fn integer<const N: usize>(value: [u8; N]) -> i64 {
    match *value.as_slice() {
        [a] => (a as i8).into(),
        [a, b] => i16::from_le_bytes([a, b]).into(),
        [a, b, c, d] => i32::from_le_bytes([a, b, c, d]).into(),
        _ => i64::from_le_bytes(std::array::from_fn(|index| value[index % N])),
    }
}

/// A track's jumps without the padding.
#[inline(always)]
fn pairs<const N: usize>(values: &[[u8; N]]) -> impl Iterator<Item = (i64, i64)> {
    let pairs =
        values.as_chunks().0.iter().map(|&[source, target]| (integer(source), integer(target)));
    pairs.filter(|&pair| pair != (0, 0))
}

impl ArrayAnswers {
    pub(crate) fn boards(&self) -> usize {
        self.moves.len() / size_of::<i32>()
    }

    pub(crate) fn bytes(&self) -> usize {
        self.moves.len() + self.means.len() + self.deviations.len()
    }

    pub(crate) fn append(&mut self, later: Self) {
        self.moves.extend(later.moves);
        self.means.extend(later.means);
        self.deviations.extend(later.deviations);
        self.errors.extend(later.errors.into_iter().take(MAX_ERRORS - self.errors.len()));
    }

    #[inline]
    fn push_moves(&mut self, moves: i32) -> i32 {
        self.moves.extend_from_slice(&moves.to_le_bytes());
        moves
    }

    /// Returns the moves, or the error's code.
    #[inline]
    fn push(
        &mut self,
        index: usize,
        outcome: Result<(i32, Option<Statistics>), Fault>,
        include_mean: bool,
    ) -> Result<i32, i32> {
        self.push_moves(outcome.as_ref().map_or(BAD, |&(moves, _)| moves));
        if include_mean {
            let [mean, deviation] = match &outcome {
                Ok((_, Some(found))) => [found.mean_moves, found.standard_deviation]
                    .map(|figure| figure.unwrap_or(f64::INFINITY)),
                _ => [f64::NAN; 2],
            };
            self.means.extend(mean.to_le_bytes());
            self.deviations.extend(deviation.to_le_bytes());
        }
        outcome.map(|(moves, _)| moves).map_err(|fault| {
            if self.errors.len() < MAX_ERRORS {
                self.errors.push(proto::IndexedError {
                    index: index as u32,
                    error: Some((&fault).into()),
                });
            }
            proto::board_error::Code::from(fault.kind()).into()
        })
    }
}

impl From<ArrayAnswers> for proto::SolutionArray {
    fn from(ArrayAnswers { moves, means, deviations, errors, .. }: ArrayAnswers) -> Self {
        Self {
            moves: moves.into(),
            mean_moves: means.into(),
            standard_deviation: deviations.into(),
            errors,
        }
    }
}
