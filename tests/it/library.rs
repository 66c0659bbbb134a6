//! What a Rust program sees besides the searches: the types, the messages and the hosted server.

use std::time::Duration;

use ladders::client::Client;
use ladders::proto::{self, solver_client::SolverClient};
use ladders::server::{Config, Server};
use ladders::{Board, BoardError, ErrorKind, Move, Rules, Solver, Statistics};
use tokio::net::TcpListener;
use tokio_stream::StreamExt;
use tonic::Code;
use tonic::transport::{Certificate, ClientTlsConfig, Endpoint};

use crate::support::boards::track;
use crate::tls::issue;

const _: () = {
    const fn is_shareable<T: Send + Sync + std::fmt::Debug>() {}
    const fn is_error<T: std::error::Error + Send + Sync + 'static>() {}
    is_shareable::<(Board, Solver, Client, Server, Config, Rules, Move, Statistics)>();
    is_error::<BoardError>();
    is_error::<ladders::server::Error>();
};

#[test]
fn every_layout_gives_the_same_board() -> Result<(), BoardError> {
    let rules = Rules::default();
    for board in [
        Board::from_grid(&[-1, -1, -1, 3], 0, rules)?,
        Board::from_matrix(&[[-1, -1], [-1, 3]], rules)?,
        Board::from_track(4, [(2, 3)], rules)?,
        Board::try_from(&track(4, &[(2, 3)]))?,
    ] {
        assert_eq!(
            (board.squares(), board.rules(), Vec::from_iter(board.jumps())),
            (4, rules, vec![(2, 3)])
        );
    }
    assert_eq!(Board::try_from(&proto::Board::default()).unwrap_err().kind(), ErrorKind::Malformed);
    Ok(())
}

#[tokio::test]
async fn a_server_of_ones_own_has_tls_and_tokens() {
    let folder = tempfile::tempdir().unwrap();
    let ([authority, chain, key], tokens) =
        (issue(folder.path(), "server"), folder.path().join("tokens"));
    std::fs::write(&tokens, "secret").unwrap();
    let mut config = Config::default();
    (config.workers, config.portable, config.stall_timeout) =
        (1.try_into().unwrap(), true, Duration::from_secs(9));
    let server = Server::new(config).unwrap().with_tls(chain.as_ref(), key.as_ref(), None).unwrap();
    let bind = async || TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (server, listener) =
        (server.with_token_file(&tokens).unwrap().with_metrics(bind().await), bind().await);
    let tls = ClientTlsConfig::new()
        .ca_certificate(Certificate::from_pem(std::fs::read(authority).unwrap()));
    let endpoint = Endpoint::from_shared(format!("https://{}", listener.local_addr().unwrap()))
        .unwrap()
        .tls_config(tls)
        .unwrap();
    tokio::spawn(server.serve(listener, std::future::pending()));

    let board = track(9, &[]);
    let refused = SolverClient::new(endpoint.connect_lazy()).solve(board.clone()).await;
    assert_eq!(refused.unwrap_err().code(), Code::Unauthenticated);
    let client = Client::new(endpoint).with_token("secret").unwrap();
    let solution = client.solve_stream(tokio_stream::once(board.clone())).next().await;
    assert_eq!(solution.unwrap().unwrap(), ladders::solve(&board));
}
