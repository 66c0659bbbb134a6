//! Reads a request body as whole gRPC messages, within the budgets.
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
use super::framing::{self, Messages};
use super::splitter::{LARGE_FRAME_BYTES, Split, Splitter};
use super::{call::Call, compression::Compression, error::CallError};

/// What has already arrived is taken together, up to about this much.
const CHUNK_BYTES: usize = 128 << 10;

pub(super) struct Intake {
    source: Source,
    call: Arc<Call>,
    splitter: Splitter,
    /// For the first message in `splitter`, if that is large.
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
            splitter: Splitter::new(compression, call.state.config.max_message_size),
            call,
            reservation: None,
        }
    }

    /// Gives up whatever is held, and returns what is left of the request.
    pub(super) fn into_body(self) -> Body {
        self.source.body
    }

    /// Lets go of a message that is partly here. Nothing more may be asked for.
    pub(super) fn release(&mut self) {
        self.splitter.clear();
        self.reservation = None;
        self.call.activity.expect(Expecting::Nothing);
    }

    /// At least one message, or `None` at the end. It waits only while it has no whole message.
    /// Safe to cancel.
    pub(super) async fn next(&mut self) -> Result<Option<Messages>, CallError> {
        while !self.splitter.has_messages() {
            if let Some(end) = &mut self.source.end {
                return std::mem::replace(end, Ok(())).map(|()| None);
            }
            self.receive().await;
        }
        self.call.activity.boards_moved();
        let Split { copied, in_place, spans } = self.splitter.take();
        let charge = |bytes| self.call.state.small_requests.charge(bytes);
        let copied = match self.reservation.take() {
            Some(reservation) => framing::guarded(copied, reservation),
            None => {
                let size = copied.len() + size_of_val(&*spans);
                framing::guarded(copied, charge(size))
            }
        };
        let in_place = match in_place.len() {
            0 => in_place,
            size => framing::guarded(in_place, charge(size)),
        };
        Ok(Some(Messages { buffers: [copied, in_place], spans }))
    }

    /// The request of a call that takes exactly one message, and how it is compressed.
    pub(super) async fn only(&mut self) -> Result<(Bytes, Option<Compression>), CallError> {
        const NOT_ONE: CallError = CallError::Protocol("this method takes exactly one message");
        let messages = self.next().await?.filter(|found| found.spans.len() == 1).ok_or(NOT_ONE)?;
        self.call.activity.expect(Expecting::RestOfMessage);
        // Waiting for a second message to be admitted could deadlock, so one byte is too many.
        while self.splitter.is_empty() && self.source.end.is_none() {
            self.read().await;
        }
        self.call.activity.expect(Expecting::Nothing);
        self.source.end.take().unwrap_or(Ok(()))?;
        let compression = messages.spans[0].compression;
        self.splitter.is_empty().then(|| (messages.share(0), compression)).ok_or(NOT_ONE)
    }

    async fn receive(&mut self) {
        if let Some(length) = self.splitter.partial_length().filter(|&length| length > SMALL_BYTES)
        {
            let requests = &self.call.state.large_requests;
            let reservation = self.reservation.get_or_insert_with(|| requests.reserve(length));
            if !reservation.is_granted() {
                self.call.activity.expect(Expecting::Nothing);
                self.call.activity.set_ahead(true);
                reservation.granted().await;
            }
            // The frames that bring its last bytes may bring more.
            self.splitter.make_room(2 * CHUNK_BYTES);
        }
        let before = self.splitter.partial().len();
        let expecting = if before == 0 { Expecting::NextMessage } else { Expecting::RestOfMessage };
        self.call.activity.expect(expecting);
        let arrived = self.read().await;
        self.call.activity.set_ahead(arrived >= LARGE_FRAME_BYTES || self.reservation.is_some());
        if (before + arrived) / PROGRESS_BYTES > before / PROGRESS_BYTES {
            self.call.activity.boards_moved();
        }
    }

    /// Waits for frames and splits them. Returns their size.
    async fn read(&mut self) -> usize {
        let arrived = self.source.gather().await;
        let Source { frames, end, .. } = &mut self.source;
        if let Err(error) = self.splitter.push(frames) {
            *end = Some(Err(error));
        } else if matches!(end, Some(Ok(()))) && !self.splitter.partial().is_empty() {
            *end = Some(Err(CallError::Protocol("it ends in the middle of a message")));
        }
        // Tiny frames make a long list, which a stalled stream should not keep.
        frames.shrink_to(16);
        arrived
    }
}

impl Source {
    /// Waits for a frame, then takes those that are already there, up to the first large one.
    /// Returns their size.
    fn gather(&mut self) -> impl Future<Output = usize> {
        poll_fn(|cx| {
            let mut arrived = 0;
            let is_large = |frame: &Bytes| frame.len() >= LARGE_FRAME_BYTES;
            while arrived < CHUNK_BYTES
                && self.end.is_none()
                && !self.frames.last().is_some_and(is_large)
            {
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
            Poll::Ready(arrived)
        })
    }
}
