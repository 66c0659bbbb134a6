//! From the game to `Solution` messages.

use prost::Message;
use prost::encoding::{encode_varint, encoded_len_varint};

use super::engine::MAX_ID_BYTES;
use crate::game::{ErrorKind, Fault, Move};
use crate::proto::{self, board_error::Code, solution::Outcome};
use crate::statistics::Statistics;

const ID_KEY: u8 = 1 << 3 | 2;
const MOVES_KEY: u8 = 2 << 3;

/// A `Solution`. The usual one, an id and a number, borrows the id and allocates nothing.
#[derive(Debug)]
pub(crate) enum Answer<'a> {
    Bare { id: &'a str, moves: i32 },
    Full(Box<proto::Solution>),
}

impl Answer<'_> {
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
    #[inline]
    pub(crate) fn encode(&self, out: &mut Vec<u8>, prefix: impl FnOnce(usize, &mut Vec<u8>)) {
        match *self {
            Self::Bare { id, moves } => {
                let (id_length, zigzag) =
                    (id.len() as u64, u64::from((moves << 1 ^ moves >> 31) as u32));
                let id_field =
                    if id.is_empty() { 0 } else { 1 + encoded_len_varint(id_length) + id.len() };
                prefix(id_field + 1 + encoded_len_varint(zigzag), out);
                if !id.is_empty() {
                    write_field(ID_KEY, id_length, out);
                    out.extend_from_slice(id.as_bytes());
                }
                write_field(MOVES_KEY, zigzag, out);
            }
            Self::Full(ref solution) => {
                prefix(solution.encoded_len(), out);
                solution.encode(out).expect("a Vec has room for any message");
            }
        }
    }
}

/// A key and a varint. prost's general encoder is a visible share of a small board's time.
#[inline]
fn write_field(key: u8, value: u64, out: &mut Vec<u8>) {
    if value < 0x80 {
        out.extend_from_slice(&[key, value as u8]);
    } else {
        out.push(key);
        encode_varint(value, out);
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bare_answer_is_encoded_as_prost_encodes_it() {
        for id in [0, 1, 127, 128, 1024].map(|length| "x".repeat(length)) {
            for moves in [-1, 0, 63, 64, 8191, 8192, i32::MAX] {
                let (answer, mut encoded) = (Answer::Bare { id: &id, moves }, Vec::new());
                answer.encode(&mut encoded, |length, out| encode_varint(length as u64, out));
                assert_eq!(encoded, proto::Solution::from(answer).encode_length_delimited_to_vec());
            }
        }
    }
}
