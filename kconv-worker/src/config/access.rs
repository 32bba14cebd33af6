//! What a connector may touch on the worker's machine.

use std::path::{Component, Path, PathBuf};

use kconv::{Error, Params, Providers, Result, Setting};

use crate::config::WorkerConfig;
use crate::config::settings::ALLOWED_PATHS;

/// Whose hand a connector's settings come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Trust {
    /// A file that was given to the worker: any path and any provider.
    Operator,
    /// The REST API: only the worker's allowed folders and declared providers.
    Remote,
}

/// The files that a connector may use.
#[derive(Clone, Debug)]
pub(crate) enum Access {
    Anywhere,
    Under(Vec<PathBuf>),
}

impl Trust {
    /// Settings that come back from the config topic are the operator's if they are those that a
    /// dedicated worker was started with, but for what a plan adds. Whoever else can write that
    /// topic gains nothing.
    pub(crate) fn for_settings(self, given: &Params, worker: &WorkerConfig) -> Self {
        let mut unplanned = given.clone();
        unplanned.retain(|name| !name.starts_with("task."));
        match worker.own_connectors.contains(&unplanned) {
            true => Self::Operator,
            false => self,
        }
    }

    pub(crate) fn providers(self, connector: &Params, worker: &WorkerConfig) -> Providers {
        match self {
            Self::Operator => Providers::new(&connector.over(worker.params())),
            Self::Remote => Providers::declared_in(worker.params()),
        }
    }

    pub(crate) fn access(self, worker: &WorkerConfig) -> Access {
        let folders = worker.settings.list(&ALLOWED_PATHS).into_iter();
        match self {
            Self::Operator => Access::Anywhere,
            // A folder that does not exist allows nothing.
            Self::Remote => Access::Under(folders.flat_map(std::fs::canonicalize).collect()),
        }
    }
}

/// A connector from a file becomes [`Trust::Remote`] when it is changed over REST. A placeholder
/// that it keeps must not then be taken for the password itself.
pub(crate) fn check_kept_placeholders(
    from_file: &Params,
    changed: &Params,
    worker: &WorkerConfig,
) -> Result<()> {
    let [before, after] =
        [Trust::Operator, Trust::Remote].map(|it| it.providers(from_file, worker));
    let kept = changed
        .iter()
        .filter(|(name, value)| from_file.get(name) == Some(*value));
    let lost = kept.filter(|setting| {
        let (one, all) = (Params::from_iter([*setting]), [Setting::text("*", "")]);
        before
            .expand(&one, &all)
            .is_ok_and(|was| after.expand(&one, &all).is_ok_and(|is| is != was))
    });
    Error::all(lost.map(|(name, _)| {
        changed
            .invalid(
                name,
                "after a change over REST its placeholder would not be expanded",
            )
            .with_help("declare the provider in the worker's `config.providers`")
    }))
}

impl Access {
    pub(crate) fn check(&self, path: &Path) -> Result<()> {
        let Self::Under(folders) = self else {
            return Ok(());
        };
        match resolve(path) {
            Some(real) if folders.iter().any(|folder| real.starts_with(folder)) => Ok(()),
            _ => Err(Error::config(format!(
                "a connector that came over REST may use only files under the worker's `{}`",
                ALLOWED_PATHS.name()
            ))),
        }
    }

    /// Checks the settings that name files by convention, whichever component reads them: `file`,
    /// `….file`, `….location`, and a registry in a folder.
    pub(crate) fn check_settings(&self, params: &Params, providers: &Providers) -> Result<()> {
        if matches!(self, Self::Anywhere) {
            return Ok(());
        }
        let is_url = |name: &str| name.ends_with("schema.registry.url");
        let mut named = params.clone();
        named.retain(|name| {
            let is_path = matches!(name.rsplit('.').next(), Some("file" | "location"));
            // MirrorMaker's `offset-syncs.topic.location` names a cluster.
            is_url(name) || is_path && name != "offset-syncs.topic.location"
        });
        let named = providers.expand(&named, &[Setting::text("*", "")])?;
        Error::all(named.iter().filter_map(|(name, value)| {
            let checked = match value.trim() {
                "" => Ok(()),
                url if is_url(name) => {
                    Self::path_of_url(url).map_or(Ok(()), |it| self.check(it.as_ref()))
                }
                // The connector's own file is opened by its task, and may be a pipe.
                path if name == "file" => self.check(path.as_ref()),
                path => self.check_regular_file(path.as_ref()),
            };
            checked
                .err()
                .map(|error| named.invalid(name, error.message()))
        }))
    }

    pub(super) fn check_regular_file(&self, path: &Path) -> Result<()> {
        self.check(path).and_then(|()| check_no_pipe(path))
    }

    /// The path in a `file:` URL, as a registry's client and a login read it. Such a URL is never
    /// one of a list, so its path may hold commas.
    pub(super) fn path_of_url(url: &str) -> Option<&str> {
        let (scheme, path) = url.split_once(':')?;
        (scheme.eq_ignore_ascii_case("file")).then(|| path.strip_prefix("//").unwrap_or(path))
    }
}

/// Opening a pipe or a device can wait for ever, and with it every later change over REST.
fn check_no_pipe(path: &Path) -> Result<()> {
    match path.metadata() {
        Ok(found) if !found.is_file() && !found.is_dir() => {
            Err(Error::config("it is not a regular file"))
        }
        _ => Ok(()),
    }
}

/// Where a path leads, through links, even if its last parts do not exist yet.
fn resolve(path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(path).ok()?;
    // A link to nowhere exists, and then cannot be resolved.
    let existing = path
        .ancestors()
        .find(|ancestor| ancestor.symlink_metadata().is_ok())?;
    let missing = path.strip_prefix(existing).ok()?;
    // A `..` among the missing parts could lead out again once they exist.
    let descends = missing
        .components()
        .all(|part| matches!(part, Component::Normal(_)));
    descends.then_some(existing.canonicalize().ok()?.join(missing))
}
