//! Debezium's lists of regular expressions.

use converter_core::text::Quoted;
use converter_core::{Result, Setting, Settings};
use converter_regex::JavaRegex;

/// Matches a whole name, in any case.
#[derive(Debug)]
pub(crate) struct Pattern(JavaRegex);

impl Pattern {
    pub(crate) fn new(expression: &str, settings: &Settings, setting: &Setting) -> Result<Self> {
        // First as it was written, so that an error has the right position.
        let regex =
            JavaRegex::new(expression).and_then(|_| JavaRegex::new(&format!("(?i){expression}")));
        regex.map(Self).map_err(|error| {
            settings.invalid(
                setting,
                format!("{}: {}", Quoted(expression), error.message()),
            )
        })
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
