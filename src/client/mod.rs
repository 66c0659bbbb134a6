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

mod asked;
mod call;
mod diagnosis;
mod encode;
mod replicas;
mod series;

use std::time::Duration;

use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use tonic::metadata::{AsciiMetadataValue, MetadataMap, errors::InvalidMetadataValue};
use tonic::{Status, transport::Endpoint};

use crate::proto::{Board, Solution};
pub(crate) use encode::EncodedBoard;
pub(crate) use series::Answers;
use series::Series;

/// Calls `SolveStream` and resumes it. For the other methods, use the generated
/// [`SolverClient`](crate::proto::solver_client::SolverClient).
#[derive(Clone, Debug)]
pub struct Client {
    endpoints: Vec<Endpoint>,
    retry_for: Duration,
    metadata: MetadataMap,
}

impl Client {
    pub(crate) const RETRY_FOR: Duration = Duration::from_secs(20);

    /// A client of `endpoint`, which carries any TLS settings. Its connect timeout, keepalive
    /// and connection window are set here. Nothing connects until there is a board to send.
    pub fn new(endpoint: Endpoint) -> Self {
        let (endpoints, metadata) = (Vec::new(), MetadataMap::new());
        Self { endpoints, retry_for: Self::RETRY_FOR, metadata }.with_replica(endpoint)
    }

    /// Adds an address. Boards are spread over all that answer.
    #[must_use]
    pub fn with_replica(mut self, endpoint: Endpoint) -> Self {
        self.endpoints.push(endpoint);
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
        self.metadata.insert("authorization", value);
        Ok(self)
    }

    /// How long to go on reconnecting without getting an answer; 20 seconds by default.
    #[must_use]
    pub fn retry_for(self, retry_for: Duration) -> Self {
        Self { retry_for, ..self }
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
        self.solve_encoded(boards.map(EncodedBoard::new))
            .map_ok(|solutions| stream::iter(solutions).map(Ok))
            .try_flatten()
    }

    pub(crate) fn solve_encoded(
        &self,
        boards: impl Stream<Item = EncodedBoard> + Send + 'static,
    ) -> Answers {
        Series::new(&self.endpoints, self.retry_for, self.metadata.clone()).solve_all(boards)
    }
}
