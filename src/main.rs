//! The `ladders` binary.

/// glibc would return each chunk's buffer to the kernel and fault it in again, which costs a tenth
/// of the server's time on large boards.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    ladders::cli::run()
}
