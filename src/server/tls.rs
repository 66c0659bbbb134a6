//! TLS whose certificates can change. tonic's own cannot, and does not say whose handshake failed.

use std::convert::Infallible;
use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::time::Duration;

use futures_util::{Stream, StreamExt, future::ready};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::watch;
use tokio::time::{Instant, timeout};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};
use tokio_rustls::rustls::{RootCertStore, ServerConfig, server::WebPkiClientVerifier};
use tonic::transport::server::Connected;
use tower::BoxError;

use super::{Error, connection::Connection};
use crate::service::Peer;

/// At most this many failed handshakes are logged in each period.
const LOGGED_FAILURES: u32 = 10;
const LOG_PERIOD: Duration = Duration::from_secs(10);

/// From PEM text. With `client_authority`, every client must present a certificate from it.
pub(super) fn acceptor(
    chain: &[u8],
    key: &[u8],
    client_authority: Option<&[u8]>,
) -> Result<TlsAcceptor, Error> {
    let build = || {
        let certificates = |pem| CertificateDer::pem_slice_iter(pem).collect::<Result<Vec<_>, _>>();
        #[allow(deprecated, reason = "tonic uses ring too; the alternative is a large C library")]
        let provider = Arc::new(tokio_rustls::rustls::crypto::ring::default_provider());
        let verifier = match client_authority {
            Some(pem) => {
                let mut roots = RootCertStore::empty();
                roots.add_parsable_certificates(certificates(pem)?);
                WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone())
                    .build()?
            }
            None => WebPkiClientVerifier::no_client_auth(),
        };
        let mut config = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()?
            .with_client_cert_verifier(verifier)
            .with_single_cert(certificates(chain)?, PrivateKeyDer::from_pem_slice(key)?)?;
        config.alpn_protocols = vec![b"h2".to_vec()];
        Ok::<_, BoxError>(Arc::new(config).into())
    };
    build().map_err(Error::because(
        "cannot use the TLS certificates and key, which must be PEM and belong together",
    ))
}

/// A connection that is ready for HTTP, with or without TLS.
pub(super) trait Socket: AsyncRead + AsyncWrite + Send + Unpin {
    fn peer(&self) -> Arc<Peer>;
}

impl Socket for Connection {
    fn peer(&self) -> Arc<Peer> {
        self.connect_info()
    }
}

impl Socket for tokio_rustls::server::TlsStream<Connection> {
    fn peer(&self) -> Arc<Peer> {
        self.get_ref().0.peer()
    }
}

impl Connected for Box<dyn Socket> {
    type ConnectInfo = Arc<Peer>;

    fn connect_info(&self) -> Arc<Peer> {
        self.peer()
    }
}

/// Shakes hands on many connections at once, each with the acceptor that is current as it arrives.
pub(super) fn secure(
    connections: impl Stream<Item = Connection>,
    acceptor: Option<watch::Receiver<TlsAcceptor>>,
    patience: Duration,
) -> impl Stream<Item = Result<Box<dyn Socket>, Infallible>> {
    let mut log = FailureLog { period_began: Instant::now(), failures: 0 };
    let handshakes = connections.map(move |connection| {
        let acceptor = acceptor.as_ref().map(|current| current.borrow().clone());
        // Each is a task, so that their cryptography spreads over the I/O threads.
        tokio::spawn(
            async move { (connection.peer(), shake(connection, acceptor, patience).await) },
        )
    });
    // The limit on connections also bounds the handshakes.
    handshakes.buffer_unordered(usize::MAX).filter_map(move |outcome| {
        let socket = outcome
            .ok()
            .and_then(|(peer, socket)| socket.inspect_err(|cause| log.report(&peer, cause)).ok());
        ready(socket.map(Ok))
    })
}

async fn shake(
    connection: Connection,
    acceptor: Option<TlsAcceptor>,
    patience: Duration,
) -> io::Result<Box<dyn Socket>> {
    let Some(acceptor) = acceptor else { return Ok(Box::new(connection)) };
    let shaken = timeout(patience, acceptor.accept(connection)).await;
    Ok(Box::new(shaken.map_err(|_| ErrorKind::TimedOut)??))
}

struct FailureLog {
    period_began: Instant,
    failures: u32,
}

impl FailureLog {
    fn report(&mut self, peer: &Peer, cause: &io::Error) {
        if self.period_began.elapsed() >= LOG_PERIOD {
            *self = Self { period_began: Instant::now(), failures: 0 };
        }
        self.failures = self.failures.saturating_add(1);
        if self.failures <= LOGGED_FAILURES {
            let peer = peer.address.map(tracing::field::display);
            tracing::warn!(peer, cause = cause.to_string(), "a TLS handshake failed");
        } else if self.failures == LOGGED_FAILURES + 1 {
            tracing::warn!("more TLS handshakes are failing; they go unlogged for a few seconds");
        }
    }
}
