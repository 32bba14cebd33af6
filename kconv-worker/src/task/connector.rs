//! The calls to a connector itself: planning, and the questions that a user's
//! request puts to it.

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use kconv::{Error, ErrorKind, Params, Plugins, Result, async_trait};
use kconv_connector::AwsUse;
use kconv_connector::host::{Connector, Services};
use tokio::runtime::Handle;

use super::control::Control;
use crate::config::definition::Definition;
use crate::storage::{ConnectorOffsets, OffsetChange};
use crate::{ClientRole, ConnectorContext, NewTopic, SourceOffsets, TopicPartition, lock};

/// A user waits for the answer, and other changes wait behind that request.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(30);

/// The whole settings of each task, once the connector has planned.
pub(super) type TaskConfigs = Arc<Mutex<Option<Vec<Params>>>>;

/// A connector's settings, and its view of the worker.
#[derive(Clone)]
pub(crate) struct ConnectorCalls {
    definition: Arc<Definition>,
    pub(super) cx: ConnectorContext,
    offsets: Option<Arc<ConnectorOffsets>>,
}

/// What a definition offers, and the offsets too.
struct WithOffsets {
    definition: Arc<Definition>,
    offsets: Arc<ConnectorOffsets>,
}

impl ConnectorCalls {
    /// `kconv check` has no store of offsets.
    pub(crate) fn new(definition: Arc<Definition>, offsets: Option<Arc<ConnectorOffsets>>) -> Self {
        let services: Arc<dyn Services> = match (Arc::clone(&definition), offsets.clone()) {
            (definition, None) => definition,
            (definition, Some(offsets)) => Arc::new(WithOffsets {
                definition,
                offsets,
            }),
        };
        let cx = ConnectorContext::new(definition.name(), services);
        Self {
            definition,
            cx,
            offsets,
        }
    }

    pub(super) fn offsets(&self) -> Result<&ConnectorOffsets> {
        let offsets = self.offsets.as_deref();
        offsets.ok_or_else(|| Error::config("only a running worker has offsets"))
    }

    /// Any problem, even an outage, is one of the settings.
    pub(crate) async fn validate(&self) -> Result<()> {
        let validated = self.ask(async |connector, cx| connector.validate(cx).await);
        let problems = Vec::from_iter(validated.await.err().iter().flat_map(Error::problems));
        Error::all(
            problems
                .into_iter()
                .map(|it| it.with_kind(ErrorKind::Config)),
        )
    }

    pub(crate) async fn alter_source_offsets(&self, changes: Vec<OffsetChange>) -> Result<()> {
        self.ask(async move |connector, cx| match connector {
            Connector::Source(source) => source.alter_offsets(cx, &changes).await,
            Connector::Sink(_) => Err(Error::config("it is not a source")),
        })
        .await
    }

    pub(crate) async fn alter_sink_offsets(
        &self,
        changes: Vec<(TopicPartition, Option<i64>)>,
    ) -> Result<()> {
        self.ask(async move |connector, cx| match connector {
            Connector::Sink(sink) => sink.alter_offsets(cx, &changes).await,
            Connector::Source(_) => Err(Error::config("it is not a sink")),
        })
        .await
    }

    /// Plans at the start, and again whenever the connector says so. `given` are
    /// its settings with their placeholders unexpanded.
    pub(super) async fn keep_planning(
        &self,
        given: &Params,
        configs: &TaskConfigs,
        control: &Control,
    ) -> Result<()> {
        let Definition {
            plugin, settings, ..
        } = &*self.definition;
        let (connector, most) = (plugin.build(settings)?, self.definition.max_tasks());
        let common = given.clone().with("task.class", plugin.task_class());
        loop {
            let planning = async || connector.plan(&self.cx, most).await;
            let tasks = control.retry(planning).await?;
            let whole = tasks.iter().map(|it| self.own_settings(it).over(&common));
            *lock(configs) = Some(whole.collect());
            control.report_running();
            control.retry(async || connector.changed().await).await?;
            // A connector that always has news must not keep its thread from
            // hearing of a stop.
            tokio::task::yield_now().await;
        }
    }

    /// A plan may copy the connector's settings, which hold expanded placeholders
    /// and the worker's converters. Those must not be stored, and the task gets
    /// them anyway.
    fn own_settings(&self, task: &Params) -> Params {
        let mut own = task.clone();
        own.retain(|name| self.definition.params().get(name) != task.get(name));
        own
    }

    /// Calls a new instance on another thread, since it may block or panic.
    async fn ask(
        &self,
        call: impl AsyncFnOnce(&Connector, &ConnectorContext) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let (Self { definition, cx, .. }, runtime) = (self.clone(), Handle::current());
        let asking = tokio::task::spawn_blocking(move || {
            let connector = definition.plugin.build(&definition.settings)?;
            let answering =
                async { tokio::time::timeout(ANSWER_TIMEOUT, call(&connector, &cx)).await };
            runtime.block_on(answering).unwrap_or_else(|_| {
                let seconds = ANSWER_TIMEOUT.as_secs();
                let problem = format!("the connector has not answered in {seconds} s");
                Err(Error::unavailable(problem))
            })
        });
        let panicked = |_| Err(Error::io("the connector panicked"));
        asking.await.unwrap_or_else(panicked)
    }
}

#[async_trait]
impl Services for WithOffsets {
    fn plugins(&self) -> &Plugins {
        self.definition.plugins()
    }

    fn is_restricted(&self) -> bool {
        self.definition.is_restricted()
    }

    fn check_path(&self, path: &Path) -> Result<()> {
        self.definition.check_path(path)
    }

    fn check_aws_use(&self, aws_use: AwsUse<'_>) -> Result<()> {
        self.definition.check_aws_use(aws_use)
    }

    fn client_settings(&self, role: ClientRole, task: u32) -> Result<Params> {
        self.definition.client_settings(role, task)
    }

    fn transactional_id(&self, task: u32) -> Option<String> {
        self.definition.transactional_id(task)
    }

    async fn storage_topics(&self, cluster_id: &str) -> Result<Vec<String>> {
        self.definition.storage_topics(cluster_id).await
    }

    async fn read_offsets(&self) -> Result<SourceOffsets> {
        self.offsets.read().await
    }

    async fn create_topic(&self, topic: &NewTopic) -> Result<()> {
        self.definition.create_topic(topic).await
    }
}
