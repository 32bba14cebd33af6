//! Distributed workers that run the connectors of a file, as a dedicated MirrorMaker does.

use std::sync::Arc;

use kconv::text::Quoted;
use kconv::{Error, Params, Result};
use tokio::sync::watch;
use tokio::task::{JoinSet, LocalSet};

use crate::cluster::Cluster;
use crate::cluster::distributed::Distributed;
use crate::config::access::Trust;
use crate::config::definition::Definition;
use crate::config::distributed::DistributedConfig;
use crate::config::settings::GROUP_ID;
use crate::config::settings::rest::LISTENERS;
use crate::config::{Worker, WorkerConfig};
use crate::rest::Server;
use crate::signals::run_until_signal;
use crate::storage::topics::retry_outages;
use crate::storage::{Change, Target};

/// A distributed worker that brings its own connectors.
///
/// Once it has joined its group, it stores their settings in place of any under their names. They
/// may use any file and any config provider, as those of a standalone worker's files may. It serves
/// the REST API only if `listeners` is set.
///
/// ```no_run
/// use kconv::Params;
/// use kconv_worker::{Worker, internal::Dedicated};
///
/// let (worker, source) = (Params::load("worker.properties")?, Params::load("source.json")?);
/// let dedicated = Dedicated::new(Worker::new(), &worker, &[source])?;
/// Dedicated::run_all(vec![dedicated])?;
/// # Ok::<(), kconv::Error>(())
/// ```
pub struct Dedicated {
    catalog: Worker,
    config: Arc<WorkerConfig>,
    group: DistributedConfig,
    /// Each with its name.
    connectors: Vec<(String, Params)>,
}

impl Dedicated {
    /// Checks the settings of a worker and its connectors. Nothing is sent anywhere.
    ///
    /// # Errors
    ///
    /// A configuration error with every problem, also if there is no `group.id`.
    pub fn new(catalog: Worker, worker: &Params, connectors: &[Params]) -> Result<Self> {
        let mut config = WorkerConfig::new(worker)?;
        config.own_connectors = connectors.to_vec();
        let config = Arc::new(config);
        let definitions = Vec::from_iter(
            (connectors.iter()).map(|it| Definition::new(&catalog, &config, it, Trust::Operator)),
        );
        let problems = definitions.iter().filter_map(|it| it.as_ref().err());
        Error::both(crate::run::check(&config), Error::all(problems.cloned()))?;
        let names = definitions.iter().flatten().map(|it| it.name().to_owned());
        let no_group = || config.settings.invalid(&GROUP_ID, "it must be set");
        Ok(Self {
            group: DistributedConfig::new(&config)?.ok_or_else(no_group)?,
            connectors: names.zip(connectors.iter().cloned()).collect(),
            catalog,
            config,
        })
    }

    /// Runs these side by side until SIGTERM, SIGHUP or Ctrl-C. It starts a Tokio runtime, so call
    /// it from a plain `main`.
    ///
    /// # Errors
    ///
    /// If Kafka refuses a worker, or cannot be reached within a minute of the start. The others
    /// then stop cleanly. A task that fails is only logged.
    pub fn run_all(workers: Vec<Self>) -> Result<()> {
        run_until_signal(async |signal| {
            let (stop, local) = (watch::Sender::new(false), LocalSet::new());
            let mut running = JoinSet::new();
            for worker in workers {
                let mut stopped = stop.subscribe();
                let shutdown = async move { drop(stopped.wait_for(|it| *it).await) };
                running.spawn_local_on(worker.run(shutdown), &local);
            }
            let all = local.run_until(async {
                let first = tokio::select! {
                    () = signal => None,
                    ended = running.join_next() => ended,
                };
                stop.send_replace(true);
                let first = first.map(|it| it.unwrap_or_else(|it| Err(Error::io(it.to_string()))));
                first.into_iter().chain(running.join_all().await)
            });
            Error::all(all.await.filter_map(Result::err))
        })
    }

    async fn run(self, shutdown: impl Future<Output = ()>) -> Result<()> {
        let context = format!("the worker of the group {}", Quoted(&self.group.group));
        let outcome = self.take_part(shutdown).await;
        outcome.map_err(|error| error.context(context))
    }

    async fn take_part(self, shutdown: impl Future<Output = ()>) -> Result<()> {
        let server = match self.config.settings.get(&LISTENERS) {
            Some(_) => Server::bind(&self.config).await?,
            None => Server::without_listeners(&self.config)?,
        };
        let mut shutdown = std::pin::pin!(shutdown);
        let opening = (self.catalog).open_in(self.group, self.config, &server);
        let (worker, cluster_id) = tokio::select! {
            () = &mut shutdown => return Ok(()),
            opened = opening => opened?,
        };
        let mut stored = Ok(());
        // This is what the worker runs until, so that a failure to store stops it cleanly.
        let storing = async {
            tokio::select! {
                () = shutdown => {}
                Err(error) = store(&worker, &self.connectors) => stored = Err(error),
            }
        };
        let serving = server.serve_until(worker.clone(), cluster_id, storing);
        worker.run(serving).await.and(stored)
    }
}

impl std::fmt::Debug for Dedicated {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Dedicated").finish_non_exhaustive()
    }
}

/// A connector whose settings are stored already is left alone, so its tasks elsewhere run on.
async fn store(worker: &Distributed, connectors: &[(String, Params)]) -> Result<()> {
    for (name, params) in connectors {
        let is_stored = async || {
            let stored = worker.connectors("").await?.remove(name);
            let stored = stored.map(|it| it.params);
            let change = Change::Put(params.clone(), Target::Running);
            Ok(stored.as_ref() == Some(params)
                || worker.change(name, stored.as_ref(), change).await?)
        };
        // Another worker may change the connector between the look and the write.
        while !retry_outages(is_stored).await? {}
    }
    Ok(())
}
