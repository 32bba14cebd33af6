//! The names of records, enums and fixed types.

use std::fmt;

use converter_core::text::Quoted;
use converter_core::{Error, Result};

use super::Shape;

/// A full name: a namespace, if there is one, and a dot, and then the short name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Name(String);

impl Name {
    /// The name of a new type. Its namespace is not checked, since registries differ on those.
    pub(crate) fn checked(name: &str) -> Result<Self> {
        let name = Self::defined(name, "")?;
        check_identifier(name.short()).map(|()| name)
    }

    /// The name that a schema's text gives a type. Not every writer keeps to Avro's letters.
    pub(super) fn defined(name: &str, namespace: &str) -> Result<Self> {
        let name = Self::new(name, namespace);
        match Shape::primitive(name.full()) {
            Some(_) => Err(Error::data(format!(
                "{name} is the name of a primitive Avro type"
            ))),
            None => Ok(name),
        }
    }

    /// A name with a dot in it has its own namespace.
    pub(crate) fn new(name: &str, namespace: &str) -> Self {
        Self(match name.rsplit_once('.').unwrap_or((namespace, name)) {
            ("", short) => short.to_owned(),
            (namespace, short) => format!("{namespace}.{short}"),
        })
    }

    pub(crate) fn full(&self) -> &str {
        &self.0
    }

    pub(crate) fn short(&self) -> &str {
        self.0.rsplit_once('.').map_or(&self.0, |(_, short)| short)
    }

    pub(super) fn namespace(&self) -> &str {
        self.0
            .rsplit_once('.')
            .map_or("", |(namespace, _)| namespace)
    }
}

/// Quoted, for messages.
impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Quoted(&self.0).fmt(f)
    }
}

/// Checks a short name, a field's name or a symbol. Like Java, it takes any letter of Unicode.
pub(crate) fn check_identifier(name: &str) -> Result<()> {
    let mut characters = name.chars();
    let is_valid = characters
        .next()
        .is_some_and(|first| first.is_alphabetic() || first == '_')
        && characters.all(|character| character.is_alphanumeric() || character == '_');
    if is_valid {
        return Ok(());
    }
    Err(Error::data(format!(
        "{} is no Avro name, which is a letter or `_`, then letters, digits and `_`",
        Quoted(name)
    )))
}
