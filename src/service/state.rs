//! What all calls have in common.

use std::sync::Arc;

use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::roster::{Peer, Roster};
use super::{Config, Error, activity::Activity, admission::Admission, metrics::Metrics};
use super::{shortage, worker_limits::WorkerLimits};
use crate::engine::Engine;
use crate::workers::{Budget, Pool};

pub(super) struct State {
    pub(super) config: Config,
    pub(super) pool: Pool,
    pub(super) has_one_core: bool,
    pub(super) limits: Arc<WorkerLimits>,
    /// Small messages never wait. While this is full, streams only stop reading ahead.
    pub(super) small_requests: Arc<Budget>,
    pub(super) large_requests: Arc<Admission>,
    /// Large unary requests once decompressed. They wait here while they hold their place in
    /// `large_requests`, so one queue for both could deadlock.
    pub(super) decompressed: Arc<Admission>,
    pub(super) answers: Arc<Budget>,
    /// Lets one batch at a time build its response while `answers` is full.
    pub(super) overdraft: Semaphore,
    /// Each call holds one. A drain waits for them all.
    pub(super) call_slots: Arc<Semaphore>,
    pub(super) calls: Roster<Arc<Activity>>,
    pub(super) connections: Roster<Peer>,
    pub(super) metrics: Metrics,
    /// Set as a drain begins. New calls are then refused, and streams stop reading.
    pub(super) draining: CancellationToken,
    /// Set as a drain ends. Calls that are still open then end.
    pub(super) stopping: CancellationToken,
}

impl State {
    pub(super) fn start(
        config: Config,
        methods: impl Iterator<Item = &'static str>,
    ) -> Result<Arc<Self>, Error> {
        config.check()?;
        let release_memory = config.release_memory;
        let pool = Pool::new(config.workers, move || {
            Engine::release();
            release_memory();
        });
        let sixty_fourth = config.max_bytes_in_flight / 64;
        let state = Arc::new(Self {
            pool: pool.map_err(Error::because("cannot start the workers"))?,
            has_one_core: Pool::one_per_core().get() == 1,
            limits: WorkerLimits::new(&config),
            small_requests: Budget::new(3 * sixty_fourth),
            large_requests: Admission::new(21 * sixty_fourth),
            decompressed: Admission::new(8 * sixty_fourth),
            answers: Budget::new(32 * sixty_fourth),
            overdraft: Semaphore::new(1),
            call_slots: Arc::new(Semaphore::new(config.max_calls as usize)),
            calls: Roster::new(),
            connections: Roster::new(),
            metrics: Metrics::new(methods),
            draining: CancellationToken::new(),
            stopping: CancellationToken::new(),
            config,
        });
        let watched = Arc::downgrade(&state);
        std::thread::Builder::new()
            .name("ladders-watch".into())
            .spawn(move || shortage::watch(&watched))
            .map_err(Error::because("cannot start to watch the memory"))?;
        Ok(state)
    }

    pub(super) fn open_calls(&self) -> usize {
        self.config.max_calls as usize - self.call_slots.available_permits()
    }

    pub(super) fn request_bytes(&self) -> usize {
        self.small_requests.held() + self.large_requests.held() + self.decompressed.held()
    }
}
