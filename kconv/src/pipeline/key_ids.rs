//! Keys that pass as bytes from one registry to another, where their ids would mean other schemas.

use converter_core::{Error, Message, Result, Side};

use crate::Format;

/// Refuses a message whose key has a schema id, before it or in a header.
///
/// This is no data error, since every key would fail alike and none must be skipped for it.
pub(super) fn refuse(message: &Message<'_>) -> Result<()> {
    let Some(key) = message.key.as_deref() else {
        return Ok(());
    };
    // No schema has the id 0, with which a small int64 starts.
    let may_have_prefix = matches!(key, [0 | 1, ..]) && !key.starts_with(&[0; 5]);
    if !may_have_prefix
        && !message
            .headers
            .iter()
            .any(|it| it.name == "__key_schema_id")
    {
        return Ok(());
    }
    let format = Format::guess(key, Side::Key, &message.headers);
    if !format.needs_registry() {
        return Ok(());
    }
    let [class, _] = crate::plugins::short_names(format.class());
    Err(Error::config(
        "the key seems to have a schema id of the reading side's registry, which would mean \
         another schema or none in the writing side's",
    )
    .with_help(format!(
        "name the keys' converter on the reading side: `key.converter={class}` converts them too, \
         and `key.converter=ByteArrayConverter` keeps their bytes"
    )))
}
