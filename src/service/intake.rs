//! Cuts a request body into whole gRPC messages.
//!
//! This stands in for tonic's decoder, which hands over one message at a time, decompresses on
//! the I/O thread, and buffers outside any budget.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::task::Poll;

use bytes::Bytes;
use http::HeaderMap;
use http_body::Body as _;
use tonic::body::Body;

use super::activity::{Expecting, PROGRESS_BYTES};
use super::admission::{Reservation, SMALL_BYTES};
use super::framing::{self, HEADER_BYTES, Messages, Span};
use super::{call::Call, compression::Compression, error::CallError};

/// What has already arrived is taken together, up to about this much.
const CHUNK_BYTES: usize = 128 << 10;

pub(super) struct Intake {
    source: Source,
    call: Arc<Call>,
    compression: Option<Compression>,
    /// Whole messages up to `whole`, then the start of another.
    bytes: Vec<u8>,
    spans: Vec<Span>,
    whole: usize,
    /// For the message that `bytes` starts with, if that is large.
    reservation: Option<Reservation>,
}

struct Source {
    body: Body,
    frames: Vec<Bytes>,
    /// Set when nothing more will be read, and given out after the messages before it.
    end: Option<Result<(), CallError>>,
}

impl Intake {
    pub(super) fn new(call: Arc<Call>, headers: &HeaderMap, body: Body) -> Self {
        let (compression, end) = match Compression::of(headers) {
            Ok(compression) => (compression, None),
            Err(error) => (None, Some(Err(error))),
        };
        Self {
            source: Source { body, frames: Vec::new(), end },
            call,
            compression,
            bytes: Vec::new(),
            spans: Vec::new(),
            whole: 0,
            reservation: None,
        }
    }

    /// Gives up whatever is held, and returns what is left of the request.
    pub(super) fn into_body(self) -> Body {
        self.source.body
    }

    /// Lets go of a message that is partly here. Nothing more may be asked for.
    pub(super) fn release(&mut self) {
        (self.bytes, self.reservation) = (Vec::new(), None);
        self.call.activity.expect(Expecting::Nothing);
    }

    /// At least one message, or `None` at the end. It waits only while it has no whole message.
    /// Safe to cancel.
    pub(super) async fn next(&mut self) -> Result<Option<Messages>, CallError> {
        while self.spans.is_empty() {
            if let Some(end) = &mut self.source.end {
                return std::mem::replace(end, Ok(())).map(|()| None);
            }
            self.receive().await?;
        }
        let rest = self.bytes.split_off(std::mem::take(&mut self.whole));
        let bytes = std::mem::replace(&mut self.bytes, rest);
        let room = Vec::with_capacity(self.spans.len());
        let spans = std::mem::replace(&mut self.spans, room);
        self.call.activity.boards_moved();
        let bytes = match self.reservation.take() {
            Some(reservation) => framing::guarded(bytes, reservation),
            None => {
                let size = bytes.len() + size_of_val(&*spans);
                framing::guarded(bytes, self.call.state.small_requests.charge(size))
            }
        };
        Ok(Some(Messages { bytes, spans }))
    }

    /// The request of a call that takes exactly one message, and how it is compressed.
    pub(super) async fn only(&mut self) -> Result<(Bytes, Option<Compression>), CallError> {
        const NOT_ONE: CallError = CallError::Protocol("this method takes exactly one message");
        let messages = self.next().await?.filter(|found| found.spans.len() == 1).ok_or(NOT_ONE)?;
        self.call.activity.expect(Expecting::RestOfMessage);
        // Waiting for a second message to be admitted could deadlock, so one byte is too many.
        while self.bytes.is_empty() && self.source.end.is_none() {
            self.source.gather().await;
            self.append();
        }
        self.call.activity.expect(Expecting::Nothing);
        self.source.end.take().unwrap_or(Ok(()))?;
        let span = messages.spans[0];
        self.bytes
            .is_empty()
            .then(|| (messages.bytes.slice(span.range()), span.compression))
            .ok_or(NOT_ONE)
    }

    async fn receive(&mut self) -> Result<(), CallError> {
        let length = self.bytes.first_chunk().map(|header| framing::read_header(header).1);
        if let Some(length) = length.filter(|&length| length > SMALL_BYTES) {
            let requests = &self.call.state.large_requests;
            let reservation = self.reservation.get_or_insert_with(|| requests.reserve(length));
            if !reservation.is_granted() {
                self.call.activity.expect(Expecting::Nothing);
                self.call.activity.set_ahead(true);
                reservation.granted().await;
            }
            if self.bytes.capacity() < HEADER_BYTES + length {
                // Once, with room for the frames that will bring its last bytes.
                self.bytes.reserve_exact(length + 2 * CHUNK_BYTES - self.bytes.len());
            }
        }
        let before = self.bytes.len();
        let expecting = if before == 0 { Expecting::NextMessage } else { Expecting::RestOfMessage };
        self.call.activity.expect(expecting);
        self.source.gather().await;
        self.append();
        let is_flooded = self.bytes.len() - before >= CHUNK_BYTES;
        self.call.activity.set_ahead(is_flooded || self.reservation.is_some());
        if self.bytes.len() / PROGRESS_BYTES > before / PROGRESS_BYTES {
            self.call.activity.boards_moved();
        }
        Ok(())
    }

    fn append(&mut self) {
        let Source { frames, .. } = &mut self.source;
        self.bytes.reserve(frames.iter().map(Bytes::len).sum());
        // Copying frees h2's buffers, which a slice of them would keep alive.
        for frame in frames.drain(..) {
            self.bytes.extend_from_slice(&frame);
        }
        // Tiny frames make a long list, which a stalled stream should not keep.
        frames.shrink_to(16);
        if let Err(error) = self.find_messages() {
            self.source.end = Some(Err(error));
        } else if matches!(self.source.end, Some(Ok(()))) && self.whole < self.bytes.len() {
            self.source.end = Some(Err(CallError::Protocol("it ends in the middle of a message")));
        }
    }

    fn find_messages(&mut self) -> Result<(), CallError> {
        while let Some(header) = self.bytes[self.whole..].first_chunk() {
            let (flag, length) = framing::read_header(header);
            let compression = match flag {
                0 => None,
                1 => Some(self.compression.ok_or(CallError::Protocol(
                    "a message is compressed, but grpc-encoding names no compression",
                ))?),
                _ => {
                    return Err(CallError::Protocol(
                        "a message's compression flag is neither 0 nor 1",
                    ));
                }
            };
            let limit = self.call.state.config.max_message_size;
            if length > limit {
                return Err(CallError::MessageTooLarge { bytes: length, limit });
            }
            let start = self.whole + HEADER_BYTES;
            if start + length > self.bytes.len() {
                break;
            }
            self.spans.push(Span::new(start..start + length, compression));
            self.whole = start + length;
        }
        Ok(())
    }
}

impl Source {
    /// Waits for a frame, then takes those that are already there.
    fn gather(&mut self) -> impl Future<Output = ()> {
        poll_fn(|cx| {
            let mut arrived = 0;
            while arrived < CHUNK_BYTES && self.end.is_none() {
                match Pin::new(&mut self.body).poll_frame(cx) {
                    Poll::Ready(Some(Ok(frame))) => {
                        arrived += frame.data_ref().map_or(0, Bytes::len);
                        self.frames.extend(frame.into_data());
                    }
                    Poll::Ready(Some(Err(_))) => self.end = Some(Err(CallError::Cancelled)),
                    Poll::Ready(None) => self.end = Some(Ok(())),
                    Poll::Pending if self.frames.is_empty() => return Poll::Pending,
                    Poll::Pending => break,
                }
            }
            Poll::Ready(())
        })
    }
}
