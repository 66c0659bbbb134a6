//! `ladders solve`. A thread cuts the input into chunks of records. Each chunk is one job on the
//! workers, and this thread prints the chunks in order.

mod chunk;
mod csv;
mod printer;
mod remote;
mod render;

use std::io::{self, IsTerminal};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::pin::pin;

use clap::Args;
use futures_util::{Stream, StreamExt, stream};
use tokio::sync::mpsc;

use super::destination::Destination;
use super::{Error, Exit, question::QuestionFlags, reading::ReadingFlags, runtime, signals};
use crate::client::Client;
use crate::engine::Workspace;
use crate::input::Records;
use crate::workers::{Chunk, Panicked, Pipeline, Pool};
use chunk::{ToSend, ToSolve};
use csv::FormulaIds;
use printer::Printer;
use render::{Format, Style};

/// Output that may wait for earlier boards before later ones are held back.
const OUTPUT_BYTES: usize = 64 << 20;
/// Reads of the input that may wait for a worker.
const READS_AHEAD: usize = 32;
/// Chunks that may wait for a server's answers. A pipe's chunks are small, so a long link needs many.
const CHUNKS_IN_FLIGHT: usize = 512;

#[derive(Args)]
pub(super) struct Flags {
    /// JSON, pasted matrices, tables or lists of jumps, which may end in .gz or .zst [default: standard input]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// What to write for each board
    #[arg(long, value_name = "FORMAT", default_value = "json")]
    output: Format,
    /// Write the whole result to this file, or else leave the file alone [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output_file: Option<PathBuf>,
    /// What --output csv does with an id that a spreadsheet would run [default: stop]
    #[arg(long, value_name = "WAY")]
    formula_ids: Option<FormulaIds>,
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
    // Printing blocks this thread. The connections have another, so they still answer pings.
    runtime(1)?.block_on(async {
        if flags.output_file.is_none() {
            return solve(flags).await;
        }
        // Dropping the run removes its unfinished file.
        let mut next_signal = signals::signals().map_err(Error::cannot("watch for signals"))?;
        tokio::select! {
            exit = solve(flags) => exit,
            signal = next_signal() => Err(Error::Interrupted(signal)),
        }
    })
}

async fn solve(flags: Flags) -> Result<Exit, Error> {
    let Flags { files, output, output_file, formula_ids, workers, question, reading, remote } =
        flags;
    let pool = Pool::new(workers.unwrap_or_else(Pool::one_per_core), Workspace::release)
        .map_err(Error::cannot("start the workers"))?;
    let server = remote.client()?;
    let is_typed = files.is_empty() && io::stdin().is_terminal();
    let style = Style { format: output, formula_ids, question };
    let mut printer = Printer::new(Destination::open(output_file, &files)?, is_typed);
    printer.print(style.header())?;

    let (sender, reads) = mpsc::channel(READS_AHEAD);
    let read = move || {
        reading
            .read_apart(files, question.rules, &mut |records| sender.blocking_send(records).is_ok())
    };
    let reader =
        std::thread::Builder::new().spawn(read).map_err(Error::cannot("start the reader"))?;

    if let Some((client, name)) = server {
        let chunks = outputs(&pool, reads, move |records| ToSend(records, style));
        print_served(chunks, (&client, &name), style, &mut printer).await?;
    } else {
        let mut chunks = pin!(outputs(&pool, reads, move |records| ToSolve(records, style)));
        while let Some(lines) = chunks.next().await {
            printer.print(lines?)?;
        }
    }
    // An error in reading follows the boards before it.
    reader.join().map_err(|_| Panicked)??;
    printer.finish()
}

/// What the workers make of each read, in order.
fn outputs<C: Chunk, F: Fn(Records) -> C + Copy>(
    pool: &Pool,
    reads: mpsc::Receiver<Records>,
    chunk: F,
) -> impl Stream<Item = Result<C::Output, Panicked>> + use<C, F> {
    stream::unfold(
        (Pipeline::new(pool.lane()), reads),
        move |(mut pipeline, mut reads)| async move {
            // A pipeline that wants no more is not empty, so both branches give out only at the end.
            let done = loop {
                tokio::select! {
                    biased;
                    Some(records) = reads.recv(), if pipeline.wants_more() => pipeline.push(chunk(records)),
                    Some(done) = pipeline.next(OUTPUT_BYTES) => break done,
                    else => return None,
                }
            };
            Some((done.map(|done| done.turn.output), (pipeline, reads)))
        },
    )
}

/// Each chunk's boards go to the client, while its places wait here for their answers.
async fn print_served(
    chunks: impl Stream<Item = Result<<ToSend as Chunk>::Output, Panicked>> + Send + 'static,
    (client, server): (&Client, &str),
    style: Style,
    printer: &mut Printer,
) -> Result<(), Error> {
    let (sender, mut waiting) = mpsc::channel(CHUNKS_IN_FLIGHT);
    let boards = chunks.flat_map(move |chunk| {
        let (sender, (places, boards)) = (sender.clone(), chunk.ok().unzip());
        // If the receiver is gone, this stream is about to be dropped.
        let queued = async move { sender.send(places.ok_or(Panicked)).await.ok().and(boards) };
        stream::once(queued).flat_map(|boards| stream::iter(boards.unwrap_or_default()))
    });
    let (mut answers, mut solutions) = (client.solve_encoded(boards), Vec::new().into_iter());
    while let Some(mut places) = waiting.recv().await.transpose()? {
        printer.print(places.render(&mut solutions, style))?;
        while !places.lines.is_empty() {
            let more = answers.next().await.ok_or(Panicked)?.map_err(|status| Error::Call {
                server: server.into(),
                answered: printer.boards(),
                status: Box::new(status),
            })?;
            solutions = more.into_iter();
            printer.print(places.render(&mut solutions, style))?;
        }
    }
    // A panic in the client's task also closes the channel, and must not pass for the end.
    if answers.next().await.is_some() { Err(Panicked.into()) } else { Ok(()) }
}
