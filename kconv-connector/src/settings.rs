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
    "That interval; unset, the worker's `offset.flush.interval.ms`, but at most half of the producer's `transaction.timeout.ms`.",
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
    let mut logins = kconv::internal::registry_logins(base);
    logins.retain(|name| !has_registry || !name.starts_with("sasl."));
    own.over_worker(&inherited.over(&logins))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_workers_login_reaches_no_registry_of_a_connector() {
        let registry = |prefix: &str, url| {
            let source = "SASL_OAUTHBEARER_INHERIT";
            (Params::new().with(format!("{prefix}schema.registry.url"), url))
                .with(format!("{prefix}bearer.auth.credentials.source"), source)
        };
        let worker = registry("", "mock://worker").with("sasl.jaas.config", "secret");
        let inherited = |own: &Params| inherit_converters(own, &worker);
        assert!(inherited(&Params::new()).get("sasl.jaas.config").is_some());
        assert_eq!(
            inherited(&registry("", "mock://own")).get("sasl.jaas.config"),
            None
        );

        // `TopicCopy` lays its target's converters over the result once more.
        let own = registry("value.converter.", "mock://own").with("value.converter", "Avro");
        let twice = inherit_converters(&Params::new(), &inherited(&own));
        assert_eq!(twice.get("value.converter.sasl.jaas.config"), None);
    }
}
