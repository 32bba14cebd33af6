//! The parameters that Transferia gives the key's and the value's converter.
//!
//! They are public in `data_transfer`. They lie here because `settings`, which that module builds
//! on, must know their defaults.

use crate::{Setting, Side};

/// The class of Kafka's JSON converter, which is the default.
pub const JSON_CONVERTER: &str = "org.apache.kafka.connect.json.JsonConverter";
/// The strategy that names a subject after the topic and the side, which is the default.
pub const TOPIC_NAME_STRATEGY: &str = "io.confluent.kafka.serializers.subject.TopicNameStrategy";

pub(crate) const SIDES: [&ConverterNames; 2] = [
    ConverterNames::of(Side::Key),
    ConverterNames::of(Side::Value),
];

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
    pub(crate) fn connection(&self) -> [Setting; 6] {
        [
            self.class,
            self.schemas_enable,
            self.registry_url,
            self.credentials_source,
            self.user_info,
            self.ssl_ca,
        ]
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = Setting> + use<> {
        self.connection()
            .into_iter()
            .chain([self.closed_content, self.subject_name_strategy])
    }
}

/// Whether enriching with the defaults may have put this under a converter that has no use for it.
pub(crate) fn is_converter_default(name: &str, value: &str) -> bool {
    let is_at_default = |setting: Setting| {
        setting
            .name()
            .split_once(".converter.")
            .is_some_and(|(_, own)| own == name)
            && setting.default_value() == Some(value)
    };
    value.is_empty() || SIDES.iter().flat_map(|side| side.all()).any(is_at_default)
}
