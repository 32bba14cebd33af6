//! The typed settings write what the converters' tables take.

use kconv::avro::{AvroConfig, AvroConverter};
use kconv::json::{DecimalFormat, JsonConfig};
use kconv::json_schema::{JsonSchemaConfig, JsonSchemaConverter};
use kconv::protobuf::{ProtobufConfig, ProtobufConverter};
use kconv::registry::NameStrategy;
use kconv::{
    Blocking, Data, EncodeContext, Loss, Params, RegistryConfig, SchemaBuilder, Setting, Settings,
    Side, Support, TimeUnit,
};

/// Asserts `count` settings, of which each is in the table, passes its check, and is not its
/// default. So no two methods write one setting, and none writes its argument the wrong way round.
#[track_caller]
fn assert_changes(params: &Params, table: &[Setting], count: usize) {
    assert_eq!(params.iter().len(), count, "{params:?}");
    for (name, value) in params.iter() {
        let setting = *table.iter().find(|it| it.name() == name).unwrap();
        assert_eq!(setting.support(), Support::Implemented, "{name}");
        assert_ne!(setting.default_value(), Some(value), "{name}");
        Settings::read_among_others(params, &[setting]).unwrap();
    }
}

#[test]
fn each_method_changes_its_own_settings() {
    let shared = AvroConfig::new()
        .auto_register(false)
        .use_schema_id(7)
        .use_latest_version(true)
        .compatibility_strict(false)
        .normalize_schemas(true)
        .subject_name_strategy(NameStrategy::TopicRecord)
        .allow_loss(Loss::NULL | Loss::RANGE);
    assert_changes(&shared, &AvroConverter::settings(), 9);

    let avro = AvroConfig::new()
        .connect_meta_data(false)
        .enhanced_schema_support(true)
        .generalized_sum_type_support(true)
        .scrub_invalid_names(true)
        .allow_optional_map_keys(true);
    assert_changes(&avro, &AvroConverter::settings(), 5);

    for unit in [TimeUnit::Microseconds, TimeUnit::Nanoseconds] {
        let protobuf = ProtobufConfig::new()
            .enhanced_schema_support(true)
            .generalized_sum_type_support(true)
            .scrub_invalid_names(true)
            .wrapper_for_nullables(true)
            .int_for_enums(true)
            .flatten_unions(true)
            .time_precision(unit)
            .uint64_as_decimal(true);
        assert_changes(&protobuf, &ProtobufConverter::settings(), 8);
    }

    let json_schema = JsonSchemaConfig::new()
        .decimal_format(DecimalFormat::Numeric)
        .additional_properties(false)
        .generalized_sum_type_support(true)
        .fail_invalid_schema(true);
    assert_changes(&json_schema, &JsonSchemaConverter::settings(), 4);

    let json = JsonConfig::new()
        .schemas_enable(false)
        .decimal_format(DecimalFormat::Numeric)
        .allow_loss(Loss::ALL);
    assert_changes(&json, kconv::json::plugins()[0].settings(), 3);
}

#[test]
fn each_name_strategy_gives_its_subject() {
    let schema = SchemaBuilder::structure().name("shop.Order");
    let order = Data::builder(&schema.build().unwrap()).build().unwrap();
    for (strategy, subject) in [
        (NameStrategy::Associated, "orders-key"),
        (NameStrategy::Topic, "orders-key"),
        (NameStrategy::Record, "shop.Order"),
        (NameStrategy::TopicRecord, "orders-shop.Order"),
    ] {
        let url = format!("mock://config-{strategy:?}");
        let registry = RegistryConfig::new(url).connect().unwrap();
        let config = AvroConfig::new().subject_name_strategy(strategy);
        let converter = AvroConverter::with_registry(Side::Key, &config, registry.clone());
        let (mut headers, mut bytes) = (Vec::new(), Vec::new());
        let mut cx = EncodeContext::new("orders", &mut headers);
        let converter = Blocking::new(converter.unwrap());
        let _ = converter.encode(&mut cx, &order, &mut bytes).unwrap();
        assert_eq!(pollster::block_on(registry.subjects()).unwrap(), [subject]);
    }
}
