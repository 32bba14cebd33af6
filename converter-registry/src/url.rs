//! The setting that says where the registry is.

use converter_core::{Setting, Settings};

pub(crate) const URL: Setting = Setting::list(
    "schema.registry.url",
    "The registry: URLs to try in turn, or `mock://SCOPE` for one in memory, or `file:PATH` for a folder.",
)
.required();

/// Whether the settings name a server, as opposed to a folder, memory or nothing.
pub(crate) fn is_server(settings: &Settings) -> bool {
    settings.get(&URL).is_some_and(|url| {
        url.get(..4)
            .is_some_and(|it| it.eq_ignore_ascii_case("http"))
    })
}
