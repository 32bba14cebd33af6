//! Copying the ACLs of topics. None is ever removed.

use std::sync::Once;

use kconv::Result;
use kconv_kafka::{AclOperation, AclPermission, TopicAcl};

use super::topics::TopicCopy;
use crate::clusters::Clusters;
use crate::config::{Cluster, Policy};

pub(super) async fn sync(clusters: &Clusters, policy: &Policy, copies: &[TopicCopy]) -> Result<()> {
    let acls = clusters.admin(Cluster::Source)?.topic_acls().await?;
    if acls.is_empty() {
        static SAID: Once = Once::new();
        SAID.call_once(|| {
            tracing::info!(
                "{policy}: the source shows no ACLs of topics; it has none, has no authorizer, \
                 or does not let this client `Describe` the cluster"
            );
        });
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
