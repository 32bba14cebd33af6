//! Which registry the schema ids in a topic belong to.

use kconv::{Error, Format, Params, Plugins, Result, Side};

use super::with_registry_of;
use crate::sides::{DEFAULT_REGISTRY, REFUSE_KEY_IDS, REGISTRY_URL, SharedArgs};

/// The settings of the side that reads files for a topic. Keys that pass as bytes must not take
/// the default folder's ids there, unless that folder was named.
pub(crate) fn file_side_params(
    client: &Params,
    shared: &SharedArgs,
    side: Params,
    passes_keys: bool,
) -> Params {
    let side = with_registry_of(client, shared, side);
    let uses_default = Plugins::new()
        .converter_params(Side::Value, &side)
        .is_ok_and(|(_, own)| own.get(REGISTRY_URL) == Some(DEFAULT_REGISTRY));
    match passes_keys && uses_default && !shared.names_registry() {
        true => side.with(REFUSE_KEY_IDS, "true"),
        false => side,
    }
}

/// The settings of the side that reads or writes a topic. The default folder serves it only if it was
/// named, since no other reader or writer of the topic knows that folder's ids.
pub(crate) fn topic_side_params(
    client: &Params,
    shared: &SharedArgs,
    mut side: Params,
) -> Result<Params> {
    // What a settings file says has an origin.
    if shared.names_registry()
        || side.get(REGISTRY_URL) == Some(DEFAULT_REGISTRY) && side.origin(REGISTRY_URL).is_some()
    {
        return Ok(side);
    }
    if side.get(REGISTRY_URL) == Some(DEFAULT_REGISTRY) {
        side.retain(|name| name != REGISTRY_URL);
    }
    let (side, plugins) = (with_registry_of(client, shared, side), Plugins::new());
    let lacks_registry = |part: &Side| {
        plugins
            .format(*part, &side)
            .is_some_and(Format::needs_registry)
            && plugins
                .converter_params(*part, &side)
                .is_ok_and(|(_, own)| own.get(REGISTRY_URL).is_none())
    };
    match [Side::Value, Side::Key].into_iter().find(lacks_registry) {
        Some(part) => Err(Error::config(format!(
            "the topic's {part}s need a schema registry, and none is named"
        ))
        .with_help(format!(
            "give --registry URL; for the local folder, --registry {DEFAULT_REGISTRY}"
        ))),
        None => Ok(side),
    }
}
