//! gRPC's framing: a flag for compression, a length, and then the message.

use std::ops::Range;

use bytes::Bytes;

use super::compression::Compression;

pub(super) const HEADER_BYTES: usize = 5;

/// Whole messages, still encoded.
pub(super) struct Messages {
    pub(super) bytes: Bytes,
    pub(super) spans: Vec<Span>,
}

/// Where a message lies among its neighbours.
#[derive(Clone, Copy)]
pub(super) struct Span {
    start: u32,
    end: u32,
    pub(super) compression: Option<Compression>,
}

impl Span {
    pub(super) fn new(range: Range<usize>, compression: Option<Compression>) -> Self {
        Self { start: range.start as u32, end: range.end as u32, compression }
    }

    #[inline]
    pub(super) fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl From<Span> for Range<usize> {
    #[inline]
    fn from(span: Span) -> Self {
        span.range()
    }
}

#[inline]
pub(super) fn read_header(&[flag, length @ ..]: &[u8; HEADER_BYTES]) -> (u8, usize) {
    (flag, u32::from_be_bytes(length) as usize)
}

/// Answers are never compressed.
#[inline]
pub(super) fn header(length: usize) -> [u8; HEADER_BYTES] {
    let [a, b, c, d] = (length as u32).to_be_bytes();
    [0, a, b, c, d]
}

pub(super) fn framed(message: &impl prost::Message) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(HEADER_BYTES + message.encoded_len());
    bytes.extend(header(message.encoded_len()));
    message.encode(&mut bytes).expect("a Vec has room for any message");
    bytes
}

/// `guard` lives until the last slice of the bytes is dropped, wherever that is.
pub(super) fn guarded(bytes: Vec<u8>, guard: impl Send + 'static) -> Bytes {
    struct Guarded<G>(Vec<u8>, G);
    impl<G> AsRef<[u8]> for Guarded<G> {
        fn as_ref(&self) -> &[u8] {
            &self.0
        }
    }
    Bytes::from_owner(Guarded(bytes, guard))
}
