//! Hosts the [service](crate::service): listener, TLS, health, reflection, probes and drain.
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

mod connection;
mod listener;
mod probes;
mod secrets;
mod tls;
mod tokens;

use std::fmt;
use std::path::Path;

use futures_util::StreamExt;
use futures_util::future::{Either, ready};
use http::Request;
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;
use tonic::codec::CompressionEncoding::{Gzip, Zstd};
use tonic::{body::Body, server::NamedService, service::Routes};
use tonic_health::{ServingStatus, server::HealthReporter};
use tower::ServiceExt;

pub use crate::service::{Config, Error};
use tokens::Tokens;
#[cfg(feature = "cli")]
pub(crate) use {secrets::read_file, tokens::parse_tokens};

use crate::proto::DESCRIPTORS;
use crate::service::{Arrival, SolverService, refuse_unless_grpc};

/// For health checks and reflection, whose messages do not wait for room.
const MAX_SIDE_MESSAGE_SIZE: usize = 8 << 10;

/// The Solver service with health checks and reflection, ready to be given a listener.
pub struct Server {
    solver: SolverService,
    health: HealthReporter,
    routes: Routes,
    transport: tonic::transport::Server,
    metrics_listener: Option<TcpListener>,
    tls: Option<watch::Receiver<TlsAcceptor>>,
    tokens: Option<watch::Receiver<Tokens>>,
}

impl Server {
    /// Checks the settings and starts the workers.
    pub fn new(config: Config) -> Result<Self, Error> {
        let solver = SolverService::new(config)?;
        // HTTP/1 is let in so that a browser or curl can be told what this port is for.
        let transport = solver.configure(tonic::transport::Server::builder()).accept_http1(true);
        // The generated servers have these methods in common, but no trait.
        macro_rules! side_service {
            ($service:expr) => {
                $service
                    .max_decoding_message_size(MAX_SIDE_MESSAGE_SIZE)
                    .accept_compressed(Gzip)
                    .accept_compressed(Zstd)
            };
        }
        let (health, health_service) = tonic_health::server::health_reporter();
        let reflection = || {
            tonic_reflection::server::Builder::configure()
                .register_encoded_file_descriptor_set(DESCRIPTORS)
                .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
        };
        let valid = "the descriptors were checked when they were compiled";
        let routes = Routes::new(solver.clone())
            .add_service(side_service!(health_service))
            .add_service(side_service!(reflection().build_v1().expect(valid)))
            .add_service(side_service!(reflection().build_v1alpha().expect(valid)))
            .prepare();
        Ok(Self {
            solver,
            health,
            routes,
            transport,
            metrics_listener: None,
            tls: None,
            tokens: None,
        })
    }

    /// Also serves `/metrics` for Prometheus, `/healthz` and `/readyz`, over plain HTTP.
    #[must_use]
    pub fn with_metrics(self, listener: TcpListener) -> Self {
        Self { metrics_listener: Some(listener), ..self }
    }

    /// Serves TLS with the certificate chain and the key in these PEM files. With a
    /// `client_authority`, every client must present a certificate that it has signed.
    ///
    /// New connections use the new files within a few seconds of their being replaced.
    pub fn with_tls(
        self,
        chain: &Path,
        key: &Path,
        client_authority: Option<&Path>,
    ) -> Result<Self, Error> {
        let paths = [chain, key].into_iter().chain(client_authority).map(Path::to_owned).collect();
        let tls = secrets::rotating(paths, |files| {
            tls::acceptor(&files[0], &files[1], files.get(2).map(Vec::as_slice))
        })?;
        Ok(Self { tls: Some(tls), ..self })
    }

    /// Demands one of the bearer tokens in this file, which has one on each line. Health checks
    /// need none.
    ///
    /// New calls are checked against the new file within a few seconds of its being replaced.
    pub fn with_token_file(self, path: &Path) -> Result<Self, Error> {
        let path = path.to_owned();
        let tokens = secrets::rotating(vec![path.clone()], move |files| {
            Ok(Tokens::new(&tokens::parse_tokens(&path, &files[0])?))
        })?;
        Ok(Self { tokens: Some(tokens), ..self })
    }

    /// Serves until `shutdown` resolves, then drains and returns within the drain timeout.
    pub async fn serve(
        self,
        listener: TcpListener,
        shutdown: impl Future<Output = ()>,
    ) -> Result<(), Error> {
        let Self { solver, health, routes, transport, metrics_listener, tls, tokens } = self;
        let config = solver.config();
        // `draining` closes the listener and sends GOAWAY, which is what clients and proxies
        // leave on. `closed` cuts the connections, each of which tonic gives a task of its own.
        let (draining, closed) = (CancellationToken::new(), CancellationToken::new());
        let _close_on_return = closed.drop_guard_ref();

        report(&health, ServingStatus::Serving).await;
        let refuser = solver.clone();
        let guarded = tower::service_fn(move |mut request: Request<Body>| {
            request.extensions_mut().insert(Arrival::now());
            match refuse_unless_grpc(&request) {
                Some(refusal) => Either::Left(ready(Ok(refusal))),
                None if tokens.as_ref().is_some_and(|tokens| !tokens.borrow().admit(&request)) => {
                    Either::Left(ready(Ok(refuser.refuse_unauthenticated(request))))
                }
                None => Either::Right(routes.clone().oneshot(request)),
            }
        });
        let limits = listener::Limits::within_descriptors(config.max_connections);
        let connections = listener::accept(listener, limits.calls, config, closed.clone())
            .map(|connection| connection.listed_with(&solver));
        let connections = tls::secure(connections, tls, config.ping_interval());
        let serving =
            transport.serve_with_incoming_shutdown(guarded, connections, draining.cancelled());
        let probes = async {
            Some(
                probes::serve(
                    metrics_listener?,
                    limits.probes,
                    &solver,
                    draining.clone(),
                    closed.clone(),
                )
                .await,
            )
        };
        let drain = async {
            shutdown.await;
            report(&health, ServingStatus::NotServing).await;
            draining.cancel();
            solver.drain().await;
            tokio::time::sleep(config.last_statuses_time()).await;
        };
        // A drain ends when the last connection has closed, or else when its time is up.
        tokio::select! {
            result = serving => result.map_err(Error::because("cannot serve")),
            Some(result) = probes => result.map_err(Error::because("cannot serve the metrics")),
            () = drain => Ok(()),
        }
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("config", self.solver.config()).finish_non_exhaustive()
    }
}

async fn report(health: &HealthReporter, status: ServingStatus) {
    for service in ["", SolverService::NAME] {
        health.set_service_status(service, status).await;
    }
}
