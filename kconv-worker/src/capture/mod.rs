//! Running a source connector without Kafka.

mod output;
mod services;
mod task;

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use kconv::text::Quoted;
use kconv::{Error, Params, Result};
use kconv_connector::host::{Connector, DEAD_LETTER_HEADERS, EXACTLY_ONCE, Kind};
use tokio::sync::{oneshot, watch};

pub use self::output::CaptureOutput;
use self::output::{OutputHost, Outputs};
use self::services::WithoutKafka;
use self::task::Task;
use crate::ConnectorContext;
use crate::config::Worker;
use crate::config::access::Trust;
use crate::config::definition::Definition;
use crate::config::settings::{CLASS, DEAD_LETTER_TOPIC};
use crate::control::{Control, Thread};
use crate::signals::run_until_signal;
use crate::storage::{OffsetFile, OffsetStore};

/// An output that takes nothing more must not keep a capture from stopping.
const STOP_TIMEOUT: Duration = Duration::from_secs(5);

/// Runs a source connector, with its transforms and converters, into a
/// [`CaptureOutput`] in place of Kafka.
///
/// Its offsets are kept in a file like a standalone worker's. An offset is
/// stored, and the source hears of it, only after the output has
/// [synced](CaptureOutput::sync) all messages up to it. So delivery is at least
/// once. The connector gets one task, whatever `tasks.max`.
///
/// ```
/// use kconv::{Message, Params, Result};
/// use kconv_worker::{Capture, CaptureOutput, Worker};
/// use tokio::sync::mpsc;
///
/// struct Values(mpsc::UnboundedSender<Vec<u8>>);
///
/// impl CaptureOutput for Values {
///     fn write(&mut self, message: &Message<'_>) -> Result<()> {
///         let value = message.value.as_deref().unwrap_or_default();
///         self.0.send(value.to_vec()).map_err(|_| kconv::Error::io("nobody listens"))
///     }
///
///     fn flush(&mut self) -> Result<()> {
///         Ok(())
///     }
///
///     fn sync(&mut self) -> Result<()> {
///         Ok(())
///     }
/// }
///
/// # #[tokio::main]
/// # async fn main() -> Result<()> {
/// # let folder = tempfile::tempdir()?;
/// # let (log, offsets) = (folder.path().join("log"), folder.path().join("offsets"));
/// std::fs::write(&log, "hello\n")?;
/// let connector = Params::new()
///     .with("name", "log")
///     .with("connector.class", "FileStreamSource")
///     .with("file", log.display().to_string())
///     .with("topic", "lines")
///     .with("value.converter", "StringConverter");
///
/// let (sender, mut values) = mpsc::unbounded_channel();
/// let first = async { assert_eq!(values.recv().await.unwrap(), b"hello") };
/// let capture = Capture::open(Worker::new(), &connector, offsets).await?;
/// capture.run_until(Values(sender), first).await
/// # }
/// ```
pub struct Capture {
    catalog: Worker,
    /// With placeholders not yet expanded.
    given: Params,
    definition: Definition,
    offsets: Arc<OffsetFile>,
    dead_letters: Option<Box<dyn CaptureOutput>>,
}

impl Capture {
    /// Checks the settings of one of `catalog`'s sources, and opens or creates
    /// the offset file, which stays locked until the capture ends. It needs no
    /// runtime.
    ///
    /// # Errors
    ///
    /// A configuration error with every problem in the settings, or because the
    /// offset file is damaged or in use. An I/O error if it cannot be written.
    pub async fn open(
        catalog: Worker,
        connector: &Params,
        offset_file: impl AsRef<Path>,
    ) -> Result<Self> {
        let definition = define(&catalog, connector)?;
        if definition.plugin.kind() != Kind::Source {
            return Err(not_a_source(&definition));
        }
        if definition.settings.choice(&EXACTLY_ONCE) == "required" {
            let problem = "a capture has no transactions, and delivers at least once";
            return Err(definition.settings.invalid(&EXACTLY_ONCE, problem));
        }
        let offsets = OffsetFile::open(offset_file.as_ref())?;
        // A file that cannot be written must show before the source is touched.
        offsets.write(definition.name(), Vec::new()).await?;
        Ok(Self {
            catalog,
            given: connector.clone(),
            definition,
            offsets: Arc::new(offsets),
            dead_letters: None,
        })
    }

    /// Keeps the bad records, in JsonConverter's envelope and by default with
    /// the `__connect.errors.*` headers. `errors.tolerance` says whether the
    /// capture goes on after one.
    #[must_use]
    pub fn with_dead_letters(mut self, output: impl CaptureOutput) -> Self {
        // A task makes dead letters only if they have a topic.
        let defaults = Params::new()
            .with(DEAD_LETTER_TOPIC.name(), "dead-letters")
            .with(DEAD_LETTER_HEADERS.name(), "true");
        self.given.retain(|name| name != DEAD_LETTER_TOPIC.name());
        self.given = self.given.over(&defaults);
        self.dead_letters = Some(Box::new(output));
        self
    }

    /// Runs until the source has [finished](crate::SourceTask::is_finished), or
    /// until SIGTERM, SIGHUP or Ctrl-C. It starts a Tokio runtime, so call it
    /// from a plain `main`.
    ///
    /// # Errors
    ///
    /// Those of [`run_until`](Self::run_until).
    pub fn run(self, output: impl CaptureOutput) -> Result<()> {
        run_until_signal(async |signal| self.run_until(output, signal).await)
    }

    /// Runs on a thread of its own, inside the caller's Tokio runtime, until the
    /// source has finished or `shutdown` completes. It then has five seconds to
    /// sync the output and store its offsets. An outage of the source is waited
    /// out.
    ///
    /// # Errors
    ///
    /// Whatever ends the task or the output. A configuration error if the
    /// settings name a topic for dead letters, and those have no output.
    pub async fn run_until(
        mut self,
        output: impl CaptureOutput,
        shutdown: impl Future<Output = ()>,
    ) -> Result<()> {
        let settings = &self.definition.settings;
        if self.dead_letters.is_none() && settings.get(&DEAD_LETTER_TOPIC).is_some() {
            return Err(settings
                .invalid(
                    &DEAD_LETTER_TOPIC,
                    "a capture has no topic to keep bad records in",
                )
                .with_help("give it a file for dead letters, as with --dead-letters FILE"));
        }
        let outputs = Outputs::new(Box::new(output), self.dead_letters.take());
        let label = format!("the capture of {}", Quoted(self.definition.name()));
        let (sender, mut outcome) = oneshot::channel();
        let span = tracing::info_span!("capture", connector = self.definition.name());
        let thread = Thread::spawn(
            label,
            span,
            false,
            &watch::Sender::new(()),
            move |control| {
                let ended = control.block_on(self.follow_plans(&outputs, control));
                // The files are unlocked before the caller hears of the end.
                drop((self, outputs));
                let _ = sender.send(ended);
                Ok(())
            },
        );
        tokio::select! {
            ended = &mut outcome => ended.unwrap_or_else(|_| Err(Error::io("the capture has crashed"))),
            () = shutdown => {
                Thread::stop_all(vec![thread], STOP_TIMEOUT).await;
                let is_stuck = |_| Err(Error::io("the capture could not store its last offsets"));
                outcome.try_recv().unwrap_or_else(is_stuck)
            }
        }
    }

    /// Runs the connector's task, and starts it anew whenever the plan changes.
    async fn follow_plans(&self, outputs: &Outputs, control: &Control) -> Result<()> {
        let Definition {
            plugin, settings, ..
        } = &self.definition;
        let (connector, cx) = (plugin.build(settings)?, self.context(&self.definition));
        let planning = async || control.retry(async || connector.plan(&cx, 1).await).await;
        let Some(mut plan) = control.unless_stopped(planning()).await.transpose()? else {
            return Ok(());
        };
        loop {
            let mut next_plan = None;
            let replanning = async {
                while next_plan.is_none() {
                    control.retry(async || connector.changed().await).await?;
                    next_plan = Some(planning().await?).filter(|next| *next != plan);
                    tokio::task::yield_now().await;
                }
                Ok(())
            };
            let until = async { control.unless_stopped(replanning).await.unwrap_or(Ok(())) };
            match plan.first() {
                Some(own) => self.run_task(own, outputs, control, until).await?,
                None => until.await?,
            }
            match next_plan {
                Some(next) => plan = next,
                None => return Ok(()),
            }
        }
    }

    async fn run_task(
        &self,
        own: &Params,
        outputs: &Outputs,
        control: &Control,
        until: impl Future<Output = Result<()>>,
    ) -> Result<()> {
        let definition = define(&self.catalog, &own.over(&self.given))?;
        let Connector::Source(connector) = definition.plugin.build(&definition.settings)? else {
            return Err(not_a_source(&definition));
        };
        let host = OutputHost::new(outputs, control);
        let task = Task::new(&definition, self.context(&definition), host, &*self.offsets);
        task.await?.run(&*connector, until).await
    }

    fn context(&self, definition: &Definition) -> ConnectorContext {
        let services = WithoutKafka {
            definition: definition.clone(),
            offsets: Arc::clone(&self.offsets),
        };
        ConnectorContext::new(definition.name(), Arc::new(services))
    }
}

impl fmt::Debug for Capture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Capture")
            .field(&self.definition.name())
            .finish()
    }
}

fn define(catalog: &Worker, params: &Params) -> Result<Definition> {
    Definition::new(catalog, &Arc::default(), params, Trust::Operator)
}

fn not_a_source(definition: &Definition) -> Error {
    let problem = "it is a sink, and only a source can be captured";
    definition.settings.invalid(&CLASS, problem)
}
