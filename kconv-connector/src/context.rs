//! What a connector may ask of the worker that runs it.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use kconv::{Error, Params, Plugins, Result, async_trait};

use crate::{NewTopic, SourceOffsets};

/// What a connector may ask of the worker that runs it. It is cheap to clone.
///
/// A task has it as [`TaskContext::connector_context`](crate::TaskContext::connector_context).
#[derive(Clone)]
pub struct ConnectorContext {
    name: Arc<str>,
    /// Goes into the ids of Kafka clients.
    task: u32,
    services: Arc<dyn Services>,
}

/// What a Kafka client is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ClientRole {
    /// It has the worker's `producer.*` and the connector's `producer.override.*`.
    Producer,
    /// It has the worker's `consumer.*` and the connector's `consumer.override.*`.
    Consumer,
    /// It has the worker's `admin.*` and the connector's `admin.override.*`.
    Admin,
}

/// A use of the AWS credentials that the worker's process has. See
/// [`ConnectorContext::check_aws_use`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AwsUse<'a> {
    /// Signing requests to this URL, which is then sent the session token.
    Endpoint(&'a str),
    /// Assuming the role with this ARN.
    Role(&'a str),
}

/// The other side of a [`ConnectorContext`]: the worker, or the test bench.
#[doc(hidden)]
#[async_trait]
pub trait Services: Send + Sync {
    fn plugins(&self) -> &Plugins;

    fn is_restricted(&self) -> bool {
        false
    }

    fn check_path(&self, _path: &Path) -> Result<()> {
        Ok(())
    }

    fn check_aws_use(&self, _aws_use: AwsUse<'_>) -> Result<()> {
        Ok(())
    }

    fn client_settings(&self, role: ClientRole, task: u32) -> Result<Params>;

    fn transactional_id(&self, _task: u32) -> Option<String> {
        None
    }

    async fn storage_topics(&self, _cluster_id: &str) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    async fn read_offsets(&self) -> Result<SourceOffsets>;

    async fn create_topic(&self, topic: &NewTopic) -> Result<()>;
}

/// Stands behind a context that a test has made by hand.
struct NoWorker(Plugins);

impl ConnectorContext {
    #[doc(hidden)]
    pub fn new(name: &str, services: Arc<dyn Services>) -> Self {
        Self {
            name: name.into(),
            task: 0,
            services,
        }
    }

    /// The connector's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The converters, transforms and config providers that the connector may
    /// use, for an [`Encoder`](kconv::Encoder) or a [`Decoder`](kconv::Decoder)
    /// of its own.
    pub fn plugins(&self) -> &Plugins {
        self.services.plugins()
    }

    /// Whether the settings came over REST. Such a connector must use nothing
    /// of the worker's machine, such as its standard input, but the files that
    /// [`check_path`](Self::check_path) allows.
    pub fn is_restricted(&self) -> bool {
        self.services.is_restricted()
    }

    /// To be called before opening a file that the settings name.
    ///
    /// # Errors
    ///
    /// A configuration error if the connector came over REST, and the file is
    /// outside the worker's `file.connectors.allowed.paths`.
    pub fn check_path(&self, path: impl AsRef<Path>) -> Result<()> {
        self.services.check_path(path.as_ref())
    }

    /// To be called before the AWS credentials of the process are used with an
    /// endpoint or a role that the settings or a server have named.
    ///
    /// # Errors
    ///
    /// A configuration error if the connector came over REST, and the worker's
    /// `aws.allowed.endpoints` or `aws.allowed.roles` lacks it.
    pub fn check_aws_use(&self, aws_use: AwsUse<'_>) -> Result<()> {
        self.services.check_aws_use(aws_use)
    }

    /// Java's settings for a client of the worker's cluster, as the worker
    /// would use them for this connector. `kconv-kafka` makes a client of them.
    /// They hold credentials, so never show them or send them elsewhere.
    ///
    /// # Errors
    ///
    /// A configuration error if the worker forbids an override.
    pub fn client_settings(&self, role: ClientRole) -> Result<Params> {
        self.services.client_settings(role, self.task)
    }

    /// The task's `transactional.id`, if the worker has
    /// `exactly.once.source.support=enabled`. It is for a
    /// [transactional sink](crate::SinkTask::is_transactional); a source's is in
    /// use by the worker.
    pub fn transactional_id(&self) -> Option<String> {
        self.services.transactional_id(self.task)
    }

    /// The topics in which distributed workers keep their own state, if this is
    /// the id of their Kafka cluster. One holds every connector's secrets, so a
    /// connector with clients of its own must neither read nor change them.
    ///
    /// # Errors
    ///
    /// An outage of the worker's cluster.
    pub async fn storage_topics(&self, cluster_id: &str) -> Result<Vec<String>> {
        self.services.storage_topics(cluster_id).await
    }

    /// Reads the offsets that any of a source's tasks have stored so far.
    ///
    /// # Errors
    ///
    /// An outage of the store. Under `kconv check`, which opens no store, a
    /// configuration error.
    pub async fn read_offsets(&self) -> Result<SourceOffsets> {
        self.services.read_offsets().await
    }

    /// Creates a topic with the connector's admin client. One that exists is
    /// left as it is.
    ///
    /// # Errors
    ///
    /// An outage, a missing right, or a name or a setting that Kafka refuses.
    pub async fn create_topic(&self, topic: &NewTopic) -> Result<()> {
        kconv::check_topic_name(&topic.name)?;
        self.services.create_topic(topic).await
    }

    pub(crate) fn without_worker(name: &str) -> Self {
        Self::new(name, Arc::new(NoWorker(Plugins::new())))
    }

    pub(crate) fn for_task(self, task: u32) -> Self {
        Self { task, ..self }
    }

    pub(crate) fn task(&self) -> u32 {
        self.task
    }
}

impl fmt::Debug for ConnectorContext {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ConnectorContext")
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}

impl ClientRole {
    /// The prefix of its settings, without the dot.
    pub fn name(self) -> &'static str {
        match self {
            Self::Producer => "producer",
            Self::Consumer => "consumer",
            Self::Admin => "admin",
        }
    }
}

#[async_trait]
impl Services for NoWorker {
    fn plugins(&self) -> &Plugins {
        &self.0
    }

    fn client_settings(&self, _: ClientRole, _: u32) -> Result<Params> {
        Err(no_worker())
    }

    async fn read_offsets(&self) -> Result<SourceOffsets> {
        Err(no_worker())
    }

    async fn create_topic(&self, _: &NewTopic) -> Result<()> {
        Err(no_worker())
    }
}

fn no_worker() -> Error {
    Error::config("this context belongs to no worker")
        .with_help("start the task on a `kconv_connector::bench::Bench`")
}
