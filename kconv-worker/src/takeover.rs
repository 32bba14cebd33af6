//! Whether the connectors of a running cluster would run on this worker, for `kconv check`.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use kconv::text::Quoted;
use kconv::{Error, Params, Providers, Result, Setting};
use kconv_kafka::Admin;
use serde::Deserialize;
use serde_json::Value;

use crate::config::access::Trust;
use crate::config::definition::Definition;
use crate::config::settings::{BOOTSTRAP_SERVERS, CLASS};
use crate::config::{Worker, WorkerConfig, clients};
use crate::rest::{Client, mask};
use crate::setup::{CONNECT_TIMEOUT, Setup};

/// What a cluster has said of itself over REST.
#[derive(Debug)]
pub struct RunningCluster {
    /// Without its password.
    pub url: String,
    /// Of the worker that has answered.
    pub version: String,
    /// By name.
    pub connectors: Vec<RunningConnector>,
    kafka_cluster_id: Option<String>,
}

/// One of its connectors.
#[derive(Debug)]
pub struct RunningConnector {
    /// Its name.
    pub name: String,
    /// Such as `RUNNING`. It is `FAILED` if one of its tasks is.
    pub state: String,
    params: Params,
}

/// The worker that is to take over.
pub struct Takeover {
    catalog: Worker,
    worker: Arc<WorkerConfig>,
    trust: Trust,
}

#[derive(Deserialize)]
struct Root {
    version: String,
    kafka_cluster_id: Option<String>,
}

#[derive(Deserialize)]
struct WithInfo {
    info: Info,
}

#[derive(Deserialize)]
struct Info {
    config: BTreeMap<String, Option<String>>,
}

impl RunningCluster {
    /// Reads it with three `GET` requests. `access` may have `basic.auth.user.info` and `ssl.*`.
    pub fn read(url: &str, access: &Params) -> Result<Self> {
        let client = Client::new(url, access)?;
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        let runtime = runtime.enable_all().build()?;
        runtime.block_on(Self::read_with(&client))
    }

    async fn read_with(client: &Client) -> Result<Self> {
        let root: Root = client.get("/").await?;
        // Asked for both at once, Java leaves out a connector that has no status yet.
        let infos: BTreeMap<String, WithInfo> = client.get("/connectors?expand=info").await?;
        let statuses: Value = client.get("/connectors?expand=status").await?;
        let connectors = infos.into_iter().map(|(name, WithInfo { info })| {
            let settings = info.config.into_iter();
            RunningConnector {
                state: state_of(&statuses[&name]["status"]).to_owned(),
                params: settings
                    .filter_map(|(it, value)| Some((it, value?)))
                    .collect(),
                name,
            }
        });
        Ok(Self {
            url: client.shown_url(),
            version: root.version,
            connectors: connectors.collect(),
            kafka_cluster_id: root.kafka_cluster_id,
        })
    }
}

fn state_of(status: &Value) -> &str {
    let mut tasks = status["tasks"].as_array().into_iter().flatten();
    match tasks.any(|task| task["state"] == "FAILED") {
        true => "FAILED",
        false => (status["connector"]["state"].as_str()).unwrap_or("UNASSIGNED"),
    }
}

impl Takeover {
    /// For a worker with these settings.
    pub fn new(catalog: Worker, worker: &Params) -> Result<Self> {
        let worker = Arc::new(WorkerConfig::new(worker)?);
        // The config topic has what came over REST. A standalone worker is given files instead.
        let trust = match worker.is_distributed() {
            true => Trust::Remote,
            false => {
                tracing::info!(
                    "the worker has no `group.id`, so it needs each connector's settings as a file"
                );
                Trust::Operator
            }
        };
        Ok(Self {
            catalog,
            worker,
            trust,
        })
    }

    /// Checks a connector as the worker will when it finds it, and gives its clients to try.
    pub fn check(&self, connector: &RunningConnector) -> Result<Setup> {
        let given = &connector.params;
        // With an unknown class, nothing else is worth mending.
        let class = given.get(CLASS.name()).unwrap_or_default().trim();
        let plugin = self.catalog.connector(class).map_err(|error| {
            let problem = given.invalid(CLASS.name(), error.message());
            error.help().into_iter().fold(problem, Error::with_help)
        })?;
        warn_of_masks(given);
        let providers = self.trust.providers(given, &self.worker);
        let placeholders = check_placeholders(given, &Definition::table(plugin), &providers);
        let setup = self.set_up(given).map_err(|error| {
            let further = self.problems_behind_paths(given, &providers);
            Error::all([error.clone()].into_iter().chain(further))
                .err()
                .unwrap_or(error)
        });
        Error::both(placeholders, setup).map(|((), setup)| setup)
    }

    /// Fails if the worker's brokers are not those of the cluster, which have its state.
    pub fn check_brokers(&self, cluster: &RunningCluster) -> Result<()> {
        let admin = Admin::new(&clients::of_worker(&self.worker))?;
        let ours = admin.cluster_id_blocking(CONNECT_TIMEOUT)?;
        match &cluster.kafka_cluster_id {
            Some(theirs) if *theirs != ours => {
                let (ours, theirs) = (Quoted(&ours), Quoted(theirs));
                let problem = format!(
                    "these brokers are of the Kafka cluster {ours}, but the running workers use {theirs}"
                );
                Err(self.worker.settings.invalid(&BOOTSTRAP_SERVERS, problem))
            }
            _ => Ok(()),
        }
    }

    fn set_up(&self, given: &Params) -> Result<Setup> {
        Setup::with_trust(&self.catalog, &self.worker, given, self.trust)
    }

    /// A path that is not allowed ends the worker's check at once. Without those settings it goes
    /// on, and opens no such file.
    fn problems_behind_paths(&self, given: &Params, providers: &Providers) -> Vec<Error> {
        let access = self.trust.access(&self.worker);
        let Err(refusal) = access.check_settings(given, providers) else {
            return Vec::new();
        };
        let is_refused = |name: Option<&str>| refusal.problems().any(|it| it.setting() == name);
        let mut rest = given.clone();
        rest.retain(|name| !is_refused(Some(name)));
        let error = self.set_up(&rest).err();
        let problems = error.iter().flat_map(Error::problems);
        problems.filter(|it| !is_refused(it.setting())).collect()
    }
}

impl fmt::Debug for Takeover {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Takeover").finish_non_exhaustive()
    }
}

/// A cluster of these workers hides secrets, which the config topic has whole.
fn warn_of_masks(given: &Params) {
    for (name, _) in given.iter().filter(|(_, value)| value.contains(&mask())) {
        let problem = "the cluster hides its value, so an error about it may be wrong";
        tracing::warn!("{}", given.invalid(name, problem));
    }
}

/// A placeholder whose provider the worker lacks passes every other check, and is then taken for
/// the password itself.
fn check_placeholders(given: &Params, table: &[Setting], providers: &Providers) -> Result<()> {
    let is_read = |name: &str| {
        let parts = [".converter", ".override.", "transforms.", "predicates."];
        table.iter().any(|it| it.matches(name)) || parts.iter().any(|it| name.contains(it))
    };
    let read = given.iter().filter(|(name, _)| is_read(name));
    Error::all(read.filter_map(|(name, value)| {
        let alias = Quoted(undeclared_provider(value, providers)?);
        let problem = format!("the worker has no provider {alias}, so its placeholder stays text");
        let help = "declare it in the worker's `config.providers`, as a provider of files, folders or environment variables";
        Some(given.invalid(name, problem).with_help(help))
    }))
}

fn undeclared_provider<'a>(value: &'a str, providers: &Providers) -> Option<&'a str> {
    let is_word = |it: char| it.is_ascii_alphanumeric() || matches!(it, '_' | '-');
    value.split("${").skip(1).find_map(|rest| {
        let (inside, _) = rest.split_once('}')?;
        let (alias, _) = inside.split_once(':')?;
        let alone = Params::new().with("value", format!("${{{inside}}}"));
        let expanded = providers.expand(&alone, &[Setting::text("value", "")]);
        (alias.chars().all(is_word) && expanded.is_ok_and(|it| it == alone)).then_some(alias)
    })
}
