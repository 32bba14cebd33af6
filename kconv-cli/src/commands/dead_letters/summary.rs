//! `kconv dead-letters summary`.

use std::fmt::Display;
use std::path::PathBuf;

use clap::ArgGroup;
use indicatif::HumanCount;
use kconv::dead_letters::{Group, Letter, Summary};
use kconv::framing::{Framing, ReadOptions};
use kconv::text::Printable;
use kconv::{Error, Message, Result};
use serde_json::json;

use super::{FilterArgs, letters};
use crate::input::{InputArgs, Reader, locate};
use crate::kafka::{ClientArgs, RangeArgs};
use crate::output;
use crate::report::counted;

const EXAMPLES: &str = "\
Examples:
  kconv dead-letters summary -b localhost:9092 -t orders-dead
  kconv dead-letters summary dead.jsonl --json | jq '.groups[0].reason'";

/// Counts a dead-letter topic or file by connector, stage and reason
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(group(ArgGroup::new("cluster").args(["brokers", "client_config", "client_set"]).multiple(true).requires("topic")))]
#[command(mut_group("RangeArgs", |range| range.requires("topic")))]
pub(crate) struct Summarise {
    /// Files of --dead-letters, or dumps of a topic, gzipped or not [default: standard input]
    #[arg(value_name = "FILE", conflicts_with = "topic")]
    files: Vec<PathBuf>,
    /// The dead-letter topics, with commas between them
    #[arg(short, long, value_name = "NAME", value_delimiter = ',')]
    topic: Vec<String>,
    /// Prints one JSON object
    #[arg(short = 'J', long)]
    json: bool,
    #[command(flatten)]
    filter: FilterArgs,
    #[command(flatten)]
    client: ClientArgs,
    #[command(flatten)]
    range: RangeArgs,
}

impl Summarise {
    pub(super) fn run(self) -> Result<()> {
        let (filter, mut summary) = (self.filter.filter(), Summary::new());
        let add = |message: &Message<'_>, place: &dyn Display| {
            let letter = Letter::new(message);
            if filter.matches(&letter) {
                summary.add(&letter, place);
            }
        };
        let unreadable = match self.topic.is_empty() {
            true => self.read_files(add)?,
            false => self.read_topics(add).map(|()| None)?,
        };
        output::print(&if self.json {
            json(&summary)
        } else {
            table(&summary)
        })?;
        if summary.without_headers() > 0 {
            tracing::warn!(
                "{} without error headers\n help: set \
                 `errors.deadletterqueue.context.headers.enable=true` in the connector; until then, \
                 `kconv explain --from CONNECTOR.properties` on the letters says why they fail",
                letters(summary.without_headers())
            );
        }
        unreadable.map_or(Ok(()), Err)
    }

    /// A run that was killed may have left half a line, which must not hide the letters after it.
    /// So the error for such lines is given, and not raised.
    fn read_files(&self, mut add: impl FnMut(&Message<'_>, &dyn Display)) -> Result<Option<Error>> {
        let input = InputArgs {
            files: self.files.clone(),
            input_format: Some(Framing::Messages),
            topic: String::new(),
        };
        let mut reader = Reader::open(&input, ReadOptions::any_format())?;
        let (mut first_error, mut unreadable) = (None, 0);
        while let Some(chunk) = reader.next_chunk()? {
            for frame in chunk.frames() {
                match frame.message() {
                    Ok(message) => add(&message, &frame.place()),
                    Err(error) => {
                        first_error.get_or_insert_with(|| locate(frame, error));
                        unreadable += 1;
                    }
                }
            }
        }
        Ok(first_error.map(|error| {
            error
                .context(format!("{} not counted", counted(unreadable, "line")))
                .with_help(
                    "give a file of --dead-letters, or of `kconv consume --from bytes --to bytes`",
                )
        }))
    }

    #[cfg(feature = "kafka")]
    fn read_topics(&self, mut add: impl FnMut(&Message<'_>, &dyn Display)) -> Result<()> {
        let selection = self.range.select(&self.topic, None)?;
        let selection = selection.with_end(kconv_kafka::End::Initial);
        let reading = self.range.open(&self.client.params()?, selection)?;
        while let Some(batch) = reading.next_batch()? {
            // A header that cannot be read is the record's own, and the others are still there.
            for (message, _) in batch.messages() {
                add(&message, &crate::kafka::place(&message));
            }
        }
        Ok(())
    }

    #[cfg(not(feature = "kafka"))]
    fn read_topics(&self, _: impl FnMut(&Message<'_>, &dyn Display)) -> Result<()> {
        Err(crate::kafka::not_built())
    }
}

fn json(summary: &Summary) -> String {
    let group = |group: Group| {
        json!({
            "count": group.count,
            "connector": group.connector,
            "stage": group.stage,
            "reason": group.reason,
            "first": group.first,
        })
    };
    let document = json!({
        "letters": summary.letters(),
        "groups": Vec::from_iter(summary.groups().into_iter().map(group)),
        "without_headers": summary.without_headers(),
        "ungrouped": summary.ungrouped(),
    });
    format!("{document}\n")
}

fn table(summary: &Summary) -> String {
    let row = |it: Group| {
        let count = HumanCount(it.count).to_string();
        [count, it.connector, it.stage, it.first, it.reason].map(|it| Printable(&it).to_string())
    };
    let mut rows = Vec::from_iter(summary.groups().into_iter().map(row));
    for (count, reason) in [
        (summary.ungrouped(), "(other reasons)"),
        (summary.without_headers(), "(no error headers)"),
    ] {
        let cells = [&*HumanCount(count).to_string(), "-", "-", "-", reason].map(str::to_owned);
        rows.extend((count > 0).then_some(cells));
    }
    if !rows.is_empty() {
        rows.insert(
            0,
            ["COUNT", "CONNECTOR", "STAGE", "FIRST", "REASON"].map(str::to_owned),
        );
    }
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let [a, b, c, d] = [0, 1, 2, 3].map(|column| width(column).unwrap_or_default());
    let lines = rows.iter().map(|[count, connector, stage, first, reason]| {
        format!("{count:>a$}  {connector:b$}  {stage:c$}  {first:d$}  {reason}\n")
    });
    String::from_iter(lines) + &letters(summary.letters()) + "\n"
}
