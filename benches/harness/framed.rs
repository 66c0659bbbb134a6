//! Loads a stream as Go's client does: a frame for each board, and many frames to a write.
//!
//! h2 cannot be made to do both, so this writes the frames itself.

use std::io::{BufReader, Read, Write};
use std::net::TcpStream;
use std::time::Instant;

use ladders::proto::{Solution, solution::Outcome};

use super::support::{process::Server, raw::message};
use super::{load::RUN_TIME, workloads::Workload};

const DATA: u8 = 0;
const HEADERS: u8 = 1;
const SETTINGS: u8 = 4;
const PING: u8 = 6;
const WINDOW_UPDATE: u8 = 8;
const FIRST_WINDOW: i64 = 65_535;

fn frame(kind: u8, flags: u8, stream: u8, payload: &[u8]) -> Vec<u8> {
    [&(payload.len() as u32).to_be_bytes()[1..], &[kind, flags, 0, 0, 0, stream], payload].concat()
}

fn opening() -> Vec<u8> {
    let literal = |(name, value): (&str, &str)| {
        [&[0, name.len() as u8], name.as_bytes(), &[value.len() as u8], value.as_bytes()].concat()
    };
    let headers = [
        (":method", "POST"),
        (":scheme", "http"),
        (":path", "/ladders.v1.Solver/SolveStream"),
        ("content-type", "application/grpc"),
    ];
    [
        b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n".to_vec(),
        // Windows of 1 GiB for the answers, so that they never need updating.
        frame(SETTINGS, 0, 0, &[0, 4, 0x40, 0, 0, 0]),
        frame(WINDOW_UPDATE, 0, 0, &[0x40, 0, 0, 0]),
        frame(HEADERS, 4, 1, &headers.map(literal).concat()),
    ]
    .concat()
}

/// The server's CPU time a board. Every answer is checked.
pub fn cpu_nanoseconds(server: &Server, workload: &Workload) -> f64 {
    let mut boards = Vec::new();
    for part in workload.parts.iter() {
        let mut rest = &part.bytes[..];
        for (_, moves) in &part.answers {
            let length = 5 + u32::from_be_bytes(rest[1..5].try_into().unwrap()) as usize;
            let answer =
                message(&Solution { outcome: Some(Outcome::Moves(*moves)), ..Solution::default() });
            boards.push((
                frame(DATA, 0, 1, rest.split_off(..length).unwrap()),
                length as i64,
                answer,
            ));
        }
    }
    let mut socket = TcpStream::connect(server.address).unwrap();
    socket.set_nodelay(true).unwrap();
    let (mut reader, mut outgoing) = (BufReader::new(socket.try_clone().unwrap()), opening());
    let (mut windows, mut sent, mut expected, mut received) =
        ([FIRST_WINDOW; 2], 0, Vec::<u8>::new(), Vec::<u8>::new());
    let (began, cpu) = (Instant::now(), server.process.cpu_time());
    while began.elapsed() < RUN_TIME || received.len() < expected.len() {
        let is_sending = began.elapsed() < RUN_TIME && reader.buffer().is_empty();
        while let (frame, length, answer) = &boards[sent % boards.len()]
            && is_sending
            && windows.iter().all(|window| window >= length)
        {
            outgoing.extend(frame);
            expected.extend(answer);
            (windows, sent) = (windows.map(|window| window - length), sent + 1);
        }
        socket.write_all(&std::mem::take(&mut outgoing)).unwrap();
        let mut header = [0; 9];
        reader.read_exact(&mut header).unwrap();
        let mut payload =
            vec![0; u32::from_be_bytes([0, header[0], header[1], header[2]]) as usize];
        reader.read_exact(&mut payload).unwrap();
        let number = |bytes: &[u8]| i64::from(u32::from_be_bytes(bytes.try_into().unwrap()));
        match (header[3], header[4]) {
            (DATA, _) => received.extend(payload),
            (WINDOW_UPDATE, _) => windows[usize::from(header[8])] += number(&payload),
            (SETTINGS, 0) => {
                let window = payload.chunks(6).find(|setting| setting[..2] == [0, 4]);
                windows[1] += window.map_or(0, |setting| number(&setting[2..]) - FIRST_WINDOW);
                outgoing = frame(SETTINGS, 1, 0, &[]);
            }
            (PING, 0) => outgoing = frame(PING, 1, 0, &payload),
            (kind, _) => assert!(matches!(kind, HEADERS | SETTINGS), "the server gave up: {kind}"),
        }
    }
    assert!(received == expected, "an answer is wrong");
    (server.process.cpu_time() - cpu).as_nanos() as f64 / sent as f64
}
