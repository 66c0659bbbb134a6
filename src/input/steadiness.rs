//! Holds the reader steady, for the property tests and for the fuzzer.

use std::io::{self, Read};

use super::{Options, Record};
use crate::game::Shape;

/// Gives out at most this many bytes a read.
pub(super) struct Trickle<'a>(pub(super) &'a [u8], pub(super) usize);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = buffer.len().min(self.1);
        self.0.read(&mut buffer[..length])
    }
}

/// Each record, and its line.
pub(super) fn records(input: impl Read, options: &Options) -> Vec<(u64, Record)> {
    let mut found = Vec::new();
    let mut collect = |records: super::Records| {
        found.extend((0..records.len()).map(|index| (records.line(index), records.parse(index))));
        true
    };
    super::read("test", input, options, &mut collect).expect("memory can be read");
    found
}

/// Reads any bytes under each flag.
///
/// # Panics
///
/// If the result depends on where reads end, if lines go backwards, or if text yields nothing.
pub fn reads_steadily(text: &[u8]) {
    let (shape, usual) = (Some(Shape { rows: 2, columns: 2 }), Options::default());
    for options in &[
        usual.clone(),
        Options { shape, ignore_unknown_fields: true, ..usual.clone() },
        Options { squares: Some(40), ..usual.clone() },
    ] {
        let (whole, shown) = (records(text, options), String::from_utf8_lossy(text));
        for step in [1, 3] {
            assert_eq!(records(Trickle(text, step), options), whole, "{shown:?}");
        }
        assert!(whole.iter().map(|(line, _)| line).is_sorted(), "{shown:?}");
        assert!(
            !whole.is_empty() || !text.iter().any(u8::is_ascii_alphanumeric) || text[0] >= 0xfe,
            "{shown:?}"
        );
    }
}
