//! Where to go on from: what Java's sink has left, and whether a table's marks
//! belong to the topics as they are now. Both need a client of the broker.

#[cfg(feature = "kafka")]
mod broker;
#[cfg(feature = "kafka")]
mod event;

use kconv::text::Quoted;
use kconv::{Error, Result};
use kconv_connector::{ClientRole, ConnectorContext, TopicPartition};

#[cfg(feature = "kafka")]
pub(crate) use self::broker::Broker;
use crate::errors::retry;
use crate::settings::{Config, GROUP, TableName};
use crate::table::Environment;

/// Without the feature `kafka` there is none.
#[cfg(not(feature = "kafka"))]
pub(crate) enum Broker {}

#[cfg(not(feature = "kafka"))]
impl Broker {
    pub(crate) async fn take_over(
        _: &Config,
        _: &ConnectorContext,
        _: &str,
    ) -> Result<Option<Self>> {
        Ok(None)
    }

    pub(crate) async fn tabular_offsets(
        &self,
        _: &[TopicPartition],
    ) -> Result<kconv_connector::SinkOffsets> {
        match *self {}
    }

    async fn end_of(&self, _: &TopicPartition) -> Result<i64> {
        match *self {}
    }
}

/// The name that stands for this sink in tables and in Java's control topic.
pub(crate) fn group(config: &Config, cx: &ConnectorContext) -> Result<String> {
    let consumer = cx.client_settings(ClientRole::Consumer)?;
    let given = config.settings.get(&GROUP).or(consumer.get("group.id"));
    Ok(given.map_or_else(
        || format!("connect-{}", cx.name()),
        |it| it.trim().to_owned(),
    ))
}

/// To be called before records are skipped for lying below a table's mark. Marks
/// outlive a topic that is deleted and made anew.
pub(crate) async fn check_mark(
    broker: Option<&Broker>,
    table: &TableName,
    partition: &TopicPartition,
    mark: i64,
    env: &Environment,
) -> Result<()> {
    if let Some(broker) = broker {
        let end = retry(env.config.retry_timeout, || broker.end_of(partition)).await?;
        if mark > end {
            let property =
                crate::commit::marks_property(&env.group, &env.config.table(table).branch);
            return Err(Error::config(format!(
                "{table} has {partition} up to offset {mark}, but that partition ends at {end}"
            ))
            .with_help(format!(
                "if the topic was made anew, remove it from the table's property {}",
                Quoted(&property)
            )));
        }
    }
    tracing::info!("{table} has {partition} up to offset {mark}, so earlier records are skipped");
    Ok(())
}
