//! `kconv receive`.

use kconv::data_transfer::ConverterNames;
use kconv::debezium::{Event, Receiver, RowLines};
use kconv::framing::{FrameWriter, Framing, ReadOptions};
use kconv::{Blocking, Decoder, Error, Limits, Message, Record, Result, Side};

use crate::input::{InputArgs, Reader, reading_avro_files};
use crate::report::Failure;
use crate::run::{OutputArgs, Run, Step};
use crate::sides::{FromArgs, SharedArgs};

const EXAMPLES: &str = "\
Examples:
  Debezium's JSON to row-change lines:
    kconv receive orders.messages.jsonl.gz --from json
  Avro that `kconv emit` wrote, with its schemas in the folder kconv-registry:
    kconv receive orders.avro.jsonl --from avro -o orders.rows.jsonl

Tombstones, heartbeats, transaction markers, schema changes and logical messages give no line.";

/// Turns Debezium's or Transferia's messages into row changes
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Receive {
    #[command(flatten)]
    from: FromArgs,
    #[command(flatten)]
    shared: SharedArgs,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    output: OutputArgs,
    /// Reads every message, but writes nothing
    #[arg(long)]
    dry_run: bool,
}

struct Receiving {
    decoder: Blocking<Decoder>,
    receiver: Receiver,
    lines: RowLines,
    records: Vec<Record>,
    text: Vec<u8>,
}

impl Receive {
    pub(crate) fn run(self) -> Result<(), Failure> {
        let plugins = reading_avro_files()?;
        let from = self.from.read(&self.shared)?.params();
        let classes = [Side::Key, Side::Value].map(|side| ConverterNames::of(side).class);
        let table = [Receiver::SETTINGS, Limits::SETTINGS, &classes].concat();
        let from = Receiver::decoder_params(plugins.read_settings(&from, &table)?.params());
        let (receiver, decoder) =
            Error::both(Receiver::new(&from), Decoder::with_plugins(&from, &plugins))?;

        let outputs = self.output.open(self.dry_run)?;
        let reader = Reader::open(&self.input, ReadOptions::new(&from, &plugins)?)?;
        // Whether a table line is due depends on the lines before it, so one thread writes them all.
        Run::new(reader, outputs, Framing::Lines, &[&from])?.sequential(Receiving {
            decoder: Blocking::new(decoder),
            receiver,
            lines: RowLines::new(),
            records: Vec::new(),
            text: Vec::new(),
        })
    }
}

impl Step for Receiving {
    fn process(&mut self, message: &Message<'_>, out: &mut FrameWriter) -> Result<()> {
        self.records.clear();
        self.text.clear();
        self.decoder.decode(message, &mut self.records)?;
        for record in &self.records {
            let written = self.receiver.receive(record).and_then(|event| match event {
                Event::Change(change) => self.lines.write(&change, &mut self.text),
                _ => Ok(()),
            });
            // A batch fails as a whole, and the table lines of its earlier values go with it.
            if written.is_err() && !self.text.is_empty() {
                self.lines = RowLines::new();
            }
            written?;
        }
        // Lines are passed on only once all the records of the message have succeeded.
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', &self.text) {
            out.push(&Message::new("").with_value(&self.text[start..end]))?;
            start = end + 1;
        }
        Ok(())
    }
}
