//! `ladders solve`: a thread splits the input, the workers parse it, and this thread prints.

mod local;
mod printer;
mod remote;
mod render;

use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;
use futures_util::{Stream, stream};
use tokio::sync::mpsc;

use super::{Error, Outcome, input::Records, question::QuestionFlags, read_records, runtime};
use crate::wire::Engine;
use crate::workers::{Budget, Chunk, Ordered, Pool};
use printer::Printer;
use render::Format;

/// Output that may wait for earlier boards before later ones are held back.
const OUTPUT_BYTES: usize = 64 << 20;

#[derive(Args)]
pub(super) struct Flags {
    /// JSON, pasted matrices or tables [default: standard input]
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
    remote: remote::Flags,
}

pub(super) fn run(flags: Flags) -> Result<Outcome, Error> {
    let workers = flags.workers.unwrap_or_else(Pool::one_per_core);
    let pool = Pool::new(workers, Engine::release).map_err(Error::cannot("start the workers"))?;
    let is_typed = flags.files.is_empty() && std::io::stdin().is_terminal();
    let mut printer = Printer::new(is_typed);
    let remote = flags.remote.client()?;

    let (sender, records) = mpsc::channel(2);
    let reader = move || {
        if let Err(error) =
            read_records(flags.files, &mut |records| sender.blocking_send(Ok(records)).is_ok())
        {
            let _ = sender.blocking_send(Err(error));
        }
    };
    let reader =
        std::thread::Builder::new().spawn(reader).map_err(Error::cannot("start the reader"))?;

    // Printing blocks this thread. The connection has another, so it still answers pings.
    runtime(1)?.block_on(async {
        match remote {
            None => local::solve(&pool, records, flags.question, flags.output, &mut printer).await,
            Some(remote) => {
                remote.solve(&pool, records, flags.question, flags.output, &mut printer).await
            }
        }
    })?;
    // A panic there would otherwise pass for the end of the input.
    reader.join().map_err(|_| crate::workers::Panicked)?;
    Ok(printer.outcome())
}

type Input = mpsc::Receiver<Result<Records, Error>>;

/// The outputs of the workers, in order. An error in reading follows the boards before it.
fn on_workers<C, F>(
    pool: &Pool,
    input: Input,
    to_chunk: F,
) -> impl Stream<Item = Result<C::Output, Error>> + Send + use<C, F>
where
    C: Chunk,
    F: Fn(Records) -> C + Send,
{
    let pipeline = Ordered::new(pool.lane(), Budget::new(OUTPUT_BYTES));
    stream::unfold(
        (pipeline, input, to_chunk, None),
        |(mut pipeline, mut input, to_chunk, mut failure)| async move {
            let item = loop {
                tokio::select! {
                    biased;
                    Some(done) = pipeline.next() => break done.map(|done| done.output).map_err(Error::from),
                    Some(records) = input.recv(), if pipeline.wants_more() => match records {
                        Ok(records) => pipeline.push(to_chunk(records)),
                        Err(error) => failure = Some(error),
                    },
                    else => break Err(failure.take()?),
                }
            };
            Some((item, (pipeline, input, to_chunk, failure)))
        },
    )
}
