//! How much a worker may spend on one message.
//!
//! Each worker has an allowance of memory, which it keeps from board to board. Work that needs more
//! waits for a reservation from a pool that all workers share, and gives the memory back after.

use std::sync::Arc;

use super::admission::{Admission, Reservation, SMALL_BYTES};
use super::{Config, compression::Compression, error::CallError, memory};
use crate::vector::Backend;
use crate::wire::{Engine, Settings};

/// Decompressing takes the output twice over as it grows, and the decoder's window besides.
const DECOMPRESSION_COPIES: usize = 3;

pub(crate) struct WorkerLimits {
    pub(super) settings: Settings,
    pub(super) allowance: usize,
    max_message_size: usize,
    pool: Arc<Admission>,
}

/// Memory beyond the allowance. Dropping it also frees what this thread's engine has grown to.
pub(super) struct ExtraMemory(#[expect(dead_code, reason = "it is only held")] Reservation);

impl Drop for ExtraMemory {
    fn drop(&mut self) {
        Engine::release();
    }
}

impl WorkerLimits {
    pub(crate) fn new(config: &Config) -> Arc<Self> {
        let backend = if config.portable { Backend::Portable } else { Backend::detect() };
        Arc::new(Self {
            settings: Settings { backend, max_squares: config.max_squares },
            allowance: config.max_memory / memory::ORDINARY_WORK_PARTS / config.workers.get(),
            max_message_size: config.max_message_size,
            pool: Admission::new(config.max_memory / memory::COSTLY_WORK_PARTS),
        })
    }

    /// Waits until work that takes `bytes` may begin. The work must not pause.
    pub(super) async fn room_for(&self, bytes: usize) -> Option<ExtraMemory> {
        self.reserve_above(self.allowance, bytes).await.map(ExtraMemory)
    }

    /// The same for work that pauses. No allowance covers that, since many such jobs share a worker.
    pub(super) async fn room_for_long_work(&self, bytes: usize) -> Option<Reservation> {
        self.reserve_above(SMALL_BYTES, bytes).await
    }

    async fn reserve_above(&self, free: usize, bytes: usize) -> Option<Reservation> {
        let reservation = (bytes > free).then(|| self.pool.reserve(bytes))?;
        reservation.granted().await;
        Some(reservation)
    }

    /// `None` if the message expands too far for `memory`. [`Self::decompression_bytes`] is enough.
    pub(super) fn decompress(
        &self,
        compression: Compression,
        message: &[u8],
        memory: usize,
    ) -> Result<Option<Vec<u8>>, CallError> {
        let limit = self.max_message_size.min(memory / DECOMPRESSION_COPIES);
        match compression.decompress(message, limit) {
            Err(CallError::DecompressedTooLarge { .. }) if limit < self.max_message_size => {
                Ok(None)
            }
            result => result.map(Some),
        }
    }

    pub(super) fn decompression_bytes(&self) -> usize {
        self.max_message_size.saturating_mul(DECOMPRESSION_COPIES)
    }
}
