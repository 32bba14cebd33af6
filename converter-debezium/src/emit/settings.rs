//! The emitter's settings beyond Transferia's, and all of them once they are read.

use converter_core::data_transfer::{
    self, ConverterNames, DataTransferSettings, INTERVAL_HANDLING_MODE, JSON_CONVERTER,
    JSON_SCHEMA_CONVERTER, SourceType, UnknownTypes,
};
use converter_core::text::NameAdjustment;
use converter_core::text::{Quoted, closest};
use converter_core::{Error, Limits, Loss, Params, Result, Setting, Settings, Side};
use jiff::tz::TimeZone;

use super::codec::Modes;
use super::filters::{self, Filters};
use super::masks::{self, Masks};
use crate::Operation;
use crate::key_columns::{KEY_COLUMNS, KeyColumns};
use crate::placeholder::Placeholder;

const SCHEMA_NAMES: Setting = Setting::choice(
    "schema.name.adjustment.mode",
    NameAdjustment::WORDS,
    "How schemas' names are made fit for Avro.",
)
.with_default("none");
const FIELD_NAMES: Setting = Setting::choice(
    "field.name.adjustment.mode",
    NameAdjustment::WORDS,
    "How columns' names are made fit for Avro.",
)
.with_default("none");
const SKIPPED_OPERATIONS: Setting = Setting::list(
    "skipped.operations",
    "The operations that give no message: any of `c`, `u`, `d` and `t`, or `none`.",
)
.with_default("none")
.with_java_default("t", Loss::UNDECLARED);
const SKIP_WITHOUT_CHANGE: Setting = Setting::boolean(
    "skip.messages.without.change",
    "Leaves out an update whose old and new rows are equal in the published columns.",
)
.with_default("false");
const UNSIGNED_BIGINT: Setting = Setting::choice(
    "bigint.unsigned.handling.mode",
    &["long", "precise"],
    "Whether MySQL's `bigint unsigned` and YDB's `Uint64` are an int64 or a Decimal; from 2^63 an int64 wraps only if `long` is written.",
)
.with_default("long");
const TIME_ADJUSTER: Setting = Setting::boolean(
    "enable.time.adjuster",
    "Reads MySQL's years 1 to 69 as 2001 to 2069, and 70 to 99 as 1970 to 1999.",
)
.with_default("false")
.with_java_default("true", Loss::RANGE);
const CONNECTOR_CLASS: Setting = Setting::text(
    "connector.class",
    "Debezium's PostgreSQL or MySQL connector stands in for an empty `dt.source.type`.",
);

const fn refused(name: &'static str, advice: &'static str) -> Setting {
    Setting::text(name, advice).refused()
}

pub(super) const SETTINGS: &[Setting] = &[
    SCHEMA_NAMES,
    FIELD_NAMES,
    SKIPPED_OPERATIONS,
    SKIP_WITHOUT_CHANGE,
    UNSIGNED_BIGINT,
    TIME_ADJUSTER,
    CONNECTOR_CLASS,
    Loss::SETTING,
    KEY_COLUMNS,
    filters::INCLUDED_DATABASES,
    filters::EXCLUDED_DATABASES,
    filters::INCLUDED_SCHEMAS,
    filters::EXCLUDED_SCHEMAS,
    filters::INCLUDED_TABLES,
    filters::EXCLUDED_TABLES,
    filters::INCLUDED_COLUMNS,
    filters::EXCLUDED_COLUMNS,
    filters::IGNORE_BUILT_IN,
    masks::TRUNCATE,
    masks::MASK,
    refused(
        "column.propagate.source.type",
        "Use `dt.add.original.type.info=true`.",
    )
    .also_named(&["datatype.propagate.source.type"]),
    refused(
        "include.unknown.datatypes",
        "Use `dt.unknown.types.policy=to_string`.",
    )
    .with_default("false"),
    refused(
        "sanitize.field.names",
        "Use `field.name.adjustment.mode=avro`.",
    )
    .with_default("false"),
    refused(
        "topic.delimiter",
        "Rename topics with the `RegexRouter` transform.",
    )
    .with_default("."),
    refused(
        "topic.naming.strategy",
        "Rename topics with the `RegexRouter` transform.",
    )
    .with_default("io.debezium.schema.SchemaTopicNamingStrategy"),
    refused(
        "provide.transaction.metadata",
        "Group changes by `source.txId` or `source.gtid`.",
    )
    .with_default("false"),
    refused("include.query", "A row change does not hold its statement.").with_default("false"),
    refused(
        "converters",
        "Give the emitter each column under the type that it should have.",
    ),
    refused(
        "post.processors",
        "Complete a row before it reaches the emitter.",
    ),
    refused(
        "sourceinfo.struct.maker",
        "Change `source` with a transform.",
    ),
    refused(
        "source.struct.version",
        "Only the `source` of Debezium 3 is written.",
    )
    .with_default("v2"),
];

/// All that the settings say.
#[derive(Debug)]
pub(super) struct Config {
    pub(super) prefix: String,
    pub(super) database: String,
    pub(super) source_type: SourceType,
    pub(super) unknown_types: UnknownTypes,
    pub(super) adds_original_types: bool,
    pub(super) is_one_topic: bool,
    /// Kafka keeps an order only within a partition.
    pub(super) partition: Option<i32>,
    pub(super) has_tombstones: bool,
    pub(super) skipped: Vec<Operation>,
    pub(super) skips_without_change: bool,
    pub(super) schema_names: NameAdjustment,
    pub(super) field_names: NameAdjustment,
    pub(super) modes: Modes,
    pub(super) placeholder: Placeholder,
    pub(super) filters: Filters,
    pub(super) key_columns: KeyColumns,
    pub(super) masks: Masks,
}

impl Config {
    pub(super) fn read(params: &Params) -> Result<Self> {
        warn_of_misspelled_names(params);
        let own = Settings::read_among_others(params, &[SETTINGS, Limits::SETTINGS].concat());
        let (shared, own) = Error::both(DataTransferSettings::read(params), own)?;

        let zone = time_zone(params, &shared);
        let skipped = skipped_operations(&own);
        let placeholder = Placeholder::new(&own);
        let filters = Filters::read(&own);
        let key_columns = KeyColumns::read(&own);
        let masks = Masks::read(&own);
        let failures = [
            zone.as_ref().err(),
            skipped.as_ref().err(),
            placeholder.as_ref().err(),
            filters.as_ref().err(),
            key_columns.as_ref().err(),
            masks.as_ref().err(),
        ];
        Error::all(conflicts(params, &shared).chain(failures.into_iter().flatten().cloned()))?;

        Ok(Self {
            prefix: shared.topic_prefix().to_owned(),
            database: shared.database_name().to_owned(),
            source_type: source_type(params, &own, &shared),
            unknown_types: shared.unknown_types(),
            adds_original_types: shared.adds_original_type_info(),
            is_one_topic: shared.writes_into_one_topic(),
            // One partition keeps the commit order of all tables.
            partition: shared.saves_tx_order().then_some(0),
            has_tombstones: shared.tombstones_on_delete(),
            skipped: skipped?,
            skips_without_change: own.boolean(&SKIP_WITHOUT_CHANGE),
            schema_names: NameAdjustment::of(own.choice(&SCHEMA_NAMES)),
            field_names: NameAdjustment::of(own.choice(&FIELD_NAMES)),
            modes: modes(&own, &shared, zone?),
            placeholder: placeholder?,
            filters: filters?,
            key_columns: key_columns?,
            masks: masks?,
        })
    }

    pub(super) fn publishes(&self, schema: &str, name: &str) -> Result<bool> {
        self.filters
            .admit_table(schema, name, self.source_type, &self.database)
    }
}

/// Warns of misspelled `dt.*` settings and lists. Other components' settings pass, but a misspelled
/// list would publish what was meant to stay out.
fn warn_of_misspelled_names(params: &Params) {
    let table = [SETTINGS, data_transfer::SETTINGS].concat();
    let is_unknown = |name: &&str| !table.iter().any(|setting| setting.matches(name));
    for name in params.iter().map(|(name, _)| name).filter(is_unknown) {
        let meant = closest(name, table.iter().map(Setting::name));
        if name.starts_with("dt.") || meant.is_some_and(|meant| meant.ends_with(".list")) {
            let hint = meant.map(|meant| format!("; did you mean {}?", Quoted(meant)));
            let problem = format!("it has no effect{}", hint.unwrap_or_default());
            tracing::warn!("{}", params.invalid(name, problem));
        }
    }
}

fn modes(own: &Settings, shared: &DataTransferSettings, mysql_zone: TimeZone) -> Modes {
    let allowed = own.allowed_loss();
    Modes {
        time: shared.time_precision(),
        decimal: shared.decimal_mode(),
        hstore: shared.hstore_mode(),
        interval: shared.interval_mode(),
        binary: shared.binary_mode(),
        money_scale: shared.money_fraction_digits().into(),
        is_unsigned_precise: own.choice(&UNSIGNED_BIGINT) == "precise",
        // Writing the lossy mode out, though it is the default, accepts its loss.
        wraps_unsigned: own.is_set(&UNSIGNED_BIGINT) || allowed.contains(Loss::RANGE),
        counts_months: own.is_set(&INTERVAL_HANDLING_MODE) || allowed.contains(Loss::GUESS),
        adjusts_years: own.boolean(&TIME_ADJUSTER),
        mysql_zone,
        limits: Limits::from_settings(own),
        allowed,
    }
}

/// The errors that only an emitter finds in Transferia's parameters.
fn conflicts(params: &Params, shared: &DataTransferSettings) -> impl Iterator<Item = Error> {
    let no_prefix = shared.topic_prefix().is_empty().then(|| {
        let prefix = data_transfer::TOPIC_PREFIX;
        params
            .invalid(prefix.name(), "it must be set")
            .with_help(prefix.doc())
    });
    let unused_registry = [Side::Key, Side::Value].map(|side| {
        let converter = shared.converter(side);
        // Transferia ignores the class, and takes a registry's URL to mean JSON Schema. Following
        // the class here would change the format in silence.
        (converter.is_class(JSON_CONVERTER) && !converter.registry_urls().is_empty()).then(|| {
            let name = ConverterNames::of(side).registry_url.name();
            params
                .invalid(name, "`JsonConverter` uses no registry")
                .with_help(format!(
                    "for what Transferia writes, set `{side}.converter={JSON_SCHEMA_CONVERTER}`"
                ))
        })
    });
    no_prefix
        .into_iter()
        .chain(unused_registry.into_iter().flatten())
}

fn time_zone(params: &Params, shared: &DataTransferSettings) -> Result<TimeZone> {
    match shared.mysql_time_zone() {
        // The default needs no database of zones.
        "UTC" => Ok(TimeZone::UTC),
        name => TimeZone::get(name)
            .ok()
            .filter(|zone| !zone.is_unknown())
            .ok_or_else(|| {
                let problem = format!(
                    "expected a zone such as `Europe/Moscow`, found {}",
                    Quoted(name)
                );
                params.invalid(data_transfer::MYSQL_TIME_ZONE.name(), problem)
            }),
    }
}

fn skipped_operations(own: &Settings) -> Result<Vec<Operation>> {
    let operation = |code: &str| match Operation::from_code(&code.to_ascii_lowercase()) {
        Ok(Operation::Read) | Err(_) => {
            let problem = format!(
                "expected `c`, `u`, `d`, `t` or `none`, found {}",
                Quoted(code)
            );
            Err(own.invalid(&SKIPPED_OPERATIONS, problem))
        }
        skipped => skipped,
    };
    let codes = own.list(&SKIPPED_OPERATIONS).into_iter();
    codes
        .filter(|code| !code.eq_ignore_ascii_case("none"))
        .map(operation)
        .collect()
}

fn source_type(params: &Params, own: &Settings, shared: &DataTransferSettings) -> SourceType {
    let is_given = params
        .get(data_transfer::SOURCE_TYPE.name())
        .is_some_and(|text| !text.trim().is_empty());
    match own.text(&CONNECTOR_CLASS).rsplit('.').next() {
        Some("PostgresConnector") if !is_given => SourceType::Postgres,
        Some("MySqlConnector") if !is_given => SourceType::MySql,
        _ => shared.source_type(),
    }
}
