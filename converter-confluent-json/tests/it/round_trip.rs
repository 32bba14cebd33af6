//! Any Connect data comes back from both JSON converters. With the feature `validation`, every
//! payload is also validated against the schema that was registered for it.

use converter_core::{Data, Decimal, Map, Params, SchemaBuilder, SyncConverter, Value};
use converter_json::JsonConverter;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::Topic;

/// A schema, and a source of its values.
type Typed = (SchemaBuilder, BoxedStrategy<Value>);

fn typed<T: Into<Value> + 'static>(
    schema: SchemaBuilder,
    values: impl Strategy<Value = T> + 'static,
) -> Typed {
    (schema, values.prop_map(Into::into).boxed())
}

fn text() -> impl Strategy<Value = String> {
    vec(any::<char>(), 0..12).prop_map(String::from_iter)
}

fn scalar() -> impl Strategy<Value = Typed> {
    use prop::num::{f32, f64};
    prop::sample::select(vec![
        typed(SchemaBuilder::boolean(), any::<bool>()),
        typed(SchemaBuilder::int8(), any::<i8>()),
        typed(SchemaBuilder::int16(), any::<i16>()),
        typed(SchemaBuilder::int32(), any::<i32>()),
        typed(SchemaBuilder::int64(), any::<i64>()),
        typed(SchemaBuilder::float32(), f32::NORMAL | f32::NEGATIVE),
        typed(SchemaBuilder::float64(), f64::NORMAL | f64::POSITIVE),
        typed(SchemaBuilder::string(), text()),
        typed(SchemaBuilder::bytes(), vec(any::<u8>(), 0..40)),
        typed(
            SchemaBuilder::decimal(3),
            any::<i64>().prop_map(|it| Decimal::new(it.into(), 3)),
        ),
        typed(SchemaBuilder::date(), any::<i32>().prop_map(Value::Date)),
        typed(
            SchemaBuilder::time(),
            (0..=86_400_000).prop_map(Value::Time),
        ),
        typed(
            SchemaBuilder::timestamp(),
            any::<i64>().prop_map(Value::Timestamp),
        ),
    ])
}

fn maybe_optional(typed: impl Strategy<Value = Typed>) -> impl Strategy<Value = Typed> {
    (typed, any::<bool>()).prop_map(|((schema, values), is_optional)| match is_optional {
        true => (
            schema.optional(),
            prop_oneof![Just(Value::Null), values].boxed(),
        ),
        false => (schema, values),
    })
}

fn structure(fields: Vec<(String, Typed)>) -> Typed {
    let mut values = Vec::new();
    let schema = fields
        .into_iter()
        .fold(SchemaBuilder::structure(), |schema, (name, field)| {
            values.push(field.1);
            schema.field(format!("{}:{name}", values.len()), field.0)
        });
    typed(schema.version(1), values.prop_map(Value::Struct))
}

fn with_default() -> impl Strategy<Value = Typed> {
    (scalar(), any::<bool>()).prop_flat_map(|((schema, values), is_optional)| {
        let schema = schema.optional_if(is_optional).doc("\"Quoted\" 🚢");
        values
            .clone()
            .prop_map(move |default| (schema.clone().default_value(default), values.clone()))
    })
}

fn enumeration() -> Typed {
    let marker = "io.confluent.connect.json.Enum";
    let schema = ["a", "b"].iter().fold(
        SchemaBuilder::string().parameter(marker, ""),
        |schema, &symbol| schema.parameter(format!("{marker}.{symbol}"), symbol),
    );
    typed(schema, prop::sample::select(&["a", "b"][..]))
}

/// A string, an integer or a list, so that no two branches overlap.
fn union((items, values): Typed) -> Typed {
    let name = "io.confluent.connect.json.OneOf";
    let branches = [
        SchemaBuilder::string(),
        SchemaBuilder::int16(),
        SchemaBuilder::array(items),
    ];
    let schema = (0..).zip(branches).fold(
        SchemaBuilder::structure().name(name),
        |union, (at, branch)| union.field(format!("{name}.field.{at}"), branch.optional()),
    );
    let members =
        (0..3_usize, text(), any::<i16>(), vec(values, 0..3)).prop_map(|(set, text, n, items)| {
            let members = (0..).zip([text.into(), n.into(), Value::Array(items)]);
            Value::Struct(
                members
                    .map(|(at, member)| if at == set { member } else { Value::Null })
                    .collect(),
            )
        });
    typed(schema, members)
}

fn data() -> impl Strategy<Value = Data> {
    let leaf = prop_oneof![4 => maybe_optional(scalar()), 1 => maybe_optional(Just(enumeration())), 2 => with_default()];
    let any_type = leaf.prop_recursive(3, 16, 4, |inner| {
        let string = || typed(SchemaBuilder::string(), text());
        let keys = prop_oneof![Just(string()), maybe_optional(scalar())];
        maybe_optional(prop_oneof![
            vec((text(), inner.clone()), 0..5).prop_map(structure),
            inner.clone().prop_map(|(schema, items)| {
                typed(
                    SchemaBuilder::array(schema),
                    vec(items, 0..3).prop_map(Value::Array),
                )
            }),
            inner.clone().prop_map(union),
            (keys, inner).prop_map(|(keys, values)| {
                let entries = vec((keys.1, values.1), 0..3).prop_map(Map::from);
                typed(SchemaBuilder::map(keys.0, values.0), entries)
            }),
        ])
    });
    any_type.prop_flat_map(|(schema, values)| {
        let schema = schema.version(1).build().unwrap();
        values.prop_map(move |value| Data::new(&schema, value).unwrap())
    })
}

fn switch() -> impl Strategy<Value = &'static str> {
    prop::sample::select(&["true", "false"][..])
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn data_comes_back_from_a_registry(
        data in data(),
        format in prop::sample::select(&["BASE64", "NUMERIC"][..]),
        is_open in switch(),
        indents in switch(),
    ) {
        let topic = Topic::new(&[
            ("decimal.format", format),
            ("object.additional.properties", is_open),
            ("json.indent.output", indents),
            ("json.fail.invalid.schema", if cfg!(feature = "validation") { "true" } else { "false" }),
        ]);
        prop_assert_eq!(topic.decode(&topic.encode(&data).unwrap()).unwrap(), data);
    }

    #[test]
    fn data_comes_back_from_an_envelope(data in data()) {
        let (converter, mut bytes) = (JsonConverter::new(&Params::new()).unwrap(), Vec::new());
        match converter.encode_sync(&data, &mut bytes) {
            Ok(_) => prop_assert_eq!(converter.decode_sync(Some(&bytes)).unwrap(), data),
            Err(error) => prop_assert_eq!(error.message(), "a map's key is null, which no member can be named"),
        }
    }
}
