//! Our texts and bytes as `protox` and `prost-reflect` understand them.

use converter_core::time::CivilDate;
use converter_core::{Decimal, Kind, SchemaRef, Value};
use prost_reflect::{DynamicMessage, FileDescriptor, ReflectMessage, Value as Reflected};
use protox::file::{ChainFileResolver, File, FileResolver, IncludeFileResolver};

use crate::random::{ENUM, is_union};

pub(crate) const BUILT_IN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/proto");
const ROOT: &str = "root.proto";

struct Root(String);

impl FileResolver for Root {
    fn open_file(&self, name: &str) -> Result<File, protox::Error> {
        match name {
            ROOT => File::from_source(name, &self.0),
            _ => Err(protox::Error::file_not_found(name)),
        }
    }
}

/// Compiles a text as strictly as protoc does.
pub(crate) fn compile(text: &str) -> FileDescriptor {
    let mut files = ChainFileResolver::new();
    files.add(Root(text.to_owned()));
    files.add(IncludeFileResolver::new(BUILT_IN.into()));
    let mut compiler = protox::Compiler::with_file_resolver(files);
    compiler
        .open_file(ROOT)
        .unwrap_or_else(|error| panic!("{error:?} in {text}"));
    compiler.descriptor_pool().get_file_by_name(ROOT).unwrap()
}

/// A message as a value of the Connect schema that it was written from, but with int64 for any
/// integer and a list of entries for a map.
pub(crate) fn to_connect(schema: SchemaRef<'_>, message: &DynamicMessage) -> Value {
    assert_eq!(message.unknown_fields().count(), 0);
    let values = schema.fields().map(|own| match is_union(own.schema()) {
        true => to_connect(own.schema(), message),
        false => field(own.schema(), message, own.name()),
    });
    let values: Vec<_> = values.collect();
    let is_unset = is_union(schema) && values.iter().all(Value::is_null);
    if is_unset {
        Value::Null
    } else {
        Value::Struct(values)
    }
}

fn field(schema: SchemaRef<'_>, message: &DynamicMessage, name: &str) -> Value {
    let field = message.descriptor().get_field_by_name(name).unwrap();
    match &*message.get_field(&field) {
        _ if field.supports_presence() && !message.has_field(&field) => Value::Null,
        Reflected::List(items) => list(schema, items, &field.kind()),
        single => element(schema, single, &field.kind()),
    }
}

fn list(schema: SchemaRef<'_>, items: &[Reflected], kind: &prost_reflect::Kind) -> Value {
    let Some((keys, values)) = schema.keys().zip(schema.values()) else {
        let item = |item| element(schema.items().unwrap(), item, kind);
        return Value::Array(items.iter().map(item).collect());
    };
    let entries = items.iter().map(|entry| entry.as_message().unwrap());
    let pair = |entry| {
        Value::Struct(vec![
            field(keys, entry, "key"),
            field(values, entry, "value"),
        ])
    };
    Value::Array(entries.map(pair).collect())
}

fn element(schema: SchemaRef<'_>, value: &Reflected, kind: &prost_reflect::Kind) -> Value {
    match *value {
        Reflected::Bool(value) => value.into(),
        Reflected::I32(value) => i64::from(value).into(),
        Reflected::U32(value) => i64::from(value).into(),
        Reflected::I64(value) => value.into(),
        Reflected::U64(value) => Value::from_unsigned(value),
        Reflected::F32(value) => value.into(),
        Reflected::F64(value) => value.into(),
        Reflected::String(ref text) => text.as_str().into(),
        Reflected::Bytes(ref bytes) => bytes.to_vec().into(),
        Reflected::EnumNumber(number) => {
            assert_eq!(Some(kind.as_enum().unwrap().name()), schema.parameter(ENUM));
            kind.as_enum()
                .unwrap()
                .get_value(number)
                .unwrap()
                .name()
                .into()
        }
        Reflected::Message(ref message) => nested(schema, message),
        Reflected::List(_) | Reflected::Map(_) => panic!("{value:?} is no single value"),
    }
}

fn nested(schema: SchemaRef<'_>, message: &DynamicMessage) -> Value {
    let get = |name| message.get_field_by_name(name).unwrap();
    let int = |name| get(name).as_i32().unwrap();
    match Kind::of(schema) {
        Kind::Struct => to_connect(schema, message),
        Kind::Decimal => {
            Decimal::from_be_bytes(get("value").as_bytes().unwrap(), int("scale")).into()
        }
        Kind::Date => {
            let (year, month, day) = (int("year").into(), int("month") as u8, int("day") as u8);
            Value::Date(CivilDate { year, month, day }.to_epoch_days().unwrap() as i32)
        }
        Kind::Time => {
            let seconds = (int("hours") * 60 + int("minutes")) * 60 + int("seconds");
            Value::time_from_nanos(i64::from(seconds) * 1_000_000_000 + i64::from(int("nanos")))
        }
        Kind::Timestamp => {
            let seconds = i128::from(get("seconds").as_i64().unwrap());
            Value::timestamp_from_nanos(seconds * 1_000_000_000 + i128::from(int("nanos"))).unwrap()
        }
        _ => field(schema, message, "value"),
    }
}
