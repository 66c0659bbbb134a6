//! What a failure means: whether to try again, and what to tell the user if not.

use std::error::Error;
use std::time::Duration;

use http::Uri;
use prost::Message;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tonic::{Code, Status};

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

/// A TLS server just hangs up on plaintext HTTP/2, as a dying one would. Its first bytes tell.
pub(super) async fn probe_scheme(address: &Uri) -> Option<Status> {
    const TLS_ALERT: [u8; 2] = [0x15, 0x03];
    let first_bytes = async {
        let host = address.host()?.trim_matches(['[', ']']);
        let mut socket = TcpStream::connect((host, address.port_u16().unwrap_or(80))).await.ok()?;
        socket.write_all(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n").await.ok()?;
        socket.read_u16().await.ok().map(u16::to_be_bytes)
    };
    address.scheme_str().filter(|&scheme| scheme == "http")?;
    let advice = match &tokio::time::timeout(Duration::from_secs(1), first_bytes).await.ok()?? {
        &TLS_ALERT => "the server speaks TLS; use an https:// URL",
        b"HT" => "the server answers plaintext with HTTP/1; check the port, or use an https:// URL",
        _ => return None,
    };
    Some(Status::failed_precondition(advice))
}

/// tonic reports a broken connection or a reset stream under several codes. It has a source,
/// where a status that the server sent has none, or else it is a body that stopped short.
pub(super) fn is_transient(status: &Status) -> bool {
    match status.code() {
        _ if status.source().is_some() => true,
        Code::Unavailable | Code::Unknown | Code::Cancelled => true,
        Code::Internal => status.message().contains("Unexpected EOF"),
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
