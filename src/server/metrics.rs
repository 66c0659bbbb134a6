//! Prometheus metrics. Boards are tallied by their worker and counted once a turn.

use std::convert::Infallible;
use std::future::ready;
use std::sync::Arc;

use http::{Request, Response, StatusCode, header};
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::metrics::{counter::Counter, family::Family, gauge::Gauge};
use prometheus_client::registry::Registry;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tonic::{Code, body::Body};

use super::{Shared, boards::Answers, call::Method, listener};
use crate::proto;
use crate::workers::Done;

const MAX_CONNECTIONS: u32 = 64;
const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
/// The two answers, then the error codes in the schema's order.
const OUTCOMES: [&str; 6] =
    ["solved", "unreachable", "malformed", "bad_jump", "bad_rules", "too_large"];

type Labels<const N: usize> = [(&'static str, &'static str); N];

/// Boards by outcome.
#[derive(Default)]
pub(super) struct Tally([usize; OUTCOMES.len()]);

impl Tally {
    #[inline]
    pub(super) fn add(&mut self, outcome: Result<i32, &proto::BoardError>) {
        self.0[outcome
            .map_or_else(|error| 1 + error.code as usize, |moves| usize::from(moves < 0))] += 1;
    }

    pub(super) fn total(&self) -> usize {
        self.0.iter().sum()
    }

    pub(super) fn refused(&self) -> usize {
        self.0[2..].iter().sum()
    }
}

pub(super) struct Metrics {
    registry: Registry,
    boards: [Counter; OUTCOMES.len()],
    calls: Family<Labels<2>, Counter>,
    open_calls: [Gauge; Method::ALL.len()],
    bytes_in_flight: Family<Labels<1>, Gauge>,
    waiting: Histogram,
    solving: Histogram,
}

impl Metrics {
    pub(super) fn new() -> Self {
        let seconds = || Histogram::new(exponential_buckets(1e-5, 4.0, 10));
        let boards = Family::<Labels<1>, Counter>::default();
        let open_calls = Family::<Labels<1>, Gauge>::default();
        let mut metrics = Self {
            registry: Registry::with_prefix("ladders"),
            boards: OUTCOMES.map(|outcome| boards.get_or_create_owned(&[("outcome", outcome)])),
            calls: Family::default(),
            open_calls: Method::ALL
                .map(|method| open_calls.get_or_create_owned(&[("method", method.name())])),
            bytes_in_flight: Family::default(),
            waiting: seconds(),
            solving: seconds(),
        };
        let registry = &mut metrics.registry;
        registry.register("boards", "Boards answered, by outcome", boards);
        registry.register("calls", "Calls ended, by method and status", metrics.calls.clone());
        registry.register("open_calls", "Calls and streams open, by method", open_calls);
        registry.register(
            "bytes_in_flight",
            "Bytes of requests and of answers held",
            metrics.bytes_in_flight.clone(),
        );
        registry.register(
            "wait_seconds",
            "Time a run of boards waited for a worker",
            metrics.waiting.clone(),
        );
        registry.register(
            "solve_seconds",
            "Time a run of boards took to decode and solve",
            metrics.solving.clone(),
        );
        metrics
    }

    pub(super) fn open_calls(&self, method: Method) -> &Gauge {
        &self.open_calls[method as usize]
    }

    pub(super) fn count_call(&self, method: &'static str, status: Code) {
        self.calls.get_or_create(&[("method", method), ("status", status_name(status))]).inc();
    }

    pub(super) fn count_turn(&self, done: &Done<Answers>) {
        for (counter, boards) in self.boards.iter().zip(done.output.tally.0) {
            if boards > 0 {
                counter.inc_by(boards as u64);
            }
        }
        self.waiting.observe(done.waited.as_secs_f64());
        self.solving.observe(done.worked.as_secs_f64());
    }
}

fn status_name(status: Code) -> &'static str {
    match status {
        Code::Ok => "OK",
        Code::Cancelled => "CANCELLED",
        Code::InvalidArgument => "INVALID_ARGUMENT",
        Code::DeadlineExceeded => "DEADLINE_EXCEEDED",
        Code::ResourceExhausted => "RESOURCE_EXHAUSTED",
        Code::Unimplemented => "UNIMPLEMENTED",
        Code::Internal => "INTERNAL",
        Code::Unavailable => "UNAVAILABLE",
        _ => "UNKNOWN",
    }
}

pub(super) async fn serve(
    listener: TcpListener,
    shared: Arc<Shared>,
    closed: CancellationToken,
) -> Result<(), tonic::transport::Error> {
    let connections = listener::accept(listener, MAX_CONNECTIONS, &shared.config, closed);
    let source = shared.clone();
    let service =
        tower::service_fn(move |request| ready(Ok::<_, Infallible>(scrape(&source, &request))));
    tonic::transport::Server::builder()
        .accept_http1(true)
        .max_concurrent_streams(8)
        .serve_with_incoming(service, connections)
        .await
}

fn scrape(shared: &Shared, request: &Request<Body>) -> Response<String> {
    let mut response = Response::new(String::new());
    if request.uri().path() != "/metrics" {
        *response.status_mut() = StatusCode::NOT_FOUND;
        response.body_mut().push_str("the metrics are at /metrics\n");
        return response;
    }
    for (kind, budget) in [("requests", &shared.requests), ("answers", &shared.answers)] {
        shared.metrics.bytes_in_flight.get_or_create(&[("kind", kind)]).set(budget.held() as i64);
    }
    prometheus_client::encoding::text::encode(response.body_mut(), &shared.metrics.registry)
        .expect("a String takes any text");
    response
        .headers_mut()
        .insert(header::CONTENT_TYPE, header::HeaderValue::from_static(CONTENT_TYPE));
    response
}
