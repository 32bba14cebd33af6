//! Making sure that a topic can hold the group's state.

use std::sync::Arc;
use std::time::{Duration, Instant};

use kconv::retry::RetryPolicy;
use kconv::text::Quoted;
use kconv::{Error, ErrorKind, Params, Result};
use kconv_kafka::Admin;
use kconv_kafka::internal::{Log, LogClients, LogState};

use crate::config::distributed::Topic;

/// The delay is short and constant, since a worker that waits here runs no task.
const RETRY: RetryPolicy = RetryPolicy::new(Duration::from_millis(500), Duration::from_millis(500));
/// A shorter outage is no news: a topic that was just created takes a moment to appear.
const WARNING_INTERVAL: Duration = Duration::from_secs(5);

/// Creates the topic if it is missing, checks it, and starts to read it.
pub(crate) async fn open<C: LogState>(
    admin: &Params,
    topic: &Topic,
    clients: &Arc<LogClients>,
) -> Result<Log<C>> {
    let Topic {
        name,
        creation,
        is_ordered,
    } = topic;
    let admin = Admin::new(admin)?;
    retry_outages(|| admin.ensure_topic(name, creation)).await?;
    let log = retry_outages(|| Log::open(clients, name)).await?;
    let partitions = log.partitions();
    if *is_ordered && partitions > 1 {
        return Err(
            Error::config(format!("{} has {partitions} partitions", Quoted(name)))
                .with_help("`config.storage.topic` must have exactly one"),
        );
    }
    // `compact,delete` deletes too: a connector that was not changed for a week would vanish.
    let policy = retry_outages(|| cleanup_policy(&admin, name)).await?;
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

/// Calls again for as long as the error is an outage.
pub(crate) async fn retry_outages<T, F: Future<Output = Result<T>>>(
    call: impl Fn() -> F,
) -> Result<T> {
    let (mut backoff, mut last_warning) = (RETRY.start(), Instant::now());
    loop {
        let error = match call().await {
            Ok(done) => return Ok(done),
            Err(error) => error,
        };
        let Some(delay) = backoff.delay_after(&error) else {
            return Err(error);
        };
        if last_warning.elapsed() > WARNING_INTERVAL {
            tracing::warn!("{error}");
            last_warning = Instant::now();
        }
        tokio::time::sleep(delay).await;
    }
}
