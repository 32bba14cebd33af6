//! Reading and creating the ACLs of topics.

use std::collections::BTreeSet;

use kconv::Result;
use rdkafka::error::RDKafkaErrorCode as Code;

use super::{AT_ONCE, Admin, admin_error};
use crate::TopicAcl;
use crate::native::admin as native;

impl Admin {
    /// The ACLs that name a topic in full. Those with a prefix are left out.
    ///
    /// There are none also if the cluster has no authorizer, or this client may not `Describe` the
    /// cluster: librdkafka drops the broker's error.
    pub async fn topic_acls(&self) -> Result<BTreeSet<TopicAcl>> {
        let describing = self.with_client(|client| native::describe_acls(client)?.wait());
        let failed = |code| admin_error(code).context("cannot read the ACLs");
        Ok(describing.await?.map_err(failed)?.into_iter().collect())
    }

    /// Creates ACLs. That one exists is no error.
    pub async fn create_acls(&self, acls: Vec<TopicAcl>) -> Result<()> {
        let creating = self.with_client(move |client| {
            let mut chunks = acls.chunks(AT_ONCE);
            chunks.try_for_each(|chunk| native::create_acls(client, chunk)?.wait())
        });
        creating.await?.map_err(|code| {
            let error = admin_error(code).context("cannot create ACLs");
            match code {
                Code::SecurityDisabled => error
                    .with_kind(kconv::ErrorKind::Config)
                    .with_help("the brokers need an `authorizer.class.name`"),
                _ => error,
            }
        })
    }
}
