//! The `ladders` binary.

fn main() -> std::process::ExitCode {
    ladders::cli::run()
}
