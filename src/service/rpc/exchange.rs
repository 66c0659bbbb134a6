//! From an HTTP request to its method's handler, and from the outcome to an HTTP response.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{BoxFuture, ready};
use futures_util::{FutureExt, StreamExt, stream};
use http::{HeaderMap, HeaderValue, Method, Request, Response, StatusCode, header};
use http_body::Frame;
use http_body_util::{BodyExt, StreamBody};
use tokio::time::timeout;
use tonic::{Code, Status, body::Body};

use super::call::{Arrival, Call};
use super::handler::{Handler, Methods, Streaming, Unary, UnaryResponse};
use crate::service::overload::{self, Peer};
use crate::service::transfer::{ACCEPTED_ENCODINGS, Intake, Outbox, PIECE_BYTES};
use crate::service::{error::CallError, state::State};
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

#[cfg(feature = "server")]
pub(in crate::service) fn refuse_unauthenticated(
    state: &State,
    methods: Methods,
    request: Request<Body>,
) -> Response<Body> {
    let known = methods.iter().find(|(method, _)| *method == method_name(&request));
    let method = known.map_or("other", |&(method, _)| method);
    state.metrics.count_status(method, Code::Unauthenticated);
    let peer = request.extensions().get::<Arc<Peer>>().and_then(|peer| peer.address);
    let overload::Labels { request_id, traceparent } = overload::Labels::of(request.headers());
    let peer = peer.map(tracing::field::display);
    tracing::debug!(method, peer, request_id, traceparent, "refused a call without a valid token");
    tokio::spawn(discard(request.into_body()));
    refuse(CallError::Unauthenticated)
}

fn method_name(request: &Request<Body>) -> &str {
    request.uri().path().splitn(3, '/').last().unwrap_or_default()
}

pub(in crate::service) fn begin(
    state: &Arc<State>,
    methods: Methods,
    request: Request<Body>,
) -> BoxFuture<'static, Response<Body>> {
    if let Some(refusal) = refuse_unless_grpc(&request) {
        return Box::pin(discard(request.into_body()).map(|_| refusal));
    }
    let name = method_name(&request);
    let Some(&(method, handler)) = methods.iter().find(|(method, _)| *method == name) else {
        let known = Vec::from_iter(methods.iter().map(|&(method, _)| method)).join(", ");
        let error = CallError::UnknownMethod { name: format!("{name:.40}"), known };
        return Box::pin(discard(request.into_body()).map(|_| refuse(error)));
    };
    let request = tonic::Request::from_http(request);
    let address = request.remote_addr();
    let (metadata, mut extensions, body) = request.into_parts();
    let headers = metadata.into_headers();
    let arrival = extensions.remove().unwrap_or_else(Arrival::now);
    let peer = extensions.remove().unwrap_or_else(|| Arc::new(Peer::new(address, None)));
    let call = Call::new(state.clone(), method, &headers, peer, arrival);
    let intake = Intake::new(call.account.clone(), call.lane.clone(), &headers, body);
    match handler {
        Handler::Unary(handler) => Box::pin(unary(handler, call, intake)),
        Handler::Streaming(handler) => Box::pin(ready(streaming(handler, call, intake))),
    }
}

/// A quick call's headers wait for its outcome, so that a failure can be a status alone. A slow
/// call's go ahead, because nginx takes a replica that sends none for frozen, whatever its pings.
async fn unary(handler: Unary, call: Arc<Call>, intake: Intake) -> Response<Body> {
    let outbox = Outbox::new(call.account.activity.clone());
    let mut answering = Box::pin(answer(handler, call.clone(), intake, outbox.clone()));
    let rest = match timeout(call.state.config.ping_interval(), &mut answering).await {
        Ok(Err(error)) => return refuse(error),
        Ok(Ok(())) if outbox.bytes() <= PIECE_BYTES => {
            outbox.close();
            return respond(call, outbox, ready(Ok(())));
        }
        Ok(Ok(())) => ready(Ok(())).boxed(),
        Err(_) => answering,
    };
    let (own_call, own_outbox) = (call.clone(), outbox.clone());
    let task = tokio::spawn(async { send_rest(own_call, own_outbox, rest.await).await });
    respond(call, outbox, async { task.await.map_err(|_| Panicked)? })
}

/// Puts a unary call's response in its outbox.
async fn answer(
    handler: Unary,
    call: Arc<Call>,
    mut intake: Intake,
    outbox: Arc<Outbox>,
) -> Result<(), CallError> {
    let handle = async {
        call.admit()?;
        let request = intake.only().await?;
        AssertUnwindSafe(handler(&call, request)).catch_unwind().await.map_err(|_| Panicked)?
    };
    match call.supervise(handle).await {
        Ok(UnaryResponse { message, reservation }) => {
            reservation.iter().for_each(|room| room.shrink(message.len()));
            outbox.push(message, reservation);
            Ok(())
        }
        Err(error) => {
            call.record(Err(&error));
            tokio::select! {
                biased;
                _ = call.time_up() => {}
                _ = discard(intake.into_body()) => {}
            }
            Err(error)
        }
    }
}

/// The handler gets a task of its own, because a response is not polled while the client is
/// not reading.
fn streaming(handler: Streaming, call: Arc<Call>, mut intake: Intake) -> Response<Body> {
    if let Err(error) = call.admit() {
        call.record(Err(&error));
        tokio::spawn(discard(intake.into_body()));
        return refuse(error);
    }
    let outbox = Outbox::new(call.account.activity.clone());
    let (own_call, own_outbox) = (call.clone(), outbox.clone());
    let task = tokio::spawn(async move {
        let (call, outbox) = (own_call, own_outbox);
        let handling = AssertUnwindSafe(handler(&call, &mut intake, &outbox)).catch_unwind();
        let result = call.supervise(async { handling.await.map_err(|_| Panicked)? }).await;
        if result.is_err() {
            let (rest, account) = (discard(intake.into_body()), call.account.clone());
            tokio::spawn(async move {
                // This is how it shows that h2 closed the connection for what its frames cost.
                if rest.await.is_some_and(|status| status.code() == Code::ResourceExhausted) {
                    overload::close(&account.capacity, &account.activity.peer);
                }
            });
        }
        send_rest(call, outbox, result).await
    });
    respond(call, outbox, async { task.await.map_err(|_| Panicked)? })
}

/// Waits until the transport has taken every answer. If the call is stopped first, they are freed.
async fn send_rest(
    call: Arc<Call>,
    outbox: Arc<Outbox>,
    mut result: Result<(), CallError>,
) -> Result<(), CallError> {
    outbox.close();
    while outbox.bytes() > 0 {
        tokio::select! {
            () = outbox.taken() => {}
            error = call.stopped() => {
                // No status can follow a message that is cut short. Closing the connection instead
                // makes every client report UNAVAILABLE.
                if !outbox.clear() && error.code() == Code::Unavailable {
                    overload::close(&call.account.capacity, &call.account.activity.peer);
                }
                result = Err(error);
                break;
            }
        }
    }
    // The trailers would record it too, but a client that never reads never gets to them.
    result.inspect_err(|error| call.record(Err(error)))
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

/// Headers at once, then the outbox's answers, then the status that `end` gives.
fn respond(
    call: Arc<Call>,
    outbox: Arc<Outbox>,
    end: impl Future<Output = Result<(), CallError>> + Send + 'static,
) -> Response<Body> {
    let data = outbox.pieces(call.clone()).map(|piece| Ok(Frame::data(piece)));
    // A cancel looks like a half-close on the request's side. Only this tells them apart.
    let stop_if_dropped = call.account.activity.stopped.clone().drop_guard();
    let trailers = async move {
        let (result, mut trailers) = (end.await, HeaderMap::new());
        call.record(result.as_ref().map(drop));
        stop_if_dropped.disarm();
        result.map_or_else(Status::from, |()| Status::ok("")).add_header(&mut trailers)?;
        Ok::<_, Status>(Frame::trailers(trailers))
    };
    let frames = data.chain(stream::once(trailers));
    let mut response = Response::new(Body::new(StreamBody::new(frames)));
    response.headers_mut().insert(header::CONTENT_TYPE, tonic::metadata::GRPC_CONTENT_TYPE);
    with_encodings(response)
}

fn with_encodings(mut response: Response<Body>) -> Response<Body> {
    let accepted = HeaderValue::from_static(ACCEPTED_ENCODINGS);
    response.headers_mut().insert("grpc-accept-encoding", accepted);
    response
}
