//! Whether a pipeline may run jobs whose outputs are not needed yet.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::{Budget, Charge};

pub(super) struct Lead {
    outputs: Arc<Budget>,
    made_bytes: AtomicU64,
    welcome_bytes: AtomicU64,
}

impl Lead {
    pub(super) fn new(outputs: Arc<Budget>) -> Arc<Self> {
        Arc::new(Self { outputs, made_bytes: 0.into(), welcome_bytes: u64::MAX.into() })
    }

    pub(super) fn set_welcome_bytes(&self, total: u64) {
        self.welcome_bytes.store(total, Relaxed);
    }

    pub(super) fn may_run_ahead(&self) -> bool {
        self.outputs.has_room() && self.made_bytes.load(Relaxed) < self.welcome_bytes.load(Relaxed)
    }

    pub(super) fn count_output(&self, bytes: usize) -> Charge {
        self.made_bytes.fetch_add(bytes as u64, Relaxed);
        self.outputs.charge(bytes)
    }
}
