//! What happens to a record that fails.

use converter_core::text::Printable;
use converter_core::{Error, ErrorKind, Header, Message, Params, Result, Stage};

use crate::dead_letters::HEADER_PREFIX;
use crate::{Plugins, TaskStage, settings};

/// Tools that read Connect's dead letters expect the name of a Java class.
const EXCEPTION_CLASS: &str = "org.apache.kafka.connect.errors.DataException";

/// Connect's `errors.tolerance` and `errors.log.*`: whether a failed record may be skipped, and
/// what is said about it. An [`ErrorHandler`](crate::ErrorHandler) carries it out.
///
/// ```
/// use kconv::{Error, ErrorPolicy, Params};
///
/// let policy = ErrorPolicy::new(&Params::new().with("errors.tolerance", "all"))?;
/// assert!(policy.tolerates(&Error::data("a bad record")));
/// assert!(!policy.tolerates(&Error::unavailable("the registry is down")));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct ErrorPolicy {
    skips_bad_records: bool,
    logs: bool,
    shows_contents: bool,
    connector: String,
    task: u32,
}

impl ErrorPolicy {
    /// Reads the policy from a connector's settings.
    ///
    /// # Errors
    ///
    /// A configuration error for a bad value.
    pub fn new(params: &Params) -> Result<Self> {
        Self::with_plugins(params, &Plugins::new())
    }

    /// [`new`](Self::new), with the providers of `plugins`.
    ///
    /// # Errors
    ///
    /// A configuration error for a bad value.
    pub fn with_plugins(params: &Params, plugins: &Plugins) -> Result<Self> {
        let given = plugins.read_settings(params, settings::ERRORS)?;
        Ok(Self {
            skips_bad_records: given.choice(&settings::TOLERANCE) == "all",
            logs: given.boolean(&settings::LOG),
            shows_contents: given.boolean(&settings::LOG_CONTENTS),
            connector: params.get("name").unwrap_or("kconv").to_owned(),
            task: 0,
        })
    }

    /// Combines two policies, for a run that has settings on both sides. Bad records are skipped,
    /// or logged, if either says so.
    #[must_use]
    pub fn or(self, other: &Self) -> Self {
        Self {
            skips_bad_records: self.skips_bad_records || other.skips_bad_records,
            logs: self.logs || other.logs,
            shows_contents: self.shows_contents || other.shows_contents,
            ..self
        }
    }

    /// Sets the task's number in dead letters, which is otherwise 0.
    #[must_use]
    pub fn for_task(self, task: u32) -> Self {
        Self { task, ..self }
    }

    /// Whether `errors.tolerance` is `all`.
    pub fn skips_bad_records(&self) -> bool {
        self.skips_bad_records
    }

    /// Whether the record may be skipped. An outage never may: that would throw good data away.
    pub fn tolerates(&self, error: &Error) -> bool {
        self.skips_bad_records && error.kind() == ErrorKind::Data
    }

    /// The error's text, with the message's contents if `errors.log.include.messages` asks for them.
    pub fn describe(&self, error: &Error, message: &Message<'_>) -> String {
        let mut text = error.to_string();
        if self.shows_contents {
            let found = error.content().map(str::as_bytes);
            for (label, bytes) in [
                ("found", found),
                ("key", message.key.as_deref()),
                ("value", message.value.as_deref()),
            ] {
                if let Some(bytes) = bytes {
                    text += &format!("\n{label:>5}: {}", excerpt(bytes));
                }
            }
        }
        text
    }

    /// Warns that a record was skipped, if `errors.log.enable` asks for that.
    pub fn log_skip(&self, error: &Error, message: &Message<'_>) {
        if self.logs {
            tracing::warn!("skipped: {}", self.describe(error, message));
        }
    }

    /// The `__connect.errors.*` headers that follow a dead letter's own.
    pub fn dead_letter_headers(&self, error: &Error, message: &Message<'_>) -> Vec<Header> {
        self.context_headers(error, message, TaskStage::Put)
    }

    pub(crate) fn context_headers(
        &self,
        error: &Error,
        message: &Message<'_>,
        otherwise: TaskStage,
    ) -> Vec<Header> {
        let (stage, class) = stage_and_class(error, otherwise);
        // This text has no contents of the record, whatever `errors.log.include.messages` says.
        let text = error.to_string();
        let values = [
            ("topic", Some(message.topic.to_string())),
            (
                "partition",
                message.partition.map(|partition| partition.to_string()),
            ),
            ("offset", message.offset.map(|offset| offset.to_string())),
            ("connector.name", Some(self.connector.clone())),
            ("task.id", Some(self.task.to_string())),
            ("stage", Some(stage.to_owned())),
            ("class.name", (!class.is_empty()).then(|| class.to_owned())),
            ("exception.class.name", Some(EXCEPTION_CLASS.to_owned())),
            ("exception.message", text.lines().next().map(str::to_owned)),
            ("exception.stacktrace", Some(text)),
        ];
        let header = |(name, value): (&str, Option<String>)| {
            Header::new(
                format!("{HEADER_PREFIX}{name}"),
                value.map(String::into_bytes),
            )
        };
        values.into_iter().map(header).collect()
    }
}

/// Java's name of the stage that failed, and the class of its converter or transform.
pub(crate) fn stage_and_class(error: &Error, otherwise: TaskStage) -> (&'static str, &str) {
    match error.stage() {
        Some((Stage::KeyConverter, class)) => ("KEY_CONVERTER", class),
        Some((Stage::ValueConverter, class)) => ("VALUE_CONVERTER", class),
        Some((Stage::HeaderConverter, class)) => ("HEADER_CONVERTER", class),
        Some((Stage::Transformation, class)) => ("TRANSFORMATION", class),
        _ => (otherwise.name(), ""),
    }
}

fn excerpt(bytes: &[u8]) -> String {
    const LONGEST: usize = 4096;
    let (start, rest) = bytes.split_at(bytes.len().min(LONGEST));
    let parts = start.utf8_chunks().map(|chunk| {
        format!(
            "{}{}",
            Printable(chunk.valid()),
            chunk.invalid().escape_ascii()
        )
    });
    parts
        .chain((!rest.is_empty()).then(|| format!("… ({} bytes)", bytes.len())))
        .collect()
}
