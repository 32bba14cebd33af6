//! A sink's offsets, which are those of its consumer group.

use std::collections::BTreeMap;
use std::sync::Arc;

use kconv::{Error, Result, check_topic_name};
use kconv_kafka::settings::Client;
use kconv_kafka::{GroupOffsets, TopicPartition};

use crate::Position;
use crate::config::clients;
use crate::config::definition::Definition;
use crate::storage::OffsetChange;
use crate::task::{ConnectorCalls, Host};

const TOPIC: &str = "kafka_topic";
const PARTITION: &str = "kafka_partition";
const OFFSET: &str = "kafka_offset";

pub(super) struct Group {
    offsets: GroupOffsets,
    sink: ConnectorCalls,
}

impl Group {
    pub(super) fn of(host: &Host, definition: Definition) -> Result<Self> {
        // The group is where its consumers connect, whatever `admin.*` says.
        let consumer = clients::of_task(&definition, Client::Consumer, 0)?;
        Ok(Self {
            offsets: GroupOffsets::new(&consumer)?,
            sink: host.connector(Arc::new(definition))?,
        })
    }

    pub(super) async fn read(&self) -> Result<Vec<(Position, Position)>> {
        let committed = self.offsets.read().await?.into_iter();
        let positions = committed.map(|((topic, partition), offset)| {
            let partition = Position::new()
                .with_text(TOPIC, topic)
                .with_integer(PARTITION, partition.into());
            (partition, Position::new().with_integer(OFFSET, offset))
        });
        Ok(positions.collect())
    }

    /// If it fails half-way, the offsets of other partitions are as they were.
    pub(super) async fn alter(&self, changes: Vec<OffsetChange>) -> Result<()> {
        let changes = changes.iter().map(parse).collect::<Result<_>>()?;
        self.ask_sink(&changes).await?;
        self.offsets.alter(changes).await
    }

    pub(super) async fn delete(&self) -> Result<()> {
        let partitions = self.offsets.read().await?.into_keys();
        self.ask_sink(&partitions.map(|it| (it, None)).collect())
            .await?;
        self.offsets.delete_group().await
    }

    async fn ask_sink(&self, changes: &BTreeMap<TopicPartition, Option<i64>>) -> Result<()> {
        let changes = (changes.iter()).map(|((topic, partition), next)| {
            (crate::TopicPartition::new(topic, *partition), *next)
        });
        self.sink.alter_sink_offsets(changes.collect()).await
    }
}

fn parse((partition, offset): &OffsetChange) -> Result<(TopicPartition, Option<i64>)> {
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
    check_topic_name(topic)?;
    let index = i32::try_from(number(partition, PARTITION)?).unwrap_or(i32::MAX);
    Ok((
        (topic.to_owned(), index),
        offset.as_ref().map(|it| number(it, OFFSET)).transpose()?,
    ))
}
