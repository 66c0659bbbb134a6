//! A loopback relay that makes a server seem far away, slow to reach, or cut off.

use std::net::SocketAddr;
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::net::{TcpSocket, TcpStream};
use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::{Instant, sleep_until};

/// Runs on a thread of its own until dropped.
pub struct Relay {
    pub address: SocketAddr,
    swallows: watch::Sender<bool>,
    _stop: oneshot::Sender<()>,
}

#[derive(Clone, Copy)]
struct Link {
    delay: Duration,
    bits_per_second: Option<u32>,
}

impl Relay {
    pub fn new(server: SocketAddr, round_trip: Duration) -> Self {
        Self::start(server, Link { delay: round_trip / 2, bits_per_second: None })
    }

    /// Each connection gets this rate in each direction.
    pub fn slow(server: SocketAddr, bits_per_second: u32) -> Self {
        Self::start(server, Link { delay: Duration::ZERO, bits_per_second: Some(bits_per_second) })
    }

    fn start(server: SocketAddr, link: Link) -> Self {
        let socket = TcpSocket::new_v4().unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        let ((_stop, stopped), (ready, is_ready)) =
            (oneshot::channel(), std::sync::mpsc::sync_channel(1));
        let (swallows, is_swallowing) = watch::channel(false);
        let accept = async move {
            let listener = socket.listen(1024).unwrap();
            ready.send(listener.local_addr().unwrap()).unwrap();
            while let Ok((near, _)) = listener.accept().await {
                let Ok(far) = TcpStream::connect(server).await else { continue };
                let [(near_in, near_out), (far_in, far_out)] = [near, far].map(|socket| {
                    socket.set_nodelay(true).unwrap();
                    socket.into_split()
                });
                tokio::spawn(forward(near_in, far_out, link, is_swallowing.clone()));
                tokio::spawn(forward(far_in, near_out, link, is_swallowing.clone()));
            }
        };
        std::thread::spawn(move || {
            let runtime =
                tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
            runtime.spawn(accept);
            let _ = runtime.block_on(stopped);
        });
        Self { address: is_ready.recv().unwrap(), swallows, _stop }
    }

    /// While set, a connection that carries anything goes silent for good, but stays open.
    pub fn swallow(&self, swallows: bool) {
        self.swallows.send_replace(swallows);
    }
}

async fn forward(
    mut from: OwnedReadHalf,
    mut to: OwnedWriteHalf,
    Link { delay, bits_per_second }: Link,
    is_swallowing: watch::Receiver<bool>,
) {
    let (sender, mut receiver) = mpsc::channel(4096);
    let read = async move {
        let mut buffer = vec![0; if bits_per_second.is_some() { 8 << 10 } else { 256 << 10 }];
        while let Ok(length @ 1..) = from.read(&mut buffer).await
            && sender.send((Instant::now() + delay, buffer[..length].to_vec())).await.is_ok()
        {
            if let Some(rate) = bits_per_second {
                tokio::time::sleep(Duration::from_secs(8 * length as u64) / rate).await;
            }
        }
    };
    let write = async move {
        while let Some((due, bytes)) = receiver.recv().await {
            if *is_swallowing.borrow() {
                while receiver.recv().await.is_some() {}
                break;
            }
            if due > Instant::now() {
                sleep_until(due).await;
            }
            if to.write_all(&bytes).await.is_err() {
                break;
            }
        }
    };
    tokio::join!(read, write);
}
