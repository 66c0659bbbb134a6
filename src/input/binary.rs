//! Files that are not text. Each gets one error that says what to do instead.

use super::Reader;

const SIGNATURES: [(&[u8], &str); 8] = [
    (
        b"\x1f\x8b",
        "the file is compressed with gzip; give it a name that ends in .gz, or pipe it through `gzip -dc`",
    ),
    (
        b"\x28\xb5\x2f\xfd",
        "the file is compressed with zstd; give it a name that ends in .zst, or pipe it through `zstd -dc`",
    ),
    (b"\xfd7zXZ", "the file is compressed with xz; pipe it through `xz -dc`"),
    (b"BZh9", "the file is compressed with bzip2; pipe it through `bzip2 -dc`"),
    (
        b"\x93NUMPY",
        "the file is a NumPy array; give `numpy.load` of it to the Python package's `solve_grids`, or print its `tolist()`",
    ),
    (
        b"PAR1",
        "the file is Parquet; give its boards to the Python package's `solve_grids`, or export it as JSON Lines",
    ),
    (
        b"PK\x03\x04",
        "the file is a zip archive, such as a workbook or NumPy's .npz; unpack it, or save the sheet as CSV",
    ),
    (b"\xd0\xcf\x11\xe0", "the file is a workbook; save the sheet as CSV"),
];

pub(super) fn advice(reader: &mut Reader<'_>) -> Option<&'static str> {
    if let Some((_, advice)) = SIGNATURES.iter().find(|(signature, _)| reader.has_at(0, signature))
    {
        return Some(advice);
    }
    // No further than a record could end, so that its answer never waits for more input.
    let mut start =
        (0..64).map_while(|at| reader.peek(at)).take_while(|byte| !b"]})\n\r".contains(byte));
    start.any(|byte| byte == 0).then_some("the file has NUL bytes; if it is text, save it as UTF-8, or as UTF-16 with a byte order mark")
}
