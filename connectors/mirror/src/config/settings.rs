//! The settings of the three connectors.

use kconv::Setting;

use super::schedule::Periodic;

macro_rules! periodic {
    ($stem:literal, $work:literal, $enabled:literal, $seconds:literal) => {
        Periodic {
            enabled: Setting::boolean(concat!($stem, ".enabled"), $work).with_default($enabled),
            seconds: Setting::integer(
                concat!($stem, ".interval.seconds"),
                "How often that is done; a negative number turns it off.",
            )
            .between(i32::MIN as i64, i32::MAX as i64)
            .with_default($seconds),
        }
    };
}

const fn replicas(name: &'static str, doc: &'static str, default: &'static str) -> Setting {
    Setting::integer(name, doc)
        .between(-1, i16::MAX as i64)
        .with_default(default)
}

const fn java_class(name: &'static str, default: &'static str) -> Setting {
    Setting::text(name, "Java's classes cannot be loaded; leave this unset.")
        .with_default(default)
        .refused()
}

pub(crate) const ENABLED: Setting =
    Setting::boolean("enabled", "Without this, the connector has no tasks.").with_default("true");
pub(crate) const SOURCE_ALIAS: Setting = Setting::text(
    "source.cluster.alias",
    "The source cluster's name, which goes before the names of its topics; \
     `IdentityReplicationPolicy` leaves it out there.",
)
.required();
pub(crate) const TARGET_ALIAS: Setting =
    Setting::text("target.cluster.alias", "The target cluster's name.").with_default("target");
pub(crate) const SOURCE_SERVERS: Setting = Setting::list(
    "source.cluster.bootstrap.servers",
    "Some of the source cluster's brokers.",
);
pub(crate) const TARGET_SERVERS: Setting = Setting::list(
    "target.cluster.bootstrap.servers",
    "Some brokers of the cluster that the worker's producer writes to; unset, that producer's.",
);
const DEFAULT_POLICY: &str = "org.apache.kafka.connect.mirror.DefaultReplicationPolicy";
pub(crate) const IDENTITY_POLICY: &str =
    "org.apache.kafka.connect.mirror.IdentityReplicationPolicy";
pub(crate) const POLICY: Setting = Setting::choice(
    "replication.policy.class",
    &[DEFAULT_POLICY, IDENTITY_POLICY],
    "Whether a copy's name starts with the source's alias, or is the topic's own.",
)
.with_default(DEFAULT_POLICY);
pub(crate) const SEPARATOR: Setting = Setting::text(
    "replication.policy.separator",
    "What stands between that alias and the topic's name.",
)
.with_default(".");
pub(crate) const INTERNAL_SEPARATOR: Setting = Setting::boolean(
    "replication.policy.internal.topic.separator.enabled",
    "Use that separator in the names of the topics of checkpoints and offset syncs too.",
)
.with_default("true");
pub(crate) const ADMIN_TIMEOUT: Setting = Setting::integer(
    "admin.timeout.ms",
    "How long a connector waits for a cluster or a new topic before it warns and tries again.",
)
.between(1, i32::MAX as i64)
.with_default("60000");

const COMMON: &[Setting] = &[
    ENABLED,
    SOURCE_ALIAS,
    TARGET_ALIAS,
    SOURCE_SERVERS,
    TARGET_SERVERS,
    Setting::text(
        "source.cluster.*",
        "How to connect to that cluster: `security.protocol`, `ssl.*` and `sasl.*`.",
    )
    .also_named(&["target.cluster.*"]),
    Setting::text(
        "consumer.*",
        "The settings of the connector's own clients of that kind, on both clusters.",
    )
    .also_named(&["producer.*", "admin.*"]),
    Setting::text("source.consumer.*", "The same, on one cluster.").also_named(&[
        "source.producer.*",
        "source.admin.*",
        "target.consumer.*",
        "target.producer.*",
        "target.admin.*",
    ]),
    POLICY,
    SEPARATOR,
    INTERNAL_SEPARATOR,
    ADMIN_TIMEOUT,
    java_class(
        "forwarding.admin.class",
        "org.apache.kafka.clients.admin.ForwardingAdmin",
    ),
    Setting::list("metric.names.formats", "Metrics have one form.").ignored(),
    Setting::list("metric.reporters", "Metrics are read over HTTP.").ignored(),
];

pub(crate) const TOPICS: Setting = Setting::list(
    "topics",
    "Java regular expressions for the whole names of the topics to copy.",
)
.with_default(".*");
pub(crate) const EXCLUDED_TOPICS: Setting = Setting::list(
    "topics.exclude",
    "The same for the topics to leave out, whatever `topics` says.",
)
.also_named(&["topics.blacklist"])
.with_default(r"mm2.*\.internal, .*\.replica, __.*");
pub(crate) const SYNCS_LOCATION: Setting = Setting::choice(
    "offset-syncs.topic.location",
    &["source", "target"],
    "The cluster that has the topic of offset syncs.",
)
.with_default("source");
pub(crate) const EMIT_SYNCS: Setting = Setting::boolean(
    "emit.offset-syncs.enabled",
    "Write offset syncs, without which no group's offset can be translated.",
)
.with_default("true");

const READING: &[Setting] = &[
    TOPICS,
    EXCLUDED_TOPICS,
    SYNCS_LOCATION,
    EMIT_SYNCS,
    java_class(
        "topic.filter.class",
        "org.apache.kafka.connect.mirror.DefaultTopicFilter",
    ),
    Setting::integer("consumer.poll.timeout.ms", "No poll waits.").ignored(),
];

pub(crate) const REPLICAS: Setting = replicas(
    "replication.factor",
    "The replicas of a new copy; -1 is the broker's default.",
    "2",
);
pub(crate) const SYNC_REPLICAS: Setting = replicas(
    "offset-syncs.topic.replication.factor",
    "The replicas of the topic of offset syncs.",
    "3",
);
pub(crate) const MAX_LAG: Setting = Setting::integer(
    "offset.lag.max",
    "The most records between two offset syncs. Only Java's translation depends on it.",
)
.between(0, i64::MAX)
.with_default("100");
pub(crate) const REFRESH_TOPICS: Periodic = periodic!(
    "refresh.topics",
    "Look for new topics and partitions.",
    "true",
    "600"
);
pub(crate) const SYNC_SETTINGS: Periodic = periodic!(
    "sync.topic.configs",
    "Keep the settings of the copies like their sources'.",
    "true",
    "600"
);
pub(crate) const SYNC_ACLS: Periodic =
    periodic!("sync.topic.acls", "Copy the topics' ACLs.", "true", "600");
pub(crate) const EXCLUDED_SETTINGS: Setting = Setting::list(
    "config.properties.exclude",
    "Java regular expressions for the settings of topics that are not copied.",
)
.also_named(&["config.properties.blacklist"])
.with_default(concat!(
    r"follower\.replication\.throttled\.replicas, leader\.replication\.throttled\.replicas, ",
    r"message\.timestamp\.difference\.max\.ms, log\.message\.timestamp\.before\.max\.ms, ",
    r"log\.message\.timestamp\.after\.max\.ms, message\.timestamp\.type, ",
    r"unclean\.leader\.election\.enable, min\.insync\.replicas",
));
pub(crate) const DEFAULTS_FROM: Setting = Setting::choice(
    "use.defaults.from",
    &["target", "source"],
    "Whose default a copy gets for a setting that is at its default on the source.",
)
.with_default("target");
pub(crate) const COPY_HEARTBEATS: Setting = Setting::boolean(
    "heartbeats.replication.enabled",
    "Copy the topics of heartbeats, whatever `topics` says.",
)
.with_default("true");

const SOURCE: &[Setting] = &[
    REPLICAS,
    SYNC_REPLICAS,
    MAX_LAG,
    REFRESH_TOPICS.enabled,
    REFRESH_TOPICS.seconds,
    SYNC_SETTINGS.enabled,
    SYNC_SETTINGS.seconds,
    SYNC_ACLS.enabled,
    SYNC_ACLS.seconds,
    EXCLUDED_SETTINGS,
    DEFAULTS_FROM,
    COPY_HEARTBEATS,
    java_class(
        "config.property.filter.class",
        "org.apache.kafka.connect.mirror.DefaultConfigPropertyFilter",
    ),
];

pub(crate) const GROUPS: Setting = Setting::list(
    "groups",
    "Java regular expressions for the consumer groups whose offsets are translated.",
)
.with_default(".*");
pub(crate) const EXCLUDED_GROUPS: Setting = Setting::list(
    "groups.exclude",
    "The same for the groups to leave out, whatever `groups` says.",
)
.also_named(&["groups.blacklist"])
.with_default("console-consumer-.*, connect-.*, __.*");
pub(crate) const REFRESH_GROUPS: Periodic =
    periodic!("refresh.groups", "Look for new groups.", "true", "600");
pub(crate) const EMIT_CHECKPOINTS: Periodic = periodic!(
    "emit.checkpoints",
    "Translate the groups' offsets, and write them as checkpoints.",
    "true",
    "60"
);
pub(crate) const SYNC_GROUPS: Periodic = periodic!(
    "sync.group.offsets",
    "Commit the checkpoints on the target, for groups that have no members there.",
    "false",
    "60"
);
pub(crate) const CHECKPOINT_REPLICAS: Setting = replicas(
    "checkpoints.topic.replication.factor",
    "The replicas of the topic of checkpoints.",
    "3",
);

const CHECKPOINTS: &[Setting] = &[
    GROUPS,
    EXCLUDED_GROUPS,
    REFRESH_GROUPS.enabled,
    REFRESH_GROUPS.seconds,
    EMIT_CHECKPOINTS.enabled,
    EMIT_CHECKPOINTS.seconds,
    SYNC_GROUPS.enabled,
    SYNC_GROUPS.seconds,
    CHECKPOINT_REPLICAS,
    java_class(
        "group.filter.class",
        "org.apache.kafka.connect.mirror.DefaultGroupFilter",
    ),
];

pub(crate) const EMIT_HEARTBEATS: Periodic =
    periodic!("emit.heartbeats", "Write heartbeats.", "true", "1");
pub(crate) const HEARTBEAT_REPLICAS: Setting = replicas(
    "heartbeats.topic.replication.factor",
    "The replicas of the topic of heartbeats.",
    "3",
);

const HEARTBEATS: &[Setting] = &[
    EMIT_HEARTBEATS.enabled,
    EMIT_HEARTBEATS.seconds,
    HEARTBEAT_REPLICAS,
];

pub(crate) fn of_source() -> Vec<Setting> {
    [COMMON, READING, SOURCE].concat()
}

pub(crate) fn of_checkpoints() -> Vec<Setting> {
    [COMMON, READING, CHECKPOINTS].concat()
}

pub(crate) fn of_heartbeats() -> Vec<Setting> {
    [COMMON, HEARTBEATS].concat()
}

pub(crate) fn of_all() -> Vec<Setting> {
    [COMMON, READING, SOURCE, CHECKPOINTS, HEARTBEATS].concat()
}
