//! One `SolveStream` call, for a run of boards that are already encoded.

use bytes::{BufMut, Bytes};
use futures_util::{StreamExt, TryFutureExt, stream, stream::BoxStream};
use http::uri::PathAndQuery;
use tokio_util::task::AbortOnDropHandle;
use tonic::codec::{BufferSettings, Codec, EncodeBuf, Encoder};
use tonic::{Extensions, Request, Status, client::Grpc, metadata::MetadataMap, transport::Channel};
use tonic_prost::{ProstCodec, ProstDecoder};

use crate::proto::Solution;

/// Boards go to the transport in blocks of this size.
const SEND_BYTES: usize = 112 << 10;

/// Dropping it cancels the call.
pub(super) struct Call {
    pub(super) replica: usize,
    pub(super) boards: usize,
    pub(super) answered: usize,
    /// Until they are read, answers wait in the transport, within its window.
    pub(super) replies: BoxStream<'static, Result<Solution, Status>>,
}

impl Call {
    pub(super) fn start(
        replica: usize,
        channel: Channel,
        metadata: MetadataMap,
        boards: Vec<Bytes>,
    ) -> Self {
        let count = boards.len();
        let request = Request::from_parts(metadata, Extensions::new(), stream::iter(boards));
        // A task, so that the boards go out while an earlier call is being read.
        let response = AbortOnDropHandle::new(tokio::spawn(async move {
            let mut grpc = Grpc::new(channel);
            grpc.ready().await.map_err(|error| Status::from_error(error.into()))?;
            let path = PathAndQuery::from_static("/ladders.v1.Solver/SolveStream");
            grpc.streaming(request, path, PreEncoded).await
        }));
        let replies = async {
            Ok(response.await.map_err(|error| Status::from_error(error.into()))??.into_inner())
        };
        Self { replica, boards: count, answered: 0, replies: replies.try_flatten_stream().boxed() }
    }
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
