//! Solving on a server. Records that are not boards are answered here, in their place.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use futures_util::{FutureExt, Stream, StreamExt, stream};
use tokio::sync::mpsc;
use tonic::Status;
use tonic::transport::{Certificate, ClientTlsConfig, Endpoint};
use tracing_subscriber::{filter::Targets, layer::SubscriberExt, util::SubscriberInitExt};

use super::render::{Format, Lines};
use super::{Input, on_workers, printer::Printer};
use crate::cli::{Error, input::Records, question::QuestionFlags, read_file, read_identity};
use crate::client::Client;
use crate::proto::{Board, Solution};
use crate::wire::Answer;
use crate::workers::{Chunk, Pool, Turn};

/// Chunks that may be with the server while the first of them is awaited.
const CHUNKS_AHEAD: usize = 64;
const PRINT_AT_BYTES: usize = 64 << 10;

#[derive(Args)]
#[group(skip)]
#[command(next_help_heading = "Server")]
pub(super) struct Flags {
    /// Solve on this server, such as http://127.0.0.1:50051
    #[arg(long, value_name = "URL")]
    server: Option<String>,
    /// Give up after reconnecting for this long without an answer
    #[arg(long, value_name = "TIME", requires = "server", default_value_t = Client::RETRY_FOR.into())]
    retry_for: humantime::Duration,
    /// Trust this PEM authority, and not the system's
    #[arg(long, value_name = "FILE", requires = "server")]
    tls_ca: Option<PathBuf>,
    /// Present this PEM client certificate
    #[arg(long, value_name = "FILE", requires_all = ["server", "tls_key"])]
    tls_cert: Option<PathBuf>,
    /// The client certificate's PEM private key
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
}

impl Flags {
    pub(super) fn client(&self) -> Result<Option<Remote>, Error> {
        let Some(server) = &self.server else {
            return Ok(None);
        };
        let has_tls_flags = self.tls_ca.is_some() || self.tls_cert.is_some();
        let url = match server.split_once("://") {
            None => format!("{}://{server}", if has_tls_flags { "https" } else { "http" }),
            Some(("http", _)) if has_tls_flags => {
                return Err(Error::Usage(format!(
                    "{server} is plaintext; the TLS flags need an https:// URL"
                )));
            }
            Some(("http" | "https", _)) => server.clone(),
            Some(_) => String::new(),
        };
        let mut endpoint = Endpoint::from_shared(url.clone()).map_err(|_| {
            Error::Usage(format!(
                "{server} is not a server's URL; use one like http://127.0.0.1:50051"
            ))
        })?;
        if url.starts_with("https") {
            let mut tls = match &self.tls_ca {
                Some(path) => {
                    ClientTlsConfig::new().ca_certificate(Certificate::from_pem(read_file(path)?))
                }
                None => ClientTlsConfig::new().with_native_roots(),
            };
            if let Some(identity) =
                read_identity(self.tls_cert.as_deref(), self.tls_key.as_deref())?
            {
                tls = tls.identity(identity);
            }
            endpoint = endpoint.tls_config(tls)?;
        }
        Ok(Some(Remote { client: Client::new(endpoint).retry_for(self.retry_for.into()), url }))
    }
}

pub(super) struct Remote {
    client: Client,
    url: String,
}

/// Where each record of a chunk came from, and its solution if it never goes to the server.
struct Places {
    file: Arc<str>,
    lines: Vec<(u64, Option<Box<Solution>>)>,
}

impl Remote {
    pub(super) async fn solve(
        self,
        pool: &Pool,
        input: Input,
        question: QuestionFlags,
        format: Format,
        printer: &mut Printer,
    ) -> Result<(), Error> {
        // For the client's word that it is reconnecting.
        let notices = tracing_subscriber::fmt::layer()
            .with_writer(std::io::stderr)
            .without_time()
            .with_target(false)
            .with_ansi(false);
        tracing_subscriber::registry()
            .with(Targets::new().with_target("ladders", tracing::Level::WARN))
            .with(notices.log_internal_errors(false))
            .init();

        let (sender, mut places) = mpsc::channel(CHUNKS_AHEAD);
        let boards = on_workers(pool, input, move |records| Parsing { records, question }).then(
            move |parsed| {
                let sender = sender.clone();
                async move {
                    let (places, boards) = parsed.map_or_else(
                        |error| (Err(error), Vec::new()),
                        |(places, boards)| (Ok(places), boards),
                    );
                    // If printing has stopped, so will this.
                    let _ = sender.send(places).await;
                    stream::iter(boards)
                }
            },
        );
        let mut solutions = self.client.solve_stream(boards.flatten());
        while let Some(places) = places.recv().await {
            self.print(places?, &mut solutions, format, printer).await?;
        }
        // The client may have failed while no board was waiting for it.
        solutions.next().await.transpose().map(drop).map_err(|status| self.failure(status, printer))
    }

    async fn print(
        &self,
        places: Places,
        solutions: &mut (impl Stream<Item = Result<Solution, Status>> + Unpin),
        format: Format,
        printer: &mut Printer,
    ) -> Result<(), Error> {
        let mut lines = Lines::default();
        for (line, refused) in places.lines {
            let mut reply = refused
                .map(|solution| Some(Ok(*solution)))
                .or_else(|| solutions.next().now_or_never());
            if !matches!(reply, Some(Some(Ok(_)))) || lines.output.len() >= PRINT_AT_BYTES {
                printer.print(std::mem::take(&mut lines))?;
            }
            if reply.is_none() {
                reply = Some(solutions.next().await);
            }
            let reply =
                reply.flatten().unwrap_or_else(|| Err(Status::data_loss("an answer is missing")));
            lines.push(
                format,
                &reply.map_err(|status| self.failure(status, printer))?,
                &places.file,
                line,
            );
        }
        printer.print(lines)
    }

    fn failure(&self, status: Status, printer: &Printer) -> Error {
        Error::Call {
            server: self.url.clone(),
            answered: printer.boards(),
            status: Box::new(status),
        }
    }
}

struct Parsing {
    records: Records,
    question: QuestionFlags,
}

impl Chunk for Parsing {
    type Output = (Places, Vec<Board>);

    fn records(&self) -> usize {
        self.records.len()
    }

    /// Parsing is linear in the text, which is cut small already, so it all fits in one turn.
    fn run(&self, records: Range<usize>, _: &mut Turn<'_>) -> (usize, Self::Output) {
        let mut boards = Vec::with_capacity(records.len());
        let place = |index| {
            let refused = self
                .records
                .parse(index)
                .map(|board| boards.push(self.question.apply(board)))
                .err();
            (
                self.records.line(index),
                refused.map(|bad| Box::new(Answer::refusal(&bad.id, &bad.fault).into())),
            )
        };
        let lines: Vec<_> = records.map(place).collect();
        (lines.len(), (Places { file: self.records.file.clone(), lines }, boards))
    }

    fn size_of((_, boards): &Self::Output) -> usize {
        size_of_val(&**boards)
    }
}
