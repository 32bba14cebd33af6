//! The settings of a worker that has a `group.id`.

use kconv::Setting;

/// The settings of one of the three topics.
pub(crate) struct Storage {
    pub(crate) topic: Setting,
    pub(crate) partitions: Setting,
    pub(crate) replicas: Setting,
    pub(crate) prefix: &'static str,
}

macro_rules! storage {
    ($prefix:literal, $contents:literal, $partitions:literal, $most:expr) => {
        Storage {
            topic: Setting::text(
                concat!($prefix, "topic"),
                concat!("The topic in which distributed workers keep ", $contents, "."),
            ),
            partitions: Setting::integer(
                concat!($prefix, "partitions"),
                "The partitions of that topic, if it has to be created; -1 is the broker's default.",
            )
            .between(-1, $most)
            .with_default($partitions),
            replicas: Setting::integer(
                concat!($prefix, "replication.factor"),
                "The replicas of that topic, if it has to be created; -1 is the broker's default.",
            )
            .between(-1, i16::MAX as i64)
            .with_default("3"),
            prefix: $prefix,
        }
    };
}

pub(crate) const CONFIGS: Storage = storage!("config.storage.", "connectors and tasks", "1", 1);
pub(crate) const OFFSETS: Storage = storage!("offset.storage.", "sources' offsets", "25", 100_000);
pub(crate) const STATUSES: Storage = storage!("status.storage.", "what runs where", "5", 100_000);

pub(crate) const SESSION_TIMEOUT: Setting = Setting::integer(
    "session.timeout.ms",
    "How long a distributed worker runs its tasks without reaching Kafka.",
)
.between(1000, 3_600_000)
.with_default("10000");
pub(crate) const HEARTBEAT_INTERVAL: Setting = Setting::integer(
    "heartbeat.interval.ms",
    "How often it tells the others that it lives.",
)
.between(10, 3_600_000)
.with_default("3000");
pub(crate) const CHECK_CRCS: Setting = Setting::boolean(
    "check.crcs",
    "Verify the checksums of the three topics' records.",
)
.with_default("true");
pub(crate) const FETCH_WAIT: Setting = Setting::integer(
    "fetch.max.wait.ms",
    "How long a broker holds a fetch of those that finds nothing.",
)
.between(0, i32::MAX as i64)
.with_default("500");

pub(crate) const ALL: &[Setting] = &[
    CONFIGS.topic,
    CONFIGS.replicas,
    OFFSETS.topic,
    OFFSETS.partitions,
    OFFSETS.replicas,
    STATUSES.topic,
    STATUSES.partitions,
    STATUSES.replicas,
    SESSION_TIMEOUT,
    HEARTBEAT_INTERVAL,
    CHECK_CRCS,
    FETCH_WAIT,
    Setting::integer(
        "scheduled.rebalance.max.delay.ms",
        "A lost worker's tasks move as soon as they must have stopped.",
    )
    .ignored(),
];
