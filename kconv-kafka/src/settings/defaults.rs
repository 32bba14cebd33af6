//! What a client does unless it is told otherwise.

use kconv::{Params, Result};

use super::reconcile::number;
use super::{Client, reset, translate};

/// What Java's worker does, where that loses and reorders nothing, and queues that are small.
const PRODUCER: &[(&str, &str)] = &[
    ("acks", "all"),
    // With more, a broker that refuses a producer's first batch would still take its second.
    ("max.in.flight", "1"),
    // A task outlasts any outage, as Java's does.
    ("message.timeout.ms", "0"),
    // Java's hash of keys. librdkafka's own would choose other partitions.
    ("partitioner", "murmur2_random"),
    // A broker's default limit, less a batch's header.
    ("message.max.bytes", "1048520"),
    // While a partition's next batch waits for the answer to its last, an idempotent client's
    // thread polls without pause. Large batches make that rare.
    ("batch.size", "1000000"),
    ("queue.buffering.max.messages", "10000"),
    ("queue.buffering.max.kbytes", "32768"),
];
const CONSUMER: &[(&str, &str)] = &[
    ("enable.auto.commit", "false"),
    ("auto.offset.reset", "earliest"),
    // Java's default would hand on the records of aborted transactions.
    ("isolation.level", "read_committed"),
    ("allow.auto.create.topics", "true"),
    ("check.crcs", "true"),
    ("queued.min.messages", "10000"),
    ("queued.max.messages.kbytes", "4096"),
    // With a small queue, the default of a second would stall the reader again and again.
    ("fetch.queue.backoff.ms", "5"),
];
const ADMIN: &[(&str, &str)] = &[("allow.auto.create.topics", "false")];
const ALL: &[(&str, &str)] = &[
    ("reconnect.backoff.max.ms", "1000"),
    ("log.thread.name", "false"),
    ("log_level", "4"),
];

const SHORT_SESSION_MS: u32 = 10_000;

/// By librdkafka's names.
pub(super) fn of(client: Client) -> impl Iterator<Item = &'static (&'static str, &'static str)> {
    ALL.iter().chain(match client {
        Client::Producer => PRODUCER,
        Client::Consumer => CONSUMER,
        Client::Admin => ADMIN,
    })
}

/// A `session.timeout.ms` of ten seconds, to lay under a consumer's settings; or nothing, if the
/// heartbeats that those ask for are too rare for that.
///
/// A consumer that is killed keeps its partitions for its session, by default 45 seconds.
pub fn short_session(consumer: &Params) -> Params {
    let heartbeat = consumer
        .get("heartbeat.interval.ms")
        .and_then(|it| it.trim().parse().ok());
    match heartbeat.is_none_or(|millis: u32| millis <= SHORT_SESSION_MS / 3) {
        true => Params::new().with("session.timeout.ms", SHORT_SESSION_MS.to_string()),
        false => Params::new(),
    }
}

/// A line for each setting of a client whose default differs from that in Java's Connect worker.
/// `written` are the user's settings, and `defaults` any that the caller lays under those.
///
/// # Errors
///
/// Those of [`check`](super::check).
pub fn defaults_unlike_java(
    written: &Params,
    defaults: &Params,
    client: Client,
) -> Result<Vec<String>> {
    let config = translate(&written.over(defaults), client)?;
    let native = |name| config.get(name).map(str::to_owned);
    let differences = match client {
        Client::Producer => vec![
            ("batch.size", native("batch.size"), "16384"),
            ("enable.idempotence", native("enable.idempotence"), "false"),
            ("max.request.size", native("message.max.bytes"), "1048576"),
        ],
        Client::Consumer => vec![
            (
                reset::NAME,
                Some("earliest without an offset, and an error past a lost one".into()),
                "earliest",
            ),
            (
                "fetch.max.bytes",
                number(&config, "queued.max.messages.kbytes")
                    .map(|it| (it << 10).min(50 << 20).to_string()),
                "52428800",
            ),
            (
                "isolation.level",
                native("isolation.level"),
                "read_uncommitted",
            ),
            ("session.timeout.ms", native("session.timeout.ms"), "45000"),
        ],
        Client::Admin => Vec::new(),
    };
    let lines = differences.into_iter().filter_map(|(name, here, java)| {
        let here = here.filter(|here| here != java && written.get(name).is_none())?;
        Some(format!("{}.{name}={here} (Java: {java})", client.name()))
    });
    Ok(lines.collect())
}
