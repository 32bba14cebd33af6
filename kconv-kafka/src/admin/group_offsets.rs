//! The offsets of a consumer group, seen from outside it.

use std::collections::BTreeMap;
use std::fmt;

use kconv::text::Quoted;
use kconv::{Error, Params, Result};
use rdkafka::admin::AdminClient;
use rdkafka::consumer::{BaseConsumer, CommitMode, Consumer};
use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode as Code};
use rdkafka::{Offset, TopicPartitionList};

use super::Admin;
use crate::config::ClientConfig;
use crate::errors::{Health, kafka_error};
use crate::native::LoggedIn;
use crate::settings::{Client, connection, translate};
use crate::{REQUEST_TIMEOUT, TopicPartition, native, spawn_blocking};

/// `None` where nothing is committed.
type Offsets = BTreeMap<TopicPartition, Option<i64>>;

/// Reads and changes the committed offsets of a consumer group, without joining it. Each call
/// connects anew. Kafka refuses a change while the group has members.
#[derive(Clone)]
pub struct GroupOffsets {
    group: String,
    consumer: ClientConfig,
    admin: Admin,
}

impl GroupOffsets {
    /// Takes the settings of one of the group's consumers, with its `group.id`.
    ///
    /// # Errors
    ///
    /// Those of [`settings::check`](crate::settings::check).
    pub fn new(params: &Params) -> Result<Self> {
        let consumer = translate(params, Client::Consumer)?;
        let unset = || params.invalid("group.id", "it must be set");
        Ok(Self {
            group: consumer.get("group.id").ok_or_else(unset)?.to_owned(),
            consumer,
            admin: Admin::new(&connection(params))?,
        })
    }

    /// For each partition in which the group has committed, the next offset that it would read.
    pub async fn read(&self) -> Result<BTreeMap<TopicPartition, i64>> {
        let offsets = self.with_consumer(committed).await?.into_iter();
        Ok(offsets
            .filter_map(|(partition, offset)| Some((partition, offset?)))
            .collect())
    }

    /// Commits these offsets, and deletes those of the partitions that are given `None`. If it
    /// fails half-way, the offsets of other partitions are as they were.
    pub async fn alter(&self, changes: BTreeMap<TopicPartition, Option<i64>>) -> Result<()> {
        let offsets = self.with_consumer(committed).await?;
        if let Some((topic, partition)) = changes.keys().find(|it| !offsets.contains_key(it)) {
            return Err(Error::config(format!(
                "{} has no partition {partition}",
                Quoted(topic)
            )));
        }
        let mut forgotten = TopicPartitionList::new();
        for (place, _) in changes
            .iter()
            .filter(|(it, new)| new.is_none() && offsets[it].is_some())
        {
            forgotten.add_partition(&place.0, place.1);
        }
        let id = self.group.clone();
        self.with_consumer(move |consumer| {
            commit(consumer, &changes)?;
            match forgotten.count() {
                0 => Ok(()),
                _ => native::delete_offsets(consumer, &id, &forgotten, REQUEST_TIMEOUT),
            }
        })
        .await
    }

    /// Deletes the group with all its offsets. That there is no such group is no error.
    pub async fn delete_group(&self) -> Result<()> {
        let failed = |error| self.failure(&error);
        let admin: LoggedIn<AdminClient<Health>> = self.admin.config.create(Health::default())?;
        let options = super::options();
        let deleting = admin.delete_groups(&[&self.group], &options);
        match deleting.await.map_err(failed)?.pop() {
            Some(Err((_, code))) if code != Code::GroupIdNotFound => {
                Err(failed(KafkaError::AdminOp(code)))
            }
            _ => Ok(()),
        }
    }

    async fn with_consumer<T: Send + 'static>(
        &self,
        call: impl FnOnce(&BaseConsumer<Health>) -> KafkaResult<T> + Send + 'static,
    ) -> Result<T> {
        let group = self.clone();
        spawn_blocking(move || {
            let consumer: LoggedIn<BaseConsumer<_>> = group.consumer.create(Health::default())?;
            call(&consumer).map_err(|error| {
                let problem = consumer.context().login_problem();
                problem.unwrap_or_else(|| group.failure(&error))
            })
        })
        .await
    }

    fn failure(&self, error: &KafkaError) -> Error {
        let failure = kafka_error(error).context(format!("the group {}", Quoted(&self.group)));
        match error {
            KafkaError::AdminOp(Code::NonEmptyGroup | Code::GroupSubscribedToTopic)
            | KafkaError::ConsumerCommit(Code::UnknownMemberId) => {
                failure.with_help("it still has members; try again once they have left")
            }
            _ => failure,
        }
    }
}

impl fmt::Debug for GroupOffsets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GroupOffsets").finish_non_exhaustive()
    }
}

/// Of every topic, since the group may have read others than it does now.
fn committed(consumer: &BaseConsumer<Health>) -> KafkaResult<Offsets> {
    let mut all = TopicPartitionList::new();
    for topic in consumer.fetch_metadata(None, REQUEST_TIMEOUT)?.topics() {
        for partition in topic.partitions() {
            all.add_partition(topic.name(), partition.id());
        }
    }
    if all.count() == 0 {
        return Ok(Offsets::new());
    }
    let answered = consumer.committed_offsets(all, REQUEST_TIMEOUT)?;
    let entries = answered.elements().into_iter().map(|entry| {
        let offset = entry.offset().to_raw().filter(|offset| *offset >= 0);
        entry
            .error()
            .map(|()| ((entry.topic().to_owned(), entry.partition()), offset))
    });
    entries.collect()
}

fn commit(consumer: &BaseConsumer<Health>, offsets: &Offsets) -> KafkaResult<()> {
    let mut list = TopicPartitionList::new();
    for ((topic, partition), offset) in offsets {
        if let Some(offset) = offset {
            list.add_partition_offset(topic, *partition, Offset::Offset(*offset))?;
        }
    }
    if list.count() == 0 {
        Ok(())
    } else {
        consumer.commit(&list, CommitMode::Sync)
    }
}
