//! The RPCs. Each is one file, and one line of [`METHODS`].
//!
//! [`exchange`] opens a [`call`] for each request, and runs its method's handler. A handler has the
//! workers answer its [`boards`] through [`answering`].

mod analyze;
mod answering;
mod boards;
mod call;
mod exchange;
mod handler;
mod solve;
mod solve_array;
mod solve_batch;
mod solve_stream;

pub(super) use exchange::begin;
#[cfg(feature = "server")]
pub(super) use exchange::refuse_unauthenticated;
use handler::{Handler, Methods};
#[cfg(feature = "server")]
pub(crate) use {call::Arrival, exchange::refuse_unless_grpc};

pub(super) const METHODS: Methods = &[
    ("Solve", Handler::Unary(|call, request| Box::pin(solve::handle(call, request)))),
    (
        "SolveStream",
        Handler::Streaming(|call, intake, outbox| {
            Box::pin(solve_stream::handle(call, intake, outbox))
        }),
    ),
    ("SolveBatch", Handler::Unary(|call, request| Box::pin(solve_batch::handle(call, request)))),
    ("SolveArray", Handler::Unary(|call, request| Box::pin(solve_array::handle(call, request)))),
    ("Analyze", Handler::Unary(|call, request| Box::pin(analyze::handle(call, request)))),
];
