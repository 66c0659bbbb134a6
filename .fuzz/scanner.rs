//! The scanner against prost, on arbitrary bytes and on arbitrary cells in a sound envelope.
#![no_main]

use ladders::scanner_agrees_with_prost;

fn field(key: u8, content: &[u8]) -> Vec<u8> {
    let length = content.len().min(0x3fff);
    [&[key, length as u8 | 0x80, (length >> 7) as u8], &content[..length]].concat()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    scanner_agrees_with_prost(bytes);
    scanner_agrees_with_prost(&field(0x1a, bytes));
    if let Some((columns, cells)) = bytes.split_first() {
        let grid = [field(0x0a, cells), vec![0x10, columns % 32]].concat();
        scanner_agrees_with_prost(&field(0x12, &grid));
    }
});
