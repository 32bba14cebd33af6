//! Checking the emitter's settings, in a file that has them.

use converter_core::data_transfer::{SAVE_TX_ORDER, TOPIC_PREFIX};
use converter_core::{Params, Result, Setting, Settings, Support};
use converter_debezium::Emitter;

use crate::Plugins;

const DEBEZIUM_CONNECTORS: [&str; 2] = [
    "io.debezium.connector.postgresql.PostgresConnector",
    "io.debezium.connector.mysql.MySqlConnector",
];

/// The emitter's settings and their table, unless the file is not meant for an emitter.
///
/// Other connectors use some of the same names in their own way. A Debezium connector's file may
/// never meet an emitter, so there a valid setting that the emitter lacks is only a warning.
pub(super) fn check(
    params: &Params,
    plugins: &Plugins,
) -> Result<Option<(Settings, Vec<Setting>)>> {
    let mut table = Emitter::all_settings();
    let is_only_ours = |name: &str| name.starts_with("dt.") || name == SAVE_TX_ORDER.name();
    let has_only_ours = params.iter().any(|(name, _)| is_only_ours(name));
    let class = params.get("connector.class").map(str::trim);
    let is_debezium = class.is_some_and(|class| DEBEZIUM_CONNECTORS.contains(&class));
    if class.is_some() && !is_debezium && !has_only_ours {
        return Ok(None);
    }
    let is_lenient = is_debezium && !has_only_ours;
    table.retain(|setting| !is_lenient || setting.support() != Support::Refused);
    let given = plugins.read_settings(params, &table)?;
    // A worker's file, or one for `convert`, needs no prefix.
    let mut complete = given.params().clone();
    if given.get(&TOPIC_PREFIX).is_none() && !is_debezium {
        if !has_only_ours {
            return Ok(Some((given, table)));
        }
        complete.insert(TOPIC_PREFIX.name(), "any");
    }
    match Emitter::new(&complete) {
        Err(error) if is_lenient => {
            error
                .problems()
                .for_each(|problem| tracing::warn!("`kconv emit` would refuse {problem}"));
        }
        built => drop(built?),
    }
    Ok(Some((given, table)))
}
