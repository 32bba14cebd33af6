//! The names of tables and fields.

use std::fmt;
use std::sync::Arc;

use kconv::text::Quoted;
use kconv::{DataRef, Error, Result};

const TOPIC: &str = "{topic}";
/// That of a file's name.
const LONGEST_PART: usize = 255;

/// `NAMESPACE.NAME`, where the namespace may have dots too.
///
/// A name may come from a record, and its parts become folders and parts of a
/// URL. So none is empty or `..`, or has a slash.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct TableName(Arc<str>);

/// A field of a record's value, where dots descend into structs and maps.
#[derive(Clone)]
pub(crate) struct FieldPath(Vec<String>);

impl TableName {
    pub(crate) fn new(name: &str) -> Result<Self> {
        let is_forbidden = |it: char| it.is_control() || matches!(it, '/' | '\\');
        let is_part =
            |part: &str| (1..=LONGEST_PART).contains(&part.len()) && !part.contains(is_forbidden);
        match name.contains('.') && name.split('.').all(is_part) {
            true => Ok(Self(name.into())),
            false => Err(Error::data(format!(
                "{} is no table's name, which is `NAMESPACE.NAME` with no slash",
                Quoted(name)
            ))),
        }
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }

    pub(crate) fn namespace(&self) -> Vec<&str> {
        let mut parts = Vec::from_iter(self.0.split('.'));
        parts.pop();
        parts
    }

    pub(crate) fn simple_name(&self) -> &str {
        self.0.rsplit('.').next().unwrap_or_default()
    }

    pub(crate) fn is_pattern(&self) -> bool {
        self.0.contains(TOPIC)
    }

    /// A topic's dots would make namespaces, so they become underscores.
    pub(crate) fn for_topic(&self, topic: &str) -> Result<Self> {
        Self::new(&self.0.replace(TOPIC, &topic.replace('.', "_")))
    }
}

impl fmt::Display for TableName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the table {}", Quoted(&self.0))
    }
}

impl FieldPath {
    pub(super) fn new(path: &str) -> Self {
        Self(path.split('.').map(str::to_owned).collect())
    }

    /// The field's value, unless it is absent or null.
    pub(crate) fn find<'a>(&self, value: DataRef<'a>) -> Option<DataRef<'a>> {
        let mut names = self.0.iter();
        names.try_fold(value, |value, name| value.field(name).ok()?.non_null())
    }
}

impl fmt::Display for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", Quoted(&self.0.join(".")))
    }
}
