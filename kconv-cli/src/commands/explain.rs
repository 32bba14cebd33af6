//! `kconv explain`.

use clap::ArgGroup;
use kconv::framing::ReadOptions;
use kconv::{Params, Result, Side};

use crate::explain::Explainer;
use crate::input::{InputArgs, Reader};
use crate::kafka::{ClientArgs, RangeArgs};
use crate::sides::{FromArgs, SharedArgs, named_registry_client};

const EXAMPLES: &str = "\
Examples:
  What is in this dump, and how is it read?
    kconv explain dump.jsonl --registry http://localhost:8081
  On which messages does a sink's configuration fail, and why?
    kconv explain dump.jsonl --from sink.properties
  What is a sink stuck on? Its group is neither joined nor changed:
    kconv explain -b localhost:9092 -t orders -G connect-orders-sink --from sink.properties";

/// Says what some messages are, and which settings read them
///
/// For each distinct shape: the format, the schema's id, subject and version, whether it is a
/// Debezium event, a sample, and the settings. With --from it also lists the messages that those
/// settings fail on, and then exits with 1.
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("from", |from| from.required(false)))]
#[command(mut_arg("topic", |topic| topic.short('t').help("The topic to read, or that of messages whose framing has none")))]
#[command(mut_arg("count", |count| count.help("Stops after this many messages of a topic [default: 10000]")))]
#[command(group(ArgGroup::new("cluster").args(["brokers", "client_config", "client_set"]).multiple(true).conflicts_with_all(["files", "input_format"])))]
#[command(mut_group("RangeArgs", |range| range.requires("cluster")))]
pub(crate) struct Explain {
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    from: FromArgs,
    #[command(flatten)]
    shared: SharedArgs,
    #[command(flatten)]
    client: ClientArgs,
    #[command(flatten)]
    range: RangeArgs,
    /// Starts where this group stands, without joining it or committing
    #[arg(
        short = 'G',
        long,
        value_name = "NAME",
        conflicts_with = "offset",
        requires = "cluster"
    )]
    group: Option<String>,
}

impl Explain {
    pub(crate) fn run(self) -> Result<()> {
        let params = self.from.read(&self.shared)?.params_for_values();
        if self.client.is_given() {
            return self.explain_topic(params);
        }
        // Only files may have the ids of the default folder without its being named.
        let params = match named_registry_client(Side::Value, &params)? {
            Some(_) => params,
            None => self.shared.registry_params().over(&params),
        };
        let mut explainer = Explainer::new(&params, self.from.from.is_some())?;
        let mut reader = Reader::open(&self.input, ReadOptions::any_format())?;
        reader.visit(|message, place| explainer.add(message, place))?;
        explainer.finish()
    }

    #[cfg(feature = "kafka")]
    fn explain_topic(mut self, params: Params) -> Result<()> {
        use crate::kafka::{place, topic_side_params};

        let client = self.client.params()?;
        let mut explainer = Explainer::new(
            &topic_side_params(&client, &self.shared, params)?,
            self.from.from.is_some(),
        )?;
        self.range.count.get_or_insert(10_000);
        let group = self.group.map(kconv_kafka::Start::OffsetsOf);
        let selection = self.range.select(&[self.input.topic], group)?;
        let reading = self.range.open(&client, selection)?;
        while let Some(batch) = reading.next_batch()? {
            for (message, readable) in batch.messages() {
                readable.unwrap_or_else(|error| tracing::warn!("{error}"));
                explainer.add(&message, &place(&message))?;
            }
        }
        explainer.finish()
    }

    #[cfg(not(feature = "kafka"))]
    fn explain_topic(self, _: Params) -> Result<()> {
        Err(crate::kafka::not_built())
    }
}
