//! From settings to a registry.

use std::sync::Arc;

use converter_core::{Params, Result, Setting, Settings};

#[cfg(feature = "http")]
pub(crate) use crate::http::Extras;
use crate::url::URL;
use crate::{Registry, dry_run, embedded};

/// Without the HTTP client, settings can say everything.
#[cfg(not(feature = "http"))]
#[derive(Clone, Debug, Default)]
pub(crate) struct Extras {}

/// The registry that a converter with these settings would use. Nothing is sent yet.
///
/// Of `params`, which have no `value.converter.` prefix, only the [`connection_settings`] and
/// `dry.run` are read.
///
/// # Errors
///
/// A configuration error that holds every problem.
pub fn connect(params: &Params) -> Result<Arc<dyn Registry>> {
    connect_with(params, &Extras::default())
}

pub(crate) fn connect_with(params: &Params, extras: &Extras) -> Result<Arc<dyn Registry>> {
    let table: Vec<_> = connection_settings().chain([dry_run::DRY_RUN]).collect();
    let settings = Settings::read_among_others(params, &table)?;
    Ok(dry_run::wrap(open_with(&settings, extras)?, &settings))
}

/// The settings that say how to reach a registry: its URL, credentials, TLS, proxy and retries.
///
/// Without the feature `http` the URL is the only one.
pub fn connection_settings() -> impl Iterator<Item = Setting> {
    let settings = [URL].into_iter();
    #[cfg(feature = "http")]
    let settings = settings.chain(crate::http::SETTINGS.concat());
    settings
}

pub(crate) fn open(settings: &Settings) -> Result<Arc<dyn Registry>> {
    open_with(settings, &Extras::default())
}

#[cfg_attr(not(feature = "http"), expect(unused_variables))]
fn open_with(settings: &Settings, extras: &Extras) -> Result<Arc<dyn Registry>> {
    let urls = settings.list(&URL);
    // A path may hold commas, so it is not read as a list.
    if let Some(path) = settings.text(&URL).strip_prefix("file:") {
        return embedded::in_folder(path).map_err(|error| settings.invalid(&URL, error.message()));
    }
    match urls.iter().find_map(|url| url.strip_prefix("mock://")) {
        Some(scope) if urls.len() == 1 => Ok(embedded::in_scope(scope)),
        Some(_) => Err(settings.invalid(&URL, "a `mock://` URL must be the only one")),
        None if settings.text(&URL).starts_with(['.', '/']) => {
            Err(settings.invalid(&URL, "a folder needs `file:` before its path"))
        }
        #[cfg(feature = "http")]
        None => Ok(Arc::new(crate::http::HttpRegistry::new(settings, extras)?)),
        #[cfg(not(feature = "http"))]
        None => Err(settings
            .invalid(&URL, "this build has no HTTP client, so it takes only `file:` and `mock://`")
            .with_help(
                "enable the cargo feature `http` of the converter's crate, or `registry` of `kconv`",
            )),
    }
}
