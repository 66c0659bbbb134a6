//! Opens an input, and unpacks it if its name says that it is an archive.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::path::Path;

use flate2::bufread::GzDecoder;

const READ_BYTES: usize = 64 << 10;

/// `-` is standard input.
pub(super) fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    if path == Path::new("-") {
        return Ok(Box::new(io::stdin()));
    }
    let file = File::open(path)?;
    Ok(match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("gz") => {
            let first = GzDecoder::new(BufReader::with_capacity(READ_BYTES, file));
            Box::new(Archive(GzipMembers(Some(first))))
        }
        Some("zst") => Box::new(Archive(zstd::Decoder::new(file)?)),
        _ => Box::new(file),
    })
}

/// An archive's checksum comes last, so its error also casts doubt on what it gave before.
struct Archive<R>(R);

impl<R: Read> Read for Archive<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| {
            let doubt =
                "the archive is damaged, so its earlier output is suspect too; discard that";
            io::Error::new(error.kind(), format!("{error}; {doubt}"))
        })
    }
}

/// Like `MultiGzDecoder`, but it accepts the zeros that pad a file to a whole block, as gzip does.
struct GzipMembers(Option<GzDecoder<BufReader<File>>>);

impl Read for GzipMembers {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let length = member.read(buffer)?;
            if length > 0 || buffer.is_empty() {
                return Ok(length);
            }
            let rest = member.get_mut();
            let has_another = rest.fill_buf()?.first().is_some_and(|&byte| byte != 0);
            if !has_another && !rest.bytes().all(|byte| matches!(byte, Ok(0))) {
                return Err(io::Error::new(ErrorKind::InvalidData, "there is data after a gap"));
            }
            self.0 =
                self.0.take().filter(|_| has_another).map(|done| GzDecoder::new(done.into_inner()));
        }
        Ok(0)
    }
}
