//! `ladders solve`: a thread splits the input, the workers parse it, the workers or servers solve
//! it, and this thread prints.

mod local;
mod parsing;
mod printer;
mod remote;
mod render;

use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::pin::pin;
use std::sync::Arc;

use clap::Args;
use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use tokio_stream::wrappers::ReceiverStream;

use super::{Error, Outcome, question::QuestionFlags, reading::ReadingFlags, runtime};
use crate::engine::Engine;
use crate::proto::Board;
use crate::workers::{Budget, Chunk, Lane, Panicked, Pipeline, Pool};
use local::Solving;
use parsing::{Parsing, Places};
use printer::{Printer, Solutions};
use render::Format;

/// Output that may wait for earlier boards before later ones are held back.
const OUTPUT_BYTES: usize = 64 << 20;
/// How far parsing may run ahead of printing, by [`Places::weight`]. Distant servers need this much to stay busy.
const RECORDS_AHEAD: usize = 128 << 10;
const CHUNKS_AHEAD: usize = 1024;

#[derive(Args)]
pub(super) struct Flags {
    /// JSON, pasted matrices, tables or lists of jumps [default: standard input]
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

pub(super) fn run(flags: Flags) -> Result<Outcome, Error> {
    let workers = flags.workers.unwrap_or_else(Pool::one_per_core);
    let pool = Pool::new(workers, Engine::release).map_err(Error::cannot("start the workers"))?;
    let Some((client, server)) = flags.remote.client()? else {
        return solve(
            flags,
            &pool,
            |boards| boards,
            |boards| on_workers(pool.lane(), boards.map(Solving)).err_into().boxed(),
        );
    };
    let failure =
        move |status| Error::Call { server: server.clone(), answered: 0, status: Box::new(status) };
    solve(flags, &pool, remote::encode, |boards| {
        client.solve_encoded(boards).map_err(failure).boxed()
    })
}

/// `prepare` runs on the workers, and `solver` takes what it makes.
fn solve<T: Send + 'static>(
    flags: Flags,
    pool: &Pool,
    prepare: fn(Vec<Board>) -> Vec<T>,
    solver: impl FnOnce(ReceiverStream<Vec<T>>) -> Solutions,
) -> Result<Outcome, Error> {
    let is_typed = flags.files.is_empty() && std::io::stdin().is_terminal();
    let mut printer = Printer::new(flags.output, is_typed);

    let (texts, to_parse) = mpsc::channel(2);
    let read = move || {
        let question = flags.question;
        flags.reading.read_apart(flags.files, &mut |records| {
            texts.blocking_send(Parsing { records, question, prepare }).is_ok()
        })
    };
    let reader =
        std::thread::Builder::new().spawn(read).map_err(Error::cannot("start the reader"))?;

    // Printing blocks this thread. The connections have another, so they still answer pings.
    runtime(1)?.block_on(async {
        let ((places, mut to_print), (boards, to_solve)) =
            (mpsc::channel(CHUNKS_AHEAD), mpsc::channel(2));
        let parsed = on_workers(pool.lane(), ReceiverStream::new(to_parse));
        let parser = tokio::spawn(hand_on(parsed, places, boards));
        let mut solutions = solver(ReceiverStream::new(to_solve));
        while let Some((places, _ahead)) = to_print.recv().await {
            printer.print_places(places, &mut solutions).await?;
        }
        // The last call may end after its last answer, or have failed with no board waiting.
        printer.next_solutions(&mut solutions).await?;
        Ok::<_, Error>(parser.await.map_err(|_| Panicked)??)
    })?;
    // An error in reading follows the boards before it.
    reader.join().map_err(|_| Panicked)??;
    Ok(printer.outcome())
}

/// Places go first, so the printer is never waiting for them while boards wait for it.
async fn hand_on<T>(
    parsed: impl Stream<Item = Result<(Places, Vec<T>), Panicked>>,
    to_print: mpsc::Sender<(Places, OwnedSemaphorePermit)>,
    to_solve: mpsc::Sender<Vec<T>>,
) -> Result<(), Panicked> {
    let (mut parsed, ahead) = (pin!(parsed), Arc::new(Semaphore::new(RECORDS_AHEAD)));
    while let Some((places, boards)) = parsed.try_next().await? {
        let permit =
            ahead.clone().acquire_many_owned(places.weight().min(RECORDS_AHEAD) as u32).await;
        if to_print.send((places, permit.expect("it is never closed"))).await.is_err()
            || (!boards.is_empty() && to_solve.send(boards).await.is_err())
        {
            break;
        }
    }
    Ok(())
}

/// The outputs of the chunks, in order.
fn on_workers<C: Chunk>(
    lane: Lane,
    chunks: impl Stream<Item = C> + Send + Unpin,
) -> impl Stream<Item = Result<C::Output, Panicked>> + Send {
    let pipeline = Pipeline::new(lane, Budget::new(OUTPUT_BYTES));
    stream::unfold((pipeline, chunks.fuse()), |(mut pipeline, mut chunks)| async move {
        // Invariant: a pipeline that wants no more is not empty, so both branches give out only
        // when the input has ended and all is returned.
        loop {
            tokio::select! {
                biased;
                Some(done) = pipeline.next() => break Some((done.map(|done| done.ran.output), (pipeline, chunks))),
                Some(chunk) = chunks.next(), if pipeline.wants_more() => pipeline.push(chunk),
                else => break None,
            }
        }
    })
}
