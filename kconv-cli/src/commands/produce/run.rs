//! From files to a topic.

use kconv::{Decoder, Encoder, Error, ErrorKind, Message, MessageBuffer, Record, Result, Text};
use kconv_worker::internal::TopicWriter;
use pollster::block_on;

use super::Produce;
use crate::framing::Framing;
use crate::input::{Contents, InputArgs, Reader, reading_avro_files};
use crate::kafka;
use crate::output::{Frames, Output};
use crate::report::Failure;
use crate::run::{OutputArgs, Run, Step};

struct Producing {
    decoder: Decoder,
    encoder: Encoder,
    /// `None` in a dry run.
    writer: Option<TopicWriter>,
    topic: Option<Text>,
    partition: Option<i32>,
    records: Vec<Record>,
    messages: MessageBuffer,
}

impl Produce {
    pub(crate) fn run(self) -> Result<(), Failure> {
        let (client, plugins) = (self.client.params()?, reading_avro_files()?);
        let (from, to) = (self.from.read(&self.shared)?, self.to.read(&self.shared)?);
        let [from, to] = [from.params_facing(&to, &plugins), to.params_facing(&from, &plugins)]
            .map(|side| kafka::with_registry_of(&client, side));
        let (mut decoder, encoder) = (Decoder::with_plugins(&from, &plugins)?, Encoder::new(&to)?);
        let input = InputArgs {
            files: self.files,
            input_format: self.input_format.or(self.key_delimiter.as_ref().map(|_| Framing::Lines)),
            topic: self.topic.clone().unwrap_or_default(),
        };
        let mut outputs = OutputArgs { output: None, dead_letters: self.dead_letters }
            .open(&input, self.to.dry_run)?;
        outputs.results = Output::nowhere();
        let writer = (!self.to.dry_run).then(|| TopicWriter::open(&client)).transpose()?;
        let contents = Contents::read_by(&from, &plugins)?;
        let mut reader = Reader::open_keyed(&input, contents, self.key_delimiter)?;
        if let Some(plugins) = self.plain_json.plugins(&from, &mut reader)? {
            decoder = Decoder::with_plugins(&from, &plugins)?;
        }
        Run::new(reader, outputs, Framing::Lines, &[&from, &to])?.sequential(Producing {
            decoder,
            encoder,
            writer,
            topic: self.topic.map(Text::from),
            partition: self.partition,
            records: Vec::new(),
            messages: MessageBuffer::new(),
        })
    }
}

impl Producing {
    fn send(&mut self, out: &mut Frames) -> Result<()> {
        for mut message in self.messages.drain() {
            message.partition = self.partition;
            self.writer.as_ref().map_or(Ok(()), |writer| writer.send(&message)).map_err(
                |error| {
                    // A batch holds other messages, which a skip would lose.
                    let is_shared = self.encoder.is_batching() && error.kind() == ErrorKind::Data;
                    if is_shared { error.with_kind(ErrorKind::Config) } else { error }
                },
            )?;
            // The output goes nowhere, and only counts.
            out.push_line(|_| {});
        }
        Ok(())
    }
}

impl Step for Producing {
    fn process(&mut self, message: &Message<'_>, out: &mut Frames) -> Result<()> {
        if message.topic.is_empty() && self.topic.is_none() {
            return Err(Error::config("this input names no topic").with_help("give -t NAME"));
        }
        block_on(self.decoder.decode(message, &mut self.records))?;
        let records = self.records.drain(..).map(|mut record| {
            record.topic = self.topic.clone().unwrap_or(record.topic);
            record
        });
        block_on(self.encoder.encode_all(records, &mut self.messages))?;
        self.send(out)
    }

    fn flush(&mut self, out: &mut Frames) -> Result<()> {
        self.encoder.flush(&mut self.messages);
        self.send(out)?;
        self.writer.as_ref().map_or(Ok(()), TopicWriter::settle)
    }
}
