//! From the game to `Solution` messages.

use prost::Message;
use prost::length_delimiter_len as varint_len;

use super::engine::MAX_ID_BYTES;
use super::fields::{bytes_key, varint_key, write_head, zigzag};
use crate::game::{ErrorKind, Fault, Move};
use crate::proto::{self, board_error::Code, solution::Outcome};
use crate::statistics::Statistics;

const ID_KEY: u8 = bytes_key(1);
const MOVES_KEY: u8 = varint_key(2);

/// A `Solution`. The usual one, an id and a number, borrows the id and allocates nothing.
#[derive(Debug)]
pub(crate) enum Answer<'a> {
    Bare { id: &'a str, moves: i32 },
    Full(Box<proto::Solution>),
}

impl<'a> Answer<'a> {
    #[inline]
    pub(super) fn bare(id: &'a str, moves: Option<u32>) -> Self {
        Self::Bare { id, moves: moves.map_or(-1, |moves| moves as i32) }
    }

    /// About its encoded size.
    #[inline]
    pub(super) fn size(&self) -> usize {
        match self {
            Self::Bare { id, .. } => id.len() + 2,
            Self::Full(solution) => solution.encoded_len(),
        }
    }

    pub(crate) fn refusal(id: &str, error: impl Into<proto::BoardError>) -> Self {
        // An id that is too long is not echoed.
        let id = if id.len() > MAX_ID_BYTES { "" } else { id };
        let outcome = Some(Outcome::Error(error.into()));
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
    #[inline(always)]
    pub(crate) fn encode(&self, out: &mut Vec<u8>, prefix: impl FnOnce(usize, &mut Vec<u8>)) {
        match *self {
            // The commonest, spelled out so that its length is a constant.
            Self::Bare { id: "", moves: moves @ -1..64 } => {
                prefix(2, out);
                out.extend_from_slice(&[MOVES_KEY, zigzag(moves) as u8]);
            }
            Self::Bare { id, moves } => {
                let id_field = if id.is_empty() { 0 } else { 1 + varint_len(id.len()) + id.len() };
                prefix(id_field + 1 + varint_len(zigzag(moves) as usize), out);
                if !id.is_empty() {
                    write_head(ID_KEY, id.len() as u32, out);
                    out.extend_from_slice(id.as_bytes());
                }
                write_head(MOVES_KEY, zigzag(moves), out);
            }
            Self::Full(ref solution) => {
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

impl From<ErrorKind> for Code {
    fn from(kind: ErrorKind) -> Self {
        match kind {
            ErrorKind::Malformed => Self::Malformed,
            ErrorKind::BadJump => Self::BadJump,
            ErrorKind::BadRules => Self::BadRules,
            ErrorKind::TooLarge => Self::TooLarge,
        }
    }
}

impl From<&Fault> for proto::BoardError {
    fn from(fault: &Fault) -> Self {
        Self { code: Code::from(fault.kind()).into(), message: fault.to_string() }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bare_answer_is_encoded_as_prost_encodes_it() {
        for id in [0, 1, 127, 128, 1024].map(|length| "x".repeat(length)) {
            for moves in [-1, 0, 63, 64, 8191, 8192, i32::MAX] {
                let (answer, mut encoded) = (Answer::Bare { id: &id, moves }, Vec::new());
                answer.encode(&mut encoded, |length, out| {
                    prost::encode_length_delimiter(length, out).unwrap()
                });
                assert_eq!(encoded, proto::Solution::from(answer).encode_length_delimited_to_vec());
            }
        }
    }
}
