//! Cuts HTTP/2 frames into whole gRPC messages.
//!
//! A frame is a slice of one of h2's buffers, and keeps that whole buffer alive. So small frames
//! are copied together. A large frame nearly fills its buffer, and its messages stay where they
//! are, since copying them would take a tenth of the server's time.

use bytes::Bytes;

use super::framing::{self, Buffer, HEADER_BYTES, Span};
use crate::service::error::CallError;
use crate::vector::prefetch_all;

pub(super) const LARGE_FRAME_BYTES: usize = 64 << 10;
const PREFETCH_BYTES: usize = 4 << 10;

pub(super) struct Splitter {
    /// Whether the request names an encoding.
    may_be_compressed: bool,
    max_message_size: usize,
    /// Whole messages up to `whole`, then the start of another.
    copied: Vec<u8>,
    whole: usize,
    /// Whole messages that follow the whole ones in `copied`.
    in_place: Bytes,
    spans: Vec<Span>,
}

/// Whole messages, which are not yet counted against their call.
pub(super) struct Split {
    pub(super) copied: Vec<u8>,
    pub(super) in_place: Bytes,
    pub(super) spans: Vec<Span>,
}

impl Splitter {
    pub(super) fn new(may_be_compressed: bool, max_message_size: usize) -> Self {
        let (copied, whole, in_place, spans) = Default::default();
        Self { may_be_compressed, max_message_size, copied, whole, in_place, spans }
    }

    pub(super) fn has_messages(&self) -> bool {
        !self.spans.is_empty()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.copied.is_empty() && !self.has_messages()
    }

    /// What has come of the first message that is not whole.
    pub(super) fn partial(&self) -> &[u8] {
        &self.copied[self.whole..]
    }

    /// The length of that message, once its header has come.
    pub(super) fn partial_length(&self) -> Option<usize> {
        self.partial().first_chunk().map(|header| framing::read_header(header).1)
    }

    /// Makes room for the rest of that message and for `extra` bytes, so that it is not moved again.
    pub(super) fn make_room(&mut self, extra: usize) {
        let missing = self.missing();
        if self.copied.capacity() - self.copied.len() < missing {
            self.copied.reserve_exact(missing + extra);
        }
    }

    pub(super) fn clear(&mut self) {
        *self = Self::new(self.may_be_compressed, self.max_message_size);
    }

    /// Empties `frames`. Any messages must be taken before the next push, even after an error.
    pub(super) fn push(&mut self, frames: &mut Vec<Bytes>) -> Result<(), CallError> {
        let large = frames.pop_if(|frame| frame.len() >= LARGE_FRAME_BYTES);
        self.copied.reserve(frames.iter().map(Bytes::len).sum());
        frames.drain(..).for_each(|frame| self.copied.extend_from_slice(&frame));
        self.find_copied()?;
        large.map_or(Ok(()), |frame| self.push_large(frame))
    }

    pub(super) fn take(&mut self) -> Split {
        let rest = self.copied.split_off(std::mem::take(&mut self.whole));
        let room = Vec::with_capacity(self.spans.len());
        Split {
            copied: std::mem::replace(&mut self.copied, rest),
            in_place: std::mem::take(&mut self.in_place),
            spans: std::mem::replace(&mut self.spans, room),
        }
    }

    /// Only the messages that cross the frame's two ends are copied.
    fn push_large(&mut self, mut frame: Bytes) -> Result<(), CallError> {
        while !self.partial().is_empty() && !frame.is_empty() {
            self.copied.extend_from_slice(&frame.split_to(self.missing().min(frame.len())));
            self.find_copied()?;
        }
        let (length, result) = self.find(Buffer::InPlace, &frame, 0);
        if length > 0 {
            self.in_place = frame.split_to(length);
        }
        self.copied.extend_from_slice(&frame);
        result
    }

    /// The bytes that would complete the partial message, or else its header.
    fn missing(&self) -> usize {
        HEADER_BYTES + self.partial_length().unwrap_or(0) - self.partial().len()
    }

    fn find_copied(&mut self) -> Result<(), CallError> {
        let copied = std::mem::take(&mut self.copied);
        let (whole, result) = self.find(Buffer::Copied, &copied, self.whole);
        (self.copied, self.whole) = (copied, whole);
        result
    }

    /// Lists the whole messages in `bytes` after `from`. Returns where they end, and whatever is
    /// wrong with the next one.
    fn find(
        &mut self,
        buffer: Buffer,
        bytes: &[u8],
        from: usize,
    ) -> (usize, Result<(), CallError>) {
        let (mut whole, mut fetched) = (from, from);
        while let Some(header) = bytes[whole..].first_chunk() {
            let (flag, length) = framing::read_header(header);
            let is_compressed = match self.check(flag, length) {
                Ok(is_compressed) => is_compressed,
                Err(error) => return (whole, Err(error)),
            };
            let message = whole + HEADER_BYTES..whole + HEADER_BYTES + length;
            if message.end > bytes.len() {
                break;
            }
            whole = message.end;
            self.spans.push(Span::new(buffer, message, is_compressed));
            // A frame that has waited has left the cache. The later headers could be anywhere, so
            // all the bytes just ahead are fetched.
            let ahead = bytes.len().min(whole + PREFETCH_BYTES);
            prefetch_all(&bytes[fetched.max(whole)..ahead]);
            fetched = ahead;
        }
        (whole, Ok(()))
    }

    /// Whether a message with this header is compressed.
    #[inline]
    fn check(&self, flag: u8, length: usize) -> Result<bool, CallError> {
        let limit = self.max_message_size;
        match flag {
            1 if !self.may_be_compressed => Err(CallError::Protocol(
                "a message is compressed, but grpc-encoding names no compression",
            )),
            2.. => Err(CallError::Protocol("a message's compression flag is neither 0 nor 1")),
            _ if length > limit => Err(CallError::MessageTooLarge { bytes: length, limit }),
            _ => Ok(flag == 1),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use framing::Messages;

    /// The messages that come out when `wire` arrives in random frames, and the error after them.
    fn split(wire: Vec<u8>, rng: &mut fastrand::Rng) -> (Vec<Vec<u8>>, Option<CallError>) {
        let (mut wire, mut splitter) = (Bytes::from(wire), Splitter::new(false, 1 << 20));
        let (mut found, mut error) = (Vec::new(), None);
        while !wire.is_empty() && error.is_none() {
            let mut frames = Vec::new();
            for _ in 0..rng.usize(1..4) {
                let least = rng.choice([0, 0, 1000, LARGE_FRAME_BYTES - 3]).unwrap();
                frames.push(wire.split_to(wire.len().min(least + rng.usize(..8))));
            }
            error = splitter.push(&mut frames).err();
            let Split { copied, in_place, spans } = splitter.take();
            let messages = Messages { buffers: [copied.into(), in_place], spans };
            found.extend((0..messages.spans.len()).map(|index| messages[index].to_vec()));
        }
        assert!(error.is_some() || splitter.is_empty());
        (found, error)
    }

    #[test]
    fn every_message_comes_out_whole_and_before_any_error_wherever_the_frames_end() {
        let mut rng = fastrand::Rng::with_seed(1);
        for round in 0..200 {
            let (mut wire, mut sent) = (Vec::new(), Vec::new());
            let longest = rng.choice([4, 500, 200_000]).unwrap();
            while wire.len() < 300_000 {
                let mut message = vec![0; rng.usize(..longest)];
                rng.fill(&mut message);
                wire.extend(framing::header(message.len()));
                wire.extend(&message);
                sent.push(message);
            }
            let is_spoilt = round % 2 == 0;
            if is_spoilt {
                wire.extend(framing::header(2 << 20));
                wire.extend(vec![0; LARGE_FRAME_BYTES]);
            }
            let (found, error) = split(wire, &mut rng);
            assert!(found == sent, "round {round}");
            assert_eq!(matches!(error, Some(CallError::MessageTooLarge { .. })), is_spoilt);
        }
    }
}
