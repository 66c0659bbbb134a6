//! Mounts the solver in a tonic server of your own: behind a bearer token, beside another
//! service, and with a drain on Ctrl-C.
//!
//! `TOKEN=secret cargo run --example mounted -- 127.0.0.1:50051`

use std::error::Error;

use ladders::service::{Config, SolverService};
use tokio_util::sync::CancellationToken;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::{Server, server::TcpIncoming};
use tonic::{Request, Status};

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let token = std::env::var("TOKEN").map_err(|_| "set TOKEN")?;
    let address = std::env::args().nth(1).ok_or("give an address, such as 127.0.0.1:50051")?;
    let incoming = TcpIncoming::bind(address.parse()?)?;
    println!("listening on {}", incoming.local_addr()?);
    serve(incoming, &token, async { drop(tokio::signal::ctrl_c().await) }).await
}

async fn serve(
    incoming: TcpIncoming,
    token: &str,
    stop: impl Future<Output = ()>,
) -> Result<(), Box<dyn Error>> {
    let expected = format!("Bearer {token}");
    // Beyond loopback, add TLS and compare in constant time.
    let check_token = move |request: Request<()>| match request.metadata().get("authorization") {
        Some(given) if given == &expected => Ok(request),
        _ => Err(Status::unauthenticated("send `authorization: Bearer TOKEN`")),
    };
    let solver = SolverService::new(Config::default())?;
    let (_, health) = tonic_health::server::health_reporter();

    let leaving = CancellationToken::new();
    let serving = solver
        .configure(Server::builder())
        .add_service(InterceptedService::new(solver.clone(), check_token))
        .add_service(health)
        .serve_with_incoming_shutdown(incoming.with_nodelay(Some(true)), leaving.cancelled());
    let draining = async {
        stop.await;
        leaving.cancel();
        solver.drain().await;
        // A client that reads nothing would keep its connection, and so `serving`, for ever.
        tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    };
    tokio::select! {
        result = serving => Ok(result?),
        () = draining => Ok(()),
    }
}

#[cfg(test)]
#[tokio::test]
async fn only_the_token_gets_in_and_a_drain_ends_the_stream() {
    use ladders::proto::{Board, Track, board::Layout, solver_client::SolverClient};
    use tokio_stream::StreamExt;
    use tonic::{Code, transport::Endpoint};
    use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient};

    let incoming = TcpIncoming::bind(([127, 0, 0, 1], 0).into()).unwrap();
    let address = incoming.local_addr().unwrap();
    let url = format!("http://{address}");
    let stop = CancellationToken::new();
    let user = async {
        let channel = Endpoint::from_shared(url).unwrap().connect().await.unwrap();
        HealthClient::new(channel.clone()).check(HealthCheckRequest::default()).await.unwrap();
        let mut client = SolverClient::new(channel);
        let layout = Some(Layout::Track(Track { squares: 9, jumps: vec![] }));
        let board = Board { layout, ..Board::default() };
        assert_eq!(client.solve(board.clone()).await.unwrap_err().code(), Code::Unauthenticated);

        let url = format!("http://{address}").parse().unwrap();
        let ours = ladders::client::Client::new(url).with_token("secret").unwrap();
        let answer = ours.solve_stream(tokio_stream::once(board.clone())).next().await.unwrap();
        assert_eq!(answer.unwrap(), ladders::solve(&board));

        let mut request =
            Request::new(tokio_stream::once(board.clone()).chain(tokio_stream::pending()));
        request.metadata_mut().insert("authorization", "Bearer secret".parse().unwrap());
        let mut solutions = client.solve_stream(request).await.unwrap().into_inner();
        assert_eq!(solutions.message().await.unwrap(), Some(ladders::solve(&board)));
        stop.cancel();
        assert_eq!(solutions.message().await.unwrap_err().code(), Code::Unavailable);
    };
    let both = async { tokio::join!(serve(incoming, "secret", stop.cancelled()), user).0 };
    tokio::time::timeout(std::time::Duration::from_secs(60), both).await.unwrap().unwrap();
}
