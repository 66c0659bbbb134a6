//! Keeps a connection to each address that will have one, and takes them in turn.

use std::time::Duration;

use futures_util::{StreamExt, future::BoxFuture, stream::FuturesUnordered};
use tokio::time::{Instant, sleep, timeout};
use tonic::Status;
use tonic::transport::{Channel, Endpoint};

use super::{call, diagnosis};

pub(super) const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// Each replica is connected, or connecting, or given up on.
pub(super) struct Replicas {
    all: Vec<Replica>,
    connecting: FuturesUnordered<BoxFuture<'static, (usize, Result<Channel, Status>)>>,
    last_used: usize,
}

struct Replica {
    endpoint: Endpoint,
    channel: Option<Channel>,
    /// When the first failure since its last answer came.
    failing_since: Option<Instant>,
    has_answered: bool,
}

impl Replicas {
    /// Nothing connects until [`Self::connect`] is awaited.
    pub(super) fn new(endpoints: &[Endpoint]) -> Self {
        let replica = |endpoint: &Endpoint| Replica {
            endpoint: endpoint.clone(),
            channel: None,
            failing_since: None,
            has_answered: false,
        };
        let all = endpoints.iter().map(replica).collect();
        let mut replicas = Self { all, connecting: FuturesUnordered::new(), last_used: 0 };
        (0..endpoints.len()).for_each(|index| replicas.reconnect(index, Duration::ZERO));
        replicas
    }

    pub(super) fn connected(&self) -> usize {
        self.all.iter().filter(|replica| replica.channel.is_some()).count()
    }

    pub(super) fn are_all_given_up(&self) -> bool {
        self.connecting.is_empty() && self.connected() == 0
    }

    pub(super) fn are_all_failing(&self) -> bool {
        self.all.iter().all(|replica| replica.failing_since.is_some())
    }

    pub(super) fn next_in_turn(&mut self) -> Option<(usize, Channel)> {
        (0..self.all.len()).find_map(|_| {
            self.last_used = (self.last_used + 1) % self.all.len();
            Some((self.last_used, self.all[self.last_used].channel.clone()?))
        })
    }

    /// How the next attempt to connect ends, or `None` if there is none. Safe to cancel.
    pub(super) async fn connect(&mut self) -> Option<Result<(), (usize, Status)>> {
        let (index, result) = self.connecting.next().await?;
        Some(
            result
                .map(|channel| self.all[index].channel = Some(channel))
                .map_err(|status| (index, status)),
        )
    }

    pub(super) fn answered(&mut self, index: usize) {
        (self.all[index].failing_since, self.all[index].has_answered) = (None, true);
    }

    /// Drops the connection, and says so if this is news. Unless the failure `is_final`, a new
    /// one is tried after about as long as it has been failing, and within `longest_pause`.
    pub(super) fn failed(
        &mut self,
        index: usize,
        status: &Status,
        is_final: bool,
        longest_pause: Duration,
    ) {
        let has_others = self.all.len() > 1;
        let replica = &mut self.all[index];
        replica.channel = None;
        let (address, reason) = (replica.endpoint.uri(), status.message());
        match is_final {
            true if has_others => tracing::warn!("{address}: {reason}"),
            false if replica.failing_since.is_none() => {
                tracing::warn!("{address}: {reason}; retrying")
            }
            _ => {}
        }
        let lasted = replica.failing_since.get_or_insert_with(Instant::now).elapsed();
        if is_final {
            return;
        }
        // Jitter keeps the clients of one dead server from all returning at once.
        let pause = lasted.min(LONGEST_PAUSE).min(longest_pause).max(FIRST_PAUSE);
        self.reconnect(index, pause.mul_f64(0.5 + fastrand::f64() / 2.0));
    }

    fn reconnect(&mut self, index: usize, pause: Duration) {
        let Replica { endpoint, failing_since, has_answered, .. } = &self.all[index];
        let (endpoint, has_failed) = (endpoint.clone(), failing_since.is_some());
        let is_suspect = has_failed && !has_answered;
        let attempt = async move {
            if is_suspect && let Some(status) = diagnosis::probe(&endpoint).await {
                return Err(status);
            }
            let channel =
                endpoint.connect().await.map_err(|error| Status::from_error(error.into()))?;
            // A frozen process still accepts connections, and would hold up any boards sent to it.
            if has_failed {
                call::check_alive(channel.clone()).await?;
            }
            Ok(channel)
        };
        self.connecting.push(Box::pin(async move {
            sleep(pause).await;
            let silence = |_| Err(Status::unavailable("the server does not answer"));
            (index, timeout(CONNECT_TIMEOUT, attempt).await.unwrap_or_else(silence))
        }));
    }
}
