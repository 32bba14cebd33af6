//! Reading as much of a topic as the arguments ask for.

use kconv::text::Quoted;
use kconv::{Error, Params, Result};
use kconv_kafka::{Batch, Start, TopicReader};

use super::RangeArgs;

const BATCH_SIZE: usize = 2000;

pub(crate) struct Reading {
    pub(crate) reader: TopicReader,
    /// How many more messages are wanted.
    left: std::cell::Cell<usize>,
    stops_at_end: bool,
}

impl RangeArgs {
    /// `group` takes the place of `--offset`.
    pub(crate) fn open(
        &self,
        client: &Params,
        topic: &str,
        group: Option<Start>,
        stops_at_end: bool,
    ) -> Result<Reading> {
        let start = group.map_or_else(|| parse_start(self.offset.as_deref()), Ok)?;
        let reader = TopicReader::open(client, topic, self.partition, &start)?;
        Ok(Reading {
            reader,
            left: self.count.unwrap_or(usize::MAX).into(),
            stops_at_end,
        })
    }
}

impl Reading {
    /// A batch may be empty; `None` is the end.
    pub(crate) fn next_batch(&self) -> Result<Option<Batch<'_>>> {
        if self.left.get() == 0 || self.stops_at_end && self.reader.is_at_end() {
            return Ok(None);
        }
        let batch = self.reader.next_batch(self.left.get().min(BATCH_SIZE))?;
        self.left.update(|left| left - batch.messages().len());
        Ok(Some(batch))
    }
}

fn parse_start(offset: Option<&str>) -> Result<Start> {
    let text = offset.unwrap_or("beginning");
    let number = |digits: &str| {
        digits
            .parse()
            .ok()
            // The bound leaves room for librdkafka, which stores a tail's count as a negative
            // offset.
            .filter(|number| (0..1 << 62).contains(number))
    };
    let start = match (text, text.strip_prefix("s@"), text.strip_prefix('-')) {
        ("beginning", ..) => Some(Start::Beginning),
        ("end", ..) => Some(Start::End),
        (_, Some(millis), _) => number(millis).map(Start::Time),
        (_, _, Some(count)) => number(count).map(Start::Tail),
        _ => number(text).map(Start::Offset),
    };
    start.ok_or_else(|| {
        Error::config(format!(
            "--offset {} is none of beginning, end, OFFSET, -COUNT and s@MILLISECONDS",
            Quoted(text)
        ))
        .with_help("a group's offsets are read with --group, and a file is written with `> FILE`")
    })
}
