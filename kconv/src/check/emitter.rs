//! Checking the emitter's settings, in a file that has them.

use converter_core::data_transfer::{SAVE_TX_ORDER, TOPIC_PREFIX};
use converter_core::{Error, Params, Result, Setting, Settings, Support};
use converter_debezium::Emitter;

use crate::Plugins;

const DEBEZIUM_CONNECTORS: [&str; 2] = [
    "io.debezium.connector.postgresql.PostgresConnector",
    "io.debezium.connector.mysql.MySqlConnector",
];

/// The emitter's settings and their table, unless the file is not meant for an emitter.
///
/// Other connectors use some of the same names in their own way.
pub(super) fn settings(
    params: &Params,
    plugins: &Plugins,
) -> Result<Option<(Settings, Vec<Setting>)>> {
    if params.get("connector.class").is_some() && !is_debezium(params) && !has_only_ours(params) {
        return Ok(None);
    }
    let mut params = params.clone();
    if params.get("connector.class").map(str::trim) == Some(DEBEZIUM_CONNECTORS[0]) {
        // The PostgreSQL connector does this itself, and keeps the setting from its emitter.
        params.retain(|name| name != "provide.transaction.metadata");
    }
    let (params, mut table) = (&params, Emitter::all_settings());
    table.retain(|setting| !is_lenient(params) || setting.support() != Support::Refused);
    Ok(Some((plugins.read_settings(params, &table)?, table)))
}

/// [`settings`], once an emitter has been built from them.
pub(super) fn check(
    params: &Params,
    plugins: &Plugins,
) -> Result<Option<(Settings, Vec<Setting>)>> {
    let Some((given, table)) = settings(params, plugins)? else {
        return Ok(None);
    };
    // A worker's file, or one for `convert`, needs no prefix.
    let mut complete = given.params().clone();
    if given.get(&TOPIC_PREFIX).is_none() && !is_debezium(params) {
        if !has_only_ours(params) {
            return Ok(Some((given, table)));
        }
        complete.insert(TOPIC_PREFIX.name(), "any");
    }
    match Emitter::new(&complete) {
        Err(error) if is_lenient(params) => {
            error
                .problems()
                .for_each(|problem| tracing::warn!("`kconv emit` would refuse {problem}"));
        }
        built => drop(built?),
    }
    Ok(Some((given, table)))
}

/// The settings for an encoder, without the registry URLs that an emitter has refused. The converter
/// would warn that those have no effect, beside the error that they cause.
pub fn without_refused_registries(params: &Params, refusal: Option<&Error>) -> Params {
    let mut params = params.clone();
    for problem in refusal.into_iter().flat_map(Error::problems) {
        params.retain(|name| {
            problem.setting() != Some(name) || !name.ends_with(".converter.schema.registry.url")
        });
    }
    params
}

/// Whether anything shows that an emitter will get these settings.
pub(super) fn is_configured(params: &Params) -> bool {
    params.get(TOPIC_PREFIX.name()).is_some() || is_debezium(params) || has_only_ours(params)
}

fn is_debezium(params: &Params) -> bool {
    params
        .get("connector.class")
        .is_some_and(|class| DEBEZIUM_CONNECTORS.contains(&class.trim()))
}

fn has_only_ours(params: &Params) -> bool {
    // An emitter reads these settings, and Debezium's own connectors have none of them.
    params
        .iter()
        .any(|(name, _)| name.starts_with("dt.") || name == SAVE_TX_ORDER.name())
}

/// A Debezium connector's file may never meet an emitter, so there a valid setting that the emitter
/// lacks is only a warning.
fn is_lenient(params: &Params) -> bool {
    is_debezium(params) && !has_only_ours(params)
}
