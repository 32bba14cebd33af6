//! Tests of the public API. Those that run a worker use librdkafka's mock cluster.
#![allow(clippy::unwrap_used, clippy::panic)]

mod capture;
#[cfg(feature = "kafka")]
mod clients;
#[cfg(feature = "kafka")]
mod connector_calls;
#[cfg(feature = "kafka")]
mod console;
#[cfg(feature = "rdkafka-0_40")]
mod conversions;
#[cfg(feature = "kafka")]
mod copy;
#[cfg(feature = "kafka")]
mod distributed;
#[cfg(feature = "kafka")]
mod files;
#[cfg(feature = "kafka")]
mod forms;
#[cfg(feature = "kafka")]
mod http;
#[cfg(feature = "kafka")]
mod login_guards;
#[cfg(feature = "kafka")]
mod masking;
#[cfg(feature = "kafka")]
mod monitoring;
#[cfg(feature = "kafka")]
mod offset_file;
#[cfg(feature = "kafka")]
mod probes;
#[cfg(feature = "kafka")]
mod rest;
#[cfg(feature = "kafka")]
mod rest_guards;
mod settings;
#[cfg(feature = "kafka")]
mod sink_calls;
#[cfg(feature = "kafka")]
mod sinks;
#[cfg(feature = "kafka")]
mod source_calls;
#[cfg(feature = "kafka")]
mod sources;
#[cfg(feature = "kafka")]
mod support;
#[cfg(feature = "kafka")]
mod waits;

/// Settings from `NAME=VALUE` items with `|` between.
fn params(items: &str) -> kconv::Params {
    items
        .split('|')
        .filter_map(|item| item.trim().split_once('='))
        .collect()
}

/// How many mutations to try; `KCONV_CASES` asks for more.
#[cfg(feature = "kafka")]
fn cases(usual: usize) -> usize {
    std::env::var("KCONV_CASES").map_or(usual, |count| count.parse().unwrap())
}

#[cfg(feature = "kafka")]
fn mutated(valid: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
    let mut bytes = valid.to_vec();
    for _ in 0..random.usize(1..4) {
        let (index, known) = (
            random.usize(..bytes.len()),
            valid[random.usize(..valid.len())],
        );
        match random.u8(..4) {
            0 => bytes[index] = random.u8(..),
            1 => bytes.insert(index, known),
            2 => bytes[index] = known,
            _ => bytes.truncate(index + 1),
        }
    }
    bytes
}
