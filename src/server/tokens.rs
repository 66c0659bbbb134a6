//! Bearer tokens.

use std::io::Read;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytes;
use http::{Request, header};
use ring::digest::{Digest, SHA256, digest};
use subtle::{Choice, ConstantTimeEq};

use super::Error;

/// Probes and load balancers check health without a token.
const OPEN_PATHS: &str = "/grpc.health.v1.Health/";

/// Only digests are kept, so that a comparison does not even show a token's length.
pub(super) struct Tokens(Vec<Digest>);

impl Tokens {
    pub(super) fn new(tokens: &[String]) -> Self {
        Self(tokens.iter().map(|token| digest(&SHA256, token.as_bytes())).collect())
    }

    pub(super) fn admit<B>(&self, request: &Request<B>) -> bool {
        request.uri().path().starts_with(OPEN_PATHS)
            || bearer(request).is_some_and(|token| self.contain(token))
    }

    fn contain(&self, token: &str) -> bool {
        let given = digest(&SHA256, token.as_bytes());
        let matches = self.0.iter().map(|known| known.as_ref().ct_eq(given.as_ref()));
        matches.fold(Choice::from(0), |any, this| any | this).into()
    }
}

fn bearer<B>(request: &Request<B>) -> Option<&str> {
    let value = request.headers().get(header::AUTHORIZATION)?.to_str().ok()?;
    let (scheme, token) = value.split_once(' ')?;
    scheme.eq_ignore_ascii_case("Bearer").then(|| token.trim_start())
}

/// One token to a line. No message shows a line's text, since that may be a secret.
pub(crate) fn parse_tokens(path: &Path, bytes: &[u8]) -> Result<Vec<String>, Error> {
    let (name, mut text) = (path.display(), String::new());
    DecodeReaderBytes::new(bytes)
        .read_to_string(&mut text)
        .map_err(Error::because(format!("cannot read {name}")))?;
    let lines = text.lines().map(str::trim).zip(1..).filter(|(line, _)| !line.is_empty());
    let tokens = lines.map(|(line, number)| match line.bytes().all(|byte| byte.is_ascii_graphic()) {
        true => Ok(line.to_owned()),
        false => Err(Error::new(format!(
            "{name}, line {number}: a token is printable ASCII with no spaces; write only the token"
        ))),
    });
    match tokens.collect::<Result<Vec<_>, _>>()? {
        none if none.is_empty() => {
            Err(Error::new(format!("{name} has no token; write one on each line")))
        }
        tokens => Ok(tokens),
    }
}
