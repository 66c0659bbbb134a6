//! The gRPC server.
//!
//! ```no_run
//! use ladders::server::{Config, Server};
//!
//! # async fn run() -> Result<(), Box<dyn std::error::Error>> {
//! let listener = tokio::net::TcpListener::bind("127.0.0.1:50051").await?;
//! let shutdown = async { drop(tokio::signal::ctrl_c().await) };
//! Server::new(Config::default())?.serve(listener, shutdown).await?;
//! # Ok(())
//! # }
//! ```

mod boards;
mod call;
mod compression;
mod config;
mod connection;
mod failure;
mod intake;
mod listener;
mod metrics;
mod outbox;
mod service;
mod stream;
mod unary;

use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tonic::server::NamedService;
use tonic::transport::server::Router;
use tonic_health::{ServingStatus, server::HealthReporter};

pub use config::Config;

use crate::proto::DESCRIPTORS;
use crate::vector::Backend;
use crate::wire::Engine;
use crate::workers::{Budget, Pool};
use metrics::Metrics;
use service::SolverService;

/// The largest that HTTP/2 allows, so that a stalled stream never starves its neighbours.
const CONNECTION_WINDOW: u32 = (1 << 31) - 1;
const MAX_FRAME_SIZE: u32 = 128 << 10;
/// hyper's own default, which tonic would lift.
const MAX_LOCAL_RESETS: usize = 1024;
/// For health checks and reflection, which are outside the byte budgets.
const MAX_SIDE_MESSAGE_SIZE: usize = 8 << 10;

/// The Solver service with health checks and reflection, ready to be given a listener.
pub struct Server {
    shared: Arc<Shared>,
    health: HealthReporter,
    router: Router,
    metrics_listener: Option<TcpListener>,
}

/// What all calls have in common.
struct Shared {
    config: Config,
    backend: Backend,
    pool: Pool,
    requests: Budget,
    answers: Budget,
    call_slots: Arc<Semaphore>,
    metrics: Metrics,
    /// Set when no more boards are accepted.
    draining: CancellationToken,
    /// Set when calls still open must end.
    stopping: CancellationToken,
}

/// Why a server could not start or go on.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct Error(#[from] Cause);

#[derive(Debug, thiserror::Error)]
enum Cause {
    #[error(transparent)]
    Config(config::OutOfRange),
    #[error("cannot start the workers")]
    Workers(#[source] io::Error),
    #[error("cannot use the TLS certificates and key, which must be PEM and belong together")]
    Tls(#[source] tonic::transport::Error),
    #[error("cannot serve")]
    Transport(#[source] tonic::transport::Error),
}

impl Server {
    /// Checks the settings and starts the workers.
    pub fn new(config: Config) -> Result<Self, Error> {
        config.check().map_err(Cause::Config)?;
        let mut transport = transport(&config).map_err(Cause::Tls)?;
        let shared = Arc::new(Shared {
            backend: if config.portable { Backend::Portable } else { Backend::detect() },
            pool: Pool::new(config.workers, Engine::release).map_err(Cause::Workers)?,
            requests: Budget::new(config.max_bytes_in_flight / 2),
            answers: Budget::new(config.max_bytes_in_flight / 2),
            call_slots: Arc::new(Semaphore::new(config.max_calls as usize)),
            metrics: Metrics::new(),
            draining: CancellationToken::new(),
            stopping: CancellationToken::new(),
            config,
        });
        let (health, health_service) = tonic_health::server::health_reporter();
        let reflection = || {
            tonic_reflection::server::Builder::configure()
                .register_encoded_file_descriptor_set(DESCRIPTORS)
                .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
        };
        let valid = "the descriptors were checked when they were compiled";
        let router = transport
            .add_service(SolverService(shared.clone()))
            .add_service(health_service.max_decoding_message_size(MAX_SIDE_MESSAGE_SIZE))
            .add_service(
                reflection()
                    .build_v1()
                    .expect(valid)
                    .max_decoding_message_size(MAX_SIDE_MESSAGE_SIZE),
            )
            .add_service(
                reflection()
                    .build_v1alpha()
                    .expect(valid)
                    .max_decoding_message_size(MAX_SIDE_MESSAGE_SIZE),
            );
        Ok(Self { shared, health, router, metrics_listener: None })
    }

    /// Also serves Prometheus metrics, over plain HTTP at `/metrics`.
    #[must_use]
    pub fn with_metrics(self, listener: TcpListener) -> Self {
        Self { metrics_listener: Some(listener), ..self }
    }

    /// Serves until `shutdown` resolves, then drains and returns within the drain timeout.
    pub async fn serve(
        self,
        listener: TcpListener,
        shutdown: impl Future<Output = ()>,
    ) -> Result<(), Error> {
        let Self { shared, health, router, metrics_listener } = self;
        let config = &shared.config;
        // tonic gives each connection a task of its own, which only this can end.
        let closed = CancellationToken::new();
        let _close_on_return = closed.drop_guard_ref();

        report(&health, ServingStatus::Serving).await;
        let connections =
            listener::accept(listener, config.max_connections, config, closed.clone());
        let serving = router.serve_with_incoming_shutdown(connections, shared.stopping.cancelled());
        let metrics = async {
            match metrics_listener {
                Some(listener) => metrics::serve(listener, shared.clone(), closed.clone()).await,
                None => std::future::pending().await,
            }
        };
        tokio::select! {
            result = serving => result.map_err(Cause::Transport)?,
            result = metrics => result.map_err(Cause::Transport)?,
            () = async { shutdown.await; drain(&shared, &health).await } => {}
        }
        Ok(())
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("config", &self.shared.config).finish_non_exhaustive()
    }
}

fn transport(config: &Config) -> Result<tonic::transport::Server, tonic::transport::Error> {
    let transport = tonic::transport::Server::builder()
        .initial_connection_window_size(CONNECTION_WINDOW)
        .initial_stream_window_size(config.stream_window)
        .max_concurrent_streams(config.streams_per_connection())
        .max_frame_size(MAX_FRAME_SIZE)
        .http2_max_local_error_reset_streams(Some(MAX_LOCAL_RESETS))
        // h2's default of 20 would drop a client that opens and cancels its calls in one burst.
        .http2_max_pending_accept_reset_streams(Some(MAX_LOCAL_RESETS))
        .http2_keepalive_interval(Some(config.keepalive))
        .http2_keepalive_timeout(Some(config.keepalive));
    match config.tls.clone() {
        Some(tls) => transport.tls_config(tls.timeout(config.handshake_timeout())),
        None => Ok(transport),
    }
}

async fn report(health: &HealthReporter, status: ServingStatus) {
    for service in ["", SolverService::NAME] {
        health.set_service_status(service, status).await;
    }
}

/// Resolves when the connections that are left must be cut. The listener stays open while calls
/// finish, so that a load balancer's health check gets its answer.
async fn drain(shared: &Shared, health: &HealthReporter) {
    let Config { drain_timeout, max_calls, .. } = shared.config;
    // For the last statuses to arrive. As much again is left for the process to exit in.
    let farewell = (drain_timeout / 8).min(Duration::from_secs(1));
    report(health, ServingStatus::NotServing).await;
    shared.draining.cancel();
    tracing::info!(
        open_calls = max_calls as usize - shared.call_slots.available_permits(),
        "draining"
    );
    if timeout(drain_timeout - 2 * farewell, shared.call_slots.acquire_many(max_calls))
        .await
        .is_err()
    {
        tracing::warn!("the drain timeout is near; ending the calls that are still open");
    }
    shared.stopping.cancel();
    sleep(farewell).await;
}
