//! How a source's topics are created.

use kconv::transforms::JavaRegex;
use kconv::{Error, Params, Result, Setting, Settings, check_topic_name};
use kconv_connector::host::about;
use kconv_kafka::TopicConfig;

use crate::config::settings::CREATION_GROUPS;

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
