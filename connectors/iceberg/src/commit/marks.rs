//! A table's *marks*: for each Kafka partition, the offset after its last record
//! in the table.
//!
//! They are a property of the table, which outlives the expiry of snapshots.

use std::collections::BTreeMap;

use iceberg::spec::{MAIN_BRANCH, TableMetadata};
use kconv::{Error, Result};
use kconv_connector::TopicPartition;
use serde::{Deserialize, Serialize};

use crate::errors::OrFail;

const VERSION: u32 = 1;

#[derive(Deserialize, Serialize)]
pub(crate) struct Marks {
    version: u32,
    /// By topic and partition.
    offsets: BTreeMap<String, BTreeMap<i32, i64>>,
}

/// The name of the property for one consumer group and one branch.
pub(crate) fn marks_property(group: &str, branch: &str) -> String {
    match branch {
        MAIN_BRANCH => format!("kconv.offsets.{group}"),
        _ => format!("kconv.branch-offsets.{branch}/{group}"),
    }
}

impl Marks {
    pub(crate) fn of(table: &TableMetadata, property: &str) -> Result<Self> {
        let Some(json) = table.properties().get(property) else {
            return Ok(Self {
                version: VERSION,
                offsets: BTreeMap::new(),
            });
        };
        let marks: Self =
            serde_json::from_str(json).or_fail(&format!("read the property `{property}`"))?;
        match marks.version {
            VERSION => Ok(marks),
            _ => Err(Error::config(format!(
                "the property `{property}` was written by a later release"
            ))),
        }
    }

    /// 0 if the table has nothing of this partition.
    pub(crate) fn get(&self, partition: &TopicPartition) -> i64 {
        let topic = self.offsets.get(&partition.topic);
        topic
            .and_then(|it| it.get(&partition.partition).copied())
            .unwrap_or(0)
    }

    pub(super) fn set(&mut self, partition: &TopicPartition, mark: i64) {
        let topic = self.offsets.entry(partition.topic.clone()).or_default();
        topic.insert(partition.partition, mark);
    }

    pub(super) fn to_json(&self) -> Result<String> {
        serde_json::to_string(self).or_fail("write the offsets")
    }
}
