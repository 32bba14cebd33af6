//! The subjects under which schemas are kept.

use std::fmt::{self, Debug};
use std::sync::Arc;

use converter_core::text::Quoted;
use converter_core::{Error, Result, Setting, Settings, Side};

use crate::model::registry::RIGHTS_ADVICE;
use crate::model::schema::split_context;
use crate::url::is_server;
use crate::{AssociationRequest, Registry};

const PACKAGE: &str = "io.confluent.kafka.serializers.subject.";
const TOPIC: &str = "io.confluent.kafka.serializers.subject.TopicNameStrategy";
const RECORD: &str = "io.confluent.kafka.serializers.subject.RecordNameStrategy";
const TOPIC_RECORD: &str = "io.confluent.kafka.serializers.subject.TopicRecordNameStrategy";
const ASSOCIATED: &str = "io.confluent.kafka.serializers.subject.AssociatedNameStrategy";
const CLASSES: &[&str] = &[TOPIC, RECORD, TOPIC_RECORD, ASSOCIATED];

/// `key.subject.name.strategy`.
pub const KEY_STRATEGY: Setting = Setting::choice(
    "key.subject.name.strategy",
    CLASSES,
    "How a key converter names subjects.",
)
.with_default(ASSOCIATED);
/// `value.subject.name.strategy`.
pub const VALUE_STRATEGY: Setting = Setting::choice(
    "value.subject.name.strategy",
    CLASSES,
    "How a value converter names subjects.",
)
.with_default(ASSOCIATED);
const FALLBACK: Setting = Setting::choice(
    "subject.name.strategy.fallback.type",
    &["TOPIC", "RECORD", "TOPIC_RECORD", "NONE"],
    "How `AssociatedNameStrategy` names the subject of a topic that has no association.",
)
.with_default("TOPIC");
const CLUSTER: Setting = Setting::text(
    "subject.name.strategy.kafka.cluster.id",
    "The Kafka cluster whose associations count; unset, those of any.",
);

pub(super) const SETTINGS: &[Setting] = &[KEY_STRATEGY, VALUE_STRATEGY, FALLBACK, CLUSTER];

/// One of Java's subject name strategies. It prints as its class name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NameStrategy {
    /// The subject that the registry associates with the topic, or else as `Topic`. This is the
    /// default.
    Associated,
    /// The topic and the side, as in `orders-value`.
    Topic,
    /// The record's name, as in `shop.Order`.
    Record,
    /// The topic and the record's name, as in `orders-shop.Order`.
    TopicRecord,
}

impl fmt::Display for NameStrategy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Associated => ASSOCIATED,
            Self::Topic => TOPIC,
            Self::Record => RECORD,
            Self::TopicRecord => TOPIC_RECORD,
        })
    }
}

/// A custom subject name strategy, for a converter's `with_subject_strategy`.
///
/// ```
/// use converter_registry::{SubjectRequest, SubjectStrategy};
///
/// /// `orders.eu` and `orders.us` share the subject `orders-value`.
/// #[derive(Debug)]
/// struct WithoutRegion;
///
/// impl SubjectStrategy for WithoutRegion {
///     fn subject(&self, request: &SubjectRequest<'_>) -> Option<String> {
///         Some(format!("{}-{}", request.topic.split('.').next()?, request.side))
///     }
/// }
/// ```
pub trait SubjectStrategy: Debug + Send + Sync {
    /// The subject, or `None` if there is none, which is a data error on writing.
    ///
    /// Converters remember the answer. A reader asks first without the record's name, since it
    /// has yet to fetch the schema.
    fn subject(&self, request: &SubjectRequest<'_>) -> Option<String>;
}

/// What a subject may depend on.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SubjectRequest<'a> {
    /// The topic.
    pub topic: &'a str,
    /// Key or value.
    pub side: Side,
    /// The full name of the Avro record or the Protobuf message, or the JSON Schema's title.
    pub record_name: Option<&'a str>,
}

impl<'a> SubjectRequest<'a> {
    /// A request about a schema that has no name.
    pub fn new(topic: &'a str, side: Side) -> Self {
        Self {
            topic,
            side,
            record_name: None,
        }
    }
}

/// Java's strategies that ask no registry.
#[derive(Clone, Copy, Debug)]
#[expect(
    clippy::enum_variant_names,
    reason = "messages show these, Java's names"
)]
enum BuiltInStrategy {
    TopicNameStrategy,
    RecordNameStrategy,
    TopicRecordNameStrategy,
}

impl SubjectStrategy for BuiltInStrategy {
    fn subject(&self, request: &SubjectRequest<'_>) -> Option<String> {
        let SubjectRequest {
            topic,
            side,
            record_name,
        } = *request;
        Some(match self {
            Self::TopicNameStrategy => format!("{topic}-{side}"),
            Self::RecordNameStrategy => record_name?.to_owned(),
            Self::TopicRecordNameStrategy => format!("{topic}-{}", record_name?),
        })
    }
}

/// How one converter names its subjects.
pub(super) struct SubjectNaming {
    side: Side,
    /// Whether an association in the registry comes before `strategy`.
    pub(super) asks_registry: bool,
    cluster: Option<String>,
    strategy: Option<Arc<dyn SubjectStrategy>>,
    /// The full name of the setting that chooses the strategy.
    setting: String,
    pub(super) is_server: bool,
    /// Replaces all help that names Confluent's settings.
    pub(super) vendor_help: Option<String>,
}

/// A subject, which prints with the reason why it was chosen.
pub(super) struct Subject {
    pub(super) name: String,
    chosen_by: String,
}

impl SubjectNaming {
    pub(super) fn new(side: Side, settings: &Settings) -> Self {
        let (own, other) = match side {
            Side::Key => (&KEY_STRATEGY, &VALUE_STRATEGY),
            Side::Value => (&VALUE_STRATEGY, &KEY_STRATEGY),
        };
        let setting = settings.full_name(own);
        // The side is named twice in a full name, and users often get the second one wrong.
        if !settings.is_set(own) && matches!(settings.choice(other), RECORD | TOPIC_RECORD) {
            settings.warn(
                other,
                format!("has no effect on {side}s; did you mean `{setting}`?"),
            );
        }
        let strategy = match (settings.choice(own), settings.choice(&FALLBACK)) {
            (RECORD, _) | (ASSOCIATED, "RECORD") => Some(BuiltInStrategy::RecordNameStrategy),
            (TOPIC_RECORD, _) | (ASSOCIATED, "TOPIC_RECORD") => {
                Some(BuiltInStrategy::TopicRecordNameStrategy)
            }
            (ASSOCIATED, "NONE") => None,
            _ => Some(BuiltInStrategy::TopicNameStrategy),
        };
        Self {
            side,
            asks_registry: settings.choice(own) == ASSOCIATED,
            cluster: settings.get(&CLUSTER).map(str::to_owned),
            strategy: strategy.map(|named| Arc::new(named) as _),
            setting,
            is_server: is_server(settings),
            vendor_help: None,
        }
    }

    pub(super) fn use_strategy(&mut self, strategy: Arc<dyn SubjectStrategy>) {
        self.asks_registry = false;
        self.strategy = Some(strategy);
    }

    /// The subject, or `None` if the strategy finds none.
    pub(super) async fn subject(
        &self,
        registry: &dyn Registry,
        topic: &str,
        record_name: Option<&str>,
    ) -> Result<Option<Subject>> {
        if let Some(name) = self.association(registry, topic).await? {
            return Ok(Some(Subject {
                name,
                chosen_by: "the topic's association".to_owned(),
            }));
        }
        let request = SubjectRequest {
            topic,
            side: self.side,
            record_name,
        };
        Ok(self.strategy.as_ref().and_then(|strategy| {
            Some(Subject {
                name: strategy.subject(&request)?,
                chosen_by: format!("{strategy:?}"),
            })
        }))
    }

    /// The error for a schema that [`subject`](Self::subject) found no subject for.
    pub(super) fn no_subject(&self, topic: &str) -> Error {
        let Some(strategy) = &self.strategy else {
            let (topic, side) = (Quoted(topic), self.side);
            return Error::data(format!(
                "no subject is associated with the {side}s of {topic}"
            ))
            .with_help(format!("associate one, or change `{}`", FALLBACK.name()));
        };
        let error = Error::data(format!("{strategy:?} finds no subject for this schema"));
        if let Some(help) = &self.vendor_help {
            return error.with_help(help);
        }
        error.with_help(format!(
            "a record's name needs a struct that is not optional, and in JSON Schema one with a \
             name; `{}={PACKAGE}TopicNameStrategy` needs none",
            self.setting
        ))
    }

    /// The advice for a subject that does not hold what was expected.
    pub(super) fn advice(&self) -> String {
        if let Some(help) = &self.vendor_help {
            return help.clone();
        }
        let advice = format!("if the subject is the wrong one, change `{}`", self.setting);
        if self.is_server {
            format!("{advice}; if it seems missing, {RIGHTS_ADVICE}")
        } else {
            advice
        }
    }

    async fn association(&self, registry: &dyn Registry, topic: &str) -> Result<Option<String>> {
        if !self.asks_registry {
            return Ok(None);
        }
        let (cluster, has_fallback) = (self.cluster.as_deref(), self.strategy.is_some());
        let request = AssociationRequest {
            topic,
            side: self.side,
            cluster,
            has_fallback,
        };
        // Java fails on several associations too, since either could be the wrong subject.
        let mut subjects = registry.associated_subjects(&request).await?;
        if let [first, second, ..] = &subjects[..] {
            let [topic, first, second] = [topic, first, second].map(Quoted);
            let problem = format!("the topic {topic} is associated with both {first} and {second}");
            let help = format!("set `{}` to the id of your Kafka cluster", CLUSTER.name());
            return Err(Error::data(problem).with_help(help));
        }
        Ok(subjects.pop())
    }
}

impl Subject {
    /// The subject of a schema that another imports.
    pub(super) fn of_import(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            chosen_by: "the path of an import".to_owned(),
        }
    }

    /// Whether `spelling` names this subject. A registry may put a context before the name.
    pub(super) fn is(&self, spelling: &str) -> bool {
        self.name == spelling || self.name == split_context(spelling).1
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "the subject {} (chosen by {})",
            Quoted(&self.name),
            self.chosen_by
        )
    }
}
