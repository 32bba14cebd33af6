//! The benchmarks of the worker and its connectors in `docs/performance.md`. `scripts/bench` builds
//! and runs them.
//!
//! All parts share one broker. Any failure is a panic, which stops the servers.
#![expect(clippy::print_stderr, clippy::unwrap_used, reason = "see above")]

mod beside_java;
mod broker;
mod parts;
mod process;
mod worker;

use std::path::Path;
use std::time::Instant;

use kconv_benches::report::{Report, machine};
use kconv_benches::{Result, kconv_binary};

use self::broker::Broker;

type Part = fn(&Broker, &mut Report);

/// The first also warms the broker up. The last leaves it with a thousand partitions.
const PARTS: [(&str, Part); 8] = [
    ("copy", parts::copy::run),
    ("files", parts::files::run),
    ("tasks", parts::tasks::run),
    ("iceberg", parts::iceberg::run),
    ("postgres", parts::postgres::beside_debezium),
    ("postgres-large", parts::postgres::large),
    ("mirror", parts::mirror::run),
    ("connectors", parts::connectors::run),
];

/// Runs the parts that the command line names. With none, runs all and rewrites the docs.
fn main() -> Result<()> {
    let (wanted, names) = (
        Vec::from_iter(std::env::args().skip(1)),
        PARTS.map(|it| it.0),
    );
    if let Some(unknown) = wanted.iter().find(|it| !names.contains(&it.as_str())) {
        return Err(format!("there is no part `{unknown}`; try {}", names.join(", ")).into());
    }
    let (build, start) = (describe(&kconv_binary()?), Instant::now());
    let (broker, mut report) = (Broker::start(None), Report::default());
    for (name, part) in PARTS {
        if wanted.is_empty() || wanted.iter().any(|it| it == name) {
            eprintln!("{name}, after {} s", start.elapsed().as_secs());
            part(&broker, &mut report);
        }
    }
    if wanted.is_empty() {
        report.add("worker machine", format!("{}{build}\n", machine()?));
        report.write_docs()?;
        let seconds = start.elapsed().as_secs();
        eprintln!("wrote docs/performance.md after {seconds} s");
    }
    Ok(())
}

/// Cargo names a binary's folder after its profile.
fn describe(binary: &Path) -> &'static str {
    match binary.parent().and_then(|it| it.file_name()?.to_str()) {
        Some("dist") => "The binary was built with the profile `dist`.",
        Some("release") => {
            "The binary was built with the profile `release`, without link-time optimisation."
        }
        Some("debug") => "The binary was not optimised.",
        _ => "The binary was supplied, and it is not known how it was built.",
    }
}
