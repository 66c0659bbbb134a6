//! What all calls have in common.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::config::{Config, Error};
use super::metrics::Metrics;
use super::overload::Capacity;
use crate::engine::{Settings, Workspace};
use crate::vector::Backend;
use crate::workers::Pool;

pub(super) struct State {
    pub(super) config: Config,
    pub(super) settings: Settings,
    pub(super) pool: Pool,
    pub(super) has_one_core: bool,
    pub(super) capacity: Arc<Capacity>,
    pub(super) metrics: Arc<Metrics>,
    /// Set as a drain begins. New calls are then refused, and streams stop reading.
    pub(super) draining: CancellationToken,
    /// Set as a drain ends. Calls that are still open then end.
    pub(super) stopping: CancellationToken,
}

impl State {
    pub(super) fn start(config: Config, metrics: Metrics) -> Result<Self, Error> {
        config.check()?;
        let chosen = Backend::chosen().map_err(|reason| Error::new(reason.into()))?;
        let backend = if config.portable { Backend::Portable } else { chosen };
        let (release_memory, metrics) = (config.release_memory, Arc::new(metrics));
        let pool = Pool::new(config.workers, move || {
            Workspace::release();
            release_memory();
        });
        Ok(Self {
            settings: Settings { backend, max_squares: config.max_squares },
            pool: pool.map_err(Error::because("cannot start the workers"))?,
            has_one_core: Pool::one_per_core().get() == 1,
            capacity: super::overload::start(&config, metrics.clone())
                .map_err(Error::because("cannot start to watch the memory"))?,
            metrics,
            draining: CancellationToken::new(),
            stopping: CancellationToken::new(),
            config,
        })
    }
}
