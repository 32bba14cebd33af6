//! Transferia's parameter model.

use converter_core::data_transfer::{
    self, BinaryMode, DataTransferSettings, DecimalMode, HstoreMode, IntervalMode, SourceType,
    TimePrecision, UnknownTypes,
};
use converter_core::{Error, ErrorKind, Params, Side};

fn read(pairs: &[(&str, &str)]) -> Result<DataTransferSettings, Error> {
    DataTransferSettings::read(&pairs.iter().copied().collect())
}

#[test]
fn enriching_adds_the_32_defaults_under_what_is_given() {
    let defaults = data_transfer::with_defaults(&Params::new());
    assert_eq!(defaults.iter().len(), 32);
    assert_eq!(defaults.get("dt.source.type"), Some(""));
    assert_eq!(defaults.get("hstore.handling.mode"), Some("json"));
    assert_eq!(
        defaults.get("key.converter"),
        Some(data_transfer::JSON_CONVERTER)
    );
    assert_eq!(defaults.get("database.server.name"), None);

    let given = Params::from_iter([("dt.mysql.timezone", ""), ("mine", "1")]);
    let enriched = data_transfer::with_defaults(&given);
    assert_eq!(enriched.iter().len(), 33);
    assert_eq!(enriched.get("dt.mysql.timezone"), Some(""));
    assert_eq!(enriched.get("mine"), Some("1"));
}

#[test]
fn the_defaults_read_the_same_written_out_or_not() {
    for params in [Params::new(), data_transfer::with_defaults(&Params::new())] {
        let settings = DataTransferSettings::read(&params).unwrap();
        assert_eq!(
            (settings.database_name(), settings.topic_prefix()),
            ("", "")
        );
        assert_eq!(settings.unknown_types(), UnknownTypes::Fail);
        assert_eq!(settings.source_type(), SourceType::Common);
        assert_eq!(settings.mysql_time_zone(), "UTC");
        assert_eq!(
            (
                settings.batching_max_size(),
                settings.money_fraction_digits()
            ),
            (0, 2)
        );
        assert_eq!(settings.time_precision(), TimePrecision::Adaptive);
        assert_eq!(settings.decimal_mode(), DecimalMode::Precise);
        assert_eq!(
            settings.unavailable_value_placeholder(),
            "__debezium_unavailable_value"
        );
        assert!(settings.tombstones_on_delete() && !settings.adds_original_type_info());
        let key = settings.converter(Side::Key);
        assert!(key.schemas_enabled() && !key.closed_content() && key.registry_urls().is_empty());
        assert_eq!(
            key.subject_name_strategy(),
            data_transfer::TOPIC_NAME_STRATEGY
        );
    }
}

#[test]
fn each_general_parameter_has_its_accessor() {
    let settings = read(&[
        ("database.dbname", "depot"),
        ("topic.prefix", "new"),
        ("database.server.name", "old"),
        ("dt.unknown.types.policy", "to_string"),
        ("dt.add.original.type.info", "TRUE"),
        ("dt.source.type", "mysql"),
        ("dt.mysql.timezone", "Europe/Moscow"),
        ("dt.write.into.one.topic", "true"),
        ("save_tx_order", "true"),
        ("time.precision.mode", "isostring"),
        ("decimal.handling.mode", "Double"),
        ("hstore.handling.mode", "map"),
        ("interval.handling.mode", "string"),
        ("tombstones.on.delete", "false"),
        ("binary.handling.mode", "base64-url-safe"),
        ("money.fraction.digits", "4"),
        ("unavailable.value.placeholder", "?"),
    ])
    .unwrap();
    assert_eq!(
        (settings.database_name(), settings.topic_prefix()),
        ("depot", "new")
    );
    assert_eq!(settings.unknown_types(), UnknownTypes::ToString);
    assert_eq!(settings.source_type(), SourceType::MySql);
    assert_eq!(settings.mysql_time_zone(), "Europe/Moscow");
    assert_eq!(settings.time_precision(), TimePrecision::IsoString);
    assert_eq!(settings.decimal_mode(), DecimalMode::Double);
    assert_eq!(settings.hstore_mode(), HstoreMode::Map);
    assert_eq!(settings.interval_mode(), IntervalMode::String);
    assert_eq!(settings.binary_mode(), BinaryMode::Base64UrlSafe);
    assert_eq!(settings.money_fraction_digits(), 4);
    assert_eq!(settings.unavailable_value_placeholder(), "?");
    assert!(settings.adds_original_type_info() && !settings.tombstones_on_delete());
    assert!(settings.writes_into_one_topic() && settings.saves_tx_order());
}

#[test]
fn the_old_prefix_survives_enriching() {
    let params = data_transfer::with_defaults(&Params::new().with("database.server.name", "old"));
    assert_eq!(
        DataTransferSettings::read(&params).unwrap().topic_prefix(),
        "old"
    );
}

#[test]
fn the_key_inherits_nothing_from_the_value() {
    let settings = read(&[
        ("dt.batching.max.size", "1048576"),
        ("value.converter", "JsonSchemaConverter"),
        ("value.converter.schemas.enable", "False"),
        ("value.converter.schema.registry.url", "http://a, http://b"),
        (
            "value.converter.basic.auth.credentials.source",
            data_transfer::USER_INFO,
        ),
        ("value.converter.basic.auth.user.info", "bob:a:b"),
        ("value.converter.ssl.ca", "PEM"),
        (
            "value.converter.dt.json.generate.closed.content.schema",
            "true",
        ),
        (
            "value.converter.value.subject.name.strategy",
            data_transfer::RECORD_NAME_STRATEGY,
        ),
    ])
    .unwrap();
    assert_eq!(settings.batching_max_size(), 1_048_576);
    let value = settings.converter(Side::Value);
    assert!(value.is_class(data_transfer::JSON_SCHEMA_CONVERTER));
    assert!(!value.schemas_enabled() && value.closed_content());
    assert_eq!(value.registry_urls(), ["http://a", "http://b"]);
    assert_eq!(value.credentials_source(), Some("USER_INFO"));
    assert_eq!(
        (value.user_info(), value.ssl_ca()),
        (Some(("bob", "a:b")), Some("PEM"))
    );
    assert_eq!(
        value.subject_name_strategy(),
        data_transfer::RECORD_NAME_STRATEGY
    );

    let key = settings.converter(Side::Key);
    assert_eq!(key.class(), data_transfer::JSON_CONVERTER);
    assert_eq!(
        (key.user_info(), key.ssl_ca(), key.registry_urls()),
        (None, None, vec![])
    );
}

#[test]
fn a_bad_value_is_an_error_that_names_its_setting() {
    for (name, value, expected) in [
        (
            "dt.unknown.types.policy",
            "ignore",
            "`fail`, `skip`, `to_string`",
        ),
        ("dt.source.type", "oracle", "`pg`"),
        ("dt.batching.max.size", "1MB", "a whole number"),
        ("dt.batching.max.size", "-1", "at least 0"),
        ("dt.batching.max.size", "100", "JsonSchemaConverter"),
        ("save_tx_order", "true", "dt.write.into.one.topic"),
        ("key.converter.schemas.enable", "no", "`true` or `false`"),
        ("key.converter.basic.auth.user.info", "hunter2", "no colon"),
    ] {
        let error = read(&[(name, value)]).unwrap_err();
        assert_eq!(
            (error.kind(), error.setting()),
            (ErrorKind::Config, Some(name))
        );
        assert!(error.to_string().contains(expected), "{error}");
        assert!(!error.to_string().contains("hunter2"));
    }
}

#[test]
fn twelve_names_are_converter_parameters() {
    let all = data_transfer::with_defaults(&Params::new());
    let count = all
        .iter()
        .filter(|(name, _)| data_transfer::is_converter_param(name))
        .count();
    assert_eq!(count, 12);
    assert!(data_transfer::is_converter_param("value.converter.ssl.ca"));
    assert!(!data_transfer::is_converter_param(
        "key.converter.key.subject.name.strategy"
    ));
    assert!(!data_transfer::is_converter_param("key.converter.ssl"));
}

#[test]
fn credentials_are_never_shown() {
    let params = Params::from_iter([
        ("topic.prefix", "shop"),
        ("key.converter.basic.auth.user.info", "bob:hunter2"),
        (
            "value.converter.schema.registry.url",
            "http://bob:hunter2@registry",
        ),
    ]);
    let expected = Params::from_iter([
        ("topic.prefix", "shop"),
        ("key.converter.basic.auth.user.info", "***SENSITIVE***"),
        (
            "value.converter.schema.registry.url",
            "http://***SENSITIVE***@registry",
        ),
    ]);
    assert_eq!(data_transfer::redacted(&params), expected);

    let settings = DataTransferSettings::read(&params).unwrap();
    assert!(!format!("{settings:?} {:?}", settings.converter(Side::Key)).contains("hunter2"));
}
