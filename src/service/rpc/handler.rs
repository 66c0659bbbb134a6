//! What a method's handler is given, and what it gives back.

use bytes::Bytes;
use futures_util::future::BoxFuture;

use super::call::Call;
use crate::service::transfer::{Intake, Outbox};
use crate::service::{error::CallError, overload::Reservation};

pub(super) type Methods = &'static [(&'static str, Handler)];

/// Admission, deadlines, cancellation and statuses are seen to around it.
#[derive(Clone, Copy)]
pub(in crate::service) enum Handler {
    Unary(Unary),
    Streaming(Streaming),
}

/// It gets the request's message, whole and decompressed.
pub(super) type Unary = for<'a> fn(&'a Call, Bytes) -> Handling<'a, UnaryResponse>;
pub(super) type Streaming = for<'a> fn(&'a Call, &'a mut Intake, &'a Outbox) -> Handling<'a, ()>;
type Handling<'a, T> = BoxFuture<'a, Result<T, CallError>>;

pub(in crate::service) struct UnaryResponse {
    /// With its gRPC header.
    pub(super) message: Vec<u8>,
    pub(super) reservation: Option<Reservation>,
}
