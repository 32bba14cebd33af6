//! The settings that a worker reads itself, of its own file and of each connector.

pub(crate) mod distributed;
pub(crate) mod rest;

use std::time::Duration;

use kconv::{Setting, Settings};

use kconv_connector::host::{BOUNDARY, BOUNDARY_INTERVAL, DEAD_LETTER_HEADERS, EXACTLY_ONCE, Kind};
pub(crate) use kconv_connector::host::{DEAD_LETTER_TOPIC, MAX_TASKS, NAME, TOPICS, TOPICS_REGEX};

const fn millis(name: &'static str, doc: &'static str) -> Setting {
    Setting::integer(name, doc).between(0, i64::MAX)
}

pub(crate) fn duration(settings: &Settings, setting: &Setting) -> Duration {
    Duration::from_millis(settings.integer(setting).unwrap_or(0).unsigned_abs())
}

pub(crate) const BOOTSTRAP_SERVERS: Setting = Setting::list(
    "bootstrap.servers",
    "Some of Kafka's brokers, as HOST:PORT.",
)
.required();
pub(crate) const GROUP_ID: Setting = Setting::text(
    "group.id",
    "The name that the workers of one cluster share.",
);
pub(crate) const OFFSET_FILE: Setting = Setting::text(
    "offset.storage.file.filename",
    "The file in which a standalone worker keeps its sources' offsets.",
);
pub(crate) const FLUSH_INTERVAL: Setting = millis(
    "offset.flush.interval.ms",
    "How often sinks are flushed and offsets are stored.",
)
.with_default("60000");
pub(crate) const FLUSH_TIMEOUT: Setting = millis(
    "offset.flush.timeout.ms",
    "How long a source waits for its offsets to be stored.",
)
.with_default("5000");
pub(crate) const SHUTDOWN_TIMEOUT: Setting = millis(
    "task.shutdown.graceful.timeout.ms",
    "How long tasks have to stop.",
)
.with_default("5000");
pub(crate) const OVERRIDE_POLICY: Setting = Setting::choice(
    "connector.client.config.override.policy",
    &["All", "Principal", "Allowlist", "None"],
    "Which of their clients' settings connectors may override.",
)
.with_default("All");
pub(crate) const OVERRIDE_ALLOWLIST: Setting = Setting::list(
    "connector.client.config.override.allowlist",
    "The clients' settings that the policy `Allowlist` lets connectors override.",
);
pub(crate) const TOPIC_TRACKING: Setting = Setting::boolean(
    "topic.tracking.enable",
    "Remember the topics that each connector uses.",
)
.with_default("true");
pub(crate) const TOPIC_CREATION: Setting = Setting::boolean(
    "topic.creation.enable",
    "Obey the `topic.creation.*` of sources.",
)
.with_default("true");
pub(crate) const ALLOWED_PATHS: Setting = Setting::list(
    "file.connectors.allowed.paths",
    "The folders whose files a connector that came over REST may use.",
);
pub(crate) const EXACTLY_ONCE_SUPPORT: Setting = Setting::choice(
    "exactly.once.source.support",
    &["disabled", "preparing", "enabled"],
    "Whether all sources, and `TopicCopy`, write in transactions. `preparing` is the first step of a rolling upgrade.",
)
.with_default("disabled");
pub(crate) const ALLOWED_AWS_ENDPOINTS: Setting = Setting::list(
    "aws.allowed.endpoints",
    "The URLs, besides AWS's own, that a connector that came over REST may send requests to that are signed with the worker's AWS credentials.",
);
pub(crate) const ALLOWED_AWS_ROLES: Setting = Setting::list(
    "aws.allowed.roles",
    "The ARNs of the roles that a connector that came over REST may assume with the worker's AWS credentials.",
);
pub(crate) const ALLOWED_BROKERS: Setting = Setting::list(
    "login.allowed.brokers",
    "The brokers, as `HOST:PORT` and besides the worker's own, to which a connector that came over REST may take the worker's SASL login, AWS credentials or Kerberos tickets.",
);
pub(crate) const ALLOWED_ISSUERS: Setting = Setting::list(
    "oauth.allowed.urls",
    "The URLs, besides the worker's own, that a connector that came over REST may ask for Kafka's OAuth tokens.",
)
.also_named(&["org.apache.kafka.sasl.oauthbearer.allowed.urls"]);
pub(crate) const PLUGIN_PATH: Setting =
    Setting::list("plugin.path", "Java's plugins cannot be loaded.").ignored();

/// A worker's own settings.
pub(crate) fn of_worker() -> Vec<Setting> {
    [WORKER, rest::ALL, distributed::ALL].concat()
}

const WORKER: &[Setting] = &[
    BOOTSTRAP_SERVERS,
    GROUP_ID,
    OFFSET_FILE,
    FLUSH_INTERVAL,
    FLUSH_TIMEOUT,
    SHUTDOWN_TIMEOUT,
    OVERRIDE_POLICY,
    OVERRIDE_ALLOWLIST,
    TOPIC_TRACKING,
    TOPIC_CREATION,
    ALLOWED_PATHS,
    ALLOWED_AWS_ENDPOINTS,
    ALLOWED_AWS_ROLES,
    ALLOWED_BROKERS,
    ALLOWED_ISSUERS,
    PLUGIN_PATH,
    EXACTLY_ONCE_SUPPORT,
];

pub(crate) const CLASS: Setting = Setting::text(
    "connector.class",
    "The connector's class, in full or by its short name.",
)
.required();
pub(crate) const DEAD_LETTER_REPLICAS: Setting = Setting::integer(
    "errors.deadletterqueue.topic.replication.factor",
    "The replicas of that topic, if it has to be created; -1 is the broker's default.",
)
.between(-1, i16::MAX as i64)
.with_default("3");

pub(crate) const CONNECTOR: &[Setting] = &[
    NAME,
    CLASS,
    MAX_TASKS,
    DEAD_LETTER_TOPIC,
    DEAD_LETTER_REPLICAS,
    DEAD_LETTER_HEADERS,
];

const SINK: &[Setting] = &[TOPICS, TOPICS_REGEX];

pub(crate) const CREATION_GROUPS: Setting = Setting::list(
    "topic.creation.groups",
    "The aliases of the groups of topics that a source creates otherwise than by default.",
);
pub(crate) const CREATION: Setting = Setting::text(
    "topic.creation.*",
    "For `default` and each group: `partitions`, `replication.factor`, `include`, `exclude` and a topic's settings.",
);

pub(crate) const OFFSETS_TOPIC: Setting = Setting::text(
    "offsets.storage.topic",
    "A topic for this connector's offsets; unset, they are kept with the worker's.",
);

const SOURCE: &[Setting] = &[
    CREATION_GROUPS,
    CREATION,
    EXACTLY_ONCE,
    BOUNDARY,
    BOUNDARY_INTERVAL,
    OFFSETS_TOPIC,
];

/// Each table with its heading in the manual.
pub const TABLES: &[(&str, &[Setting])] = &[
    ("A worker", WORKER),
    ("A worker's REST API", rest::ALL),
    ("A distributed worker", distributed::ALL),
    ("A connector in a worker", CONNECTOR),
    ("A source", SOURCE),
    ("A sink", SINK),
];

/// What the worker reads of a connector of this kind.
pub(crate) fn of_connector(kind: Kind) -> Vec<Setting> {
    [CONNECTOR, if kind == Kind::Sink { SINK } else { SOURCE }].concat()
}
