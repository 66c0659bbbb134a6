//! What a failure means: whether to try again, and what to tell the user if not.

use std::error::Error;
use std::time::Duration;

use futures_util::StreamExt;
use http::Uri;
use hyper_util::rt::TokioIo;
use prost::Message;
use tokio::io::{self, AsyncReadExt, AsyncWriteExt, DuplexStream};
use tokio::net::TcpStream;
use tokio::time::{sleep, timeout};
use tonic::{Code, Status, transport::Endpoint};

use super::call::Call;
use crate::proto;

/// rustls's errors reach us only as text, since h2 keeps no more of them.
const TLS_ADVICE: [(&str, &str); 9] = [
    ("InvalidContentType", "the server does not speak TLS; use an http:// URL"),
    (
        "CaUsedAsEndEntity",
        "the server's certificate is marked as an authority, as `openssl req -x509` marks it by \
         default; make one with `-addext basicConstraints=critical,CA:FALSE`",
    ),
    (
        "UnknownIssuer",
        "the server's certificate is not from a trusted authority; give its authority to trust",
    ),
    (
        "not valid for name",
        "the server's certificate does not list this address in its subjectAltName",
    ),
    ("certificate expired", "the server's certificate has expired; renew it"),
    ("invalid peer certificate", "the server's certificate is unusable"),
    ("CertificateRequired", "the server demands a client certificate; give one, with its key"),
    ("UnknownCA", "the server does not trust the client certificate's authority"),
    ("received fatal alert", "the server rejected the client's certificate or TLS settings"),
];

/// The failure in plain words, if it is one of TLS, which no retry can mend.
pub(super) fn explain(status: Status) -> Status {
    let causes: Vec<_> = std::iter::successors(status.source(), |&error| error.source())
        .map(ToString::to_string)
        .collect();
    let advice = TLS_ADVICE.iter().find_map(|(sign, advice)| {
        causes.iter().rfind(|cause| cause.contains(sign)).map(|cause| format!("{advice} ({cause})"))
    });
    advice.map_or(status, Status::failed_precondition)
}

/// Looks for a lasting cause behind a connection that only ever breaks.
pub(super) async fn probe(endpoint: &Endpoint) -> Option<Status> {
    let cause = async {
        match endpoint.uri().scheme_str()? {
            "https" => probe_certificate(endpoint).await,
            _ => probe_scheme(endpoint.uri()).await,
        }
    };
    timeout(Duration::from_secs(2), cause).await.ok()?
}

/// A TLS server just hangs up on plaintext HTTP/2, as a dying one would. Its first bytes tell.
async fn probe_scheme(address: &Uri) -> Option<Status> {
    const TLS_ALERT: [u8; 2] = [0x15, 0x03];
    let mut socket = dial(address).await.ok()?;
    socket.write_all(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n").await.ok()?;
    let advice = match &socket.read_u16().await.ok()?.to_be_bytes() {
        &TLS_ALERT => "the server speaks TLS; use an https:// URL",
        b"HT" => "the server answers plaintext with HTTP/1; check the port, or use an https:// URL",
        _ => return None,
    };
    Some(Status::failed_precondition(advice))
}

/// TLS 1.3 rejects a client's certificate after the handshake, and the reason is lost unless a
/// call is open by then. So this makes an empty call over a link that delays the server.
async fn probe_certificate(endpoint: &Endpoint) -> Option<Status> {
    let connector = tower::service_fn(|address| async move {
        let (near, far) = io::duplex(1 << 16);
        tokio::spawn(relay_late(dial(&address).await?, far));
        io::Result::Ok(TokioIo::new(near))
    });
    let channel = endpoint.connect_with_connector(connector).await.ok()?;
    let status =
        Call::start(0, channel, Default::default(), Vec::new()).replies.next().await?.err()?;
    Some(explain(status)).filter(|status| status.code() == Code::FailedPrecondition)
}

async fn relay_late(mut server: TcpStream, client: DuplexStream) {
    let (mut from_server, mut to_server) = server.split();
    let (mut from_client, mut to_client) = io::split(client);
    let up = async {
        // A write that fails must not keep the server's last words from being read.
        let _ = io::copy(&mut from_client, &mut to_server).await;
        io::copy(&mut from_client, &mut io::sink()).await
    };
    let down = async {
        let mut bytes = vec![0; 1 << 16];
        while let Ok(length @ 1..) = from_server.read(&mut bytes).await {
            sleep(Duration::from_millis(100)).await;
            to_client.write_all(&bytes[..length]).await?;
        }
        io::Result::Ok(())
    };
    tokio::select! {
        _ = up => {}
        _ = down => {}
    }
}

async fn dial(address: &Uri) -> io::Result<TcpStream> {
    let host = address.host().unwrap_or_default().trim_matches(['[', ']']);
    let usual_port = if address.scheme_str() == Some("https") { 443 } else { 80 };
    TcpStream::connect((host, address.port_u16().unwrap_or(usual_port))).await
}

/// tonic reports a broken connection or a reset stream under several codes. It has a source,
/// where a status that the server sent has none. Or else it is a body that stopped short, or a
/// proxy's error page that was read as a message.
pub(super) fn is_transient(status: &Status) -> bool {
    match status.code() {
        _ if status.source().is_some() => true,
        Code::Unavailable | Code::Unknown | Code::Cancelled => true,
        Code::Internal => ["Unexpected EOF", "status: 502", "status: 503", "status: 504"]
            .iter()
            .any(|sign| status.message().contains(sign)),
        _ => false,
    }
}

/// The error of a board whose size failed the call, and its position if the server gives it.
pub(super) fn blamed_board(status: &Status) -> Option<(proto::BoardError, Option<usize>)> {
    let details = tonic_types::Status::decode(status.details()).ok()?.details;
    let detail = details.iter().find(|detail| detail.type_url == proto::BOARD_ERROR_TYPE_URL)?;
    let position = status.metadata().get(proto::POSITION_TRAILER);
    let position = position.and_then(|value| value.to_str().ok()?.parse().ok());
    Some((Message::decode(&*detail.value).ok()?, position))
}
