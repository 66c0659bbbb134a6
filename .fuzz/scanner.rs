//! The scanner against prost, on arbitrary bytes and on arbitrary cells in a sound envelope,
//! and what prost allocates for bytes that pass the guard.
#![no_main]

use ladders::{guard_bounds_prost, scanner_agrees_with_prost};

fn field(key: u8, content: &[u8]) -> Vec<u8> {
    let length = content.len().min(0x3fff);
    [&[key, length as u8 | 0x80, (length >> 7) as u8], &content[..length]].concat()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    scanner_agrees_with_prost(bytes);
    scanner_agrees_with_prost(&field(0x1a, bytes));
    guard_bounds_prost(bytes);
    guard_bounds_prost(&field(0x22, bytes));
    // Expansion shows only in bulk, so the input's tail is repeated, as rows and as cells.
    if let Some((&cut, rest)) = bytes.split_first() {
        let (head, unit) = rest.split_at(usize::from(cut).min(rest.len()));
        let bulk = [head, &unit.repeat(4000 / unit.len().max(1))].concat();
        guard_bounds_prost(&bulk);
        guard_bounds_prost(&field(0x22, &bulk));
        guard_bounds_prost(&field(0x22, &field(0x0a, &field(0x32, &bulk))));
    }
    if let Some((columns, cells)) = bytes.split_first() {
        let grid = [field(0x0a, cells), vec![0x10, columns % 32]].concat();
        scanner_agrees_with_prost(&field(0x12, &grid));
    }
});
