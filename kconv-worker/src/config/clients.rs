//! The settings that a worker gives to its own Kafka clients, and to those of its tasks.

use std::borrow::Cow;
use std::time::Duration;

use kconv::{Error, Params, Providers, Result, Setting};
use kconv_kafka::Admin;
use kconv_kafka::settings::{self, Client};

use super::WorkerConfig;
use super::access::Trust;
use super::settings::distributed::{CONFIGS, OFFSETS, STATUSES, Storage};
use super::settings::{
    BOOTSTRAP_SERVERS, DEAD_LETTER_TOPIC, GROUP_ID, NAME, OFFSETS_TOPIC, OVERRIDE_POLICY,
};
use crate::config::definition::Definition;
use kconv_connector::host::Kind;

/// The clients that a connector's tasks have. A sink's producer is for dead letters.
pub(crate) fn used_by(kind: Kind) -> impl Iterator<Item = Client> {
    Client::ALL
        .into_iter()
        .filter(move |client| *client != Client::Consumer || kind == Kind::Sink)
}

/// A client of the worker itself has the connection's settings that have no prefix.
pub(crate) fn of_worker(worker: &WorkerConfig) -> Params {
    connection(worker, true).with("client.id", "kconv-worker")
}

/// A connector's settings as far as its clients and its offsets need them. They can be read even
/// if the others are bad, or its class is unknown.
pub(crate) struct ClientSettings<'a> {
    pub(crate) worker: &'a WorkerConfig,
    pub(super) params: Cow<'a, Params>,
    pub(super) providers: Cow<'a, Providers>,
}

impl<'a> ClientSettings<'a> {
    pub(crate) fn of(definition: &'a Definition) -> Self {
        Self {
            worker: &definition.worker,
            params: Cow::Borrowed(definition.params()),
            providers: Cow::Borrowed(&definition.providers),
        }
    }

    /// From a connector's settings as they were given. It may read files.
    pub(crate) fn given(worker: &'a WorkerConfig, given: &Params, trust: Trust) -> Result<Self> {
        let (providers, mut params) = (trust.providers(given, worker), given.clone());
        params.retain(|name| name.contains(".override.") || OFFSETS_TOPIC.matches(name));
        let access = trust.access(worker);
        access.check_settings(&params, &providers)?;
        super::login_access::check(&params, &providers, &access, worker)?;
        Ok(Self {
            worker,
            params: Cow::Owned(providers.expand(&params, &[OFFSETS_TOPIC])?),
            providers: Cow::Owned(providers),
        })
    }

    /// Where one of its clients connects, and how it logs in.
    pub(crate) fn connection(&self, client: Client) -> Result<Params> {
        let written = written_params(self.worker, &self.params, &self.providers, client)?;
        Ok(settings::connection(&written))
    }
}

/// A task's client has the connector's `….override.*` over the worker's `producer.*` and so on.
pub(crate) fn of_task(definition: &Definition, client: Client, task: u32) -> Result<Params> {
    let (connector, role) = (definition.name(), client.name());
    let given = written_params(
        &definition.worker,
        definition.params(),
        &definition.providers,
        client,
    )?;
    // The names are Java's, so that a sink goes on from the offsets that Java's has committed.
    let mut names = Params::new().with("client.id", format!("connector-{role}-{connector}-{task}"));
    if client == Client::Consumer {
        names.insert("group.id", format!("connect-{connector}"));
    }
    Ok(given.over(&defaults(&definition.worker, &given, client).over(&names)))
}

/// What the worker lays under the settings that were written for a task's client.
pub(crate) fn defaults(worker: &WorkerConfig, written: &Params, client: Client) -> Params {
    // A dead worker's partitions are to move as soon as its tasks do.
    match client == Client::Consumer && worker.is_distributed() {
        true => settings::short_session(written),
        false => Params::new(),
    }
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
    // With the connector's providers. The worker's settings were expanded when it started.
    let overrides = providers.expand(&overrides, &[Setting::text("*", "")])?;
    Ok(overrides.over(&for_tasks(worker, client, &overrides)))
}

/// Checks the settings of the clients that a connector's tasks will have.
pub(crate) fn check(definition: &Definition) -> Result<()> {
    Error::all(
        used_by(definition.plugin.kind())
            .filter_map(|client| check_one(definition, client).err())
            .chain(check_written_topics(definition).err()),
    )
}

/// Whether a topic that this connector writes holds its own offsets, or is one of the three that
/// hold the workers' state.
pub(crate) fn is_storage_topic(definition: &Definition, topic: &str) -> bool {
    let Definition {
        settings, worker, ..
    } = definition;
    let in_transactions = worker
        .settings
        .get(&OFFSETS.topic)
        .filter(|_| worker.is_exactly_once());
    let own = settings.get(&OFFSETS_TOPIC).or(in_transactions);
    definition.plugin.kind() == Kind::Source && own == Some(topic)
        || is_workers_topic(definition, topic, &[CONFIGS, OFFSETS, STATUSES])
}

/// The three that hold the workers' state, if they are on this cluster.
pub(super) async fn storage_topics(worker: &WorkerConfig, cluster_id: &str) -> Result<Vec<String>> {
    const TIMEOUT: Duration = Duration::from_secs(10);
    if !worker.is_distributed() {
        return Ok(Vec::new());
    }
    let admin = Admin::new(&of_worker(worker))?;
    if admin.cluster_id(TIMEOUT).await? != cluster_id {
        return Ok(Vec::new());
    }
    let topics = [CONFIGS, OFFSETS, STATUSES].map(|it| worker.settings.get(&it.topic));
    Ok(topics.into_iter().flatten().map(str::to_owned).collect())
}

fn is_workers_topic(definition: &Definition, topic: &str, among: &[Storage]) -> bool {
    // On another cluster a topic of that name is another topic, such as a backup.
    let is_elsewhere = definition
        .params()
        .get("producer.override.bootstrap.servers")
        .is_some();
    let worker = &definition.worker;
    worker.is_distributed()
        && !is_elsewhere
        && among
            .iter()
            .any(|it| worker.settings.get(&it.topic) == Some(topic))
}

/// Checks the settings that by convention name a topic to write.
fn check_written_topics(definition: &Definition) -> Result<()> {
    let params = definition.params();
    let names = [
        Some(DEAD_LETTER_TOPIC.name()),
        (definition.plugin.kind() == Kind::Source).then_some("topic"),
        params
            .get("target.bootstrap.servers")
            .is_none()
            .then_some("target.topic"),
    ];
    let is_storage = |name: &&str| {
        params
            .get(name)
            .is_some_and(|it| is_storage_topic(definition, it.trim()))
    };
    let offsets = definition.settings.get(&OFFSETS_TOPIC).filter(|topic| {
        definition.plugin.kind() == Kind::Source
            && is_workers_topic(definition, topic, &[CONFIGS, STATUSES])
    });
    let taken = names.into_iter().flatten().filter(is_storage);
    Error::all(
        taken
            .chain(offsets.map(|_| OFFSETS_TOPIC.name()))
            .map(|name| {
                params
                    .invalid(name, "the workers keep their own state in this topic")
                    .with_help("write to another topic")
            }),
    )
}

/// A sink in the workers' own group would break their election, as one named `cluster` would do
/// with Java's sample file.
fn check_one(definition: &Definition, client: Client) -> Result<()> {
    let params = of_task(definition, client, 0)?;
    settings::check(&params, client)?;
    let own_group = params.get("group.id").map(str::trim);
    match definition.worker.settings.get(&GROUP_ID) {
        Some(group) if client == Client::Consumer && own_group == Some(group) => Err(definition
            .settings
            .invalid(
                &NAME,
                "the sink's consumer group would be the workers' own `group.id`",
            )
            .with_help("use another name, or another `consumer.override.group.id`")),
        _ => Ok(()),
    }
}

/// Checks the settings of the worker's own clients, and those that it gives to tasks.
pub(crate) fn check_worker(worker: &WorkerConfig) -> Result<()> {
    let own = settings::check(&of_worker(worker), Client::Admin);
    let of_tasks =
        Client::ALL.map(|it| settings::check(&for_tasks(worker, it, &Params::new()), it));
    Error::all([own].into_iter().chain(of_tasks).filter_map(Result::err))
}

/// Java wants the security settings repeated under each prefix. Where they are not, we inherit them,
/// but the worker's own credentials follow no client to other brokers.
fn for_tasks(worker: &WorkerConfig, client: Client, overrides: &Params) -> Params {
    let mut own = worker.params().under(&format!("{}.", client.name()));
    // `admin.listeners` is the REST API's, and only looks like a setting of the admin client.
    own.retain(|name| !name.starts_with("listeners"));
    let given = overrides.over(&own);
    let names_brokers = [BOOTSTRAP_SERVERS.name(), "metadata.broker.list"]
        .iter()
        .any(|it| given.get(it).is_some());
    let stands_alone = names_brokers || own.get("security.protocol").is_some();
    own.over(&connection(worker, !stands_alone))
}

pub(crate) fn connection(worker: &WorkerConfig, with_security: bool) -> Params {
    let mut params = settings::connection(worker.params());
    params.retain(|name| with_security || !settings::is_about_security(name));
    params
}

#[cfg(test)]
mod tests {
    use super::*;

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
