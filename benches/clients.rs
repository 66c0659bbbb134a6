//! From a user's own client, which shares the machine with the server. `$PYTHON` needs the
//! two packages, numba and what the Spark example needs, and the Node example its modules.

mod harness;

use std::process::Command;
use std::time::Duration;

use harness::support::{process::Server, process::backends, relay::Relay};
use harness::{python, section};

fn run(command: &mut Command) {
    assert!(command.status().unwrap().success(), "{command:?}");
}

fn main() {
    if !harness::should_run() {
        return;
    }
    let server = Server::start(&[]);
    let address = server.address.to_string();
    if section("processors", "CPU time a board on one core, against numba") {
        for backend in backends() {
            println!("{backend}:");
            run(python("one_core.py").env("LADDERS_BACKEND", backend));
        }
    }
    if section("small", "CPU time a call of classic boards, against numba") {
        run(&mut python("small_calls.py"));
    }
    if section("async", "CPU time a call of five boards, 64 at once, against a generated client") {
        for cores in ["1", "2"] {
            println!("with the client on {cores} of the cores:");
            run(python("async_calls.py").args([&address, cores]));
        }
    }
    if section("serial", "the share of the CPU time that only the calling thread can do") {
        run(&mut python("serial.py"));
    }
    if section("parquet", "CPU time a row, by pyarrow and solve_column and by solve_parquet") {
        run(&mut python("parquet_files.py"));
    }
    if section("python", "boards a second, from a NumPy array to its answers") {
        for name in ["classic", "leetcode", "deep"] {
            run(python("arrays.py").args([&address, name]));
        }
        let relay = Relay::new(server.address, Duration::from_millis(20));
        println!("from 20 ms away:");
        run(python("arrays.py").args([&relay.address.to_string(), "deep"]));
    }
    if section("columns", "classic boards a second from a column, against an array") {
        run(&mut python("columns.py"));
    }
    if section("rules", "CPU time a classic board, by plain rules and by others") {
        run(&mut python("rules.py"));
    }
    if section("node", "leetcode boards a second, from an Int16Array to its answers") {
        run(Command::new("node")
            .args([concat!(env!("CARGO_MANIFEST_DIR"), "/examples/node/rate.js"), &address]));
    }
    if section("spark", "10x10 boards a second, from a cached DataFrame to the sum of their moves")
    {
        run(python("spark.py").arg(&address));
    }
}
