//! The arguments that name a cluster and a place in a topic. They exist in every build, so that one
//! without a client can say what it lacks.

#![cfg_attr(not(feature = "kafka"), allow(dead_code))]

#[cfg(feature = "kafka")]
pub(crate) mod bad_messages;
#[cfg(feature = "kafka")]
mod offsets;
#[cfg(feature = "kafka")]
mod reading;
#[cfg(feature = "kafka")]
mod registry;

use std::path::PathBuf;

use kconv::registry::connection_settings;
use kconv::{Error, Params, Result};

#[cfg(feature = "kafka")]
pub(crate) use self::{
    reading::Reading,
    registry::{file_side_params, topic_side_params},
};
use crate::sides::{DEFAULT_REGISTRY, REGISTRY_URL, SharedArgs};

pub(crate) const SERVERS: &str = "bootstrap.servers";

/// How to reach Kafka.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Kafka")]
pub(crate) struct ClientArgs {
    /// Some of the brokers, as HOST:PORT with commas between
    #[arg(
        short,
        long,
        value_name = "SERVERS",
        visible_alias = "bootstrap-server"
    )]
    brokers: Option<String>,
    /// A file of client settings, Java's or kcat's
    #[arg(short = 'F', long, value_name = "FILE")]
    client_config: Option<PathBuf>,
    /// Adds a client setting, such as compression.type=zstd
    #[arg(short = 'X', long, value_name = "NAME=VALUE")]
    client_set: Vec<String>,
}

/// Which messages of a topic to read.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Kafka")]
pub(crate) struct RangeArgs {
    /// Reads only this partition
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(i32).range(0..))]
    partition: Option<i32>,
    /// Where to start in each partition: beginning (the default), end, OFFSET, -COUNT before the end, or s@TIME. Give e@TIME to end before that time. A time is milliseconds, ISO 8601 (in UTC unless it says otherwise), or like -2h
    #[arg(short, long, value_name = "START|e@TIME", allow_hyphen_values = true)]
    offset: Vec<String>,
    /// Stops after this many messages
    #[arg(short, long, value_name = "N")]
    pub(crate) count: Option<usize>,
}

impl ClientArgs {
    pub(crate) fn is_given(&self) -> bool {
        self.brokers.is_some() || self.client_config.is_some() || !self.client_set.is_empty()
    }

    pub(crate) fn params(&self) -> Result<Params> {
        let file = self.client_config.as_ref().map(Params::load).transpose()?;
        let mut params = crate::sides::parse_settings("--client", &self.client_set)?
            .over(&file.unwrap_or_default());
        if let Some(brokers) = &self.brokers {
            // librdkafka has two names for this setting, and a file's must not compete with `-b`.
            params.retain(|name| name != "metadata.broker.list");
            params.insert(SERVERS, brokers);
        }
        match params.get(SERVERS).or(params.get("metadata.broker.list")) {
            Some(servers) if !servers.trim().is_empty() => Ok(params),
            _ => Err(Error::config("no broker is named")
                .with_help(format!("give -b HOST:PORT, or -F FILE with `{SERVERS}`"))),
        }
    }
}

/// Gives a side that names no registry the one in the client's file, as Confluent Cloud's has.
pub(crate) fn with_registry_of(client: &Params, shared: &SharedArgs, side: Params) -> Params {
    if client.get(REGISTRY_URL).is_none()
        || shared.names_registry()
        || side
            .get(REGISTRY_URL)
            .is_some_and(|url| url != DEFAULT_REGISTRY)
    {
        return side;
    }
    let mut registry = client.clone();
    registry.retain(|name| connection_settings().any(|setting| setting.matches(name)));
    registry.over(&side)
}

#[cfg(not(feature = "kafka"))]
pub(crate) fn not_built() -> Error {
    Error::config("this kconv was built without a Kafka client").with_help(
        "in its source, run `cargo install --path kconv-cli --features kafka`; that needs a C and C++ compiler, make and perl",
    )
}

/// `orders/0@17`.
pub(crate) fn place(message: &kconv::Message<'_>) -> impl std::fmt::Display {
    let (partition, offset) = (
        message.partition.unwrap_or(-1),
        message.offset.unwrap_or(-1),
    );
    std::fmt::from_fn(move |f| write!(f, "{}/{partition}@{offset}", message.topic))
}
