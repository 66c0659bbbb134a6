//! From a `Game` message to its `Analysis`.

use prost::Message;

use super::fields::{check_id, not_a};
use super::{decode, guard};
use crate::game::{Board, BoardError, DEFAULT_MAX_SQUARES, Fault};
use crate::proto;
use crate::statistics::{self, Dice, Game, JumpEffect, Race};
use crate::vector::Backend;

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
    Ok(statistics::run_to_end(
        GameWithId::new(game, DEFAULT_MAX_SQUARES)?.answer(Backend::detect()),
    )?)
}

/// A game that can be analyzed, and its id.
pub(crate) struct GameWithId {
    id: String,
    pub(crate) game: Game,
}

impl GameWithId {
    pub(crate) fn decode(encoded: &[u8], max_squares: u32) -> Result<Self, Fault> {
        guard::check_game(encoded)?;
        Self::new(&proto::Game::decode(encoded).map_err(|error| not_a("Game", error))?, max_squares)
    }

    fn new(message: &proto::Game, max_squares: u32) -> Result<Self, Fault> {
        let id = message.board.as_ref().map_or("", |board| &board.id);
        check_id(id)?;
        let game = load_game(message, max_squares)?;
        game.check_jumps()?;
        Ok(Self { id: id.into(), game })
    }

    pub(crate) async fn answer(self, backend: Backend) -> Result<proto::Analysis, Fault> {
        let found = self.game.analyze(backend).await?;
        Ok(proto::Analysis {
            id: self.id,
            fewest_turns: found.fewest_turns.map_or(-1, |turns| turns as i32),
            statistics: Some(found.statistics.into()),
            traps: found.traps,
            finish_on_turn: found.finish_on_turn,
            turns_left: found.turns_left,
            visits: found.visits,
            jumps: found.jumps.into_iter().map(Into::into).collect(),
            race: found.race.map(Into::into),
        })
    }
}

pub(crate) fn load_game(message: &proto::Game, max_squares: u32) -> Result<Game, Fault> {
    let (board, mut links) = (message.board.as_ref().ok_or(Fault::NoLayout)?, Board::unloaded());
    decode::load_layout(board, max_squares, &mut links)?;
    links.finish(Default::default())?;
    let rules = decode::rules(board.rules)?;
    rules.check(links.squares())?;
    let dice = Dice::new(
        message.dice.max(1),
        rules.die_sides,
        &message.side_weights,
        message.highest_throws_again,
    )?;
    Game::new(&links, rules, dice, message.players.max(1))
}

impl From<JumpEffect> for proto::JumpEffect {
    fn from(
        JumpEffect { jump: (source, target), mean_uses, mean_turns_without }: JumpEffect,
    ) -> Self {
        Self { jump: Some(proto::Jump { source, target }), mean_uses, mean_turns_without }
    }
}

impl From<Race> for proto::Race {
    fn from(Race { mean_rounds, mean_turns, win_probabilities }: Race) -> Self {
        Self { mean_rounds, mean_turns, win_probabilities }
    }
}
