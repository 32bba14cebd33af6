//! The parameters that the key's and the value's converter each have.

use super::{JSON_CONVERTER, TOPIC_NAME_STRATEGY};
use crate::{Error, Setting, Settings, Side};

/// The declarations of one converter's eight parameters, under their full names.
///
/// ```
/// use converter_core::{Side, data_transfer::ConverterNames};
///
/// let strategy = ConverterNames::of(Side::Key).subject_name_strategy;
/// assert_eq!(strategy.name(), "key.converter.key.subject.name.strategy");
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub struct ConverterNames {
    /// `X.converter`.
    pub class: Setting,
    /// `X.converter.schemas.enable`.
    pub schemas_enable: Setting,
    /// `X.converter.schema.registry.url`.
    pub registry_url: Setting,
    /// `X.converter.basic.auth.credentials.source`.
    pub credentials_source: Setting,
    /// `X.converter.basic.auth.user.info`.
    pub user_info: Setting,
    /// `X.converter.ssl.ca`.
    pub ssl_ca: Setting,
    /// `X.converter.dt.json.generate.closed.content.schema`.
    pub closed_content: Setting,
    /// `X.converter.X.subject.name.strategy`.
    pub subject_name_strategy: Setting,
}

/// One converter's parameters, from [`DataTransferSettings`](super::DataTransferSettings).
///
/// The key's never fall back on the value's.
#[derive(Clone, Copy, Debug)]
pub struct ConverterSettings<'a> {
    pub(super) settings: &'a Settings,
    pub(super) names: &'static ConverterNames,
}

macro_rules! names_of {
    ($side:literal) => {
        ConverterNames {
            class: Setting::text(concat!($side, ".converter"), "The converter's class.")
                .with_default(JSON_CONVERTER),
            schemas_enable: Setting::boolean(
                concat!($side, ".converter.schemas.enable"),
                "Makes `JsonConverter` write the schema beside each payload.",
            )
            .with_default("true"),
            registry_url: Setting::list(
                concat!($side, ".converter.schema.registry.url"),
                "The URLs of the schema registry.",
            ),
            credentials_source: Setting::text(
                concat!($side, ".converter.basic.auth.credentials.source"),
                "Where the registry's user and password come from.",
            ),
            user_info: Setting::text(
                concat!($side, ".converter.basic.auth.user.info"),
                "The registry's `user:password`.",
            )
            .secret(),
            ssl_ca: Setting::text(
                concat!($side, ".converter.ssl.ca"),
                "The PEM certificates that the registry's must lead to.",
            ),
            closed_content: Setting::boolean(
                concat!($side, ".converter.dt.json.generate.closed.content.schema"),
                "Forbids undeclared columns in the registered JSON Schema.",
            )
            .with_default("false"),
            subject_name_strategy: Setting::text(
                concat!($side, ".converter.", $side, ".subject.name.strategy"),
                "The class that names the subject.",
            )
            .with_default(TOPIC_NAME_STRATEGY),
        }
    };
}

impl ConverterNames {
    /// The key's or the value's.
    pub const fn of(side: Side) -> &'static Self {
        match side {
            Side::Key => &const { names_of!("key") },
            Side::Value => &const { names_of!("value") },
        }
    }

    /// Those that Transferia calls converter parameters.
    pub(super) fn connection(&self) -> [Setting; 6] {
        [
            self.class,
            self.schemas_enable,
            self.registry_url,
            self.credentials_source,
            self.user_info,
            self.ssl_ca,
        ]
    }

    pub(super) fn all(&self) -> impl Iterator<Item = Setting> + use<> {
        self.connection()
            .into_iter()
            .chain([self.closed_content, self.subject_name_strategy])
    }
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
