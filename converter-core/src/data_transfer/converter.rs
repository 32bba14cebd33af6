//! The values of the parameters that the key's and the value's converter each have.

use super::{ConverterNames, JSON_CONVERTER, TOPIC_NAME_STRATEGY};
use crate::{Error, Settings};

/// One converter's parameters, from [`DataTransferSettings`](super::DataTransferSettings).
///
/// The key's never fall back on the value's.
#[derive(Clone, Copy, Debug)]
pub struct ConverterSettings<'a> {
    pub(super) settings: &'a Settings,
    pub(super) names: &'static ConverterNames,
}

impl<'a> ConverterSettings<'a> {
    /// The class, as it was written.
    pub fn class(self) -> &'a str {
        self.settings
            .get(&self.names.class)
            .unwrap_or(JSON_CONVERTER)
    }

    /// Whether the class is `full_name`, which may also be written without its package, and then
    /// without `Converter`.
    pub fn is_class(self, full_name: &str) -> bool {
        let simple = full_name.rsplit('.').next().unwrap_or_default();
        [full_name, simple, simple.trim_end_matches("Converter")].contains(&self.class())
    }

    /// Whether `JsonConverter` writes the schema beside each payload.
    pub fn schemas_enabled(self) -> bool {
        self.settings.boolean(&self.names.schemas_enable)
    }

    /// The registry's URLs, which may hold credentials.
    pub fn registry_urls(self) -> Vec<&'a str> {
        self.settings.list(&self.names.registry_url)
    }

    /// Where the registry's user and password come from, if that is set.
    pub fn credentials_source(self) -> Option<&'a str> {
        self.settings.get(&self.names.credentials_source)
    }

    /// The registry's user and password, split at the first colon.
    pub fn user_info(self) -> Option<(&'a str, &'a str)> {
        self.settings.get(&self.names.user_info)?.split_once(':')
    }

    /// The PEM text of the registry's trust roots, if they are set.
    pub fn ssl_ca(self) -> Option<&'a str> {
        self.settings.get(&self.names.ssl_ca)
    }

    /// Whether the registered JSON Schema forbids undeclared columns.
    pub fn closed_content(self) -> bool {
        self.settings.boolean(&self.names.closed_content)
    }

    /// The class of the subject's strategy, as it was written.
    pub fn subject_name_strategy(self) -> &'a str {
        self.settings
            .get(&self.names.subject_name_strategy)
            .unwrap_or(TOPIC_NAME_STRATEGY)
    }

    pub(super) fn problem(self) -> Option<Error> {
        let user_info = &self.names.user_info;
        (self.settings.get(user_info).is_some() && self.user_info().is_none()).then(|| {
            self.settings
                .invalid(user_info, "expected `user:password`, found no colon")
        })
    }
}
