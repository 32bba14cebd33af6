//! The writing half of a pipeline.

use std::borrow::BorrowMut;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use converter_core::{Data, EncodeContext, Encoded, Error, Header, Params, Record, Result};

use super::Components;
use super::batches::Batches;
use super::buffer::{Entry, MessageBuffer, PendingMessages};
use super::retry::Retries;
use super::stages::{Place, SideStage, Stages};
use crate::Plugins;

/// Turns records into messages, as Connect does for a source: the transforms, then the converters.
///
/// A clone shares the converters and their caches, so give each thread its own. See
/// [`Blocking`](crate::Blocking) for an example.
pub struct Encoder {
    writer: Writer,
    batches: Option<Batches>,
}

#[derive(Clone)]
struct Writer {
    stages: Arc<Stages>,
    turn: Option<Arc<dyn Fn() -> Result<()> + Send + Sync>>,
}

impl Encoder {
    /// An encoder with a connector's settings.
    ///
    /// # Errors
    ///
    /// A configuration error with every problem.
    pub fn new(params: &Params) -> Result<Self> {
        Self::with_plugins(params, &Plugins::new())
    }

    /// [`new`](Self::new), with plugins of your own.
    ///
    /// # Errors
    ///
    /// A configuration error with every problem.
    pub fn with_plugins(params: &Params, plugins: &Plugins) -> Result<Self> {
        Self::from_components(&Components::from_params(params, plugins))
    }

    /// An encoder with converters and transforms that you have built. See [`Components`].
    ///
    /// # Errors
    ///
    /// A configuration error with every problem in what is left to settings.
    pub fn from_components(components: &Components) -> Result<Self> {
        let batches = Batches::new(components);
        let (stages, batches) = Error::both(Stages::new(components), batches)?;
        Ok(Self {
            writer: Writer {
                stages: Arc::new(stages),
                turn: None,
            },
            batches,
        })
    }

    /// Appends the message of `record` to `out`, unless a transform drops it or it joins a batch.
    ///
    /// # Errors
    ///
    /// A data error for a bad record, with its side, place and field; another kind for trouble
    /// with the registry. An error or a cancellation leaves `out` as it was.
    pub async fn encode(&mut self, record: Record, out: &mut MessageBuffer) -> Result<()> {
        self.encode_all([record], out).await
    }

    /// [`encode`](Self::encode) for a record that you keep. It is copied only if there are
    /// transforms, which change it in place, or it joins a batch.
    ///
    /// # Errors
    ///
    /// Those of `encode`.
    pub async fn encode_borrowed(
        &mut self,
        record: &Record,
        out: &mut MessageBuffer,
    ) -> Result<()> {
        if self.has_transforms() || self.is_batching() {
            return self.encode(record.clone(), out).await;
        }
        let mut draft = out.draft();
        self.writer.write_borrowed(record, &mut draft).await?;
        draft.keep();
        Ok(())
    }

    /// [`encode`](Self::encode) for records that belong together, such as the three of a key change.
    ///
    /// # Errors
    ///
    /// If one fails, none is written.
    pub async fn encode_all(
        &mut self,
        records: impl IntoIterator<Item = Record>,
        out: &mut MessageBuffer,
    ) -> Result<()> {
        self.encode_in_place(records, usize::MAX, out).await
    }

    pub(super) fn stages(&self) -> &Stages {
        &self.writer.stages
    }

    /// The most bytes of one value.
    pub(super) fn message_bytes(&self) -> usize {
        self.writer.stages.value.limits.message_bytes()
    }

    /// Encodes the records without moving them, and may leave them emptied. It is an error if a
    /// record remains once more than `most_bytes` are written.
    pub(super) async fn encode_in_place(
        &mut self,
        records: impl IntoIterator<Item: BorrowMut<Record>>,
        most_bytes: usize,
        out: &mut MessageBuffer,
    ) -> Result<()> {
        if let Some(batches) = &mut self.batches {
            // Boxed, so that the future of the common case stays small.
            return Box::pin(self.writer.write_batched(records, most_bytes, batches, out)).await;
        }
        let mut draft = out.draft();
        for mut record in records {
            check_room(&draft, most_bytes)?;
            let Stages { chain, retry, .. } = &*self.writer.stages;
            if chain.is_empty() || chain.keeps(record.borrow_mut(), retry).await? {
                self.writer.write(record.borrow_mut(), &mut draft).await?;
            }
        }
        draft.keep();
        Ok(())
    }

    /// Appends the batches that are still open. Call it when the records at hand run out.
    pub fn flush(&mut self, out: &mut MessageBuffer) {
        if let Some(batches) = &mut self.batches {
            batches.flush(out);
        }
    }

    /// Whether the settings name any transform.
    pub fn has_transforms(&self) -> bool {
        !self.writer.stages.chain.is_empty()
    }

    /// Whether `dt.batching.max.size` is on, so that a record's message may come out later.
    pub fn is_batching(&self) -> bool {
        self.batches.is_some()
    }

    /// The record as the converters would get it, or `None` if a transform drops it. This
    /// blocks while a transform waits for a server.
    ///
    /// # Errors
    ///
    /// A data error that names the transform, or says that the record lacks a schema.
    pub fn transform(&self, record: Record) -> Result<Option<Record>> {
        let Stages {
            key, value, chain, ..
        } = &*self.writer.stages;
        let Some(record) = chain.apply(record)? else {
            return Ok(None);
        };
        let Record {
            partition, offset, ..
        } = record;
        let place = Place {
            topic: &record.topic,
            partition,
            offset,
        };
        key.check_schema(&record.key, place)?;
        value.check_schema(&record.value, place)?;
        Ok(Some(record))
    }

    /// Sets the function that a converter calls before it registers a schema. If `turn` fails, the
    /// record fails with that error.
    ///
    /// When clones encode on several threads, let `turn` block until all earlier records are done.
    /// Schemas then get their versions in the order of the records, as they would on one thread.
    pub fn set_turn(&mut self, turn: Arc<dyn Fn() -> Result<()> + Send + Sync>) {
        self.writer.turn = Some(turn);
    }
}

/// The clone has no open batches, so that no value is written twice.
impl Clone for Encoder {
    fn clone(&self) -> Self {
        Self {
            writer: self.writer.clone(),
            batches: self.batches.as_ref().map(Batches::emptied),
        }
    }
}

impl fmt::Debug for Encoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Encoder")
            .field("stages", &self.writer.stages)
            .finish_non_exhaustive()
    }
}

impl Writer {
    #[inline]
    async fn write(&self, record: &mut Record, draft: &mut PendingMessages<'_>) -> Result<()> {
        let Record {
            partition,
            offset,
            timestamp,
            ..
        } = *record;
        let place = Place {
            topic: &record.topic,
            partition,
            offset,
        };
        let Stages { key, value, .. } = &*self.stages;
        let mut headers = Vec::new();
        // The record's own headers come first. The converters may then add those for schema ids.
        if !record.headers.is_empty() {
            let own = std::mem::take(&mut record.headers).into_iter();
            headers = self
                .stages
                .headers
                .write(own.map(|it| (it.name, it.value)), place)?;
        }
        let key = self
            .write_side(key, &record.key, place, &mut headers, draft.bytes())
            .await?;
        let value = self
            .write_side(value, &record.value, place, &mut headers, draft.bytes())
            .await?;
        let topic = std::mem::take(&mut record.topic);
        draft.push(Entry {
            topic,
            partition,
            offset,
            timestamp,
            key,
            value,
            headers,
        });
        Ok(())
    }

    /// Does what `write` does, but copies the topic and the headers' names instead of taking them.
    async fn write_borrowed(&self, record: &Record, draft: &mut PendingMessages<'_>) -> Result<()> {
        let place = Place {
            topic: &record.topic,
            partition: record.partition,
            offset: record.offset,
        };
        let Stages { key, value, .. } = &*self.stages;
        let own = record.headers.iter().map(|it| (it.name.clone(), &it.value));
        let mut headers = self.stages.headers.write(own, place)?;
        let key = self
            .write_side(key, &record.key, place, &mut headers, draft.bytes())
            .await?;
        let value = self
            .write_side(value, &record.value, place, &mut headers, draft.bytes())
            .await?;
        draft.push(Entry {
            topic: record.topic.clone(),
            partition: record.partition,
            offset: record.offset,
            timestamp: record.timestamp,
            key,
            value,
            headers,
        });
        Ok(())
    }

    /// Encodes all the values before any joins a batch, so that a failure leaves the batches alone.
    async fn write_batched(
        &self,
        records: impl IntoIterator<Item: BorrowMut<Record>>,
        most_bytes: usize,
        batches: &mut Batches,
        out: &mut MessageBuffer,
    ) -> Result<()> {
        let (mut tables, mut values) = (Vec::new(), MessageBuffer::new());
        let mut draft = values.draft();
        for mut record in records {
            check_room(&draft, most_bytes)?;
            let record = record.borrow_mut();
            // A batch has no keys, so a tombstone would say nothing and is left out, as in
            // Transferia.
            let Stages { chain, retry, .. } = &*self.stages;
            if !(chain.is_empty() || chain.keeps(record, retry).await?) || record.value.is_null() {
                continue;
            }
            tables.push(batches.table_of(record));
            let Record {
                partition,
                offset,
                timestamp,
                ..
            } = *record;
            let (place, stage) = (
                Place {
                    topic: &record.topic,
                    partition,
                    offset,
                },
                &self.stages.value,
            );
            let mut headers = Vec::new();
            let value = self
                .write_side(stage, &record.value, place, &mut headers, draft.bytes())
                .await?;
            if !headers.is_empty() {
                return Err(Error::config(
                    "a batch has no headers, so its schema ids cannot go there",
                )
                .with_help("unset `value.converter.value.schema.id.serializer`"));
            }
            let topic = std::mem::take(&mut record.topic);
            draft.push(Entry {
                topic,
                partition: None,
                offset: None,
                timestamp,
                key: None,
                value,
                headers,
            });
        }
        draft.keep();
        tables
            // `tables` has one entry for each value, in the same order.
            .into_iter()
            .zip(values.drain())
            .for_each(|(table, value)| batches.add(table, value, out));
        Ok(())
    }

    #[inline]
    async fn write_side(
        &self,
        stage: &SideStage,
        data: &Data,
        place: Place<'_>,
        headers: &mut Vec<Header>,
        out: &mut Vec<u8>,
    ) -> Result<Option<Range<usize>>> {
        stage.check_schema(data, place)?;
        let turn = self
            .turn
            .as_deref()
            .map(|turn| turn as &(dyn Fn() -> Result<()> + Sync));
        let (start, mut cx) = (
            out.len(),
            EncodeContext::new(place.topic, headers).with_turn(turn),
        );
        let outcome = match stage.converter.encode_at_once(&mut cx, data, out) {
            Some(outcome) => outcome,
            None => stage.converter.encode(&mut cx, data, out).await,
        };
        let encoded = match outcome {
            Ok(encoded) => encoded,
            // Boxed, so that the future of the common case stays small.
            Err(error) => Box::pin(self.retry(error, stage, cx, data, place, out)).await?,
        };
        Ok((encoded == Encoded::Bytes).then_some(start..out.len()))
    }

    /// Tries again if the error is an outage, and the settings allow it.
    async fn retry(
        &self,
        mut error: Error,
        stage: &SideStage,
        mut cx: EncodeContext<'_>,
        data: &Data,
        place: Place<'_>,
        out: &mut Vec<u8>,
    ) -> Result<Encoded> {
        let mut retries = Retries::new(&self.stages.retry);
        loop {
            retries.wait(stage.locate(error, "write", place)).await?;
            // A converter that fails leaves `out` and the headers as they were, so nothing needs
            // undoing.
            match stage.converter.encode(&mut cx, data, out).await {
                Ok(encoded) => return Ok(encoded),
                Err(next) => error = next,
            }
        }
    }
}

#[inline]
fn check_room(draft: &PendingMessages<'_>, most_bytes: usize) -> Result<()> {
    #[cold]
    fn no_room(most_bytes: usize) -> Error {
        Error::data(format!(
            "the values of this batch are written as more than {most_bytes} bytes"
        ))
        .with_help("raise `limits.message.bytes` on the writing side")
    }
    if draft.size() > most_bytes {
        Err(no_room(most_bytes))
    } else {
        Ok(())
    }
}
