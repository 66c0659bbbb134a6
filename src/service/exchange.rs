//! From an HTTP request to its method's handler, and from the outcome to an HTTP response.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::future::{BoxFuture, ready};
use futures_util::{FutureExt, Stream, StreamExt, stream};
use http::{HeaderMap, HeaderValue, Method, Request, Response, StatusCode, header};
use http_body::Frame;
use http_body_util::{BodyExt, StreamBody};
use tokio::time::timeout;
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Code, Status, body::Body};

use super::activity::{Labels, PROGRESS_BYTES};
use super::admission::SMALL_BYTES;
use super::call::{Arrival, Call};
use super::compression::{self, Compression};
use super::methods::{Handler, METHODS, Streaming, Unary};
use super::{error::CallError, framing, intake::Intake, outbox::Outbox, state::State};
use super::{roster::Peer, shortage};
use crate::workers::Panicked;

/// A refused request is read until it is silent this long, or for ten times as long in all.
const DISCARD_PATIENCE: Duration = Duration::from_secs(1);

/// The answer to a request that is not gRPC at all, which a status would pass off as a success.
pub(crate) fn refuse_unless_grpc<B>(request: &Request<B>) -> Option<Response<Body>> {
    let content_type = request.headers().get(header::CONTENT_TYPE).map(HeaderValue::as_bytes);
    let media_type = content_type.and_then(|value| value.split(|&byte| byte == b';').next());
    let is = |name: &str| {
        media_type.is_some_and(|found| found.trim_ascii().eq_ignore_ascii_case(name.as_bytes()))
    };
    let response = if request.method() != Method::POST {
        Response::builder().status(StatusCode::METHOD_NOT_ALLOWED).header(header::ALLOW, "POST")
    } else if !(is("application/grpc") || is("application/grpc+proto")) {
        Response::builder().status(StatusCode::UNSUPPORTED_MEDIA_TYPE)
    } else {
        return None;
    };
    let advice = "this is a gRPC service: POST application/grpc over HTTP/2, as grpcurl does\n";
    response.header(header::CONTENT_TYPE, "text/plain").body(Body::new(advice.to_owned())).ok()
}

pub(super) fn refuse_unauthenticated(state: &State, request: Request<Body>) -> Response<Body> {
    let known = METHODS.iter().find(|(method, _)| *method == method_name(&request));
    let method = known.map_or("other", |&(method, _)| method);
    state.metrics.count_status(method, Code::Unauthenticated);
    let peer = request.extensions().get::<Peer>().and_then(|peer| peer.address);
    let Labels { request_id, traceparent } = Labels::of(request.headers());
    let peer = peer.map(tracing::field::display);
    tracing::debug!(method, peer, request_id, traceparent, "refused a call without a valid token");
    tokio::spawn(discard(request.into_body()));
    refuse(CallError::Unauthenticated)
}

fn method_name(request: &Request<Body>) -> &str {
    request.uri().path().splitn(3, '/').last().unwrap_or_default()
}

pub(super) fn begin(
    state: &Arc<State>,
    request: Request<Body>,
) -> BoxFuture<'static, Response<Body>> {
    if let Some(refusal) = refuse_unless_grpc(&request) {
        return Box::pin(discard(request.into_body()).map(|_| refusal));
    }
    let name = method_name(&request);
    let Some(&(method, handler)) = METHODS.iter().find(|(method, _)| *method == name) else {
        let known = Vec::from_iter(METHODS.iter().map(|&(method, _)| method)).join(", ");
        let error = CallError::UnknownMethod { name: format!("{name:.40}"), known };
        return Box::pin(discard(request.into_body()).map(|_| refuse(error)));
    };
    let request = tonic::Request::from_http(request);
    let address = request.remote_addr();
    let (metadata, mut extensions, body) = request.into_parts();
    let headers = metadata.into_headers();
    let arrival = extensions.remove().unwrap_or_else(Arrival::now);
    let peer = extensions.remove().unwrap_or(Peer { address, close: None });
    let call = Call::new(state.clone(), method, &headers, peer, arrival);
    let intake = Intake::new(call.clone(), &headers, body);
    match handler {
        Handler::Unary(handler) => Box::pin(unary(handler, call, intake)),
        Handler::Streaming(handler) => Box::pin(ready(streaming(handler, call, intake))),
    }
}

async fn unary(handler: Unary, call: Arc<Call>, mut intake: Intake) -> Response<Body> {
    let handle = async {
        call.admit()?;
        let request = match intake.only().await? {
            (request, None) => request,
            (request, Some(compression)) => {
                call.lane.spawn(decompress(request, compression, call.state.clone())).await??
            }
        };
        handler(&call, request).await
    };
    match call.supervise(handle).await {
        Ok(message) => respond(&call, stream::iter([call.hand_over(message, ())]), ready(Ok(()))),
        Err(error) => {
            tokio::select! {
                biased;
                _ = call.time_up() => {}
                _ = discard(intake.into_body()) => {}
            }
            refuse(error)
        }
    }
}

/// The size is known only afterwards. If there is no room for it, the result is thrown away
/// and made again when there is, so that only reserved bytes outlast a turn.
async fn decompress(
    request: Bytes,
    compression: Compression,
    state: Arc<State>,
) -> Result<Bytes, CallError> {
    let expand =
        async || state.limits.decompress(compression, &request).await.map(|(bytes, _)| bytes);
    let mut bytes = expand().await?;
    bytes.shrink_to_fit();
    if bytes.len() <= SMALL_BYTES {
        let charge = state.small_requests.charge(bytes.len());
        return Ok(framing::guarded(bytes, charge));
    }
    let reservation = state.decompressed.reserve(bytes.len());
    if !reservation.is_granted() {
        drop(bytes);
        reservation.granted().await;
        bytes = expand().await?;
        bytes.shrink_to_fit();
    }
    Ok(framing::guarded(bytes, reservation))
}

/// The handler gets a task of its own, because a response is not polled while the client is
/// not reading.
fn streaming(handler: Streaming, call: Arc<Call>, mut intake: Intake) -> Response<Body> {
    if let Err(error) = call.admit() {
        call.record(Err(&error));
        tokio::spawn(discard(intake.into_body()));
        return refuse(error);
    }
    let (outbox, data) = Outbox::new(call.clone());
    let (own, state, peer) = (call.clone(), call.state.clone(), call.activity.peer.clone());
    let task = tokio::spawn(async move {
        let result = own.supervise(handler(&own, &mut intake, outbox)).await;
        if result.is_err() {
            let rest = discard(intake.into_body());
            tokio::spawn(async move {
                // This is how it shows that h2 closed the connection for what its frames cost.
                if rest.await.is_some_and(|status| status.code() == Code::ResourceExhausted) {
                    shortage::close(&state, &peer);
                }
            });
        }
        result
    });
    respond(&call, ReceiverStream::new(data), async { task.await.map_err(|_| Panicked)? })
}

/// Reads an unwanted request to its end, within a bound, and returns any error that ended it. A
/// proxy such as HAProxy turns an answer that comes sooner into CANCELLED.
async fn discard(mut body: Body) -> Option<Status> {
    let read = async {
        loop {
            if let Err(status) = timeout(DISCARD_PATIENCE, body.frame()).await.ok()?? {
                return Some(status);
            }
        }
    };
    timeout(10 * DISCARD_PATIENCE, read).await.ok()?
}

/// A status with no headers before it, which is the kind that clients' retry policies may retry.
fn refuse(error: CallError) -> Response<Body> {
    with_encodings(Status::from(error).into_http())
}

/// Headers at once, then `data`, then the status that `end` gives.
fn respond(
    call: &Call,
    data: impl Stream<Item = Bytes> + Send + 'static,
    end: impl Future<Output = Result<(), CallError>> + Send + 'static,
) -> Response<Body> {
    let trailers = async {
        let mut trailers = HeaderMap::new();
        end.await.map_or_else(Status::from, |()| Status::ok("")).add_header(&mut trailers)?;
        Ok::<_, Status>(Frame::trailers(trailers))
    };
    // The transport asks for a slice only when it has room, which shows that the client is reading.
    let slices = data.flat_map(|mut block| {
        stream::iter(std::iter::from_fn(move || match block.len() {
            0 => None,
            1..=PROGRESS_BYTES => Some(std::mem::take(&mut block)),
            _ => Some(block.split_to(PROGRESS_BYTES)),
        }))
    });
    let activity = call.activity.clone();
    let frames =
        slices.inspect(move |_| activity.answers_moved()).map(|data| Ok(Frame::data(data)));
    let frames = frames.chain(stream::once(trailers));
    let mut response = Response::new(Body::new(StreamBody::new(frames)));
    response.headers_mut().insert(header::CONTENT_TYPE, tonic::metadata::GRPC_CONTENT_TYPE);
    with_encodings(response)
}

fn with_encodings(mut response: Response<Body>) -> Response<Body> {
    let accepted = HeaderValue::from_static(compression::ACCEPTED);
    response.headers_mut().insert("grpc-accept-encoding", accepted);
    response
}
