//! From the engine's answers to `Solution` messages.

use prost::Message;
use prost::length_delimiter_len as varint_len;

use super::fields::{bytes_key, sign_in_low_bit, varint_key, write_head};
use crate::engine::{Answer, Sink};
use crate::game::{ErrorKind, Fault, Move};
use crate::proto::{self, board_error::Code, solution};
use crate::search::Route;
use crate::statistics::Statistics;

const ID_KEY: u8 = bytes_key(1);
const MOVES_KEY: u8 = varint_key(2);
/// Most clients refuse a message over 4 MiB. The margin is for a batch's framing.
const MAX_SOLUTION_BYTES: usize = (4 << 20) - 16;
/// A `Move` with its three fields at their shortest.
const MIN_MOVE_BYTES: usize = 8;

/// How a board fared, for counting.
#[derive(Clone, Copy)]
pub(crate) enum Outcome {
    Moves(i32),
    Refused(Code),
}

/// A `Solution`. The usual one, an id and a number, borrows the id and allocates nothing.
#[derive(Debug)]
pub(crate) enum Reply<'a> {
    Bare { id: &'a str, moves: i32 },
    Full(Box<proto::Solution>),
}

impl<'a> Reply<'a> {
    #[inline(always)]
    pub(crate) fn new(id: &'a str, answer: Answer<'_>) -> Self {
        #[cfg(test)]
        assert_ne!(id, "panic", "a test asked for a panic");
        match answer {
            Answer::Moves(moves) => Self::Bare { id, moves },
            Answer::Detailed { moves, route, statistics } => {
                Self::detailed(id, moves, route, statistics)
            }
            Answer::Refused(fault) => Self::refusal(id, fault),
        }
    }

    /// A board that is allowed statistics has no route near the limit, so they are added last.
    #[inline(never)]
    fn detailed(
        id: &str,
        moves: i32,
        route: Option<Route<'_>>,
        statistics: Option<&Statistics>,
    ) -> Self {
        let bare = proto::Solution::from(Reply::Bare { id, moves });
        match route.map_or(Ok(Vec::new()), |route| write_out(route, bare.encoded_len())) {
            Ok(route) => {
                let statistics = statistics.copied().map(Into::into);
                Self::Full(Box::new(proto::Solution { route, statistics, ..bare }))
            }
            Err(fault) => Self::refusal(id, &fault),
        }
    }

    #[inline(never)]
    fn refusal(id: &str, fault: &Fault) -> Self {
        Self::Full(Box::new(proto::Solution::refusal(id, fault.into())))
    }

    #[inline]
    pub(crate) fn outcome(&self) -> Outcome {
        match self {
            Self::Bare { moves, .. } => Outcome::Moves(*moves),
            Self::Full(solution) => match &solution.outcome {
                Some(solution::Outcome::Moves(moves)) => Outcome::Moves(*moves),
                Some(solution::Outcome::Error(error)) => Outcome::Refused(error.code()),
                None => unreachable!("every reply is built with an outcome"),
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
                out.extend_from_slice(&[MOVES_KEY, sign_in_low_bit(moves) as u8]);
            }
            Self::Bare { id, moves } => {
                let id_field = if id.is_empty() { 0 } else { 1 + varint_len(id.len()) + id.len() };
                prefix(id_field + 1 + varint_len(sign_in_low_bit(moves) as usize), out);
                if !id.is_empty() {
                    write_head(ID_KEY, id.len() as u32, out);
                    out.extend_from_slice(id.as_bytes());
                }
                write_head(MOVES_KEY, sign_in_low_bit(moves), out);
            }
            Self::Full(ref solution) => {
                prefix(solution.encoded_len(), out);
                solution.encode(out).expect("a Vec has room for any message");
            }
        }
    }
}

/// A route is measured twice before it is built: by its count of moves, and then exactly.
fn write_out(route: Route<'_>, other_bytes: usize) -> Result<Vec<proto::Move>, Fault> {
    let check = |route_bytes: usize| match other_bytes + route_bytes {
        ..=MAX_SOLUTION_BYTES => Ok(()),
        bytes => Err(Fault::RouteTooLong { moves: route.moves, bytes, limit: MAX_SOLUTION_BYTES }),
    };
    check(route.moves as usize * MIN_MOVE_BYTES)?;
    let backwards = || route.backwards().map(proto::Move::from);
    // Each move also takes a byte for its key and one for its length.
    check(backwards().map(|played| 2 + played.encoded_len()).sum())?;
    let mut moves = Vec::with_capacity(route.moves as usize);
    moves.extend(backwards());
    moves.reverse();
    Ok(moves)
}

impl Sink for Vec<proto::Solution> {
    fn push(&mut self, id: &str, answer: Answer<'_>) {
        self.push(Reply::new(id, answer).into());
    }
}

impl From<Reply<'_>> for proto::Solution {
    fn from(reply: Reply<'_>) -> Self {
        match reply {
            Reply::Bare { id, moves } => Self {
                id: id.to_owned(),
                outcome: Some(solution::Outcome::Moves(moves)),
                ..Default::default()
            },
            Reply::Full(solution) => *solution,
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
    fn a_bare_reply_is_encoded_as_prost_encodes_it() {
        for id in [0, 1, 127, 128, 1024].map(|length| "x".repeat(length)) {
            for moves in [-1, 0, 63, 64, 8191, 8192, i32::MAX] {
                let (reply, mut encoded) = (Reply::Bare { id: &id, moves }, Vec::new());
                reply.encode(&mut encoded, |length, out| {
                    prost::encode_length_delimiter(length, out).unwrap()
                });
                assert_eq!(encoded, proto::Solution::from(reply).encode_length_delimited_to_vec());
            }
        }
    }
}
