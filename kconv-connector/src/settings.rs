//! The settings that every connector has, whoever runs it.

use kconv::{Params, Setting};

/// What a connector's converters take from the worker.
const CONVERTERS: [&str; 5] = [
    "key.converter",
    "value.converter",
    "header.converter",
    "limits.",
    "allow.loss",
];
/// A registry's client without a converter's prefix.
const REGISTRY: [&str; 3] = ["schema.registry.", "basic.auth.", "bearer.auth."];
/// What a registry's client can inherit from a Kafka client.
const LOGIN: [&str; 3] = ["sasl.jaas.config", "sasl.login.", "sasl.oauthbearer."];

/// Each task is a thread with clients of its own, so a typing error must not
/// start millions.
const MOST_TASKS: i64 = 10_000;

#[doc(hidden)]
pub const NAME: Setting = Setting::text(
    "name",
    "The connector's name, which its offsets are kept under.",
)
.required();
#[doc(hidden)]
pub const MAX_TASKS: Setting =
    Setting::integer("tasks.max", "The most tasks that the connector may have.")
        .between(1, MOST_TASKS)
        .with_default("1");
#[doc(hidden)]
pub const DEAD_LETTER_TOPIC: Setting = Setting::text(
    "errors.deadletterqueue.topic.name",
    "The topic that bad records go to.",
);
#[doc(hidden)]
pub const DEAD_LETTER_HEADERS: Setting = Setting::boolean(
    "errors.deadletterqueue.context.headers.enable",
    "Add the `__connect.errors.*` headers to dead letters.",
)
.with_default("false");
#[doc(hidden)]
pub const TOPICS: Setting = Setting::list("topics", "The topics that a sink reads.");
#[doc(hidden)]
pub const TOPICS_REGEX: Setting = Setting::text(
    "topics.regex",
    "A Java regular expression for the topics that a sink reads.",
);

#[doc(hidden)]
pub const EXACTLY_ONCE: Setting = Setting::choice(
    "exactly.once.support",
    &["requested", "required"],
    "With `required`, the connector is refused unless it and the worker can deliver each record exactly once.",
)
.with_default("requested");
#[doc(hidden)]
pub const BOUNDARY: Setting = Setting::choice(
    "transaction.boundary",
    &["poll", "interval", "connector"],
    "Under exactly-once, whether a transaction ends with the batches at hand, after an interval, or where the connector says.",
)
.with_default("poll");
#[doc(hidden)]
pub const BOUNDARY_INTERVAL: Setting = Setting::integer(
    "transaction.boundary.interval.ms",
    "That interval; unset, the worker's `offset.flush.interval.ms`.",
)
.between(0, i64::MAX);

/// Lays `own` settings over the converters of `base`, as a connector's lie over
/// a worker's.
///
/// A converter that `own` names takes none of its settings from `base`, and the
/// credentials in `base` follow it to no other registry.
///
/// ```
/// use kconv::Params;
///
/// let base = Params::new().with("key.converter", "String").with("value.converter", "Json");
/// let own = Params::new().with("value.converter", "Avro");
/// let merged = kconv_connector::inherit_converters(&own, &base);
/// assert_eq!(merged.get("key.converter"), Some("String"));
/// assert_eq!(merged.get("value.converter"), Some("Avro"));
/// ```
pub fn inherit_converters(own: &Params, base: &Params) -> Params {
    let has_registry = own.get("schema.registry.url").is_some();
    let mut inherited = base.clone();
    inherited.retain(|name| {
        let is_under = |prefix: &&str| name.starts_with(prefix);
        CONVERTERS.iter().any(is_under) || !has_registry && REGISTRY.iter().any(is_under)
    });
    let unprefixed = (!has_registry).then_some("");
    for prefix in ["key.converter.", "value.converter."]
        .into_iter()
        .chain(unprefixed)
    {
        lend_login(base, prefix, &mut inherited);
    }
    own.over_worker(&inherited)
}

/// Gives the Kafka login of `base` to the registry that `base` names under `prefix`, if `base` asks
/// for that and has no login there.
fn lend_login(base: &Params, prefix: &str, inherited: &mut Params) {
    let client = inherited.under(prefix);
    let is_asked = client.iter().any(|(name, value)| {
        name.ends_with("bearer.auth.credentials.source")
            && (value.trim()).eq_ignore_ascii_case("SASL_OAUTHBEARER_INHERIT")
    });
    let is_login = |(name, _): &(&str, &str)| LOGIN.iter().any(|start| name.starts_with(start));
    let has_login = client.iter().any(|setting| is_login(&setting));
    if is_asked && !has_login && client.get("schema.registry.url").is_some() {
        let mut lent = base.clone();
        for (name, value) in base.iter().filter(is_login) {
            lent.insert_for(name, format!("{prefix}{name}"), value);
        }
        lent.retain(|name| {
            LOGIN
                .iter()
                .any(|it| name.starts_with(&format!("{prefix}{it}")))
        });
        *inherited = inherited.over(&lent);
    }
}
