//! Keeps a connection to each address that will have one, and lends them in turn.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout, timeout_at};
use tonic::transport::{Channel, Endpoint};
use tonic::{Code, Status};

use super::{call, diagnosis};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
/// gRPC servers and proxies may refuse pings that come more often.
const PING_AFTER: Duration = Duration::from_secs(10);
/// A ping waits behind the upload, which takes long on a slow link.
const PING_TIMEOUT: Duration = Duration::from_secs(20);

pub(super) struct Replicas {
    all: watch::Sender<Vec<Replica>>,
    /// A task for each replica, from the moment that the first is needed.
    connectors: OnceLock<JoinSet<()>>,
    turn: AtomicUsize,
    retry_for: Duration,
}

struct Replica {
    endpoint: Endpoint,
    channel: Option<Channel>,
    /// Counts the connections, so that a late failure of an old one does not drop a new one.
    generation: u64,
    ping_after: Duration,
    last_answer: Option<Instant>,
    /// When its first failure since its last answer came, and its latest failure.
    failure: Option<(Instant, Status)>,
}

/// A connection, lent for one call.
pub(super) struct Lease<'a> {
    pub(super) channel: Channel,
    replicas: &'a Replicas,
    index: usize,
    generation: u64,
}

impl Replicas {
    pub(super) fn new(endpoints: &[Endpoint], retry_for: Duration) -> Self {
        let replica = |endpoint: &Endpoint| Replica {
            endpoint: endpoint.clone(),
            channel: None,
            generation: 0,
            ping_after: PING_AFTER,
            last_answer: None,
            failure: None,
        };
        let all = watch::Sender::new(endpoints.iter().map(replica).collect());
        Self { all, connectors: OnceLock::new(), turn: AtomicUsize::new(0), retry_for }
    }

    /// Waits for the next connection in turn. It gives up once all replicas are failing, and none
    /// has answered for the time allowed since the caller's trouble began.
    pub(super) async fn next(
        &self,
        mut troubled_since: Option<Instant>,
    ) -> Result<Lease<'_>, Status> {
        let mut changes = self.all.subscribe();
        let count = changes.borrow().len();
        let longest_pause = LONGEST_PAUSE.min(self.retry_for / 4).max(FIRST_PAUSE);
        self.connectors.get_or_init(|| {
            (0..count).map(|index| keep_connected(self.all.clone(), index, longest_pause)).collect()
        });
        loop {
            let deadline = {
                let all = changes.borrow_and_update();
                let last_answer = all.iter().filter_map(|replica| replica.last_answer).max();
                let deadline = troubled_since.and_then(|since| {
                    since.max(last_answer.unwrap_or(since)).checked_add(self.retry_for)
                });
                let is_late = deadline.is_some_and(|deadline| deadline <= Instant::now());
                if all
                    .iter()
                    .all(|replica| replica.is_given_up() || (is_late && replica.failure.is_some()))
                {
                    let failures = all.iter().filter_map(|replica| replica.failure.as_ref());
                    return Err(failures
                        .max_by_key(|(since, _)| *since)
                        .expect("all have failed")
                        .1
                        .clone());
                }
                let turns =
                    (0..count).map(|_| self.turn.fetch_add(1, Relaxed) % count).chain(0..count);
                for (index, replica) in turns.map(|index| (index, &all[index])) {
                    if let Some(channel) = replica.channel.clone() {
                        return Ok(Lease {
                            channel,
                            replicas: self,
                            index,
                            generation: replica.generation,
                        });
                    }
                }
                deadline.filter(|_| !is_late)
            };
            troubled_since.get_or_insert_with(Instant::now);
            // The sender is `self.all`, so waiting cannot fail.
            match deadline {
                Some(deadline) => drop(timeout_at(deadline, changes.changed()).await),
                None => drop(changes.changed().await),
            }
        }
    }
}

impl Lease<'_> {
    pub(super) fn answered(&self) {
        self.replicas.all.send_if_modified(|all| {
            (all[self.index].last_answer, all[self.index].failure) = (Some(Instant::now()), None);
            false
        });
    }

    /// Drops the connection, so that the next may lead to another replica behind the same address.
    pub(super) fn failed(&self, status: Status) {
        let is_about_pings = diagnosis::is_about_pings(&status);
        self.replicas.all.send_modify(|all| {
            let (has_others, replica) = (all.len() > 1, &mut all[self.index]);
            if replica.generation == self.generation && replica.channel.take().is_some() {
                replica.ping_after =
                    replica.ping_after.saturating_mul(1 + u32::from(is_about_pings));
                replica.fail(status, has_others);
            }
        });
    }
}

impl Replica {
    /// No retry can mend its failure.
    fn is_given_up(&self) -> bool {
        self.failure.as_ref().is_some_and(|(_, status)| status.code() == Code::FailedPrecondition)
    }

    /// Says so if it is news that the run's final error will not carry.
    fn fail(&mut self, status: Status, has_others: bool) {
        let status = diagnosis::explain(status);
        let (address, reason) = (self.endpoint.uri(), status.message());
        match status.code() {
            Code::FailedPrecondition if has_others => tracing::warn!("{address}: {reason}"),
            Code::FailedPrecondition => {}
            _ if self.failure.is_none() => tracing::warn!("{address}: {reason}; retrying"),
            _ => {}
        }
        let since = self.failure.as_ref().map_or_else(Instant::now, |(since, _)| *since);
        self.failure = Some((since, status));
    }

    fn endpoint(&self) -> Endpoint {
        let endpoint = self.endpoint.clone().connect_timeout(CONNECT_TIMEOUT);
        let endpoint =
            endpoint.http2_keep_alive_interval(self.ping_after).keep_alive_timeout(PING_TIMEOUT);
        // h2 drops a connection whose small unread frames add up to half this window.
        endpoint.initial_connection_window_size((1 << 31) - 1)
    }
}

/// Whenever the replica has no connection, tries again after about as long as it has been failing.
async fn keep_connected(all: watch::Sender<Vec<Replica>>, index: usize, longest_pause: Duration) {
    let mut changes = all.subscribe();
    loop {
        let (endpoint, failing_for, has_answered) =
            match changes.wait_for(|all| all[index].channel.is_none()).await {
                Ok(all) if !all[index].is_given_up() => {
                    let replica = &all[index];
                    (
                        replica.endpoint(),
                        replica.failure.as_ref().map(|(since, _)| since.elapsed()),
                        replica.last_answer.is_some(),
                    )
                }
                _ => return,
            };
        if let Some(lasted) = failing_for {
            // Jitter keeps the clients of one dead server from all returning at once.
            sleep(lasted.clamp(FIRST_PAUSE, longest_pause).mul_f64(0.5 + fastrand::f64() / 2.0))
                .await;
        }
        let attempt =
            timeout(CONNECT_TIMEOUT, connect(&endpoint, failing_for.is_some(), has_answered)).await;
        all.send_modify(|all| {
            let (has_others, replica) = (all.len() > 1, &mut all[index]);
            match attempt.unwrap_or_else(|_| Err(Status::unavailable("the server does not answer")))
            {
                Ok(channel) => {
                    (replica.channel, replica.generation) = (Some(channel), replica.generation + 1)
                }
                Err(status) => replica.fail(status, has_others),
            }
        });
    }
}

async fn connect(
    endpoint: &Endpoint,
    has_failed: bool,
    has_answered: bool,
) -> Result<Channel, Status> {
    if has_failed
        && !has_answered
        && let Some(status) = diagnosis::probe_scheme(endpoint.uri()).await
    {
        return Err(status);
    }
    let channel = endpoint.connect().await.map_err(|error| Status::from_error(error.into()))?;
    // A frozen process still accepts connections, and would hold up any boards sent to it.
    call::check_alive(channel.clone()).await?;
    Ok(channel)
}
