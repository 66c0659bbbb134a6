//! Accepts connections, up to a limit and without spinning on errors.

use std::io::ErrorKind;
use std::sync::Arc;
use std::time::Duration;

use futures_util::{Stream, stream};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::{Config, connection::Connection};

const RETRY_AFTER: Duration = Duration::from_millis(100);

/// The most connections to the metrics port.
const PROBE_CONNECTIONS: u32 = 64;

/// The most connections that each listener may have open.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub(super) calls: u32,
    pub(super) probes: u32,
}

impl Limits {
    /// Leaves file descriptors for the probes, and as many again for reading secrets and memory.
    pub(super) fn within_descriptors(max_connections: u32) -> Self {
        #[cfg(unix)]
        let descriptors = rustix::process::getrlimit(rustix::process::Resource::Nofile).current;
        #[cfg(not(unix))]
        let descriptors = None::<u64>;
        let descriptors = descriptors.and_then(|limit| limit.try_into().ok()).unwrap_or(u32::MAX);
        let probes = (descriptors / 8).clamp(1, PROBE_CONNECTIONS);
        let calls = descriptors.saturating_sub(probes + probes.max(20)).clamp(1, max_connections);
        if calls < max_connections {
            tracing::info!(
                descriptors,
                max_connections = calls,
                "the limit on open files lowers the limit on connections"
            );
        }
        Self { calls, probes }
    }
}

/// Past `limit`, connections wait in the listener's backlog. All of them end when `closed` is set.
pub(super) fn accept(
    listener: TcpListener,
    limit: u32,
    config: &Config,
    closed: CancellationToken,
) -> impl Stream<Item = Connection> {
    let slots = Arc::new(Semaphore::new(limit as usize));
    stream::unfold((listener, slots, closed), move |(listener, slots, closed)| async move {
        let slot = slots.clone().acquire_owned().await.ok()?;
        let connection =
            Connection::new(next_socket(&listener).await, slot, config, closed.child_token());
        Some((connection, (listener, slots, closed)))
    })
}

async fn next_socket(listener: &TcpListener) -> TcpStream {
    let mut warned = false;
    loop {
        match listener.accept().await {
            Ok((socket, _)) => {
                // These fail only on a dead socket.
                let _ = socket.set_nodelay(true);
                #[cfg(target_os = "linux")]
                let _ = socket2::SockRef::from(&socket)
                    .set_tcp_notsent_lowat(crate::service::UNSENT_SOCKET_BYTES as u32);
                return socket;
            }
            Err(error) if error.kind() == ErrorKind::ConnectionAborted => {}
            // Most likely out of file descriptors, which only a closing connection can mend.
            Err(error) => {
                if !std::mem::replace(&mut warned, true) {
                    tracing::warn!(%error, "cannot accept connections; retrying");
                }
                tokio::time::sleep(RETRY_AFTER).await;
            }
        }
    }
}
