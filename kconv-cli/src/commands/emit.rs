//! `kconv emit`.

use kconv::debezium::{Emitter, RowLines};
use kconv::framing::{FrameWriter, Framing, ReadOptions};
use kconv::internal::without_refused_registries;
use kconv::text::utf8;
use kconv::{Blocking, Encoder, Error, Limits, Message, MessageBuffer, Record, Result};

use crate::input::{InputArgs, Reader};
use crate::output::{self, TombstoneArgs};
use crate::report::Failure;
use crate::run::{OutputArgs, Run, Step};
use crate::sides::{SharedArgs, ToArgs};

const EXAMPLES: &str = "\
Examples:
  Row-change lines to Debezium's Avro, with the schemas in the folder kconv-registry:
    kconv emit orders.rows.jsonl.gz --to avro --to-set topic.prefix=shop --to-set dt.source.type=pg
  Changes that wal2json has printed, with a Debezium connector's own settings:
    kconv emit orders.wal2json.jsonl --to connector.json

To follow a database, use `kconv capture`.";

/// Turns row changes, or PostgreSQL's wal2json, into Debezium's messages
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Emit {
    #[command(flatten)]
    to: ToArgs,
    #[command(flatten)]
    shared: SharedArgs,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    output: OutputArgs,
    /// How messages follow one another in the output
    #[arg(long, value_name = "FRAMING", value_parser = crate::choices::framing(), default_value = "messages")]
    output_format: Framing,
    #[command(flatten)]
    tombstones: TombstoneArgs,
}

struct Emitting {
    lines: RowLines,
    emitter: Emitter,
    encoder: Blocking<Encoder>,
    records: Vec<Record>,
    messages: MessageBuffer,
}

impl Emit {
    pub(crate) fn run(self) -> Result<(), Failure> {
        if self.output_format == Framing::Parquet {
            let error = Error::config("`emit` writes no Parquet file");
            return Err(error
                .with_help("pipe its output to `kconv convert --from json --to parquet`")
                .into());
        }
        self.tombstones.check(Some(self.output_format))?;
        let mut plugins = crate::catalog::plugins();
        let to = self.to.read(&self.shared)?.params();
        let avro_file =
            output::avro_file(Some(self.output_format), self.tombstones, &to, &mut plugins)?;
        let emitter = plugins
            .read_settings(&to, &Emitter::all_settings())
            .and_then(|settings| {
                let lines = RowLines::new().with_allowed_loss(settings.allowed_loss());
                Ok((
                    Emitter::new(settings.params())?,
                    lines,
                    Limits::from_settings(&settings),
                ))
            });
        let to = without_refused_registries(&to, emitter.as_ref().err());
        let ((emitter, lines, limits), encoder) =
            Error::both(emitter, Encoder::with_plugins(&to, &plugins))?;

        let mut outputs = self.output.open(self.to.dry_run)?;
        outputs.results.avro_file = avro_file;
        let reader = Reader::open(&self.input, ReadOptions::json_records(&limits))?;
        // A table line holds for the lines after it, so one thread reads them all.
        Run::new(reader, outputs, self.output_format, &[&to])?.sequential(Emitting {
            lines,
            emitter,
            encoder: Blocking::new(encoder),
            records: Vec::new(),
            messages: MessageBuffer::new(),
        })
    }
}

impl Step for Emitting {
    fn process(&mut self, line: &Message<'_>, out: &mut FrameWriter) -> Result<()> {
        self.records.clear();
        for change in self
            .lines
            // The reader takes the line `null` for a tombstone. `RowLines` is given the text again.
            .read(utf8(line.value.as_deref().unwrap_or(b"null"))?)?
        {
            self.emitter.emit(&change, &mut self.records)?;
        }
        self.encoder
            .encode_all(self.records.drain(..), &mut self.messages)?;
        out.push_all(&mut self.messages)
    }

    fn flush(&mut self, out: &mut FrameWriter) -> Result<()> {
        self.encoder.flush(&mut self.messages);
        out.push_all(&mut self.messages)
    }
}
