//! The offsets of many consumer groups at once.

use std::collections::{BTreeMap, BTreeSet};

use kconv::text::Quoted;
use kconv::{Error, Result};
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::RDKafkaErrorCode as Code;

use super::{Admin, admin_error, ask_each};
use crate::errors::Health;
use crate::native::{LoggedIn, admin as native};
use crate::{CommittedOffsets, REQUEST_TIMEOUT, spawn_blocking};

/// What became of the offsets that were to be committed for a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GroupCommit {
    /// The group has them.
    Committed,
    /// Nothing was changed, since the group has members.
    HasMembers,
}

impl Admin {
    /// The consumer groups that this client may see, with or without members.
    pub async fn groups(&self) -> Result<BTreeSet<String>> {
        let listing = self.with_client(|client| native::list_groups(client).wait());
        let failed = |code| admin_error(code).context("cannot list the consumer groups");
        Ok(listing.await?.map_err(failed)?.into_iter().collect())
    }

    /// The offsets of each of these groups, or why it has failed alone. A group that does not
    /// exist has none.
    pub async fn committed_offsets(
        &self,
        groups: Vec<String>,
    ) -> Result<BTreeMap<String, Result<CommittedOffsets>>> {
        if groups.is_empty() {
            return Ok(BTreeMap::new());
        }
        let named = groups.iter().find(|group| !group.is_empty());
        let mut config = self.config.clone();
        // The consumer joins no group and commits nothing. Any other name might need another ACL.
        config.set("group.id", named.map_or("kconv", String::as_str));
        config.set("enable.auto.commit", "false");
        let asking = spawn_blocking(move || {
            let consumer: LoggedIn<BaseConsumer<_>> = config.create(Health::default())?;
            // Without a connection, each round of requests would wait for its own time-out.
            if consumer
                .client()
                .fetch_cluster_id(REQUEST_TIMEOUT)
                .is_none()
            {
                return Ok(None);
            }
            let answers = ask_each(&groups, |group| native::list_offsets(&consumer, group));
            let outcomes = groups.into_iter().zip(answers).map(|(group, answer)| {
                let offsets = answer.map_err(|code| failure("read", &group, code));
                (group, offsets)
            });
            Ok(Some(outcomes.collect()))
        });
        if let Some(outcomes) = asking.await? {
            return Ok(outcomes);
        }
        // This tells a refusal from an outage.
        self.cluster_id(REQUEST_TIMEOUT).await?;
        Err(admin_error(Code::OperationTimedOut).context("cannot read the offsets of groups"))
    }

    /// Commits offsets for groups from outside them, and says of each what became of that. Each
    /// group needs at least one offset.
    pub async fn commit_offsets(
        &self,
        groups: BTreeMap<String, CommittedOffsets>,
    ) -> Result<BTreeMap<String, Result<GroupCommit>>> {
        self.with_client(move |client| {
            let answers = ask_each(&groups, |(group, offsets)| {
                native::alter_offsets(client, group, offsets)
            });
            let outcomes = groups.into_keys().zip(answers).map(|(group, answer)| {
                let commit = match answer {
                    Ok(()) => Ok(GroupCommit::Committed),
                    Err(Code::UnknownMemberId | Code::RebalanceInProgress) => {
                        Ok(GroupCommit::HasMembers)
                    }
                    Err(code) => Err(failure("commit", &group, code)),
                };
                (group, commit)
            });
            outcomes.collect()
        })
        .await
    }
}

fn failure(verb: &str, group: &str, code: Code) -> Error {
    let group = Quoted(group);
    admin_error(code).context(format!("cannot {verb} the offsets of the group {group}"))
}
