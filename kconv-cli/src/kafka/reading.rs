//! Reading as much of some topics as the arguments ask for.

use jiff::Timestamp;
use kconv::{Params, Result};
use kconv_kafka::{Batch, Selection, Start, TopicReader};

use super::RangeArgs;
use super::offsets::Offsets;

const BATCH_SIZE: usize = 2000;

pub(crate) struct Reading {
    pub(crate) reader: TopicReader,
    /// How many more messages are wanted.
    left: std::cell::Cell<usize>,
}

impl RangeArgs {
    /// `group` takes the place of `--offset`.
    pub(crate) fn select(&self, topics: &[String], group: Option<Start>) -> Result<Selection> {
        let Offsets { start, end_time } = Offsets::parse(&self.offset, Timestamp::now())?;
        Ok(Selection::new(topics)
            .with_partition(self.partition)
            .with_start(group.or(start).unwrap_or(Start::Beginning))
            .with_end_time(end_time))
    }

    pub(crate) fn open(&self, client: &Params, selection: Selection) -> Result<Reading> {
        Ok(Reading {
            reader: TopicReader::open(client, selection)?,
            left: self.count.unwrap_or(usize::MAX).into(),
        })
    }

    /// Whether a run ends even without `--exit`.
    pub(crate) fn has_end(&self) -> bool {
        self.count.is_some() || self.offset.iter().any(|it| it.starts_with("e@"))
    }
}

impl Reading {
    /// A batch may be empty; `None` is the end.
    pub(crate) fn next_batch(&self) -> Result<Option<Batch<'_>>> {
        if self.left.get() == 0 || self.reader.is_at_end() {
            return Ok(None);
        }
        let batch = self.reader.next_batch(self.left.get().min(BATCH_SIZE))?;
        self.left.update(|left| left - batch.messages().len());
        Ok(Some(batch))
    }
}
