//! Flags, logs, health, reflection and metrics.

use std::process::Command;

use ladders::proto::BoardBatch;
use tonic_health::pb::{
    HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient,
};

use crate::support::boards::track;
use crate::support::process::{BINARY, Server, run};
use crate::support::raw::{Connection, message};

#[tokio::test]
async fn health_knows_the_server_and_the_service() {
    let server = Server::start(&[]);
    let mut health = HealthClient::new(server.channel().await);
    for (service, expected) in [
        ("", Ok(ServingStatus::Serving)),
        ("ladders.v1.Solver", Ok(ServingStatus::Serving)),
        ("other", Err(tonic::Code::NotFound)),
    ] {
        let reply = health.check(HealthCheckRequest { service: service.into() }).await;
        assert_eq!(
            reply.map(|reply| reply.get_ref().status()).map_err(|status| status.code()),
            expected
        );
    }
}

#[tokio::test]
async fn both_versions_of_reflection_serve_the_schema_and_its_imports() {
    let server = Server::start(&[]);
    macro_rules! check {
        ($version:ident) => {{
            use tonic_reflection::pb::$version::{
                ServerReflectionRequest, server_reflection_client::ServerReflectionClient,
            };
            use tonic_reflection::pb::$version::{
                server_reflection_request::MessageRequest,
                server_reflection_response::MessageResponse,
            };
            for symbol in
                ["ladders.v1.Solver", "google.protobuf.ListValue", "grpc.health.v1.Health"]
            {
                let message_request = Some(MessageRequest::FileContainingSymbol(symbol.into()));
                let requests = tokio_stream::once(ServerReflectionRequest {
                    message_request,
                    ..Default::default()
                });
                let replies = ServerReflectionClient::new(server.channel().await)
                    .server_reflection_info(requests)
                    .await;
                let reply = replies.unwrap().into_inner().message().await.unwrap().unwrap();
                assert!(matches!(
                    reply.message_response,
                    Some(MessageResponse::FileDescriptorResponse(_))
                ));
            }
        }};
    }
    check!(v1);
    check!(v1alpha);
}

#[tokio::test]
async fn metrics_count_boards_and_calls_and_the_log_has_a_line_per_call() {
    let server = Server::start(&["--log-format", "json", "--log-level", "debug"]);
    let mut client = server.client().await;
    let boards =
        [vec![track(9, &[]); 500], vec![track(5, &[(5, 1)]); 2], vec![track(9, &[(2, 99)]); 3]]
            .concat();
    client.solve_batch(BoardBatch { boards }).await.unwrap();
    client.solve(track(0, &[])).await.unwrap_err();
    server.wait_for_metric("ladders_calls_total", |calls| calls == 2.0).await;
    for (outcome, boards) in [
        ("solved", 500.0),
        ("unreachable", 2.0),
        ("bad_jump", 3.0),
        ("malformed", 1.0),
        ("too_large", 0.0),
    ] {
        assert_eq!(
            server.metric(&format!(r#"ladders_boards_total{{outcome="{outcome}"}}"#)),
            boards
        );
    }
    assert_eq!(
        server.metric(r#"ladders_calls_total{method="Solve",status="INVALID_ARGUMENT"}"#),
        1.0
    );
    assert!(
        server.metric("ladders_solve_seconds_sum") > 0.0
            && server.metric("ladders_wait_seconds_count") >= 2.0
    );

    server.log_line("InvalidArgument");
    assert!(server.log_line("SolveBatch").contains(r#""boards":505"#));
    assert!(server.log_line("SolveBatch").contains(r#""peer":"127.0.0.1:"#));
    let version = env!("CARGO_PKG_VERSION");
    assert!(server.log()[0].contains(version));
    assert_eq!(server.metric(&format!(r#"ladders_build_info{{version="{version}"}}"#)), 1.0);
    let log: Vec<serde_json::Value> =
        server.log().iter().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(log.len(), 4, "two lines on starting, and one for each call: {log:?}");
}

#[tokio::test]
async fn metrics_show_durations_connections_and_memory() {
    let server = Server::start(&["--max-memory", "1GiB"]);
    let mut clients = [server.client().await, server.client().await];
    for client in &mut clients {
        client.solve(track(9, &[])).await.unwrap();
    }
    server
        .wait_for_metric(r#"ladders_call_seconds_count{method="Solve"}"#, |calls| calls == 2.0)
        .await;
    assert_eq!(server.metric("ladders_open_connections"), 2.0);
    assert_eq!(server.metric("ladders_memory_limit_bytes"), f64::from(1 << 30));
    assert!((1e6..1e9).contains(&server.metric("ladders_resident_memory_bytes")));
    drop(clients);
    server.wait_for_metric("ladders_open_connections", |open| open == 0.0).await;
}

#[tokio::test]
async fn a_calls_line_has_its_labels_as_bounded_text() {
    let server = Server::start(&["--log-level", "debug"]);
    let id = format!("a\" status=Forged\t{}", "x".repeat(5000));
    let headers = [("x-request-id", &*id), ("traceparent", "00-0af7-b7ad-01")];
    let connection = Connection::open(server.address).await;
    connection.exchange::<()>("Solve", &headers, message(&track(9, &[]))).await;
    let line = server.log_line("call ended");
    assert!(line.contains(r#"request_id="a\" status=Forged\txxx"#) && line.len() < 400, "{line}");
    assert!(line.contains(r#"traceparent="00-0af7-b7ad-01""#), "{line}");
}

#[test]
fn every_flag_has_a_variable() {
    let help = run(&["serve", "--help"], "").stdout;
    let flags = help.lines().filter_map(|line| line.trim().strip_prefix("--")?.split(' ').next());
    let variables: Vec<_> = flags
        .map(|flag| format!("[env: LADDERS_{}=", flag.to_uppercase().replace('-', "_")))
        .collect();
    assert!(
        variables.len() > 10 && variables.iter().all(|variable| help.contains(variable)),
        "{help}"
    );
    let server =
        Server::from_command(Command::new(BINARY).arg("serve").env("LADDERS_WORKERS", "3"));
    assert!(server.log_line("listening").contains("workers=3"));
}

#[test]
fn a_server_that_cannot_start_says_why() {
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    for (flags, text) in [
        (&[][..], &*format!("cannot bind {address}: ")),
        (&["--workers", "0"], "--workers"),
        (&["--stream-window", "1KiB"], "the stream window is 1024; use 65536 to 16777216"),
        (&["--tls-cert", "Cargo.toml"], "--tls-key"),
        (&["--tls-cert", "missing.pem", "--tls-key", "missing.pem"], "cannot read missing.pem"),
        (
            &["--tls-cert", "Cargo.toml", "--tls-key", "Cargo.toml"],
            "cannot use the TLS certificates",
        ),
    ] {
        let output = run(&[&["serve", "--listen", &address], flags].concat(), "");
        assert!(output.code == 2 && output.stderr.contains(text), "{output:?}");
    }
}

#[test]
fn completions_know_the_commands_and_their_flags() {
    for shell in ["bash", "zsh", "fish"] {
        let script = run(&["completions", shell], "").stdout;
        assert!(script.contains("analyze") && script.contains("start-off-board"), "{shell}");
    }
}
