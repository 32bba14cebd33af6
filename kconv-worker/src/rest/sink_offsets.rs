//! A sink's offsets, which are those of its consumer group.

use kconv::{Error, Result};
use kconv_kafka::settings::Client;
use kconv_kafka::{GroupOffsets, TopicPartition, check_topic_name};

use crate::Position;
use crate::config::clients;
use crate::definition::Definition;
use crate::storage::OffsetChange;

const TOPIC: &str = "kafka_topic";
const PARTITION: &str = "kafka_partition";
const OFFSET: &str = "kafka_offset";

pub(super) struct Group(GroupOffsets);

impl Group {
    pub(super) fn of(definition: &Definition) -> Result<Self> {
        // The group is where its consumers connect, whatever `admin.*` says.
        GroupOffsets::new(&clients::of_task(definition, Client::Consumer, 0)?).map(Self)
    }

    pub(super) async fn read(&self) -> Result<Vec<(Position, Position)>> {
        let committed = self.0.read().await?.into_iter();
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
        self.0.alter(changes).await
    }

    pub(super) async fn delete(&self) -> Result<()> {
        self.0.delete_group().await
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
