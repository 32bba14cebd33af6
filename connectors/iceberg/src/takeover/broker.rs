//! Asking the broker about Java's groups and control topic.

use std::collections::BTreeMap;
use std::time::Duration;

use kconv::text::Quoted;
use kconv::{Error, ErrorKind, Params, Result};
use kconv_connector::{ClientRole, ConnectorContext, SinkOffsets, TopicPartition};
use kconv_kafka::{Consumer, GroupOffsets, settings};

use super::event::Rounds;
use crate::settings::{CONTROL_TOPIC, Config, TABULAR_GROUP};

const POLL_WAIT: Duration = Duration::from_millis(100);
const TIMEOUT: Duration = Duration::from_secs(60);

type Offsets = BTreeMap<kconv_kafka::TopicPartition, i64>;

pub(crate) struct Broker {
    /// The consumer's settings for reaching the cluster, without its group.
    connection: Params,
    own_group: String,
    /// Only if it has offsets.
    tabular_group: Option<String>,
}

impl Broker {
    /// Fails while Java's sink has files that are in no table. It commits their
    /// records' offsets first, so those records would never be read again.
    ///
    /// `None` on a test bench, which has no broker.
    pub(crate) async fn take_over(
        config: &Config,
        cx: &ConnectorContext,
        group: &str,
    ) -> Result<Option<Self>> {
        let consumer = cx.client_settings(ClientRole::Consumer)?;
        if consumer.get("bootstrap.servers").is_none() {
            return Ok(None);
        }
        let mut broker = Self {
            connection: settings::connection(&consumer),
            own_group: consumer.get("group.id").unwrap_or(group).trim().to_owned(),
            tabular_group: None,
        };
        let tabular = (config.settings.get(&TABULAR_GROUP))
            .map_or_else(|| format!("cg-control-{}", cx.name()), str::to_owned);
        let groups = [
            format!("{group}-coord"),
            group.to_owned(),
            format!("{tabular}-coord"),
            tabular.clone(),
        ];
        let [done, data, tabular_done, tabular_data] = broker.offsets_of(groups).await?;
        let topic = config.settings.text(&CONTROL_TOPIC);
        let sinks = [
            (group, done, &data),
            (&tabular, tabular_done, &tabular_data),
        ];
        for (group, done, data) in sinks {
            // A task lists its files and commits its offsets in one transaction.
            if !done.is_empty() || !data.is_empty() {
                broker.check_control_topic(topic, group, done).await?;
            }
        }
        broker.tabular_group = (!tabular_data.is_empty()).then_some(tabular);
        Ok(Some(broker))
    }

    /// Tabular's sink kept its offsets in a group of its own. These are the ones
    /// that are ahead of ours.
    pub(crate) async fn tabular_offsets(
        &self,
        partitions: &[TopicPartition],
    ) -> Result<SinkOffsets> {
        let Some(tabular) = self.tabular_group.clone() else {
            return Ok(SinkOffsets::new());
        };
        let [theirs, ours] = self.offsets_of([tabular, self.own_group.clone()]).await?;
        let ahead = partitions.iter().filter_map(|partition| {
            let key = (partition.topic.clone(), partition.partition);
            let offset = *theirs.get(&key)?;
            let is_ahead = ours.get(&key).is_none_or(|&it| it < offset);
            is_ahead.then(|| (partition.clone(), offset))
        });
        Ok(ahead.collect())
    }

    pub(super) async fn end_of(&self, partition: &TopicPartition) -> Result<i64> {
        let connection = self.connection.clone();
        let partitions = [(partition.topic.clone(), partition.partition)];
        let ends = blocking(move || ends(&connection, "read_uncommitted", &partitions)).await?;
        Ok(ends.first().copied().unwrap_or(0))
    }

    async fn offsets_of<const N: usize>(&self, groups: [String; N]) -> Result<[Offsets; N]> {
        let mut all = [(); N].map(|()| Offsets::new());
        for (group, offsets) in groups.iter().zip(&mut all) {
            let reader = GroupOffsets::new(&self.connection.clone().with("group.id", group))?;
            match reader.read().await {
                Err(error) if error.kind() == ErrorKind::Denied => warn_of_denial(&error),
                answer => *offsets = answer?,
            }
        }
        Ok(all)
    }

    /// `done` says how far the group's coordinator has put the topic's files into
    /// tables. It is empty before its first commit, and once it has expired.
    async fn check_control_topic(&self, topic: &str, group: &str, done: Offsets) -> Result<()> {
        let done = done.into_iter().filter(|((it, _), _)| it == topic);
        let done = BTreeMap::from_iter(done.map(|((_, partition), it)| (partition, it)));
        let has_offsets = !done.is_empty();
        let (connection, names) = (self.connection.clone(), [topic, group].map(str::to_owned));
        let rounds = blocking(move || read_rounds(&connection, &names[0], &names[1], &done));
        let setting = match rounds.await {
            Err(error) if error.kind() == ErrorKind::Denied && !has_offsets => {
                warn_of_denial(&error);
                return Ok(());
            }
            Err(error) => return Err(error),
            Ok(rounds) if !rounds.has_files() => return Ok(()),
            Ok(_) if has_offsets => "",
            Ok(rounds) if rounds.has_ended() => return Ok(()),
            // A coordinator without offsets would start after those files.
            Ok(_) => " with `iceberg.kafka.auto.offset.reset=earliest`",
        };
        Err(Error::config(format!(
            "Java's Iceberg sink has listed files in {} that it has not committed",
            Quoted(topic)
        ))
        .with_help(format!(
            "run Java's sink{setting} until it has committed them, and stop it while no records come"
        )))
    }
}

/// Java's sink needs the right that is missing, so it has not run as this user.
fn warn_of_denial(error: &Error) {
    tracing::warn!("nothing is taken over from Java's Iceberg sink: {error}");
}

/// Reads from `done` on, and other partitions from their start.
fn read_rounds(
    connection: &Params,
    topic: &str,
    group: &str,
    done: &BTreeMap<i32, i64>,
) -> Result<Rounds> {
    let reading = (connection.clone())
        .with("enable.partition.eof", "true")
        .with("allow.auto.create.topics", "false")
        .with("auto.offset.reset", "earliest");
    let consumer = Consumer::new(&reading)?;
    let Some(count) = consumer.partition_count(topic, TIMEOUT)? else {
        return Ok(Rounds::default());
    };
    let partitions = Vec::from_iter((0..count).map(|it| (topic.to_owned(), it)));
    // An open transaction hides all events after its first.
    let written = ends(connection, "read_uncommitted", &partitions)?;
    let readable = ends(connection, "read_committed", &partitions)?;
    if written
        .iter()
        .zip(readable)
        .any(|(&written, it)| it < written)
    {
        let problem = format!("a transaction is open in {}", Quoted(topic));
        return Err(Error::unavailable(problem));
    }
    let start = |it: kconv_kafka::TopicPartition| (it.clone(), done.get(&it.1).copied());
    consumer.assign(partitions.into_iter().map(start))?;
    let (started, mut rounds) = (std::time::Instant::now(), Rounds::default());
    while !consumer.is_at_end() {
        if started.elapsed() > 10 * TIMEOUT {
            let problem = format!("cannot read {} to its end", Quoted(topic));
            return Err(Error::unavailable(problem));
        }
        for event in consumer.poll(consumer.max_poll_records(), POLL_WAIT)? {
            rounds.add(&event.read().0.value.unwrap_or_default(), group);
        }
    }
    Ok(rounds)
}

fn ends(
    connection: &Params,
    isolation: &str,
    partitions: &[kconv_kafka::TopicPartition],
) -> Result<Vec<i64>> {
    let consumer = Consumer::new(&connection.clone().with("isolation.level", isolation))?;
    let ranges = consumer.offset_ranges(partitions)?;
    Ok(ranges.into_iter().map(|it| it.end).collect())
}

async fn blocking<T: Send + 'static>(
    call: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let outcome = tokio::task::spawn_blocking(call).await;
    outcome.map_err(|error| Error::io(error.to_string()))?
}
