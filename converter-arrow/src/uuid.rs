//! UUIDs, which are text in Connect and bytes in Arrow.

use converter_core::{Error, Result};
use uuid::Uuid;
use uuid::fmt::Hyphenated;

/// The bytes of a UUID.
pub(crate) const SIZE: usize = 16;

pub(crate) fn parse(text: &str) -> Result<[u8; SIZE]> {
    let uuid = text.parse::<Hyphenated>().map_err(|_| {
        Error::data("expected a UUID of 36 characters, found other text").with_content(text)
    })?;
    Ok(uuid.into_uuid().into_bytes())
}

pub(crate) fn print(bytes: [u8; SIZE]) -> String {
    Uuid::from_bytes(bytes).to_string()
}
