//! The reader on arbitrary bytes: it never panics, and where reads end never matters.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| ladders::reads_steadily(bytes));
