//! A client whose stream survives the server being restarted, drained or killed.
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

use std::collections::VecDeque;
use std::error::Error;
use std::pin::{Pin, pin};
use std::time::Duration;

use futures_util::{FutureExt, Stream, StreamExt, TryFutureExt};
use prost::Message;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep};
use tokio_stream::wrappers::ReceiverStream;
use tonic::transport::{Channel, Endpoint};
use tonic::{Code, Response, Status};

use crate::proto::{self, Board, Solution, solver_client::SolverClient};
use crate::wire::Answer;

/// Unanswered boards are kept for resending, up to this many or this many encoded bytes.
const WINDOW_BOARDS: usize = 16_384;
const WINDOW_BYTES: usize = 4 << 20;
/// Boards or solutions that pass between tasks at once.
const HAND_OVER: usize = 256;
const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const KEEPALIVE: Duration = Duration::from_secs(10);

/// Calls `SolveStream` and resumes it. For the other methods, use the generated
/// [`SolverClient`].
#[derive(Clone, Debug)]
pub struct Client {
    endpoint: Endpoint,
    retry_for: Duration,
}

impl Client {
    pub(crate) const RETRY_FOR: Duration = Duration::from_secs(20);

    /// A client of `endpoint`, which carries any TLS settings. Its connect timeout, keepalive
    /// and connection window are set here. Nothing connects until there is a board to send.
    pub fn new(endpoint: Endpoint) -> Self {
        let endpoint = endpoint
            .connect_timeout(CONNECT_TIMEOUT)
            .http2_keep_alive_interval(KEEPALIVE)
            .keep_alive_timeout(KEEPALIVE)
            // h2 drops a connection whose small unread frames add up to half this window.
            .initial_connection_window_size((1 << 31) - 1);
        Self { endpoint, retry_for: Self::RETRY_FOR }
    }

    /// How long to go on reconnecting without getting an answer; 20 seconds by default.
    #[must_use]
    pub fn retry_for(self, retry_for: Duration) -> Self {
        Self { retry_for, ..self }
    }

    /// One solution for each board, in order, or else an error that ends the stream.
    ///
    /// After `UNAVAILABLE` or a broken connection, it reconnects with backoff and resends the
    /// boards that are unanswered. A board past the server's message size gets
    /// `CODE_TOO_LARGE`, like any other bad board. Dropping the stream cancels the call.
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
        let (sender, receiver) = mpsc::channel(HAND_OVER);
        let mut session = Session {
            client: self.clone(),
            boards: Some(Box::pin(boards)),
            unanswered: VecDeque::new(),
            unanswered_bytes: 0,
            solutions: sender.clone(),
            outage: None,
        };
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

struct Session {
    client: Client,
    /// `None` once it has ended.
    boards: Option<Pin<Box<dyn Stream<Item = Board> + Send>>>,
    /// Each with its encoded size.
    unanswered: VecDeque<(Board, usize)>,
    unanswered_bytes: usize,
    solutions: mpsc::Sender<Solution>,
    /// When the first failure since the last answer came.
    outage: Option<Instant>,
}

impl Session {
    async fn run(&mut self) -> Result<(), Status> {
        let mut channel = self.client.endpoint.connect_lazy();
        loop {
            if self.unanswered.is_empty() {
                self.outage = None;
                let board = next_board(&mut self.boards).await;
                if !self.accept(board) {
                    return Ok(());
                }
            }
            let Err(status) = self.call(channel.clone()).await else {
                return Ok(());
            };
            match blamed_board(&status) {
                Some(error) if !self.unanswered.is_empty() => {
                    self.deliver(Answer::refusal(&self.unanswered[0].0.id, error).into()).await;
                }
                _ if is_transient(&status) => {
                    self.back_off(status).await?;
                    // A new connection, which a load balancer can send to another replica.
                    channel = self.client.endpoint.connect_lazy();
                }
                _ => return Err(status),
            }
        }
    }

    /// One call, which first resends what is unanswered. `Ok` means that all is answered.
    async fn call(&mut self, channel: Channel) -> Result<(), Status> {
        let (requests, receiver) = mpsc::channel(HAND_OVER);
        let mut requests = Some(requests);
        let mut client = SolverClient::new(channel);
        // A proxy may hold back the response's headers until it has a board, so send meanwhile.
        let response = client.solve_stream(ReceiverStream::new(receiver));
        let mut replies = pin!(response.map_ok(Response::into_inner).try_flatten_stream());
        let mut sent = 0;
        loop {
            let has_unsent = sent < self.unanswered.len();
            if self.boards.is_none() && !has_unsent {
                requests = None;
            }
            let has_room =
                self.unanswered.len() < WINDOW_BOARDS && self.unanswered_bytes < WINDOW_BYTES;
            tokio::select! {
                biased;
                Some(place) = async { requests.as_ref()?.reserve().await.ok() }, if has_unsent => {
                    place.send(self.unanswered[sent].0.clone());
                    sent += 1;
                }
                board = next_board(&mut self.boards), if has_room && self.boards.is_some() => drop(self.accept(board)),
                reply = replies.next() => match reply.transpose()? {
                    Some(_) if sent == 0 => return Err(Status::data_loss("the server sent more answers than it had boards")),
                    Some(solution) => {
                        sent -= 1;
                        self.deliver(solution).await;
                    }
                    None if self.boards.is_none() && self.unanswered.is_empty() => return Ok(()),
                    None => return Err(Status::unavailable("the stream ended before its last answer")),
                },
            }
        }
    }

    /// Returns whether there was a board.
    fn accept(&mut self, board: Option<Board>) -> bool {
        let Some(board) = board else {
            self.boards = None;
            return false;
        };
        let size = board.encoded_len();
        self.unanswered_bytes += size;
        self.unanswered.push_back((board, size));
        true
    }

    async fn deliver(&mut self, solution: Solution) {
        self.unanswered_bytes -= self.unanswered.pop_front().map_or(0, |(_, size)| size);
        self.outage = None;
        // If the receiver is gone, this task is about to be stopped.
        let _ = self.solutions.send(solution).await;
    }

    /// Pauses for about as long as the outage has lasted, or gives up with `status`.
    async fn back_off(&mut self, status: Status) -> Result<(), Status> {
        if self.unanswered.is_empty() {
            return Ok(());
        }
        if self.outage.is_none() {
            tracing::warn!("{}; retrying for up to {:?}", status.message(), self.client.retry_for);
        }
        let lasted = self.outage.get_or_insert_with(Instant::now).elapsed();
        if lasted >= self.client.retry_for {
            return Err(status);
        }
        // Jitter keeps the clients of one dead server from all returning at once.
        let pause = lasted.clamp(FIRST_PAUSE, LONGEST_PAUSE).mul_f64(0.5 + fastrand::f64() / 2.0);
        sleep(pause.min(self.client.retry_for - lasted)).await;
        Ok(())
    }
}

async fn next_board(boards: &mut Option<impl Stream<Item = Board> + Unpin>) -> Option<Board> {
    boards.as_mut()?.next().await
}

/// The error of a board whose size failed the call.
fn blamed_board(status: &Status) -> Option<proto::BoardError> {
    let details = tonic_types::Status::decode(status.details()).ok()?.details;
    let detail = details.iter().find(|detail| detail.type_url == proto::BOARD_ERROR_TYPE_URL)?;
    Message::decode(&*detail.value).ok()
}

/// tonic reports a broken connection under several codes. It has a source, where a status that
/// the server sent has none, or else it is a body that stopped short.
fn is_transient(status: &Status) -> bool {
    let causes = || std::iter::successors(status.source(), |&error| error.source());
    // How rustls reports a certificate that either side rejects.
    let is_rejection = |error: &(dyn Error + 'static)| {
        error
            .downcast_ref::<std::io::Error>()
            .is_some_and(|error| error.kind() == std::io::ErrorKind::InvalidData)
    };
    match status.code() {
        _ if status.source().is_some() => !causes().any(is_rejection),
        Code::Unavailable | Code::Unknown | Code::Cancelled => true,
        Code::Internal => status.message().contains("Unexpected EOF"),
        _ => false,
    }
}
