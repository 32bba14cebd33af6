//! Generates prost's structs. protox stands in for `protoc`, so nothing has to be installed.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=rows.proto");
    let descriptors = protox::compile(["rows.proto"], ["."])?;
    Ok(prost_build::compile_fds(descriptors)?)
}
