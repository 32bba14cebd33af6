//! From files to a topic.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use kconv::framing::{FrameWriter, Framing, ReadOptions};
use kconv::{
    Decoder, Encoder, Error, ErrorKind, ErrorPolicy, Header, Loss, Message, MessageBuffer, Record,
    Result, Text,
};
use kconv_kafka::{SendRules, TopicWriter};
use pollster::block_on;

use super::Produce;
use super::refused::{Origin, Refused};
use crate::input::{InputArgs, Reader, reading_avro_files};
use crate::kafka;
use crate::output::Output;
use crate::plain_json::Route;
use crate::report::Failure;
use crate::run::{OutputArgs, Run, Step};

struct Producing {
    decoder: Decoder,
    encoder: Encoder,
    /// `None` in a dry run.
    writer: Option<TopicWriter<Origin>>,
    refused: Arc<Mutex<Refused>>,
    keeps_inputs: bool,
    /// How many messages were read.
    count: u64,
    topic: Option<Text>,
    partition: Option<i32>,
    keeps_partitions: bool,
    headers: Vec<Header>,
    records: Vec<Record>,
    messages: MessageBuffer,
}

impl Produce {
    pub(crate) fn run(mut self) -> Result<(), Failure> {
        self.from.expand_parquet(&mut self.input_format);
        let (client, plugins) = (self.client.params()?, reading_avro_files()?);
        let (from, to) = (self.from.read(&self.shared)?, self.to.read(&self.shared)?);
        let (from, to) = (
            kafka::file_side_params(
                &client,
                &self.shared,
                from.params_paired_with(&to, &plugins),
                from.passes_keys_to(&to),
            ),
            kafka::topic_side_params(
                &client,
                &self.shared,
                to.params_paired_with(&from, &plugins),
            )?,
        );
        let halves = self.plain_json.halves(&Route {
            from: &from,
            to: &to,
            plugins: &plugins,
            topic: self.topic.as_deref().unwrap_or_default(),
            avro_file: None,
        })?;
        let input = InputArgs {
            files: self.files,
            input_format: self.input_format,
            topic: self.topic.clone().unwrap_or_default(),
        };
        if let Some(path) = &self.dead_letters {
            crate::overlap::check_settings(path, &[&client])?;
        }
        let mut outputs = OutputArgs {
            output: None,
            dead_letters: self.dead_letters.clone(),
        }
        .open(self.to.dry_run)?;
        outputs.results = Output::nowhere();
        let policy = ErrorPolicy::new(&from)?.or(&ErrorPolicy::new(&to)?);
        // A refused batch holds many messages, so it cannot be skipped as one bad record.
        let goes_on = policy.skips_bad_records() && !halves.encoder.is_batching();
        let rules = SendRules::default()
            .with_refused_skipped(goes_on)
            .with_allowed_loss(Loss::allowed(&to)?);
        let writer = (!self.to.dry_run)
            .then(|| TopicWriter::with_rules(&client, rules))
            .transpose()?;
        let keeps_inputs = self.dead_letters.is_some();
        // The run takes the step, so the refusals are shared in order to be read afterwards.
        let refused = Arc::new(Mutex::new(Refused::new(
            policy,
            outputs.dead_letters.clone(),
        )));
        let options = ReadOptions::new(&from, &plugins)?;
        let options = self
            .key_delimiter
            .into_iter()
            .fold(options, ReadOptions::with_key_delimiter);
        let mut reader = Reader::open(&input, options)?;
        let (decoder, encoder) = (halves.decoder(&mut reader)?, halves.encoder);
        let outcome =
            Run::new(reader, outputs, Framing::Lines, &[&from, &to])?.sequential(Producing {
                decoder,
                encoder,
                writer,
                refused: Arc::clone(&refused),
                keeps_inputs,
                count: 0,
                topic: self.topic.map(Text::from),
                partition: self.partition,
                keeps_partitions: !self.repartition,
                headers: self.headers,
                records: Vec::new(),
                messages: MessageBuffer::new(),
            });
        // A refusal comes first, since the run's own error then only stands in for it.
        lock(&refused).finish().and(outcome)
    }
}

impl Producing {
    fn send(&mut self, origin: &Origin, out: &mut FrameWriter) -> Result<()> {
        let sent = self.messages.drain().try_for_each(|mut message| {
            message.partition = self
                .partition
                .or(message.partition.filter(|_| self.keeps_partitions));
            message.headers.extend_from_slice(&self.headers);
            let send = |writer: &TopicWriter<_>| writer.send_from(&message, origin.clone());
            self.writer.as_ref().map_or(Ok(()), send)?;
            // The output goes nowhere, and only counts.
            out.push(&Message::new(""))
        });
        self.handle_refusals()?;
        sent.map_err(|error: Error| match (origin, error.kind()) {
            // A data error could be skipped, which would drop the whole batch for one message.
            (Origin::Batch, ErrorKind::Data) => error.with_kind(ErrorKind::Config),
            _ => error,
        })
    }

    fn handle_refusals(&self) -> Result<()> {
        let mut refusals = self.writer.iter().flat_map(TopicWriter::take_refusals);
        refusals.try_for_each(|refusal| lock(&self.refused).add(refusal))
    }
}

impl Step for Producing {
    fn process(&mut self, message: &Message<'_>, out: &mut FrameWriter) -> Result<()> {
        if message.topic.is_empty() && self.topic.is_none() {
            return Err(Error::config("this input names no topic").with_help("give -t NAME"));
        }
        self.count += 1;
        block_on(self.decoder.decode(message, &mut self.records))?;
        let records = self.records.drain(..).map(|mut record| {
            record.topic = self.topic.clone().unwrap_or(record.topic);
            record
        });
        block_on(self.encoder.encode_all(records, &mut self.messages))?;
        let origin = match self.encoder.is_batching() {
            true => Origin::Batch,
            false => Origin::Input(
                self.count,
                self.keeps_inputs
                    .then(|| message.clone().into_owned().into()),
            ),
        };
        self.send(&origin, out)
    }

    fn flush(&mut self, out: &mut FrameWriter) -> Result<()> {
        self.encoder.flush(&mut self.messages);
        self.send(&Origin::Batch, out)?;
        let settled = self.writer.as_ref().map_or(Ok(()), TopicWriter::flush);
        // Refusals are taken after the flush, when the broker has answered for every message.
        self.handle_refusals().and(settled)
    }
}

fn lock(refused: &Mutex<Refused>) -> MutexGuard<'_, Refused> {
    refused.lock().unwrap_or_else(PoisonError::into_inner)
}
