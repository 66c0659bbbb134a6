//! A bare HTTP/2 client, for bytes and timing that a generated client cannot produce.

use std::future::poll_fn;
use std::io::Write;
use std::net::SocketAddr;

use bytes::{Buf, Bytes, BytesMut};
use h2::client::{ResponseFuture, SendRequest};
use ladders::proto::Solution;
use prost::Message;
use tonic::{Code, Status};

/// A gRPC message around `payload`.
pub fn frame(flag: u8, payload: &[u8]) -> Vec<u8> {
    [&[flag], &(payload.len() as u32).to_be_bytes()[..], payload].concat()
}

pub fn message(message: &impl Message) -> Vec<u8> {
    frame(0, &message.encode_to_vec())
}

pub fn compress(encoding: &str, payload: &[u8]) -> Vec<u8> {
    if encoding == "zstd" {
        return frame(1, &zstd::encode_all(payload, 1).unwrap());
    }
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(payload).unwrap();
    frame(1, &gzip.finish().unwrap())
}

/// A length-delimited field.
pub fn field(number: u32, content: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    prost::encoding::bytes::encode(number, &content.to_vec(), &mut out);
    out
}

/// A `Board` whose matrix claims five bytes, while its first row holds 16 MiB of objects.
pub fn overrunning_matrix() -> Vec<u8> {
    let objects = field(1, &field(5, &field(1, b""))).repeat(((16 << 20) - 16) / 6);
    frame(0, &[&[0x22, 0x05], &field(1, &field(6, &objects))[..]].concat())
}

#[derive(Clone)]
pub struct Connection(SendRequest<Bytes>);

impl Connection {
    /// With HTTP/2's default window of 64 KiB a stream, as Go starts with.
    pub async fn open(address: SocketAddr) -> Self {
        Self::with_window(address, 65_535).await
    }

    pub async fn with_window(address: SocketAddr, stream_window: u32) -> Self {
        let socket = tokio::net::TcpStream::connect(address).await.unwrap();
        socket.set_nodelay(true).unwrap();
        let mut builder = h2::client::Builder::new();
        builder.initial_window_size(stream_window).initial_connection_window_size(1 << 30);
        let (requests, connection) = builder.handshake(socket).await.unwrap();
        tokio::spawn(connection);
        Self(requests)
    }

    /// `method` is one of the solver's, or a whole path.
    pub async fn call(&self, method: &str, headers: &[(&str, &str)]) -> (Sender, Receiver) {
        let service = if method.starts_with('/') { "" } else { "/ladders.v1.Solver/" };
        let mut request = http::Request::post(format!("http://localhost{service}{method}"));
        for &(name, value) in
            [("content-type", "application/grpc"), ("te", "trailers")].iter().chain(headers)
        {
            request = request.header(name, value);
        }
        self.request(request).await
    }

    pub async fn request(&self, request: http::request::Builder) -> (Sender, Receiver) {
        let mut requests = self.0.clone().ready().await.unwrap();
        let (response, stream) = requests.send_request(request.body(()).unwrap(), false).unwrap();
        (
            Sender(stream),
            Receiver { response, body: None, early_status: None, buffer: BytesMut::new() },
        )
    }

    pub async fn stream(&self) -> (Sender, Receiver) {
        self.call("SolveStream", &[]).await
    }

    /// Sends all of `body` while reading every reply, then gives the status.
    pub async fn exchange<T: Message + Default>(
        &self,
        method: &str,
        headers: &[(&str, &str)],
        body: impl Into<Bytes>,
    ) -> (Vec<T>, Status) {
        let (mut sender, receiver) = self.call(method, headers).await;
        let send = async {
            sender.send(body).await;
            sender.finish();
        };
        tokio::join!(send, receiver.rest()).1
    }
}

pub struct Sender(pub h2::SendStream<Bytes>);

impl Sender {
    /// Waits for flow control, and starts a new frame. False once the stream is closed.
    pub async fn send(&mut self, bytes: impl Into<Bytes>) -> bool {
        let mut rest = bytes.into();
        while !rest.is_empty() {
            self.0.reserve_capacity(rest.len().min(256 << 10));
            while self.0.capacity() == 0 {
                let Some(Ok(_)) = poll_fn(|cx| self.0.poll_capacity(cx)).await else {
                    return false;
                };
            }
            if self.0.send_data(rest.split_to(self.0.capacity().min(rest.len())), false).is_err() {
                return false;
            }
        }
        true
    }

    pub fn finish(&mut self) {
        // The server may have ended the call already.
        let _ = self.0.send_data(Bytes::new(), true);
    }

    pub fn cancel(&mut self) {
        self.0.send_reset(h2::Reason::CANCEL);
    }
}

pub struct Receiver {
    response: ResponseFuture,
    body: Option<h2::RecvStream>,
    early_status: Option<Status>,
    buffer: BytesMut,
}

impl Receiver {
    pub async fn http_status(self) -> u16 {
        self.response.await.unwrap().status().as_u16()
    }

    /// Waits for the response's headers.
    pub async fn begin(&mut self) -> Result<&mut h2::RecvStream, h2::Error> {
        if self.body.is_none() {
            let response = (&mut self.response).await?;
            self.early_status = Status::from_header_map(response.headers());
            self.body = Some(response.into_body());
        }
        Ok(self.body.as_mut().unwrap())
    }

    /// The next reply, or the status that ended the call, even if that is OK.
    pub async fn next<T: Message + Default>(&mut self) -> Result<T, Status> {
        let broken = |error: h2::Error| {
            // Every gRPC library reports a lost connection so.
            let code = if error.is_io() { Code::Unavailable } else { Code::Unknown };
            Status::new(code, format!("broken transport: {error}"))
        };
        loop {
            if let Some(mut length) = self.buffer.get(1..5)
                && let end = 5 + length.get_u32() as usize
                && let Some(payload) = self.buffer.get(5..end)
            {
                assert_eq!(self.buffer[0], 0, "answers are never compressed");
                let reply = T::decode(payload).unwrap();
                self.buffer.advance(end);
                return Ok(reply);
            }
            let body = self.begin().await.map_err(broken)?;
            let Some(data) = body.data().await.transpose().map_err(broken)? else {
                let trailers = body.trailers().await.map_err(broken)?;
                let status = self
                    .early_status
                    .take()
                    .or_else(|| Status::from_header_map(&trailers?))
                    .unwrap();
                assert!(
                    self.buffer.is_empty(),
                    "grpc-go takes a cut message for INTERNAL: {status}"
                );
                return Err(status);
            };
            body.flow_control().release_capacity(data.len()).unwrap();
            self.buffer.extend_from_slice(&data);
        }
    }

    pub async fn solution(&mut self) -> Solution {
        self.next().await.unwrap()
    }

    pub async fn rest<T: Message + Default>(mut self) -> (Vec<T>, Status) {
        let mut replies = Vec::new();
        loop {
            match self.next().await {
                Ok(reply) => replies.push(reply),
                Err(status) => return (replies, status),
            }
        }
    }

    /// How many solutions are left, and the code after them.
    pub async fn count(self) -> (usize, Code) {
        let (solutions, status) = self.rest::<Solution>().await;
        (solutions.len(), status.code())
    }
}
