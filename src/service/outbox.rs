//! A stream's answers that the client has not yet taken.

use std::collections::VecDeque;
use std::sync::Arc;

use bytes::Bytes;
use tokio::sync::{Semaphore, mpsc};

use super::{call::Call, error::CallError};
use crate::workers::Charge;

/// How far a client may fall behind before the server stops reading its boards.
const HELD_BYTES: usize = 1 << 20;
/// Answers that wait are joined into blocks of up to this size.
const BLOCK_BYTES: usize = 64 << 10;
/// Blocks that the transport may hold at once, a large one counting as several. Without this,
/// h2 would queue a frame of some hundred bytes for every seven-byte answer.
const BLOCKS_IN_TRANSPORT: u32 = 4;

pub(super) struct Outbox {
    call: Arc<Call>,
    /// Each holds whole messages, so a stream that is cut short still ends with its status.
    blocks: VecDeque<Vec<u8>>,
    bytes: usize,
    /// The bytes given to the transport, and how many of them were in the latest block.
    sent_bytes: u64,
    latest_bytes: u64,
    charge: Charge,
    transport: mpsc::Sender<Bytes>,
    places: Arc<Semaphore>,
}

impl Outbox {
    /// The receiver is the response's data.
    pub(super) fn new(call: Arc<Call>) -> (Self, mpsc::Receiver<Bytes>) {
        let (transport, data) = mpsc::channel(BLOCKS_IN_TRANSPORT as usize);
        let places = Arc::new(Semaphore::new(BLOCKS_IN_TRANSPORT as usize));
        let charge = call.state.answers.charge(0);
        let (blocks, bytes, sent_bytes, latest_bytes) = Default::default();
        (Self { call, blocks, bytes, sent_bytes, latest_bytes, charge, transport, places }, data)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }

    pub(super) fn is_full(&self) -> bool {
        self.bytes >= HELD_BYTES || (self.sent_bytes >= self.welcome_bytes() && !self.is_kept_up())
    }

    fn is_kept_up(&self) -> bool {
        self.is_empty() && self.places.available_permits() == BLOCKS_IN_TRANSPORT as usize
    }

    /// While the server's budget is full, only a stream whose client keeps up may go on.
    pub(super) fn has_room(&self) -> bool {
        !self.is_full() && (self.call.state.answers.has_room() || self.is_kept_up())
    }

    /// How many bytes of answers, since the stream began, are worth making before they are needed.
    /// It grows as the client reads, so a client that never reads costs few answers, however long.
    pub(super) fn welcome_bytes(&self) -> u64 {
        HELD_BYTES as u64 + 2 * (self.sent_bytes - self.latest_bytes)
    }

    pub(super) fn push(&mut self, answers: Vec<u8>) {
        self.bytes += answers.len();
        self.charge.set(self.bytes);
        match self.blocks.back_mut() {
            _ if answers.is_empty() => {}
            Some(block) if block.len() + answers.len() <= BLOCK_BYTES => block.extend(answers),
            _ => self.blocks.push_back(answers),
        }
    }

    /// Waits until a block is sent or, if the caller `wants_room`, until there may be some.
    /// Safe to cancel.
    pub(super) async fn progress(&mut self, wants_room: bool) -> Result<(), CallError> {
        let size =
            self.blocks.front().map_or(usize::MAX, |block| block.len().div_ceil(BLOCK_BYTES));
        let places =
            self.places.clone().acquire_many_owned(size.min(BLOCKS_IN_TRANSPORT as usize) as u32);
        // With no block to send, `places` asks for them all: it resolves once the client has kept up.
        tokio::select! {
            biased;
            places = places, if wants_room || !self.is_empty() => {
                if let Some(block) = self.blocks.pop_front() {
                    self.bytes -= block.len();
                    self.latest_bytes = block.len() as u64;
                    self.sent_bytes += self.latest_bytes;
                    self.charge.set(self.bytes);
                    // Never full: every block in the channel holds a place.
                    self.transport.try_send(self.call.hand_over(block, places)).map_err(|_| CallError::Cancelled)?;
                }
            }
            () = self.call.state.answers.room(), if wants_room && !self.is_full() => {}
            // A cancel looks like a half-close on the request side. Only this tells them apart.
            () = self.transport.closed() => return Err(CallError::Cancelled),
        }
        Ok(())
    }
}
