//! `kconv convert`.

use kconv::framing::{FrameWriter, Framing, ReadOptions};
use kconv::{Blocking, Format, Message, MessageBuffer, Params, Pipeline, Plugins, Result, Side};

use crate::input::{InputArgs, Reader, reading_avro_files};
use crate::output::{self, TombstoneArgs};
use crate::parquet::{ParquetArgs, ToParquet};
use crate::plain_json::{PlainJsonArgs, Route};
use crate::report::Failure;
use crate::run::{OutputArgs, Run, Step};
use crate::sides::{FromArgs, SharedArgs, ToArgs};

const EXAMPLES: &str = "\
Examples:
  Debezium's JSON to Avro, with the schemas in the folder kconv-registry:
    kconv convert orders.jsonl.gz --from json --to avro -o orders.avro.jsonl
  Avro from a topic, for people:
    kcat -C -b localhost -t orders -e -f '%R%s' |
      kconv convert --from avro --registry http://localhost:8081 --topic orders --to readable
  Plain JSON to Avro:
    kconv convert events.jsonl --infer-schema --to avro --topic events -o events.avro.jsonl
  Debezium's JSON to Parquet, and back:
    kconv convert orders.jsonl.gz --from json --to parquet --columns key -o orders.parquet
    kconv convert orders.parquet --from parquet --to json
  With a connector's own settings, keeping what fails:
    kconv convert dump.jsonl --from sink.properties --from-set errors.tolerance=all \\
      --to plain-json --dead-letters failed.jsonl";

/// Decodes messages, transforms them, and encodes them again
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("from", |from| from.required(false).required_unless_present_any(["schema", "infer_schema"])))]
pub(crate) struct Convert {
    #[command(flatten)]
    from: FromArgs,
    #[command(flatten)]
    to: ToArgs,
    #[command(flatten)]
    shared: SharedArgs,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    output: OutputArgs,
    /// How messages follow one another in the output [default: one that loses nothing]
    #[arg(long, value_name = "FRAMING", value_parser = crate::choices::framing())]
    output_format: Option<Framing>,
    #[command(flatten)]
    parquet: ParquetArgs,
    #[command(flatten)]
    tombstones: TombstoneArgs,
    #[command(flatten)]
    plain_json: PlainJsonArgs,
}

struct Converting {
    pipeline: Blocking<Pipeline>,
    messages: MessageBuffer,
}

impl Convert {
    pub(crate) fn run(mut self) -> Result<(), Failure> {
        self.from.expand_parquet(&mut self.input.input_format);
        self.to.expand_parquet(&mut self.output_format)?;
        self.tombstones.check(self.output_format)?;
        let mut plugins = reading_avro_files()?;
        let (from, to) = (self.from.read(&self.shared)?, self.to.read(&self.shared)?);
        let (from, to) = (
            from.params_paired_with(&to, &plugins),
            to.params_paired_with(&from, &plugins),
        );
        // This changes the plugins, so it must come before the pipeline is built.
        let avro_file = output::avro_file(self.output_format, self.tombstones, &to, &mut plugins)?;
        let parquet_file = self.parquet.file(self.output_format, &to)?;
        let halves = self.plain_json.halves(&Route {
            from: &from,
            to: &to,
            plugins: &plugins,
            topic: &self.input.topic,
            avro_file: avro_file.as_ref(),
        })?;
        let mut outputs = self.output.open(self.to.dry_run)?;
        outputs.results.avro_file = avro_file;
        let mut reader = Reader::open(&self.input, ReadOptions::new(&from, &plugins)?)?;
        let decoder = halves.decoder(&mut reader)?;
        if let Some(file) = parquet_file {
            outputs.results.parquet_file = Some(file.clone());
            let run = Run::new(reader, outputs, Framing::Parquet, &[&from, &to])?;
            return run.sequential(ToParquet::new(decoder, file, self.tombstones));
        }
        let mut pipeline = Pipeline::from_halves(decoder, halves.encoder);
        let framing = match self.output_format {
            Some(framing) => framing,
            None => lossless(&mut reader, [&from, &to], &plugins)?,
        };

        let run = Run::new(reader, outputs, framing, &[&from, &to])?;
        // A batch spans chunks, so one thread must see them all.
        if pipeline.encoder_mut().is_batching() {
            return run.sequential(Converting {
                pipeline: Blocking::new(pipeline),
                messages: MessageBuffer::new(),
            });
        }
        run.parallel(|turn| {
            let mut pipeline = pipeline.clone();
            pipeline.encoder_mut().set_turn(turn);
            Converting {
                pipeline: Blocking::new(pipeline),
                messages: MessageBuffer::new(),
            }
        })
    }
}

impl Step for Converting {
    fn process(&mut self, message: &Message<'_>, out: &mut FrameWriter) -> Result<()> {
        self.pipeline.convert(message, &mut self.messages)?;
        out.push_all(&mut self.messages)
    }

    fn flush(&mut self, out: &mut FrameWriter) -> Result<()> {
        self.pipeline.flush(&mut self.messages);
        out.push_all(&mut self.messages)
    }
}

/// The framing that loses nothing: lines if there are only values and they are text. With
/// transforms it is `messages`, since one might add a key or a header.
fn lossless(reader: &mut Reader, [from, to]: [&Params; 2], plugins: &Plugins) -> Result<Framing> {
    let has_transforms = [from, to]
        .iter()
        .any(|side| side.get("transforms").is_some());
    let suits_lines: fn(&Framing) -> bool = match plugins.format(Side::Value, to) {
        _ if has_transforms => return Ok(Framing::Messages),
        Some(Format::Json | Format::PlainJson | Format::Readable) => |it| *it != Framing::Messages,
        // Text that did not come from a line may hold a line end.
        Some(Format::String) => |it| *it == Framing::Lines,
        _ => return Ok(Framing::Messages),
    };
    if !reader.framings()?.iter().all(suits_lines) {
        return Ok(Framing::Messages);
    }
    // A later pipe could not be looked at, and may still turn out to have keys.
    reader.refuse_messages();
    Ok(Framing::Lines)
}
