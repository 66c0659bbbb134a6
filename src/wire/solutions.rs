//! From the engine's answers to `Solution` messages.

use prost::Message;
use prost::length_delimiter_len as varint_len;

use super::fields::{bytes_key, sign_in_low_bit, varint_key, write_head};
use super::{Tally, batch};
use crate::engine::{Answer, Sink};
use crate::game::{ErrorKind, Fault, Move, Route};
use crate::proto::{self, board_error::Code, solution};
use crate::statistics::Statistics;

const ID_KEY: u8 = bytes_key(1);
const MOVES_KEY: u8 = varint_key(2);
const ROUTE_KEY: u8 = bytes_key(4);
const STATISTICS_KEY: u8 = bytes_key(5);
/// Most clients refuse a message over 4 MiB. The margin is for a batch's framing.
const MAX_SOLUTION_BYTES: usize = (4 << 20) - 16;
const HAS_ROOM: &str = "a Vec has room for any message";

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
        match answer {
            // The commonest, spelled out so that its length is a constant.
            Answer::Moves(moves @ -1..64) if id.is_empty() => {
                self.tally.add_answered(moves);
                self.begin(2);
                self.bytes.extend_from_slice(&[MOVES_KEY, sign_in_low_bit(moves) as u8]);
            }
            Answer::Moves(moves) => self.push_moves(id, moves, 0),
            _ => self.push_reply(id, answer),
        }
    }

    #[inline(always)]
    fn bytes(&self) -> usize {
        self.bytes.len()
    }
}

impl EncodedSolutions {
    #[inline(always)]
    fn begin(&mut self, length: usize) {
        match self.envelope {
            #[cfg(feature = "service")]
            Envelope::Message => {
                let [a, b, c, d] = (length as u32).to_be_bytes();
                self.bytes.extend_from_slice(&[0, a, b, c, d]);
            }
            Envelope::Batch => write_head(bytes_key(batch::ITEMS), length as u32, &mut self.bytes),
        }
    }

    /// Begins a solution that has `more_bytes` of other fields to follow.
    #[inline(always)]
    fn push_moves(&mut self, id: &str, moves: i32, more_bytes: usize) {
        self.tally.add_answered(moves);
        self.begin(bare_bytes(id, moves) + more_bytes);
        if !id.is_empty() {
            write_head(ID_KEY, id.len() as u32, &mut self.bytes);
            self.bytes.extend_from_slice(id.as_bytes());
        }
        write_head(MOVES_KEY, sign_in_low_bit(moves), &mut self.bytes);
    }

    #[inline(never)]
    fn push_reply(&mut self, id: &str, answer: Answer<'_>) {
        match Reply::new(id, answer) {
            Ok(Reply { moves, route, route_bytes, statistics }) => {
                let figures = statistics.map(|figures| (figures.encoded_len(), figures));
                let more_bytes = route_bytes + figures.map_or(0, |(length, _)| 2 + length);
                self.push_moves(id, moves, more_bytes);
                let out = &mut self.bytes;
                out.reserve(more_bytes);
                for played in route.into_iter().flat_map(Route::moves) {
                    out.extend_from_slice(&[ROUTE_KEY, move_bytes(played) as u8 - 2]);
                    write_head(varint_key(1), played.roll, out);
                    write_head(varint_key(2), played.landed_on, out);
                    write_head(varint_key(3), played.ended_on, out);
                }
                if let Some((length, figures)) = figures {
                    write_head(STATISTICS_KEY, length as u32, out);
                    figures.encode(out).expect(HAS_ROOM);
                }
            }
            Err(error) => {
                self.tally.add_refused(error.code());
                self.first_error.get_or_insert_with(|| error.clone());
                let refusal = proto::Solution::refusal(id, error);
                self.begin(refusal.encoded_len());
                refusal.encode(&mut self.bytes).expect(HAS_ROOM);
            }
        }
    }
}

/// An answer that fits a `Solution`.
struct Reply<'a> {
    moves: i32,
    route: Option<Route<'a>>,
    route_bytes: usize,
    statistics: Option<proto::Statistics>,
}

impl<'a> Reply<'a> {
    #[inline(always)]
    fn new(id: &str, answer: Answer<'a>) -> Result<Self, proto::BoardError> {
        let (moves, route, statistics) = match answer {
            Answer::Moves(moves) => (moves, None, None),
            Answer::Detailed(found) => (found.moves, found.route, found.statistics),
            Answer::Refused(fault) => return Err(fault.into()),
        };
        // A board that is allowed statistics has no route near the limit, so they are not counted.
        let route_bytes = route.map_or(0, |route| route.moves().map(move_bytes).sum());
        let (bytes, limit) = (bare_bytes(id, moves) + route_bytes, MAX_SOLUTION_BYTES);
        if bytes > limit {
            return Err((&Fault::RouteTooLong { moves: moves as u32, bytes, limit }).into());
        }
        Ok(Self { moves, route, route_bytes, statistics: statistics.copied().map(Into::into) })
    }
}

/// The size of a `Solution` with only an id and its moves.
#[inline(always)]
fn bare_bytes(id: &str, moves: i32) -> usize {
    let id_field = if id.is_empty() { 0 } else { 1 + varint_len(id.len()) + id.len() };
    id_field + 1 + varint_len(sign_in_low_bit(moves) as usize)
}

/// The size of a move in a route. No field of it is ever 0, so none is left out.
#[inline(always)]
fn move_bytes(played: Move) -> usize {
    6 + varint_len(played.landed_on as usize) + varint_len(played.ended_on as usize)
}

/// The most that the `Solution` to an encoded `Board` can take in a batch, whether it is good or bad.
#[cfg(feature = "service")]
pub(crate) fn most_solution_bytes(board: &[u8]) -> usize {
    /// An error's message, or else the moves and the statistics.
    const OUTCOME_BYTES: usize = 256;
    let (id_bytes, route_squares) = super::scan::id_and_route_sizes(board);
    // A shortest game never stands on a square twice.
    let longest_move =
        move_bytes(Move { roll: 1, landed_on: route_squares, ended_on: route_squares });
    (id_bytes + OUTCOME_BYTES + longest_move * route_squares as usize).min(4 << 20)
}

/// `Solution`s as messages, for a caller in this process.
#[derive(Default)]
pub(crate) struct Solutions {
    pub(crate) all: Vec<proto::Solution>,
    bytes: usize,
}

impl Sink for Solutions {
    fn push(&mut self, id: &str, answer: Answer<'_>) {
        let solution = match Reply::new(id, answer) {
            Ok(Reply { moves, route, statistics, .. }) => proto::Solution {
                id: id.to_owned(),
                outcome: Some(solution::Outcome::Moves(moves)),
                route: route.map_or(Vec::new(), |route| route.moves().map(Into::into).collect()),
                statistics,
            },
            Err(error) => proto::Solution::refusal(id, error),
        };
        self.bytes += size_of_val(&solution) + id.len() + size_of_val(&solution.route[..]);
        self.all.push(solution);
    }

    fn bytes(&self) -> usize {
        self.bytes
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
    use crate::engine::{Engine, Extent};
    use crate::proto::board::Layout;

    #[test]
    fn solutions_are_encoded_as_prost_encodes_them_and_within_their_bound() {
        let (mut rng, mut boards) = (fastrand::Rng::with_seed(1), Vec::new());
        for squares in [0, 1, 2, 100, 379, 380, 50_000, 1_000_000].repeat(20) {
            let (source, target) = (rng.u32(1..=squares + 1), rng.u32(1..=squares.max(1)));
            let track = proto::Track { squares, jumps: vec![proto::Jump { source, target }] };
            let matrix = Layout::Matrix(prost_types::ListValue {
                values: vec![vec![(-1).into(); 90].into(); 2],
            });
            boards.push(proto::Board {
                id: "x".repeat(rng.choice([0, 0, 1, 127, 128, 1024]).unwrap()),
                layout: Some(if rng.u8(..9) == 0 { matrix } else { Layout::Track(track) }),
                rules: Some(proto::Rules { die_sides: rng.u32(..7), ..Default::default() }),
                include_route: rng.bool(),
                include_statistics: squares <= 100 && rng.bool(),
                include_mean: rng.u8(..4) == 0,
            });
        }
        for board in &boards {
            let (source, mut found) =
                (std::slice::from_ref(board), EncodedSolutions::new(Envelope::Batch));
            pollster::block_on(Engine::default().answer(&source, 0..1, Extent::All, &mut found));
            let expected = proto::SolutionBatch { solutions: vec![crate::solve(board)] };
            assert!(found.bytes == expected.encode_to_vec(), "{board:?}");
            #[cfg(feature = "service")]
            assert!(found.bytes.len() <= most_solution_bytes(&board.encode_to_vec()), "{board:?}");
        }
    }
}
