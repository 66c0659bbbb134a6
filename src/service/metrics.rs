//! Prometheus metrics. Boards are tallied by their worker and counted once a job.

use std::time::Duration;

use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::metrics::{counter::Counter, family::Family, gauge::Gauge};
use prometheus_client::registry::{Metric, Registry};
use tonic::Code;

use super::{error::Shortage, host};
use crate::wire::Tally;

/// The two answers, then the error codes in the schema's order.
const OUTCOMES: [&str; 6] =
    ["solved", "unreachable", "malformed", "bad_jump", "bad_rules", "too_large"];

type Labels<const N: usize> = [(&'static str, &'static str); N];

/// Figures that are read only when the page is asked for.
pub(super) struct Gauges {
    pub(super) request_bytes: usize,
    pub(super) answer_bytes: usize,
    pub(super) connections: usize,
    pub(super) memory_limit: usize,
}

pub(super) struct Metrics {
    registry: Registry,
    boards: [Counter; OUTCOMES.len()],
    calls: Family<Labels<2>, Counter>,
    call_seconds: Family<Labels<1>, Histogram, fn() -> Histogram>,
    open_calls: Family<Labels<1>, Gauge>,
    open_connections: Gauge,
    bytes_in_flight: Family<Labels<1>, Gauge>,
    resident_memory: Gauge,
    memory_limit: Gauge,
    shed: Family<Labels<2>, Counter>,
    waiting: Histogram,
    solving: Histogram,
}

/// Registers a metric, and returns the handle that updates it.
fn add<M: Metric + Clone>(registry: &mut Registry, name: &str, help: &str, metric: M) -> M {
    registry.register(name, help, metric.clone());
    metric
}

impl Metrics {
    pub(super) fn new(methods: impl Iterator<Item = &'static str>) -> Self {
        let job_seconds = || Histogram::new(exponential_buckets(1e-5, 4.0, 10));
        let call_seconds: fn() -> Histogram = || Histogram::new(exponential_buckets(1e-4, 4.0, 13));
        let mut registry = Registry::with_prefix("ladders");
        let all = &mut registry;
        let build: Family<Labels<1>, Gauge> =
            add(all, "build_info", "The running release", Family::default());
        build.get_or_create(&[("version", env!("CARGO_PKG_VERSION"))]).set(1);
        let boards: Family<Labels<1>, Counter> =
            add(all, "boards", "Boards answered, by outcome", Family::default());
        let metrics = Self {
            boards: OUTCOMES.map(|outcome| boards.get_or_create_owned(&[("outcome", outcome)])),
            calls: add(all, "calls", "Calls ended, by method and status", Family::default()),
            call_seconds: add(
                all,
                "call_seconds",
                "Time a call was open, by method",
                Family::new_with_constructor(call_seconds),
            ),
            open_calls: add(all, "open_calls", "Calls open, by method", Family::default()),
            open_connections: add(all, "open_connections", "Connections open", Gauge::default()),
            bytes_in_flight: add(
                all,
                "bytes_in_flight",
                "Bytes of requests and of answers held",
                Family::default(),
            ),
            resident_memory: add(
                all,
                "resident_memory_bytes",
                "Resident memory of the process",
                Gauge::default(),
            ),
            memory_limit: add(all, "memory_limit_bytes", "The memory limit", Gauge::default()),
            shed: add(all, "shed", "Calls and connections ended for room", Family::default()),
            waiting: add(all, "wait_seconds", "Time a job waited for a worker", job_seconds()),
            solving: add(
                all,
                "solve_seconds",
                "Time a job took to decode and solve",
                job_seconds(),
            ),
            registry,
        };
        // A series that starts at zero lets a query see its first rise.
        methods.for_each(|method| drop(metrics.open_calls.get_or_create(&[("method", method)])));
        for (kind, short_of) in [("call", "memory"), ("call", "calls"), ("connection", "memory")] {
            drop(metrics.shed.get_or_create(&[("kind", kind), ("short_of", short_of)]));
        }
        metrics
    }

    pub(super) fn open_call(&self, method: &'static str) {
        self.open_calls.get_or_create(&[("method", method)]).inc();
    }

    pub(super) fn count_status(&self, method: &'static str, status: Code) {
        self.calls.get_or_create(&[("method", method), ("status", status_name(status))]).inc();
    }

    pub(super) fn close_call(&self, method: &'static str, status: Code, lasted: Duration) {
        self.call_seconds.get_or_create(&[("method", method)]).observe(lasted.as_secs_f64());
        self.count_status(method, status);
        self.open_calls.get_or_create(&[("method", method)]).dec();
    }

    pub(super) fn count_job(&self, tally: Tally, waited: Duration, took: Duration) {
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

    pub(super) fn page(
        &self,
        gauges: &Gauges,
        encode: fn(&mut String, &Registry) -> std::fmt::Result,
    ) -> String {
        for (kind, bytes) in [("requests", gauges.request_bytes), ("answers", gauges.answer_bytes)]
        {
            self.bytes_in_flight.get_or_create(&[("kind", kind)]).set(bytes as i64);
        }
        self.open_connections.set(gauges.connections as i64);
        if let Some(bytes) = host::resident_memory() {
            self.resident_memory.set(bytes as i64);
        }
        self.memory_limit.set(gauges.memory_limit.try_into().unwrap_or(i64::MAX));
        let mut page = String::new();
        encode(&mut page, &self.registry).expect("a String takes any text");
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
        Code::Unauthenticated => "UNAUTHENTICATED",
        _ => "UNKNOWN",
    }
}
