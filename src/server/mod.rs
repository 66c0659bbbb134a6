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
pub(crate) mod tls;
mod tokens;

use std::fmt;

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
pub(crate) use tokens::Tokens;

use crate::proto::DESCRIPTORS;
use crate::service::{Arrival, SolverService, refuse_unless_grpc};

/// For health checks and reflection, which are outside the byte budgets.
const MAX_SIDE_MESSAGE_SIZE: usize = 8 << 10;

const UNUSABLE_TLS: &str =
    "cannot use the TLS certificates and key, which must be PEM and belong together";

/// The Solver service with health checks and reflection, ready to be given a listener.
pub struct Server {
    solver: SolverService,
    health: HealthReporter,
    routes: Routes,
    transport: tonic::transport::Server,
    metrics_listener: Option<TcpListener>,
    secrets: Secrets,
}

/// What the binary reads from files, each of which may be replaced while the server runs.
#[derive(Default)]
pub(crate) struct Secrets {
    pub(crate) tls: Option<watch::Receiver<TlsAcceptor>>,
    pub(crate) tokens: Option<watch::Receiver<Tokens>>,
}

impl Server {
    /// Checks the settings and starts the workers.
    pub fn new(config: Config) -> Result<Self, Error> {
        let solver = SolverService::new(config)?;
        // HTTP/1 is let in so that a browser or curl can be told what this port is for.
        let mut transport =
            solver.configure(tonic::transport::Server::builder()).accept_http1(true);
        if let Some(tls) = solver.config().tls.clone() {
            let tls = tls.timeout(solver.config().handshake_timeout());
            transport = transport.tls_config(tls).map_err(Error::because(UNUSABLE_TLS))?;
        }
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
            secrets: Secrets::default(),
        })
    }

    /// Also serves `/metrics` for Prometheus, `/healthz` and `/readyz`, over plain HTTP.
    #[must_use]
    pub fn with_metrics(self, listener: TcpListener) -> Self {
        Self { metrics_listener: Some(listener), ..self }
    }

    pub(crate) fn with_secrets(self, secrets: Secrets) -> Self {
        Self { secrets, ..self }
    }

    /// Serves until `shutdown` resolves, then drains and returns within the drain timeout.
    pub async fn serve(
        self,
        listener: TcpListener,
        shutdown: impl Future<Output = ()>,
    ) -> Result<(), Error> {
        let Self { solver, health, routes, transport, metrics_listener, secrets } = self;
        let config = solver.config();
        // `draining` closes the listener and sends GOAWAY, which is what clients and proxies
        // leave on. `closed` cuts the connections, each of which tonic gives a task of its own.
        let (draining, closed) = (CancellationToken::new(), CancellationToken::new());
        let _close_on_return = closed.drop_guard_ref();

        report(&health, ServingStatus::Serving).await;
        let (tokens, refuser) = (secrets.tokens, solver.clone());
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
        let connections =
            listener::accept(listener, config.max_connections, config, closed.clone())
                .map(|connection| connection.listed_with(&solver));
        let connections = tls::secure(connections, secrets.tls, config.handshake_timeout());
        let serving =
            transport.serve_with_incoming_shutdown(guarded, connections, draining.cancelled());
        let probes = async {
            Some(probes::serve(metrics_listener?, &solver, draining.clone(), closed.clone()).await)
        };
        let drain = async {
            shutdown.await;
            report(&health, ServingStatus::NotServing).await;
            draining.cancel();
            solver.drain().await;
            tokio::time::sleep(config.farewell()).await;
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

#[cfg(test)]
mod tests {
    use tokio_stream::StreamExt;
    use tonic::Code;

    use crate::proto::{Board, BoardBatch, Track, board::Layout, solver_client::SolverClient};
    use crate::server::{Config, Server};

    /// In test builds, the engine panics on the id "panic".
    #[tokio::test]
    async fn a_panic_fails_its_call_and_no_other() {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let server =
            Server::new(Config { workers: 1.try_into().unwrap(), ..Config::default() }).unwrap();
        tokio::spawn(server.serve(listener, std::future::pending()));
        let endpoint = tonic::transport::Endpoint::from_shared(url).unwrap();
        let mut client =
            SolverClient::new(endpoint.timeout(std::time::Duration::from_secs(60)).connect_lazy());

        // A small board is solved on the I/O thread, and a large one on the worker.
        for squares in [9, 1_000_000] {
            let board = |id: &str| Board {
                id: id.into(),
                layout: Some(Layout::Track(Track { squares, jumps: vec![] })),
                ..Board::default()
            };
            let boards = ["before", "panic", "after"].map(board);
            assert_eq!(client.solve(board("panic")).await.unwrap_err().code(), Code::Internal);
            let batch = BoardBatch { boards: boards.to_vec() };
            assert_eq!(client.solve_batch(batch).await.unwrap_err().code(), Code::Internal);

            let stream = client.solve_stream(tokio_stream::iter(boards)).await.unwrap();
            let mut replies: Vec<_> = stream.into_inner().collect().await;
            assert_eq!(replies.pop().unwrap().unwrap_err().code(), Code::Internal);
            assert!(replies.into_iter().all(|reply| reply.unwrap().id == "before"));

            assert_eq!(client.solve(board("next")).await.unwrap().into_inner().id, "next");
        }
    }
}
