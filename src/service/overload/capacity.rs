//! The slots and the memory that all calls share.

use std::sync::Arc;

use tokio::sync::Semaphore;

use super::activity::{Activity, Holding};
use super::{admission::Admission, peer::Peer, roster::Roster};
use crate::service::metrics::{Gauges, Metrics};
use crate::service::{config::Config, sizes};

/// Up to this many bytes need no reservation, so small calls are always served.
pub(in crate::service) const SMALL_BYTES: usize = 64 << 10;

/// What a reservation is for. A board takes the kinds that it needs in this order, so no two
/// calls can wait for each other.
#[derive(Clone, Copy)]
pub(in crate::service) enum Room {
    Requests,
    /// Requests once they are decompressed.
    Decompressed,
    Responses,
    /// What the engine needs for a costly board.
    Work,
}

pub(in crate::service) struct Capacity {
    pub(super) config: Config,
    pub(super) metrics: Arc<Metrics>,
    /// One for each [`Room`].
    pub(super) admissions: [Arc<Admission<Activity>>; 4],
    /// Each call holds one. A drain waits for them all.
    pub(in crate::service) slots: Arc<Semaphore>,
    pub(in crate::service) calls: Roster<Activity>,
    pub(in crate::service) connections: Roster<Peer>,
}

impl Capacity {
    pub(super) fn new(config: Config, metrics: Arc<Metrics>) -> Self {
        let [requests, decompressed, responses] = sizes::rooms(config.max_bytes_in_flight);
        let work = sizes::costly_work(config.max_memory);
        Self {
            admissions: [requests, decompressed, responses, work].map(Admission::new),
            slots: Arc::new(Semaphore::new(config.max_calls as usize)),
            calls: Roster::new(),
            connections: Roster::new(),
            config,
            metrics,
        }
    }

    pub(in crate::service) fn open_calls(&self) -> usize {
        self.config.max_calls as usize - self.slots.available_permits()
    }

    pub(in crate::service) fn gauges(&self) -> Gauges {
        let calls = self.calls.members();
        let total = |holding| calls.iter().map(|call| call.held(holding)).sum::<usize>();
        Gauges {
            request_bytes: total(Holding::SmallRequests) + total(Holding::LargeRequests),
            answer_bytes: total(Holding::Answers)
                + total(Holding::AnswersInTransport)
                + total(Holding::UnfinishedAnswer),
            connections: self.connections.members().len(),
            memory_limit: self.config.max_memory,
        }
    }
}
