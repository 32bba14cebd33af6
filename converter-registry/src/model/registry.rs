//! What a schema registry can be asked.

use std::fmt::{self, Debug};

use converter_core::text::Quoted;
use converter_core::{Error, Result, Side, async_trait};

use crate::{CompatibilityLevel, DeleteRequest, Registered, SchemaText, WireId};

/// For a server's 404, which need not mean that the subject or the schema is missing.
pub(crate) const RIGHTS_ADVICE: &str = "check the user's rights to the subject: a registry such as \
    Karapace answers \"not found\" where they are missing";

/// A schema registry. [`connect`](crate::connect) gives the one that some settings name.
///
/// An implementation need not cache answers, since converters do. A missing schema, subject or
/// version is `None`, not an error. The kind of an error matters: [`Data`] for a refused schema,
/// [`Denied`] for refused credentials, and [`Unavailable`] for a request that may work later.
///
/// [`Data`]: converter_core::ErrorKind::Data
/// [`Denied`]: converter_core::ErrorKind::Denied
/// [`Unavailable`]: converter_core::ErrorKind::Unavailable
#[async_trait]
pub trait Registry: Debug + Send + Sync {
    /// Adds a schema to a subject, unless it is there already. The answer has at least the id,
    /// of the kind that the converter's wire format writes.
    async fn register(&self, request: &SchemaRequest<'_>) -> Result<Registered>;

    /// Finds a schema under a subject. The answer has at least the id and the version.
    async fn look_up(&self, request: &SchemaRequest<'_>) -> Result<Option<Registered>>;

    /// The schema of an id or a GUID.
    async fn by_id(&self, request: &IdRequest<'_>) -> Result<Option<Registered>>;

    /// A version of a subject. The answer has at least the id and the version.
    async fn by_version(&self, request: &VersionRequest<'_>) -> Result<Option<Registered>>;

    /// The names of all subjects.
    async fn subjects(&self) -> Result<Vec<String>>;

    /// The numbers of a subject's versions that are not deleted, in rising order. An unknown
    /// subject has none.
    ///
    /// By default this is a configuration error, as are the next three.
    async fn versions(&self, subject: &str) -> Result<Vec<i32>> {
        let _ = subject;
        Err(unsupported(&self.description(), "list versions"))
    }

    /// Deletes versions, and gives their numbers. There are none if nothing was found.
    ///
    /// A converter that has written under one of them goes on doing so until it is built anew.
    async fn delete(&self, request: &DeleteRequest<'_>) -> Result<Vec<i32>> {
        let _ = request;
        Err(unsupported(&self.description(), "delete schemas"))
    }

    /// The level that holds for a subject or, given `None`, for all that have none of their own.
    async fn compatibility_level(&self, subject: Option<&str>) -> Result<CompatibilityLevel> {
        let _ = subject;
        Err(unsupported(
            &self.description(),
            "tell a compatibility level",
        ))
    }

    /// Sets that level. The subject need not exist yet.
    async fn set_compatibility_level(
        &self,
        subject: Option<&str>,
        level: CompatibilityLevel,
    ) -> Result<()> {
        let _ = (subject, level);
        Err(unsupported(
            &self.description(),
            "set a compatibility level",
        ))
    }

    /// The subjects that are associated with a topic's keys or values. By default there are none.
    async fn associated_subjects(&self, request: &AssociationRequest<'_>) -> Result<Vec<String>> {
        let _ = request;
        Ok(Vec::new())
    }

    /// Whether the subject would take the schema. This changes nothing.
    async fn compatibility(&self, request: &SchemaRequest<'_>) -> Result<Compatibility> {
        let _ = request;
        Ok(Compatibility::Unchecked)
    }

    /// Checks that the registry can be reached.
    ///
    /// The HTTP client tries each of its URLs once, and its error says which step failed: the name
    /// look-up, the connection, TLS, authentication, the request, or that this is not a registry.
    async fn check_connection(&self) -> Result<()> {
        self.subjects().await.map(drop)
    }

    /// How error messages name the registry, such as `the registry at http://localhost:8081`. It
    /// must hold no secret.
    fn description(&self) -> String {
        "the registry".to_owned()
    }
}

fn unsupported(registry: &str, action: &str) -> Error {
    Error::config(format!("the client of {registry} cannot {action}"))
}

/// A schema and a subject, to register, look up or check.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SchemaRequest<'a> {
    /// The subject.
    pub subject: &'a str,
    /// The schema.
    pub schema: &'a SchemaText,
    /// Whether the registry should normalize the schema first.
    pub normalize: bool,
    /// Whether a look-up also finds a version that was deleted softly.
    pub include_deleted: bool,
    /// Whether a new version inherits the tags of the one before it.
    pub propagate_tags: bool,
}

/// Asks for the schema of an id or a GUID.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct IdRequest<'a> {
    /// The id or the GUID.
    pub id: WireId,
    /// The subject that probably holds it. It tells apart the equal ids of two contexts.
    pub subject: Option<&'a str>,
}

/// Asks for a version of a subject.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct VersionRequest<'a> {
    /// The subject.
    pub subject: &'a str,
    /// The version.
    pub version: &'a Version,
}

/// Chooses among the versions of a subject.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Version {
    /// The highest that is not deleted.
    Latest,
    /// The one of this number, even if it was deleted softly.
    Number(i32),
    /// The highest whose metadata has all these properties, as names and values.
    LatestWith(Vec<(String, String)>),
}

/// Asks for the subjects that are associated with a topic.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct AssociationRequest<'a> {
    /// The topic.
    pub topic: &'a str,
    /// Keys or values.
    pub side: Side,
    /// The id of the topic's Kafka cluster, or `None` for any.
    pub cluster: Option<&'a str>,
    /// Whether the caller can name a subject without an association. If so, a registry that does
    /// not know the request can answer that there are none.
    pub has_fallback: bool,
}

/// Whether a subject would take a schema.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Compatibility {
    /// The schema is compatible with the subject.
    Compatible,
    /// The schema is incompatible, for these reasons. Some registries give none.
    Incompatible(Vec<String>),
    /// The registry offers no such check.
    Unchecked,
}

impl<'a> SchemaRequest<'a> {
    /// A request with all options off.
    pub fn new(subject: &'a str, schema: &'a SchemaText) -> Self {
        Self {
            subject,
            schema,
            normalize: false,
            include_deleted: false,
            propagate_tags: false,
        }
    }
}

impl IdRequest<'_> {
    /// A request that names no subject.
    pub fn new(id: WireId) -> Self {
        Self { id, subject: None }
    }
}

impl<'a> VersionRequest<'a> {
    /// A request for a version of `subject`.
    pub fn new(subject: &'a str, version: &'a Version) -> Self {
        Self { subject, version }
    }

    /// The error for a request that found nothing.
    pub fn not_found(&self, registry: &dyn Registry) -> Error {
        let (registry, subject) = (registry.description(), Quoted(self.subject));
        Error::data(match self.version {
            Version::Latest => format!("{registry} has no subject {subject}"),
            version => format!("{registry} has no {version} under the subject {subject}"),
        })
    }
}

impl<'a> AssociationRequest<'a> {
    /// A request about a topic of any cluster.
    pub fn new(topic: &'a str, side: Side) -> Self {
        Self {
            topic,
            side,
            cluster: None,
            has_fallback: true,
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Latest => f.write_str("latest version"),
            Self::Number(number) => write!(f, "version {number}"),
            Self::LatestWith(properties) => {
                let pairs = properties
                    .iter()
                    .map(|(name, value)| format!("{name}={value}"));
                let pairs = pairs.collect::<Vec<_>>().join(",");
                write!(f, "version with the metadata {}", Quoted(&pairs))
            }
        }
    }
}
