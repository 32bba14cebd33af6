//! Settings that several transforms have, and the ways in which they read theirs.

use std::collections::HashSet;

use converter_core::text::Quoted;
use converter_core::{Error, Loss, Result, Setting, Settings};

pub(crate) const REPLACE_NULL: Setting = Setting::boolean(
    "replace.null.with.default",
    "Put a field's default in the place of its null, in every field that is copied.",
)
.with_default("false")
.with_java_default("true", Loss::NULL);

pub(crate) const OPERATION: Setting = Setting::choice(
    "operation",
    &["move", "copy"],
    "Whether the original is removed (`move`) or stays (`copy`).",
)
.required();

/// The items of a list, none of which may be empty.
pub(crate) fn items<'a>(settings: &'a Settings, setting: &Setting) -> Result<Vec<&'a str>> {
    let items = settings.list(setting);
    if items.contains(&"") {
        let error = settings.invalid(setting, "one of its items is empty");
        return Err(error.with_help("remove the stray comma"));
    }
    Ok(items)
}

/// The names in a list, each once.
pub(crate) fn names(settings: &Settings, setting: &Setting) -> Result<Vec<String>> {
    let mut seen = HashSet::new();
    let names = items(settings, setting)?
        .into_iter()
        .filter(|name| seen.insert(*name));
    Ok(names.map(str::to_owned).collect())
}

/// The items of two lists of one length, side by side.
pub(crate) fn pairs<'a>(
    settings: &'a Settings,
    left: &Setting,
    right: &Setting,
) -> Result<impl Iterator<Item = (&'a str, &'a str)> + use<'a>> {
    let (lefts, rights) = (items(settings, left)?, items(settings, right)?);
    if lefts.len() != rights.len() {
        let (other, expected, found) = (left.name(), lefts.len(), rights.len());
        let problem =
            format!("expected as many items as `{other}` has ({expected}), found {found}");
        return Err(settings.invalid(right, problem));
    }
    Ok(lefts.into_iter().zip(rights))
}

/// Text that must be given, but may be empty.
pub(crate) fn given<'a>(settings: &'a Settings, setting: &Setting) -> Result<&'a str> {
    if settings.is_set(setting) {
        Ok(settings.text(setting))
    } else {
        Err(unset(settings, setting))
    }
}

/// The error for a setting that others make necessary.
pub(crate) fn unset(settings: &Settings, setting: &Setting) -> Error {
    settings
        .invalid(setting, "it must be set")
        .with_help(setting.doc())
}

/// A choice whose case matters to Java, which would refuse the same file.
pub(crate) fn exact_choice(settings: &Settings, setting: &Setting) -> Result<&'static str> {
    let word = settings.choice(setting);
    if word != settings.text(setting) {
        let problem = format!(
            "expected `{word}`, found {}",
            Quoted(&settings.shown(setting))
        );
        return Err(settings
            .invalid(setting, problem)
            .with_help("its case matters"));
    }
    Ok(word)
}

/// Whether [`OPERATION`] removes the original.
pub(crate) fn moves(settings: &Settings) -> Result<bool> {
    Ok(exact_choice(settings, &OPERATION)? == "move")
}

/// The error for an item of a list that is not in the form `expected`.
pub(crate) fn malformed(settings: &Settings, setting: &Setting, expected: &str) -> Error {
    let found = settings.shown(setting);
    settings.invalid(
        setting,
        format!("expected {expected} in each item, found {}", Quoted(&found)),
    )
}

/// Makes a parser's error one about the setting whose text it read.
pub(crate) fn parsed<T>(
    settings: &Settings,
    setting: &Setting,
    parse: impl FnOnce(&str) -> Result<T>,
) -> Result<T> {
    parse(settings.text(setting)).map_err(|error| {
        let located = settings.invalid(setting, error.message());
        error.help().into_iter().fold(located, Error::with_help)
    })
}
