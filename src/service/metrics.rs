//! Prometheus metrics. Boards are tallied by their worker and counted once a job.

use std::time::Duration;

use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::metrics::{counter::Counter, family::Family, gauge::Gauge, info::Info};
use prometheus_client::registry::Registry;
use tonic::Code;

use super::{activity::Shortage, state::State};

/// The two answers, then the error codes in the schema's order.
const OUTCOMES: [&str; 6] =
    ["solved", "unreachable", "malformed", "bad_jump", "bad_rules", "too_large"];

type Labels<const N: usize> = [(&'static str, &'static str); N];

/// Boards by outcome.
#[derive(Default)]
pub(super) struct Tally([usize; OUTCOMES.len()]);

impl Tally {
    /// A board's moves, or its error's code.
    #[inline]
    pub(super) fn add(&mut self, outcome: Result<i32, i32>) {
        self.0[outcome.map_or_else(|code| 1 + code as usize, |moves| usize::from(moves < 0))] += 1;
    }

    pub(super) fn total(&self) -> usize {
        self.0.iter().sum()
    }
}

pub(super) struct Metrics {
    registry: Registry,
    boards: [Counter; OUTCOMES.len()],
    calls: Family<Labels<2>, Counter>,
    open_calls: Family<Labels<1>, Gauge>,
    bytes_in_flight: Family<Labels<1>, Gauge>,
    shed: Family<Labels<2>, Counter>,
    waiting: Histogram,
    solving: Histogram,
}

impl Metrics {
    pub(super) fn new(methods: impl Iterator<Item = &'static str>) -> Self {
        let seconds = || Histogram::new(exponential_buckets(1e-5, 4.0, 10));
        let boards = Family::<Labels<1>, Counter>::default();
        let open_calls = Family::<Labels<1>, Gauge>::default();
        methods.for_each(|method| drop(open_calls.get_or_create(&[("method", method)])));
        let mut metrics = Self {
            registry: Registry::with_prefix("ladders"),
            boards: OUTCOMES.map(|outcome| boards.get_or_create_owned(&[("outcome", outcome)])),
            calls: Family::default(),
            open_calls: open_calls.clone(),
            bytes_in_flight: Family::default(),
            shed: Family::default(),
            waiting: seconds(),
            solving: seconds(),
        };
        for (kind, short_of) in [("call", "memory"), ("call", "calls"), ("connection", "memory")] {
            drop(metrics.shed.get_or_create(&[("kind", kind), ("short_of", short_of)]));
        }
        let registry = &mut metrics.registry;
        registry.register(
            "build",
            "The running release",
            Info::new([("version", env!("CARGO_PKG_VERSION"))]),
        );
        registry.register("boards", "Boards answered, by outcome", boards);
        registry.register("calls", "Calls ended, by method and status", metrics.calls.clone());
        registry.register("open_calls", "Calls and streams open, by method", open_calls);
        registry.register(
            "bytes_in_flight",
            "Bytes of requests and of answers held",
            metrics.bytes_in_flight.clone(),
        );
        registry.register(
            "shed",
            "Calls ended and connections closed to make room, by what was short",
            metrics.shed.clone(),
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

    pub(super) fn open_call(&self, method: &'static str) {
        self.open_calls.get_or_create(&[("method", method)]).inc();
    }

    pub(super) fn close_call(&self, method: &'static str, status: Code) {
        self.calls.get_or_create(&[("method", method), ("status", status_name(status))]).inc();
        self.open_calls.get_or_create(&[("method", method)]).dec();
    }

    pub(super) fn count_job(&self, tally: &Tally, waited: Duration, took: Duration) {
        for (counter, boards) in self.boards.iter().zip(tally.0) {
            if boards > 0 {
                counter.inc_by(boards as u64);
            }
        }
        self.waiting.observe(waited.as_secs_f64());
        self.solving.observe(took.as_secs_f64());
    }

    pub(super) fn count_shed(&self, kind: &'static str, shortage: Shortage) {
        self.shed.get_or_create(&[("kind", kind), ("short_of", shortage.name())]).inc();
    }

    pub(super) fn page(&self, state: &State) -> String {
        for (kind, bytes) in
            [("requests", state.request_bytes()), ("answers", state.answers.held())]
        {
            self.bytes_in_flight.get_or_create(&[("kind", kind)]).set(bytes as i64);
        }
        let mut page = String::new();
        prometheus_client::encoding::text::encode(&mut page, &self.registry)
            .expect("a String takes any text");
        page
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
