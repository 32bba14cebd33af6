//! Running a worker from its start to its stop.

use std::path::Path;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use kconv::{Error, Params, Result};
use kconv_kafka::Admin;

use crate::cluster::distributed::Distributed;
use crate::cluster::standalone::Standalone;
use crate::config::Worker;
use crate::config::WorkerConfig;
use crate::config::access::Trust;
use crate::config::clients;
use crate::config::distributed::DistributedConfig;
use crate::config::env_file::parse_settings;
use crate::config::environment::required_environment_settings;
use crate::config::settings::{CLASS, GROUP_ID};
use crate::rest::{RestConfig, Server};
use crate::signals::run_until_signal;
use crate::storage::Target;

/// How long a worker that starts waits for Kafka, as Java's does.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(60);

impl Worker {
    /// Runs from the files that Java's `connect-standalone` takes, the worker's and then the
    /// connectors', until SIGTERM, SIGHUP or Ctrl-C. It starts a Tokio runtime, so call it from a plain `main`.
    ///
    /// The worker's may be a Docker env file. Without one, its settings come from the environment,
    /// as in Confluent's and Debezium's images: `CONNECT_GROUP_ID`, `BOOTSTRAP_SERVERS` and so on.
    ///
    /// # Errors
    ///
    /// Those of [`run_until`](Self::run_until), and a configuration error for a file that cannot be read.
    pub fn run_files(self, files: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<()> {
        let files: Vec<_> = files
            .into_iter()
            .map(|it| load(it.as_ref()))
            .collect::<Result<_>>()?;
        let (worker, connectors) = match files.split_first() {
            Some(((first, _), rest)) if first.get(CLASS.name()).is_none() => (first.clone(), rest),
            _ => (required_environment_settings()?, &files[..]),
        };
        run_until_signal(async |signal| self.run(&worker, connectors, signal).await)
    }

    /// Runs connectors in the caller's Tokio runtime until `shutdown` completes. Then the tasks
    /// flush and store their offsets, within `task.shutdown.graceful.timeout.ms`.
    ///
    /// It serves Connect's REST API. With a `group.id` it is one of a group of workers, which takes
    /// its connectors from that API alone.
    ///
    /// It raises the process's soft limit on open files to the hard one. A task that fails is logged with `tracing`, and the others go on.
    ///
    /// # Errors
    ///
    /// A configuration error with every problem, before anything has started; another kind if Kafka
    /// refuses the worker or cannot be reached within a minute.
    pub async fn run_until(
        self,
        worker: &Params,
        connectors: &[Params],
        shutdown: impl Future<Output = ()>,
    ) -> Result<()> {
        let connectors = connectors
            .iter()
            .map(|params| (params.clone(), Target::Running));
        self.run(worker, &Vec::from_iter(connectors), shutdown)
            .await
    }

    async fn run(
        self,
        worker: &Params,
        connectors: &[(Params, Target)],
        shutdown: impl Future<Output = ()>,
    ) -> Result<()> {
        let config = Arc::new(WorkerConfig::new(worker)?);
        check(&config)?;
        // For its warnings alone: a bad converter fails only the connectors that use it.
        let lent = worker.over(&kconv::internal::registry_logins(worker));
        drop(self.plugins.check(&Params::new().over_worker(&lent)));
        match DistributedConfig::new(&config)? {
            None => self.run_standalone(config, connectors, shutdown).await,
            Some(group) if connectors.is_empty() => self.run_in(group, config, shutdown).await,
            Some(_) => Err(config
                .settings
                .invalid(&GROUP_ID, "a distributed worker takes no connectors' files")
                .with_help("post them to its REST API, or unset this to run standalone")),
        }
    }

    async fn run_standalone(
        self,
        config: Arc<WorkerConfig>,
        connectors: &[(Params, Target)],
        shutdown: impl Future<Output = ()>,
    ) -> Result<()> {
        let standalone = Arc::new(Standalone::open(self, Arc::clone(&config))?);
        let names = standalone.check(connectors)?;
        let (server, mut shutdown) = (Server::bind(&config).await?, pin!(shutdown));
        let cluster_id = tokio::select! {
            () = &mut shutdown => return Ok(()),
            id = connect(&config) => id?,
        };
        for (name, (params, target)) in names.iter().zip(connectors) {
            standalone
                .put(name, params.clone(), Trust::Operator, *target)
                .await;
        }
        standalone
            .run(server.serve_until(standalone.clone(), cluster_id, shutdown))
            .await;
        Ok(())
    }

    async fn run_in(
        self,
        group: DistributedConfig,
        config: Arc<WorkerConfig>,
        shutdown: impl Future<Output = ()>,
    ) -> Result<()> {
        let (server, mut shutdown) = (Server::bind(&config).await?, pin!(shutdown));
        let (worker, cluster_id) = tokio::select! {
            () = &mut shutdown => return Ok(()),
            opened = self.open_in(group, config, &server) => opened?,
        };
        worker
            .run(server.serve_until(worker.clone(), cluster_id, shutdown))
            .await
    }

    /// A worker of a group, and the id of its Kafka cluster.
    pub(crate) async fn open_in(
        self,
        group: DistributedConfig,
        config: Arc<WorkerConfig>,
        server: &Server,
    ) -> Result<(Arc<Distributed>, String)> {
        let (cluster_id, id) = (connect(&config).await?, server.worker_id().to_owned());
        let worker = Distributed::open(self, config, group, id).await?;
        Ok((Arc::new(worker), cluster_id))
    }
}

/// A file's settings, and the `initial_state` that JSON may have beside them.
fn load(path: &Path) -> Result<(Params, Target)> {
    let source = path.display().to_string();
    let text = kconv::text::read_file(path)?;
    let params = parse_settings(&text, &source)?;
    let json: serde_json::Value = serde_json::from_str(&text).unwrap_or_default();
    let state = json.get("initial_state").filter(|state| !state.is_null());
    let target = Target::initial(state.map(|state| state.as_str().unwrap_or_default()));
    Ok((params, target.map_err(|error| error.context(source))?))
}

/// Checks what the worker's clients, its REST API and its group take from its settings.
pub(crate) fn check(worker: &WorkerConfig) -> Result<()> {
    let checks = [
        clients::check_worker(worker),
        RestConfig::new(worker).map(drop),
        DistributedConfig::new(worker).map(drop),
    ];
    Error::all(checks.into_iter().filter_map(Result::err))
}

/// Gives the cluster's id.
async fn connect(worker: &WorkerConfig) -> Result<String> {
    Admin::new(&clients::of_worker(worker))?
        .cluster_id(CONNECT_TIMEOUT)
        .await
}
