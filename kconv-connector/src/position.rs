//! Source partitions and offsets.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use kconv::Text;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

/// A few named values that say which part of a source a record is from (Connect's *source
/// partition*), or how far that part has been read (its *source offset*).
///
/// It is stored as a flat JSON object, and is cheap to clone.
///
/// ```
/// use kconv_connector::Position;
///
/// let offset = Position::new().with_integer("lsn", 17).with_boolean("snapshot", false);
/// assert_eq!(offset.integer("lsn"), Some(17));
/// assert_eq!(offset.to_string(), r#"{"lsn":17,"snapshot":false}"#);
/// ```
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Position {
    /// Sorted by name, so that the order of writing does not count.
    members: Arc<Vec<(Text, Value)>>,
}

impl Position {
    /// No values.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets a text.
    #[must_use]
    pub fn with_text(self, name: &str, value: impl Into<String>) -> Self {
        self.with(name, Value::String(value.into()))
    }

    /// Sets a whole number.
    #[must_use]
    pub fn with_integer(self, name: &str, value: i64) -> Self {
        self.with(name, value.into())
    }

    /// Sets a boolean.
    #[must_use]
    pub fn with_boolean(self, name: &str, value: bool) -> Self {
        self.with(name, value.into())
    }

    /// The value of this name, if it is a text.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.get(name)?.as_str()
    }

    /// The value of this name, if it is a whole number.
    pub fn integer(&self, name: &str) -> Option<i64> {
        self.get(name)?.as_i64()
    }

    /// The value of this name, if it is a boolean.
    pub fn boolean(&self, name: &str) -> Option<bool> {
        self.get(name)?.as_bool()
    }

    fn get(&self, name: &str) -> Option<&Value> {
        self.members
            .iter()
            .find(|(own, _)| *own == name)
            .map(|(_, value)| value)
    }

    fn with(mut self, name: &str, value: Value) -> Self {
        let members = Arc::make_mut(&mut self.members);
        match members.binary_search_by(|(own, _)| own.as_str().cmp(name)) {
            Ok(index) => members[index].1 = value,
            Err(index) => members.insert(index, (name.into(), value)),
        }
        self
    }
}

/// Compact JSON.
impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

impl fmt::Debug for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for Position {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(
            self.members
                .iter()
                .map(|(name, value)| (name.as_str(), value)),
        )
    }
}

impl<'de> Deserialize<'de> for Position {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let members = BTreeMap::<String, Value>::deserialize(deserializer)?;
        if members
            .values()
            .any(|value| value.is_array() || value.is_object())
        {
            return Err(D::Error::custom(
                "a partition or an offset holds no array or object",
            ));
        }
        let members = members
            .into_iter()
            .map(|(name, value)| (name.into(), value));
        Ok(Self {
            members: Arc::new(members.collect()),
        })
    }
}
