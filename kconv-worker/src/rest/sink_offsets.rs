//! A sink's offsets, which are those of its consumer group.

use std::collections::BTreeMap;

use kconv::internal::text::Quoted;
use kconv::{Error, Result};
use rdkafka::admin::{AdminClient, AdminOptions};
use rdkafka::consumer::{BaseConsumer, CommitMode, Consumer};
use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode as Code};
use rdkafka::{ClientConfig, Offset, TopicPartitionList};

use crate::Position;
use crate::client::admin::{REQUEST_TIMEOUT, unblocked};
use crate::client::{self, Client, Health, kafka_error};
use crate::config::topics;
use crate::definition::Definition;
use crate::storage::OffsetChange;

const TOPIC: &str = "kafka_topic";
const PARTITION: &str = "kafka_partition";
const OFFSET: &str = "kafka_offset";

/// By topic and partition; `None` where nothing is committed.
type Committed = BTreeMap<(String, i32), Option<i64>>;

#[derive(Clone)]
pub(super) struct Group {
    id: String,
    consumer: ClientConfig,
    admin: ClientConfig,
}

impl Group {
    pub(super) fn of(definition: &Definition) -> Result<Self> {
        let consumer = client::of_task(definition, Client::Consumer, 0)?;
        // The group is where its consumers connect, whatever `admin.*` says.
        let mut params = client::task_params(definition, Client::Consumer, 0)?;
        params.retain(client::is_about_connection);
        let admin = client::translate(&params, Client::Admin)?;
        Ok(Self {
            id: consumer.get("group.id").unwrap_or_default().to_owned(),
            consumer,
            admin,
        })
    }

    pub(super) async fn read(&self) -> Result<Vec<(Position, Position)>> {
        let committed = self.with_consumer(committed).await?.into_iter();
        let positions = committed.filter_map(|((topic, partition), offset)| {
            let partition = Position::new()
                .with_text(TOPIC, topic)
                .with_integer(PARTITION, partition.into());
            Some((partition, Position::new().with_integer(OFFSET, offset?)))
        });
        Ok(positions.collect())
    }

    /// If it fails half-way, the offsets of other partitions are as they were.
    pub(super) async fn alter(&self, changes: Vec<OffsetChange>) -> Result<()> {
        let changes: Committed = changes.iter().map(parse).collect::<Result<_>>()?;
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
        let id = self.id.clone();
        self.with_consumer(move |consumer| {
            commit(consumer, &changes)?;
            match forgotten.count() {
                0 => Ok(()),
                _ => client::delete_offsets(consumer, &id, &forgotten, REQUEST_TIMEOUT),
            }
        })
        .await
    }

    pub(super) async fn delete(&self) -> Result<()> {
        let failed = |error| self.failure(&error);
        let admin: AdminClient<Health> = self
            .admin
            .create_with_context(Health::default())
            .map_err(failed)?;
        let options = AdminOptions::new().request_timeout(Some(REQUEST_TIMEOUT));
        let deleting = admin.delete_groups(&[&self.id], &options);
        match deleting.await.map_err(failed)?.pop() {
            Some(Err((_, code))) if code != Code::GroupIdNotFound => {
                Err(failed(KafkaError::AdminOp(code)))
            }
            _ => Ok(()),
        }
    }

    async fn with_consumer<T: Send + 'static>(
        &self,
        call: impl FnOnce(&BaseConsumer) -> KafkaResult<T> + Send + 'static,
    ) -> Result<T> {
        let group = self.clone();
        unblocked(move || {
            let called = group.consumer.create().and_then(|consumer| call(&consumer));
            called.map_err(|error| group.failure(&error))
        })
        .await
    }

    fn failure(&self, error: &KafkaError) -> Error {
        let failure = kafka_error(error).context(format!("the group {}", Quoted(&self.id)));
        match error {
            KafkaError::AdminOp(Code::NonEmptyGroup | Code::GroupSubscribedToTopic)
            | KafkaError::ConsumerCommit(Code::UnknownMemberId) => {
                failure.with_help("it still has members; try again once they have left")
            }
            _ => failure,
        }
    }
}

fn parse((partition, offset): &OffsetChange) -> Result<((String, i32), Option<i64>)> {
    // Java takes numbers in quotes too.
    let number = |position: &Position, name: &str| {
        let given = position
            .integer(name)
            .or_else(|| position.text(name)?.parse().ok());
        given
            .filter(|number| *number >= 0)
            .ok_or_else(|| Error::config(format!("{position} needs a `{name}` of 0 or more")))
    };
    let topic = partition
        .text(TOPIC)
        .ok_or_else(|| Error::config(format!("{partition} needs a `{TOPIC}`")))?;
    topics::check_name(topic)?;
    let index = i32::try_from(number(partition, PARTITION)?).unwrap_or(i32::MAX);
    Ok((
        (topic.to_owned(), index),
        offset.as_ref().map(|it| number(it, OFFSET)).transpose()?,
    ))
}

/// Of every topic, since the sink may have read others than it does now.
fn committed(consumer: &BaseConsumer) -> KafkaResult<Committed> {
    let mut all = TopicPartitionList::new();
    for topic in consumer.fetch_metadata(None, REQUEST_TIMEOUT)?.topics() {
        for partition in topic.partitions() {
            all.add_partition(topic.name(), partition.id());
        }
    }
    if all.count() == 0 {
        return Ok(Committed::new());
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

fn commit(consumer: &BaseConsumer, offsets: &Committed) -> KafkaResult<()> {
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
