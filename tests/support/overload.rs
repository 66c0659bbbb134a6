//! Loads that would take the server past its memory limit, and a live stream to run beside them.
//! The tests check who is served, and the soak benchmark also how soon.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use bytes::Bytes;
use futures_util::future::join_all;
use ladders::proto::{
    Board, BoardArray, BoardBatch, Game, GridShape, Rules, Solution, SolutionArray, SolutionBatch,
    board_array::Shape, solution::Outcome,
};
use prost::Message;
use tokio::sync::oneshot;
use tokio::task::JoinSet;
use tokio::time::sleep;
use tonic::Code;

use super::boards::{grid, matrix, moves, plain_moves, track, with_route};
use super::crowds::{batch_of, send_batches};
use super::process::{PATIENCE, Server};
use super::raw::{Connection, Receiver, Sender, compress, field, frame, message};
use super::relay::Relay;

pub const LIMITED: [&str; 2] = ["--max-memory", "512MiB"];
/// The smallest round limit that takes the largest boards.
pub const ROOMY: [&str; 2] = ["--max-memory", "1GiB"];

/// Runs `load` beside a stream that must get every answer. Returns that stream's longest wait.
pub async fn beside_a_live_stream(server: &Server, load: impl Future<Output = ()>) -> Duration {
    let (address, (stop, mut stopped)) = (server.address, oneshot::channel::<()>());
    let live = async move {
        let (mut sender, mut receiver) = Connection::open(address).await.stream().await;
        // Too many for the I/O thread, so each round needs a worker.
        let boards = Bytes::from(message(&grid(&[-1; 400], 0)).repeat(100));
        let mut longest = Duration::ZERO;
        while stopped.try_recv() == Err(oneshot::error::TryRecvError::Empty) {
            let began = Instant::now();
            sender.send(boards.clone()).await;
            for _ in 0..100 {
                assert_eq!(moves(&receiver.solution().await), plain_moves(400));
            }
            longest = longest.max(began.elapsed());
            sleep(Duration::from_millis(20)).await;
        }
        longest
    };
    // It has a thread of its own, so that the load does not delay it.
    let live = tokio::task::spawn_blocking(|| {
        tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(live)
    });
    server.wait_for_metric("ladders_boards_total", |boards| boards > 0.0).await;
    load.await;
    drop(stop);
    live.await.expect("the live stream was cut")
}

/// Streams that have been opened, `each` to a connection.
pub async fn open_streams(server: &Server, count: usize, each: usize) -> Vec<(Sender, Receiver)> {
    let mut streams = Vec::new();
    while streams.len() < count {
        let connection = Connection::open(server.address).await;
        for _ in 0..each.min(count - streams.len()) {
            let (sender, mut receiver) = connection.stream().await;
            receiver.begin().await.unwrap();
            streams.push((sender, receiver));
        }
    }
    streams
}

/// Each stream asks for 50 routes of 4 MB in 850 bytes, and reads nothing.
pub async fn unread_routes(server: &Server, count: usize, each: usize) -> Vec<(Sender, Receiver)> {
    let boards = Bytes::from(message(&with_route(track(2_000_000, &[]))).repeat(50));
    let mut streams = open_streams(server, count, each).await;
    for (sender, _) in &mut streams {
        sender.send(boards.clone()).await;
    }
    streams
}

/// A hundred streams that send `board` in a frame of its own for ever, and read nothing. A task
/// ends only if the server ends its stream. The first `in_bulk` boards go together, to save time.
pub async fn stalled_streams(
    server: &Server,
    each: usize,
    board: &Board,
    in_bulk: usize,
) -> JoinSet<()> {
    let board = Bytes::from(message(board));
    let write = |(mut sender, receiver): (Sender, Receiver)| {
        let board = board.clone();
        async move {
            let _unread = receiver;
            sender.send(board.repeat(in_bulk)).await;
            while sender.send(board.clone()).await {
                tokio::task::coop::consume_budget().await;
            }
        }
    };
    open_streams(server, 100, each).await.into_iter().map(write).collect()
}

/// Streams on connections of their own, which send a slow board in each frame, as Go does, and read
/// their answers. A task ends only if the server ends its stream.
pub async fn tiny_frames_of_slow_boards(server: &Server, streams: usize) -> JoinSet<()> {
    let rules = Some(Rules { die_sides: 5, ..Rules::default() });
    let board = Bytes::from(message(&Board { rules, ..track(1_000_000, &[]) }));
    let exchange = |(mut sender, receiver): (Sender, Receiver)| {
        let board = board.clone();
        let write = async move {
            while sender.send(board.clone()).await {
                tokio::task::coop::consume_budget().await;
            }
        };
        async { drop(tokio::join!(write, receiver.rest::<()>())) }
    };
    open_streams(server, streams, 1).await.into_iter().map(exchange).collect()
}

/// Until the server has made room, and has then had nobody more to end for `quiet`.
pub async fn wait_until_shed(server: &Server, quiet: Duration) {
    server.wait_for_metric("ladders_shed_total", |shed| shed > 0.0).await;
    let mut before = 0.0;
    while server.metric("ladders_shed_total") > before {
        before = server.metric("ladders_shed_total");
        sleep(quiet).await;
    }
}

/// Repeats a call on a new connection until it succeeds. Returns the count of retries.
pub async fn call_until_served(address: SocketAddr, method: &str, request: Bytes) -> usize {
    let (began, mut retries) = (Instant::now(), 0);
    loop {
        let connection = Connection::open(address).await;
        let (replies, status) = connection.exchange::<()>(method, &[], request.clone()).await;
        match status.code() {
            Code::Ok if replies.len() == 1 => return retries,
            Code::Unavailable => {}
            _ => assert!(status.message().starts_with("broken transport"), "{status}"),
        }
        assert!(began.elapsed() < PATIENCE, "{status}");
        retries += 1;
        sleep(Duration::from_millis(100)).await;
    }
}

/// Two hundred clients 20 ms away each send a batch of 4 MB. Returns the most retries of any.
pub async fn distant_batches(server: &Server) -> usize {
    let relay = Relay::new(server.address, Duration::from_millis(20));
    let batch = Bytes::from(message(&batch_of(grid(&vec![-1; 999 * 999], 0))));
    let clients = (0..200).map(|_| call_until_served(relay.address, "SolveBatch", batch.clone()));
    join_all(clients).await.into_iter().max().unwrap()
}

/// Clients that each send the recommended batch of 1 MB `rounds` times. None may fail.
pub async fn honest_batches(server: &Server, clients: usize, rounds: usize) {
    let batch = BoardBatch { boards: vec![grid(&[-1; 100], 0); 10_000] };
    send_batches(server.address, clients, rounds, &batch).join_all().await;
}

/// An array of blank grids with a byte a cell.
pub fn blank_grids(boards: usize, side: u32) -> BoardArray {
    BoardArray {
        shape: Some(Shape::Grid(GridShape { rows: side, columns: side })),
        value_bytes: 1,
        values: vec![0xff; boards * (side * side) as usize].into(),
        ..BoardArray::default()
    }
}

/// 240 clients that each send an array of 1 MB `rounds` times, 100 of them for the moves left. Two
/// more send the costliest board of `squares`. None may fail.
pub async fn honest_arrays(server: &Server, rounds: usize, squares: u32) {
    let side = (squares - 64).isqrt();
    let largest =
        BoardArray { include_route: true, include_moves_left: true, ..blank_grids(1, side) };
    let ordinary =
        |index| BoardArray { include_moves_left: index < 100, ..blank_grids(10_000, 10) };
    let arrays = (0..240).map(|index| (ordinary(index), 10_000, 100));
    let client = |(array, boards, squares): (BoardArray, usize, u32)| {
        let (address, request) = (server.address, Bytes::from(message(&array)));
        async move {
            let connection = Connection::open(address).await;
            for _ in 0..rounds {
                let (replies, status) =
                    connection.exchange::<SolutionArray>("SolveArray", &[], request.clone()).await;
                assert_eq!(status.code(), Code::Ok, "{status}");
                assert!(replies[0].moves == plain_moves(squares).to_le_bytes().repeat(boards));
            }
        }
    };
    let largest = [(); 2].map(|()| (largest.clone(), 1, side * side));
    JoinSet::from_iter(arrays.chain(largest).map(client)).join_all().await;
}

/// The server's limit on squares, as it tells a client who passes it.
pub async fn most_squares(server: &Server) -> u32 {
    let status = server.client().await.solve(track(u32::MAX, &[])).await.unwrap_err();
    let (_, limit) = status.message().split_once("the limit is ").unwrap();
    limit.split(|mark: char| !mark.is_ascii_digit()).next().unwrap().parse().unwrap()
}

/// Streams on connections of their own, which send as fast as they may and read all the while.
pub async fn honest_streams(server: &Server, streams: usize, boards: usize) {
    let (address, request) =
        (server.address, Bytes::from(message(&grid(&[-1; 100], 0)).repeat(boards)));
    let stream = |request: Bytes| async move {
        let (solutions, status) =
            Connection::open(address).await.exchange::<()>("SolveStream", &[], request).await;
        assert_eq!((solutions.len(), status.code()), (boards, Code::Ok), "{status}");
    };
    JoinSet::from_iter((0..streams).map(|_| stream(request.clone()))).join_all().await;
}

/// Streams that read one route of 166 KB after each `pause`. None may fail.
pub async fn slow_readers(server: &Server, streams: usize, routes: usize, pause: Duration) {
    let read = |(mut sender, mut receiver): (Sender, Receiver)| async move {
        sender.send(message(&with_route(track(86_000, &[]))).repeat(routes)).await;
        sender.finish();
        for _ in 0..routes {
            sleep(pause).await;
            receiver.next::<()>().await.unwrap();
        }
        assert_eq!(receiver.count().await, (0, Code::Ok));
    };
    JoinSet::from_iter(open_streams(server, streams, 1).await.into_iter().map(read))
        .join_all()
        .await;
}

/// A batch whose response is 20 MB.
pub fn five_long_routes() -> BoardBatch {
    BoardBatch { boards: vec![with_route(track(2_000_000, &[])); 5] }
}

pub async fn large_batch(server: &Server) {
    let batch = five_long_routes();
    let connection = Connection::with_window(server.address, 8 << 20).await;
    let (replies, status) =
        connection.exchange::<SolutionBatch>("SolveBatch", &[], message(&batch)).await;
    assert_eq!(replies.first().map(|reply| reply.solutions.len()), Some(5), "{status}");
}

pub struct Costly {
    pub name: &'static str,
    method: &'static str,
    request: Bytes,
    /// The fewest moves, or words of the board's error.
    answer: Result<i32, &'static str>,
}

/// The messages of up to 16 MiB that take the most memory.
pub fn costliest_messages() -> [Costly; 9] {
    const CELLS: usize = 4095 * 4095;
    let with_route = |layout: Vec<u8>| [layout, vec![0x30, 1]].concat();
    // A packed 4 is a jump to square 2. An unknown field sends the board to the general decoder.
    let jumps = field(2, &field(1, &vec![4; CELLS]));
    let unusual = with_route([jumps.clone(), field(99, b"")].concat());
    let every_square = Rules { die_sides: 1, ..Rules::default() };
    let ladders = Vec::from_iter((1..1_350_000).map(|index| (12 * index, 12 * index + 1)));
    let long_track = Board { rules: Some(every_square), ..track(1 << 24, &ladders) };
    let column = matrix([[-1]]).encode_to_vec();
    let array = BoardArray { values: vec![2; CELLS].into(), ..blank_grids(0, 4095) };
    let longest_route = frame(0, &with_route(long_track.encode_to_vec()));
    let empty_jumps = frame(0, &field(3, &field(2, b"").repeat(8_388_000)));
    let one_column = frame(0, &field(4, &column[2..].repeat(1_118_000)));
    [
        ("a jump in every cell", "SolveStream", frame(0, &with_route(jumps)), Ok(-1)),
        ("the same, unusually encoded", "Solve", frame(0, &unusual), Ok(-1)),
        ("the same, compressed", "SolveStream", compress("zstd", &unusual), Ok(-1)),
        ("the same, compressed for a unary call", "Solve", compress("zstd", &unusual), Ok(-1)),
        ("the longest route", "SolveStream", longest_route, Err("the route of 15427216 moves")),
        ("empty jumps", "Solve", empty_jumps, Err("no squares")),
        ("one column", "Solve", one_column, Ok(plain_moves(1_118_000))),
        ("an array", "SolveArray", message(&array), Ok(-1)),
        ("an analysis", "Analyze", frame(0, &field(1, &unusual)), Err("squares")),
    ]
    .map(|(name, method, request, answer)| Costly {
        name,
        method,
        request: request.into(),
        answer,
    })
}

/// Sends the message on `calls` connections at once, and checks each answer.
pub async fn send_at_once(server: &Server, calls: usize, costly: &Costly) {
    let Costly { name, method, request, answer } = costly;
    let call = async |_| {
        let connection = Connection::open(server.address).await;
        let (headers, request) = ([("grpc-encoding", "zstd")], request.clone());
        let (outcome, status) = if *method == "SolveArray" {
            let (replies, status) =
                connection.exchange::<SolutionArray>(method, &headers, request).await;
            let moves = replies.first().and_then(|reply| reply.moves.first_chunk().copied());
            (moves.map(|moves| Outcome::Moves(i32::from_le_bytes(moves))), status)
        } else {
            let (mut replies, status) =
                connection.exchange::<Solution>(method, &headers, request).await;
            (replies.pop().and_then(|reply| reply.outcome), status)
        };
        let is_right = match (&outcome, answer) {
            (Some(Outcome::Moves(moves)), Ok(expected)) => moves == expected,
            (Some(Outcome::Error(error)), Err(words)) => error.message.contains(words),
            (None, Err(words)) => {
                status.code() == Code::InvalidArgument && status.message().contains(words)
            }
            _ => false,
        };
        assert!(is_right, "{name}: {outcome:?}, {status}");
    };
    join_all((0..calls).map(call)).await;
}

/// Starts an analysis that takes minutes, and goes on until the result is dropped.
pub async fn long_analysis(server: &Server) -> (Sender, Receiver) {
    let jumps = Vec::from_iter((1..=250).map(|index| (2400 - 9 * index, 1 + 7 * index % 200)));
    let rules = Some(Rules { die_sides: 100, overshoot: 2, ..Rules::default() });
    let board = Some(Board { rules, ..track(2500, &jumps) });
    let (mut sender, receiver) = Connection::open(server.address).await.call("Analyze", &[]).await;
    sender.send(message(&Game { board, dice: 10, ..Game::default() })).await;
    sender.finish();
    server.wait_for_metric(r#"ladders_open_calls{method="Analyze"}"#, |calls| calls > 0.0).await;
    sleep(Duration::from_millis(100)).await;
    (sender, receiver)
}

pub async fn means_of_a_blank_grid(server: &Server) {
    let array = BoardArray { include_mean: true, ..blank_grids(1, 50) };
    assert_eq!(
        server.client().await.solve_array(array).await.unwrap().get_ref().mean_moves.len(),
        8
    );
}
