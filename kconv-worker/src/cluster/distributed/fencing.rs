//! Exactly-once among workers: the leader fences a source's earlier tasks, and a task makes sure
//! that it is not one of those.

use std::collections::{BTreeSet, HashMap};
use std::convert::Infallible;
use std::sync::Arc;

use kconv::{Error, Result, async_trait};
use kconv_connector::host::Kind;
use kconv_kafka::internal::Log;
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep};

use super::session::Session;
use super::{CHECK_INTERVAL, Distributed, FAILURE_DELAY};
use crate::cluster::fence_tasks;
use crate::config::WorkerConfig;
use crate::config::access::Trust;
use crate::config::clients::ClientSettings;
use crate::config::definition::Definition;
use crate::storage::TaskId;
use crate::storage::topics::{Configs, Fencing};
use crate::task::Ownership;

/// What a task was started from.
pub(super) struct Assigned {
    pub(super) configs: Arc<Log<Configs>>,
    pub(super) id: TaskId,
    pub(super) session: String,
    /// The offset of its plan.
    pub(super) generation: i64,
    /// When the session's lease ends.
    pub(super) lease: watch::Receiver<Instant>,
}

#[async_trait]
impl Ownership for Assigned {
    async fn confirm(&self, definition: &Definition) -> Result<()> {
        self.configs.read_to_end().await?;
        let (configs, name) = (self.configs.contents(), &self.id.connector);
        let plan = configs.connector(name).and_then(|it| it.committed_at);
        // The topic alone would not show that Java's workers have taken over.
        let is_ours = !self.has_lapsed()
            && configs.assignment.get(&self.id) == Some(&self.session)
            && configs.is_runnable(&self.id)
            && plan == Some(self.generation);
        if !is_ours {
            return Err(Error::unavailable("it is not assigned to this worker"));
        }
        let needs_fencing =
            definition.plugin.kind() == Kind::Source && definition.worker.is_exactly_once();
        match configs.fencing(name).filter(|_| needs_fencing) {
            Some(_) => Err(
                Error::unavailable("the leader has not fenced the earlier tasks").with_help(
                    "every worker needs `exactly.once.source.support=preparing` or `enabled`",
                ),
            ),
            None => Ok(()),
        }
    }

    fn has_lapsed(&self) -> bool {
        Instant::now() >= *self.lease.borrow()
    }
}

impl Distributed {
    /// While there is one, the connector's tasks are not assigned, and it does not count as stopped.
    pub(super) fn due_fencing(&self, configs: &Configs, name: &str) -> Option<Fencing> {
        let host = &self.supervisor.host;
        let fencing = host
            .config
            .fences_tasks()
            .then(|| configs.fencing(name))??;
        let is_source = host.kind_of(&fencing.params) == Some(Kind::Source);
        (is_source || fencing.old_count > 0).then_some(fencing)
    }

    /// Those whose earlier tasks have had their time to stop and to commit.
    fn ready_fencings(&self) -> Vec<Fencing> {
        let (configs, statuses) = (self.configs.contents(), self.statuses.contents());
        let names = configs.connectors().map(|(name, _)| name);
        let mut names = BTreeSet::from_iter(names.chain(configs.counted_names()));
        names.retain(|_| statuses.all_have_applied(configs.assigned_at));
        for id in configs.assignment.keys() {
            names.remove(&id.connector);
        }
        let due = names.into_iter().map(|it| self.due_fencing(&configs, it));
        due.flatten().collect()
    }

    /// A fencing that a new plan has overtaken does not count.
    async fn store_task_count(&self, done: &Fencing) -> Result<()> {
        let decide = |configs: &Configs| {
            let due = configs.fencing(&done.connector).filter(|it| it == done);
            due.map(|it| vec![it.record()])
        };
        self.write_configs(decide).await.map(drop)
    }
}

/// Connectors are fenced side by side and beside the leader's other work, since each may write to
/// another cluster, and that may be down.
pub(super) async fn fence(session: &Session<'_>) -> Infallible {
    let worker = session.worker;
    if !worker.supervisor.host.config.fences_tasks() {
        return std::future::pending().await;
    }
    let (mut configs, mut statuses) = (worker.configs.changes(), worker.statuses.changes());
    let (mut running, mut under_way) = (JoinSet::new(), HashMap::new());
    loop {
        let ready = session
            .election
            .is_leader()
            .then(|| worker.ready_fencings());
        for fencing in ready.into_iter().flatten() {
            if !under_way
                .values()
                .any(|it: &Fencing| it.connector == fencing.connector)
            {
                let config = Arc::clone(&worker.supervisor.host.config);
                under_way.insert(
                    running.spawn(try_to_fence(config, fencing.clone())).id(),
                    fencing,
                );
            }
        }
        tokio::select! {
            Some(joined) = running.join_next_with_id() => {
                let (id, is_fenced) = joined.unwrap_or_else(|error| (error.id(), false));
                if let Some(done) = under_way.remove(&id).filter(|_| is_fenced)
                    && let Err(error) = worker.store_task_count(&done).await
                {
                    tracing::warn!("{error}");
                    sleep(FAILURE_DELAY).await;
                }
            }
            Ok(()) = configs.changed() => {}
            Ok(()) = statuses.changed() => {}
            () = sleep(CHECK_INTERVAL) => {}
        }
    }
}

/// After a failure it waits, so that the next try does.
async fn try_to_fence(worker: Arc<WorkerConfig>, fencing: Fencing) -> bool {
    // Bad settings are then for the tasks to report.
    if fencing.old_count == 0 {
        return true;
    }
    let attempt = async {
        let source = ClientSettings::given(&worker, &fencing.params, Trust::Remote)?;
        fence_tasks(&fencing.connector, &source, fencing.old_count).await
    };
    let Err(error) = attempt.await else {
        return true;
    };
    tracing::warn!("{error}");
    sleep(FAILURE_DELAY).await;
    false
}
