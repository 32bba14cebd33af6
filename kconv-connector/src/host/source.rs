//! The steps of a source task: poll, encode, send, and follow the offsets.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;

use foldhash::HashMap;
use kconv::{
    Encoder, Error, ErrorKind, Format, Limits, Message, MessageBuffer, Params, Plugins, Record,
    Result, Schema, Settings, Side, TaskStage, Text, check_topic_name,
};
use tokio::sync::Mutex;

use super::bad_records::BadRecords;
use super::memory::{MOST_BYTES, size_of_message, size_of_record};
use super::progress::Progress;
use super::{Counts, SourceHost, TaskHandle, raw};
use crate::source::Content;
use crate::{
    Delivery, Position, SourceBatch, SourceConnector, SourceOffsets, SourceRecord, SourceTask,
};

/// Records that transforms drop fill no producer's queue, so their offsets need
/// a bound of their own.
pub(super) const MOST_WAITING: usize = 100_000;

/// A source partition and an offset in it.
type SourcePosition = (Position, Position);

/// Sends one source task's records, and knows which offsets may be stored.
///
/// Its methods run side by side on one thread, so no `RefCell` is borrowed
/// across an `await`.
pub struct SourceDriver<H> {
    pub host: H,
    pub handle: TaskHandle,
    pub(super) bad_records: BadRecords,
    /// Locked for a whole batch, which keeps batches in order.
    writer: Mutex<Writer>,
    pub(super) is_batching: bool,
    /// Writes a bad record into JsonConverter's envelope.
    envelope: Encoder,
    bytes_schema: Schema,
    progress: RefCell<Progress>,
    /// The broker may refuse a message until it has acknowledged it, and the
    /// dead letter needs the original. Each is here with its message's number.
    originals: RefCell<VecDeque<(usize, Original)>>,
    /// What was added to `originals` since Kafka last had all.
    original_bytes: Cell<usize>,
    wants_deliveries: Cell<bool>,
    /// Whether deliveries are collected at a commit, and not before each poll.
    pub(super) is_transactional: bool,
    /// The topic and position of each message whose delivery is awaited.
    pub(super) undelivered: RefCell<HashMap<usize, (Text, Option<SourcePosition>)>>,
    /// Those that the task has not heard of.
    deliveries: RefCell<Vec<Delivery>>,
}

struct Writer {
    encoder: Encoder,
    /// For the task's own messages, if the connector has transforms.
    raw_encoder: Option<Encoder>,
    encoded: MessageBuffer,
    /// The topic of the previous message of this batch.
    topic: String,
}

/// What a dead letter is made from.
#[derive(Clone)]
enum Original {
    Record(Record),
    Message(Message<'static>),
}

/// One call of the task. An outage that follows some records waits for the next
/// poll, so that those are not held back for as long as it lasts.
pub async fn poll(task: &mut dyn SourceTask, batch: &mut SourceBatch) -> Result<()> {
    match task.poll_into(batch).await {
        Err(error) if error.kind() == ErrorKind::Unavailable && !batch.is_empty() => Ok(()),
        polled => polled,
    }
}

impl<H: SourceHost> SourceDriver<H> {
    /// `open_host` is told whether the messages behind one that the broker
    /// refuses are still to be sent.
    pub async fn new(
        settings: &Settings,
        handle: TaskHandle,
        label: &str,
        open_host: impl AsyncFnOnce(bool) -> Result<H>,
    ) -> Result<Self> {
        let (params, plugins) = (
            settings.params(),
            handle.context().connector_context().plugins(),
        );
        let encoder = Encoder::with_plugins(params, plugins)?;
        let bad_records = BadRecords::new(settings, &handle, label)?;
        let (is_batching, has_transforms) = (encoder.is_batching(), encoder.has_transforms());
        let raw_encoder = has_transforms.then(|| raw::encoder(params, plugins));
        Ok(Self {
            // A refused batch ends the task under any tolerance, so nothing
            // behind it may be written.
            host: open_host(bad_records.tolerates(&Error::data("")) && !is_batching).await?,
            bad_records,
            writer: Mutex::new(Writer {
                encoder,
                raw_encoder: raw_encoder.transpose()?,
                encoded: MessageBuffer::new(),
                topic: String::new(),
            }),
            is_batching,
            envelope: envelope(params, plugins)?,
            bytes_schema: raw::schema()?,
            progress: RefCell::default(),
            originals: RefCell::default(),
            original_bytes: Cell::new(0),
            wants_deliveries: Cell::new(false),
            is_transactional: false,
            undelivered: RefCell::default(),
            deliveries: RefCell::default(),
            handle,
        })
    }

    /// Starts the task from the stored offsets.
    pub async fn start(&self, connector: &dyn SourceConnector) -> Result<Box<dyn SourceTask>> {
        let cx = self.handle.context();
        let starting = self.host.retry(async || {
            // Read at each try: the task's predecessor may store more during an
            // outage.
            let offsets = cx.connector_context().read_offsets().await?;
            connector.start(&cx.clone().with_offsets(offsets)).await
        });
        let task = starting.await?;
        if task.wants_deliveries() {
            self.wants_deliveries.set(true);
            self.host.record_deliveries();
        }
        Ok(task)
    }

    /// Encodes and queues what a poll gave, which empties `batch`.
    pub async fn send(&self, batch: &mut SourceBatch) -> Result<()> {
        self.handle.counters().read.add(batch.count_contents());
        (self.send_part(batch.records.drain(..), &mut batch.messages.drain())).await
    }

    /// Sends consecutive records of a batch, whose messages are the next ones.
    pub(super) async fn send_part<'a>(
        &self,
        records: impl Iterator<Item = SourceRecord>,
        messages: &mut impl Iterator<Item = Message<'a>>,
    ) -> Result<()> {
        let writer = &mut *self.writer.lock().await;
        // So each batch notes its topics again, which a user may have reset.
        writer.topic.clear();
        // The message of a record that joins one of the encoder's batches is
        // sent only when that closes, so until then its offset is held here.
        let mut held = Vec::new();
        for item in records {
            let SourceRecord {
                record,
                position,
                rejection,
                content,
                ends_transaction,
            } = item;
            let at = position.as_ref();
            match (rejection, content) {
                (Some(error), _) => {
                    let original = Some(Original::Record(record));
                    Box::pin(self.reject(error, original, at, TaskStage::Poll)).await?;
                }
                (None, Content::Record) => self.send_record(writer, record, at).await?,
                (None, Content::Message) => {
                    let message = messages.next().unwrap_or_default();
                    // Earlier records must not be overtaken.
                    self.close_batches(writer, &mut held).await?;
                    self.send_raw(writer, message, at).await?;
                }
                (None, Content::Nothing) => {}
            }
            // Only now, so that the offset waits for this record's own message
            // or dead letter. A record that ends the task never gets here.
            match position {
                Some(position) if self.is_batching => held.push(position),
                Some(position) => self.wait_for(position),
                None => {}
            }
            if ends_transaction {
                self.close_batches(writer, &mut held).await?;
                self.progress.borrow_mut().end_transaction(self.host.sent());
                self.handle.commit_may_be_due().notify_one();
            }
        }
        self.close_batches(writer, &mut held).await?;
        self.advance();
        if self.progress.borrow().waiting() > MOST_WAITING {
            self.flush().await?;
        }
        Ok(())
    }

    /// Waits until Kafka has acknowledged or refused all messages and dead letters.
    pub async fn flush(&self) -> Result<()> {
        let messages = self.host.flush().await;
        messages.and(self.host.flush_dead_letters().await)
    }

    /// Makes dead letters of what the broker has refused, or fails.
    pub async fn reject_refused(&self) -> Result<()> {
        let mut numbers = Vec::new();
        for (number, error) in self.host.take_refusals() {
            let position = self.progress.borrow().position_of_message(number);
            if self.is_batching {
                // The message holds other records, which would be lost with it.
                return Err(placed(error, position.as_ref()));
            }
            self.undelivered.borrow_mut().remove(&number);
            let original = self.original_of(number);
            self.reject(error, original, position.as_ref(), TaskStage::Produce)
                .await?;
            numbers.push(number);
        }
        // Later offsets were noted before these letters were sent, and so do
        // not wait for them. The refused messages hold them back until now.
        self.host.flush_dead_letters().await?;
        numbers.into_iter().for_each(|it| self.host.pass(it));
        Ok(())
    }

    /// Whether the task has asked for a commit, or Kafka has acknowledged the
    /// end of a transaction.
    pub fn is_commit_due(&self) -> bool {
        self.advance();
        self.handle.take_commit_request() || self.progress.borrow().has_transaction_ended
    }

    /// What Kafka must have acknowledged for the next transaction to have ended.
    pub fn next_transaction_end(&self) -> Option<Counts> {
        self.progress.borrow().next_transaction_end()
    }

    /// The offsets that are not stored, though Kafka has acknowledged their
    /// records and all before them.
    pub fn offsets_to_store(&self) -> SourceOffsets {
        self.advance();
        let progress = &mut *self.progress.borrow_mut();
        progress.has_transaction_ended = false;
        progress.unstored.clone()
    }

    pub fn mark_stored(&self, offsets: SourceOffsets) {
        self.handle.publish_stored(offsets.clone());
        self.progress.borrow_mut().mark_stored(offsets);
        self.handle.counters().commits.add(1);
    }

    /// Tells the task what was delivered and stored. If that is cancelled, the
    /// next call tells it again.
    pub async fn announce(&self, task: &mut dyn SourceTask) -> Result<()> {
        // Read first, so that the deliveries include those of these offsets.
        let stored = self.progress.borrow().unannounced.clone();
        if self.wants_deliveries.get() && !self.is_transactional {
            self.collect_deliveries();
        }
        let deliveries = self.deliveries.borrow().clone();
        if !deliveries.is_empty() {
            let telling = async || task.delivered(&deliveries).await;
            self.host.retry(telling).await?;
            // A commit may have added more during the call.
            self.deliveries.borrow_mut().drain(..deliveries.len());
        }
        if !stored.is_empty() {
            let telling = async || task.committed(&stored).await;
            self.host.retry(telling).await?;
            let unannounced = &mut self.progress.borrow_mut().unannounced;
            // An offset that was stored during the call is told next time.
            unannounced.retain(|partition, offset| stored.get(partition) != Some(offset));
        }
        Ok(())
    }

    async fn send_record(
        &self,
        writer: &mut Writer,
        record: Record,
        at: Option<&SourcePosition>,
    ) -> Result<()> {
        let Writer {
            encoder, encoded, ..
        } = writer;
        // The record is lent to the encoder and then moved, not copied.
        let (encoding, original) = match self.bad_records.has_dead_letters {
            true => (
                encoder.encode_borrowed(&record, encoded).await,
                Some(Original::Record(record)),
            ),
            false => (encoder.encode(record, encoded).await, None),
        };
        let outcome = match encoding {
            // A message that fails here holds other records, so none is skipped.
            Ok(()) if self.is_batching => return self.send_encoded(writer, None).await,
            // A transform has dropped it.
            Ok(()) if writer.encoded.is_empty() => return Ok(()),
            Ok(()) => self.send_encoded(writer, at).await,
            failed => failed,
        };
        self.conclude(outcome, original, at).await
    }

    async fn send_raw(
        &self,
        writer: &mut Writer,
        message: Message<'_>,
        at: Option<&SourcePosition>,
    ) -> Result<()> {
        let outcome = match &mut writer.raw_encoder {
            None => self.send_message(&mut writer.topic, &message, at).await,
            Some(encoder) => {
                let record = raw::record(&message, &self.bytes_schema);
                match encoder.encode(record, &mut writer.encoded).await {
                    Ok(()) if writer.encoded.is_empty() => return Ok(()),
                    Ok(()) => self.send_encoded(writer, at).await,
                    failed => failed,
                }
            }
        };
        let has_dead_letters = self.bad_records.has_dead_letters;
        let original = has_dead_letters.then(|| Original::Message(message.into_owned()));
        self.conclude(outcome, original, at).await
    }

    /// Keeps the original of the message that was just sent, or rejects it.
    async fn conclude(
        &self,
        outcome: Result<()>,
        original: Option<Original>,
        at: Option<&SourcePosition>,
    ) -> Result<()> {
        match (outcome, original) {
            (Err(error), original) => {
                // Boxed, to keep this rare path out of every record's future.
                Box::pin(self.reject(error, original, at, TaskStage::Produce)).await
            }
            (Ok(()), None) => Ok(()),
            (Ok(()), Some(original)) => {
                // No `await` lies between the sending and this, or a refusal
                // could be handled before the original is found here.
                let (number, size) = (self.host.sent().messages - 1, original.size());
                self.originals.borrow_mut().push_back((number, original));
                self.original_bytes.update(|bytes| bytes + size);
                Ok(())
            }
        }
    }

    async fn close_batches(
        &self,
        writer: &mut Writer,
        held: &mut Vec<SourcePosition>,
    ) -> Result<()> {
        if self.is_batching {
            writer.encoder.flush(&mut writer.encoded);
            self.send_encoded(writer, None).await?;
            held.drain(..).for_each(|position| self.wait_for(position));
        }
        Ok(())
    }

    async fn send_encoded(&self, writer: &mut Writer, at: Option<&SourcePosition>) -> Result<()> {
        for message in writer.encoded.drain() {
            self.send_message(&mut writer.topic, &message, at).await?;
        }
        Ok(())
    }

    async fn send_message(
        &self,
        previous_topic: &mut String,
        message: &Message<'_>,
        at: Option<&SourcePosition>,
    ) -> Result<()> {
        if message.topic != *previous_topic || previous_topic.is_empty() {
            check_topic_name(&message.topic)?;
            self.host.prepare_topic(&message.topic).await?;
            (*message.topic).clone_into(previous_topic);
        }
        // The producer bounds its queue by encoded bytes, and the originals may
        // be far larger.
        if self.original_bytes.get() > MOST_BYTES {
            self.host.flush().await?;
            self.original_bytes.set(0);
            self.advance();
        }
        self.host.send(message).await?;
        self.handle.counters().written.add(1);
        if self.wants_deliveries.get() {
            let (number, topic) = (self.host.sent().messages - 1, Text::from(&*message.topic));
            let undelivered = &mut self.undelivered.borrow_mut();
            undelivered.insert(number, (topic, at.cloned()));
        }
        Ok(())
    }

    /// Gives the error back unless it is tolerated.
    async fn reject(
        &self,
        error: Error,
        original: Option<Original>,
        at: Option<&SourcePosition>,
        stage: TaskStage,
    ) -> Result<()> {
        let (error, mut wrapped) = (placed(error, at), MessageBuffer::new());
        let is_wanted = self.bad_records.has_dead_letters && error.kind() == ErrorKind::Data;
        let mut letter = match original.filter(|_| is_wanted) {
            Some(Original::Record(record)) => {
                // A refusal may be handled while a batch is being sent, so each
                // letter has its own encoder.
                let mut envelope = self.envelope.clone();
                let encoded = envelope.encode(record, &mut wrapped).await;
                encoded.map_err(|it| it.context("cannot keep a bad record as a dead letter"))?;
                wrapped.drain().next().unwrap_or_default()
            }
            Some(Original::Message(message)) => message,
            // There is no letter to write, only the decision to take.
            None => Message::default(),
        };
        // Only a sink's letter has an offset, by which a replay tells the two apart.
        letter.offset = None;
        self.bad_records
            .handle(&self.host, error, &letter, stage)
            .await
    }

    fn wait_for(&self, position: SourcePosition) {
        let sent = self.host.sent();
        self.progress.borrow_mut().wait_for(sent, position);
    }

    fn advance(&self) {
        let acknowledged = self.host.acknowledged();
        self.progress.borrow_mut().advance(acknowledged);
        let originals = &mut *self.originals.borrow_mut();
        let count = originals.partition_point(|(number, _)| *number < acknowledged.messages);
        originals.drain(..count);
    }

    fn original_of(&self, number: usize) -> Option<Original> {
        let originals = self.originals.borrow();
        let index = originals.binary_search_by_key(&number, |it| it.0).ok()?;
        Some(originals[index].1.clone())
    }

    pub(super) fn collect_deliveries(&self) {
        let mut deliveries = self.deliveries.borrow_mut();
        for (number, partition, offset) in self.host.take_deliveries() {
            if let Some((topic, source)) = self.undelivered.borrow_mut().remove(&number) {
                deliveries.push(Delivery {
                    source,
                    topic,
                    partition,
                    offset,
                });
            }
        }
    }
}

impl Original {
    fn size(&self) -> usize {
        match self {
            Self::Record(record) => size_of_record(record),
            Self::Message(message) => size_of::<Self>() + size_of_message(message),
        }
    }
}

fn placed(error: Error, at: Option<&SourcePosition>) -> Error {
    match at {
        Some((partition, offset)) => error.context(format!("at {offset} of {partition}")),
        None => error,
    }
}

/// JsonConverter as it loses least: with its envelope, and with nulls left alone.
fn envelope(connector: &Params, plugins: &Plugins) -> Result<Encoder> {
    let limits = plugins.read_settings(connector, Limits::SETTINGS)?;
    let mut params = limits.params().clone();
    params.retain(|name| name.starts_with("limits."));
    for side in [Side::Key, Side::Value] {
        params = Format::Json.params(side).over(&params);
        params.insert(
            format!("{side}.converter.replace.null.with.default"),
            "false",
        );
    }
    Encoder::new(&params)
}
