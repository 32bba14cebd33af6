//! Which topics a sink reads, and how a source's are created.

use kconv::transforms::JavaRegex;
use kconv::{Error, Params, Result, Setting, Settings};
use kconv_kafka::{TopicConfig, check_topic_name};

use crate::config::settings::{CREATION_GROUPS, TOPICS, TOPICS_REGEX};

/// Kafka's own, which no pattern matches.
const INTERNAL: [&str; 3] = [
    "__consumer_offsets",
    "__transaction_state",
    "__share_group_state",
];

const PARTITIONS: Setting = Setting::integer(
    "partitions",
    "The partitions of a new topic; -1 is the broker's default.",
)
.between(-1, i32::MAX as i64)
.required();
const REPLICAS: Setting = Setting::integer(
    "replication.factor",
    "The replicas of a new topic; -1 is the broker's default.",
)
.between(-1, i16::MAX as i64)
.required();
const INCLUDE: Setting = Setting::list("include", "Patterns for the topics of the group.");
const EXCLUDE: Setting = Setting::list("exclude", "Patterns for the topics that it leaves out.");
const GROUP: &[Setting] = &[PARTITIONS, REPLICAS, INCLUDE, EXCLUDE];

/// The topics that a sink reads.
#[derive(Clone, Debug)]
pub(crate) enum Selection {
    Named(Vec<String>),
    Matching(Box<JavaRegex>),
}

/// A source's `topic.creation.*`.
#[derive(Debug)]
pub(crate) struct Creation {
    groups: Vec<Group>,
    default: TopicConfig,
}

#[derive(Debug)]
struct Group {
    include: Vec<JavaRegex>,
    exclude: Vec<JavaRegex>,
    shape: TopicConfig,
}

impl Selection {
    pub(crate) fn new(settings: &Settings) -> Result<Self> {
        let named = settings
            .list(&TOPICS)
            .into_iter()
            .filter(|name| !name.is_empty());
        let named: Vec<_> = named.map(str::to_owned).collect();
        match (named.is_empty(), settings.get(&TOPICS_REGEX)) {
            (false, None) => {
                let checked = named.iter().try_for_each(|name| check_topic_name(name));
                checked
                    .map_err(about(settings, &TOPICS))
                    .map(|()| Self::Named(named))
            }
            (true, Some(pattern)) => {
                let pattern = JavaRegex::new(pattern).map_err(about(settings, &TOPICS_REGEX))?;
                Ok(Self::Matching(pattern.into()))
            }
            _ => Err(settings.invalid(
                &TOPICS,
                "a sink needs either this or `topics.regex`, not both",
            )),
        }
    }

    pub(crate) fn includes(&self, topic: &str) -> Result<bool> {
        match self {
            Self::Named(names) => Ok(names.iter().any(|name| name == topic)),
            Self::Matching(pattern) => Ok(!INTERNAL.contains(&topic) && pattern.matches(topic)?),
        }
    }
}

impl Creation {
    /// `None` if the source leaves its topics to the broker.
    pub(crate) fn new(settings: &Settings) -> Result<Option<Self>> {
        let of = |alias: &str| settings.params().under(&format!("topic.creation.{alias}."));
        let mut aliases = settings.list(&CREATION_GROUPS);
        aliases.retain(|alias| *alias != "default");
        let default = of("default");
        if default.is_empty() && aliases.is_empty() {
            return Ok(None);
        }
        // As in Java, a group takes the two counts from `default`, and none of its other settings.
        let mut counts = default.clone();
        counts.retain(|name| PARTITIONS.matches(name) || REPLICAS.matches(name));
        let default = Group::new(&default)?.shape;
        let groups = aliases
            .into_iter()
            .map(|alias| Group::new(&of(alias).over(&counts)));
        Ok(Some(Self {
            groups: groups.collect::<Result<_>>()?,
            default,
        }))
    }

    /// The shape of the first group that has the topic.
    pub(crate) fn shape_of(&self, topic: &str) -> Result<&TopicConfig> {
        let any = |patterns: &[JavaRegex]| {
            patterns.iter().try_fold(false, |found, it| {
                Ok::<_, Error>(found || it.matches(topic)?)
            })
        };
        for group in &self.groups {
            if any(&group.include)? && !any(&group.exclude)? {
                return Ok(&group.shape);
            }
        }
        Ok(&self.default)
    }
}

impl Group {
    fn new(params: &Params) -> Result<Self> {
        let given = Settings::read_among_others(params, GROUP)?;
        let patterns = |setting| -> Result<Vec<_>> {
            let compiled = given.list(setting).into_iter().map(JavaRegex::new);
            compiled
                .collect::<Result<_>>()
                .map_err(about(&given, setting))
        };
        let count = |setting| given.text(setting).parse().unwrap_or(-1);
        let mut settings = params.clone();
        settings.retain(|name| !GROUP.iter().any(|own| own.matches(name)));
        let shape = TopicConfig::new(count(&PARTITIONS), count(&REPLICAS)).with_settings(settings);
        Ok(Self {
            include: patterns(&INCLUDE)?,
            exclude: patterns(&EXCLUDE)?,
            shape,
        })
    }
}

/// The topic that a setting names, if it is set.
pub(crate) fn named_by<'a>(settings: &'a Settings, setting: &Setting) -> Result<Option<&'a str>> {
    let topic = settings.get(setting);
    topic
        .map_or(Ok(()), check_topic_name)
        .map_err(about(settings, setting))?;
    Ok(topic)
}

/// Makes an error one about a setting.
pub(crate) fn about(settings: &Settings, setting: &Setting) -> impl Fn(Error) -> Error {
    move |error| {
        error
            .help()
            .into_iter()
            .fold(settings.invalid(setting, error.message()), Error::with_help)
    }
}
