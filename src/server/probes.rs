//! The plain HTTP port: `/metrics`, `/healthz` and `/readyz`.

use std::convert::Infallible;

use axum::{Router, extract::State, response::IntoResponse, routing::get};
use futures_util::StreamExt;
use http::{HeaderMap, StatusCode, header};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use super::listener;
use crate::service::SolverService;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
const PROMETHEUS_TEXT: &str = "text/plain; version=0.0.4; charset=utf-8";

/// Stays up through a drain, until `closed`.
pub(super) async fn serve(
    listener: TcpListener,
    max_connections: u32,
    solver: &SolverService,
    draining: CancellationToken,
    closed: CancellationToken,
) -> Result<(), tonic::transport::Error> {
    let connections = listener::accept(listener, max_connections, solver.config(), closed)
        .map(Ok::<_, Infallible>);
    let readiness = async move || match draining.is_cancelled() {
        true => (StatusCode::SERVICE_UNAVAILABLE, "draining\n"),
        false => (StatusCode::OK, "ok\n"),
    };
    let service = Router::new()
        .route("/metrics", get(metrics))
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(readiness))
        .fallback((StatusCode::NOT_FOUND, "use /metrics, /healthz or /readyz\n"))
        .with_state(solver.clone());
    tonic::transport::Server::builder()
        .accept_http1(true)
        .max_concurrent_streams(8)
        .serve_with_incoming(service, connections)
        .await
}

async fn metrics(State(solver): State<SolverService>, headers: HeaderMap) -> impl IntoResponse {
    let accepted = headers.get(header::ACCEPT).and_then(|value| value.to_str().ok());
    match accepted.is_some_and(|types| types.contains("openmetrics-text")) {
        true => ([(header::CONTENT_TYPE, OPEN_METRICS)], solver.metrics()),
        false => ([(header::CONTENT_TYPE, PROMETHEUS_TEXT)], solver.metrics_as_prometheus_text()),
    }
}
