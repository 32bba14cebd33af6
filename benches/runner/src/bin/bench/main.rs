//! The benchmarks, with the allocator of the `kconv` binary for kconv and its peers alike.

#[cfg(feature = "peers")]
mod peers;

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    #[cfg(feature = "peers")]
    let outcome = kconv_benches::run(peers::of);
    #[cfg(not(feature = "peers"))]
    let outcome = kconv_benches::run(|_| Ok(Vec::new()));

    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
