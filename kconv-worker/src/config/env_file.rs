//! A worker's variables in a file, as `docker run --env-file` and Compose's `env_file` take them.

use std::path::Path;

use kconv::text::read_file;
use kconv::{Error, Params, Result};

use super::environment::{as_property, is_known, settings_of, with_brokers};

/// [`Params::load`], which also takes a worker's settings as a Docker env file.
///
/// # Errors
///
/// A configuration error if the file cannot be read or parsed.
pub fn load_settings(path: &Path) -> Result<Params> {
    parse_settings(&read_file(path)?, &path.display().to_string())
}

pub(crate) fn parse_settings(text: &str, source: &str) -> Result<Params> {
    if !is_env_file(text) {
        return Params::parse(text, source);
    }
    // Each line stays in its place, so that errors have its number.
    let properties = (1..).zip(lines(text)).map(|(number, line)| {
        let property = property_of(line, &format!("{source}:{number}"))?;
        Ok(property.unwrap_or_default() + "\n")
    });
    let variables = Params::parse(&properties.collect::<Result<String>>()?, source)?;
    with_brokers(settings_of(&variables)?, source)
}

/// Env files have no usual name, so they are told by their contents. One whose variables are all
/// misspelt must not pass for a file of settings that nothing reads.
fn is_env_file(text: &str) -> bool {
    let names = lines(text).map(|line| split(line).0);
    let names = Vec::from_iter(names.filter(|name| !name.is_empty() && !name.starts_with('#')));
    let is_variable = |name: &&str| {
        (name.chars()).all(|it| it.is_ascii_uppercase() || it.is_ascii_digit() || it == '_')
    };
    let is_setting = |name: &&str| matches!(*name, "bootstrap.servers" | "connector.class");
    match names.iter().copied().any(is_known) {
        true => !names.iter().any(is_setting),
        false => !names.is_empty() && names.iter().all(is_variable),
    }
}

fn lines(text: &str) -> impl Iterator<Item = &str> + Clone {
    let lines = text.split('\n').map(|line| line.trim_end_matches('\r'));
    lines.flat_map(|line| line.split('\r'))
}

/// The name, and the value if there is one. `export` and `NAME: VALUE` are Compose's.
fn split(line: &str) -> (&str, Option<&str>) {
    let line = line.trim();
    let line = line.strip_prefix("export ").unwrap_or(line);
    let (name, value) = line.split_once(['=', ':']).unzip();
    (name.unwrap_or(line).trim(), value.map(str::trim))
}

/// `None` for a comment, and for a variable that is not a worker's.
fn property_of(line: &str, place: &str) -> Result<Option<String>> {
    let (name, value) = split(line);
    if !is_known(name) {
        return check_unknown(name, place).map(|()| None);
    }
    let place = format!("{place}: `{name}`");
    let value = match value.map(|value| unquoted(value, &place)) {
        Some(value) => Some(value.map_err(|error| error.context(place))?.to_owned()),
        // A name alone takes its value from the environment.
        None => std::env::var(name).ok(),
    };
    Ok(value.map(|value| as_property(name, &value)))
}

/// A line that was meant for the worker must not pass in silence, since it may ask for a password.
fn check_unknown(name: &str, place: &str) -> Result<()> {
    let is_word = |it: char| it.is_ascii_alphanumeric() || "_-.".contains(it);
    if name.starts_with('#') {
        return Ok(());
    }
    if !name.chars().all(is_word) {
        // The line is not shown, since it may be the rest of a secret.
        return Err(
            Error::config("expected NAME=VALUE on each line of an env file").context(place),
        );
    }
    if name.contains('.') || is_known(&name.to_ascii_uppercase()) {
        tracing::warn!(
            "{place} has no effect; a worker's variables have names like `CONNECT_GROUP_ID`"
        );
    }
    Ok(())
}

/// Compose drops quotes and comments, and `docker run` keeps both as parts of the value.
fn unquoted<'a>(value: &'a str, place: &str) -> Result<&'a str> {
    let Some(quote) = value.chars().next().filter(|it| matches!(it, '"' | '\'')) else {
        // Inside quotes, as in a JAAS entry, it is hardly a comment.
        return match value.split_once(" #") {
            Some((start, _)) if !start.contains(['"', '\'']) => Err(Error::config(
                "` #` starts a comment for Compose, but not for `docker run`",
            )
            .with_help("put a comment on a line of its own, or the value in quotes")),
            _ => Ok(value),
        };
    };
    let rest = &value[1..];
    let mut ends = rest.match_indices(quote).map(|(end, _)| end);
    let is_last = |end: &usize| {
        let after = rest[end + 1..].trim_start();
        !rest[..*end].ends_with('\\') && (after.is_empty() || after.starts_with('#'))
    };
    let end = ends.find(is_last).ok_or_else(|| {
        Error::config("its quote is not closed at the end of the line")
            .with_help("write the value on one line, with `\\n` for a line break")
    })?;
    tracing::warn!("{place} is read without its quotes, as by Compose; `docker run` keeps them");
    Ok(&rest[..end])
}
