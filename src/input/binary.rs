//! Files that are not text. Each gets one error that says what to do instead.

use super::{Lookahead, Reader};

/// How a file starts, what it then is, and what to do with it.
const SIGNATURES: [(&[u8], &str, &str); 8] = [
    (b"\x1f\x8b", "compressed with gzip", "end its name in .gz, or use `gzip -dc`"),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd", "end its name in .zst, or use `zstd -dc`"),
    (b"\xfd7zXZ", "compressed with xz", "pipe it through `xz -dc`"),
    (b"BZh9", "compressed with bzip2", "pipe it through `bzip2 -dc`"),
    (b"\x93NUMPY", "a NumPy array", "load it, and give it to the Python package's `solve_grids`"),
    (b"PAR1", "Parquet", "install the Python package, and run `python -m ladders SOURCE TARGET`"),
    (b"PK\x03\x04", "a zip archive or a workbook", "unpack it, or save the sheet as CSV"),
    (b"\xd0\xcf\x11\xe0", "a workbook", "save the sheet as CSV"),
];
const HAS_NULS: &str =
    "the file has NUL bytes; if it is text, save it as UTF-8, or as UTF-16 with a byte order mark";

pub(super) fn advice(reader: &mut Reader<'_>) -> Option<String> {
    if let Some((_, what, advice)) = SIGNATURES.iter().find(|(start, ..)| reader.has(0, start)) {
        return Some(format!("the file is {what}; {advice}"));
    }
    // No further than a record could end, so that its answer never waits for more input.
    let stop = (0..64).find(|&at| reader.has_one_of(at, b"\0]})\n\r"))?;
    reader.has(stop, b"\0").then(|| HAS_NULS.into())
}
