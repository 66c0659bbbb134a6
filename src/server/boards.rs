//! What a worker does with a chunk of encoded boards: decompress, load, answer, encode.

use std::ops::Range;

use super::{Shared, failure::Failure, intake::Messages, metrics::Tally};
use crate::vector::Backend;
use crate::wire::Engine;
use crate::workers::{Chunk, Turn};

/// A turn ends once it has written this much, so that routes cannot pile up unaccounted.
const ANSWER_BYTES_PER_TURN: usize = 64 << 10;
/// A chunk up to this size is quick to decode whatever it holds.
pub(super) const SMALL_BYTES: usize = 8 << 10;
/// Setting up a decompressor, in the units of [`Turn`].
const DECOMPRESSION_WEIGHT: u64 = 10_000;

pub(super) struct Boards {
    messages: Messages,
    framing: Framing,
    backend: Backend,
    max_squares: u32,
    max_message_size: usize,
}

/// What goes before each encoded `Solution`.
#[derive(Clone, Copy)]
pub(super) enum Framing {
    /// The header of a gRPC message.
    Message,
    /// The key and length of `SolutionBatch.solutions`.
    BatchField,
}

#[derive(Default)]
pub(super) struct Answers {
    pub(super) bytes: Vec<u8>,
    pub(super) tally: Tally,
    /// Ends the call, after the answers in `bytes`.
    pub(super) failure: Option<Failure>,
}

impl Boards {
    pub(super) fn new(messages: Messages, framing: Framing, shared: &Shared) -> Self {
        let (max_squares, max_message_size) =
            (shared.config.max_squares, shared.config.max_message_size);
        Self { messages, framing, backend: shared.backend, max_squares, max_message_size }
    }
}

impl Framing {
    #[inline]
    pub(super) fn write(self, length: usize, out: &mut Vec<u8>) {
        match self {
            Self::Message => {
                let [a, b, c, d] = (length as u32).to_be_bytes();
                out.extend_from_slice(&[0, a, b, c, d]);
            }
            Self::BatchField => {
                prost::encoding::encode_key(1, prost::encoding::WireType::LengthDelimited, out);
                prost::encoding::encode_varint(length as u64, out);
            }
        }
    }
}

impl Chunk for Boards {
    type Output = Answers;

    fn records(&self) -> usize {
        self.messages.spans.len()
    }

    fn is_small(&self) -> bool {
        self.messages.bytes.len() <= SMALL_BYTES
            && self.messages.spans.iter().all(|span| span.compression.is_none())
    }

    fn run(&self, records: Range<usize>, turn: &mut Turn<'_>) -> (usize, Answers) {
        let spans = &self.messages.spans[records];
        let mut answers =
            Answers { bytes: Vec::with_capacity(8 * spans.len().min(2048)), ..Answers::default() };
        let mut decompressed = Vec::new();
        // A board too heavy for this turn is found out before any memory is set up for it.
        let max_squares = turn.heaviest().min(self.max_squares.into()) as u32;
        Engine::with(self.backend, |engine| {
            for &span in spans {
                let mut encoded = self.messages.get(span);
                if let Some(compression) = span.compression {
                    answers.failure = compression
                        .decompress(encoded, self.max_message_size, &mut decompressed)
                        .err();
                    if answers.failure.is_some() {
                        break;
                    }
                    encoded = &decompressed;
                    turn.spend(DECOMPRESSION_WEIGHT);
                }
                let question = engine.load_encoded(encoded, max_squares);
                let weight = engine.weight(&question) + encoded.len() as u64;
                if weight > turn.heaviest() {
                    break;
                }
                let Some(answer) = engine.answer(&question, &|| turn.give_way()) else {
                    break;
                };
                answer.encode(&mut answers.bytes, |length, out| self.framing.write(length, out));
                answers.tally.add(answer.outcome());
                turn.spend(weight);
                if turn.is_over() || answers.bytes.len() >= ANSWER_BYTES_PER_TURN {
                    break;
                }
            }
        });
        // Nothing after a failure is wanted.
        (if answers.failure.is_some() { spans.len() } else { answers.tally.total() }, answers)
    }

    fn size_of(answers: &Answers) -> usize {
        answers.bytes.len()
    }
}
