//! From settings to a registry.

use std::sync::Arc;

use converter_core::{Params, Result, Setting, Settings};

use crate::{Registry, dry_run, embedded, http};

pub(crate) const URL: Setting = Setting::list(
    "schema.registry.url",
    "The registry: URLs to try in turn, or `mock://SCOPE` for one in memory, or `file:PATH` for a folder.",
)
.required();

/// The registry that a converter with these settings would use. Nothing is sent yet.
///
/// Of `params`, which have no `value.converter.` prefix, only the [`connection_settings`] and
/// `dry.run` are read.
///
/// # Errors
///
/// A configuration error that holds every problem.
pub fn connect(params: &Params) -> Result<Arc<dyn Registry>> {
    let table: Vec<_> = connection_settings().chain([dry_run::DRY_RUN]).collect();
    let settings = Settings::read_among_others(params, &table)?;
    Ok(dry_run::guard(open(&settings)?, &settings))
}

/// The settings that say how to reach a registry: its URL, credentials, TLS, proxy and retries.
#[doc(hidden)]
pub fn connection_settings() -> impl Iterator<Item = Setting> {
    [URL].into_iter().chain(
        http::SETTINGS
            .iter()
            .flat_map(|table| table.iter().copied()),
    )
}

pub(crate) fn is_server(settings: &Settings) -> bool {
    settings.get(&URL).is_some_and(|url| {
        url.get(..4)
            .is_some_and(|it| it.eq_ignore_ascii_case("http"))
    })
}

pub(crate) fn open(settings: &Settings) -> Result<Arc<dyn Registry>> {
    let urls = settings.list(&URL);
    if let Some(path) = settings.text(&URL).strip_prefix("file:") {
        return embedded::in_folder(path).map_err(|error| settings.invalid(&URL, error.message()));
    }
    match urls.iter().find_map(|url| url.strip_prefix("mock://")) {
        Some(scope) if urls.len() == 1 => Ok(embedded::in_scope(scope)),
        Some(_) => Err(settings.invalid(&URL, "a `mock://` URL must be the only one")),
        None if settings.text(&URL).starts_with(['.', '/']) => {
            Err(settings.invalid(&URL, "a folder needs `file:` before its path"))
        }
        None => Ok(Arc::new(http::HttpRegistry::new(settings)?)),
    }
}
