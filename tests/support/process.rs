//! The real binary, as a server on a free loopback port or as a command.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{RecvTimeoutError, SyncSender, sync_channel};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use ladders::proto::solver_client::SolverClient;
use tonic::transport::{Channel, Endpoint};

pub const BINARY: &str = env!("CARGO_BIN_EXE_ladders");
/// Only a hang takes this long. No test depends on being faster.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// Whether `cargo bench` started this, and not `cargo test`.
pub fn is_benchmark() -> bool {
    std::env::args().any(|argument| argument == "--bench")
}

/// The binary, run by way of `wrapper` and of any emulator that `LADDERS_TEST_RUNNER` names.
fn command(wrapper: &[&str]) -> Command {
    let emulator = std::env::var("LADDERS_TEST_RUNNER").ok();
    let words = Vec::from_iter(wrapper.iter().copied().chain(emulator.as_deref()).chain([BINARY]));
    let mut command = Command::new(words[0]);
    command.args(&words[1..]);
    command
}

/// Killed when dropped. The second field keeps the watchdog waiting.
pub struct Process(pub Child, Option<SyncSender<()>>);

impl Process {
    pub fn spawn(command: &mut Command) -> Self {
        let child =
            command.spawn().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
        let (id, (alive, ended)) = (child.id(), sync_channel(0));
        // No process outlives this, so no read from one can hang.
        let lifetime = Duration::from_secs(if is_benchmark() { 3600 } else { 300 });
        thread::spawn(move || {
            if ended.recv_timeout(lifetime) == Err(RecvTimeoutError::Timeout) {
                signal(id, "KILL");
            }
        });
        Self(child, Some(alive))
    }

    /// With all three standard streams piped.
    pub fn ladders(arguments: &[&str]) -> Self {
        Self::spawn(
            command(&[])
                .args(arguments)
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(Stdio::piped()),
        )
    }

    pub fn signal(&self, name: &str) {
        signal(self.0.id(), name);
    }

    pub fn exit_status(&mut self) -> ExitStatus {
        let status = eventually("the process exits", || self.0.try_wait().unwrap());
        self.1 = None;
        status
    }

    /// Whether a thread is running or waiting for a core. False where Linux's `/proc` is missing.
    fn is_busy(&self) -> bool {
        let threads =
            std::fs::read_dir(format!("/proc/{}/task", self.0.id())).into_iter().flatten();
        let mut states = threads
            .filter_map(|thread| std::fs::read_to_string(thread.ok()?.path().join("stat")).ok());
        states.any(|state| state.contains(") R "))
    }

    /// User and system time so far. Linux only.
    pub fn cpu_time(&self) -> Duration {
        let stat = std::fs::read_to_string(format!("/proc/{}/stat", self.0.id())).unwrap();
        let ticks = stat.rsplit(')').next().unwrap().split_whitespace().skip(11).take(2);
        Duration::from_millis(10 * ticks.map(|ticks| ticks.parse::<u64>().unwrap()).sum::<u64>())
    }

    /// In MiB: `VmRSS` for the present, `VmHWM` for the peak. Linux only.
    pub fn memory(&self, field: &str) -> f64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.0.id())).unwrap();
        let line = status.lines().find(|line| line.starts_with(field)).unwrap();
        line.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap() / 1024.0
    }
}

fn signal(id: u32, name: &str) {
    assert!(
        Command::new("sh").args(["-c", &format!("kill -{name} {id}")]).status().unwrap().success()
    );
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// The back ends that this processor has, as the command lists them when it refuses a name.
pub fn backends() -> Vec<String> {
    let output = command(&[]).arg("solve").env("LADDERS_BACKEND", "avx-512").output().unwrap();
    let refusal = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.code() == Some(2) && refusal.contains("\"avx-512\""), "{refusal}");
    refusal.trim_end().split_once("use one of ").unwrap().1.split(", ").map(Into::into).collect()
}

pub struct Server {
    pub process: Process,
    pub address: SocketAddr,
    log: Arc<Mutex<Vec<String>>>,
}

impl Server {
    pub fn start(flags: &[&str]) -> Self {
        Self::from_command(command(&[]).arg("serve").args(flags))
    }

    /// One for each back end that this processor has.
    pub fn on_each_backend() -> Vec<Self> {
        let start =
            |name| Self::from_command(command(&[]).arg("serve").env("LADDERS_BACKEND", name));
        backends().into_iter().map(start).collect()
    }

    /// Linux only.
    pub fn on_one_core() -> Self {
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        let allowed = status.split("Cpus_allowed_list:").nth(1).unwrap().trim_start();
        let first = allowed.split(|letter: char| !letter.is_ascii_digit()).next().unwrap();
        Self::from_command(command(&["taskset", "-c", first]).arg("serve"))
    }

    /// Runs a command that logs `listening` and its address to standard error.
    pub fn from_command(command: &mut Command) -> Self {
        command.env("LADDERS_LISTEN", "127.0.0.1:0").env("LADDERS_METRICS_LISTEN", "127.0.0.1:0");
        let mut process = Process::spawn(command.stderr(Stdio::piped()));
        let log = Arc::new(Mutex::new(Vec::new()));
        let (lines, shared) =
            (BufReader::new(process.0.stderr.take().unwrap()).lines(), log.clone());
        thread::spawn(move || {
            lines.map_while(Result::ok).for_each(|line| shared.lock().unwrap().push(line))
        });
        let mut server = Self { process, address: ([127, 0, 0, 1], 0).into(), log };
        server.address = server.logged_address("listening");
        server
    }

    pub fn log(&self) -> Vec<String> {
        self.log.lock().unwrap().clone()
    }

    pub fn log_line(&self, text: &str) -> String {
        eventually(&format!("the log says {text}"), || {
            self.log().into_iter().find(|line| line.contains(text))
        })
    }

    fn logged_address(&self, text: &str) -> SocketAddr {
        self.log_line(text).split([' ', '=', '"']).find_map(|word| word.parse().ok()).unwrap()
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub async fn channel(&self) -> Channel {
        let endpoint =
            Endpoint::from_shared(self.url()).unwrap().initial_connection_window_size(1 << 30);
        endpoint.connect().await.unwrap()
    }

    pub async fn client(&self) -> SolverClient<Channel> {
        SolverClient::new(self.channel().await)
    }

    /// The whole response from the metrics port.
    pub fn get(&self, path: &str) -> String {
        let mut socket = TcpStream::connect(self.logged_address("serving metrics")).unwrap();
        write!(socket, "GET {path} HTTP/1.0\r\nHost: localhost\r\n\r\n").unwrap();
        std::io::read_to_string(socket).unwrap()
    }

    /// The sum of the samples that start with `prefix`.
    pub fn metric(&self, prefix: &str) -> f64 {
        let page = self.get("/metrics");
        let samples = page.lines().filter(|line| line.starts_with(prefix));
        samples.map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap()).sum()
    }

    /// What the kernel holds for the server's sockets to send. Linux only.
    pub fn unsent_socket_bytes(&self) -> usize {
        let (table, port) = (
            std::fs::read_to_string("/proc/net/tcp").unwrap(),
            format!(":{:04X}", self.address.port()),
        );
        let rows = table.lines().map(|line| Vec::from_iter(line.split_whitespace()));
        let queues = rows.filter(|row| row[1].ends_with(&port)).map(|row| row[4][..8].to_owned());
        queues.map(|queue| usize::from_str_radix(&queue, 16).unwrap()).sum()
    }

    pub async fn wait_for_metric(&self, prefix: &str, is_ready: impl Fn(f64) -> bool) {
        let began = Instant::now();
        while !is_ready(self.metric(prefix)) {
            assert!(began.elapsed() < PATIENCE, "{prefix} is still {}", self.metric(prefix));
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    }

    /// Until no call is open and nothing is held.
    pub async fn wait_until_idle(&self) {
        self.wait_for_metric("ladders_open_calls", |calls| calls == 0.0).await;
        self.wait_for_metric("ladders_bytes_in_flight", |bytes| bytes == 0.0).await;
    }

    /// Until `unread` bytes of answers wait for clients, and the server has come to rest. Returns
    /// the count of boards answered. Rest alone could be a slow machine.
    pub async fn wait_until_stalled(&self, unread: u32) -> f64 {
        let (began, mut boards) = (Instant::now(), 0.0);
        loop {
            tokio::time::sleep(Duration::from_millis(200)).await;
            let is_busy = self.process.is_busy();
            let held = self.metric(r#"ladders_bytes_in_flight{kind="answers"}"#);
            let before = std::mem::replace(&mut boards, self.metric("ladders_boards_total"));
            if held >= f64::from(unread) && boards == before && !is_busy {
                return boards;
            }
            assert!(began.elapsed() < 3 * PATIENCE, "the server never stopped reading");
        }
    }
}

pub fn eventually<T>(what: &str, mut check: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = check() {
            return found;
        }
        assert!(began.elapsed() < PATIENCE, "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(5));
    }
}

#[derive(Debug, PartialEq)]
pub struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

/// Runs the binary to its end with `input` on standard input.
pub fn run(arguments: &[&str], input: impl AsRef<[u8]>) -> Output {
    let mut process = Process::ladders(arguments);
    let (mut stdin, input) = (process.0.stdin.take().unwrap(), input.as_ref());
    let read = |stream: &mut dyn Read| std::io::read_to_string(stream).unwrap();
    let (stdout, stderr) = thread::scope(|scope| {
        // The command may rightly exit before it has read everything.
        scope.spawn(move || drop(stdin.write_all(input)));
        let stderr = scope.spawn(|| read(process.0.stderr.as_mut().unwrap()));
        (read(process.0.stdout.as_mut().unwrap()), stderr.join().unwrap())
    });
    Output { code: process.0.wait().unwrap().code().unwrap(), stdout, stderr }
}

/// The ids and cells of what `ladders generate` writes.
pub fn generate(flags: &str) -> Vec<(String, Vec<i32>)> {
    let output = run(&Vec::from_iter(["generate"].into_iter().chain(flags.split(' '))), "");
    assert_eq!((output.code, &*output.stderr), (0, ""));
    let board = |line| {
        let mut board: serde_json::Value = serde_json::from_str(line).unwrap();
        (
            board["id"].as_str().unwrap().to_owned(),
            serde_json::from_value(board["grid"]["cells"].take()).unwrap(),
        )
    };
    output.stdout.lines().map(board).collect()
}
