//! A source's end of a task.

use std::collections::HashMap;

use kconv::{Error, Message, MessageBuffer, Record, Result, Text, async_trait};

use crate::Position;

/// The offset of each source partition.
pub type SourceOffsets = HashMap<Position, Position>;

/// Reads records from another system. It resumes from
/// [`TaskContext::offsets`](crate::TaskContext::offsets).
#[async_trait]
pub trait SourceTask: Send {
    /// The next records. It may wait for some, and is cancelled only when the
    /// task stops.
    async fn poll(&mut self) -> Result<Vec<SourceRecord>>;

    /// Takes the place of [`poll`](Self::poll) in a task that also sends
    /// [bytes as they are](SourceBatch::push_message). By default it calls `poll`.
    ///
    /// What it has pushed before an outage is sent.
    async fn poll_into(&mut self, batch: &mut SourceBatch) -> Result<()> {
        batch.append(self.poll().await?);
        Ok(())
    }

    /// Whether [`delivered`](Self::delivered) is to be called, which costs some
    /// time for each record. It is asked once, at the start.
    fn wants_deliveries(&self) -> bool {
        false
    }

    /// Says where Kafka has put records, in the order of each topic partition.
    ///
    /// It is called between polls, if the task [wants](Self::wants_deliveries)
    /// that, and before [`committed`](Self::committed) tells of their offsets.
    /// A record that was dropped or became a dead letter has no delivery. Under
    /// exactly-once it tells only of records whose transaction is committed.
    async fn delivered(&mut self, _deliveries: &[Delivery]) -> Result<()> {
        Ok(())
    }

    /// Says that these offsets are stored, so the source may forget all up to them.
    ///
    /// It is called between polls. To hear of them at once, use
    /// [`TaskContext::stored_offsets`](crate::TaskContext::stored_offsets).
    async fn committed(&mut self, _offsets: &SourceOffsets) -> Result<()> {
        Ok(())
    }

    /// Whether the task has given its last record, as after a snapshot with no
    /// stream behind it. It is asked between polls.
    ///
    /// A capture then ends. A worker goes on polling, as Java's does.
    fn is_finished(&self) -> bool {
        false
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
/// use kconv_connector::{Position, SourceRecord};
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
    pub(crate) content: Content,
    pub(crate) ends_transaction: bool,
}

/// What is sent for a [`SourceRecord`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Content {
    Record,
    /// The next of its batch's messages.
    Message,
    Nothing,
}

/// What one call of [`SourceTask::poll_into`] gives, in order.
///
/// ```
/// use kconv::Message;
/// use kconv_connector::{Position, SourceBatch};
///
/// let (mut batch, bytes) = (SourceBatch::new(), [0xca, 0xfe]);
/// let partition = Position::new().with_text("topic", "orders");
/// let message = Message::new("A.orders").with_value(&bytes);
/// batch.push_message(&message, &partition, Position::new().with_integer("offset", 41));
/// assert_eq!(batch.len(), 1);
/// ```
#[derive(Debug, Default)]
pub struct SourceBatch {
    pub(crate) records: Vec<SourceRecord>,
    /// One for each record whose content is a message.
    pub(crate) messages: MessageBuffer,
}

/// Where Kafka has put a source's record. See [`SourceTask::delivered`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Delivery {
    /// The record's source partition and offset. It is `None` for a record
    /// without them, and for a message that holds several records.
    pub source: Option<(Position, Position)>,
    /// The topic, after the transforms.
    pub topic: Text,
    /// The partition in that topic.
    pub partition: i32,
    /// The offset in that partition. There is none under `acks=0`, and there
    /// may be none if the producer had to send the record twice.
    pub offset: Option<i64>,
}

impl SourceRecord {
    /// A record that moves no offset.
    pub fn new(record: Record) -> Self {
        Self {
            record,
            position: None,
            rejection: None,
            content: Content::Record,
            ends_transaction: false,
        }
    }

    /// Moves an offset and sends nothing. The offset is stored once Kafka has
    /// acknowledged all the records before it.
    pub fn offset_only(partition: &Position, offset: Position) -> Self {
        Self {
            content: Content::Nothing,
            ..Self::new(Record::default()).at(partition, offset)
        }
    }

    /// Sets the source partition and offset. The offset is stored once Kafka
    /// has acknowledged this record and all before it.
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

    /// Marks the record as bad. With a data error it becomes a dead letter, and
    /// `errors.tolerance` says whether the task goes on.
    #[must_use]
    pub fn rejected(self, error: Error) -> Self {
        Self {
            rejection: Some(error),
            ..self
        }
    }

    /// Marks the record as the last of a transaction.
    ///
    /// Under exactly-once a Kafka transaction may be committed behind it, even
    /// if it has no offset. With `transaction.boundary=connector` one is
    /// committed there, and nowhere else.
    ///
    /// Otherwise consumers see each record as it is written. Offsets are stored
    /// as soon as Kafka has acknowledged this one, and may be in between too.
    #[must_use]
    pub fn ending_transaction(self) -> Self {
        Self {
            ends_transaction: true,
            ..self
        }
    }
}

impl SourceBatch {
    /// An empty batch.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a record.
    pub fn push(&mut self, record: SourceRecord) {
        self.records.push(record);
    }

    /// Adds a message that passes no converter, with its source partition and
    /// offset. Its key and value are copied into a buffer that is used again.
    ///
    /// If the connector has transforms, they get it as a record whose key,
    /// value and headers are bytes, and must leave them so.
    pub fn push_message(&mut self, message: &Message<'_>, partition: &Position, offset: Position) {
        self.messages.push(message);
        self.records.push(SourceRecord {
            content: Content::Message,
            ..SourceRecord::offset_only(partition, offset)
        });
    }

    /// How many records and messages it holds.
    pub fn len(&self) -> usize {
        self.records.len()
    }

    /// Whether it holds none.
    pub fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    /// How many of them are more than an offset.
    pub(crate) fn count_contents(&self) -> u64 {
        let contents = self.records.iter().map(|it| it.content);
        contents.filter(|it| *it != Content::Nothing).count() as u64
    }

    fn append(&mut self, mut records: Vec<SourceRecord>) {
        // Records are large, so taking the vector is cheaper than moving them.
        match self.records.is_empty() {
            true => self.records = records,
            false => self.records.append(&mut records),
        }
    }
}
