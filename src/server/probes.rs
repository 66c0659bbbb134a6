//! The plain HTTP port: `/metrics`, `/healthz` and `/readyz`.

use std::convert::Infallible;
use std::future::ready;

use futures_util::StreamExt;
use http::{Request, Response, StatusCode, header};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tonic::body::Body;

use super::listener;
use crate::service::SolverService;

const MAX_CONNECTIONS: u32 = 64;
const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
const PROMETHEUS_TEXT: &str = "text/plain; version=0.0.4; charset=utf-8";
const TEXT: &str = "text/plain";

/// Stays up through a drain, until `closed`.
pub(super) async fn serve(
    listener: TcpListener,
    solver: &SolverService,
    draining: CancellationToken,
    closed: CancellationToken,
) -> Result<(), tonic::transport::Error> {
    let connections = listener::accept(listener, MAX_CONNECTIONS, solver.config(), closed)
        .map(Ok::<_, Infallible>);
    let solver = solver.clone();
    let service = tower::service_fn(move |request: Request<Body>| {
        let accepted = request.headers().get(header::ACCEPT).and_then(|value| value.to_str().ok());
        let (status, content_type, text) = match request.uri().path() {
            "/metrics" if accepted.is_some_and(|types| types.contains("openmetrics-text")) => {
                (StatusCode::OK, OPEN_METRICS, solver.metrics())
            }
            "/metrics" => (StatusCode::OK, PROMETHEUS_TEXT, solver.metrics_as_prometheus_text()),
            "/readyz" if draining.is_cancelled() => {
                (StatusCode::SERVICE_UNAVAILABLE, TEXT, "draining\n".into())
            }
            "/healthz" | "/readyz" => (StatusCode::OK, TEXT, "ok\n".into()),
            _ => (StatusCode::NOT_FOUND, TEXT, "use /metrics, /healthz or /readyz\n".into()),
        };
        let mut response = Response::new(text);
        *response.status_mut() = status;
        response
            .headers_mut()
            .insert(header::CONTENT_TYPE, header::HeaderValue::from_static(content_type));
        ready(Ok::<_, Infallible>(response))
    });
    tonic::transport::Server::builder()
        .accept_http1(true)
        .max_concurrent_streams(8)
        .serve_with_incoming(service, connections)
        .await
}
