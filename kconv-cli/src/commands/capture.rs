//! `kconv capture`.

use std::path::{Path, PathBuf};

use clap::builder::NonEmptyStringValueParser;
use kconv::framing::{FrameWriter, Framing};
use kconv::{Error, ErrorKind, Params, Result};

use crate::output::{self, Appended};
use crate::sides::SharedArgs;
use crate::{overlap, report};

const EXAMPLES: &str = "\
Examples:
  A database's rows and then its changes, for people:
    kconv capture postgres.json --to readable --output-format lines
  To a file of Avro messages, from where the last run has stopped:
    kconv capture postgres.json --to avro -o changes.jsonl
  With the connector's own converters, keeping what fails:
    kconv capture postgres.json --to-set errors.tolerance=all --dead-letters failed.jsonl

It runs until the source ends, its reader leaves, or SIGTERM, SIGHUP or Ctrl-C.";

/// Runs a source connector without Kafka, and confirms each change once it is written
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Capture {
    /// The connector's settings: a .properties file, or JSON as Connect's REST API takes it
    connector: PathBuf,
    /// How to write keys and values: json, plain-json, json-schema, avro, protobuf, string, bytes, readable, or a settings file [default: the connector's converters]
    #[arg(long, value_name = "FORMAT|FILE")]
    to: Option<String>,
    /// Adds a setting, such as value.converter.decimal.format=NUMERIC or snapshot.mode=initial_only
    #[arg(long, value_name = "NAME=VALUE")]
    to_set: Vec<String>,
    #[command(flatten)]
    shared: SharedArgs,
    /// Appends to this file, and not to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// How messages follow one another [default: messages]
    #[arg(long, value_name = "FRAMING", value_parser = crate::choices::framing())]
    output_format: Option<Framing>,
    /// Prints lines that start with the key and this text
    #[arg(short = 'K', long, value_name = "TEXT", value_parser = NonEmptyStringValueParser::new())]
    #[arg(conflicts_with = "output_format")]
    key_delimiter: Option<String>,
    /// Appends the records that fail to this file, with Connect's error headers; see errors.tolerance
    #[arg(long, value_name = "FILE")]
    dead_letters: Option<PathBuf>,
    /// Keeps the offsets in this file [default: CONNECTOR.offsets]
    #[arg(long, value_name = "FILE")]
    offsets: Option<PathBuf>,
}

impl Capture {
    pub(crate) fn run(self) -> Result<()> {
        let frames = self.frames()?;
        let params =
            (self.shared).load_source(&self.connector, self.to.as_deref(), &self.to_set)?;
        // The offsets are locked first, so that a second capture touches no output.
        let opening =
            kconv_worker::Capture::open(crate::catalog::worker(), &params, self.offset_file());
        let mut capture = pollster::block_on(opening)?;
        let path = self.output.as_deref().unwrap_or(Path::new("-"));
        let output = self.open(path, frames, &params)?;
        if let Some(path) = &self.dead_letters {
            let letters = self.open(path, FrameWriter::new(Framing::Messages), &params)?;
            capture = capture.with_dead_letters(letters);
        }
        report::keep_a_log();
        let is_closed = output.watch_for_close();
        match capture.run(output) {
            // The reader has had enough, and the next run gives it the rest.
            Err(error) if error.kind() == ErrorKind::Io && is_closed() => Ok(()),
            outcome => outcome,
        }
    }

    fn frames(&self) -> Result<FrameWriter> {
        match (self.output_format, &self.key_delimiter) {
            (Some(Framing::AvroFile), _) => Err(Error::config(
                "an Avro file is whole only once the run has ended, so a capture writes none",
            )
            .with_help("capture to a file of messages, and `kconv convert` that")),
            (Some(Framing::Parquet), _) => Err(Error::config(
                "a Parquet file is whole only once the run has ended, so a capture writes none",
            )
            .with_help("capture to a file of messages, and `kconv convert` that")),
            (_, Some(text)) => Ok(output::frames(Framing::Lines).with_key_delimiter(text)),
            (framing, None) => Ok(output::frames(framing.unwrap_or(Framing::Messages))),
        }
    }

    fn offset_file(&self) -> PathBuf {
        let beside_connector = || self.connector.with_added_extension("offsets");
        self.offsets.clone().unwrap_or_else(beside_connector)
    }

    fn open(&self, path: &Path, frames: FrameWriter, params: &Params) -> Result<Appended> {
        let mut read = vec![self.offset_file()];
        read.extend(params.get("file").map(|file| PathBuf::from(file.trim())));
        overlap::check_settings(path, &[params])?;
        overlap::check(path, &read)?;
        let output = Appended::open(path, frames)?;
        // Opening may have created the very file that the source waits for.
        overlap::check(path, &read).map(|()| output)
    }
}
