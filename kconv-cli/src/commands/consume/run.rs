//! From topics to standard output. A group's offsets move only behind what has been written.

use std::path::Path;

use indicatif::HumanCount;
use kconv::framing::{FrameWriter, Framing};
use kconv::internal::PrintConverter;
use kconv::{
    Blocking, Error, ErrorHandler, ErrorPolicy, Format, Message, MessageBuffer, Params, Pipeline,
    Plugins, Result, Side,
};
use kconv_kafka::{End, Start};

use super::Consume;
use super::converters::{Converters, Printer, Treatment};
use crate::kafka::{self, Reading, bad_messages};
use crate::output::{self, DeadLetters, Output, Pipe};
use crate::overlap;
use crate::parquet::ToParquet;
use crate::report::{self, Failure};
use crate::run::Step;
use crate::sides::SideSpec;

/// A tiny message may become a large one, so a batch is written in parts of about this size.
const MOST_PENDING: usize = 4 << 20;

struct Consuming {
    pipeline: Blocking<Pipeline>,
    /// It takes the place of the pipeline.
    to_parquet: Option<ToParquet>,
    errors: ErrorHandler,
    messages: MessageBuffer,
    frames: FrameWriter,
    dead_letters: Option<DeadLetters>,
}

impl Consume {
    pub(crate) fn run(mut self) -> Result<(), Failure> {
        // `-J`, `-K` and `-f` choose a framing too, which `--to parquet` must not override.
        if !self.whole_messages && self.key_delimiter.is_none() && self.template.is_none() {
            self.to.expand_parquet(&mut self.output_format)?;
        }
        let (client, mut plugins) = (self.client.params()?, crate::catalog::plugins());
        let to = self.to.read(&self.shared)?;
        let from = self.from.read_or(stand_in(&to, &plugins), &self.shared)?;
        let [keys, values] = self.treatments(&from, &to, &plugins);
        let (from, to) = (
            kafka::topic_side_params(
                &client,
                &self.shared,
                from.params_paired_with(&to, &plugins),
            )?,
            kafka::with_registry_of(
                &client,
                &self.shared,
                to.params_paired_with(&from, &plugins),
            ),
        );
        let framing = self.framing(&to, &plugins);
        self.tombstones.check(Some(framing))?;
        let mut output = self.output(framing)?;
        output.avro_file = output::avro_file(Some(framing), self.tombstones, &to, &mut plugins)?;
        output.parquet_file = self.parquet.file(Some(framing), &to)?;
        let converters = Converters {
            from: &from,
            to: &to,
            plugins: &plugins,
            keys,
            values,
        };
        let to_parquet = (output.parquet_file.clone()).map(|file| {
            converters
                .decoder()
                .map(|decoder| ToParquet::new(decoder, file, self.tombstones))
        });
        let dead_letters = self.dead_letters.as_deref().filter(|_| !self.to.dry_run);
        for written in dead_letters.into_iter().chain([Path::new("-")]) {
            overlap::check_settings(written, &[&client, &from, &to])?;
        }
        let mut consuming = Consuming {
            pipeline: Blocking::new(converters.pipeline()?),
            to_parquet: to_parquet.transpose()?,
            errors: ErrorHandler::new(ErrorPolicy::new(&from)?.or(&ErrorPolicy::new(&to)?)),
            messages: MessageBuffer::new(),
            frames: self.frames(framing, values),
            // A group's next run does not see these messages again, so it must not replace the file.
            dead_letters: dead_letters.map(DeadLetters::open_to_append).transpose()?,
        };
        // A dry run starts at the group's offsets, but must neither join it nor move them.
        let group = self.group.map(if self.to.dry_run {
            Start::OffsetsOf
        } else {
            Start::Join
        });
        let end = if self.exit { End::CaughtUp } else { End::Never };
        let selection = self.range.select(&self.topic, group)?.with_end(end);
        let reading = self.range.open(&client, selection)?;
        let outcome = consuming.work(&reading, &mut output);
        if consuming.errors.skipped() > 0 {
            report::say(format_args!(
                "{} skipped",
                HumanCount(consuming.errors.skipped())
            ));
        }
        outcome?;
        Ok(output.finish()?)
    }

    /// What becomes of the keys and of the values. With `--from` and none of `-J` and `-f`, the
    /// settings alone decide.
    fn treatments(&self, from: &SideSpec, to: &SideSpec, plugins: &Plugins) -> [Treatment; 2] {
        let is_found = self.from.from.is_none() && !from.names("value.converter");
        let is_readable = plugins.format(Side::Value, &to.params()) == Some(Format::Readable)
            && !to.names("key.converter");
        let (json, text): (Printer, Printer) = (PrintConverter::json, PrintConverter::text);
        let (key_printer, printer) = match &self.template {
            _ if !is_readable => (None, None),
            Some(template) => (template.has_key().then_some(text), Some(text)),
            None if self.whole_messages => (Some(json), Some(json)),
            None if is_found => (self.key_delimiter.is_some().then_some(text), Some(json)),
            None => (None, None),
        };
        let keys = Treatment {
            // Keys that are not printed are not read, and so cannot fail.
            is_found: key_printer.is_some() && !from.names("key.converter"),
            printer: key_printer,
        };
        [keys, Treatment { is_found, printer }]
    }

    fn frames(&self, framing: Framing, values: Treatment) -> FrameWriter {
        match (&self.template, &self.key_delimiter) {
            (Some(template), _) => FrameWriter::from_template(template.clone()),
            (_, Some(delimiter)) => output::frames(framing).with_key_delimiter(delimiter),
            _ if self.whole_messages && values.printer.is_some() => FrameWriter::nested_json(),
            _ => output::frames(framing),
        }
    }

    fn framing(&self, to: &Params, plugins: &Plugins) -> Framing {
        let is_text = matches!(
            plugins.format(Side::Value, to),
            Some(Format::Json | Format::PlainJson | Format::Readable | Format::String)
        );
        let is_lines = self.key_delimiter.is_some() || is_text && !self.whole_messages;
        self.output_format.unwrap_or(if is_lines {
            Framing::Lines
        } else {
            Framing::Messages
        })
    }

    fn output(&self, framing: Framing) -> Result<Output> {
        let output = if self.to.dry_run {
            Output::nowhere()
        } else {
            Output::stdout()
        };
        if output.is_terminal() && !framing.is_text() {
            return Err(
                Error::config("this output is binary, and would go to the terminal")
                    .with_help("send it to a file with `> FILE`"),
            );
        }
        let file = match framing {
            Framing::AvroFile => "an Avro file",
            Framing::Parquet => "a Parquet file",
            _ => return Ok(output),
        };
        if self.group.is_some() || !self.exit && !self.range.has_end() {
            return Err(
                Error::config(format!("{file} is whole only once the run has ended"))
                    .with_help("use --exit or --count, and no --group"),
            );
        }
        Ok(output)
    }
}

/// The format whose settings the reading side has if `--from` is not given. One with a registry
/// keeps the keys' schema ids from passing into another registry.
fn stand_in(to: &SideSpec, plugins: &Plugins) -> Format {
    match crate::sides::has_registry(Side::Value, &to.params(), plugins) {
        true => Format::Avro,
        false => Format::Bytes,
    }
}

impl Consuming {
    fn work(&mut self, reading: &Reading, output: &mut Output) -> Result<(), Failure> {
        while let Some(batch) = reading.next_batch()? {
            let (mut count, mut outcome) = (0, Ok(()));
            for (message, readable) in batch.messages() {
                let converted = readable.and_then(|()| self.convert(&message));
                outcome = converted.or_else(|error| self.reject(error, &message));
                if outcome.is_err() {
                    break;
                }
                count += 1;
                if self.frames.bytes().len() > MOST_PENDING && self.write(output)? == Pipe::Closed {
                    return Ok(());
                }
            }
            // Open batches are written before the commit, which would otherwise run ahead of the
            // output.
            self.pipeline.flush(&mut self.messages);
            self.frames.push_all(&mut self.messages)?;
            // Nothing of this batch is committed if the output is closed, so the next run reads it
            // again.
            if self.write(output)? == Pipe::Closed {
                return Ok(());
            }
            // Only the messages before one that ends the run count as read.
            reading.reader.commit(&batch, count)?;
            outcome?;
        }
        Ok(())
    }

    fn convert(&mut self, message: &Message<'_>) -> Result<()> {
        if let Some(to_parquet) = &mut self.to_parquet {
            return to_parquet.process(message, &mut self.frames);
        }
        self.pipeline.convert(message, &mut self.messages)?;
        self.frames
            .push_all(&mut self.messages)
            .map_err(|error| error.context(kafka::place(message).to_string()))
    }

    fn write(&mut self, output: &mut Output) -> Result<Pipe> {
        let pipe = output.write_frames(&self.frames)?;
        self.frames.clear();
        Ok(pipe)
    }

    fn reject(&mut self, error: Error, message: &Message<'_>) -> Result<(), Failure> {
        let letters = self.dead_letters.as_ref();
        bad_messages::reject(&self.errors, error, message, letters, "bad messages")
    }
}
