//! Where offsets, connectors' settings and statuses are kept: in a file, or in three topics.

#[cfg(feature = "kafka")]
mod connector_offsets;
mod java_offset_file;
mod offset_file;
#[cfg(feature = "kafka")]
mod state;
#[cfg(feature = "kafka")]
pub(crate) mod stats;
#[cfg(feature = "kafka")]
pub(crate) mod topics;

use kconv::{Error, Result, async_trait};

#[cfg(feature = "kafka")]
pub(crate) use self::connector_offsets::ConnectorOffsets;
pub(crate) use self::offset_file::OffsetFile;
#[cfg(feature = "kafka")]
pub(crate) use self::state::{Assignment, Change, Restart, Status, Target, TaskId, TopicUse};
use crate::{Position, SourceOffsets};

/// A source partition with its new offset, or with `None` to forget it.
pub(crate) type OffsetChange = (Position, Option<Position>);

/// Keeps the offsets of all connectors. An outage is `Unavailable`, and is tried again.
#[async_trait]
pub(crate) trait OffsetStore: Send + Sync {
    /// All that was written for a connector so far, by any worker.
    async fn read(&self, connector: &str) -> Result<SourceOffsets>;

    /// Returns once the changes are durable. It may be cancelled.
    async fn write(&self, connector: &str, changes: Vec<OffsetChange>) -> Result<()>;

    /// `None` for a file, which cannot join a transaction.
    #[cfg(feature = "kafka")]
    fn as_topic(&self) -> Option<&kconv_kafka::internal::Log<topics::Offsets>> {
        None
    }
}

/// The changes that store these offsets.
pub(crate) fn to_changes(offsets: SourceOffsets) -> Vec<OffsetChange> {
    offsets.into_iter().map(|(it, at)| (it, Some(at))).collect()
}

/// Reads a key as Java stores it, in its file and in its topic: `["NAME",{PARTITION}]`.
pub(crate) fn parse_key(key: &[u8]) -> Result<(String, Position)> {
    let (connector, partition): (String, Option<Position>) =
        serde_json::from_slice(key).map_err(unreadable)?;
    Ok((connector, partition.unwrap_or_default()))
}

/// Reads a value as Java stores it.
pub(crate) fn parse_offset(value: Option<&[u8]>) -> Result<Option<Position>> {
    value
        .map_or(Ok(None), serde_json::from_slice)
        .map_err(unreadable)
}

#[expect(clippy::needless_pass_by_value)]
fn unreadable(error: serde_json::Error) -> Error {
    Error::config(format!("an offset is not as Connect stores it: {error}"))
}
