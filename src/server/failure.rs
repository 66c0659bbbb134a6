//! Every way a call can fail, and the one place where each becomes a status.

use std::time::Duration;

use prost::Message;
use tonic::{Code, Status};

use crate::proto::{self, board_error};
use crate::workers::Panicked;

#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error("{}", .0.message)]
    BadBoard(proto::BoardError),
    #[error("the bytes are not a ladders.v1.BoardBatch: {0}")]
    NotABatch(String),
    #[error("the batch has {boards} boards; the limit is {limit}, so send smaller batches")]
    TooManyBoards { boards: usize, limit: usize },

    #[error("the message is {bytes} bytes; the limit is {limit}")]
    MessageTooLarge { bytes: usize, limit: usize },
    #[error(
        "the message is {compressed} bytes compressed and more than {limit} decompressed; the limit is {limit}"
    )]
    DecompressedTooLarge { compressed: usize, limit: usize },
    #[error(
        "the response reached {bytes} bytes with {answered} of {boards} boards answered; \
         the limit is {limit}, so send smaller batches"
    )]
    ResponseTooLarge { bytes: usize, answered: usize, boards: usize, limit: usize },

    #[error("the server has {limit} calls open, and its limit is {limit}; try again later")]
    TooManyCalls { limit: u32 },
    #[error(
        "the server holds {held} bytes of answers, and its limit is {limit}; try again later, or send smaller batches"
    )]
    NoRoomForAnswers { held: usize, limit: usize },
    #[error("a message stalled for {0:?} while the server was short of memory; send it again")]
    Stalled(Duration),
    #[error("the server is shutting down; send the unanswered boards again")]
    Draining,

    #[error("the deadline passed")]
    Deadline,
    #[error("the client cancelled the call or went away")]
    Cancelled,
    #[error("{0} is not a method; use Solve, SolveStream or SolveBatch")]
    UnknownMethod(String),
    #[error("the encoding {0} is not supported; use identity, gzip or zstd")]
    UnknownEncoding(String),
    #[error("the request breaks the gRPC protocol: {0}")]
    Protocol(&'static str),
    #[error("the message cannot be decompressed: {0}")]
    Corrupt(std::io::Error),
    #[error(transparent)]
    Panicked(#[from] Panicked),
}

impl Failure {
    pub(super) fn code(&self) -> Code {
        match self {
            Self::BadBoard(_) | Self::NotABatch(_) | Self::TooManyBoards { .. } => {
                Code::InvalidArgument
            }
            Self::MessageTooLarge { .. }
            | Self::DecompressedTooLarge { .. }
            | Self::ResponseTooLarge { .. } => Code::ResourceExhausted,
            Self::TooManyCalls { .. }
            | Self::NoRoomForAnswers { .. }
            | Self::Stalled(_)
            | Self::Draining => Code::Unavailable,
            Self::Deadline => Code::DeadlineExceeded,
            Self::Cancelled => Code::Cancelled,
            Self::UnknownMethod(_) | Self::UnknownEncoding(_) => Code::Unimplemented,
            Self::Protocol(_) | Self::Corrupt(_) | Self::Panicked(_) => Code::Internal,
        }
    }
}

impl From<Failure> for Status {
    fn from(failure: Failure) -> Self {
        let (code, message) = (failure.code(), failure.to_string());
        let error = match failure {
            Failure::BadBoard(error) => error,
            // Tells a streaming client that its next unanswered board is to blame.
            Failure::MessageTooLarge { .. } | Failure::DecompressedTooLarge { .. } => {
                proto::BoardError {
                    code: board_error::Code::TooLarge.into(),
                    message: message.clone(),
                }
            }
            _ => return Self::new(code, message),
        };
        let detail = prost_types::Any {
            type_url: proto::BOARD_ERROR_TYPE_URL.into(),
            value: error.encode_to_vec(),
        };
        let details = tonic_types::Status {
            code: code.into(),
            message: message.clone(),
            details: vec![detail],
        };
        Self::with_details(code, message, details.encode_to_vec().into())
    }
}
