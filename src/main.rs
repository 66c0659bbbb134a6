//! The `ladders` binary.

/// glibc returns each chunk's buffer to the kernel and faults it in again, which was a tenth of
/// the server's time on large boards.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    ladders::cli::run()
}
