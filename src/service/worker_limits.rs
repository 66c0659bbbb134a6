//! How much a worker may spend on one message.
//!
//! Each worker has an allowance of memory, which it keeps from board to board. Work that needs more
//! waits for a reservation from a pool that all workers share, and gives the memory back after.

use std::sync::Arc;

use super::admission::{Admission, Reservation, SMALL_BYTES};
use super::{Config, compression::Compression, error::CallError, memory};
use crate::engine::{Memory, Settings, cost};
use crate::statistics::pause;
use crate::vector::Backend;

pub(super) struct WorkerLimits {
    pub(super) settings: Settings,
    allowance: usize,
    max_message_size: usize,
    pool: Arc<Admission>,
}

impl WorkerLimits {
    pub(super) fn new(config: &Config) -> Arc<Self> {
        let backend = if config.portable { Backend::Portable } else { Backend::detect() };
        Arc::new(Self {
            settings: Settings { backend, max_squares: config.max_squares },
            allowance: config.max_memory / memory::ORDINARY_WORK_PARTS / config.workers.get(),
            max_message_size: config.max_message_size,
            pool: Admission::new(config.max_memory / memory::COSTLY_WORK_PARTS),
        })
    }

    /// Expands a message. One that is too large for the allowance comes with the reservation that
    /// it was expanded under, which is enough for any board.
    pub(super) async fn decompress(
        &self,
        compression: Compression,
        message: &[u8],
    ) -> Result<(Vec<u8>, Option<Reservation>), CallError> {
        let limit = self.max_message_size.min(self.allowance / cost::loading_bytes(1));
        match compression.decompress(message, limit) {
            Err(CallError::DecompressedTooLarge { .. }) if limit < self.max_message_size => {
                let room = self.reserve(cost::loading_bytes(self.max_message_size)).await;
                Ok((compression.decompress(message, self.max_message_size)?, room))
            }
            result => Ok((result?, None)),
        }
    }
}

impl Memory for WorkerLimits {
    type Reservation = Option<Reservation>;

    fn allowance(&self) -> usize {
        self.allowance
    }

    async fn reserve(&self, bytes: usize) -> Option<Reservation> {
        let reservation = (bytes > SMALL_BYTES).then(|| self.pool.reserve(bytes))?;
        // Pausing lets a crowd of costly boards all ask, so that most wait here and not for a
        // worker, where ordinary boards would have to queue behind them.
        pause().await;
        reservation.granted().await;
        Some(reservation)
    }
}
