//! The parameters of Transferia's Debezium serializer: their names, values and defaults.
//!
//! Each parameter is a [`Setting`] constant, and each closed list of values an enum.
//! [`DataTransferSettings`] validates a map once and has a typed accessor for every parameter.
//!
//! ```
//! use converter_core::data_transfer::{self, DataTransferSettings, DecimalMode};
//! use converter_core::{Params, Side};
//!
//! let params = Params::new()
//!     .with(data_transfer::TOPIC_PREFIX.name(), "shop")
//!     .with(data_transfer::DECIMAL_HANDLING_MODE.name(), DecimalMode::String.as_str());
//!
//! let settings = DataTransferSettings::read(&params)?;
//! assert_eq!(settings.decimal_mode(), DecimalMode::String);
//! assert_eq!(settings.converter(Side::Value).class(), data_transfer::JSON_CONVERTER);
//! assert_eq!(data_transfer::with_defaults(&params).get("tombstones.on.delete"), Some("true"));
//! # Ok::<(), converter_core::Error>(())
//! ```

mod converter;
mod modes;
mod names;
mod settings;

pub use converter::ConverterSettings;
pub use modes::{
    BinaryMode, DecimalMode, HstoreMode, IntervalMode, SourceType, TimePrecision, UnknownTypes,
};
pub use names::*;
pub use settings::DataTransferSettings;

use crate::converter_names::SIDES;
pub use crate::converter_names::{ConverterNames, JSON_CONVERTER, TOPIC_NAME_STRATEGY};
use crate::text::{HIDDEN, hide_url_passwords};
use crate::{Params, Setting};

/// The schema parameter, and the JSON member, that holds a column's type in its database.
pub const ORIGINAL_TYPE_INFO: &str = "__dt_original_type_info";

/// A new map of Transferia's 32 parameters at their defaults, overlaid with all of `params`.
///
/// An entry that is given as empty stays empty, and unknown names pass through.
pub fn with_defaults(params: &Params) -> Params {
    // In Transferia this is an option of the destination, and no entry of the map.
    let in_the_map = all_settings().filter(|setting| *setting != SAVE_TX_ORDER);
    let defaults =
        in_the_map.map(|setting| (setting.name(), setting.default_value().unwrap_or_default()));
    params.over(&defaults.collect())
}

/// Whether `name` chooses a converter, its envelope, or the way to its registry.
///
/// As in Transferia, the closed-content and subject-strategy parameters do not count.
pub fn is_converter_param(name: &str) -> bool {
    SIDES
        .iter()
        .flat_map(|side| side.connection())
        .any(|setting| setting.name() == name)
}

/// Whether `name` is one of the parameters here whose value must never be shown.
pub fn is_sensitive(name: &str) -> bool {
    SIDES.iter().any(|side| side.user_info.name() == name)
}

/// A copy with `***SENSITIVE***` in the place of each [sensitive](is_sensitive) value and of the
/// credentials in any URL. A value that a provider filled in shows its placeholder.
///
/// Other components' secrets, such as `database.password`, are not known here and stay.
pub fn redacted(params: &Params) -> Params {
    let shown = |name| match params.unexpanded(name).unwrap_or_default() {
        value if is_sensitive(name) && !value.is_empty() => HIDDEN.to_owned(),
        value => hide_url_passwords(value),
    };
    params.iter().map(|(name, _)| (name, shown(name))).collect()
}

fn all_settings() -> impl Iterator<Item = Setting> {
    SETTINGS
        .iter()
        .copied()
        .chain(SIDES.iter().flat_map(|side| side.all()))
}
