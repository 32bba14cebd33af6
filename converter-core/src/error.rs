//! The one error type.

use std::fmt::{self, Write as _};
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use crate::printable::Printable;

/// A `Result` whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, where, and how to mend it.
///
/// The [`kind`](Error::kind) tells a bad record from an outage. The text holds no secret and no
/// record contents; those are kept apart, in [`content`](Error::content).
///
/// ```
/// use converter_core::{Error, ErrorKind};
///
/// let error = Error::data("expected an int32, found a string")
///     .at_index(2)
///     .in_field("items")
///     .context("cannot read the value")
///     .with_help("declare the items as strings");
/// assert_eq!(error.kind(), ErrorKind::Data);
/// assert_eq!(
///     error.to_string(),
///     "cannot read the value: field `items[2]`: expected an int32, found a string\n \
///      help: declare the items as strings"
/// );
/// ```
#[derive(Clone)]
pub struct Error(Arc<Details>);

/// The class of an [`Error`], which decides what a pipeline may do about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A bad setting.
    Config,
    /// A bad record, an unknown schema id or an incompatible schema. Only these may be skipped.
    Data,
    /// A registry or broker is down or busy. Trying again later may succeed.
    Unavailable,
    /// A server refused the credentials, or its certificate is not trusted.
    Denied,
    /// A file or pipe failed, or Kafka's client gave up for good.
    Io,
}

/// The step of a pipeline at which a record failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stage {
    /// Reading or writing the key.
    KeyConverter,
    /// Reading or writing the value.
    ValueConverter,
    /// Reading or writing a header.
    HeaderConverter,
    /// A transform or its predicate.
    Transformation,
}

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    /// Innermost first, as they are added while the error travels outwards.
    path: Vec<Step>,
    /// Innermost first.
    contexts: Vec<String>,
    help: Option<String>,
    content: Option<String>,
    setting: Option<String>,
    stage: Option<(Stage, String)>,
    // The cause is never changed, so a panic cannot leave it half done. Without the wrapper,
    // `Error` could not be held across `catch_unwind`.
    source: Option<Arc<AssertUnwindSafe<Cause>>>,
    further: Vec<Error>,
}

type Cause = Box<dyn std::error::Error + Send + Sync>;

#[derive(Clone)]
enum Step {
    Field(String),
    Index(usize),
}

impl Error {
    /// An error of any kind. `message` says what was expected and what was found.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Arc::new(Details {
            kind,
            message: message.into(),
            path: Vec::new(),
            contexts: Vec::new(),
            help: None,
            content: None,
            setting: None,
            stage: None,
            source: None,
            further: Vec::new(),
        }))
    }

    /// An error of the kind [`ErrorKind::Config`].
    #[cold]
    pub fn config(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Config, message)
    }

    /// An error of the kind [`ErrorKind::Data`].
    #[cold]
    pub fn data(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Data, message)
    }

    /// An error of the kind [`ErrorKind::Unavailable`].
    #[cold]
    pub fn unavailable(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unavailable, message)
    }

    /// An error of the kind [`ErrorKind::Denied`].
    #[cold]
    pub fn denied(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Denied, message)
    }

    /// An error of the kind [`ErrorKind::Io`].
    #[cold]
    pub fn io(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Io, message)
    }

    /// Fails with all of `errors` as one, so that a user sees every problem at once.
    ///
    /// The accessors describe the first; [`problems`](Error::problems) gives each, without repeats.
    pub fn all(errors: impl IntoIterator<Item = Error>) -> Result<()> {
        let mut seen = std::collections::HashSet::new();
        let mut problems = errors
            .into_iter()
            // Nested lists are flattened, so that `further` is never more than one level deep.
            .flat_map(|error| error.problems().collect::<Vec<_>>())
            // Several components may read the same setting, and each would report it.
            .filter(|problem| seen.insert(problem.to_string()));
        match problems.next() {
            Some(first) => Err(first.edit(|details| details.further = problems.collect())),
            None => Ok(()),
        }
    }

    /// Both values, or every problem of either, as [`Error::all`] joins them.
    ///
    /// ```
    /// use converter_core::Error;
    ///
    /// let bad = |name| Err::<(), _>(Error::config(name));
    /// assert_eq!(Error::both(Ok(1), Ok("a"))?, (1, "a"));
    /// assert_eq!(Error::both(bad("url"), bad("user")).unwrap_err().problems().count(), 2);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn both<A, B>(first: Result<A>, second: Result<B>) -> Result<(A, B)> {
        let errors = [first.as_ref().err(), second.as_ref().err()];
        Self::all(errors.into_iter().flatten().cloned())?;
        Ok((first?, second?))
    }

    /// Says what was being done, and where. It is printed before all that the error says so far.
    #[cold]
    #[must_use]
    pub fn context(self, context: impl Into<String>) -> Self {
        let context = context.into();
        self.edit(|details| {
            // Each joined problem is printed on its own line, so each needs the context.
            let further = std::mem::take(&mut details.further);
            details.further = further
                .into_iter()
                .map(|other| other.context(&context))
                .collect();
            details.contexts.push(context);
        })
    }

    /// Puts a field's name in front of the [`path`](Error::path).
    #[cold]
    #[must_use]
    pub fn in_field(self, name: &str) -> Self {
        self.edit(|details| details.path.push(Step::Field(name.to_owned())))
    }

    /// Puts the position of an array's item or a map's entry in front of the [`path`](Error::path).
    #[cold]
    #[must_use]
    pub fn at_index(self, index: usize) -> Self {
        self.edit(|details| details.path.push(Step::Index(index)))
    }

    /// Says what to change, in place of any earlier advice.
    #[cold]
    #[must_use]
    pub fn with_help(self, help: impl Into<String>) -> Self {
        self.edit(|details| details.help = Some(help.into()))
    }

    /// Attaches the offending part of a record, which the error's text leaves out.
    #[cold]
    #[must_use]
    pub fn with_content(self, content: impl Into<String>) -> Self {
        self.edit(|details| details.content = Some(content.into()))
    }

    /// Attaches the error that caused this one, which `std::error::Error::source` then gives.
    ///
    /// `Display` and `Debug` leave the cause out, so the message must be complete without it.
    /// Reporters such as `anyhow` print it, so attach no cause that may quote a secret or a record.
    ///
    /// ```
    /// use std::{error::Error as _, io};
    /// use converter_core::Error;
    ///
    /// let error = Error::io("the disk is full").with_source(io::Error::from(io::ErrorKind::StorageFull));
    /// let cause = error.source().and_then(|cause| cause.downcast_ref::<io::Error>());
    /// assert_eq!(cause.map(io::Error::kind), Some(io::ErrorKind::StorageFull));
    /// ```
    #[cold]
    #[must_use]
    pub fn with_source(self, source: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        self.edit(|details| details.source = Some(Arc::new(AssertUnwindSafe(source.into()))))
    }

    /// Records the full name of the setting at fault.
    #[cold]
    #[must_use]
    pub(crate) fn for_setting(self, name: impl Into<String>) -> Self {
        self.edit(|details| details.setting = Some(name.into()))
    }

    /// Records the stage that failed, and the Java class name of its converter or transform.
    ///
    /// A pipeline does this itself. Call it where you run a converter or a transform yourself, so
    /// that a dead letter's headers name them.
    #[cold]
    #[must_use]
    pub fn in_stage(self, stage: Stage, class: &str) -> Self {
        self.edit(|details| details.stage = Some((stage, class.to_owned())))
    }

    /// The same error as another kind: a bad schema is a data error in a record, but not in a setting.
    #[cold]
    #[must_use]
    pub fn with_kind(self, kind: ErrorKind) -> Self {
        self.edit(|details| details.kind = kind)
    }

    /// The class of the error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What went wrong, without the place and the advice.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The way to the field at fault, such as `after.items[2].price`. The error's text leaves out
    /// the middle of one that has more than 16 steps.
    pub fn path(&self) -> Option<String> {
        (!self.0.path.is_empty()).then(|| spell(&self.0.path))
    }

    /// What to change.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// The offending part of the record. It may be personal data, so show it only on request.
    pub fn content(&self) -> Option<&str> {
        self.0.content.as_deref()
    }

    /// The full name of the setting at fault.
    pub fn setting(&self) -> Option<&str> {
        self.0.setting.as_deref()
    }

    /// The stage of a pipeline that failed, and the class name of its converter or transform.
    pub fn stage(&self) -> Option<(Stage, &str)> {
        self.0
            .stage
            .as_ref()
            .map(|(stage, class)| (*stage, class.as_str()))
    }

    /// Each of the errors that [`Error::all`] joined, or else just this one.
    pub fn problems(&self) -> impl Iterator<Item = Error> {
        let first = self.clone().edit(|details| details.further.clear());
        std::iter::once(first).chain(self.0.further.iter().cloned())
    }

    fn edit(mut self, change: impl FnOnce(&mut Details)) -> Self {
        // An error may be cached and handed to many callers, so a shared one is copied first.
        change(Arc::make_mut(&mut self.0));
        self
    }
}

/// Names come from users' data, so control characters are escaped here, once for every error.
impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for context in self.0.contexts.iter().rev() {
            write!(f, "{}: ", Printable(context))?;
        }
        if !self.0.path.is_empty() {
            write!(f, "field `{}`: ", Printable(&spell_briefly(&self.0.path)))?;
        }
        write!(f, "{}", Printable(&self.0.message))?;
        if let Some(help) = &self.0.help {
            write!(f, "\n help: {}", Printable(help))?;
        }
        self.0
            .further
            .iter()
            .try_for_each(|other| write!(f, "\n{other}"))
    }
}

/// Reads like the text, since this is what `main` and `unwrap` print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} error: {self}", self.0.kind)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(&*self.0.source.as_ref()?.0)
    }
}

/// Gives back an `Error` that was wrapped in the I/O error. Any other becomes the source.
impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        // Code behind `Read` or `Write` can return our error only inside an `io::Error`.
        error.downcast().unwrap_or_else(|error| {
            let message = error.to_string();
            // Another library's error inside may hold more than its text shows, such as the bytes
            // that it could not read. Only the kind of such an error is passed on.
            let source = match error.get_ref() {
                Some(_) => error.kind().into(),
                None => error,
            };
            Self::io(message).with_source(source)
        })
    }
}

/// A path has its innermost step first.
fn spell(steps: &[Step]) -> String {
    let mut path = String::new();
    for step in steps.iter().rev() {
        // Writing to a `String` cannot fail.
        let _ = match step {
            Step::Field(name) if path.is_empty() => write!(path, "{name}"),
            Step::Field(name) => write!(path, ".{name}"),
            Step::Index(index) => write!(path, "[{index}]"),
        };
    }
    path
}

fn spell_briefly(steps: &[Step]) -> String {
    const SHOWN_AT_EACH_END: usize = 8;
    if steps.len() <= 2 * SHOWN_AT_EACH_END {
        return spell(steps);
    }
    let inner = &steps[..SHOWN_AT_EACH_END];
    let outer = &steps[steps.len() - SHOWN_AT_EACH_END..];
    format!("{}…{}", spell(outer), spell(inner))
}
