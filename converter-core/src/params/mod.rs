//! Settings as users wrote them.

mod json;
mod properties;
mod providers;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

pub use providers::Providers;

use crate::text::{Printable, read_file, without_byte_order_mark};
use crate::{Error, Result};

/// An ordered map of settings that remembers where each was written.
///
/// Values may be secrets, so `Debug` shows only the names.
///
/// ```
/// use converter_core::Params;
///
/// let params = Params::parse("value.converter.schemas.enable = false", "sink.properties")?;
/// let converter = params.under("value.converter.");
/// assert_eq!(converter.get("schemas.enable"), Some("false"));
/// assert_eq!(converter.origin("schemas.enable").unwrap().to_string(), "sink.properties:1");
/// # Ok::<(), converter_core::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Params {
    entries: indexmap::IndexMap<String, Entry>,
    /// What [`Params::under`] has taken off the names.
    prefix: String,
}

#[derive(Clone)]
struct Entry {
    value: String,
    /// The name with all its prefixes, as it stands in the file.
    full_name: String,
    origin: Option<Origin>,
    /// The value before its placeholders were expanded, which is safe to show.
    unexpanded: Option<String>,
    is_from_worker: bool,
}

/// The place where a setting was written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    source: Arc<str>,
    line: usize,
}

impl Params {
    /// No settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads a UTF-8 file with [`Params::parse`].
    ///
    /// # Errors
    ///
    /// A configuration error if the file cannot be read or parsed.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::parse(&read_file(path)?, &path.display().to_string())
    }

    /// Parses JSON if the text starts with `{` or `[`, and otherwise Java's `.properties` format.
    ///
    /// JSON is a flat object, or `{"name":…,"config":{…}}`. `source` names the text in errors.
    ///
    /// # Errors
    ///
    /// A configuration error with the line at fault.
    pub fn parse(text: &str, source: &str) -> Result<Self> {
        let text = without_byte_order_mark(text);
        // A list is not valid settings either, but the JSON parser gives the better error for it.
        let is_json = text.trim_start().starts_with(['{', '[']);
        let entries = if is_json {
            json::parse(text, source)
        } else {
            properties::parse(text, source)
        };
        let mut params = Self::new();
        for ParsedSetting { name, value, line } in entries? {
            params.insert_from(
                name,
                value,
                Some(Origin {
                    source: source.into(),
                    line,
                }),
            );
        }
        Ok(params)
    }

    /// The value, exactly as it was written.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.entries.get(name).map(|entry| entry.value.as_str())
    }

    /// Where a setting was written, unless a program set it.
    pub fn origin(&self, name: &str) -> Option<&Origin> {
        self.entries.get(name)?.origin.as_ref()
    }

    /// The names and values, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &str)> + Clone {
        self.entries
            .iter()
            .map(|(name, entry)| (name.as_str(), entry.value.as_str()))
    }

    /// Whether there are no settings.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Sets a value. A name that is already there keeps its place.
    pub fn insert(&mut self, name: impl Into<String>, value: impl Into<String>) {
        self.insert_from(name.into(), value.into(), None);
    }

    /// [`insert`](Self::insert), for use in a chain.
    #[must_use]
    pub fn with(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.insert(name, value);
        self
    }

    /// Sets a value that follows from the setting `source`, as when one product's names are
    /// translated into another's. Errors about it give the name and the place of `source`.
    ///
    /// ```
    /// use converter_core::Params;
    ///
    /// let mut params = Params::parse("wait-seconds=2", "sink.properties")?;
    /// params.insert_for("wait-seconds", "wait.ms", "2000");
    /// let error = params.invalid("wait.ms", "it is too long");
    /// assert_eq!(error.to_string(), "sink.properties:1: `wait-seconds`: it is too long");
    /// # Ok::<(), converter_core::Error>(())
    /// ```
    pub fn insert_for(&mut self, source: &str, name: impl Into<String>, value: impl Into<String>) {
        let known = self.entries.get(source);
        let entry = Entry {
            value: value.into(),
            full_name: self.full_name(source),
            origin: self.origin(source).cloned(),
            unexpanded: known.and_then(|entry| entry.unexpanded.clone()),
            is_from_worker: self.is_from_worker(source),
        };
        self.entries.insert(name.into(), entry);
    }

    /// Keeps only the settings whose names pass the test.
    pub fn retain(&mut self, mut keep: impl FnMut(&str) -> bool) {
        self.entries.retain(|name, _| keep(name));
    }

    /// The settings under a prefix, without it. Errors about them still give their full names.
    #[must_use]
    pub fn under(&self, prefix: &str) -> Self {
        let entries = self.entries.iter().filter_map(|(name, entry)| {
            Some((name.strip_prefix(prefix)?.to_owned(), entry.clone()))
        });
        Self {
            entries: entries.collect(),
            prefix: format!("{}{prefix}", self.prefix),
        }
    }

    /// These settings, and those of `base` that they do not set.
    #[must_use]
    pub fn over(&self, base: &Self) -> Self {
        let mut entries = base.entries.clone();
        entries.extend(self.entries.clone());
        Self {
            entries,
            prefix: self.prefix.clone(),
        }
    }

    /// A connector's settings over a worker's, as in Java: a converter's settings all come from
    /// the one that names its class.
    ///
    /// A connector's settings for a converter that it does not name are dropped, with a warning.
    ///
    /// ```
    /// use converter_core::Params;
    ///
    /// let worker = Params::from_iter([("key.converter", "Json"), ("key.converter.schemas.enable", "false")]);
    /// let merged = Params::from_iter([("key.converter", "Json")]).over_worker(&worker);
    /// assert_eq!(merged.get("key.converter.schemas.enable"), None);
    /// ```
    #[must_use]
    pub fn over_worker(&self, worker: &Self) -> Self {
        let (mut connector, mut worker) = (self.clone(), worker.clone());
        for converter in ["key.converter", "value.converter", "header.converter"] {
            let prefix = format!("{converter}.");
            if self
                .get(converter)
                .is_some_and(|class| !class.trim().is_empty())
            {
                worker.retain(|name| !name.starts_with(&prefix));
                continue;
            }
            for (name, _) in self.iter().filter(|(name, _)| name.starts_with(&prefix)) {
                let setting = self.locate(name);
                tracing::warn!(
                    "{setting} has no effect unless the connector also sets `{converter}`"
                );
            }
            connector.retain(|name| name != converter && !name.starts_with(&prefix));
        }
        worker
            .entries
            .values_mut()
            .for_each(|entry| entry.is_from_worker = true);
        connector.over(&worker)
    }

    /// Whether [`over_worker`](Self::over_worker) took this setting from the worker's.
    #[doc(hidden)]
    pub fn is_from_worker(&self, name: &str) -> bool {
        self.entries
            .get(name)
            .is_some_and(|entry| entry.is_from_worker)
    }

    /// A configuration error about a setting, with its full name and its place.
    ///
    /// The error does not show the value; put that into `problem` if it is no secret.
    pub fn invalid(&self, name: &str, problem: impl Into<String>) -> Error {
        Error::config(problem)
            .context(self.locate(name))
            .for_setting(self.full_name(name))
    }

    /// The name with the prefixes that [`under`](Self::under) took off.
    pub fn full_name(&self, name: &str) -> String {
        match self.entries.get(name) {
            Some(entry) => entry.full_name.clone(),
            None => format!("{}{name}", self.prefix),
        }
    }

    /// The start of a message about a setting: ``sink.properties:3: `value.converter` ``.
    pub(crate) fn locate(&self, name: &str) -> String {
        let full_name = without_salt(&self.full_name(name));
        match self.origin(name) {
            Some(origin) => format!("{origin}: `{}`", Printable(&full_name)),
            None => format!("`{}`", Printable(&full_name)),
        }
    }

    /// The value before its placeholders were expanded. What they stand for may be secret.
    pub(crate) fn unexpanded(&self, name: &str) -> Option<&str> {
        self.entries
            .get(name)
            .map(|entry| entry.unexpanded.as_deref().unwrap_or(&entry.value))
    }

    fn insert_from(&mut self, name: String, value: String, origin: Option<Origin>) {
        let full_name = format!("{}{name}", self.prefix);
        self.entries.insert(
            name,
            Entry {
                value,
                full_name,
                origin,
                unexpanded: None,
                is_from_worker: false,
            },
        );
    }
}

/// Debezium's `column.mask.hash.…` has a secret in its name.
fn without_salt(name: &str) -> String {
    match name.split_once(".with.salt.") {
        Some((start, _)) => format!("{start}.with.salt.{}", crate::text::HIDDEN),
        None => name.to_owned(),
    }
}

/// One setting, as a parser found it.
struct ParsedSetting {
    name: String,
    value: String,
    line: usize,
}

impl<K: Into<String>, V: Into<String>> Extend<(K, V)> for Params {
    fn extend<I: IntoIterator<Item = (K, V)>>(&mut self, pairs: I) {
        pairs
            .into_iter()
            .for_each(|(name, value)| self.insert(name, value));
    }
}

impl<K: Into<String>, V: Into<String>> FromIterator<(K, V)> for Params {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        let mut params = Self::new();
        params.extend(pairs);
        params
    }
}

/// Compares names and values, but neither their order nor their origins.
impl PartialEq for Params {
    fn eq(&self, other: &Self) -> bool {
        self.entries.len() == other.entries.len()
            && self
                .iter()
                .all(|(name, value)| other.get(name) == Some(value))
    }
}

impl Eq for Params {}

impl fmt::Debug for Params {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Params ")?;
        f.debug_set()
            .entries(self.entries.keys().map(|name| without_salt(name)))
            .finish()
    }
}

impl Origin {
    /// The name of the file.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// The line, from 1.
    pub fn line(&self) -> usize {
        self.line
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", Printable(&self.source), self.line)
    }
}
