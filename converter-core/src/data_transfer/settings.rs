//! The parameters, validated.

use super::names::*;
use super::{
    BinaryMode, ConverterNames, ConverterSettings, DecimalMode, HstoreMode, IntervalMode,
    SourceType, TimePrecision, UnknownTypes, all_settings,
};
use crate::{Error, Params, Result, Settings, Side};

/// All of Transferia's parameters, checked, with a default for each that is not given.
///
/// None is required, so any connector's settings can be read. `Debug` shows no values.
///
/// ```
/// use converter_core::{Params, data_transfer::DataTransferSettings};
///
/// let params = Params::from_iter([("database.server.name", "shop"), ("tasks.max", "1")]);
/// assert_eq!(DataTransferSettings::read(&params)?.topic_prefix(), "shop");
///
/// let error = DataTransferSettings::read(&params.with("save_tx_order", "true")).unwrap_err();
/// assert_eq!(error.help(), Some("set `dt.write.into.one.topic=true`"));
/// # Ok::<(), converter_core::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct DataTransferSettings {
    settings: Settings,
}

impl DataTransferSettings {
    /// Checks Transferia's parameters, and lets all others pass.
    ///
    /// # Errors
    ///
    /// A configuration error with each value that is outside its list, and each parameter that
    /// lacks another which it needs.
    pub fn read(params: &Params) -> Result<Self> {
        let table: Vec<_> = all_settings().collect();
        let this = Self {
            settings: Settings::read_among_others(params, &table)?,
        };
        let converters = [Side::Key, Side::Value].map(|side| this.converter(side).problem());
        let problems = [this.batching_problem(), this.order_problem()];
        Error::all(problems.into_iter().chain(converters).flatten())?;
        Ok(this)
    }

    /// `database.dbname`.
    pub fn database_name(&self) -> &str {
        self.settings.text(&DATABASE_NAME)
    }

    /// `topic.prefix`, or else `database.server.name`.
    pub fn topic_prefix(&self) -> &str {
        self.settings.text(&TOPIC_PREFIX)
    }

    /// `dt.unknown.types.policy`.
    pub fn unknown_types(&self) -> UnknownTypes {
        UnknownTypes::of(self.settings.choice(&UNKNOWN_TYPES_POLICY))
    }

    /// `dt.add.original.type.info`.
    pub fn adds_original_type_info(&self) -> bool {
        self.settings.boolean(&ADD_ORIGINAL_TYPE_INFO)
    }

    /// `dt.source.type`.
    pub fn source_type(&self) -> SourceType {
        SourceType::of(self.settings.choice(&SOURCE_TYPE))
    }

    /// `dt.mysql.timezone`. Whether there is such a zone is checked by the emitter.
    pub fn mysql_time_zone(&self) -> &str {
        self.settings.get(&MYSQL_TIME_ZONE).unwrap_or("UTC")
    }

    /// `dt.batching.max.size`, in bytes; 0 if values are not joined.
    pub fn batching_max_size(&self) -> usize {
        self.settings.size(&BATCHING_MAX_SIZE)
    }

    /// `dt.write.into.one.topic`.
    pub fn writes_into_one_topic(&self) -> bool {
        self.settings.boolean(&WRITE_INTO_ONE_TOPIC)
    }

    /// `save_tx_order`.
    pub fn saves_tx_order(&self) -> bool {
        self.settings.boolean(&SAVE_TX_ORDER)
    }

    /// `time.precision.mode`.
    pub fn time_precision(&self) -> TimePrecision {
        TimePrecision::of(self.settings.choice(&TIME_PRECISION_MODE))
    }

    /// `decimal.handling.mode`.
    pub fn decimal_mode(&self) -> DecimalMode {
        DecimalMode::of(self.settings.choice(&DECIMAL_HANDLING_MODE))
    }

    /// `hstore.handling.mode`.
    pub fn hstore_mode(&self) -> HstoreMode {
        HstoreMode::of(self.settings.choice(&HSTORE_HANDLING_MODE))
    }

    /// `interval.handling.mode`.
    pub fn interval_mode(&self) -> IntervalMode {
        IntervalMode::of(self.settings.choice(&INTERVAL_HANDLING_MODE))
    }

    /// `tombstones.on.delete`.
    pub fn tombstones_on_delete(&self) -> bool {
        self.settings.boolean(&TOMBSTONES_ON_DELETE)
    }

    /// `binary.handling.mode`.
    pub fn binary_mode(&self) -> BinaryMode {
        BinaryMode::of(self.settings.choice(&BINARY_HANDLING_MODE))
    }

    /// `money.fraction.digits`.
    pub fn money_fraction_digits(&self) -> u16 {
        self.settings
            .text(&MONEY_FRACTION_DIGITS)
            .parse()
            .unwrap_or_default()
    }

    /// `unavailable.value.placeholder`, as it was written.
    pub fn unavailable_value_placeholder(&self) -> &str {
        self.settings.text(&UNAVAILABLE_VALUE_PLACEHOLDER)
    }

    /// The parameters of the key's or the value's converter.
    pub fn converter(&self, side: Side) -> ConverterSettings<'_> {
        ConverterSettings {
            settings: &self.settings,
            names: ConverterNames::of(side),
        }
    }

    fn batching_problem(&self) -> Option<Error> {
        let values = self.converter(Side::Value);
        let shared_url = self
            .settings
            .params()
            .get("schema.registry.url")
            .unwrap_or_default();
        let has_registry = !values.registry_urls().is_empty() || !shared_url.trim().is_empty();
        // A batch is split at the zero byte that starts each prefix. Only JSON text never holds
        // one.
        let can_be_split = values.is_class(JSON_SCHEMA_CONVERTER) && has_registry;
        (self.batching_max_size() > 0 && !can_be_split).then(|| {
            let problem = "only JSON behind a registry's prefix can be joined and split again";
            self.settings
                .invalid(&BATCHING_MAX_SIZE, problem)
                .with_help(format!(
                    "set `value.converter={JSON_SCHEMA_CONVERTER}` and `{}`",
                    values.names.registry_url.name()
                ))
        })
    }

    fn order_problem(&self) -> Option<Error> {
        (self.saves_tx_order() && !self.writes_into_one_topic()).then(|| {
            self.settings
                .invalid(
                    &SAVE_TX_ORDER,
                    "there is no order between the topics of several tables",
                )
                .with_help(format!("set `{}=true`", WRITE_INTO_ONE_TOPIC.name()))
        })
    }
}
