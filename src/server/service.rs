//! `ladders.v1.Solver` as tonic's router sees it: from HTTP requests to handlers, and back.

use std::convert::Infallible;
use std::sync::Arc;
use std::task::{Context, Poll};

use bytes::Bytes;
use futures_util::future::{BoxFuture, ready};
use futures_util::{Stream, StreamExt, stream};
use http::{HeaderMap, HeaderValue, Request, Response};
use http_body::Frame;
use http_body_util::StreamBody;
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Status, body::Body, server::NamedService};

use super::call::{Call, Method};
use super::{
    Shared, compression, failure::Failure, intake::Intake, outbox::Outbox, stream::solve_stream,
    unary,
};
use crate::workers::Panicked;

#[derive(Clone)]
pub(super) struct SolverService(pub(super) Arc<Shared>);

impl NamedService for SolverService {
    const NAME: &str = "ladders.v1.Solver";
}

impl tower::Service<Request<Body>> for SolverService {
    type Response = Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Response<Body>, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<Body>) -> Self::Future {
        let name = request.uri().path().splitn(3, '/').last().unwrap_or_default();
        // Opened now, so that its deadline falls before that of tonic's own timer, which would
        // report CANCELLED.
        let call = match Method::ALL.into_iter().find(|method| method.name() == name) {
            Some(method) => Ok((method, Call::new(self.0.clone(), method, request.headers()))),
            None => Err(Failure::UnknownMethod(format!("{name:.40}"))),
        };
        Box::pin(async move {
            let response = match call {
                Ok((method, call)) => handle(method, &call, request)
                    .await
                    .inspect_err(|failure| call.end_with(failure.code())),
                Err(failure) => Err(failure),
            };
            // A failure with no headers before it is one that clients' retry policies may retry.
            let mut response = response.unwrap_or_else(|failure| Status::from(failure).into_http());
            response
                .headers_mut()
                .insert("grpc-accept-encoding", HeaderValue::from_static(compression::ACCEPTED));
            Ok(response)
        })
    }
}

async fn handle(
    method: Method,
    call: &Arc<Call>,
    request: Request<Body>,
) -> Result<Response<Body>, Failure> {
    call.admit()?;
    let intake = Intake::new(call.shared.clone(), request)?;
    let message = match method {
        Method::Solve => call.supervise(unary::solve(call, intake)).await?,
        Method::SolveBatch => call.supervise(unary::solve_batch(call, intake)).await?,
        Method::SolveStream => {
            let (call, (outbox, data)) = (call.clone(), Outbox::new(call.clone()));
            let task =
                tokio::spawn(
                    async move { call.supervise(solve_stream(&call, intake, outbox)).await },
                );
            return Ok(respond(ReceiverStream::new(data), async {
                task.await.map_err(|_| Panicked)?
            }));
        }
    };
    Ok(respond(stream::iter([call.hand_over(message, ())]), ready(Ok(()))))
}

/// Headers at once, then `data`, then the status that `end` gives.
fn respond(
    data: impl Stream<Item = Bytes> + Send + 'static,
    end: impl Future<Output = Result<(), Failure>> + Send + 'static,
) -> Response<Body> {
    let trailers = async {
        let mut trailers = HeaderMap::new();
        end.await.map_or_else(Status::from, |()| Status::ok("")).add_header(&mut trailers)?;
        Ok::<_, Status>(Frame::trailers(trailers))
    };
    let frames = data.map(|data| Ok(Frame::data(data))).chain(stream::once(trailers));
    let mut response = Response::new(Body::new(StreamBody::new(frames)));
    response.headers_mut().insert(http::header::CONTENT_TYPE, tonic::metadata::GRPC_CONTENT_TYPE);
    response
}

#[cfg(test)]
mod tests {
    use tokio_stream::StreamExt;
    use tonic::Code;

    use crate::proto::{Board, BoardBatch, Track, board::Layout, solver_client::SolverClient};
    use crate::server::{Config, Server};

    /// In test builds, the engine panics on the id "panic".
    #[tokio::test]
    async fn a_panic_fails_its_call_and_no_other() {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let server =
            Server::new(Config { workers: 1.try_into().unwrap(), ..Config::default() }).unwrap();
        tokio::spawn(server.serve(listener, std::future::pending()));
        let mut client = SolverClient::connect(url).await.unwrap();

        // A small board is solved on the I/O thread, and a large one on the worker.
        for squares in [9, 1_000_000] {
            let board = |id: &str| Board {
                id: id.into(),
                layout: Some(Layout::Track(Track { squares, jumps: vec![] })),
                ..Board::default()
            };
            let boards = ["before", "panic", "after"].map(board);
            assert_eq!(client.solve(board("panic")).await.unwrap_err().code(), Code::Internal);
            let batch = BoardBatch { boards: boards.to_vec() };
            assert_eq!(client.solve_batch(batch).await.unwrap_err().code(), Code::Internal);

            let stream = client.solve_stream(tokio_stream::iter(boards)).await.unwrap();
            let mut replies: Vec<_> = stream.into_inner().collect().await;
            assert_eq!(replies.pop().unwrap().unwrap_err().code(), Code::Internal);
            assert!(replies.into_iter().all(|reply| reply.unwrap().id == "before"));

            assert_eq!(client.solve(board("next")).await.unwrap().into_inner().id, "next");
        }
    }
}
