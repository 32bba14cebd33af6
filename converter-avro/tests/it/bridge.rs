//! Conversions to and from `apache-avro`'s types.

use apache_avro::types::Value as Avro;
use converter_avro::apache_avro_0_23::Bridge;
use converter_core::{Params, SchemaBuilder};

use crate::generate::{Generator, SETTINGS, expected};
use crate::support::{Topic, assert_refused, cases, params, record, row};

fn from_fields(fields: &str) -> Bridge {
    let schema = apache_avro::Schema::parse_str(&record(fields)).unwrap();
    Bridge::from_avro(&schema, &Params::new()).unwrap()
}

#[test]
fn random_values_cross_in_both_directions() {
    for seed in cases(100) {
        let (schema, all) = Generator::new(seed).sample(3);
        let ours = Bridge::from_connect(Some(&schema), &params(SETTINGS)).unwrap();
        let theirs = Bridge::from_avro(ours.avro_schema(), &Params::new()).unwrap();
        for data in all {
            let value = ours.to_avro(&data).unwrap();
            assert_eq!(
                value,
                expected(schema.as_ref(), data.value()),
                "seed {seed}"
            );
            assert_eq!(
                ours.to_connect(&value).unwrap().value(),
                data.value(),
                "seed {seed}"
            );
            assert_eq!(
                theirs.to_avro(&theirs.to_connect(&value).unwrap()).unwrap(),
                value,
                "seed {seed}"
            );
        }
    }
}

#[test]
fn what_a_converter_reads_crosses_the_bridge_of_its_avro_schema() {
    for seed in cases(100) {
        let (schema, all) = Generator::new(seed).sample(3);
        let ours = Bridge::from_connect(Some(&schema), &params(SETTINGS)).unwrap();
        let theirs = Bridge::from_avro(ours.avro_schema(), &Params::new()).unwrap();
        let topic = Topic::new(&[]);
        for data in all.iter().filter(|data| !data.is_null()) {
            let (value, message) = (
                ours.to_avro(data).unwrap(),
                topic.write(data, SETTINGS).unwrap(),
            );
            for (bridge, settings) in [(&ours, SETTINGS), (&theirs, SETTINGS), (&theirs, "")] {
                let read = topic.read(&message, settings).unwrap();
                let crossed = bridge.to_avro(&read).map_err(|error| error.to_string());
                assert_eq!(crossed.as_ref(), Ok(&value), "seed {seed}");
            }
        }
    }
}

#[test]
fn a_field_without_a_place_is_refused() {
    let data = row([("b", SchemaBuilder::int32(), 1.into())]);
    let bridge = from_fields("{'name':'a','type':'int','default':0}");
    assert_refused(bridge.to_avro(&data), "`b`");
}

#[test]
fn types_that_connect_lacks_find_their_way_back() {
    let bridge = from_fields(concat!(
        "{'name':'at','type':{'type':'long','logicalType':'timestamp-micros'}},",
        "{'name':'id','type':{'type':'string','logicalType':'uuid'}},",
        "{'name':'key','type':{'type':'fixed','name':'K','size':16,'logicalType':'uuid'}},",
        "{'name':'span','type':{'type':'fixed','name':'S','size':12,'logicalType':'duration'}},",
        "{'name':'big','type':{'type':'bytes','logicalType':'big-decimal'}},",
        "{'name':'none','type':'null'},",
        "{'name':'sum','type':{'type':'fixed','name':'F','size':2,'logicalType':'decimal','precision':4}}",
    ));
    let value = Avro::Record(vec![
        ("at".into(), Avro::TimestampMicros(5)),
        ("id".into(), Avro::Uuid(apache_avro::Uuid::max())),
        ("key".into(), Avro::Uuid(apache_avro::Uuid::from_u128(7))),
        ("span".into(), Avro::Duration([7; 12].into())),
        ("big".into(), Avro::BigDecimal("-1.50".parse().unwrap())),
        ("none".into(), Avro::Null),
        (
            "sum".into(),
            Avro::Decimal(apache_avro::Decimal::new([0, 9]).unwrap()),
        ),
    ]);
    let data = bridge.to_connect(&value).unwrap();
    assert_eq!(
        data.field("id").unwrap().as_str().unwrap(),
        "ffffffff-ffff-ffff-ffff-ffffffffffff"
    );
    assert_eq!(data.field("at").unwrap().as_epoch_nanos().unwrap(), 5_000);
    assert_eq!(
        data.field("big").unwrap().as_decimal().unwrap().to_string(),
        "-1.50"
    );
    assert_eq!(bridge.to_avro(&data).unwrap(), value);
}

#[test]
fn its_schema_loses_the_properties_of_primitives() {
    let bridge =
        from_fields("{'name':'a','type':{'type':'int','connect.type':'int16','connect.name':'N'}}");
    let field = bridge
        .connect_schema()
        .unwrap()
        .field("a")
        .unwrap()
        .schema();
    assert_eq!(field.to_schema(), SchemaBuilder::int32().build().unwrap());
}

#[test]
fn what_it_refuses_is_an_error_without_the_contents() {
    let schema = SchemaBuilder::structure()
        .name("my-shop.Order")
        .build()
        .unwrap();
    assert_refused(
        Bridge::from_connect(Some(&schema), &Params::new()),
        "refuses the schema",
    );
    let error = from_fields("")
        .to_connect(&Avro::String("secret".into()))
        .unwrap_err();
    assert!(
        error.to_string().contains("refuses the value") && !error.to_string().contains("secret")
    );
}
