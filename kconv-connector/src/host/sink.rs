//! The steps of a sink task: decode, put, flush, and follow the offsets.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use kconv::{Decoder, Error, ErrorKind, Record, Result, Settings, TaskStage};

use super::bad_records::BadRecords;
use super::memory::{MOST_BYTES, size_of_message, size_of_record};
use super::{SinkHost, TaskHandle};
use crate::sink::Origins;
use crate::{
    Rejecter, SinkBatch, SinkCommit, SinkConnector, SinkOffsets, SinkTask, TopicPartition,
};

/// Makes the calls to one sink task, and knows which offsets may be committed.
///
/// A partition's offset is *reached* once its messages are put or skipped, and
/// the task can reject none of them any more. It is *durable* once the task has
/// flushed them, or has said so in `pre_commit`.
pub struct SinkDriver<H: SinkHost> {
    pub host: H,
    task: Box<dyn SinkTask>,
    // After the task, so that its spawned work outlives it.
    pub handle: TaskHandle,
    decoder: Decoder,
    bad_records: BadRecords,
    assigned: BTreeSet<TopicPartition>,
    /// The batches of which the task may still reject a record, oldest first.
    open: VecDeque<OpenBatch<H::Consumed>>,
    /// The offsets that are reached and not committed.
    reached: SinkOffsets,
    /// Those of `reached` that are durable.
    durable: SinkOffsets,
    /// The seeks that the consumer has yet to carry out.
    seeks: SinkOffsets,
    /// Whether every message that was read has been put or skipped.
    has_taken_all: bool,
    /// After a failed call nothing is known about what the task holds.
    is_broken: bool,
    is_transactional: bool,
}

/// The messages of a batch that was put.
struct OpenBatch<M> {
    messages: Vec<M>,
    bytes: usize,
    origins: Arc<Origins>,
    rejecter: Rejecter,
    /// Partitions that were sought or revoked since, whose offsets it must not move.
    outdated: Vec<TopicPartition>,
}

/// The records of as many of the first messages as fit into a batch.
struct Decoded {
    records: Vec<Record>,
    origins: Origins,
    message_bytes: usize,
}

impl<H: SinkHost> SinkDriver<H> {
    pub async fn start(
        connector: &dyn SinkConnector,
        settings: &Settings,
        handle: TaskHandle,
        host: H,
    ) -> Result<Self> {
        let cx = handle.context();
        let mut decoding = settings.params().clone();
        connector.adjust_decoding(cx.connector_context(), &mut decoding);
        let decoder = Decoder::with_plugins(&decoding, cx.connector_context().plugins())?;
        let bad_records = BadRecords::new(settings, &handle, host.label())?;
        let task = host.retry(async || connector.start(cx).await).await?;
        Ok(Self {
            is_transactional: task.is_transactional(),
            decoder,
            bad_records,
            task,
            host,
            handle,
            assigned: BTreeSet::new(),
            open: VecDeque::new(),
            reached: SinkOffsets::new(),
            durable: SinkOffsets::new(),
            seeks: SinkOffsets::new(),
            has_taken_all: true,
            is_broken: false,
        })
    }

    pub fn assigned(&self) -> &BTreeSet<TopicPartition> {
        &self.assigned
    }

    /// Whether offsets are to be given to [`commit_transaction`](Self::commit_transaction).
    pub fn is_transactional(&self) -> bool {
        self.is_transactional
    }

    /// The consumer must go to these offsets before it reads on.
    pub fn take_seeks(&mut self) -> SinkOffsets {
        std::mem::take(&mut self.seeks)
    }

    /// To be called before any message of these partitions is read.
    pub async fn assign(&mut self, mut partitions: Vec<TopicPartition>) -> Result<()> {
        // In an outage the consumer offers the same assignment again.
        partitions.retain(|it| self.assigned.insert(it.clone()));
        if partitions.is_empty() {
            return Ok(());
        }
        self.call(async |task| task.assigned(&partitions).await)
            .await
    }

    /// To be called after the last commit for these partitions. What could not
    /// be committed belongs to their next owner.
    pub async fn revoke(&mut self, mut partitions: Vec<TopicPartition>) -> Result<()> {
        partitions.retain(|it| self.assigned.contains(it));
        if partitions.is_empty() || self.is_broken {
            return Ok(());
        }
        let called = self
            .call(async |task| task.revoked(&partitions).await)
            .await;
        for partition in &partitions {
            self.forget(partition);
            self.assigned.remove(partition);
        }
        called
    }

    /// Decodes and puts messages. The records before one that ends the task are
    /// still put.
    pub async fn deliver(&mut self, mut messages: Vec<H::Consumed>) -> Result<()> {
        self.has_taken_all = false;
        while !messages.is_empty() {
            let mut decoded = Decoded {
                records: Vec::with_capacity(messages.len()),
                origins: Origins::with_capacity(messages.len()),
                message_bytes: 0,
            };
            // A converter may wait for its registry for ever.
            let decoding = self.decode(&messages, &mut decoded);
            let decoding = self.host.unless_stopped(decoding).await;
            let rest = messages.split_off(decoded.origins.message_count());
            self.put(std::mem::replace(&mut messages, rest), decoded)
                .await?;
            let Some(()) = decoding.transpose()? else {
                return Ok(());
            };
            if !self.seeks.is_empty() {
                // What was read before a seek is from the old position.
                messages.retain(|it| {
                    let (message, _) = H::read(it);
                    let partition = message.partition.unwrap_or(0);
                    !(self.seeks).contains_key(&TopicPartition::new(message.topic, partition))
                });
            }
        }
        self.has_taken_all = true;
        Ok(())
    }

    /// To be called when there was nothing to read.
    pub async fn idle(&mut self) -> Result<()> {
        // A late rejection should not wait for the next commit to be noticed.
        if !self.open.is_empty() {
            self.flush().await?;
        }
        self.call(async |task| task.idle().await).await
    }

    /// Fails once work that the task has spawned has failed.
    pub fn check(&mut self) -> Result<()> {
        self.handle.check().inspect_err(|_| self.is_broken = true)
    }

    /// Nothing more is committed, and the task gets only its `stop`.
    pub fn give_up(&mut self) {
        self.is_broken = true;
    }

    /// Finds out what is durable. If `is_last`, the task has to flush all.
    ///
    /// After an error, [`durable`](Self::durable) may still have the offsets
    /// before a record that the flush has rejected.
    pub async fn prepare_commit(&mut self, is_last: bool) -> Result<()> {
        if self.is_broken || self.reached.is_empty() && self.open.is_empty() {
            return Ok(());
        }
        // Only a flush makes the task give up its rejecters. A transaction holds
        // all that was put, so no offset may be held back from it.
        if is_last || self.is_transactional || !self.open.is_empty() {
            return self.flush().await;
        }
        self.flush_dead_letters().await?;
        let reached = self.reached.clone();
        let durable = self
            .call(async |task| task.pre_commit(&reached).await)
            .await?;
        // A seek during that call has changed what is reached.
        for (partition, offset) in durable {
            if let Some(&reached) = self.reached.get(&partition).filter(|_| offset >= 0) {
                self.durable.insert(partition, offset.min(reached));
            }
        }
        Ok(())
    }

    /// The offsets to commit once the dead letters are acknowledged.
    pub fn durable(&self) -> SinkOffsets {
        match self.is_broken {
            true => SinkOffsets::new(),
            false => self.durable.clone(),
        }
    }

    /// Whether all that was read of a partition is durable, so that the
    /// consumer's own position there may be committed.
    pub fn is_caught_up(&self, partition: &TopicPartition) -> bool {
        !self.is_broken
            && self.has_taken_all
            && self.assigned.contains(partition)
            && self.open.is_empty()
            && !self.seeks.contains_key(partition)
            && self.reached.get(partition) == self.durable.get(partition)
    }

    /// Has the task commit what [`durable`](Self::durable) gave.
    pub async fn commit_transaction(&mut self, commit: &SinkCommit) -> Result<()> {
        self.call(async |task| task.commit_transaction(commit).await)
            .await?;
        self.handle.counters().transactions.add(1);
        Ok(())
    }

    /// Says that what [`durable`](Self::durable) gave is committed.
    pub fn mark_committed(&mut self) {
        let committed = std::mem::take(&mut self.durable);
        self.reached
            // A partition that `pre_commit` held back is asked about again.
            .retain(|partition, offset| committed.get(partition) != Some(offset));
        self.handle.counters().commits.add(1);
    }

    /// To be called after the last commit.
    pub async fn stop(&mut self) -> Result<()> {
        if self.is_transactional && self.is_broken {
            self.handle.counters().aborted_transactions.add(1);
        }
        let revoked = self.revoke(Vec::from_iter(self.assigned.clone())).await;
        revoked.and(self.task.stop().await)
    }

    async fn decode(&self, messages: &[H::Consumed], decoded: &mut Decoded) -> Result<()> {
        let Decoded {
            records, origins, ..
        } = decoded;
        let mut record_bytes = 0;
        for consumed in messages {
            let (message, readable) = H::read(consumed);
            let outcome = match readable {
                Ok(()) => self.decoder.decode(&message, records).await,
                unreadable => unreadable,
            };
            if let Err(error) = outcome {
                let bad_records = &self.bad_records;
                Box::pin(bad_records.handle(&self.host, error, &message, TaskStage::Consume))
                    .await?;
            }
            let added = &records[origins.records.len()..];
            record_bytes += added.iter().map(size_of_record).sum::<usize>();
            decoded.message_bytes += size_of_message(&message);
            origins.push(
                &message.topic,
                message.partition,
                message.offset,
                records.len(),
            );
            if record_bytes >= MOST_BYTES {
                break;
            }
        }
        Ok(())
    }

    async fn put(&mut self, messages: Vec<H::Consumed>, decoded: Decoded) -> Result<()> {
        self.handle.counters().read.add(messages.len() as u64);
        (self.handle.counters().bytes).add(decoded.message_bytes as u64);
        let mut batch = SinkBatch::with_origins(decoded.records, decoded.origins);
        // Noting a topic takes a lock that all tasks share.
        for runs in (batch.origins.partitions()).chunk_by(|one, next| one.topic == next.topic) {
            self.host.note_topic(&runs[0].topic);
        }
        // It is open before the call, so that a seek in the call outdates it.
        self.open.push_back(OpenBatch {
            messages,
            bytes: decoded.message_bytes,
            origins: Arc::clone(&batch.origins),
            rejecter: batch.rejecter(),
            outdated: Vec::new(),
        });
        if !batch.records().is_empty() {
            self.call(async |task| {
                // Records that are offered again start with no rejections.
                if !batch.records().is_empty() {
                    batch.rejecter.clear();
                }
                task.put_owned(&mut batch).await
            })
            .await?;
        }
        let rejections = batch.rejections();
        let ends_task = (rejections.iter()).any(|(_, it)| !self.bad_records.tolerates(it));
        // Its own rejecter would keep the batch open.
        drop(batch);
        self.close_batches().await?;
        let open_bytes = self.open.iter().map(|it| it.bytes).sum::<usize>();
        // The flush makes the task give up its rejecters: the records before a
        // fatal one can then be committed, and the kept messages are freed.
        match ends_task || open_bytes > MOST_BYTES {
            true => self.flush().await,
            false => Ok(()),
        }
    }

    /// A task may store offsets with its records. After a crash it would then
    /// skip a bad record whose letter was still on its way.
    async fn flush_dead_letters(&mut self) -> Result<()> {
        let was_broken = std::mem::replace(&mut self.is_broken, true);
        self.host.flush_dead_letters().await?;
        self.is_broken = was_broken;
        Ok(())
    }

    async fn flush(&mut self) -> Result<()> {
        self.flush_dead_letters().await?;
        self.call(async |task| task.flush().await).await?;
        let closed = self.close_batches().await;
        // Also after an error: `reached` then ends before the bad record.
        self.durable.clone_from(&self.reached);
        closed
    }

    /// No offset passes a rejected record that ends the task.
    async fn close_batches(&mut self) -> Result<()> {
        while let Some(batch) = self.open.pop_front_if(|it| it.rejecter.is_last()) {
            let mut good_count = 0;
            let handled = self.handle_rejections(&batch, &mut good_count).await;
            for (partition, next) in batch.origins.ends(good_count) {
                if !batch.outdated.contains(partition) {
                    self.reached.insert(partition.clone(), next);
                }
            }
            if handled.is_err() {
                // Later batches lie beyond the bad record, and so does the
                // consumer's own position.
                self.open.clear();
                self.has_taken_all = false;
                // So may the records in its transaction.
                self.is_broken |= self.is_transactional;
                return handled;
            }
        }
        Ok(())
    }

    /// Sets `good_count` to how many of the first messages are done with.
    async fn handle_rejections(
        &self,
        batch: &OpenBatch<H::Consumed>,
        good_count: &mut usize,
    ) -> Result<()> {
        let (rejections, origins) = (batch.rejecter.list(), &batch.origins);
        let (count, mut previous) = (origins.records.len(), None);
        let taken = count.saturating_sub(rejections.len());
        self.handle.counters().written.add(taken as u64);
        for (record, error) in rejections {
            let Some(&index) = origins.records.get(record) else {
                let problem = format!("the task rejected record {record} of a batch of {count}");
                return Err(Error::config(problem));
            };
            *good_count = index;
            // The records of one message share its dead letter.
            if previous.replace(index) != Some(index) || error.kind() != ErrorKind::Data {
                let (TopicPartition { topic, partition }, offset) = origins.of_message(index);
                let error = error.context(format!(
                    "the sink rejected the message at {topic}/{partition}@{offset}"
                ));
                let (message, _) = H::read(&batch.messages[index]);
                self.bad_records
                    .handle(&self.host, error, &message, TaskStage::Put)
                    .await?;
            }
        }
        *good_count = batch.messages.len();
        Ok(())
    }

    /// Calls the task, and takes over the seeks that it has asked for.
    async fn call<T>(
        &mut self,
        mut call: impl AsyncFnMut(&mut dyn SinkTask) -> Result<T>,
    ) -> Result<T> {
        // It stays set if the call fails or is cancelled.
        self.is_broken = true;
        let task = &mut *self.task;
        let answer = self.host.retry(async || call(task).await).await?;
        for (partition, offset) in self.handle.take_seeks() {
            let problem = match self.assigned.contains(&partition) {
                true if offset >= 0 => {
                    self.forget(&partition);
                    // As in Java. Whatever was put beyond it will be read
                    // again, and must not be committed before that.
                    self.reached.insert(partition.clone(), offset);
                    self.seeks.insert(partition, offset);
                    continue;
                }
                true => "an offset is 0 or more",
                false => "it does not have that partition",
            };
            return Err(Error::config(format!(
                "the task cannot seek to {offset} in {partition}: {problem}"
            )));
        }
        self.is_broken = false;
        Ok(answer)
    }

    fn forget(&mut self, partition: &TopicPartition) {
        for offsets in [&mut self.reached, &mut self.durable, &mut self.seeks] {
            offsets.remove(partition);
        }
        for batch in &mut self.open {
            batch.outdated.push(partition.clone());
        }
    }
}
