//! The `ladders` command.

mod analyze;
mod check;
mod destination;
mod draw;
mod generate;
mod heading;
mod json;
mod question;
mod reading;
mod serve;
mod signals;
mod solve;
mod square_board;
mod styles;
mod tuning;
mod unpack;
mod words;

use std::error::Error as _;
use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use tokio::runtime::{Builder, Runtime};

/// Solves Snakes and Ladders boards in bulk.
#[derive(Parser)]
#[command(name = "ladders", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the gRPC server
    Serve(serve::Flags),
    /// Read boards and write one line for each, in order
    ///
    /// Exits 0 if every board was answered, 1 if some were bad but each has its line, and 2 if
    /// lines may be missing.
    Solve(solve::Flags),
    /// Say how one board plays: its length, each seat's chance, and the jumps that matter
    Analyze(analyze::Flags),
    /// Find the smallest board on which your own solver is wrong
    ///
    /// Exits 0 if all answers agree, 1 on a failure, and 2 if the program could not be run.
    Check(check::Flags),
    /// Write seeded boards, one to a line
    Generate(generate::Flags),
    /// Draw a board and its shortest route as SVG
    Draw(draw::Flags),
    /// Write a shell's completion script
    Completions { shell: clap_complete::Shell },
}

/// How a command ended, if it could finish. The value is the exit code.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Exit {
    #[default]
    Done = 0,
    FoundFault = 1,
    /// Some text was refused that may have held several records.
    MissedRecords = 2,
}

impl Exit {
    fn after_bad_record(hides_records: bool) -> Self {
        if hides_records { Self::MissedRecords } else { Self::FoundFault }
    }
}

/// Why a command could not finish.
#[derive(Debug, thiserror::Error)]
enum Error {
    #[error("cannot {action}")]
    Io { action: String, source: io::Error },
    #[error("cannot write the output")]
    Output(#[source] io::Error),
    #[error("{0}")]
    Usage(String),
    #[error("stopped by signal {0}")]
    Interrupted(i32),
    #[error(transparent)]
    Server(#[from] crate::server::Error),
    #[error("cannot use the server's URL with these TLS settings")]
    Endpoint(#[from] tonic::transport::Error),
    #[error("{server} failed after {answered} boards: {:?}: {}", .status.code(), .status.message())]
    Call { server: String, answered: u64, status: Box<tonic::Status> },
    #[error(transparent)]
    Panicked(#[from] crate::workers::Panicked),
}

impl Error {
    fn cannot(action: impl Into<String>) -> impl FnOnce(io::Error) -> Self {
        |source| Self::Io { action: action.into(), source }
    }

    /// The message, and its deepest cause unless that would repeat it.
    fn with_cause(&self) -> String {
        let source = match self {
            Self::Call { status, .. } => status.source(),
            _ => self.source(),
        };
        let (message, deepest) =
            (self.to_string(), std::iter::successors(source, |&cause| cause.source()).last());
        match deepest.map(ToString::to_string).filter(|cause| !message.ends_with(cause)) {
            Some(cause) => format!("{message}: {cause}"),
            None => message,
        }
    }
}

/// Runs the command that the process's arguments name.
pub fn run() -> ExitCode {
    let result = match Arguments::parse().command {
        _ if let Err(reason) = crate::vector::Backend::chosen() => Err(Error::Usage(reason.into())),
        Command::Serve(flags) => serve::run(flags),
        Command::Solve(flags) => solve::run(flags),
        Command::Generate(flags) => generate::run(&flags),
        Command::Draw(flags) => draw::run(flags),
        Command::Analyze(flags) => analyze::run(flags),
        Command::Check(flags) => check::run(&flags),
        Command::Completions { shell } => {
            // The generator panics on a closed pipe, so it writes to memory.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "ladders", &mut script);
            io::stdout().write_all(&script).map(|()| Exit::Done).map_err(Error::Output)
        }
    };
    match result {
        Ok(exit) => ExitCode::from(exit as u8),
        // The reader has all it wants, as with `| head`.
        Err(Error::Output(error)) if error.kind() == ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(Error::Interrupted(signal)) => ExitCode::from(128 + signal as u8),
        Err(error) => {
            warn(&format!("ladders: {}\n", error.with_cause()));
            ExitCode::from(2)
        }
    }
}

/// Unlike `eprint!`, this does not panic if standard error is closed.
fn warn(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

/// With no `io_threads`, tasks run on the thread that blocks on it.
fn runtime(io_threads: usize) -> Result<Runtime, Error> {
    let runtime = match io_threads {
        0 => Builder::new_current_thread().enable_all().build(),
        _ => Builder::new_multi_thread()
            .worker_threads(io_threads)
            .thread_name("ladders-io")
            .enable_all()
            .build(),
    };
    runtime.map_err(Error::cannot("start the I/O threads"))
}
