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
                // tonic sets this only on listeners of its own. It fails only on a dead socket.
                let _ = socket.set_nodelay(true);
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
