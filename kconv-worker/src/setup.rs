//! Checking a connector together with the worker that is to run it, for `kconv check`.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use kconv::text::Quoted;
use kconv::{Error, Params, Result};
use kconv_kafka::Admin;
use kconv_kafka::settings::{self, Client};

use crate::config::Worker;
use crate::config::WorkerConfig;
use crate::config::access::Trust;
use crate::config::clients;
use crate::config::definition::Definition;
use crate::config::settings::{BOOTSTRAP_SERVERS, CLASS};
use crate::task::ConnectorCalls;
use kconv_connector::host::Kind;

pub(crate) const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const UNSET: &str = WorkerConfig::UNSET_BROKERS;

/// The Kafka clients of a worker and a connector, with settings that librdkafka takes.
pub struct Setup {
    /// Each has the name that an error gives it.
    clients: Vec<(String, Client, Params)>,
    defaults: Vec<String>,
    connector: Option<ConnectorCalls>,
}

impl Setup {
    /// Either may be empty. Of a connector that `catalog` lacks, only the clients are checked.
    pub fn new(catalog: &Worker, worker: &Params, connector: &Params) -> Result<Self> {
        // A file that holds only a worker's converters still has settings to check.
        let stand_in = Params::new().with(BOOTSTRAP_SERVERS.name(), UNSET);
        let config = Arc::new(WorkerConfig::new(&worker.over(&stand_in))?);
        let setup = Self::with_trust(catalog, &config, connector, Trust::Operator);
        Error::both(crate::run::check(&config), setup).map(|((), setup)| setup)
    }

    pub(crate) fn with_trust(
        catalog: &Worker,
        config: &Arc<WorkerConfig>,
        connector: &Params,
        trust: Trust,
    ) -> Result<Self> {
        let is_known = connector
            .get(CLASS.name())
            .is_some_and(|it| catalog.connector(it.trim()).is_ok());
        let definition = is_known.then(|| Definition::new(catalog, config, connector, trust));
        let definition = definition.transpose()?;

        let kind = definition
            .as_ref()
            .map_or(Kind::Sink, |it| it.plugin.kind());
        let providers = trust.providers(connector, config);
        let own = (
            "the worker".to_owned(),
            Client::Admin,
            clients::connection(config, true),
        );
        let mut setup = Self {
            clients: vec![own],
            defaults: Vec::new(),
            connector: (definition.clone()).map(|it| ConnectorCalls::new(Arc::new(it), None)),
        };
        for role in clients::used_by(kind) {
            let params = clients::written_params(config, connector, &providers, role)?;
            if config.is_known() || is_known {
                let defaults = clients::defaults(config, &params, role);
                setup
                    .defaults
                    .extend(settings::defaults_unlike_java(&params, &defaults, role)?);
            }
            setup
                .clients
                .push((format!("the {} of a task", role.name()), role, params));
        }
        let target = definition
            .as_ref()
            .filter(|it| it.plugin.class() == kconv_topic_copy::CLASS)
            .map(|it| kconv_topic_copy::target_cluster(&it.settings))
            .transpose()?
            .flatten();
        setup
            .clients
            .extend(target.map(|it| ("the target's producer".to_owned(), Client::Producer, it)));
        Error::all(setup.clients.iter().filter_map(|(name, role, params)| {
            let tried = settings::check_with_client(params, *role);
            tried.err().map(|error| error.context(name))
        }))?;
        Ok(setup)
    }

    /// The clients' defaults that differ from those in Java's worker, a line each.
    pub fn defaults_unlike_java(&self) -> &[String] {
        &self.defaults
    }

    /// Tries each cluster and each login once, and says what was reached. Then the connector
    /// tries its own system, which adds only an error.
    pub fn connect(&self) -> Vec<Result<String>> {
        let mut tried = BTreeSet::new();
        let outcomes = self.clients.iter().filter_map(|(name, _, params)| {
            let connection = settings::connection(params);
            let admin = Admin::new(&connection).ok()?;
            let servers = Some(admin.bootstrap_servers()).filter(|it| !["", UNSET].contains(it))?;
            let login = connection
                .iter()
                .map(|(name, value)| (name.to_owned(), value.to_owned()));
            tried.insert(BTreeSet::from_iter(login)).then(|| {
                let reached = admin
                    .cluster_id_blocking(CONNECT_TIMEOUT)
                    .map_err(|it| it.context(name));
                reached.map(|_| format!("{name} reaches Kafka at {}", Quoted(servers)))
            })
        });
        let mut outcomes = Vec::from_iter(outcomes);
        outcomes.extend(self.validate_connector().err().map(Err));
        outcomes
    }

    fn validate_connector(&self) -> Result<()> {
        let Some(connector) = &self.connector else {
            return Ok(());
        };
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        runtime.block_on(connector.validate())
    }
}

impl fmt::Debug for Setup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Setup").finish_non_exhaustive()
    }
}
