//! The resuming client, against servers that go away and a mock that misbehaves.

use std::io::{BufRead, BufReader, Write};
use std::sync::{Arc, Mutex};

use futures_util::{StreamExt, stream::BoxStream};
use ladders::client::Client;
use ladders::proto::{Board, Solution};
use ladders::service::{Config, SolverService};
use tonic::transport::server::TcpIncoming;
use tonic::{Code, Request, Response, Status, Streaming, body::Body};
use tower::ServiceExt;

use crate::support::boards::{moves, named, plain_moves, track};
use crate::support::process::{PATIENCE, Process, Server, eventually, run};
use crate::support::stubs::solver_server::{Solver, SolverServer};

#[test]
fn no_answer_is_lost_repeated_or_moved_across_restarts() {
    let mut server = Server::start(&[]);
    let address = server.address.to_string();
    let mut solve = Process::ladders(&["solve", "--server", &address]);
    let mut stdin = solve.0.stdin.take().unwrap();
    let squares = |id: u32| 1 + id % 997;
    std::thread::spawn(move || {
        let line = |id| format!("{{\"id\":\"{id}\",\"track\":{{\"squares\":{}}}}}\n", squares(id));
        stdin.write_all(String::from_iter((0..200_000).map(line)).as_bytes())
    });
    let mut lines = BufReader::new(solve.0.stdout.take().unwrap()).lines();
    for id in 0..200_000 {
        assert_eq!(
            lines.next().unwrap().unwrap(),
            format!("{{\"id\":\"{id}\",\"moves\":{}}}", plain_moves(squares(id)))
        );
        if id % 50_000 == 100 {
            server.process.signal(if id % 100_000 == 100 { "KILL" } else { "TERM" });
            server.process.exit_status();
            server = Server::start(&["--listen", &address]);
        }
    }
    assert!(lines.next().is_none());
    assert_eq!(solve.exit_status().code(), Some(0));
}

#[test]
fn one_run_spreads_over_the_live_addresses_and_one_that_joins() {
    let (first, second) = (Server::start(&[]), Server::start(&[]));
    let [dead, late] = [(); 2].map(|()| Server::start(&[]).address.to_string());
    let urls = [dead, first.url(), late.clone(), second.url()].map(|url| format!("--server={url}"));
    let flags = ["solve", "--output=moves", "--retry-for=0s"]
        .into_iter()
        .chain(urls.iter().map(String::as_str));
    let mut solve = Process::ladders(&Vec::from_iter(flags));
    let mut lines = BufReader::new(solve.0.stdout.take().unwrap()).lines();
    let mut round_trip = || {
        writeln!(solve.0.stdin.as_mut().unwrap(), r#"{{"track":{{"squares":20}}}}"#).unwrap();
        assert_eq!(lines.next().unwrap().unwrap(), "4");
    };
    let mut until_used = |server: &Server| {
        eventually("the server is used", || {
            round_trip();
            (server.metric("ladders_boards_total") > 0.0).then_some(())
        })
    };
    until_used(&first);
    until_used(&second);
    until_used(&Server::start(&["--listen", &late]));
    drop(solve.0.stdin.take());
    assert_eq!(solve.exit_status().code(), Some(0));
}

#[test]
fn its_own_calls_do_not_crowd_it_out_of_a_small_server() {
    let server = Server::start(&["--max-calls", "1"]);
    let boards = r#"{"track":{"squares":20}}
"#
    .repeat(30_000);
    let output = run(&["solve", "--output=moves", "--server", &server.url()], boards);
    assert!(output.code == 0 && output.stdout == "4\n".repeat(30_000), "{}", output.stderr);
}

#[test]
fn it_gives_up_on_a_server_that_stays_away() {
    let url = Server::start(&[]).url();
    let output = run(&["solve", "--server", &url, "--retry-for", "300ms"], "[[-1]]");
    assert!(
        output.code == 2 && output.stderr.contains(&format!("{url} failed after 0 boards")),
        "{output:?}"
    );
}

/// Answers three boards a call, then ends it with the next of its codes. Records the first id
/// of each call. Like a server before 0.2.0, it does not know `include_mean`.
struct Flaky {
    endings: Mutex<std::vec::IntoIter<Code>>,
    first_ids: Arc<Mutex<Vec<String>>>,
}

#[tonic::async_trait]
impl Solver for Flaky {
    async fn solve_stream(
        &self,
        request: Request<Streaming<Board>>,
    ) -> Result<Response<BoxStream<'static, Result<Solution, Status>>>, Status> {
        let boards: Vec<_> = request.into_inner().take(3).map(Result::unwrap).collect().await;
        self.first_ids.lock().unwrap().push(boards[0].id.clone());
        let ending = self.endings.lock().unwrap().next().filter(|&code| code != Code::Ok);
        let without_mean = |board: &Board| Board { include_mean: false, ..board.clone() };
        let answers =
            Vec::from_iter(boards.iter().map(|board| Ok(ladders::solve(&without_mean(board)))));
        Ok(Response::new(
            futures_util::stream::iter(
                answers.into_iter().chain(ending.map(|code| Err(Status::new(code, "mock")))),
            )
            .boxed(),
        ))
    }
}

#[tokio::test]
async fn only_unanswered_boards_are_resent_and_only_when_it_can_help() {
    let incoming = TcpIncoming::bind(([127, 0, 0, 1], 0).into()).unwrap();
    let client = Client::new(format!("http://{}", incoming.local_addr().unwrap()).parse().unwrap());
    let first_ids = Arc::default();
    // An early OK is a broken promise, and no more final than UNAVAILABLE.
    let endings = Mutex::new(vec![Code::Unavailable, Code::Ok, Code::PermissionDenied].into_iter());
    let service = SolverServer::new(Flaky { endings, first_ids: Arc::clone(&first_ids) });
    tokio::spawn(tonic::transport::Server::builder().serve_with_incoming(service, incoming));

    let boards = (0..20).map(|id| named(id, track(9, &[])));
    let mut replies: Vec<_> =
        tokio::time::timeout(PATIENCE, client.solve_stream(tokio_stream::iter(boards)).collect())
            .await
            .unwrap();
    assert_eq!(replies.pop().unwrap().unwrap_err().code(), Code::PermissionDenied);
    assert!(replies.into_iter().map(|reply| reply.unwrap().id).eq((0..9).map(|id| id.to_string())));
    assert_eq!(*first_ids.lock().unwrap(), ["0", "3", "6"]);
}

#[tokio::test]
async fn a_proxys_error_page_is_retried() {
    let incoming = TcpIncoming::bind(([127, 0, 0, 1], 0).into()).unwrap();
    let client = Client::new(format!("http://{}", incoming.local_addr().unwrap()).parse().unwrap());
    let solver = SolverService::new(Config::default()).unwrap();
    let pages = Arc::new(Mutex::new(vec![502, 503, 504]));
    let left = pages.clone();
    let proxy = tower::service_fn(move |request: http::Request<Body>| {
        let (page, solver) = (pages.lock().unwrap().pop(), solver.clone());
        async move {
            let Some(status) = page else { return solver.oneshot(request).await };
            let html = Body::new("<html><body>Bad Gateway</body></html>".to_owned());
            Ok(http::Response::builder().status(status).body(html).unwrap())
        }
    });
    tokio::spawn(tonic::transport::Server::builder().serve_with_incoming(proxy, incoming));

    let replies = client.solve_stream(tokio_stream::iter([track(9, &[])])).collect::<Vec<_>>();
    let replies = tokio::time::timeout(PATIENCE, replies).await.unwrap();
    assert_eq!(Vec::from_iter(replies.into_iter().map(|reply| moves(&reply.unwrap()))), [2]);
    assert!(left.lock().unwrap().is_empty());
}

/// A gRPC server hangs up like this on a client that pings too often.
#[tokio::test]
async fn too_many_pings_is_survived() {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let client = Client::new(format!("http://{}", listener.local_addr().unwrap()).parse().unwrap());
    tokio::spawn(async move {
        let mut connection =
            h2::server::handshake(listener.accept().await.unwrap().0).await.unwrap();
        while let Some(Ok((request, mut respond))) = connection.accept().await {
            match request.uri().path().ends_with("SolveStream") {
                true => connection.abrupt_shutdown(h2::Reason::ENHANCE_YOUR_CALM),
                false => {
                    drop(respond.send_response(Status::unimplemented("").into_http::<()>(), true))
                }
            }
        }
        let solver = SolverService::new(Config::default()).unwrap();
        let server = tonic::transport::Server::builder().add_service(solver);
        server.serve_with_incoming(TcpIncoming::from(listener)).await
    });
    let reply = tokio::time::timeout(
        PATIENCE,
        client.solve_stream(tokio_stream::once(track(9, &[]))).next(),
    )
    .await;
    assert_eq!(moves(&reply.unwrap().unwrap().unwrap()), 2);
}

#[tokio::test]
async fn a_server_that_ignores_a_question_is_called_too_old() {
    let incoming = TcpIncoming::bind(([127, 0, 0, 1], 0).into()).unwrap();
    let client = Client::new(format!("http://{}", incoming.local_addr().unwrap()).parse().unwrap());
    let service = SolverServer::new(Flaky { endings: Mutex::default(), first_ids: Arc::default() });
    tokio::spawn(tonic::transport::Server::builder().serve_with_incoming(service, incoming));

    let boards = [false, true].map(|include_mean| Board { include_mean, ..track(9, &[]) });
    let replies: Vec<_> = client.solve_stream(tokio_stream::iter(boards)).collect().await;
    let [Ok(first), Err(status)] = &replies[..] else { panic!("{replies:?}") };
    assert!(moves(first) == 2 && status.message().contains("too old"), "{status}");
}
