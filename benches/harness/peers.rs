//! The servers that ladders is measured against, run as children of the benchmark's own binary.

use std::convert::Infallible;
use std::process::Command;

use bytes::{Buf, BufMut};
use futures_util::{StreamExt, stream::BoxStream};
use ladders::proto::{Board, Solution, board::Layout, solution::Outcome};
use tonic::codec::{Codec, DecodeBuf, Decoder, EncodeBuf, Encoder};
use tonic::transport::server::TcpIncoming;
use tonic::{Request, Response, Status, Streaming};

use super::support::process::Server;
use super::support::stubs::solver_server::{Solver, SolverServer};

/// Starts `plain` or `floor` on core 0.
pub fn start(peer: &str) -> Server {
    Server::from_command(
        Command::new("taskset")
            .args(["-c", "0"])
            .arg(std::env::current_exe().unwrap())
            .env("PEER", peer),
    )
}

pub fn serve_if_asked() {
    let Ok(peer) = std::env::var("PEER") else { return };
    let serve = async {
        let incoming =
            TcpIncoming::bind(([127, 0, 0, 1], 0).into()).unwrap().with_nodelay(Some(true));
        eprintln!("listening {}", incoming.local_addr().unwrap());
        let mut server = tonic::transport::Server::builder();
        if peer == "plain" {
            return server
                .add_service(SolverServer::new(Plain))
                .serve_with_incoming(incoming)
                .await;
        }
        let echo = tower::service_fn(async |request: Request<Streaming<()>>| {
            Ok(Response::new(request.into_inner()))
        });
        let service = tower::service_fn(move |request| async move {
            Ok::<_, Infallible>(tonic::server::Grpc::new(Floor).streaming(echo, request).await)
        });
        let server =
            server.initial_stream_window_size(4 << 20).initial_connection_window_size(4 << 20);
        server.max_frame_size(256 << 10).serve_with_incoming(service, incoming).await
    };
    tokio::runtime::Runtime::new().unwrap().block_on(serve).unwrap();
}

/// A queue search at its best: flat arrays, no hashing, and an exit at the first win.
pub fn textbook(cells: &[i32]) -> i32 {
    let (side, last) = (cells.len().isqrt(), cells.len());
    let mut by_square = Vec::with_capacity(last);
    for (from_bottom, row) in cells.rchunks_exact(side).enumerate() {
        match from_bottom % 2 {
            0 => by_square.extend_from_slice(row),
            _ => by_square.extend(row.iter().rev()),
        }
    }
    let mut moves_to = vec![-1; last + 1];
    let mut queue = Vec::with_capacity(last);
    moves_to[1] = 0;
    queue.push(1_u32);
    let mut done = 0;
    while done < queue.len() {
        let at = queue[done] as usize;
        let moves = moves_to[at] + 1;
        for (&cell, square) in by_square[at..last.min(at + 6)].iter().zip(at + 1..) {
            let to = if cell < 0 { square } else { cell as usize };
            if to == last {
                return moves;
            }
            if moves_to[to] < 0 {
                moves_to[to] = moves;
                queue.push(to as u32);
            }
        }
        done += 1;
    }
    -1
}

/// Default tonic and prost, with the textbook search called in line.
struct Plain;

fn answer(board: Board) -> Solution {
    let Some(Layout::Grid(grid)) = &board.layout else { panic!("the baseline takes only grids") };
    Solution {
        outcome: Some(Outcome::Moves(textbook(&grid.cells))),
        id: board.id,
        ..Solution::default()
    }
}

#[tonic::async_trait]
impl Solver for Plain {
    async fn solve(&self, request: Request<Board>) -> Result<Response<Solution>, Status> {
        Ok(request.map(answer).into_inner().into())
    }

    async fn solve_stream(
        &self,
        request: Request<Streaming<Board>>,
    ) -> Result<Response<BoxStream<'static, Result<Solution, Status>>>, Status> {
        Ok(Response::new(request.into_inner().map(|board| board.map(answer)).boxed()))
    }
}

/// A codec that skips every request and writes one move for every answer, which leaves only
/// tonic's cost of moving the bytes.
struct Floor;

impl Codec for Floor {
    type Encode = ();
    type Decode = ();
    type Encoder = Self;
    type Decoder = Self;

    fn encoder(&mut self) -> Self {
        Self
    }

    fn decoder(&mut self) -> Self {
        Self
    }
}

impl Decoder for Floor {
    type Item = ();
    type Error = Status;

    fn decode(&mut self, message: &mut DecodeBuf<'_>) -> Result<Option<()>, Status> {
        message.advance(message.remaining());
        Ok(Some(()))
    }
}

impl Encoder for Floor {
    type Item = ();
    type Error = Status;

    fn encode(&mut self, (): (), message: &mut EncodeBuf<'_>) -> Result<(), Status> {
        message.put_slice(&[0x10, 0x02]);
        Ok(())
    }
}
