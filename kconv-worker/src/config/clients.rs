//! Kafka's clients, with the settings and the defaults of Java's worker.

pub(crate) mod admin;
pub(crate) mod consumed;
mod defaults;
mod errors;
mod jaas;
mod member;
mod native;
mod positions;
mod producer;
mod reconcile;
mod reset;
mod security;
mod translate;

use kconv::{Error, Params, Providers, Result, Setting, Settings};
use rdkafka::ClientConfig;

pub(crate) use self::defaults::{short_session, unlike_java};
pub(crate) use self::errors::{Health, kafka_error};
pub(crate) use self::member::Member;
pub(crate) use self::native::delete_offsets;
pub(crate) use self::positions::Positions;
pub(crate) use self::producer::Producer;
pub use self::producer::{Refusal, SendRules};
pub(crate) use self::translate::translate;
use crate::config::WorkerConfig;
use crate::config::settings::{BOOTSTRAP_SERVERS, GROUP_ID, NAME, OVERRIDE_POLICY};
use crate::connector::Kind;
use crate::definition::Definition;

const MAX_POLL_RECORDS: Setting =
    Setting::integer("max.poll.records", "The most messages in one batch.")
        .between(1, i32::MAX as i64)
        .with_default("500");

/// What a client is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Client {
    Producer,
    Consumer,
    Admin,
}

impl Client {
    pub(crate) const ALL: [Self; 3] = [Self::Producer, Self::Consumer, Self::Admin];

    pub(crate) fn used_by(kind: Kind) -> impl Iterator<Item = Self> {
        Self::ALL
            .into_iter()
            .filter(move |client| *client != Self::Consumer || kind == Kind::Sink)
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Producer => "producer",
            Self::Consumer => "consumer",
            Self::Admin => "admin",
        }
    }
}

/// A client of the worker itself, from the connection's settings that have no prefix.
pub(crate) fn of_worker(worker: &WorkerConfig, client: Client) -> Result<ClientConfig> {
    translate(
        &connection(worker, true).with("client.id", "kconv-worker"),
        client,
    )
}

/// A task's client: the connector's `….override.*` over the worker's `producer.*` and so on.
pub(crate) fn of_task(definition: &Definition, client: Client, task: u32) -> Result<ClientConfig> {
    translate(&task_params(definition, client, task)?, client)
}

/// [`of_task`], before translation.
pub(crate) fn task_params(definition: &Definition, client: Client, task: u32) -> Result<Params> {
    let (connector, role) = (definition.name(), client.name());
    let given = written_params(
        &definition.worker,
        definition.params(),
        &definition.providers,
        client,
    )?;
    let mut defaults =
        Params::new().with("client.id", format!("connector-{role}-{connector}-{task}"));
    if client == Client::Consumer {
        defaults.insert("group.id", format!("connect-{connector}"));
        // So that a dead worker's partitions move with its tasks.
        if definition.worker.is_distributed() {
            defaults = short_session(&given).over(&defaults);
        }
    }
    Ok(given.over(&defaults))
}

/// What a worker and a connector say about one of the connector's clients.
pub(crate) fn written_params(
    worker: &WorkerConfig,
    connector: &Params,
    providers: &Providers,
    client: Client,
) -> Result<Params> {
    let overrides = connector.under(&format!("{}.override.", client.name()));
    let forbidden = overrides
        .iter()
        .filter(|(name, _)| !worker.allows_override(name));
    let problem = format!(
        "the worker's `{}` does not allow it",
        OVERRIDE_POLICY.name()
    );
    Error::all(forbidden.map(|(name, _)| overrides.invalid(name, &problem)))?;
    let overrides = providers.expand(&overrides, &[Setting::text("*", "")])?;
    Ok(overrides.over(&for_tasks(worker, client, &overrides)))
}

/// A consumer's `max.poll.records`, which librdkafka leaves to us.
pub(crate) fn batch_size(params: &Params) -> Result<usize> {
    Ok(Settings::read_among_others(params, &[MAX_POLL_RECORDS])?.size(&MAX_POLL_RECORDS))
}

/// Checks the settings of the clients that a connector's tasks will have.
pub(crate) fn check(definition: &Definition) -> Result<()> {
    Error::all(
        Client::used_by(definition.plugin.kind)
            .filter_map(|client| check_one(definition, client).err()),
    )
}

/// A sink in the workers' own group would break their election, as one named `cluster` would do
/// with Java's sample file.
fn check_one(definition: &Definition, client: Client) -> Result<()> {
    let config = of_task(definition, client, 0)?;
    match definition.worker.settings.get(&GROUP_ID) {
        Some(group) if client == Client::Consumer && config.get("group.id") == Some(group) => {
            Err(definition
                .settings
                .invalid(
                    &NAME,
                    "the sink's consumer group would be the workers' own `group.id`",
                )
                .with_help("use another name, or another `consumer.override.group.id`"))
        }
        _ => Ok(()),
    }
}

/// Checks the settings of the worker's own clients, and those that it gives to tasks.
pub(crate) fn check_worker(worker: &WorkerConfig) -> Result<()> {
    let for_tasks =
        Client::ALL.map(|client| translate(&for_tasks(worker, client, &Params::new()), client));
    Error::all(
        [of_worker(worker, Client::Admin)]
            .into_iter()
            .chain(for_tasks)
            .filter_map(Result::err),
    )
}

/// Java wants the security settings repeated under each prefix. Where they are not, we inherit them,
/// but the worker's own credentials follow no client to other brokers.
fn for_tasks(worker: &WorkerConfig, client: Client, overrides: &Params) -> Params {
    let own = worker.params().under(&format!("{}.", client.name()));
    let given = overrides.over(&own);
    let names_brokers = [BOOTSTRAP_SERVERS.name(), "metadata.broker.list"]
        .iter()
        .any(|it| given.get(it).is_some());
    let stands_alone = names_brokers || own.get("security.protocol").is_some();
    own.over(&connection(worker, !stands_alone))
}

pub(crate) fn connection(worker: &WorkerConfig, with_security: bool) -> Params {
    let mut params = worker.params().clone();
    params.retain(|name| is_about_connection(name) && (with_security || !security::covers(name)));
    params
}

/// An admin client for the cluster that another client's settings name.
pub(crate) fn translate_connection(params: &Params) -> Result<ClientConfig> {
    let mut connection = params.clone();
    connection.retain(is_about_connection);
    translate(&connection, Client::Admin)
}

/// Whether a setting says where a cluster is, how to get in, or what to log of that.
pub(crate) fn is_about_connection(name: &str) -> bool {
    matches!(
        name,
        "bootstrap.servers" | "metadata.broker.list" | "broker.address.family" | "debug"
    ) || security::covers(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// librdkafka keeps to these, and shows nobody how full its queue is.
    #[test]
    fn a_consumer_reads_10_000_messages_or_4_mebibytes_ahead() -> Result<()> {
        let worker = WorkerConfig::new(&Params::new().with("bootstrap.servers", "own.invalid:1"))?;
        let config = translate(
            &for_tasks(&worker, Client::Consumer, &Params::new()),
            Client::Consumer,
        )?;
        assert_eq!(config.get("queued.min.messages"), Some("10000"));
        assert_eq!(config.get("queued.max.messages.kbytes"), Some("4096"));
        Ok(())
    }

    #[test]
    fn compression_levels_end_at_12() -> Result<()> {
        for (given, used) in [("11", "11"), ("12", "12"), ("13", "12")] {
            let params = [
                ("bootstrap.servers", "own.invalid:1"),
                ("compression.type", "zstd"),
                ("compression.zstd.level", given),
            ];
            let config = translate(&Params::from_iter(params), Client::Producer)?;
            assert_eq!(config.get("compression.level"), Some(used));
        }
        Ok(())
    }

    /// The mock cluster speaks no SASL, so no worker with credentials can be started on it.
    #[test]
    fn the_workers_credentials_follow_no_connector_to_other_brokers() -> Result<()> {
        let worker = [
            ("bootstrap.servers", "own.invalid:1"),
            ("sasl.password", "hunter2"),
        ];
        let worker = WorkerConfig::new(&Params::from_iter(worker))?;
        for (name, inherited) in [
            ("client.id", Some("hunter2")),
            ("bootstrap.servers", None),
            ("metadata.broker.list", None),
        ] {
            let overrides = Params::new().with(name, "other.invalid:1");
            let params = for_tasks(&worker, Client::Producer, &overrides);
            assert_eq!(params.get("sasl.password"), inherited, "{name}");
        }
        Ok(())
    }
}
