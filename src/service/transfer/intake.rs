//! Reads a request body as whole gRPC messages that are not compressed.
//!
//! This stands in for tonic's decoder, which hands over one message at a time, decompresses on
//! the I/O thread, and buffers a large message before it could wait for room.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::task::Poll;

use bytes::Bytes;
use http::HeaderMap;
use http_body::Body as _;
use tonic::body::Body;

use super::compression::Compression;
use super::framing::{self, Messages};
use super::splitter::{LARGE_FRAME_BYTES, Split, Splitter};
use crate::service::error::CallError;
use crate::service::overload::{Account, Activity, Held, Holding, Reservation, Room, SMALL_BYTES};
use crate::workers::{Job, Lane};

/// What has already arrived is taken together, up to about this much.
const CHUNK_BYTES: usize = 128 << 10;
/// A client that sends this much, or a whole message, has made progress. Less is a trickle.
const PROGRESS_BYTES: usize = 64 << 10;

pub(in crate::service) struct Intake {
    account: Account,
    lane: Lane,
    body: Body,
    /// Set when nothing more will be read, and given out after the messages before it.
    end: Option<Result<(), CallError>>,
    frames: Vec<Bytes>,
    splitter: Splitter,
    /// For the first message in `splitter`, if that is large.
    reservation: Option<Reservation>,
    partial: Held,
    compression: Option<Compression>,
    /// Messages of which some are compressed, and how many of them have been given out.
    compressed: Option<(Arc<Messages>, usize)>,
    decompressing: Option<Job<Result<Messages, CallError>>>,
}

impl Intake {
    pub(in crate::service) fn new(
        account: Account,
        lane: Lane,
        headers: &HeaderMap,
        body: Body,
    ) -> Self {
        let (compression, end) = match Compression::of(headers) {
            Ok(compression) => (compression, None),
            Err(error) => (None, Some(Err(error))),
        };
        Self {
            splitter: Splitter::new(compression.is_some(), account.max_message_size()),
            partial: account.activity.hold(Holding::LargeRequests, 0),
            account,
            lane,
            body,
            end,
            frames: Vec::new(),
            reservation: None,
            compression,
            compressed: None,
            decompressing: None,
        }
    }

    /// Gives up whatever is held, and returns what is left of the request.
    pub(in crate::service) fn into_body(mut self) -> Body {
        self.release();
        self.body
    }

    /// Lets go of the messages that have not been given out. Nothing more may be asked for.
    pub(in crate::service) fn release(&mut self) {
        self.splitter.clear();
        self.partial.set(0);
        (self.reservation, self.compressed, self.decompressing) = (None, None, None);
        self.account.activity.update(|flow| flow.frame_bytes = None);
    }

    /// At least one message, or `None` at the end. Safe to cancel.
    pub(in crate::service) async fn next(&mut self) -> Result<Option<Messages>, CallError> {
        if self.compressed.is_none() {
            match self.next_as_sent().await? {
                Some(messages) if self.has_compressed(&messages) => {
                    self.compressed = Some((messages.into(), 0))
                }
                plain => return Ok(plain),
            }
        }
        self.decompress().await.map(Some)
    }

    /// The request of a call that takes exactly one message.
    pub(in crate::service) async fn only(&mut self) -> Result<Bytes, CallError> {
        const NOT_ONE: CallError = CallError::Protocol("this method takes exactly one message");
        let messages =
            self.next_as_sent().await?.filter(|found| found.count() == 1).ok_or(NOT_ONE)?;
        let activity = self.account.activity.clone();
        let awaiting = AwaitingBytes::new(&activity);
        // Waiting for a second message to be admitted could deadlock, so one byte is too many.
        while self.splitter.is_empty() && self.end.is_none() {
            self.read().await;
        }
        drop(awaiting);
        self.end.take().unwrap_or(Ok(()))?;
        if !self.splitter.is_empty() {
            return Err(NOT_ONE);
        } else if !self.has_compressed(&messages) {
            return Ok(messages.share(0));
        }
        self.compressed = Some((messages.into(), 0));
        Ok(self.decompress().await?.share(0))
    }

    fn has_compressed(&self, messages: &Messages) -> bool {
        self.compression.is_some() && messages.spans.iter().any(|span| span.is_compressed)
    }

    /// Has a worker decompress the next of the compressed messages.
    async fn decompress(&mut self) -> Result<Messages, CallError> {
        let (Some((messages, given)), Some(compression)) = (&mut self.compressed, self.compression)
        else {
            unreachable!("this is called only while compressed messages wait");
        };
        let job = self.decompressing.get_or_insert_with(|| {
            let (messages, first, account) = (messages.clone(), *given, self.account.clone());
            self.lane.spawn(async move { compression.decompress(&messages, first, &account).await })
        });
        let result = job.await;
        self.decompressing = None;
        let plain = result??;
        *given += plain.count();
        self.compressed.take_if(|(messages, given)| *given == messages.count());
        Ok(plain)
    }

    async fn next_as_sent(&mut self) -> Result<Option<Messages>, CallError> {
        let (activity, mut awaiting) = (self.account.activity.clone(), None);
        while !self.splitter.has_messages() {
            if let Some(end) = &mut self.end {
                return std::mem::replace(end, Ok(())).map(|()| None);
            }
            if let Some(length) =
                self.splitter.partial_length().filter(|&length| length > SMALL_BYTES)
            {
                let room = self
                    .reservation
                    .get_or_insert_with(|| self.account.claim(Room::Requests, length));
                if !room.is_granted() {
                    awaiting = None;
                    room.granted().await;
                }
                self.partial.set(length);
                // The frames that bring its last bytes may bring more.
                self.splitter.make_room(2 * CHUNK_BYTES);
            }
            awaiting.get_or_insert_with(|| AwaitingBytes::new(&activity));
            let before = self.splitter.partial().len();
            self.read().await;
            if self.splitter.has_messages()
                || self.splitter.partial().len() / PROGRESS_BYTES > before / PROGRESS_BYTES
            {
                activity.client_sent();
            }
        }
        Ok(Some(self.take_messages()))
    }

    fn take_messages(&mut self) -> Messages {
        let (Split { copied, in_place, spans }, activity) =
            (self.splitter.take(), &self.account.activity);
        let reservation = self.reservation.take();
        let holding =
            if reservation.is_some() { Holding::LargeRequests } else { Holding::SmallRequests };
        let held = activity.hold(holding, copied.len() + in_place.len() + size_of_val(&*spans));
        self.partial.set(0);
        let guard = Arc::new((held, reservation));
        let buffers = [Bytes::from(copied), in_place].map(|bytes| {
            if bytes.is_empty() { bytes } else { framing::guarded(bytes, guard.clone()) }
        });
        Messages { buffers, spans }
    }

    /// Waits for frames and splits them.
    async fn read(&mut self) {
        let most = CHUNK_BYTES.min(self.account.share());
        let (arrived, frames) = (self.gather(most).await, self.frames.len());
        if let Err(error) = self.splitter.push(&mut self.frames) {
            self.end = Some(Err(error));
        } else if matches!(self.end, Some(Ok(()))) && !self.splitter.partial().is_empty() {
            self.end = Some(Err(CallError::Protocol("it ends in the middle of a message")));
        }
        // Tiny frames make a long list, which a stalled stream should not keep.
        self.frames.shrink_to(16);
        self.account.activity.update(|flow| {
            flow.frame_bytes = self.end.is_none().then(|| arrived / frames.max(1));
        });
    }

    /// Waits for a frame, then takes those that are already there, up to `most` bytes or the first
    /// large frame. Returns their size.
    fn gather(&mut self, most: usize) -> impl Future<Output = usize> {
        poll_fn(move |cx| {
            let mut arrived = 0;
            let is_large = |frame: &Bytes| frame.len() >= LARGE_FRAME_BYTES;
            while arrived < most && self.end.is_none() && !self.frames.last().is_some_and(is_large)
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

/// Marks a call as waiting for its client's bytes, until dropped.
struct AwaitingBytes<'a>(&'a Activity);

impl<'a> AwaitingBytes<'a> {
    fn new(activity: &'a Activity) -> Self {
        activity.update(|flow| flow.awaits_bytes = true);
        Self(activity)
    }
}

impl Drop for AwaitingBytes<'_> {
    fn drop(&mut self) {
        self.0.update(|flow| flow.awaits_bytes = false);
    }
}
