//! Random Connect schemas and values, and what `apache-avro` should make of them.

use apache_avro::types::Value as Avro;
use converter_core::{Data, Decimal, LogicalType, Schema, SchemaBuilder, SchemaRef, Type, Value};
use fastrand::Rng;

/// Under these, what is generated is in Avro what [`expected`] says.
pub(crate) const SETTINGS: &str = "enhanced.avro.schema.support=true";

const UNION: &str = "io.confluent.connect.avro.Union";
const ENUM: &str = "io.confluent.connect.avro.Enum";
const FIXED_SIZE: &str = "connect.fixed.size";
const SYMBOLS: [&str; 3] = ["OPEN", "PAID", "SENT"];

pub(crate) struct Generator {
    rng: Rng,
    names: usize,
    most_names: usize,
}

impl Generator {
    pub(crate) fn new(seed: u64) -> Self {
        Self {
            rng: Rng::with_seed(seed),
            names: 0,
            most_names: usize::MAX,
        }
    }

    /// One that gives different types the same name.
    pub(crate) fn with_few_names(seed: u64) -> Self {
        Self {
            most_names: 2,
            ..Self::new(seed)
        }
    }

    /// A schema, and some data of it.
    pub(crate) fn sample(&mut self, count: usize) -> (Schema, Vec<Data>) {
        let schema = self.schema(3).build().unwrap();
        let mut data = || Data::new(&schema, self.value(schema.as_ref())).unwrap();
        let data = (0..count).map(|_| data()).collect();
        (schema, data)
    }

    /// A value that needs no schema.
    pub(crate) fn schemaless(&mut self, depth: usize) -> Value {
        let length = self.rng.usize(..4);
        match self.rng.usize(..if depth == 0 { 8 } else { 12 }) {
            0 => Value::Null,
            1 => self.rng.bool().into(),
            2 => (self.integer() as i32).into(),
            3 => self.integer().into(),
            4 => self.rng.f32().into(),
            5 => self.rng.f64().into(),
            6 => self.text().into(),
            7 => self.bytes(length).into(),
            8 | 9 => Value::Array((0..length).map(|_| self.schemaless(depth - 1)).collect()),
            _ => Value::Map(
                (0..length)
                    .map(|_| (self.text(), self.schemaless(depth - 1)))
                    .collect(),
            ),
        }
    }

    fn schema(&mut self, depth: usize) -> SchemaBuilder {
        let schema = match self.rng.usize(..if depth == 0 { 1 } else { 8 }) {
            0 | 1 => return self.scalar(),
            2 => SchemaBuilder::array(self.schema(depth - 1)),
            3 => SchemaBuilder::map(SchemaBuilder::string(), self.schema(depth - 1)),
            4 => {
                SchemaBuilder::map(SchemaBuilder::int64(), self.schema(depth - 1)).name(self.name())
            }
            5 => SchemaBuilder::structure()
                .name(UNION)
                .field("long", SchemaBuilder::int64().optional())
                .field("string", SchemaBuilder::string().optional())
                .field(
                    "array",
                    SchemaBuilder::array(self.schema(depth - 1)).optional(),
                ),
            _ => (0..self.rng.usize(1..6))
                .fold(SchemaBuilder::structure().name(self.name()), |all, at| {
                    all.field(format!("f{at}"), self.schema(depth - 1))
                }),
        };
        schema.optional_if(self.rng.bool())
    }

    fn scalar(&mut self) -> SchemaBuilder {
        use Type::{Boolean, Bytes, Float32, Float64, Int8, Int16, Int32, Int64, String};
        let name = self.name();
        let schema = match self.rng.usize(..16) {
            0 => SchemaBuilder::date(),
            1 => SchemaBuilder::time(),
            2 => SchemaBuilder::timestamp(),
            3 => SchemaBuilder::decimal(self.rng.i32(0..20)),
            4 => SchemaBuilder::bytes().name(name).parameter(FIXED_SIZE, "5"),
            5 => SYMBOLS.iter().fold(
                SchemaBuilder::string().name(&*name).parameter(ENUM, name),
                |all, it| all.parameter(format!("{ENUM}.{it}"), *it),
            ),
            6 => SchemaBuilder::int64()
                .name(name)
                .version(3)
                .doc(self.text())
                .parameter("k", self.text()),
            7 => SchemaBuilder::logical(LogicalType::MicroInstant),
            8 => SchemaBuilder::logical(LogicalType::NanoInstant),
            _ => {
                let types = [
                    Boolean, Int8, Int16, Int32, Int64, Float32, Float64, String, Bytes,
                ];
                SchemaBuilder::new(self.rng.choice(types).unwrap())
            }
        };
        let default = self.value(schema.clone().build().unwrap().as_ref());
        let default = if self.rng.usize(..4) == 0 {
            default
        } else {
            Value::Null
        };
        schema.default_value(default).optional_if(self.rng.bool())
    }

    fn value(&mut self, schema: SchemaRef<'_>) -> Value {
        if schema.is_optional() && self.rng.usize(..4) == 0 {
            return Value::Null;
        }
        let (number, length) = (self.integer(), self.rng.usize(..4));
        match (schema.logical_type(), schema.base_type()) {
            (Some(LogicalType::Date), _) => Value::Date(number as i32),
            (Some(LogicalType::Time), _) => Value::Time(self.rng.i32(0..=86_400_000)),
            (Some(LogicalType::Timestamp), _) => Value::Timestamp(number),
            (Some(LogicalType::Decimal { scale }), _) => {
                Decimal::from_be_bytes(&self.bytes(1 + length * 6), scale).into()
            }
            (_, Type::Boolean) => self.rng.bool().into(),
            (_, Type::Int8) => (number as i8).into(),
            (_, Type::Int16) => (number as i16).into(),
            (_, Type::Int32) => (number as i32).into(),
            (_, Type::Int64) => number.into(),
            (_, Type::Float32) => (number as f32 * self.rng.f32()).into(),
            (_, Type::Float64) if length == 0 => self
                .rng
                .choice([f64::MAX, f64::MIN, f64::from_bits(1), -0.0])
                .unwrap()
                .into(),
            (_, Type::Float64) => (number as f64 * self.rng.f64()).into(),
            (_, Type::String) if schema.parameter(ENUM).is_some() => SYMBOLS[length % 3].into(),
            (_, Type::String) => self.text().into(),
            (_, Type::Bytes) if schema.parameter(FIXED_SIZE).is_some() => self.bytes(5).into(),
            (_, Type::Bytes) => self.bytes(length * 30).into(),
            _ => self.container(schema, length),
        }
    }

    fn container(&mut self, schema: SchemaRef<'_>, length: usize) -> Value {
        if let Some(items) = schema.items() {
            return Value::Array((0..length).map(|_| self.value(items)).collect());
        }
        if let Some((keys, values)) = schema.keys().zip(schema.values()) {
            return Value::Map(
                (0..length)
                    .map(|_| (self.value(keys), self.value(values)))
                    .collect(),
            );
        }
        let values = schema.fields().map(|field| match schema.name() {
            Some(UNION) if field.index() != length % 3 => Value::Null,
            Some(UNION) => std::iter::repeat_with(|| self.value(field.schema()))
                .find(|it| !it.is_null())
                .unwrap(),
            _ => self.value(field.schema()),
        });
        Value::Struct(values.collect())
    }

    /// Varints of every length are as likely, but for the extremes.
    fn integer(&mut self) -> i64 {
        match self.rng.usize(..8) {
            0 => self
                .rng
                .choice([i64::MIN, i64::MAX, i32::MIN.into(), i32::MAX.into()])
                .unwrap(),
            _ => self.rng.i64(..) >> self.rng.u32(..64),
        }
    }

    fn text(&mut self) -> String {
        let alphabet = ['a', 'Z', ' ', '"', '\\', '\n', '\0', 'é', '€', '😀'];
        (0..self.rng.usize(..40))
            .map(|_| self.rng.choice(alphabet).unwrap())
            .collect()
    }

    fn bytes(&mut self, length: usize) -> Vec<u8> {
        (0..length).map(|_| self.rng.u8(..)).collect()
    }

    fn name(&mut self) -> String {
        self.names = (self.names + 1) % self.most_names;
        format!(
            "{}T{}",
            self.rng.choice(["", "shop.", "shop.eu."]).unwrap(),
            self.names
        )
    }
}

/// The value that generated data is in Avro, worked out without any bytes.
pub(crate) fn expected(schema: SchemaRef<'_>, value: &Value) -> Avro {
    let is_null_last = schema.default_value().is_some();
    match value {
        Value::Null => Avro::Union(is_null_last.into(), Avro::Null.into()),
        Value::Struct(values) if schema.name() == Some(UNION) => {
            let field = schema
                .fields()
                .find(|field| !values[field.index()].is_null())
                .unwrap();
            let index = field.index() as u32 + u32::from(schema.is_optional());
            Avro::Union(
                index,
                required(field.schema(), &values[field.index()]).into(),
            )
        }
        _ if schema.is_optional() => {
            Avro::Union((!is_null_last).into(), required(schema, value).into())
        }
        _ => required(schema, value),
    }
}

fn required(schema: SchemaRef<'_>, value: &Value) -> Avro {
    match value {
        Value::Boolean(it) => Avro::Boolean(*it),
        Value::Int8(it) => Avro::Int((*it).into()),
        Value::Int16(it) => Avro::Int((*it).into()),
        Value::Int32(it) => Avro::Int(*it),
        Value::Int64(it) => match schema.logical_type() {
            Some(LogicalType::MicroInstant) => Avro::TimestampMicros(*it),
            Some(LogicalType::NanoInstant) => Avro::TimestampNanos(*it),
            _ => Avro::Long(*it),
        },
        Value::Float32(it) => Avro::Float(*it),
        Value::Float64(it) => Avro::Double(*it),
        Value::Date(it) => Avro::Date(*it),
        Value::Time(it) => Avro::TimeMillis(*it),
        Value::Timestamp(it) => Avro::TimestampMillis(*it),
        Value::Decimal(it) => Avro::Decimal(apache_avro::Decimal::new(it.to_be_bytes()).unwrap()),
        Value::String(it) if schema.parameter(ENUM).is_some() => {
            let index = SYMBOLS
                .iter()
                .position(|symbol| *symbol == it.as_str())
                .unwrap();
            Avro::Enum(index as u32, it.to_string())
        }
        Value::String(it) => Avro::String(it.to_string()),
        Value::Bytes(it) if schema.parameter(FIXED_SIZE).is_some() => Avro::Fixed(5, it.to_vec()),
        Value::Bytes(it) => Avro::Bytes(it.to_vec()),
        Value::Array(items) => Avro::Array(
            items
                .iter()
                .map(|item| expected(schema.items().unwrap(), item))
                .collect(),
        ),
        Value::Map(map) => entries(schema, map),
        Value::Struct(values) => {
            let fields = schema.fields().zip(values);
            Avro::Record(
                fields
                    .map(|(at, it)| (at.name().into(), expected(at.schema(), it)))
                    .collect(),
            )
        }
        _ => panic!("{value:?} is not generated"),
    }
}

fn entries(schema: SchemaRef<'_>, map: &converter_core::Map) -> Avro {
    let (mut by_text, mut pairs) = (std::collections::HashMap::new(), Vec::new());
    for (key, value) in map.iter() {
        let value = expected(schema.values().unwrap(), value);
        match required(schema.keys().unwrap(), key) {
            Avro::String(key) => drop(by_text.insert(key, value)),
            key => pairs.push(Avro::Record(vec![
                ("key".into(), key),
                ("value".into(), value),
            ])),
        }
    }
    if schema.name().is_some() {
        Avro::Array(pairs)
    } else {
        Avro::Map(by_text)
    }
}
