//! Looking through a JSON object or array without holding its parts, of which there may be millions.

use std::fmt;

use serde::de::{Deserializer as _, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

/// Calls `visit` with each member of an object and its name, or with each item of an array. A name
/// that occurs twice is visited twice.
///
/// # Errors
///
/// If `json` is neither. Some parts may have been visited by then.
pub(crate) fn visit_json_parts<'a>(
    json: &'a str,
    visit: impl FnMut(Option<String>, &'a RawValue),
) -> serde_json::Result<()> {
    let mut deserializer = serde_json::Deserializer::from_str(json);
    deserializer.deserialize_any(Parts(visit))?;
    deserializer.end()
}

struct Parts<F>(F);

impl<'de, F: FnMut(Option<String>, &'de RawValue)> Visitor<'de> for Parts<F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object or an array")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<(), A::Error> {
        while let Some((name, value)) = map.next_entry()? {
            self.0(Some(name), value);
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<(), A::Error> {
        while let Some(item) = items.next_element()? {
            self.0(None, item);
        }
        Ok(())
    }
}
