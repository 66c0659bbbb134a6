//! Shared by the tests and the benchmarks.
#![allow(dead_code, reason = "each test or benchmark binary uses its own part")]

pub mod boards;
pub mod crowds;
pub mod oracle;
pub mod overload;
pub mod process;
pub mod raw;
pub mod relay;

/// The generated server trait, for baselines and mocks.
pub mod stubs {
    include!(concat!(env!("OUT_DIR"), "/stubs/ladders.v1.rs"));
}
