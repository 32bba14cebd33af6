//! Seeded Connect data of every shape that Protobuf can hold.

use converter_core::{Data, Decimal, Kind, Map, SchemaBuilder, SchemaRef, Value};
use fastrand::Rng;

pub(crate) const ENUM: &str = "io.confluent.connect.protobuf.Enum";
const TAG: &str = "io.confluent.connect.protobuf.Tag";
const TYPE: &str = "io.confluent.connect.protobuf.Type";
const UNION: &str = "io.confluent.connect.protobuf.Union.choice";

pub(crate) fn is_union(schema: SchemaRef<'_>) -> bool {
    schema.name() == Some(UNION)
}

pub(crate) fn data(seed: u64) -> Data {
    let mut random = Random(Rng::with_seed(seed));
    let schema = random.structure(3).name("shop.Row").build().unwrap();
    Data::new(&schema, random.value(schema.as_ref())).unwrap()
}

struct Random(Rng);

impl Random {
    /// A union comes first, where reading puts it.
    fn structure(&mut self, depth: usize) -> SchemaBuilder {
        let mut schema = SchemaBuilder::structure();
        if self.0.u8(..4) == 0 {
            let members = (100..103).fold(SchemaBuilder::structure(), |union, tag| {
                let member = self
                    .element(depth)
                    .optional()
                    .parameter(TAG, tag.to_string());
                union.field(format!("m{tag}"), member)
            });
            schema = schema.field("choice_0", members.name(UNION).optional());
        }
        (0..self.0.u32(..7)).fold(schema, |schema, index| {
            let mut field = self.field(depth).optional_if(self.0.bool());
            if self.0.u8(..4) == 0 {
                let plain = field.clone().build().unwrap();
                field = field.default_value(self.value(plain.as_ref()));
            }
            if self.0.u8(..4) == 0 {
                field = field.parameter(
                    TAG,
                    ((200 + index) << self.0.choice([0, 5, 21]).unwrap()).to_string(),
                );
            }
            schema.field(format!("f{index}"), field)
        })
    }

    fn field(&mut self, depth: usize) -> SchemaBuilder {
        match self.0.u8(..6) {
            0 => SchemaBuilder::array(self.element(depth)),
            1 if depth > 0 => SchemaBuilder::map(self.element(0), self.field(depth - 1)),
            _ => self.element(depth),
        }
    }

    fn element(&mut self, depth: usize) -> SchemaBuilder {
        const WIDE: [&str; 6] = [
            "uint32", "fixed32", "uint64", "fixed64", "sint64", "sfixed64",
        ];
        match self.0.u8(..20) {
            0 => SchemaBuilder::boolean(),
            1 => SchemaBuilder::int8(),
            2 => SchemaBuilder::int16(),
            3 => SchemaBuilder::int32(),
            4 => SchemaBuilder::int32()
                .parameter(TYPE, self.0.choice(["sint32", "sfixed32"]).unwrap()),
            5 => SchemaBuilder::int64(),
            6 | 7 => SchemaBuilder::int64().parameter(TYPE, self.0.choice(WIDE).unwrap()),
            8 => SchemaBuilder::float32(),
            9 => SchemaBuilder::float64(),
            10 => SchemaBuilder::bytes(),
            11 => SchemaBuilder::decimal(3),
            12 => SchemaBuilder::date(),
            13 => SchemaBuilder::time(),
            14 => SchemaBuilder::timestamp(),
            15 => SchemaBuilder::string()
                .parameter(ENUM, "Metal")
                .parameter(format!("{ENUM}.TIN"), "0")
                .parameter(format!("{ENUM}.GOLD"), "-5"),
            17.. if depth > 0 => self.structure(depth - 1),
            _ => SchemaBuilder::string(),
        }
    }

    fn value(&mut self, schema: SchemaRef<'_>) -> Value {
        // Every length of a varint is as likely as any other, and zero is common.
        let integer = match self.0.u8(..16) {
            0 => i64::MIN,
            1 => i64::MAX,
            _ => self.0.i64(..).unbounded_shr(self.0.u32(..72)),
        };
        let length = self.0.choice([0, 1, 5, 126, 200]).unwrap();
        match Kind::of(schema) {
            Kind::Boolean => self.0.bool().into(),
            Kind::Int8 => (integer as i8).into(),
            Kind::Int16 => (integer as i16).into(),
            Kind::Int32 => (integer as i32).into(),
            Kind::Int64 if matches!(schema.parameter(TYPE), Some("uint32" | "fixed32")) => {
                i64::from(integer as u32).into()
            }
            Kind::Int64 if matches!(schema.parameter(TYPE), Some("uint64" | "fixed64")) => {
                Value::from_unsigned(integer.cast_unsigned())
            }
            Kind::Int64 => integer.into(),
            Kind::Float32 => (integer as f32 / 7.0).into(),
            Kind::Float64 => (integer as f64 / 7.0).into(),
            Kind::String if schema.parameter(ENUM).is_some() => {
                self.0.choice(["TIN", "GOLD"]).unwrap().into()
            }
            Kind::String => (0..length)
                .map(|_| self.0.char(..))
                .collect::<String>()
                .into(),
            Kind::Bytes => (0..length)
                .map(|_| self.0.u8(..))
                .collect::<Vec<_>>()
                .into(),
            Kind::Decimal => Decimal::new(integer.into(), self.0.i32(-2..6)).into(),
            Kind::Date => Value::Date(self.0.i32(-719_162..=2_932_896)),
            Kind::Time if self.0.bool() => {
                Value::time_from_nanos(integer.rem_euclid(86_400_000_000_000))
            }
            Kind::Timestamp if self.0.bool() => {
                Value::timestamp_from_nanos(integer.into()).unwrap()
            }
            Kind::Time => Value::Time(integer.rem_euclid(86_400_000) as i32),
            Kind::Timestamp => Value::Timestamp(integer % 62_135_596_800_000),
            Kind::Array | Kind::Map | Kind::Struct => self.container(schema),
        }
    }

    fn container(&mut self, schema: SchemaRef<'_>) -> Value {
        let count = self.0.usize(..3);
        if let Some(items) = schema.items() {
            return Value::Array((0..count).map(|_| self.value(items)).collect());
        }
        if let Some((keys, values)) = schema.keys().zip(schema.values()) {
            return (0..count)
                .map(|_| (self.value(keys), self.value(values)))
                .collect::<Map>()
                .into();
        }
        let values = schema.fields().map(|field| {
            let is_null = match is_union(schema) {
                true => field.index() != count,
                false => field.schema().is_optional() && self.0.u8(..3) == 0,
            };
            if is_null {
                Value::Null
            } else {
                self.value(field.schema())
            }
        });
        Value::Struct(values.collect())
    }
}
