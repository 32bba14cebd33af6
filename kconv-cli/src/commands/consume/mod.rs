//! `kconv consume`.

use std::path::PathBuf;

use clap::builder::NonEmptyStringValueParser;
use kconv::framing::Framing;

use crate::kafka::{ClientArgs, RangeArgs};
use crate::parquet::ParquetArgs;
use crate::sides::{FromArgs, SharedArgs, ToArgs};

#[cfg(feature = "kafka")]
mod run;

const EXAMPLES: &str = "\
Examples:
  The last ten of each partition, for people:
    kconv consume -b localhost:9092 -t orders -o -10 -e --from avro --registry http://localhost:8081
  A dump that loses nothing, and that `kconv produce` reads back:
    kconv consume -F client.properties -t orders -e --from bytes --to bytes > orders.jsonl
  A file for DuckDB, with Kafka's coordinates:
    kconv consume -b localhost:9092 -t orders -e --from json --to parquet --columns coordinates > orders.parquet
  As a member of a group, which commits what has been written:
    kconv consume -b localhost:9092 -t orders -G archive --from sink.properties --to json >> orders.jsonl";

/// Reads a topic, converts its messages, and prints them
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("to", |to| to.required(false).default_value("readable")))]
pub(crate) struct Consume {
    /// The topic
    #[arg(short, long, value_name = "NAME")]
    topic: String,
    #[command(flatten)]
    from: FromArgs,
    #[command(flatten)]
    to: ToArgs,
    #[command(flatten)]
    shared: SharedArgs,
    /// How messages follow one another [default: lines for JSON and text, else messages]
    #[arg(long, value_name = "FRAMING", value_parser = crate::choices::framing())]
    output_format: Option<Framing>,
    #[command(flatten)]
    parquet: ParquetArgs,
    /// Prints keys, headers and offsets too: short for --output-format messages
    #[arg(short = 'J', conflicts_with = "output_format")]
    whole_messages: bool,
    /// Prints lines that start with the key and this text
    #[arg(short = 'K', long, value_name = "TEXT", value_parser = NonEmptyStringValueParser::new())]
    #[arg(conflicts_with_all = ["output_format", "whole_messages"])]
    key_delimiter: Option<String>,
    /// Appends the messages that fail to this file, with Connect's error headers; see errors.tolerance
    #[arg(long, value_name = "FILE")]
    dead_letters: Option<PathBuf>,
    #[command(flatten)]
    client: ClientArgs,
    #[command(flatten)]
    range: RangeArgs,
    /// Stops at the end of the topic
    #[arg(short, long)]
    exit: bool,
    /// Joins this group, starts at its offsets, and commits what has been written
    #[arg(short = 'G', long, value_name = "NAME", conflicts_with_all = ["offset", "partition"])]
    group: Option<String>,
}

#[cfg(not(feature = "kafka"))]
impl Consume {
    pub(crate) fn run(self) -> Result<(), crate::report::Failure> {
        Err(crate::kafka::not_built().into())
    }
}
