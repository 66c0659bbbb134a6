//! Compressed requests. Answers are never compressed: most are shorter than a gzip header.

use std::io::Read;

use http::HeaderMap;

use super::framing::{self, Messages};
use crate::pacing::pause;
use crate::service::error::CallError;
use crate::service::overload::{Account, Holding, Reservation, Room, SMALL_BYTES};

pub(in crate::service) const ACCEPTED_ENCODINGS: &str = "identity,gzip,zstd";
/// About a turn's worth of output.
const BYTES_A_TURN: usize = 512 << 10;
/// Setting up a decompressor takes about a hundredth of a turn.
const MESSAGES_A_TURN: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Compression {
    Gzip,
    Zstd,
}

impl Compression {
    /// What the call's messages use if they are flagged as compressed.
    pub(super) fn of(headers: &HeaderMap) -> Result<Option<Self>, CallError> {
        match headers.get("grpc-encoding").map(|value| value.as_bytes()) {
            None | Some(b"identity") => Ok(None),
            Some(b"gzip") => Ok(Some(Self::Gzip)),
            Some(b"zstd") => Ok(Some(Self::Zstd)),
            Some(other) => {
                Err(CallError::UnknownEncoding(format!("{:.40}", String::from_utf8_lossy(other))))
            }
        }
    }

    /// Decompresses the message at `first`, and as many after it as make a small chunk. A later
    /// message that is bad, or that would have to wait for room, is left to be the next chunk's first.
    pub(super) async fn decompress(
        self,
        messages: &Messages,
        first: usize,
        account: &Account,
    ) -> Result<Messages, CallError> {
        let (mut bytes, mut ranges, mut reservation) = (Vec::new(), Vec::new(), None);
        for index in (first..messages.count()).take(MESSAGES_A_TURN) {
            let start = bytes.len();
            if messages.spans[index].is_compressed {
                match self.append(&messages[index], &mut bytes, account, index == first).await {
                    Ok(Appended::Whole(room)) => reservation = room,
                    Err(error) if index == first => return Err(error),
                    Ok(Appended::WouldWait) | Err(_) => break,
                }
            } else {
                bytes.extend_from_slice(&messages[index]);
            }
            ranges.push(start..bytes.len());
            if bytes.len() >= SMALL_BYTES {
                break;
            }
        }
        bytes.truncate(ranges.last().map_or(0, |last| last.end));
        bytes.shrink_to_fit();
        reservation.iter().for_each(|room| room.shrink(bytes.len()));
        let holding =
            if reservation.is_some() { Holding::LargeRequests } else { Holding::SmallRequests };
        let held = account.activity.hold(holding, bytes.len());
        Ok(Messages::within(framing::guarded(bytes, (held, reservation)), ranges))
    }

    /// A message's size is known only afterwards. So once it outgrows a small one, it needs room
    /// for the largest. It stops at that limit, however far it would expand.
    async fn append(
        self,
        message: &[u8],
        out: &mut Vec<u8>,
        account: &Account,
        may_wait: bool,
    ) -> Result<Appended, CallError> {
        let (start, limit) = (out.len(), account.max_message_size());
        let (mut reader, mut reservation) = (self.reader(message)?, None);
        loop {
            let step = if reservation.is_some() { BYTES_A_TURN } else { SMALL_BYTES };
            let read =
                (&mut reader).take(step as u64).read_to_end(out).map_err(CallError::Corrupt)?;
            if out.len() - start > limit {
                return Err(CallError::DecompressedTooLarge { compressed: message.len(), limit });
            } else if read < step {
                return Ok(Appended::Whole(reservation));
            }
            let room = reservation.get_or_insert_with(|| account.claim(Room::Decompressed, limit));
            if room.is_granted() {
                pause().await;
            } else if may_wait {
                // A crowd that waits must hold no memory meanwhile.
                drop((reader, std::mem::take(out)));
                room.granted().await;
                reader = self.reader(message)?;
            } else {
                return Ok(Appended::WouldWait);
            }
        }
    }

    fn reader(self, message: &[u8]) -> Result<Box<dyn Read + Send + '_>, CallError> {
        Ok(match self {
            Self::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(message)),
            Self::Zstd => {
                Box::new(zstd::Decoder::with_buffer(message).map_err(CallError::Corrupt)?)
            }
        })
    }
}

enum Appended {
    /// A large message comes with its reservation.
    Whole(Option<Reservation>),
    WouldWait,
}
