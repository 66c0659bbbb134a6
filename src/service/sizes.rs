//! How the memory limit is shared out, so that the defaults fit in it.
//!
//! Every share may be full at once, and the process is still below the point where calls are ended.
//! The program and its call slots come first. Then the largest board, the bytes in flight and the
//! stream windows are each made as large as fits, in that order.

use super::overload::most_held;
use crate::engine::cost::{board_bytes, loading_bytes};

/// HTTP/2 lets a client send this much before it has heard the server's settings.
pub(super) const LEAST_WINDOW: usize = 64 << 10;
/// The program's code and threads.
const PROGRAM_BYTES: usize = 8 << 20;
/// What a call holds besides its window: its connection's buffers, and a share of unsent answers.
const CALL_BYTES: usize = 96 << 10;
/// There is a call slot for each this much of the limit.
const LIMIT_A_CALL: usize = 512 << 10;
const LEAST_A_WORKER: usize = 256 << 10;
const LEAST_LIMIT: usize = 32 << 20;
const LARGEST_MESSAGE: usize = 16 << 20;
/// There are bytes in flight for at least this many of the largest message. A response then has five
/// bytes for each square of the largest board, which its route and its moves left can take.
const MESSAGES_IN_FLIGHT: usize = 10;
/// The most that one board's `Solution` can take. Every server allows a response of this size.
pub(super) const SOLUTION_BYTES: usize = 4 << 20;

/// Calls are ended once the process is this large.
pub(super) fn near_limit(limit: usize) -> usize {
    limit / 16 * 13
}

/// What the workers together may keep for ordinary boards.
pub(super) fn ordinary_work(limit: usize) -> usize {
    limit / 32
}

/// The room for boards that need more than that. One that is larger still has most of it alone.
pub(super) fn costly_work(limit: usize) -> usize {
    limit / 16
}

/// The rooms for requests, decompressed requests and responses. The last eighth of the bytes in
/// flight is for the calls' own shares of unsent answers.
pub(super) fn rooms(bytes_in_flight: usize) -> [usize; 3] {
    [2, 1, 4].map(|eighths| bytes_in_flight / 8 * eighths)
}

pub(super) fn answer_shares(bytes_in_flight: usize) -> usize {
    bytes_in_flight / 8
}

pub(super) fn largest_response(bytes_in_flight: usize) -> usize {
    (bytes_in_flight / 2).clamp(SOLUTION_BYTES, 64 << 20)
}

pub(super) fn workers(limit: usize) -> usize {
    ordinary_work(limit) / LEAST_A_WORKER
}

pub(super) fn calls(limit: usize) -> u32 {
    (limit / LIMIT_A_CALL).clamp(1, 1024) as u32
}

/// What is left below [`near_limit`] when every share is full and every call has the least window.
fn spare(limit: usize, board: usize, in_flight: usize) -> Option<usize> {
    let [requests, decompressed, responses] = rooms(in_flight);
    let shares = [
        PROGRAM_BYTES,
        calls(limit) as usize * (CALL_BYTES + LEAST_WINDOW),
        most_held(requests, board),
        most_held(decompressed, board),
        most_held(responses, largest_response(in_flight)),
        answer_shares(in_flight),
        ordinary_work(limit),
        most_held(costly_work(limit), board_bytes(board, board as u32)),
    ];
    near_limit(limit).checked_sub(shares.iter().sum())
}

/// The largest of 512 even steps up to `most` that fits, or else the first step.
fn largest_that_fits(most: usize, fits: impl Fn(usize) -> bool) -> usize {
    let steps = (1..=512).map(|steps| most / 512 * steps);
    steps.take_while(|&size| fits(size)).last().unwrap_or(most / 512)
}

/// The default for both the message size and the squares, since a cell takes a byte.
pub(super) fn largest_board(limit: usize) -> usize {
    let fits = |board| spare(limit, board, MESSAGES_IN_FLIGHT * board).is_some();
    largest_that_fits(LARGEST_MESSAGE, fits)
}

pub(super) fn bytes_in_flight(limit: usize) -> usize {
    let board = largest_board(limit);
    let most = largest_that_fits(limit / 4, |bytes| spare(limit, board, bytes).is_some());
    most.max(MESSAGES_IN_FLIGHT * board)
}

pub(crate) fn stream_window(limit: usize, open_calls: u32) -> u32 {
    let spare = spare(limit, largest_board(limit), bytes_in_flight(limit)).unwrap_or(0);
    let all = (calls(limit) as usize * LEAST_WINDOW + spare).min(limit / 4);
    (all / open_calls.max(1) as usize).clamp(LEAST_WINDOW, 4 << 20) as u32
}

/// The settings that need memory. An operator who raises one may know that the other shares will
/// stay empty, so each only has to fit by itself.
pub(super) struct Needs {
    pub(super) workers: usize,
    pub(super) message_size: usize,
    pub(super) squares: u32,
    pub(super) bytes_in_flight: usize,
    pub(super) stream_window: u32,
}

impl Needs {
    /// The smallest limit that each is a small enough part of, and the setting that decides it.
    pub(super) fn least_limit(&self) -> (usize, &'static str) {
        let needs = [
            (LEAST_LIMIT, 1, "any server"),
            (loading_bytes(self.message_size), 2, "the message size limit"),
            (board_bytes(0, self.squares), 3, "the limit on squares"),
            (self.bytes_in_flight, 4, "the limit on bytes in flight"),
            (self.stream_window as usize, 32, "the stream window"),
            (self.workers, 16 * LEAST_A_WORKER, "the count of workers"),
        ];
        let limits = needs.map(|(amount, parts, setting)| (amount.saturating_mul(parts), setting));
        limits.into_iter().max().expect("there are several")
    }
}

#[test]
fn all_the_shares_together_fit_below_the_point_where_calls_are_ended() {
    use crate::{game::DEFAULT_MAX_SQUARES, service::Config};

    for mebibytes in (32..2500).chain([1 << 14, 1 << 15, 1 << 20]) {
        let (limit, config) = (mebibytes << 20, Config::with_max_memory(mebibytes << 20));
        let Config { max_message_size: message, max_bytes_in_flight: in_flight, .. } = config;
        config.check().unwrap();
        let [requests, decompressed, responses] = rooms(in_flight);
        let shares = [
            PROGRAM_BYTES,
            config.max_calls as usize * (CALL_BYTES + config.stream_window as usize),
            most_held(requests, message),
            most_held(decompressed, message),
            most_held(responses, largest_response(in_flight)),
            answer_shares(in_flight),
            ordinary_work(limit),
            most_held(costly_work(limit), board_bytes(message, config.max_squares)),
        ];
        assert!(shares.iter().sum::<usize>() <= near_limit(limit), "{mebibytes} MiB: {shares:?}");
        let is_unrestricted = (message, config.max_squares) == (16 << 20, DEFAULT_MAX_SQUARES);
        assert!(mebibytes < 1024 || (is_unrestricted && in_flight >= 128 << 20), "{config:?}");
    }
}
