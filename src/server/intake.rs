//! Cuts a request body into chunks of whole gRPC messages.
//!
//! This stands in for tonic's decoder, which hands over one message at a time, decompresses on
//! the I/O thread, and buffers outside any budget.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use bytes::Bytes;
use http_body::Body as _;
use tonic::body::Body;

use super::{Shared, compression::Compression, failure::Failure};
use crate::workers::Lease;

/// A flag for compression, then the length.
pub(super) const HEADER_BYTES: usize = 5;
/// A chunk takes what has already arrived, up to about this much.
const CHUNK_BYTES: usize = 128 << 10;
/// A message up to this size never waits for the budget, so small calls are always served.
const EXEMPT_BYTES: usize = 256 << 10;
/// How long a message may stall while others wait for it to finish.
const STALL_TIMEOUT: Duration = Duration::from_secs(10);

/// Whole messages, still encoded.
pub(super) struct Messages {
    pub(super) bytes: Vec<u8>,
    pub(super) spans: Vec<Span>,
    pub(super) lease: Lease,
}

#[derive(Clone, Copy)]
pub(super) struct Span {
    pub(super) start: u32,
    pub(super) length: u32,
    pub(super) compression: Option<Compression>,
}

impl Messages {
    #[inline]
    pub(super) fn get(&self, span: Span) -> &[u8] {
        &self.bytes[span.start as usize..][..span.length as usize]
    }

    /// Brings the lease up to date.
    pub(super) fn recount(&mut self) {
        self.lease.set(self.bytes.len() + size_of_val(&*self.spans));
    }
}

pub(super) struct Intake {
    shared: Arc<Shared>,
    body: Body,
    compression: Option<Compression>,
    /// Its bytes past `whole` are the start of a message.
    received: Messages,
    whole: usize,
    frames: Vec<Bytes>,
    /// Set when nothing more will be read, and given out after the messages before it.
    end: Option<Result<(), Failure>>,
}

impl Intake {
    pub(super) fn new(shared: Arc<Shared>, request: http::Request<Body>) -> Result<Self, Failure> {
        Ok(Self {
            compression: Compression::of(request.headers())?,
            body: request.into_body(),
            received: Messages {
                bytes: Vec::new(),
                spans: Vec::new(),
                lease: shared.requests.lease(0),
            },
            whole: 0,
            frames: Vec::new(),
            end: None,
            shared,
        })
    }

    /// At least one message, or `None` at the end. It waits only while it has no whole message.
    /// Safe to cancel.
    pub(super) async fn next(&mut self) -> Result<Option<Messages>, Failure> {
        while self.received.spans.is_empty() {
            if let Some(end) = &mut self.end {
                return std::mem::replace(end, Ok(())).map(|()| None);
            }
            if self.received.bytes.len() > EXEMPT_BYTES {
                self.received.lease.may_grow().await;
            }
            if self.received.lease.is_overdrawing() {
                tokio::time::timeout(STALL_TIMEOUT, self.receive())
                    .await
                    .map_err(|_| Failure::Stalled(STALL_TIMEOUT))?;
            } else {
                self.receive().await;
            }
        }
        let bytes = self.received.bytes.split_off(std::mem::take(&mut self.whole));
        let spans = Vec::with_capacity(self.received.spans.len());
        let rest = Messages { lease: self.shared.requests.lease(bytes.len()), bytes, spans };
        self.received.recount();
        Ok(Some(std::mem::replace(&mut self.received, rest)))
    }

    /// The request of a call that takes exactly one message.
    pub(super) async fn only(&mut self) -> Result<Messages, Failure> {
        match self.next().await? {
            Some(message) if message.spans.len() == 1 && self.next().await?.is_none() => {
                Ok(message)
            }
            _ => Err(Failure::Protocol("this method takes exactly one message")),
        }
    }

    async fn receive(&mut self) {
        let arrived = self.gather_frames().await;
        self.received.bytes.reserve(arrived);
        // Copying frees h2's buffers, which a slice of them would keep alive.
        for frame in self.frames.drain(..) {
            self.received.bytes.extend_from_slice(&frame);
        }
        // Tiny frames make a long list, which a stalled stream should not keep.
        self.frames.shrink_to(16);
        if let Err(failure) = self.find_messages() {
            self.end = Some(Err(failure));
        } else if matches!(self.end, Some(Ok(()))) && self.whole < self.received.bytes.len() {
            self.end = Some(Err(Failure::Protocol("it ends in the middle of a message")));
        }
        self.received.recount();
    }

    /// Waits for a frame, then takes those that are already there. Returns their size.
    fn gather_frames(&mut self) -> impl Future<Output = usize> {
        poll_fn(|cx| {
            let mut arrived = 0;
            while arrived < CHUNK_BYTES && self.end.is_none() {
                match Pin::new(&mut self.body).poll_frame(cx) {
                    Poll::Ready(Some(Ok(frame))) => {
                        arrived += frame.data_ref().map_or(0, Bytes::len);
                        self.frames.extend(frame.into_data());
                    }
                    Poll::Ready(Some(Err(_))) => self.end = Some(Err(Failure::Cancelled)),
                    Poll::Ready(None) => self.end = Some(Ok(())),
                    Poll::Pending if self.frames.is_empty() => return Poll::Pending,
                    Poll::Pending => break,
                }
            }
            Poll::Ready(arrived)
        })
    }

    fn find_messages(&mut self) -> Result<(), Failure> {
        let Messages { bytes, spans, .. } = &mut self.received;
        let limit = self.shared.config.max_message_size;
        while let Some(&[flag, length @ ..]) = bytes[self.whole..].first_chunk::<HEADER_BYTES>() {
            let compression = match flag {
                0 => None,
                1 if self.compression.is_some() => self.compression,
                1 => {
                    return Err(Failure::Protocol(
                        "a message is compressed, but grpc-encoding names no compression",
                    ));
                }
                _ => {
                    return Err(Failure::Protocol(
                        "a message's compression flag is neither 0 nor 1",
                    ));
                }
            };
            let (start, length) = (self.whole + HEADER_BYTES, u32::from_be_bytes(length));
            if length as usize > limit {
                return Err(Failure::MessageTooLarge { bytes: length as usize, limit });
            }
            let end = start + length as usize;
            if end > bytes.len() {
                if spans.is_empty() && end > CHUNK_BYTES && end > bytes.capacity() {
                    // Once, with room for the frames that will bring its last bytes.
                    bytes.reserve_exact(end + 2 * CHUNK_BYTES - bytes.len());
                }
                break;
            }
            spans.push(Span { start: start as u32, length, compression });
            self.whole = end;
        }
        Ok(())
    }
}
