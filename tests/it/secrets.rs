//! Tokens, and files that are replaced while the server runs.

use std::fs;
use std::io::Write;
use std::net::TcpStream;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::time::Duration;

use tonic::Code;

use crate::support::boards::{moves, track};
use crate::support::process::{Output, Server, eventually, run};
use crate::support::raw::{Connection, frame, message};
use crate::tls::issue;

fn write(folder: &Path, name: &str, contents: impl AsRef<[u8]>) -> String {
    fs::write(folder.join(name), contents).unwrap();
    folder.join(name).to_str().unwrap().to_owned()
}

/// Retrying a refusal would outlast the test.
fn solve(url: &str, flags: &[&str]) -> Output {
    run(&[&["solve", "--server", url, "--retry-for", "1h"], flags].concat(), "[[-1]]")
}

#[tokio::test]
async fn every_call_but_health_needs_a_token() {
    let folder = tempfile::tempdir().unwrap();
    let tokens = write(folder.path(), "tokens", "\u{feff}first-secret \r\n\r\nsecond-secret");
    let server = Server::start(&["--token-file", &tokens, "--log-level", "debug"]);
    let connection = Connection::open(server.address).await;
    for (value, code) in [
        ("Bearer first-secret", Code::Ok),
        ("bearer second-secret", Code::Ok),
        ("Bearer first-secre", Code::Unauthenticated),
        ("Bearer first-secret2", Code::Unauthenticated),
        ("Bearer ", Code::Unauthenticated),
        ("Basic first-secret", Code::Unauthenticated),
        ("first-secret", Code::Unauthenticated),
    ] {
        let headers = [("authorization", value)];
        let (_, status) =
            connection.exchange::<()>("Solve", &headers, message(&track(9, &[]))).await;
        assert_eq!(status.code(), code, "{value}");
    }
    let reflection = "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo";
    for method in ["SolveStream", "SolveBatch", "SolveArray", "Analyze", reflection] {
        // The answer comes although no request has been sent.
        let (_sender, receiver) = connection.call(method, &[]).await;
        assert_eq!(receiver.count().await, (0, Code::Unauthenticated), "{method}");
    }
    let health =
        connection.exchange::<()>("/grpc.health.v1.Health/Check", &[], frame(0, b"")).await;
    assert_eq!(health.1.code(), Code::Ok);
    assert_eq!(server.metric(r#"ladders_calls_total{method="Solve",status="UNAUTH"#), 5.0);

    assert_eq!(solve(&server.url(), &["--token-file", &tokens]).code, 0);
    let refused = solve(&server.url(), &[]);
    assert!(refused.code == 2 && refused.stderr.contains("Unauthenticated"), "{refused:?}");
    server.log_line("without a valid token");
    assert!(!server.log().concat().contains("secre"), "{:?}", server.log());
    let client = ladders::client::Client::new(server.url().parse().unwrap());
    assert!(!format!("{:?}", client.with_token("secret").unwrap()).contains("secret"));
}

#[test]
fn a_file_without_usable_tokens_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    for (text, complaint) in [(" \n\n", "has no token"), ("a\nBearer secret", "line 2: a token is")]
    {
        let tokens = write(folder.path(), "tokens", text);
        let output = run(&["serve", "--listen", "127.0.0.1:0", "--token-file", &tokens], "");
        assert!(output.code == 2 && output.stderr.contains(complaint), "{output:?}");
        assert!(!output.stderr.contains("secret"));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_replaced_token_file_is_used_and_a_broken_one_is_not() {
    let folder = tempfile::tempdir().unwrap();
    let [served, old, new] = [("served", "old"), ("old", "old"), ("new", "new")]
        .map(|(name, token)| write(folder.path(), name, token));
    let server = Server::start(&["--token-file", &served]);
    let works = |tokens: &str| solve(&server.url(), &["--token-file", tokens]).code == 0;
    let connection = Connection::open(server.address).await;
    let (mut sender, mut receiver) =
        connection.call("SolveStream", &[("authorization", "Bearer old")]).await;

    fs::write(&served, "").unwrap();
    assert!(server.log_line("cannot reload").contains("has no token"));
    std::thread::sleep(Duration::from_secs(3));
    assert!(works(&old));
    assert_eq!(server.log().iter().filter(|line| line.contains("cannot reload")).count(), 1);

    fs::copy(&new, &served).unwrap();
    server.log_line("reloaded");
    assert!(works(&new) && !works(&old));
    sender.send(message(&track(9, &[]))).await;
    assert_eq!(moves(&receiver.solution().await), 2);
}

/// Kubernetes points each file through a link to a folder, and swaps that link.
#[test]
fn certificates_are_replaced_by_swapping_a_link() {
    let root = tempfile::tempdir().unwrap();
    let [old, new] = ["old", "new"].map(|name| {
        fs::create_dir(root.path().join(name)).unwrap();
        let [server_ca, ..] = issue(&root.path().join(name), "server");
        let [_, cert, key] = issue(&root.path().join(name), "client");
        ["--tls-ca".into(), server_ca, "--tls-cert".into(), cert, "--tls-key".into(), key]
    });
    let point_to = |name: &str| {
        symlink(name, root.path().join("next")).unwrap();
        fs::rename(root.path().join("next"), root.path().join("data")).unwrap();
    };
    point_to("old");
    let [cert, key, authority] = ["server.pem", "server.key", "client-ca.pem"]
        .map(|name| format!("{}/data/{name}", root.path().display()));
    let server =
        Server::start(&["--tls-cert", &cert, "--tls-key", &key, "--tls-client-ca", &authority]);
    let url = format!("https://{}", server.address);
    let works =
        |flags: &[String]| solve(&url, &Vec::from_iter(flags.iter().map(|flag| &**flag))).code == 0;

    let whole = fs::read(&cert).unwrap();
    fs::write(&cert, &whole[..whole.len() / 2]).unwrap();
    server.log_line("cannot reload");
    assert!(works(&old) && !works(&new));

    point_to("new");
    server.log_line("reloaded");
    assert!(works(&new));
    let mixed = new[..2].iter().chain(&old[2..]).map(String::as_str);
    assert_eq!(
        run(
            &Vec::from_iter(
                ["solve", "--server", &url, "--retry-for", "0s"].into_iter().chain(mixed)
            ),
            "[[-1]]"
        )
        .code,
        2
    );
    assert!(server.log_line("invalid peer certificate").contains("peer=127.0.0.1:"));
}

#[test]
fn failed_handshakes_are_logged_at_a_bounded_rate() {
    let folder = tempfile::tempdir().unwrap();
    let [_, cert, key] = issue(folder.path(), "server");
    let server = Server::start(&["--tls-cert", &cert, "--tls-key", &key]);
    for _ in 0..200 {
        TcpStream::connect(server.address).unwrap().write_all(b"GET / HTTP/1.0\r\n\r\n").unwrap();
    }
    server.log_line("they go unlogged");
    eventually("all have failed", || {
        (server.metric("ladders_open_connections") == 0.0).then_some(())
    });
    let line = server.log_line("a TLS handshake failed");
    assert!(line.contains("peer=127.0.0.1:") && line.contains("cause="), "{line}");
    assert!(server.log().len() < 50);
}
