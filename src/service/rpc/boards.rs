//! A chunk of encoded boards, for every RPC that has them.

use std::ops::Range;

use futures_util::FutureExt;

use super::answering::{Boards, turn};
use super::call::Call;
use crate::engine::{Engine, Extent};
use crate::pacing::TURN_WORK;
use crate::service::{overload::Account, transfer::Messages};
use crate::wire::{EncodedBoards, EncodedSolutions, Envelope, Tally};
use crate::workers::{Chunk, Turn};

/// A chunk up to this size is quick to look through.
pub(super) const QUICK_BYTES: usize = 8 << 10;
/// What the I/O thread may spend on such a chunk. The work is about what it would cost to wake a
/// worker and be woken in return.
const QUICK: Extent = Extent::Quick { work: 30_000, memory: 1 << 20, bytes: 2 << 10 };
/// It may spend more on the only call of a single core, where a worker would only add a switch.
const ALONE_BYTES: usize = 256 << 10;
const ALONE: Extent = Extent::Quick { work: TURN_WORK, memory: 8 << 20, bytes: 64 << 10 };

pub(super) struct MessageChunk {
    messages: Messages,
    engine: Engine<Account>,
    envelope: Envelope,
    /// How much of it the I/O thread may answer.
    at_once: Option<Extent>,
}

impl MessageChunk {
    pub(super) fn new(call: &Call, messages: Messages, envelope: Envelope) -> Self {
        let is_alone = call.state.has_one_core && call.account.capacity.open_calls() == 1;
        let (most_bytes, extent) =
            if is_alone { (ALONE_BYTES, ALONE) } else { (QUICK_BYTES, QUICK) };
        let at_once = (messages.bytes() <= most_bytes).then_some(extent);
        Self { messages, engine: call.engine(), envelope, at_once }
    }

    async fn answer(&self, boards: Range<usize>, extent: Extent) -> Turn<EncodedSolutions> {
        let (source, mut solutions) =
            (EncodedBoards(&self.messages), EncodedSolutions::new(self.envelope));
        let progress = self.engine.answer(&source, boards, extent, &mut solutions).await;
        turn(progress, solutions.bytes.len(), solutions)
    }
}

impl Chunk for MessageChunk {
    type Output = EncodedSolutions;

    fn records(&self) -> usize {
        self.messages.count()
    }

    fn run_at_once(&self) -> Option<Turn<EncodedSolutions>> {
        self.answer(0..self.records(), self.at_once?).now_or_never()
    }

    async fn run(&self, records: Range<usize>) -> Turn<EncodedSolutions> {
        self.answer(records, Extent::Turn { bytes: self.engine.memory.turn_bytes() }).await
    }
}

impl Boards for MessageChunk {
    fn tally(solutions: &EncodedSolutions) -> Tally {
        solutions.tally
    }
}
