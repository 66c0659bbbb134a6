//! One call's claim on the server's capacity.

use std::sync::Arc;

use super::capacity::{Capacity, Room, SMALL_BYTES};
use super::{activity::Activity, admission};
use crate::engine::Memory;
use crate::service::sizes;

const LARGEST_SHARE: usize = 1 << 20;

pub(in crate::service) type Reservation = admission::Reservation<Activity>;

#[derive(Clone)]
pub(in crate::service) struct Account {
    pub(in crate::service) capacity: Arc<Capacity>,
    pub(in crate::service) activity: Arc<Activity>,
}

impl Account {
    pub(in crate::service) fn claim(&self, room: Room, bytes: usize) -> Reservation {
        self.capacity.admissions[room as usize].reserve(bytes, self.activity.clone())
    }

    /// The bytes of answers that the call may hold without a reservation. It may also read this
    /// far ahead. It falls as more calls are open.
    pub(in crate::service) fn share(&self) -> usize {
        let all = sizes::answer_shares(self.capacity.config.max_bytes_in_flight);
        (all / self.capacity.open_calls().max(1)).clamp(SMALL_BYTES, LARGEST_SHARE)
    }

    /// A job stops once it has made this many bytes of answers, so that several jobs fit the share.
    pub(in crate::service) fn turn_bytes(&self) -> usize {
        self.share() / 4
    }

    pub(in crate::service) fn max_message_size(&self) -> usize {
        self.capacity.config.max_message_size
    }
}

impl Memory for Account {
    type Reservation = Option<Reservation>;

    fn allowance(&self) -> usize {
        let config = &self.capacity.config;
        sizes::ordinary_work(config.max_memory) / config.workers.get()
    }

    async fn reserve(&self, bytes: usize) -> Option<Reservation> {
        let reservation = (bytes > SMALL_BYTES).then(|| self.claim(Room::Work, bytes))?;
        reservation.granted().await;
        Some(reservation)
    }
}
