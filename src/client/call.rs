//! Single calls, with no retries.

use bytes::{BufMut, Bytes};
use futures_util::stream;
use http::uri::PathAndQuery;
use tonic::codec::{BufferSettings, Codec, EncodeBuf, Encoder};
use tonic::{
    Extensions, Request, Status, Streaming, client::Grpc, metadata::MetadataMap, transport::Channel,
};
use tonic_prost::{ProstCodec, ProstDecoder};

use crate::proto::Solution;

/// Boards go to the transport in blocks of this size.
const SEND_BYTES: usize = 112 << 10;

/// Calls `SolveStream` with boards that are already encoded.
pub(super) async fn solve(
    channel: Channel,
    metadata: MetadataMap,
    boards: Vec<Bytes>,
) -> Result<Streaming<Solution>, Status> {
    let request = Request::from_parts(metadata, Extensions::new(), stream::iter(boards));
    let mut grpc = Grpc::new(channel);
    grpc.ready().await.map_err(|error| Status::from_error(error.into()))?;
    let path = PathAndQuery::from_static("/ladders.v1.Solver/SolveStream");
    Ok(grpc.streaming(request, path, PreEncoded).await?.into_inner())
}

/// Checks that a server answers. Any status will do, even a refusal, if the server itself sent it.
pub(super) async fn check_alive(channel: Channel) -> Result<(), Status> {
    let mut grpc = Grpc::new(channel);
    grpc.ready().await.map_err(|error| Status::from_error(error.into()))?;
    let path = PathAndQuery::from_static("/grpc.health.v1.Health/Check");
    match grpc.unary(Request::new(()), path, ProstCodec::<(), ()>::default()).await {
        Err(status) if std::error::Error::source(&status).is_some() => Err(status),
        _ => Ok(()),
    }
}

/// Boards are encoded once, however often they are sent.
struct PreEncoded;

impl Codec for PreEncoded {
    type Encode = Bytes;
    type Decode = Solution;
    type Encoder = Self;
    type Decoder = ProstDecoder<Solution>;

    fn encoder(&mut self) -> Self {
        Self
    }

    fn decoder(&mut self) -> Self::Decoder {
        ProstCodec::<(), Solution>::raw_decoder(BufferSettings::default())
    }
}

impl Encoder for PreEncoded {
    type Item = Bytes;
    type Error = Status;

    fn encode(&mut self, board: Bytes, out: &mut EncodeBuf<'_>) -> Result<(), Status> {
        out.put_slice(&board);
        Ok(())
    }

    fn buffer_settings(&self) -> BufferSettings {
        BufferSettings::new(SEND_BYTES, SEND_BYTES)
    }
}
