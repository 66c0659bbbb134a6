//! From the engine's answers to `Solution` messages.

use prost::Message;
use prost::length_delimiter_len as varint_len;

use super::fields::{bytes_key, sign_in_low_bit, varint_key, write_head};
use super::{Tally, batch};
use crate::engine::{Answer, Detailed, Sink};
use crate::game::{ErrorKind, Fault, Move, Route};
use crate::proto::{self, board_error::Code, solution};
use crate::statistics::Statistics;

const ID_KEY: u8 = bytes_key(1);
const MOVES_KEY: u8 = varint_key(2);
/// Most clients refuse a message over 4 MiB. The margin is for a batch's framing.
const MAX_SOLUTION_BYTES: usize = (4 << 20) - 16;
/// A `Move` with its three fields at their shortest.
const MIN_MOVE_BYTES: usize = 8;

/// `Solution`s one after another, as a response carries them.
pub(crate) struct EncodedSolutions {
    pub(crate) bytes: Vec<u8>,
    pub(crate) tally: Tally,
    /// Why the first bad board is bad.
    pub(crate) first_error: Option<proto::BoardError>,
    envelope: Envelope,
}

#[derive(Clone, Copy)]
pub(crate) enum Envelope {
    /// Each is a gRPC message of its own, which is never compressed.
    #[cfg(feature = "service")]
    Message,
    /// Each is an item of a `SolutionBatch`.
    Batch,
}

impl EncodedSolutions {
    pub(crate) fn new(envelope: Envelope) -> Self {
        Self { bytes: Vec::new(), tally: Tally::default(), first_error: None, envelope }
    }
}

impl Sink for EncodedSolutions {
    #[inline(always)]
    fn push(&mut self, id: &str, answer: Answer<'_>) {
        let reply = Reply::new(id, answer);
        match reply.moves() {
            Ok(moves) => self.tally.add_answered(moves),
            Err(error) => {
                self.tally.add_refused(error.code());
                self.first_error.get_or_insert_with(|| error.clone());
            }
        }
        reply.encode(&mut self.bytes, |length, out| match self.envelope {
            #[cfg(feature = "service")]
            Envelope::Message => {
                let [a, b, c, d] = (length as u32).to_be_bytes();
                out.extend_from_slice(&[0, a, b, c, d]);
            }
            Envelope::Batch => write_head(bytes_key(batch::ITEMS), length as u32, out),
        });
    }
}

/// A `Solution`. The usual one, an id and a number, borrows the id and allocates nothing.
#[derive(Debug)]
enum Reply<'a> {
    Bare { id: &'a str, moves: i32 },
    Full(Box<proto::Solution>),
}

impl<'a> Reply<'a> {
    #[inline(always)]
    fn new(id: &'a str, answer: Answer<'_>) -> Self {
        match answer {
            Answer::Moves(moves) => Self::Bare { id, moves },
            Answer::Detailed(&Detailed { moves, route, statistics, .. }) => {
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
    fn moves(&self) -> Result<i32, &proto::BoardError> {
        match self {
            Self::Bare { moves, .. } => Ok(*moves),
            Self::Full(solution) => match &solution.outcome {
                Some(solution::Outcome::Moves(moves)) => Ok(*moves),
                Some(solution::Outcome::Error(error)) => Err(error),
                None => unreachable!("every reply is built with an outcome"),
            },
        }
    }

    /// Appends the encoded `Solution`, after what `prefix` writes when told its length.
    #[inline(always)]
    fn encode(&self, out: &mut Vec<u8>, prefix: impl FnOnce(usize, &mut Vec<u8>)) {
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

/// A route is measured by its count of moves before it is built, and exactly afterwards.
fn write_out(route: Route<'_>, other_bytes: usize) -> Result<Vec<proto::Move>, Fault> {
    let moves = route.rolls.len();
    let check = |route_bytes: usize| match other_bytes + route_bytes {
        ..=MAX_SOLUTION_BYTES => Ok(()),
        bytes => Err(Fault::RouteTooLong { moves: moves as u32, bytes, limit: MAX_SOLUTION_BYTES }),
    };
    check(moves * MIN_MOVE_BYTES)?;
    let written = Vec::from_iter(route.moves().map(proto::Move::from));
    // Each move also takes a byte for its key and one for its length.
    check(written.iter().map(|played| 2 + played.encoded_len()).sum())?;
    Ok(written)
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
