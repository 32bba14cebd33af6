//! Copying the ACLs of topics. None is ever removed.

use kconv::Result;
use kconv_kafka::{AclOperation, AclPermission, TopicAcl};

use super::topics::TopicCopy;
use crate::clusters::Clusters;
use crate::config::{Cluster, Policy};

pub(super) struct Acls {
    policy: Policy,
    /// Whether the log has said that the source shows none.
    has_noted_none: bool,
}

impl Acls {
    pub(super) fn new(policy: &Policy) -> Self {
        Self {
            policy: policy.clone(),
            has_noted_none: false,
        }
    }

    pub(super) async fn sync(&mut self, clusters: &Clusters, copies: &[TopicCopy]) -> Result<()> {
        let acls = clusters.admin(Cluster::Source)?.topic_acls().await?;
        if acls.is_empty() && !std::mem::replace(&mut self.has_noted_none, true) {
            tracing::info!(
                "{}: the source shows no ACLs of topics; it has none, has no authorizer, \
                 or does not let this client `Describe` the cluster",
                self.policy
            );
        }
        let mut wanted = Vec::from_iter(acls.into_iter().filter_map(|acl| {
            let index = copies.binary_search_by(|it| it.source.cmp(&acl.topic));
            of_copy(acl, &copies[index.ok()?].remote)
        }));
        if wanted.is_empty() {
            return Ok(());
        }
        let target = clusters.admin(Cluster::Target)?;
        let existing = target.topic_acls().await?;
        wanted.retain(|it| !existing.contains(it));
        target.create_acls(wanted).await
    }
}

/// Only MirrorMaker is to write to a copy.
fn of_copy(mut acl: TopicAcl, remote: &str) -> Option<TopicAcl> {
    acl.operation = match (acl.permission, acl.operation) {
        (AclPermission::Allow, AclOperation::Write) => return None,
        (AclPermission::Allow, AclOperation::All) => AclOperation::Read,
        (_, operation) => operation,
    };
    acl.topic = remote.to_owned();
    Some(acl)
}
