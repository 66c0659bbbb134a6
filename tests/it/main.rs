//! Behaviour as users see it: the public library, and the real binary over real sockets.

#[path = "../support/mod.rs"]
mod support;

mod admission;
mod analysis;
mod arrays;
mod draw;
mod generate;
mod interop;
mod library;
mod limits;
mod operation;
mod pipelines;
mod pressure;
mod rpcs;
mod search;
mod solve;
mod statistics;
mod tls;

#[cfg(unix)]
mod drain;
#[cfg(unix)]
mod frozen;
#[cfg(target_os = "linux")]
mod host;
#[cfg(unix)]
mod resume;
#[cfg(unix)]
mod secrets;
#[cfg(target_os = "linux")]
mod shortage;
