//! Sends a workload for a set time and checks every answer.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use futures_util::future::try_join_all;
use ladders::proto::{Solution, SolutionBatch};
use tonic::Code;

use super::support::{boards::moves, process::Server, raw::Connection};
use super::workloads::Workload;

pub const RUN_TIME: Duration = Duration::from_millis(1500);
const STREAMS_PER_CONNECTION: usize = 100;

#[derive(Clone, Copy)]
pub struct Figures {
    pub boards_per_second: f64,
    /// The server's, user and system, per board.
    pub cpu_nanoseconds: f64,
}

pub fn measure(server: &Server, workload: &Workload, streams: usize) -> Figures {
    measure_at(server.address, server, workload, streams)
}

/// `address` leads to `server`.
pub fn measure_at(
    address: SocketAddr,
    server: &Server,
    workload: &Workload,
    streams: usize,
) -> Figures {
    super::runtime().block_on(async {
        let mut connections = Vec::new();
        for _ in 0..streams.div_ceil(STREAMS_PER_CONNECTION) {
            connections.push(Connection::with_window(address, 8 << 20).await);
        }
        let (began, cpu) = (Instant::now(), server.process.cpu_time());
        let tasks = (0..streams).map(|index| {
            let connection = connections[index / STREAMS_PER_CONNECTION].clone();
            tokio::spawn(drive(connection, workload.clone(), index, began + RUN_TIME))
        });
        let boards = try_join_all(tasks).await.unwrap().into_iter().sum::<usize>() as f64;
        Figures {
            boards_per_second: boards / began.elapsed().as_secs_f64(),
            cpu_nanoseconds: (server.process.cpu_time() - cpu).as_nanos() as f64 / boards,
        }
    })
}

/// Goes round the parts from `first` until the time is up. Returns the count of boards.
pub async fn drive(
    connection: Connection,
    workload: Workload,
    first: usize,
    until: Instant,
) -> usize {
    let parts = || workload.parts.iter().cycle().skip(first % workload.parts.len());
    let mut expected = parts().flat_map(|part| &part.answers);
    let (mut sent, mut received) = (0, 0);
    let mut check = |solution: &Solution| {
        let (id, answer) = expected.next().unwrap();
        assert_eq!((&solution.id, moves(solution)), (id, *answer), "board {received}");
        received += 1;
    };
    let to_send =
        parts().take_while(|_| Instant::now() < until).inspect(|part| sent += part.answers.len());
    if workload.is_batched {
        for part in to_send {
            let (replies, status) =
                connection.exchange::<SolutionBatch>("SolveBatch", &[], part.bytes.clone()).await;
            assert_eq!(status.code(), Code::Ok, "{status}");
            replies[0].solutions.iter().for_each(&mut check);
        }
    } else {
        let (mut sender, mut receiver) = connection.stream().await;
        let send = async {
            for part in to_send {
                assert!(sender.send(part.bytes.clone()).await);
            }
            sender.finish();
        };
        let receive = async {
            loop {
                match receiver.next().await {
                    Ok(solution) => check(&solution),
                    Err(status) => break assert_eq!(status.code(), Code::Ok, "{status}"),
                }
            }
        };
        tokio::join!(send, receive);
    }
    assert_eq!(received, sent, "answers are missing");
    sent
}
