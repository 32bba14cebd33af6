//! Settings that Java's clients take, and librdkafka takes only within narrower bounds, or not together.

use kconv::{Params, Result};

use super::Client;
use super::translate::warn;
use crate::config::ClientConfig;

const INT: i64 = i32::MAX as i64;
const HOUR: i64 = 3_600_000;
/// librdkafka's `reconnect.backoff.ms`.
const DEFAULT_BACKOFF_MS: i64 = 100;
const IDEMPOTENCE: &str = "enable.idempotence";

/// By Java's names. Past these bounds a number says no more than "as little" or "as much as can be".
const BOUNDS: &[(&str, i64, i64)] = &[
    ("auto.commit.interval.ms", 10, 24 * HOUR),
    ("batch.size", 1, INT),
    ("buffer.memory", 1, INT * 1024),
    ("connections.max.idle.ms", 0, INT),
    ("fetch.max.bytes", 1000, INT - 512),
    ("fetch.max.wait.ms", 0, 300_000),
    ("fetch.min.bytes", 1, 100_000_000),
    ("heartbeat.interval.ms", 1, HOUR),
    ("linger.ms", 0, 900_000),
    ("max.in.flight.requests.per.connection", 1, 1_000_000),
    ("max.partition.fetch.bytes", 1, 1_000_000_000),
    ("max.poll.interval.ms", 3000, 24 * HOUR),
    ("max.request.size", 1000, 1_000_000_000),
    ("metadata.max.age.ms", 100, HOUR),
    ("metadata.recovery.rebootstrap.trigger.ms", 0, INT),
    ("receive.buffer.bytes", 0, 100_000_000),
    ("reconnect.backoff.max.ms", 0, HOUR),
    ("reconnect.backoff.ms", 0, HOUR),
    ("request.timeout.ms", 10, 900_000),
    ("retry.backoff.max.ms", 1, 300_000),
    ("retry.backoff.ms", 1, 300_000),
    ("send.buffer.bytes", 0, 100_000_000),
    ("session.timeout.ms", 1, HOUR),
    ("socket.connection.setup.timeout.ms", 1000, INT),
    ("transaction.timeout.ms", 1000, INT),
];

/// The nearest value that librdkafka takes. What is negative or no number is left for it to judge.
pub(super) fn within_bounds(name: &str, value: &str) -> String {
    match (
        BOUNDS.iter().find(|(own, ..)| *own == name),
        value.parse::<i64>(),
    ) {
        (Some(&(_, least, most)), Ok(number @ 0..)) => number.clamp(least, most).to_string(),
        _ => value.to_owned(),
    }
}

/// Makes translated settings agree with each other. `params` are those that were written.
pub(super) fn reconcile(config: &mut ClientConfig, params: &Params, client: Client) -> Result<()> {
    // librdkafka refuses a first delay above the longest, also if that is its own default.
    match ["reconnect.backoff.ms", "reconnect.backoff.max.ms"].map(|name| number(config, name)) {
        [Some(first), _] => raise(config, "reconnect.backoff.max.ms", 0, first),
        [None, Some(longest @ ..DEFAULT_BACKOFF_MS)] => {
            config.set("reconnect.backoff.ms", longest.to_string());
        }
        _ => {}
    }
    match client {
        Client::Producer => producer(config, params),
        Client::Consumer => consumer(config, params),
        Client::Admin => Ok(()),
    }
}

fn producer(config: &mut ClientConfig, params: &Params) -> Result<()> {
    // librdkafka refuses a time-out that is not above the linger; 0 is no time-out.
    if let (Some(linger), Some(1..)) = (
        number(config, "linger.ms"),
        number(config, "message.timeout.ms"),
    ) {
        raise(config, "message.timeout.ms", 0, linger + 1000);
    }
    let waits_for_all = matches!(config.get("acks"), Some("-1")) || is(config, "acks", "all");
    let conflict = match number(config, "retries") {
        _ if !waits_for_all => Some("`acks=all`"),
        Some(0) => Some("`retries` above 0"),
        _ => None,
    };
    let is_written = config.get(IDEMPOTENCE).is_some();
    match conflict {
        Some(need) if is_idempotent(config) => {
            return Err(params.invalid(IDEMPOTENCE, format!("it needs {need}")));
        }
        // Without it, librdkafka sends the next batch while one waits for its second try.
        _ if !is_written => drop(config.set(IDEMPOTENCE, conflict.is_none().to_string())),
        _ => {}
    }
    if is_idempotent(config) {
        // A broker remembers only a producer's last five batches.
        let most = number(config, "max.in.flight").map_or(1, |most| most.min(5));
        config.set("max.in.flight", most.to_string());
    } else if number(config, "retries") != Some(0) {
        let name = if is_written { IDEMPOTENCE } else { "acks" };
        warn(
            params,
            name,
            "a producer that is not idempotent can reorder records when it retries",
        );
    }
    Ok(())
}

fn consumer(config: &mut ClientConfig, params: &Params) -> Result<()> {
    if let Some(most @ ..1_000_000) = number(config, "fetch.max.bytes") {
        // To a consumer this is only the least that `fetch.max.bytes` may be.
        config.set("message.max.bytes", most.to_string());
    }
    // With the newer protocol the broker sets these, and librdkafka refuses even a default of ours.
    if is(config, "group.protocol", "consumer") {
        config
            .remove("session.timeout.ms")
            .remove("heartbeat.interval.ms");
        return Ok(());
    }
    let session = number(config, "session.timeout.ms").unwrap_or(45_000);
    raise(config, "max.poll.interval.ms", 300_000, session);
    if number(config, "heartbeat.interval.ms").is_some_and(|heartbeat| heartbeat >= session) {
        let problem = "it must be less than `session.timeout.ms`";
        return Err(params.invalid("heartbeat.interval.ms", problem));
    }
    Ok(())
}

pub(crate) fn is_idempotent(config: &ClientConfig) -> bool {
    ["true", "t", "1"]
        .iter()
        .any(|word| is(config, IDEMPOTENCE, word))
}

pub(crate) fn number(config: &ClientConfig, name: &str) -> Option<i64> {
    config.get(name)?.parse().ok()
}

fn is(config: &ClientConfig, name: &str, word: &str) -> bool {
    config
        .get(name)
        .is_some_and(|value| value.eq_ignore_ascii_case(word))
}

fn raise(config: &mut ClientConfig, name: &str, default: i64, least: i64) {
    if number(config, name).unwrap_or(default) < least {
        config.set(name, least.to_string());
    }
}
