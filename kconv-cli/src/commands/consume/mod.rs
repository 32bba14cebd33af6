//! `kconv consume`.

use std::path::PathBuf;

use clap::builder::NonEmptyStringValueParser;
use kconv::framing::{Framing, Template};

use crate::kafka::{ClientArgs, RangeArgs};
use crate::output::TombstoneArgs;
use crate::parquet::ParquetArgs;
use crate::sides::{FromArgs, SharedArgs, ToArgs};

#[cfg(feature = "kafka")]
mod converters;
#[cfg(feature = "kafka")]
mod run;

const EXAMPLES: &str = "\
Examples:
  The last ten of each partition, for people:
    kconv consume -b localhost:9092 -t orders -o -10 -e --registry http://localhost:8081
  An hour of two topics, with keys, for jq:
    kconv consume -F client.properties -t orders,refunds -o s@-2h -o e@-1h -J | jq .key.id
  In your own layout:
    kconv consume -b localhost:9092 -t orders -e -f '%p@%o %k: %s\\n'
  A dump that loses nothing, and that `kconv produce` reads back:
    kconv consume -F client.properties -t orders -e --from bytes --to bytes > orders.jsonl
  A file for DuckDB, with Kafka's coordinates:
    kconv consume -b localhost:9092 -t orders -e --from json --to parquet --columns all > orders.parquet
  As a member of a group, which commits what has been written:
    kconv consume -b localhost:9092 -t orders -G archive --from sink.properties --to json >> orders.jsonl";

/// Reads topics, converts their messages, and prints them
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("to", |to| to.required(false).default_value("readable")))]
#[command(mut_arg("from", |from| from.required(false).help("How to read: json, plain-json, json-schema, avro, protobuf, string, bytes, or a settings file [default: found for each message]")))]
pub(crate) struct Consume {
    /// The topics: repeat it, or put commas between them
    #[arg(
        short,
        long,
        value_name = "NAME",
        required = true,
        value_delimiter = ','
    )]
    topic: Vec<String>,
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
    #[command(flatten)]
    tombstones: TombstoneArgs,
    /// Prints keys, headers and offsets too, as JSON for jq; with another --to than readable, as --output-format messages
    #[arg(short = 'J', conflicts_with = "output_format")]
    whole_messages: bool,
    /// Prints lines that start with the key and this text
    #[arg(short = 'K', long, value_name = "TEXT", value_parser = NonEmptyStringValueParser::new())]
    #[arg(conflicts_with_all = ["output_format", "whole_messages"])]
    key_delimiter: Option<String>,
    /// Prints this text for each message, as kcat does: %t topic, %p partition, %o offset, %T timestamp, %k key, %s value, %K and %S their lengths, %h headers, \n
    #[arg(
        short = 'f',
        long = "format",
        value_name = "TEXT",
        allow_hyphen_values = true
    )]
    #[arg(conflicts_with_all = ["output_format", "whole_messages", "key_delimiter"])]
    template: Option<Template>,
    /// Appends the messages that fail to this file, with Connect's error headers; see errors.tolerance
    #[arg(long, value_name = "FILE")]
    dead_letters: Option<PathBuf>,
    #[command(flatten)]
    client: ClientArgs,
    #[command(flatten)]
    range: RangeArgs,
    /// Stops at the end of the topics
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
