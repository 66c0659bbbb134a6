//! A client whose stream spreads over replicas, and survives their being restarted, killed or frozen.
//!
//! ```no_run
//! use ladders::{client::Client, proto::Board};
//! use tokio_stream::StreamExt;
//!
//! # async fn run(boards: Vec<Board>) -> Result<(), Box<dyn std::error::Error>> {
//! let client = Client::new("http://127.0.0.1:50051".parse()?);
//! let mut solutions = client.solve_stream(tokio_stream::iter(boards));
//! while let Some(solution) = solutions.next().await {
//!     println!("{:?}", solution?.outcome);
//! }
//! # Ok(())
//! # }
//! ```

mod call;
mod diagnosis;
mod encode;
mod replicas;
mod session;

use std::time::Duration;

use bytes::Bytes;
use futures_util::{FutureExt, Stream, StreamExt, TryFutureExt, TryStreamExt, stream};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::metadata::{AsciiMetadataValue, MetadataMap, errors::InvalidMetadataValue};
use tonic::{Status, transport::Endpoint};

use crate::proto::{Board, Solution};
pub(crate) use encode::encode_board;
use replicas::CONNECT_TIMEOUT;
use session::{Session, Settings};

/// A server answers pings however busy its workers are, so only a frozen one misses them.
const PING_AFTER: Duration = Duration::from_secs(3);
const PING_TIMEOUT: Duration = Duration::from_secs(5);
/// Boards that are ready are taken together, up to this many.
const BOARDS_AT_ONCE: usize = 32;

/// Calls `SolveStream` and resumes it. For the other methods, use the generated
/// [`SolverClient`](crate::proto::solver_client::SolverClient).
#[derive(Clone, Debug)]
pub struct Client(Settings);

impl Client {
    pub(crate) const RETRY_FOR: Duration = Duration::from_secs(20);

    /// A client of `endpoint`, which carries any TLS settings. Its connect timeout, keepalive
    /// and connection window are set here. Nothing connects until there is a board to send.
    pub fn new(endpoint: Endpoint) -> Self {
        let (endpoints, metadata) = (Vec::new(), MetadataMap::new());
        Self(Settings { endpoints, retry_for: Self::RETRY_FOR, metadata }).with_replica(endpoint)
    }

    /// Adds an address. Boards are spread over all that answer.
    #[must_use]
    pub fn with_replica(mut self, endpoint: Endpoint) -> Self {
        let endpoint = endpoint
            .connect_timeout(CONNECT_TIMEOUT)
            .http2_keep_alive_interval(PING_AFTER)
            .keep_alive_timeout(PING_TIMEOUT)
            // h2 drops a connection whose small unread frames add up to half this window.
            .initial_connection_window_size((1 << 31) - 1);
        self.0.endpoints.push(endpoint);
        self
    }

    /// Sends `authorization: Bearer TOKEN` with every call. A refusal of it is not retried.
    ///
    /// # Errors
    ///
    /// If the token has a character that a header cannot carry, such as a line break.
    pub fn with_token(mut self, token: &str) -> Result<Self, InvalidMetadataValue> {
        let mut value = AsciiMetadataValue::try_from(format!("Bearer {token}"))?;
        // This keeps it out of `Debug` output.
        value.set_sensitive(true);
        self.0.metadata.insert("authorization", value);
        Ok(self)
    }

    /// How long to go on reconnecting without getting an answer; 20 seconds by default.
    #[must_use]
    pub fn retry_for(self, retry_for: Duration) -> Self {
        Self(Settings { retry_for, ..self.0 })
    }

    /// One solution for each board, in order, or else an error that ends the stream.
    ///
    /// The boards travel in a series of calls. After `UNAVAILABLE` or a broken connection, it
    /// reconnects with backoff and resends those that are unanswered. A board past the server's
    /// message size gets `CODE_TOO_LARGE`, like any other bad board. Dropping the stream cancels
    /// the calls.
    ///
    /// # Panics
    ///
    /// If called outside a Tokio runtime.
    pub fn solve_stream<B>(
        &self,
        boards: B,
    ) -> impl Stream<Item = Result<Solution, Status>> + Send + Unpin + use<B>
    where
        B: Stream<Item = Board> + Send + 'static,
    {
        let encoded = boards.map(|board| {
            let mut bytes = Vec::new();
            encode_board(board, &mut bytes);
            Bytes::from(bytes)
        });
        self.solve_encoded(encoded.ready_chunks(BOARDS_AT_ONCE))
            .map_ok(|solutions| stream::iter(solutions).map(Ok))
            .try_flatten()
    }

    /// The same, some boards and some solutions at a time.
    pub(crate) fn solve_encoded<B>(
        &self,
        boards: B,
    ) -> impl Stream<Item = Result<Vec<Solution>, Status>> + Send + Unpin + use<B>
    where
        B: Stream<Item = Vec<Bytes>> + Send + 'static,
    {
        let (sender, receiver) = mpsc::channel(4);
        let session = Session::new(&self.0, boards.boxed(), sender.clone());
        let task = tokio::spawn(async move {
            tokio::select! {
                result = session.run() => result,
                () = sender.closed() => Ok(()),
            }
        });
        // Also reports a panic in `boards`, which must not pass for the end of the input.
        let end = task.map_err(|error| Status::from_error(error.into())).into_stream();
        let failure = end.filter_map(|end| std::future::ready(end.flatten().err().map(Err)));
        ReceiverStream::new(receiver).map(Ok).chain(failure)
    }
}
