//! Debezium's lists of regular expressions.

use converter_core::text::Quoted;
use converter_core::{Error, Result, Setting, Settings};
use converter_regex::JavaRegex;

/// One of Debezium's lists of regular expressions, such as `table.include.list`. They have Java's
/// syntax, and match a whole name in any case.
///
/// ```
/// let tables = converter_debezium::Patterns::parse(r"public\.orders, audit\..*")?;
/// assert_eq!(tables.position("AUDIT.log")?, Some(1));
/// assert!(!tables.matches("public.orders_old")?);
/// # Ok::<(), converter_core::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct Patterns(Vec<Pattern>);

/// Matches a whole name, in any case.
#[derive(Debug)]
pub(crate) struct Pattern(JavaRegex);

impl Patterns {
    /// Compiles each expression, or fails with a configuration error.
    pub fn new(expressions: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let patterns = expressions.into_iter();
        let patterns = patterns.map(|expression| Pattern::compile(expression.as_ref()));
        patterns.collect::<Result<_>>().map(Self)
    }

    /// Compiles the expressions between commas. `\,` is a comma within one.
    pub fn parse(list: &str) -> Result<Self> {
        Self::new(split(list))
    }

    /// [`parse`](Self::parse) for a setting's value, with an error that names the setting.
    pub fn read(settings: &Settings, setting: &Setting) -> Result<Self> {
        Self::parse(settings.text(setting))
            .map_err(|error| settings.invalid(setting, error.message()))
    }

    /// Whether the list has no expression.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether any expression matches. It fails as [`position`](Self::position) does.
    pub fn matches(&self, name: &str) -> Result<bool> {
        Ok(self.position(name)?.is_some())
    }

    /// The place of the first expression that matches.
    ///
    /// # Errors
    ///
    /// A data error if the name is too long, or an expression takes too many steps.
    pub fn position(&self, name: &str) -> Result<Option<usize>> {
        for (index, pattern) in self.0.iter().enumerate() {
            if pattern.matches(name)? {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }
}

impl Pattern {
    pub(crate) fn new(expression: &str, settings: &Settings, setting: &Setting) -> Result<Self> {
        Self::compile(expression).map_err(|error| settings.invalid(setting, error.message()))
    }

    fn compile(expression: &str) -> Result<Self> {
        // First as it was written, so that an error has the right position.
        let regex =
            JavaRegex::new(expression).and_then(|_| JavaRegex::new(&format!("(?i){expression}")));
        regex
            .map(Self)
            .map_err(|error| Error::config(format!("{}: {}", Quoted(expression), error.message())))
    }

    pub(crate) fn matches(&self, name: &str) -> Result<bool> {
        self.0.matches(name)
    }
}

/// The expressions in a list.
pub(crate) fn split(list: &str) -> impl Iterator<Item = String> {
    between_commas(list)
        .map(|item| item.trim().to_owned())
        .filter(|item| !item.is_empty())
}

/// The items between commas. `\,` is a comma within an item.
pub(crate) fn between_commas(list: &str) -> impl Iterator<Item = String> {
    let mut previous = ' ';
    let is_separator = move |next| std::mem::replace(&mut previous, next) != '\\' && next == ',';
    list.split(is_separator)
        .map(|item| item.replace(r"\,", ","))
}
