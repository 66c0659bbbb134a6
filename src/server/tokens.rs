//! Bearer tokens.

use http::{Request, header};
use ring::digest::{Digest, SHA256, digest};
use subtle::{Choice, ConstantTimeEq};

/// Probes and load balancers check health without a token.
const OPEN_PATHS: &str = "/grpc.health.v1.Health/";

/// Only digests are kept, so that a comparison does not even show a token's length.
pub(crate) struct Tokens(Vec<Digest>);

impl Tokens {
    pub(crate) fn new(tokens: &[String]) -> Self {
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
