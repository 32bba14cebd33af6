//! `kconv produce`.

use std::path::PathBuf;

use clap::builder::NonEmptyStringValueParser;
use kconv::Header;
use kconv::framing::Framing;

use crate::kafka::ClientArgs;
use crate::plain_json::PlainJsonArgs;
use crate::sides::{FromArgs, SharedArgs, ToArgs};

#[cfg(feature = "kafka")]
mod refused;
#[cfg(feature = "kafka")]
mod run;

const EXAMPLES: &str = "\
Examples:
  Plain JSON as Avro, with string keys:
    echo '17:{\"id\":17}' | kconv produce -b localhost:9092 -t orders -K : --infer-schema \\
      --to avro --registry http://localhost:8081
  A dump of `kconv consume`, to the topics that it names:
    kconv produce -F client.properties orders.jsonl --from bytes --to bytes -X compression.type=zstd

A dump's messages keep their partitions; otherwise keys choose them as in Java.
The run succeeds only once Kafka has acknowledged every message.";

/// Reads files, converts their messages, and sends them to a topic
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("from", |from| from.required(false).required_unless_present_any(["schema", "infer_schema"])))]
pub(crate) struct Produce {
    /// The files to read, gzipped or not [default: standard input]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The topic [default: each message's own, in the framing `messages`]
    #[arg(short, long, value_name = "NAME")]
    topic: Option<String>,
    #[command(flatten)]
    from: FromArgs,
    #[command(flatten)]
    to: ToArgs,
    #[command(flatten)]
    shared: SharedArgs,
    /// How messages follow one another in the input [default: recognised]
    #[arg(long, value_name = "FRAMING", value_parser = crate::choices::framing())]
    input_format: Option<Framing>,
    /// Reads lines whose key ends at the first of this text; an empty key is none
    #[arg(short = 'K', long, value_name = "TEXT", value_parser = NonEmptyStringValueParser::new())]
    #[arg(conflicts_with = "input_format")]
    key_delimiter: Option<String>,
    /// Adds a header to each message, after its own; without `=` the value is null
    #[arg(short = 'H', long = "header", value_name = "NAME=VALUE", value_parser = parse_header)]
    headers: Vec<Header>,
    /// Keeps the messages that fail in this file, with Connect's error headers; see errors.tolerance
    #[arg(long, value_name = "FILE")]
    dead_letters: Option<PathBuf>,
    #[command(flatten)]
    client: ClientArgs,
    /// Sends all to this partition [default: each message's own, or else by the key]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(i32).range(0..))]
    partition: Option<i32>,
    /// Lets keys choose the partitions, also of messages that name one
    #[arg(long, conflicts_with = "partition")]
    repartition: bool,
    #[command(flatten)]
    plain_json: PlainJsonArgs,
}

fn parse_header(text: &str) -> Result<Header, &'static str> {
    match text.split_once('=') {
        _ if text.is_empty() || text.starts_with('=') => Err("a header needs a name"),
        Some((name, value)) => Ok(Header::new(name, Some(value.into()))),
        None => Ok(Header::new(text, None)),
    }
}

#[cfg(not(feature = "kafka"))]
impl Produce {
    pub(crate) fn run(self) -> Result<(), crate::report::Failure> {
        Err(crate::kafka::not_built().into())
    }
}
