//! What a failure means: whether to try again, and what to tell the user if not.

use std::error::Error;
use std::io;

use http::Uri;
use prost::Message;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio_rustls::rustls::{self, CertificateError};
use tonic::{Code, Status};

use crate::proto;

/// tonic reports a broken connection, a reset stream or a proxy's error page under any of these
/// codes. A status with a source was made here, and was not sent by the server.
pub(super) fn is_transient(status: &Status) -> bool {
    let codes = [Code::Unavailable, Code::Unknown, Code::Cancelled, Code::Internal];
    codes.contains(&status.code()) || status.source().is_some()
}

/// Whether the server hung up with `too_many_pings`.
pub(super) fn is_about_pings(status: &Status) -> bool {
    cause::<h2::Error>(status)
        .is_some_and(|error| error.reason() == Some(h2::Reason::ENHANCE_YOUR_CALM))
}

/// The error of a board whose size failed the call, and its position in the call.
pub(super) fn blamed_board(status: &Status) -> Option<(proto::BoardError, usize)> {
    let details = tonic_types::Status::decode(status.details()).ok()?.details;
    let detail = details.iter().find(|detail| detail.type_url == proto::BOARD_ERROR_TYPE_URL)?;
    let position = status.metadata().get(proto::POSITION_TRAILER)?.to_str().ok()?.parse().ok()?;
    Some((Message::decode(&*detail.value).ok()?, position))
}

/// A failure of TLS, which no retry can mend, becomes `FAILED_PRECONDITION` in plain words.
pub(super) fn explain(status: Status) -> Status {
    let Some(error) = cause::<rustls::Error>(&status) else { return status };
    let advice = match error {
        rustls::Error::InvalidMessage(_) => "the server does not speak TLS; use an http:// URL",
        rustls::Error::InvalidCertificate(flaw) => match flaw {
            CertificateError::UnknownIssuer => {
                "the server's certificate is not from a trusted authority; give its authority to trust, or its new certificate if that was replaced"
            }
            CertificateError::NotValidForName | CertificateError::NotValidForNameContext { .. } => {
                "the server's certificate does not list this address in its subjectAltName"
            }
            CertificateError::Expired | CertificateError::ExpiredContext { .. } => {
                "the server's certificate has expired; renew it"
            }
            // This is how rustls passes on that an authority's certificate is used as a server's.
            CertificateError::Other(_) => {
                "the server's certificate is unusable; if `openssl req -x509` made it, add \
                 `-addext basicConstraints=critical,CA:FALSE`"
            }
            _ => {
                "the server's certificate does not match the one that is trusted; if it was \
                 replaced, get the new one"
            }
        },
        _ => "the server rejected the client's certificate or TLS settings",
    };
    Status::failed_precondition(format!("{advice} ({error})"))
}

/// A TLS server just hangs up on plaintext HTTP/2, as a dying one would. Its first bytes tell.
pub(super) async fn probe_scheme(address: &Uri) -> Option<Status> {
    const TLS_ALERT: [u8; 2] = [0x15, 0x03];
    let host = address.host().filter(|_| address.scheme_str() == Some("http"))?;
    let port = address.port_u16().unwrap_or(80);
    let mut socket = TcpStream::connect((host.trim_matches(['[', ']']), port)).await.ok()?;
    socket.write_all(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n").await.ok()?;
    let advice = match &socket.read_u16().await.ok()?.to_be_bytes() {
        &TLS_ALERT => "the server speaks TLS; use an https:// URL",
        b"HT" => "the server answers plaintext with HTTP/1; check the port, or use an https:// URL",
        _ => return None,
    };
    Some(Status::failed_precondition(advice))
}

/// The first error of this type behind `status`. An I/O error does not give its own as its source.
fn cause<E: Error + 'static>(status: &Status) -> Option<&E> {
    std::iter::successors(status.source(), |&error| error.source()).find_map(|error| {
        error
            .downcast_ref()
            .or_else(|| error.downcast_ref::<io::Error>()?.get_ref()?.downcast_ref())
    })
}
