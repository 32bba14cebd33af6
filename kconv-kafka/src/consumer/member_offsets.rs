//! Committing a consumer's offsets in a producer's transaction.

use std::fmt;
use std::sync::Arc;

use kconv::{Error, Result};
use rdkafka::TopicPartitionList;
use rdkafka::consumer::{Consumer as _, ConsumerGroupMetadata};

use super::{Consumer, Positions};
use crate::errors::kafka_error;
use crate::native;

/// A consumer's offsets and its place in its group, for
/// [`Producer::send_offsets`](crate::Producer::send_offsets).
#[derive(Clone)]
pub struct MemberOffsets {
    pub(crate) offsets: TopicPartitionList,
    pub(crate) member: Arc<ConsumerGroupMetadata>,
}

impl Consumer {
    /// Prepares to commit these offsets in a transaction. Once that is committed, call
    /// [`mark_committed`](Self::mark_committed).
    ///
    /// # Errors
    ///
    /// `Unavailable` if the group has gone on without this consumer. Abort the transaction then,
    /// and read again from the committed offsets.
    pub fn member_offsets(&self, positions: &Positions) -> Result<MemberOffsets> {
        self.check_group()?;
        // A broker does not check a commit that has no generation. The look comes second, since a
        // lost generation stays lost until the owner has carried out a rebalance.
        let member = self.client.group_metadata();
        let is_member = native::has_generation(&self.client) && !self.client.assignment_lost();
        let Some(member) = member.filter(|_| is_member) else {
            return Err(Error::unavailable("the consumer has lost its partitions"));
        };
        Ok(MemberOffsets {
            offsets: self.labeled(positions).map_err(|it| kafka_error(&it))?,
            member: Arc::new(member),
        })
    }
}

impl fmt::Debug for MemberOffsets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MemberOffsets").finish_non_exhaustive()
    }
}
