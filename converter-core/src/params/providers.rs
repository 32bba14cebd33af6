//! Placeholders such as `${env:PASSWORD}`.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::{Params, properties};
use crate::text::{Quoted, file_text};
use crate::{Error, Result, Setting};

/// The size limit of a file, and of a setting once it is expanded. A REST client may name any file,
/// many times.
const MOST_BYTES: usize = 16 << 20;
const PACKAGE: &str = "org.apache.kafka.common.config.provider.";

/// Kafka's configuration providers, which expand `${env:NAME}`, `${file:PATH:KEY}` and
/// `${dir:PATH:FILE}`. A placeholder that names no provider, such as `${topic}`, is left alone.
///
/// ```
/// use converter_core::{Params, Providers, Setting};
///
/// let params = Params::from_iter([("name", "${env:CARGO_PKG_NAME}"), ("other", "${env:UNSET}")]);
/// let table = [Setting::text("name", "A name.")];
/// let expanded = Providers::new(&params).expand(&params, &table)?;
/// assert_eq!(expanded.get("name"), Some("converter-core"));
/// assert_eq!(expanded.get("other"), Some("${env:UNSET}"));
/// # Ok::<(), converter_core::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Providers {
    by_alias: HashMap<String, Provider>,
}

#[derive(Clone, Debug)]
struct Provider {
    class: String,
    /// `config.providers.ALIAS.param.*`.
    params: Params,
}

impl Providers {
    /// `env`, `file` and `dir`, and the aliases that `config.providers` declares in `params`.
    pub fn new(params: &Params) -> Self {
        let mut providers = Self::declared_in(params);
        for (alias, kind) in [("env", "EnvVar"), ("file", "File"), ("dir", "Directory")] {
            let class = format!("{PACKAGE}{kind}ConfigProvider");
            let built_in = Provider {
                class,
                params: Params::new(),
            };
            // An alias that the user declared wins, with any restrictions that it has.
            providers
                .by_alias
                .entry(alias.to_owned())
                .or_insert(built_in);
        }
        providers
    }

    /// Only the aliases that `config.providers` declares, for settings that come from a less trusted user.
    pub fn declared_in(params: &Params) -> Self {
        let aliases = params
            .get("config.providers")
            .unwrap_or_default()
            .split(',')
            .map(str::trim);
        let declared = aliases.filter_map(|alias| {
            let own = params.under(&format!("config.providers.{alias}."));
            let class = own.get("class")?.trim().to_owned();
            Some((
                alias.to_owned(),
                Provider {
                    class,
                    params: own.under("param."),
                },
            ))
        });
        Self {
            by_alias: declared.collect(),
        }
    }

    /// A copy of `params` with the placeholders expanded in the settings that `table` declares.
    ///
    /// # Errors
    ///
    /// A configuration error for each placeholder that cannot be read.
    pub fn expand(&self, params: &Params, table: &[Setting]) -> Result<Params> {
        let mut expanded = params.clone();
        let mut errors = Vec::new();
        for (name, entry) in &mut expanded.entries {
            // What a placeholder stood for is never expanded again, since a secret may hold `${`.
            if entry.unexpanded.is_some() || !table.iter().any(|setting| setting.matches(name)) {
                continue;
            }
            match self.expand_text(&entry.value) {
                Ok(value) if value == entry.value => {}
                Ok(value) => entry.unexpanded = Some(std::mem::replace(&mut entry.value, value)),
                Err(error) => {
                    let located = params.invalid(name, error.message());
                    errors.push(match std::error::Error::source(&error) {
                        Some(_) => located.with_source(error),
                        None => located,
                    });
                }
            }
        }
        Error::all(errors).map(|()| expanded)
    }

    fn expand_text(&self, mut text: &str) -> Result<String> {
        let mut expanded = String::new();
        while let Some((before, rest)) = text.split_once("${")
            && let Some((inside, after)) = rest.split_once('}')
        {
            expanded.push_str(before);
            // Without a colon the alias is empty, so `${topic}` is left for the plugin that reads
            // it.
            let (alias, argument) = inside.split_once(':').unwrap_or_default();
            match self.by_alias.get(alias) {
                Some(provider) => expanded.push_str(&provider.read(argument)?),
                None => expanded.extend(["${", inside, "}"]),
            }
            if expanded.len() > MOST_BYTES {
                return Err(too_large("what its placeholders stand for"));
            }
            text = after;
        }
        Ok(expanded + text)
    }
}

impl Provider {
    fn read(&self, argument: &str) -> Result<String> {
        // The last colon, so that a Windows path may have one.
        let (path, key) = argument.rsplit_once(':').unwrap_or(("", argument));
        match self.class.strip_prefix(PACKAGE) {
            Some("EnvVarConfigProvider") => self.read_variable(key),
            Some("FileConfigProvider") => {
                let entries = properties::parse(&self.read_file(path.as_ref())?, path)?;
                // Of a key that repeats, Java's `Properties` keeps the last.
                let entry = entries.into_iter().rfind(|entry| entry.name == key);
                let missing = || Error::config(format!("{path} has no key {}", Quoted(key)));
                entry.map(|entry| entry.value).ok_or_else(missing)
            }
            Some("DirectoryConfigProvider") => self.read_file(&Path::new(path).join(key)),
            _ => Err(Error::config(format!(
                "the provider {} is not implemented; use a file or an environment variable",
                Quoted(&self.class)
            ))),
        }
    }

    fn read_variable(&self, name: &str) -> Result<String> {
        if let Some(pattern) = self.params.get("allowlist.pattern") {
            // Java matches the pattern against the whole name.
            let allowed = regex_lite::Regex::new(&format!("^(?:{})$", pattern.trim()))
                .map_err(|error| Error::config(format!("invalid `allowlist.pattern`: {error}")))?;
            if !allowed.is_match(name) {
                let name = Quoted(name);
                return Err(Error::config(format!(
                    "`allowlist.pattern` does not allow {name}"
                )));
            }
        }
        // `VarError` is dropped, since it can hold the variable's value.
        std::env::var(name).map_err(|_| {
            Error::config(format!(
                "the environment variable {} is not set to text",
                Quoted(name)
            ))
        })
    }

    fn read_file(&self, path: &Path) -> Result<String> {
        let unreadable = |error: std::io::Error| {
            Error::config(format!("cannot read {}: {error}", path.display())).with_source(error)
        };
        if let Some(allowed) = self
            .params
            .get("allowed.paths")
            .filter(|list| !list.trim().is_empty())
        {
            // Real paths are compared, so that neither `..` nor a link leads out of an allowed
            // folder.
            let real = path.canonicalize().map_err(unreadable)?;
            // An allowed folder that does not exist allows nothing.
            let mut folders = allowed
                .split(',')
                .flat_map(|folder| PathBuf::from(folder.trim()).canonicalize());
            if !folders.any(|folder| real.starts_with(folder)) {
                return Err(Error::config(format!(
                    "{} is outside `allowed.paths`",
                    path.display()
                )));
            }
        }
        // Opening a FIFO waits for a writer, and a device may never end.
        if !path.metadata().map_err(unreadable)?.is_file() {
            return Err(Error::config(format!(
                "{} is not a regular file",
                path.display()
            )));
        }
        let mut bytes = Vec::new();
        let file = File::open(path).map_err(unreadable)?;
        // One byte past the limit tells a file that is too large from one that just fits.
        if file
            .take(MOST_BYTES as u64 + 1)
            .read_to_end(&mut bytes)
            .map_err(unreadable)?
            > MOST_BYTES
        {
            return Err(too_large(path.display()));
        }
        file_text(&bytes, path.display()).map(str::to_owned)
    }
}

fn too_large(what: impl std::fmt::Display) -> Error {
    Error::config(format!("{what} is larger than {} MiB", MOST_BYTES >> 20))
}
