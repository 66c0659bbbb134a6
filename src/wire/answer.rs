//! From the game to `Solution` messages.

use prost::Message;

use crate::game::{ErrorKind, Fault, Move};
use crate::proto::{self, board_error::Code, solution::Outcome};
use crate::statistics::Statistics;

/// A `Solution`. The usual one, an id and a number, borrows the id and allocates nothing.
#[derive(Debug)]
pub(crate) enum Answer<'a> {
    Bare { id: &'a str, moves: i32 },
    Full(Box<proto::Solution>),
}

impl Answer<'_> {
    /// An id that is too long is not echoed.
    pub(crate) fn refusal(id: &str, fault: &Fault) -> Self {
        let id = if id.len() > super::MAX_ID_BYTES { "" } else { id };
        let outcome = Some(Outcome::Error(fault.into()));
        Self::Full(Box::new(proto::Solution { id: id.to_owned(), outcome, ..Default::default() }))
    }

    #[inline]
    pub(crate) fn outcome(&self) -> Result<i32, &proto::BoardError> {
        match self {
            Self::Bare { moves, .. } => Ok(*moves),
            Self::Full(solution) => match &solution.outcome {
                Some(Outcome::Moves(moves)) => Ok(*moves),
                Some(Outcome::Error(error)) => Err(error),
                None => unreachable!("every answer is built with an outcome"),
            },
        }
    }

    /// Appends the encoded `Solution`, after what `prefix` writes when told its length.
    #[inline]
    pub(crate) fn encode(&self, out: &mut Vec<u8>, prefix: impl FnOnce(usize, &mut Vec<u8>)) {
        use prost::encoding::{WireType, encode_key, encode_varint, encoded_len_varint, sint32};
        const ID: u32 = 1;
        const MOVES: u32 = 2;
        match self {
            Self::Bare { id: "", moves: moves @ 0..64 } => {
                prefix(2, out);
                out.extend_from_slice(&[(MOVES as u8) << 3, 2 * *moves as u8]);
            }
            Self::Bare { id: "", moves } => {
                prefix(sint32::encoded_len(MOVES, moves), out);
                sint32::encode(MOVES, moves, out);
            }
            Self::Bare { id, moves } => {
                let id_field = 1 + encoded_len_varint(id.len() as u64) + id.len();
                prefix(id_field + sint32::encoded_len(MOVES, moves), out);
                encode_key(ID, WireType::LengthDelimited, out);
                encode_varint(id.len() as u64, out);
                out.extend_from_slice(id.as_bytes());
                sint32::encode(MOVES, moves, out);
            }
            Self::Full(solution) => {
                prefix(solution.encoded_len(), out);
                solution.encode(out).expect("a Vec has room for any message");
            }
        }
    }
}

impl From<Answer<'_>> for proto::Solution {
    fn from(answer: Answer<'_>) -> Self {
        match answer {
            Answer::Bare { id, moves } => Self {
                id: id.to_owned(),
                outcome: Some(Outcome::Moves(moves)),
                ..Default::default()
            },
            Answer::Full(solution) => *solution,
        }
    }
}

impl From<&Fault> for proto::BoardError {
    fn from(fault: &Fault) -> Self {
        let code = match fault.kind() {
            ErrorKind::Malformed => Code::Malformed,
            ErrorKind::BadJump => Code::BadJump,
            ErrorKind::BadRules => Code::BadRules,
            ErrorKind::TooLarge => Code::TooLarge,
        };
        Self { code: code.into(), message: fault.to_string() }
    }
}

impl From<Move> for proto::Move {
    fn from(Move { roll, landed_on, ended_on }: Move) -> Self {
        Self { roll, landed_on, ended_on }
    }
}

impl From<Statistics> for proto::Statistics {
    fn from(statistics: Statistics) -> Self {
        Self {
            finish_probability: statistics.finish_probability,
            trap_squares: statistics.trap_squares,
            mean_moves: statistics.mean_moves,
            standard_deviation: statistics.standard_deviation,
            median_moves: statistics.median_moves,
            p90_moves: statistics.p90_moves,
            first_player_win_probability: statistics.first_player_win_probability,
        }
    }
}
