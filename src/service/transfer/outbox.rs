//! A call's answers that the client has not yet taken.
//!
//! h2 keeps whatever it is given until the client reads it or the connection closes. So it gets only
//! small pieces, which keep nothing else alive, and the rest can be freed at any time.

use std::collections::VecDeque;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use bytes::Bytes;
use futures_util::{Stream, stream};
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::framing;
use crate::service::overload::{Activity, Held, Holding, Reservation};
use crate::service::sizes::SOLUTION_BYTES;

/// The transport gets another piece only while it holds less than this.
pub(in crate::service) const PIECE_BYTES: usize = 64 << 10;
/// Without this limit, h2 would queue a frame of some hundred bytes for every seven-byte answer.
const PIECES_IN_TRANSPORT: usize = 4;

pub(in crate::service) struct Outbox {
    activity: Arc<Activity>,
    queue: Mutex<Queue>,
    /// Rung when answers leave the queue.
    taken: Notify,
}

struct Queue {
    blocks: VecDeque<Block>,
    /// How much of the first block the transport has had.
    sent_of_first: usize,
    held: Held,
    pieces_in_transport: usize,
    is_closed: bool,
    /// Of the task that feeds the transport.
    waker: Option<Waker>,
}

/// Whole messages, so that a stream which is cut between blocks still ends cleanly with its status.
struct Block {
    bytes: Vec<u8>,
    _reservation: Option<Reservation>,
}

/// Lives until the transport has written a piece, or dropped it.
struct InTransport {
    outbox: Arc<Outbox>,
    held: Held,
}

impl Outbox {
    pub(in crate::service) fn new(activity: Arc<Activity>) -> Arc<Self> {
        let queue = Queue {
            blocks: VecDeque::new(),
            sent_of_first: 0,
            held: activity.hold(Holding::Answers, 0),
            pieces_in_transport: 0,
            is_closed: false,
            waker: None,
        };
        Arc::new(Self { activity, queue: queue.into(), taken: Notify::new() })
    }

    /// The bytes that the transport has not yet taken.
    pub(in crate::service) fn bytes(&self) -> usize {
        self.queue.lock().bytes()
    }

    /// Waits until some have left since the last wait. Safe to cancel.
    pub(in crate::service) async fn taken(&self) {
        self.taken.notified().await;
    }

    /// `reservation` is kept until the transport has taken all of `bytes`.
    pub(in crate::service) fn push(&self, bytes: Vec<u8>, reservation: Option<Reservation>) {
        self.change(|queue| match queue.blocks.back_mut() {
            Some(last)
                if reservation.is_none() && last.bytes.len() + bytes.len() <= PIECE_BYTES =>
            {
                last.bytes.extend(bytes);
            }
            _ => queue.blocks.push_back(Block { bytes, _reservation: reservation }),
        });
    }

    /// Nothing more will be pushed.
    pub(in crate::service) fn close(&self) {
        self.change(|queue| queue.is_closed = true);
    }

    /// Frees the answers, but keeps the rest of a message that is partly sent, because grpc-go takes
    /// a status inside a message for `INTERNAL`. Returns false if that rest was too large to keep.
    pub(in crate::service) fn clear(&self) -> bool {
        self.change(|queue| {
            let (first, sent) =
                (queue.blocks.drain(..).next(), std::mem::take(&mut queue.sent_of_first));
            let bytes = first.map(|block| block.bytes).unwrap_or_default();
            let rest = &bytes[sent..framing::end_of_message(&bytes, sent)];
            queue.held = self.activity.hold(Holding::UnfinishedAnswer, 0);
            if (1..=SOLUTION_BYTES).contains(&rest.len()) {
                queue.blocks.push_back(Block { bytes: rest.to_vec(), _reservation: None });
            }
            rest.len() <= SOLUTION_BYTES
        })
    }

    /// The response's data, until the outbox is closed and empty. Each piece keeps `owner` alive.
    pub(in crate::service) fn pieces(
        self: Arc<Self>,
        owner: impl Clone + Send + 'static,
    ) -> impl Stream<Item = Bytes> {
        stream::poll_fn(move |cx| {
            self.poll_piece(cx).map(|piece| {
                piece.map(|(bytes, guard)| framing::guarded(bytes, (guard, owner.clone())))
            })
        })
    }

    fn poll_piece(self: &Arc<Self>, cx: &Context<'_>) -> Poll<Option<(Vec<u8>, InTransport)>> {
        let mut queue = self.queue.lock();
        let is_transport_full = queue.pieces_in_transport == PIECES_IN_TRANSPORT
            || self.activity.held(Holding::AnswersInTransport) >= PIECE_BYTES;
        if queue.blocks.is_empty() && queue.is_closed {
            return Poll::Ready(None);
        } else if queue.blocks.is_empty() || is_transport_full {
            queue.waker = Some(cx.waker().clone());
            return Poll::Pending;
        }
        let piece = queue.take_piece();
        queue.pieces_in_transport += 1;
        queue.count();
        self.taken.notify_one();
        let held = self.activity.hold(Holding::AnswersInTransport, piece.len());
        Poll::Ready(Some((piece, InTransport { outbox: self.clone(), held })))
    }

    fn change<T>(&self, change: impl FnOnce(&mut Queue) -> T) -> T {
        let mut queue = self.queue.lock();
        let result = change(&mut queue);
        queue.count();
        let has_unsent = !queue.blocks.is_empty() || queue.pieces_in_transport > 0;
        self.activity.update(|flow| flow.has_unsent_answers = has_unsent);
        let has_news = !queue.blocks.is_empty() || queue.is_closed;
        if let Some(waker) = queue.waker.take_if(|_| has_news) {
            waker.wake();
        }
        result
    }
}

impl Queue {
    fn bytes(&self) -> usize {
        self.blocks.iter().map(|block| block.bytes.len()).sum::<usize>() - self.sent_of_first
    }

    /// A block that is partly sent is still held whole.
    fn count(&mut self) {
        let bytes = self.bytes() + self.sent_of_first;
        self.held.set(bytes);
    }

    fn take_piece(&mut self) -> Vec<u8> {
        let sent = self.sent_of_first;
        if let Some(whole) =
            self.blocks.pop_front_if(|first| sent == 0 && first.bytes.len() <= PIECE_BYTES)
        {
            return whole.bytes;
        }
        let rest = &self.blocks[0].bytes[sent..];
        let piece = rest[..rest.len().min(PIECE_BYTES)].to_vec();
        if piece.len() == rest.len() {
            self.blocks.pop_front();
            self.sent_of_first = 0;
        } else {
            self.sent_of_first += piece.len();
        }
        piece
    }
}

impl Drop for InTransport {
    fn drop(&mut self) {
        self.held.set(0);
        self.outbox.activity.client_read();
        self.outbox.change(|queue| queue.pieces_in_transport -= 1);
    }
}
