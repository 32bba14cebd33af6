//! Java's way of making any text an Avro name.

use std::borrow::Cow;

use converter_core::{Error, Result, one_of};

use crate::schema::{Name, check_identifier};
use crate::settings::Options;

/// The Avro name of a Connect field.
pub(super) fn field_name<'a>(name: &'a str, options: &Options) -> Result<Cow<'a, str>> {
    // `JsonSchemaConverter` makes up these names for a union's members, so no user can mend them.
    if options.scrub_names || name.starts_with(one_of::FIELD_PREFIX) {
        return Ok(scrub(name).into());
    }
    check_identifier(name).map_err(suggest_scrubbing)?;
    Ok(name.into())
}

/// The Avro name of a Connect schema.
pub(super) fn type_name(name: &str, options: &Options) -> Result<Name> {
    if options.scrub_names {
        return Name::checked(&name.split('.').map(scrub).collect::<Vec<_>>().join("."));
    }
    check_identifier(name.rsplit('.').next().unwrap_or(name)).map_err(suggest_scrubbing)?;
    Name::checked(name)
}

fn scrub(name: &str) -> String {
    // Each rule must stay Java's: another name is another schema to the registry.
    let starts_with_digit = name.starts_with(|first: char| first.is_ascii_digit());
    let mut scrubbed = String::from(if starts_with_digit { "x" } else { "" });
    for byte in name.bytes() {
        match byte {
            b' ' | b'-' | b'.' | b'*' | b'_' => scrubbed.push('_'),
            _ if byte.is_ascii_alphanumeric() => scrubbed.push(byte.into()),
            _ => scrubbed.push_str(&format!("_{byte:02X}")),
        }
    }
    scrubbed
}

fn suggest_scrubbing(error: Error) -> Error {
    error.with_help("rename it, or set `scrub.invalid.names=true`")
}
