use std::sync::Arc;

use converter_core::java_text::{Notation, to_string};
use converter_core::{
    Data, Error, Header, Map, Params, Plugin, Record, Result, SchemaBuilder, Transform, Value,
};

pub(crate) type Pairs<'a> = &'a [(&'a str, &'a str)];

pub(crate) fn plugin(name: &str) -> Plugin {
    let is_named = |plugin: &Plugin| plugin.class().rsplit('.').next() == Some(name);
    converter_transforms::plugins()
        .into_iter()
        .find(is_named)
        .unwrap()
}

pub(crate) fn try_build(name: &str, settings: Pairs<'_>) -> Result<Arc<dyn Transform>> {
    plugin(name).build_transform(&Params::from_iter(settings.iter().copied()))
}

pub(crate) fn build(name: &str, settings: Pairs<'_>) -> Arc<dyn Transform> {
    try_build(name, settings).unwrap()
}

pub(crate) fn apply(name: &str, settings: Pairs<'_>, record: Record) -> Record {
    build(name, settings).apply(record).unwrap().unwrap()
}

/// What a transform makes of a value.
pub(crate) fn value(name: &str, settings: Pairs<'_>, value: Data) -> Data {
    apply(name, settings, record(value)).value
}

pub(crate) fn failure(name: &str, settings: Pairs<'_>, value: Data) -> Error {
    build(name, settings).apply(record(value)).unwrap_err()
}

/// The kind of loss that an error offers to allow.
#[track_caller]
pub(crate) fn refusal<T: std::fmt::Debug>(result: Result<T>) -> String {
    let error = result.unwrap_err();
    let offer = error
        .help()
        .and_then(|help| help.split_once("`allow.loss="));
    offer
        .unwrap_or_else(|| panic!("{error}"))
        .1
        .split('`')
        .next()
        .unwrap()
        .to_owned()
}

pub(crate) fn record(value: Data) -> Record {
    Record::new("pg.public.people").with_value(value)
}

pub(crate) fn with_header(mut record: Record, name: &str, value: Data) -> Record {
    record.headers.push(Header::new(name, value));
    record
}

/// A value with its fields' names, in a notation like JSON, but with no quotes.
pub(crate) fn text(data: &Data) -> String {
    to_string(data.as_ref(), Notation::Header, converter_core::Loss::NONE)
        .unwrap()
        .replace('"', "")
}

pub(crate) fn headers(record: &Record) -> String {
    let all = record
        .headers
        .iter()
        .map(|header| format!("{}={}", header.name, text(&header.value)));
    all.collect::<Vec<_>>().join(" ")
}

pub(crate) fn data(schema: SchemaBuilder, value: impl Into<Value>) -> Data {
    Data::new(&schema.build().unwrap(), value).unwrap()
}

pub(crate) fn string(text: &str) -> Data {
    data(SchemaBuilder::string(), text)
}

pub(crate) fn structure<const N: usize>(fields: [(&str, Data); N]) -> Data {
    let schema = fields
        .iter()
        .fold(SchemaBuilder::structure(), |schema, (name, field)| {
            schema.field(*name, field.schema().unwrap())
        });
    data(
        schema,
        Value::Struct(fields.into_iter().map(|(_, field)| field.into()).collect()),
    )
}

pub(crate) fn map<const N: usize>(entries: [(&str, Value); N]) -> Data {
    Data::schemaless(Map::from_iter(entries))
}

pub(crate) fn person(id: i32, city: Option<&str>) -> Data {
    let optional = SchemaBuilder::string().optional();
    structure([
        ("id", data(SchemaBuilder::int32(), id)),
        ("city", data(optional, city)),
    ])
}

/// A change event of the table `people`. Without either row, they have the schema of [`person`].
pub(crate) fn event(op: &str, before: Option<Data>, after: Option<Data>) -> Record {
    let model = after.clone().or(before.clone()).unwrap_or(person(0, None));
    let row = model
        .schema()
        .unwrap()
        .to_builder()
        .optional()
        .name("pg.public.people.Value");
    let millis = |millis: i64| data(SchemaBuilder::int64(), millis);
    let (schema, value) = structure([
        ("before", data(row.clone(), before)),
        ("after", data(row, after)),
        (
            "source",
            structure([("table", string("people")), ("ts_ms", millis(1000))]),
        ),
        ("op", string(op)),
        ("ts_ms", millis(2000)),
    ])
    .into_parts();
    record(data(
        schema
            .unwrap()
            .to_builder()
            .name("pg.public.people.Envelope"),
        value,
    ))
}

pub(crate) fn insertion(row: Data) -> Record {
    event("c", None, Some(row))
}

/// Whether a second round over `inputs` gives the very schemas that the first one made.
pub(crate) fn remembers(transform: &dyn Transform, inputs: &[Record]) -> bool {
    let round = || -> Vec<_> {
        inputs
            .iter()
            .map(|input| transform.apply(input.clone()).unwrap().unwrap().value)
            .collect()
    };
    let (first, second) = (round(), round());
    assert_eq!(first, second);
    let node = |data: &Data| data.schema().unwrap().as_ref().node_id();
    first.iter().map(node).eq(second.iter().map(node))
}
