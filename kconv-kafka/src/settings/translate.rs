//! From the settings of Java's clients to librdkafka's, whose own names pass too.

use kconv::{Error, Params, Result};
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::error::KafkaError;
use rdkafka::types::RDKafkaConfRes;

use super::reconcile::{number, reconcile, within_bounds};
use super::reset::Reset;
use super::{Client, defaults, security};
use crate::config::ClientConfig;

/// Java's names, and librdkafka's second names, which would otherwise race with our defaults.
const RENAMED: &[(&str, &str)] = &[
    ("compression.codec", "compression.type"),
    ("delivery.timeout.ms", "message.timeout.ms"),
    ("fetch.max.wait.ms", "fetch.wait.max.ms"),
    ("max.in.flight.requests.per.connection", "max.in.flight"),
    ("max.request.size", "message.max.bytes"),
    ("message.send.max.retries", "retries"),
    ("metadata.max.age.ms", "topic.metadata.refresh.interval.ms"),
    ("queue.buffering.max.ms", "linger.ms"),
    ("request.required.acks", "acks"),
    ("topic.acks", "acks"),
    ("topic.request.required.acks", "acks"),
];

/// The starts of names that cannot change what is read or written, or that we read ourselves.
const HARMLESS: &[&str] = &[
    "auto.include.jmx.reporter",
    "basic.auth.",
    "bearer.auth.",
    "config.providers",
    "confluent.monitoring.",
    "default.api.timeout.ms",
    "key.deserializer",
    "key.serializer",
    "max.block.ms",
    "max.poll.records",
    "metadata.max.idle.ms",
    "metric.reporters",
    "metrics.",
    "partitioner.adaptive.partitioning.enable",
    "partitioner.availability.timeout.ms",
    "schema.registry.",
    "socket.connection.setup.timeout.max.ms",
    "value.deserializer",
    "value.serializer",
];

/// The settings of a client. Unknown ones get a warning, as in Java.
pub(crate) fn translate(params: &Params, client: Client) -> Result<ClientConfig> {
    // Every client starts here. Left to librdkafka, OpenSSL would clean up at exit, and free again
    // what a thread that ends at that moment is freeing. This starts it with no such handler.
    openssl_sys::init();
    let mut config = ClientConfig::default();
    for (name, value) in defaults::of(client) {
        config.set(name, *value);
    }
    let mut problems = Vec::from_iter(security::translate(params, &mut config).err());
    problems.extend(super::max_poll_records(params).err());
    for (name, value) in params
        .iter()
        .filter(|(name, _)| !security::is_about_security(name))
    {
        let added = match translate_one(name, &within_bounds(name, value.trim()), params, client) {
            Ok(Some((native, value))) => set(&mut config, native, &value, params, name),
            Ok(None) => Ok(()),
            Err(problem) => Err(params.invalid(name, problem)),
        };
        problems.extend(added.err());
    }
    problems.extend(reconcile(&mut config, params, client).err());
    // `rdkafka` overrides librdkafka's level with one of its own.
    config.set_log_level(match (config.get("debug"), number(&config, "log_level")) {
        (Some(_), _) | (_, Some(5..)) => RDKafkaLogLevel::Debug,
        (_, Some(..=3)) => RDKafkaLogLevel::Error,
        _ => RDKafkaLogLevel::Warning,
    });
    Error::all(problems).map(|()| config)
}

/// librdkafka's name and value, if it has any; or what is wrong.
fn translate_one<'a>(
    name: &'a str,
    value: &str,
    params: &Params,
    client: Client,
) -> Result<Option<(&'a str, String)>, &'static str> {
    let is = |word: &str| value.eq_ignore_ascii_case(word);
    let codec = params.get("compression.type").unwrap_or_default().trim();
    let (name, value) = match name {
        _ if value.is_empty() || HARMLESS.iter().any(|start| name.starts_with(start)) => {
            return Ok(None);
        }
        "interceptor.classes" => {
            warn(
                params,
                name,
                "it has no effect: Java's interceptors cannot be loaded",
            );
            return Ok(None);
        }
        "enable.auto.commit" if !is("false") => {
            warn(
                params,
                name,
                "it has no effect: offsets are committed only after a flush",
            );
            return Ok(None);
        }
        // librdkafka also takes a topic's settings with `topic.` before them.
        "acks" | "request.required.acks" | "topic.acks" | "topic.request.required.acks"
            if is("0") =>
        {
            warn(
                params,
                name,
                "with 0, Kafka acknowledges nothing and records can be lost",
            );
            ("acks", value.to_owned())
        }
        "plugin.library.paths" => return Err("native plugins are not loaded"),
        _ if name.ends_with("offset.store.path")
            || name.ends_with("offset.store.method") && !is("broker") =>
        {
            return Err("offsets are kept by the broker");
        }
        "delivery.report.only.error" if !is("false") => {
            return Err("an offset is stored only once its record is reported as delivered");
        }
        // A mock would acknowledge records that go nowhere, and a signal would end the process.
        _ if name.starts_with("test.mock.") || name.starts_with("internal.termination.") => {
            return Err("it is for librdkafka's own use");
        }
        "transactional.id" => {
            return Err("it cannot be set; under exactly-once the worker gives each task its own");
        }
        "partitioner.class" if value.ends_with(".DefaultPartitioner") => return Ok(None),
        // librdkafka has neither, but this too spreads records whatever their keys.
        "partitioner.class"
            if value.ends_with(".RoundRobinPartitioner")
                || value.ends_with(".UniformStickyPartitioner") =>
        {
            ("partitioner", "random".to_owned())
        }
        "partitioner.class" => {
            return Err(
                "Java's partitioners cannot be loaded; librdkafka's are set with `partitioner`",
            );
        }
        "partitioner.ignore.keys" if is("true") => ("partitioner", "random".to_owned()),
        "partitioner.ignore.keys" => return Ok(None),
        "partition.assignment.strategy" => (name, assignors(value)),
        "bootstrap.servers" | "metadata.broker.list" => ("bootstrap.servers", addresses(value)?),
        "auto.offset.reset" | "topic.auto.offset.reset" => (
            "auto.offset.reset",
            Reset::parse(value)?.native().to_owned(),
        ),
        "connections.max.idle.ms" if value.parse().is_ok_and(i64::is_negative) => return Ok(None),
        "buffer.memory" => {
            let bytes: u64 = value.parse().map_err(|_| "expected a number of bytes")?;
            (
                "queue.buffering.max.kbytes",
                bytes.div_ceil(1024).to_string(),
            )
        }
        "send.buffer.bytes" | "receive.buffer.bytes" if is("-1") => return Ok(None),
        "send.buffer.bytes" => ("socket.send.buffer.bytes", value.to_owned()),
        "receive.buffer.bytes" => ("socket.receive.buffer.bytes", value.to_owned()),
        "request.timeout.ms" if client != Client::Producer => {
            ("socket.timeout.ms", clamped(value, 0, 300_000))
        }
        "compression.gzip.level" | "compression.lz4.level" | "compression.zstd.level" => {
            match name.split('.').nth(1) == Some(codec) {
                // Only for gzip does -1 mean the default; zstd's negative levels are its fastest.
                true if codec == "gzip" => ("compression.level", value.to_owned()),
                true => ("compression.level", clamped(value, 1, 12)),
                false => return Ok(None),
            }
        }
        _ => (
            RENAMED
                .iter()
                .find(|(old, _)| *old == name)
                .map_or(name, |(_, new)| new),
            value.to_owned(),
        ),
    };
    Ok(Some((name, value)))
}

/// Sets what librdkafka takes. `name` is the setting as the user wrote it.
pub(super) fn set(
    config: &mut ClientConfig,
    native: &str,
    value: &str,
    params: &Params,
    name: &str,
) -> Result<()> {
    // Each is tried alone, since librdkafka would name only the first that it refuses.
    match rdkafka::ClientConfig::new()
        .set(native, value)
        .create_native_config()
    {
        Ok(_) => drop(config.set(native, value)),
        Err(KafkaError::ClientConfig(RDKafkaConfRes::RD_KAFKA_CONF_UNKNOWN, ..)) => {
            warn(params, name, "it is unknown and has no effect");
        }
        // The value may have come from a placeholder, and is then a secret.
        Err(KafkaError::ClientConfig(_, reason, ..)) => {
            return Err(params.invalid(name, reason.trim().replace(&format!(" \"{value}\""), "")));
        }
        Err(_) => return Err(params.invalid(name, "it holds a NUL character")),
    }
    Ok(())
}

pub(super) fn warn(params: &Params, name: &str, remark: &str) {
    tracing::warn!("{}", params.invalid(name, remark));
}

/// Java's limits are wider than librdkafka's.
fn clamped(value: &str, least: i64, most: i64) -> String {
    value.parse().map_or_else(
        |_| value.to_owned(),
        |it: i64| it.clamp(least, most).to_string(),
    )
}

/// Java ignores a listener's name before an address, and librdkafka takes it for the protocol.
fn addresses(servers: &str) -> Result<String, &'static str> {
    let each = servers
        .split([',', ' '])
        .map(str::trim)
        .filter(|server| !server.is_empty());
    let each = each.map(|server| {
        server
            .split_once("://")
            .map_or(server, |(_, address)| address)
    });
    let all = Vec::from_iter(each.map(|address| address.trim_end_matches('/'))).join(",");
    // Errors and logs show the addresses, so none may hold a password or a query.
    match all
        .chars()
        .all(|it| it.is_ascii_alphanumeric() || ",-%._:[]".contains(it))
    {
        true => Ok(all),
        false => Err("expected HOST:PORT, with commas between several"),
    }
}

/// librdkafka cannot mix cooperative and eager assignors; as in Java, a mixture is eager.
fn assignors(classes: &str) -> String {
    const COOPERATIVE: &str = "cooperative-sticky";
    let named =
        classes.split(',').map(
            |class| match class.trim().rsplit('.').next().unwrap_or(class) {
                "RangeAssignor" => "range",
                "RoundRobinAssignor" | "StickyAssignor" => "roundrobin",
                "CooperativeStickyAssignor" => COOPERATIVE,
                other => other,
            },
        );
    let eager: Vec<_> = named.filter(|name| *name != COOPERATIVE).collect();
    if eager.is_empty() {
        COOPERATIVE.to_owned()
    } else {
        eager.join(",")
    }
}
