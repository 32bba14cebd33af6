//! The ACLs of single topics.

/// An ACL whose resource is one topic, named in full.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct TopicAcl {
    /// The topic's name, or `*` for all.
    pub topic: String,
    /// Whom it is about, such as `User:ann`.
    pub principal: String,
    /// The address that they connect from, or `*` for any.
    pub host: String,
    /// What they want to do.
    pub operation: AclOperation,
    /// Whether they may.
    pub permission: AclPermission,
}

/// What can be done to a topic, by the names of `kafka-acls`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum AclOperation {
    /// Any of the others.
    All,
    /// Consuming.
    Read,
    /// Producing.
    Write,
    /// Creating the topic.
    Create,
    /// Deleting the topic or its records.
    Delete,
    /// Adding partitions.
    Alter,
    /// Seeing the topic and its offsets.
    Describe,
    /// Reading its settings.
    DescribeConfigs,
    /// Changing its settings.
    AlterConfigs,
}

/// Whether an ACL allows its operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum AclPermission {
    /// It is allowed, unless another ACL denies it.
    Allow,
    /// It is denied.
    Deny,
}

impl TopicAcl {
    /// One that holds for any host.
    pub fn new(
        topic: impl Into<String>,
        principal: impl Into<String>,
        operation: AclOperation,
        permission: AclPermission,
    ) -> Self {
        Self {
            topic: topic.into(),
            principal: principal.into(),
            host: "*".to_owned(),
            operation,
            permission,
        }
    }
}
