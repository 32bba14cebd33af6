//! Making sure that a topic can hold the group's state.

use std::sync::Arc;

use kconv::text::Quoted;
use kconv::{Error, ErrorKind, Result};
use kconv_kafka::{Admin, Log, LogClients, LogState};

use super::config::Topic;
use super::{DistributedConfig, persist};

/// Creates the topic if it is missing, checks it, and starts to read it.
pub(super) async fn open<C: LogState>(
    config: &DistributedConfig,
    topic: &Topic,
    clients: &Arc<LogClients>,
) -> Result<Log<C>> {
    let Topic {
        name,
        shape,
        is_ordered,
    } = topic;
    let admin = Admin::new(&config.admin)?;
    persist(|| admin.ensure_topic(name, shape)).await?;
    let log = persist(|| Log::open(clients, name)).await?;
    let partitions = log.partitions();
    if *is_ordered && partitions > 1 {
        return Err(
            Error::config(format!("{} has {partitions} partitions", Quoted(name)))
                .with_help("`config.storage.topic` must have exactly one"),
        );
    }
    let policy = persist(|| cleanup_policy(&admin, name)).await?;
    if policy.is_some_and(|policy| policy.contains("delete")) {
        return Err(
            Error::config(format!("Kafka deletes the old records of {}", Quoted(name)))
                .with_help("set the topic's `cleanup.policy` to `compact`"),
        );
    }
    Ok(log)
}

/// `None` if the broker cannot or may not tell, which Java accepts too.
async fn cleanup_policy(admin: &Admin, topic: &str) -> Result<Option<String>> {
    match admin.topic_settings(topic).await {
        Ok(settings) => Ok(settings.effective.get("cleanup.policy").map(str::to_owned)),
        Err(error) if error.kind() == ErrorKind::Unavailable => Err(error),
        Err(_) => Ok(None),
    }
}
