//! Every way a call can fail, and the one place where each becomes a status.

use prost::Message;
use tonic::{Code, Status, metadata::MetadataMap};

use crate::game::Fault;
use crate::proto::{self, board_error};
use crate::workers::Panicked;

/// What a call was ended to make room in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Shortage {
    /// Another call waits for its reservation.
    Room,
    Calls,
    /// The process is near its limit.
    Memory,
}

impl Shortage {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Room | Self::Memory => "memory",
            Self::Calls => "calls",
        }
    }

    fn why_this_call(self) -> &'static str {
        match self {
            Self::Room | Self::Calls => "was stalled while others waited",
            Self::Memory => "held much of it in unread boards or unsent answers",
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub(super) enum CallError {
    #[error("{}", .0.message)]
    BadBoard(proto::BoardError),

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
        "the server was short of {}, and this call {}; send the unanswered boards again",
        .0.name(),
        .0.why_this_call()
    )]
    GaveWay(Shortage),
    #[error("the server is shutting down; send the unanswered boards again")]
    Draining,

    #[cfg(feature = "server")]
    #[error("the call has no valid token; send `authorization: Bearer TOKEN`")]
    Unauthenticated,
    #[error("the deadline passed")]
    Deadline,
    #[error("the client cancelled the call or went away")]
    Cancelled,
    #[error("{name} is not a method; use one of {known}")]
    UnknownMethod { name: String, known: String },
    #[error("the encoding {0} is not supported; use identity, gzip or zstd")]
    UnknownEncoding(String),
    #[error("the request breaks the gRPC protocol: {0}")]
    Protocol(&'static str),
    #[error("the message cannot be decompressed: {0}")]
    Corrupt(std::io::Error),
    #[error(transparent)]
    Panicked(#[from] Panicked),

    /// Some clients drop unread answers when a status arrives, and so cannot count to the board.
    #[error("board {position} of the stream: {error}")]
    AtBoard { position: usize, error: Box<Self> },
}

impl CallError {
    /// Names the stream's first unanswered board, counting from 1, if it is to blame.
    pub(super) fn at_board(self, position: usize) -> Self {
        match self {
            Self::MessageTooLarge { .. }
            | Self::DecompressedTooLarge { .. }
            | Self::Protocol(_)
            | Self::Corrupt(_) => Self::AtBoard { position, error: Box::new(self) },
            _ => self,
        }
    }

    pub(super) fn code(&self) -> Code {
        match self {
            Self::BadBoard(_) => Code::InvalidArgument,
            Self::MessageTooLarge { .. }
            | Self::DecompressedTooLarge { .. }
            | Self::ResponseTooLarge { .. } => Code::ResourceExhausted,
            Self::TooManyCalls { .. } | Self::GaveWay(_) | Self::Draining => Code::Unavailable,
            Self::AtBoard { error, .. } => error.code(),
            #[cfg(feature = "server")]
            Self::Unauthenticated => Code::Unauthenticated,
            Self::Deadline => Code::DeadlineExceeded,
            Self::Cancelled => Code::Cancelled,
            Self::UnknownMethod { .. } | Self::UnknownEncoding(_) => Code::Unimplemented,
            Self::Protocol(_) | Self::Corrupt(_) | Self::Panicked(_) => Code::Internal,
        }
    }
}

impl From<Fault> for CallError {
    fn from(fault: Fault) -> Self {
        Self::BadBoard((&fault).into())
    }
}

impl From<CallError> for Status {
    fn from(error: CallError) -> Self {
        let (code, message) = (error.code(), error.to_string());
        let mut metadata = MetadataMap::new();
        let error = match error {
            CallError::AtBoard { position, error } => {
                metadata.insert(proto::POSITION_TRAILER, position.into());
                *error
            }
            error => error,
        };
        let blamed = match error {
            CallError::BadBoard(error) => error,
            CallError::MessageTooLarge { .. } | CallError::DecompressedTooLarge { .. } => {
                proto::BoardError {
                    code: board_error::Code::TooLarge.into(),
                    message: error.to_string(),
                }
            }
            _ => return Self::with_metadata(code, message, metadata),
        };
        let type_url = proto::BOARD_ERROR_TYPE_URL.into();
        let details = vec![prost_types::Any { type_url, value: blamed.encode_to_vec() }];
        let details = tonic_types::Status { code: code.into(), message: message.clone(), details };
        Self::with_details_and_metadata(code, message, details.encode_to_vec().into(), metadata)
    }
}
