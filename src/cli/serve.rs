//! `ladders serve`: flags, logging, listeners and signals around the library's server.

use std::io::{self, IsTerminal};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use bytesize::ByteSize;
use clap::{Args, ValueEnum, builder::BoolishValueParser};
use humantime::Duration;
use tokio::net::{TcpListener, TcpSocket, lookup_host};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::{filter::Targets, layer::SubscriberExt, util::SubscriberInitExt};

use super::{Error, Exit, runtime, signals::signals};
use crate::server::{Config, Server};
use crate::service::sizes;
use crate::workers::Pool;

/// Room for a burst of new connections, and for those that wait past the limit.
const BACKLOG: u32 = 4096;
/// mimalloc returns freed memory to the system only while it is being called.
const COLLECT_EVERY: std::time::Duration = std::time::Duration::from_secs(2);
const LEAST_PURGE_KIB: std::ffi::c_long = 64;

#[derive(Args)]
pub(super) struct Flags {
    /// Address to serve on; port 0 takes a free one
    #[arg(long, env = "LADDERS_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:50051")]
    listen: String,
    /// Threads that solve [default: one per core]
    #[arg(long, env = "LADDERS_WORKERS", value_name = "N")]
    workers: Option<NonZeroUsize>,
    /// Solve without AVX2 or AVX-512
    #[arg(long, env = "LADDERS_PORTABLE", value_parser = BoolishValueParser::new())]
    portable: bool,
    /// Address to serve /metrics, /healthz and /readyz on
    #[arg(long, env = "LADDERS_METRICS_LISTEN", value_name = "ADDR")]
    metrics_listen: Option<String>,
    /// How to write the log, which goes to standard error
    #[arg(long, env = "LADDERS_LOG_FORMAT", value_name = "FORMAT", default_value = "text")]
    log_format: LogFormat,
    /// off, error, warn, info, or debug for a line per call
    #[arg(long, env = "LADDERS_LOG_LEVEL", value_name = "LEVEL", default_value = "info")]
    log_level: LevelFilter,

    /// Resident memory to stay under [default: the cgroup's limit, or half of the machine's memory if that is less]
    #[arg(help_heading = "Limits", long, env = "LADDERS_MAX_MEMORY", value_name = "SIZE")]
    max_memory: Option<ByteSize>,
    /// Largest request message, after decompression [default: 16MiB, or less if memory is small]
    #[arg(help_heading = "Limits", long, env = "LADDERS_MAX_MESSAGE_SIZE", value_name = "BYTES")]
    max_message_size: Option<ByteSize>,
    /// Most squares on a board [default: 16777216, or fewer if memory is small]
    #[arg(help_heading = "Limits", long, env = "LADDERS_MAX_SQUARES", value_name = "N")]
    max_squares: Option<u32>,
    /// Most open calls; further ones replace a stalled call, or get UNAVAILABLE [default: 1024, or fewer if memory is small]
    #[arg(help_heading = "Limits", long, env = "LADDERS_MAX_CALLS", value_name = "N")]
    max_calls: Option<u32>,
    /// Most open connections; further ones wait [default: twice the default for --max-calls]
    #[arg(help_heading = "Limits", long, env = "LADDERS_MAX_CONNECTIONS", value_name = "N")]
    max_connections: Option<u32>,
    /// The room for large requests and unsent answers [default: a quarter of --max-memory, or less if memory is small]
    #[arg(
        help_heading = "Limits",
        long,
        env = "LADDERS_MAX_BYTES_IN_FLIGHT",
        value_name = "BYTES"
    )]
    max_bytes_in_flight: Option<ByteSize>,
    /// Each stream's receive window [default: up to a quarter of --max-memory over --max-calls, from 64KiB to 4MiB]
    #[arg(help_heading = "Limits", long, env = "LADDERS_STREAM_WINDOW", value_name = "BYTES")]
    stream_window: Option<ByteSize>,
    /// End a call that has waited this long on its own client, if another needs its room
    #[arg(help_heading = "Limits", long, env = "LADDERS_STALL_TIMEOUT", value_name = "TIME", default_value_t = Config::default().stall_timeout.into())]
    stall_timeout: Duration,
    /// Ping a silent peer, and drop it once it has been silent for twice this long
    #[arg(help_heading = "Limits", long, env = "LADDERS_KEEPALIVE", value_name = "TIME", default_value_t = Config::default().keepalive.into())]
    keepalive: Duration,
    /// Exit within this long of SIGTERM, SIGINT or SIGHUP
    #[arg(help_heading = "Limits", long, env = "LADDERS_DRAIN_TIMEOUT", value_name = "TIME", default_value_t = Config::default().drain_timeout.into())]
    drain_timeout: Duration,

    /// Demand one of the bearer tokens in this file, which has one on each line
    #[arg(help_heading = "Security", long, env = "LADDERS_TOKEN_FILE", value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// Serve TLS with this PEM certificate chain
    #[arg(
        help_heading = "Security",
        long,
        env = "LADDERS_TLS_CERT",
        value_name = "FILE",
        requires = "tls_key"
    )]
    tls_cert: Option<PathBuf>,
    /// The certificate's PEM private key
    #[arg(
        help_heading = "Security",
        long,
        env = "LADDERS_TLS_KEY",
        value_name = "FILE",
        requires = "tls_cert"
    )]
    tls_key: Option<PathBuf>,
    /// Demand client certificates signed by this PEM authority
    #[arg(
        help_heading = "Security",
        long,
        env = "LADDERS_TLS_CLIENT_CA",
        value_name = "FILE",
        requires = "tls_cert"
    )]
    tls_client_ca: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

impl Flags {
    fn server(&self, config: Config) -> Result<Server, Error> {
        let mut server = Server::new(config)?;
        if let (Some(chain), Some(key)) = (&self.tls_cert, &self.tls_key) {
            server = server.with_tls(chain, key, self.tls_client_ca.as_deref())?;
        }
        if let Some(path) = &self.token_file {
            server = server.with_token_file(path)?;
        }
        Ok(server)
    }

    fn config(&self) -> Config {
        let bytes = |size: ByteSize| size.0.try_into().unwrap_or(usize::MAX);
        let sized =
            self.max_memory.map(bytes).map_or_else(Config::default, Config::with_max_memory);
        let window = self.stream_window.map(|size| size.0.try_into().unwrap_or(u32::MAX));
        let max_calls = self.max_calls.unwrap_or(sized.max_calls);
        Config {
            workers: self.workers.unwrap_or(sized.workers),
            portable: self.portable,
            max_message_size: self.max_message_size.map_or(sized.max_message_size, bytes),
            max_squares: self.max_squares.unwrap_or(sized.max_squares),
            max_calls,
            max_connections: self.max_connections.unwrap_or(sized.max_connections),
            max_bytes_in_flight: self.max_bytes_in_flight.map_or(sized.max_bytes_in_flight, bytes),
            stream_window: window.unwrap_or(sizes::stream_window(sized.max_memory, max_calls)),
            stall_timeout: self.stall_timeout.into(),
            keepalive: self.keepalive.into(),
            drain_timeout: self.drain_timeout.into(),
            watches_process: true,
            release_memory: || mimalloc::collect(true),
            ..sized
        }
    }

    fn start_logging(&self) {
        // Below `warn`, the transport would log every frame.
        let filter = Targets::new()
            .with_default(self.log_level.min(LevelFilter::WARN))
            .with_target("ladders", self.log_level);
        let layer = tracing_subscriber::fmt::layer()
            .with_writer(io::stderr)
            .with_target(false)
            .log_internal_errors(false);
        let registry = tracing_subscriber::registry().with(filter);
        match self.log_format {
            LogFormat::Text => registry.with(layer.with_ansi(io::stderr().is_terminal())).init(),
            LogFormat::Json => registry.with(layer.json().flatten_event(true)).init(),
        }
    }
}

pub(super) fn run(flags: Flags) -> Result<Exit, Error> {
    prepare_process();
    flags.start_logging();
    let config = flags.config();
    let (workers, tls) = (config.workers.get(), flags.tls_cert.is_some());
    let max_memory = ByteSize(config.max_memory as u64).to_string();
    // Moving a board's bytes costs less than solving it.
    let io_threads = Pool::one_per_core().get().div_ceil(2);
    // A lone I/O thread does best on the runtime that has no work stealing.
    runtime(if io_threads == 1 { 0 } else { io_threads })?.block_on(async {
        let mut server = flags.server(config)?;
        // Before anything says that the server is up, or an early signal would kill it.
        let mut next_signal = signals().map_err(Error::cannot("watch for signals"))?;
        let (listener, address) = bind(&flags.listen).await?;
        let metrics = match &flags.metrics_listen {
            Some(address) => Some(bind(address).await?),
            None => None,
        };
        tracing::info!(%address, version = %env!("CARGO_PKG_VERSION"), workers, max_memory, tls, "listening");
        if let Some((listener, address)) = metrics {
            tracing::info!(%address, "serving metrics");
            server = server.with_metrics(listener);
        }
        if !tls && !address.ip().to_canonical().is_loopback() {
            tracing::warn!("serving plaintext beyond loopback; use --tls-cert and --tls-key, or a proxy that encrypts");
        }
        tokio::spawn(async {
            loop {
                tokio::time::sleep(COLLECT_EVERY).await;
                mimalloc::collect(true);
            }
        });
        let (drain, drain_started) = tokio::sync::oneshot::channel::<()>();
        let watch_signals = async {
            next_signal().await;
            drop(drain);
            let number = next_signal().await;
            tracing::warn!("a second signal; exiting now");
            std::process::exit(128 + number)
        };
        tokio::select! {
            result = server.serve(listener, async { drop(drain_started.await) }) => result?,
            () = watch_signals => {}
        }
        tracing::info!("stopped");
        Ok(Exit::Done)
    })
}

/// The server works within whatever the system refuses here.
fn prepare_process() {
    // By default mimalloc gives back only whole huge pages, and a crowd leaves many nearly empty.
    mimalloc::option_set(mimalloc::sys::mi_option_arena_purge_min_size, LEAST_PURGE_KIB);
    // The kernel would fill what was given back again, to make huge pages of it.
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::disable_transparent_huge_pages(true);
    #[cfg(unix)]
    {
        use rustix::process::{Resource::Nofile, Rlimit, getrlimit, setrlimit};
        // systemd and containerd allow only 1,024 open files until a process asks for more.
        let maximum = getrlimit(Nofile).maximum;
        let _ = setrlimit(Nofile, Rlimit { current: maximum, maximum });
    }
}

async fn bind(address: &str) -> Result<(TcpListener, std::net::SocketAddr), Error> {
    let attempt = async {
        // A name with both kinds of address is likelier to be dialled over IPv4.
        let address = lookup_host(address)
            .await?
            .min_by_key(|address| address.is_ipv6())
            .ok_or(io::ErrorKind::AddrNotAvailable)?;
        let socket = if address.is_ipv4() { TcpSocket::new_v4()? } else { TcpSocket::new_v6()? };
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind(address)?;
        let address = socket.local_addr()?;
        Ok((socket.listen(BACKLOG)?, address))
    };
    attempt.await.map_err(Error::cannot(format!("bind {address}")))
}
