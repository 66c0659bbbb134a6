//! The RPCs. Each is one file, and one line of [`METHODS`].

mod analyze;
mod solve;
mod solve_array;
mod solve_batch;
mod solve_stream;

use bytes::Bytes;
use futures_util::future::BoxFuture;

use super::{call::Call, error::CallError, intake::Intake, outbox::Outbox};

pub(super) const METHODS: &[(&str, Handler)] = &[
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

/// Admission, deadlines, cancellation and statuses are seen to around it.
#[derive(Clone, Copy)]
pub(super) enum Handler {
    Unary(Unary),
    Streaming(Streaming),
}

/// From the request's message, whole and decompressed, to the response's, framed.
pub(super) type Unary = for<'a> fn(&'a Call, Bytes) -> Handling<'a, Vec<u8>>;
pub(super) type Streaming = for<'a> fn(&'a Call, &'a mut Intake, Outbox) -> Handling<'a, ()>;
type Handling<'a, T> = BoxFuture<'a, Result<T, CallError>>;
