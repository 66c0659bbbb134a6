//! What all calls have in common.

use std::sync::Arc;

use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::{Config, Error, admission::Admission, boards::Workbench, metrics::Metrics};
use crate::vector::Backend;
use crate::wire::{Engine, Settings};
use crate::workers::{Budget, Pool};

pub(super) struct State {
    pub(super) config: Config,
    pub(super) pool: Pool,
    pub(super) has_one_core: bool,
    pub(super) workbench: Arc<Workbench>,
    /// Requests as they arrive.
    pub(super) requests: Arc<Admission>,
    /// Unary requests once decompressed. They wait here while they hold their place in
    /// `requests`, so one queue for both could deadlock.
    pub(super) decompressed: Arc<Admission>,
    pub(super) answers: Arc<Budget>,
    /// Each call holds one. A drain waits for them all.
    pub(super) call_slots: Arc<Semaphore>,
    pub(super) metrics: Metrics,
    /// Set as a drain begins. New calls are then refused, and streams stop reading.
    pub(super) draining: CancellationToken,
    /// Set as a drain ends. Calls that are still open then end.
    pub(super) stopping: CancellationToken,
}

impl State {
    pub(super) fn new(
        config: Config,
        methods: impl Iterator<Item = &'static str>,
    ) -> Result<Self, Error> {
        config.check()?;
        let on_idle = config.on_idle;
        let pool = Pool::new(config.workers, move || {
            Engine::release();
            on_idle();
        });
        let backend = if config.portable { Backend::Portable } else { Backend::detect() };
        let settings = Settings { backend, max_squares: config.max_squares };
        let eighth = config.max_bytes_in_flight / 8;
        Ok(Self {
            pool: pool.map_err(Error::because("cannot start the workers"))?,
            has_one_core: Pool::one_per_core().get() == 1,
            workbench: Workbench::new(settings, config.max_message_size, config.workers.get()),
            requests: Admission::new(3 * eighth),
            decompressed: Admission::new(eighth),
            answers: Budget::new(4 * eighth),
            call_slots: Arc::new(Semaphore::new(config.max_calls as usize)),
            metrics: Metrics::new(methods),
            draining: CancellationToken::new(),
            stopping: CancellationToken::new(),
            config,
        })
    }

    pub(super) fn open_calls(&self) -> usize {
        self.config.max_calls as usize - self.call_slots.available_permits()
    }
}
