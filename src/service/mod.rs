//! `ladders.v1.Solver` as a tower service, for any tonic server to mount.
//!
//! ```no_run
//! use ladders::service::{Config, SolverService};
//!
//! # async fn run() -> Result<(), Box<dyn std::error::Error>> {
//! let solver = SolverService::new(Config::default())?;
//! let mut server = solver.configure(tonic::transport::Server::builder());
//! server.add_service(solver).serve("127.0.0.1:50051".parse()?).await?;
//! # Ok(())
//! # }
//! ```
//!
//! `examples/mounted.rs` adds an interceptor, a second service and a drain. As with any tonic
//! service, the host's own timer may end a unary call that misses its deadline with `CANCELLED`.
//!
//! A mounted service makes large calls wait their turn, and ends stalled calls that are in the way.
//! It cannot close the host's connections or make its allocator return memory. So even with
//! [`Config::with_max_memory`], clients that never read can take the process past the limit.

// Each module uses only those in the groups above it.

mod error;
mod host;
pub(crate) mod sizes;

mod config;
mod metrics;

mod overload;

mod state;
mod transfer;

mod rpc;

use std::convert::Infallible;
use std::fmt;
use std::sync::Arc;
use std::task::{Context, Poll};

use bytes::Bytes;
use futures_util::future::{BoxFuture, FutureExt};
use http::{Request, Response};
use tonic::{body::Body, server::NamedService, transport::Server};

pub use config::{Config, Error};
#[cfg(feature = "server")]
pub(crate) use {
    overload::{Listing, Peer, UNSENT_SOCKET_BYTES},
    rpc::{Arrival, refuse_unless_grpc},
};

use metrics::Metrics;
use state::State;

/// A window must hold several frames, or a client would wait after each one.
const FRAMES_A_WINDOW: u32 = 4;
const MAX_FRAME_SIZE: u32 = 128 << 10;
/// hyper's own default, which tonic would lift.
const MAX_LOCAL_RESETS: usize = 1024;

/// The service with its workers. Clones share them, and all limits.
#[derive(Clone)]
pub struct SolverService(Arc<State>);

impl SolverService {
    /// Checks the settings and starts the workers, which end with the last clone.
    pub fn new(config: Config) -> Result<Self, Error> {
        let metrics = Metrics::new(rpc::METHODS.iter().map(|&(name, _)| name));
        Ok(Self(Arc::new(State::start(config, metrics)?)))
    }

    /// Applies the HTTP/2 settings that the promises about stalled streams and memory rely on.
    #[must_use]
    pub fn configure<L>(&self, server: Server<L>) -> Server<L> {
        let config = self.config();
        server
            .initial_connection_window_size(config.connection_window())
            .initial_stream_window_size(config.stream_window)
            // tonic would otherwise remove the caps that hyper sets on streams and resets.
            .max_concurrent_streams(config::STREAMS_PER_CONNECTION)
            .max_frame_size(MAX_FRAME_SIZE.min(config.stream_window / FRAMES_A_WINDOW))
            .http2_max_local_error_reset_streams(Some(MAX_LOCAL_RESETS))
            // h2's default of 20 would drop a client that opens and cancels its calls in one burst.
            .http2_max_pending_accept_reset_streams(Some(MAX_LOCAL_RESETS))
            .http2_keepalive_interval(Some(config.ping_interval()))
            .http2_keepalive_timeout(Some(2 * config.keepalive - config.ping_interval()))
    }

    /// Refuses new calls and boards with `UNAVAILABLE`, and waits while those already accepted
    /// are answered. Calls still open shortly before the drain timeout are ended.
    ///
    /// Start the host's own graceful shutdown at the same time: clients leave on its GOAWAY.
    pub async fn drain(&self) {
        let State { config, capacity, draining, stopping, .. } = &*self.0;
        draining.cancel();
        tracing::info!(open_calls = capacity.open_calls(), "draining");
        let patience = config.drain_timeout - 2 * config.last_statuses_time();
        if tokio::time::timeout(patience, capacity.slots.acquire_many(config.max_calls))
            .await
            .is_err()
        {
            tracing::warn!("the drain timeout is near; ending the calls that are still open");
        }
        stopping.cancel();
    }

    /// The service's metrics, in the OpenMetrics text format that Prometheus scrapes.
    pub fn metrics(&self) -> String {
        self.0.metrics.page(&self.0.capacity.gauges(), prometheus_client::encoding::text::encode)
    }

    pub(crate) fn config(&self) -> &Config {
        &self.0.config
    }
}

#[cfg(feature = "server")]
impl SolverService {
    /// The metrics in the older format, which is the only one that `promtool` reads.
    pub(crate) fn metrics_as_prometheus_text(&self) -> String {
        self.0
            .metrics
            .page(&self.0.capacity.gauges(), prometheus_client::encoding::prometheus_text::encode)
    }

    /// Answers a request that lacks a token, for any service, without giving it a slot.
    pub(crate) fn refuse_unauthenticated(&self, request: Request<Body>) -> Response<Body> {
        rpc::refuse_unauthenticated(&self.0, rpc::METHODS, request)
    }

    /// Lists a connection among those that may be closed to free memory.
    pub(crate) fn add_connection(&self, peer: Arc<Peer>) -> Listing<Peer> {
        self.0.capacity.connections.add(peer)
    }
}

impl NamedService for SolverService {
    const NAME: &str = "ladders.v1.Solver";
}

impl<B> tower::Service<Request<B>> for SolverService
where
    B: http_body::Body<Data = Bytes> + Send + 'static,
    B::Error: Into<tower::BoxError>,
{
    type Response = Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Response<Body>, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        Box::pin(rpc::begin(&self.0, rpc::METHODS, request.map(Body::new)).map(Ok))
    }
}

impl fmt::Debug for SolverService {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SolverService").field("config", self.config()).finish_non_exhaustive()
    }
}
