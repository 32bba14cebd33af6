//! A source's end of a task.

use std::collections::HashMap;

use kconv::{Error, Record, Result, async_trait};

use crate::Position;

/// The offset of each source partition.
pub type SourceOffsets = HashMap<Position, Position>;

/// Reads records from another system. It resumes from [`TaskContext::offsets`](crate::TaskContext::offsets).
#[async_trait]
pub trait SourceTask: Send {
    /// The next records. It may wait for some, and is cancelled only when the task stops.
    async fn poll(&mut self) -> Result<Vec<SourceRecord>>;

    /// Says that these offsets are stored, so the source may forget all up to them.
    ///
    /// It is called between polls: a task that needs it returns from an idle poll now and then.
    async fn committed(&mut self, _offsets: &SourceOffsets) -> Result<()> {
        Ok(())
    }

    /// The last call, also after a failure.
    async fn stop(&mut self) -> Result<()> {
        Ok(())
    }
}

/// A record, and the place in its source from which to go on after it.
///
/// ```
/// use kconv::{Data, Record};
/// use kconv_worker::{Position, SourceRecord};
///
/// let table = Position::new().with_text("table", "orders");
/// let record = Record::new("orders").with_value(Data::schemaless("paid"));
/// let record = SourceRecord::new(record).at(&table, Position::new().with_integer("id", 17));
/// assert_eq!(record.offset().unwrap().integer("id"), Some(17));
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SourceRecord {
    /// What goes to the transforms and converters.
    pub record: Record,
    /// The source partition and offset.
    pub(crate) position: Option<(Position, Position)>,
    /// Why the source itself found the record bad.
    pub rejection: Option<Error>,
}

impl SourceRecord {
    /// A record that moves no offset.
    pub fn new(record: Record) -> Self {
        Self {
            record,
            position: None,
            rejection: None,
        }
    }

    /// Sets the source partition and offset. The offset is stored once Kafka has acknowledged this
    /// record and all before it.
    #[must_use]
    pub fn at(self, partition: &Position, offset: Position) -> Self {
        Self {
            position: Some((partition.clone(), offset)),
            ..self
        }
    }

    /// The source partition, if the record moves an offset.
    pub fn partition(&self) -> Option<&Position> {
        self.position.as_ref().map(|(partition, _)| partition)
    }

    /// The offset within that partition.
    pub fn offset(&self) -> Option<&Position> {
        self.position.as_ref().map(|(_, offset)| offset)
    }

    /// Marks the record as bad. With a data error it becomes a dead letter, and `errors.tolerance`
    /// says whether the task goes on.
    #[must_use]
    pub fn rejected(self, error: Error) -> Self {
        Self {
            rejection: Some(error),
            ..self
        }
    }
}
