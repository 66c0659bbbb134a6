//! Compressed requests. Answers are never compressed: most are shorter than a gzip header.

use std::io::Read;

use http::HeaderMap;

use super::error::CallError;

pub(super) const ACCEPTED: &str = "identity,gzip,zstd";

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

    /// It stops at the limit, however far the input would expand.
    pub(super) fn decompress(self, compressed: &[u8], limit: usize) -> Result<Vec<u8>, CallError> {
        let mut out = Vec::new();
        let reader: Box<dyn Read> = match self {
            Self::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(compressed)),
            Self::Zstd => {
                Box::new(zstd::Decoder::with_buffer(compressed).map_err(CallError::Corrupt)?)
            }
        };
        if reader.take(limit as u64 + 1).read_to_end(&mut out).map_err(CallError::Corrupt)? > limit
        {
            return Err(CallError::DecompressedTooLarge { compressed: compressed.len(), limit });
        }
        Ok(out)
    }
}
