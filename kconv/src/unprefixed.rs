//! The settings that reach a plugin from outside its prefix, and the warning for those that do not.

use converter_core::{Loss, Params, Plugin, Setting, Support, data_transfer};

/// What Confluent Cloud's `client.properties` sets without a converter's prefix.
const CLIENT_PREFIXES: [&str; 4] = ["schema.registry.", "basic.auth.", "bearer.auth.", "sasl."];
const REGISTRY_URL: &str = "schema.registry.url";

/// Lays under a plugin's own settings those that it takes from the connector.
///
/// Limits and `allow.loss` hold for every plugin. A converter that names no registry takes the
/// unprefixed one, with its credentials and with the settings that a Kafka client gives to its
/// serializer. So credentials never go to a registry that they were not set for.
pub(crate) fn inherit(plugin: &Plugin, own: &Params, connector: &Params) -> Params {
    let has_registry = |params: &Params| {
        params
            .get(REGISTRY_URL)
            .is_some_and(|url| !url.trim().is_empty())
    };
    let shares_registry = declared(plugin, REGISTRY_URL).is_some() && !has_registry(own);
    let is_client_file = shares_registry && has_registry(connector);
    let mut inherited = connector.clone();
    inherited.retain(|name| match declared(plugin, name) {
        None => false,
        Some(_) if holds_for_all(name) => true,
        Some(_) if is_of_registry_client(name) => shares_registry,
        // A worker's file serves many connectors, which in Java get none of these.
        Some(setting) => {
            is_client_file && is_of_serializer(setting) && !connector.is_from_worker(name)
        }
    });
    // Transferia writes an empty value for each setting that is not set, and that must not hide an
    // inherited one.
    let mut own = own.clone();
    let unset: Vec<_> = own
        .iter()
        .filter(|(_, value)| value.is_empty())
        .map(|(name, _)| name.to_owned())
        .collect();
    own.retain(|name| inherited.get(name).is_none() || !unset.iter().any(|empty| empty == name));
    own.over(&inherited)
}

/// Warns of each setting that the converter would take under its prefix, and did not get.
pub(crate) fn warn_of_unused(plugin: &Plugin, given: &Params, connector: &Params) {
    for (name, _) in connector.iter() {
        if declared(plugin, name).is_some_and(is_of_serializer) && given.get(name).is_none() {
            let problem = format!("the converter needs it as `{}`", given.full_name(name));
            tracing::warn!(
                "{}",
                connector.invalid(name, format!("it has no effect; {problem}"))
            );
        }
    }
}

fn declared<'a>(plugin: &'a Plugin, name: &str) -> Option<&'a Setting> {
    plugin
        .settings()
        .iter()
        .find(|setting| setting.matches(name))
}

fn holds_for_all(name: &str) -> bool {
    name.starts_with("limits.") || name == Loss::SETTING.name()
}

fn is_of_registry_client(name: &str) -> bool {
    CLIENT_PREFIXES
        .iter()
        .any(|prefix| name.starts_with(prefix))
}

/// Whether a setting shapes the data or its schema, and is not one that a connector may have for
/// itself, as `max.retries`, `ssl.*` and `unavailable.value.placeholder` are.
fn is_of_serializer(setting: &Setting) -> bool {
    let others = data_transfer::SETTINGS.iter().copied();
    #[cfg(feature = "registry-base")]
    let others = others.chain(converter_registry::connection_settings());
    // A bare word, such as Glue's `region`, may be the connector's too.
    setting.support() != Support::Ignored && setting.name().contains('.') && { others }
        .all(|other| other.name() != setting.name())
}

/// `allow.loss` and the limits of the values' converter, which hold for one of any format.
#[cfg(feature = "json")]
pub(crate) fn for_any_converter(settings: &Params) -> Params {
    limits_and_loss(settings.under("value.converter.").over(settings))
}

/// Keeps only `allow.loss` and the limits.
#[cfg(feature = "json")]
pub(crate) fn limits_and_loss(mut shared: Params) -> Params {
    shared.retain(|name| {
        converter_core::Limits::SETTINGS
            .iter()
            .chain([&Loss::SETTING])
            .any(|it| it.matches(name))
    });
    shared.iter().collect()
}
