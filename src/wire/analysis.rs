//! From a `Game` message to its `Analysis`.

use prost::Message;

use super::fields::{check_id, not_a};
use super::{decode, guard};
use crate::game::{Board, Fault};
use crate::proto;
use crate::statistics::{Analysis, CheckedGame, Dice, JumpEffect, Race};

pub(crate) fn decode(encoded: &[u8]) -> Result<proto::Game, Fault> {
    guard::check_game(encoded)?;
    proto::Game::decode(encoded).map_err(|error| not_a("Game", error))
}

/// The game's id, and the game if it is within the limits of an analysis.
pub(crate) fn check(
    message: &proto::Game,
    max_squares: u32,
) -> Result<(String, CheckedGame), Fault> {
    let id = message.board.as_ref().map_or("", |board| &board.id);
    check_id(id)?;
    let game = load_game(message, max_squares)?;
    game.check_jumps()?;
    Ok((id.into(), game))
}

pub(crate) fn message(id: String, found: Analysis) -> proto::Analysis {
    proto::Analysis {
        id,
        fewest_turns: found.fewest_turns.map_or(-1, |turns| turns as i32),
        statistics: Some(found.statistics.into()),
        traps: found.traps,
        finish_on_turn: found.finish_on_turn,
        turns_left: found.turns_left,
        visits: found.visits,
        jumps: found.jumps.into_iter().map(Into::into).collect(),
        race: found.race.map(Into::into),
    }
}

pub(crate) fn load_game(message: &proto::Game, max_squares: u32) -> Result<CheckedGame, Fault> {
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
    CheckedGame::new(&links, rules, dice, message.players.max(1))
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
