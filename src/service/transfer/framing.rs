//! gRPC's framing: a flag for compression, a length, and then the message.

use std::ops::{Index, Range};

use bytes::Bytes;

pub(in crate::service) const HEADER_BYTES: usize = 5;

/// Whole messages, still encoded.
pub(in crate::service) struct Messages {
    /// One for each kind of [`Buffer`].
    pub(super) buffers: [Bytes; 2],
    pub(super) spans: Vec<Span>,
}

impl Messages {
    /// Messages that are not compressed, by where they lie in `bytes`.
    pub(in crate::service) fn within(
        bytes: Bytes,
        ranges: impl IntoIterator<Item = Range<usize>>,
    ) -> Self {
        let spans = ranges.into_iter().map(|range| Span::new(Buffer::InPlace, range, false));
        Self { buffers: [Bytes::new(), bytes], spans: spans.collect() }
    }

    pub(in crate::service) fn count(&self) -> usize {
        self.spans.len()
    }

    pub(in crate::service) fn bytes(&self) -> usize {
        self.buffers.iter().map(Bytes::len).sum()
    }

    /// The message keeps its buffer alive, and with it the buffer's reservation.
    pub(super) fn share(&self, index: usize) -> Bytes {
        let span = self.spans[index];
        self.buffers[span.buffer as usize].slice(span.range())
    }
}

impl Index<usize> for Messages {
    type Output = [u8];

    #[inline(always)]
    fn index(&self, index: usize) -> &[u8] {
        let span = self.spans[index];
        &self.buffers[span.buffer as usize][span.range()]
    }
}

#[derive(Clone, Copy)]
pub(super) enum Buffer {
    /// The message came in pieces, or among small frames, and was copied.
    Copied,
    /// The message lies in the bytes that brought it.
    InPlace,
}

/// Where a message lies among its neighbours.
#[derive(Clone, Copy)]
pub(super) struct Span {
    start: u32,
    end: u32,
    buffer: Buffer,
    pub(super) is_compressed: bool,
}

impl Span {
    pub(super) fn new(buffer: Buffer, range: Range<usize>, is_compressed: bool) -> Self {
        Self { start: range.start as u32, end: range.end as u32, buffer, is_compressed }
    }

    #[inline(always)]
    fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

#[inline]
pub(super) fn read_header(&[flag, length @ ..]: &[u8; HEADER_BYTES]) -> (u8, usize) {
    (flag, u32::from_be_bytes(length) as usize)
}

/// Answers are never compressed.
#[inline]
pub(in crate::service) fn header(length: usize) -> [u8; HEADER_BYTES] {
    let [a, b, c, d] = (length as u32).to_be_bytes();
    [0, a, b, c, d]
}

pub(in crate::service) fn framed(message: &impl prost::Message) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(HEADER_BYTES + message.encoded_len());
    bytes.extend(header(message.encoded_len()));
    message.encode(&mut bytes).expect("a Vec has room for any message");
    bytes
}

/// `guard` lives until the last slice of the bytes is dropped, wherever that is.
pub(super) fn guarded(
    bytes: impl AsRef<[u8]> + Send + 'static,
    guard: impl Send + 'static,
) -> Bytes {
    struct Guarded<B, G>(B, G);
    impl<B: AsRef<[u8]>, G> AsRef<[u8]> for Guarded<B, G> {
        fn as_ref(&self) -> &[u8] {
            self.0.as_ref()
        }
    }
    Bytes::from_owner(Guarded(bytes, guard))
}

/// The first offset from `at` where one of `messages` ends, or the first begins.
pub(super) fn end_of_message(messages: &[u8], at: usize) -> usize {
    let mut end = 0;
    while end < at
        && let Some(&[_, a, b, c, d]) = messages[end..].first_chunk()
    {
        end += HEADER_BYTES + u32::from_be_bytes([a, b, c, d]) as usize;
    }
    end
}
