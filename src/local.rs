//! Answers messages in this process, as the server would with its default limits.

use pollster::block_on;

use crate::engine::{Engine, Extent};
use crate::game::{BoardError, Fault};
use crate::proto;
use crate::wire::{Array, ArrayAnswers, Solutions, analysis};

/// Answers a message as the server would with its default limits: a bad board gets
/// `Solution.error`. The calling thread keeps the working memory for its next call.
pub fn solve(board: &proto::Board) -> proto::Solution {
    let (boards, mut solutions) = (std::slice::from_ref(board), Solutions::default());
    block_on(Engine::default().answer(&boards, 0..1, Extent::All, &mut solutions));
    solutions.all.remove(0)
}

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
    Ok(block_on(answer_array(&Engine::default(), array, &array.values))?)
}

/// Says in detail how a board plays, as the server would, on the calling thread.
///
/// ```
/// use ladders::proto::{Board, Game, Track, board::Layout};
///
/// let layout = Some(Layout::Track(Track { squares: 2, jumps: vec![] }));
/// let board = Some(Board { layout, ..Default::default() });
/// let analysis = ladders::analyze(&Game { board, players: 2, ..Default::default() })?;
/// assert_eq!(analysis.turns_left[1], 6.0);
/// assert!((analysis.race.unwrap().win_probabilities[0] - 6.0 / 11.0).abs() < 1e-9);
/// # Ok::<(), ladders::BoardError>(())
/// ```
pub fn analyze(game: &proto::Game) -> Result<proto::Analysis, BoardError> {
    Ok(block_on(answer_game(game))?)
}

/// `values` stand for the message's own.
pub(crate) async fn answer_array(
    engine: &Engine,
    message: &proto::BoardArray,
    values: &[u8],
) -> Result<proto::SolutionArray, Fault> {
    let array = Array::new(message, values, engine.settings.max_squares)?;
    let mut answers = ArrayAnswers::new(&array, 0);
    engine.answer(&array, 0..array.boards, Extent::All, &mut answers).await;
    Ok(answers.into())
}

pub(crate) async fn answer_game(message: &proto::Game) -> Result<proto::Analysis, Fault> {
    let settings = Engine::default().settings;
    let (id, game) = analysis::check(message, settings.max_squares)?;
    Ok(analysis::message(id, game.analyze(settings.backend).await?))
}
