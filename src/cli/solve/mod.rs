//! `ladders solve`. A thread cuts the input into chunks of records. Each chunk is one job on the
//! workers, and this thread prints the chunks in order.

mod chunk;
mod csv;
mod printer;
mod remote;
mod render;

use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::pin::{Pin, pin};

use clap::Args;
use futures_util::{FutureExt, StreamExt, stream::Peekable};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;

use super::{Error, Exit, question::QuestionFlags, reading::ReadingFlags, runtime};
use crate::client::CALL_BOARDS;
use crate::engine::Workspace;
use crate::input::Records;
use crate::workers::{Panicked, Pipeline, Pool};
use chunk::{Output, TextChunk};
use printer::Printer;
use render::{Format, Style};

/// Output that may wait for earlier boards before later ones are held back.
const OUTPUT_BYTES: usize = 64 << 20;
/// Reads of the input that may wait for a worker.
const READS_AHEAD: usize = 32;
/// A call takes the reads that are waiting, up to about this much text.
const CALL_TEXT_BYTES: usize = 2 << 20;

#[derive(Args)]
pub(super) struct Flags {
    /// JSON, pasted matrices, tables or lists of jumps, which may end in .gz or .zst [default: standard input]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// What to write for each board
    #[arg(long, value_name = "FORMAT", default_value = "json")]
    output: Format,
    /// Threads that parse and solve [default: one per core]
    #[arg(long, value_name = "N")]
    workers: Option<NonZeroUsize>,
    #[command(flatten)]
    question: QuestionFlags,
    #[command(flatten)]
    reading: ReadingFlags,
    #[command(flatten)]
    remote: remote::Flags,
}

pub(super) fn run(flags: Flags) -> Result<Exit, Error> {
    let workers = flags.workers.unwrap_or_else(Pool::one_per_core);
    let pool =
        Pool::new(workers, Workspace::release).map_err(Error::cannot("start the workers"))?;
    let Flags { files, output: format, question, reading, remote, .. } = flags;
    let (client, server) = remote.client()?.unzip();
    let is_typed = files.is_empty() && std::io::stdin().is_terminal();
    let style = Style { format, question };
    let mut printer = Printer::new(style, is_typed);
    printer.print(style.header())?;

    let (reads, to_solve) = mpsc::channel(READS_AHEAD);
    let read = move || {
        reading
            .read_apart(files, question.rules, &mut |records| reads.blocking_send(records).is_ok())
    };
    let reader =
        std::thread::Builder::new().spawn(read).map_err(Error::cannot("start the reader"))?;

    // Printing blocks this thread. The connections have another, so they still answer pings.
    runtime(1)?.block_on(async {
        let series = client.map(|client| client.series());
        let mut pipeline = Pipeline::new(pool.lane());
        if let Some(series) = &series {
            pipeline.set_depth(series.calls_ahead);
        }
        let mut reads = pin!(ReceiverStream::new(to_solve).peekable());
        // A pipeline that wants no more is not empty, so both branches give out only when the
        // input has ended and all is printed.
        loop {
            tokio::select! {
                biased;
                Some(mut records) = reads.next(), if pipeline.wants_more() => {
                    if series.is_some() {
                        join_waiting(&mut records, reads.as_mut());
                    }
                    pipeline.push(TextChunk { records, style, series: series.clone() });
                }
                Some(done) = pipeline.next(OUTPUT_BYTES) => match done?.turn.output {
                    Output::Solved(lines) => printer.print(lines)?,
                    Output::Called(places, answers) => {
                        printer.print_as_answered(places, answers, server.as_deref().unwrap_or_default()).await?;
                    }
                },
                else => return Ok::<_, Error>(()),
            }
        }
    })?;
    // An error in reading follows the boards before it.
    reader.join().map_err(|_| Panicked)??;
    Ok(printer.exit())
}

/// A pipe gives little at a time, and a call for each read would be slow from far away.
fn join_waiting(records: &mut Records, mut reads: Pin<&mut Peekable<ReceiverStream<Records>>>) {
    while records.text_bytes() < CALL_TEXT_BYTES {
        let fits = |more: &Records| {
            records.is_from_same_file(more) && records.len() + more.len() <= CALL_BOARDS
        };
        let Some(Some(more)) = reads.as_mut().next_if(fits).now_or_never() else { return };
        records.append(more);
    }
}
