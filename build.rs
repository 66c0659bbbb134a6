//! Compiles the schema with protox, so that no system `protoc` is needed.

#[cfg(not(feature = "proto"))]
fn main() {}

#[cfg(feature = "proto")]
fn main() -> Result<(), Box<dyn std::error::Error>> {
    use std::{env, fs, path::PathBuf};

    use prost::Message;

    println!("cargo::rerun-if-changed=proto");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let schema = protox::compile(["ladders/v1/solver.proto"], ["proto"])?;
    fs::write(out.join("descriptors.bin"), schema.encode_to_vec())?;

    // The server trait goes to a file of its own, for the benchmarks' baseline and the
    // tests' mocks. Were it public, every new RPC would break its implementers.
    let stubs = out.join("stubs");
    fs::create_dir_all(&stubs)?;
    tonic_prost_build::configure()
        .build_client(false)
        .generate_default_stubs(true)
        .extern_path(".ladders.v1", "::ladders::proto")
        .out_dir(stubs)
        .compile_fds(schema.clone())?;

    tonic_prost_build::configure()
        .bytes(".ladders.v1")
        .build_server(false)
        .build_client(cfg!(feature = "client"))
        .compile_fds(schema)?;
    Ok(())
}
