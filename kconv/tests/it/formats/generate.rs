//! Random rows, as a table's columns or a document's members.

use fastrand::Rng;
use kconv::{Data, Decimal, LogicalType, Map, Schema, SchemaBuilder, SchemaRef, Type, Value};

const DEPTH: usize = 3;

pub(super) struct Generator {
    rng: Rng,
    /// Whether values appear that some format has no place for, such as NaN or a null list.
    is_extreme: bool,
    structs: usize,
}

impl Generator {
    pub(super) fn new(seed: u64, is_extreme: bool) -> Self {
        Self {
            rng: Rng::with_seed(seed),
            is_extreme,
            structs: 0,
        }
    }

    pub(super) fn row_schema(&mut self) -> Schema {
        self.structure(0).build().unwrap()
    }

    pub(super) fn row(&mut self, schema: &Schema) -> Data {
        Data::from_parts(Some(schema.clone()), self.present(schema.as_ref()))
    }

    fn structure(&mut self, depth: usize) -> SchemaBuilder {
        self.structs += 1;
        let named = SchemaBuilder::structure().name(format!("shop.Row{}", self.structs));
        (0..self.rng.usize(1..6)).fold(named, |row, index| {
            row.field(format!("f{index}"), self.field(depth + 1))
        })
    }

    fn field(&mut self, depth: usize) -> SchemaBuilder {
        let is_optional = self.rng.bool();
        match self.rng.u8(..if depth < DEPTH { 10 } else { 7 }) {
            0..4 => self.scalar().optional_if(is_optional),
            4..7 => {
                let scalar = self.scalar().optional_if(is_optional);
                let schema = scalar.clone().build().unwrap();
                let default = Self::new(self.rng.u64(..), false).present(schema.as_ref());
                scalar.default_value(default)
            }
            7 => self.structure(depth).optional_if(is_optional),
            8 => SchemaBuilder::array(self.part(depth)).optional_if(is_optional && self.is_extreme),
            _ => {
                let keys = match self.rng.bool() {
                    true => SchemaBuilder::string(),
                    false => SchemaBuilder::int32(),
                };
                SchemaBuilder::map(keys, self.part(depth))
                    .optional_if(is_optional && self.is_extreme)
            }
        }
    }

    /// An array's items or a map's values.
    fn part(&mut self, depth: usize) -> SchemaBuilder {
        match self.rng.u8(..4) {
            0 => self.structure(depth),
            1 if self.is_extreme => self.field(depth + 1),
            _ => self.scalar(),
        }
    }

    fn scalar(&mut self) -> SchemaBuilder {
        match self.rng.u8(..13) {
            0 => SchemaBuilder::boolean(),
            1 => SchemaBuilder::int8(),
            2 => SchemaBuilder::int16(),
            3 => SchemaBuilder::int32(),
            4 => SchemaBuilder::int64(),
            5 => SchemaBuilder::float32(),
            6 => SchemaBuilder::float64(),
            7 => SchemaBuilder::string(),
            8 => SchemaBuilder::bytes(),
            9 => SchemaBuilder::decimal(self.rng.i32(0..10)),
            10 => SchemaBuilder::date(),
            11 => SchemaBuilder::time(),
            _ => SchemaBuilder::timestamp(),
        }
    }

    fn value(&mut self, schema: SchemaRef<'_>) -> Value {
        match schema.is_optional() && self.rng.u8(..3) == 0 {
            true => Value::Null,
            false => self.present(schema),
        }
    }

    fn present(&mut self, schema: SchemaRef<'_>) -> Value {
        if let Some(logical) = schema.logical_type() {
            return self.logical(logical);
        }
        let count = self.rng.usize(..4);
        match schema.base_type() {
            Type::Boolean => self.rng.bool().into(),
            Type::Int8 => (self.integer(8) as i8).into(),
            Type::Int16 => (self.integer(16) as i16).into(),
            Type::Int32 => (self.integer(32) as i32).into(),
            Type::Int64 if self.is_rare() => Value::from_unsigned(self.rng.u64(1 << 63..)),
            Type::Int64 => self.integer(64).into(),
            Type::Float32 => self.float(f32::from_bits, Rng::u32).into(),
            Type::Float64 => self.float(f64::from_bits, Rng::u64).into(),
            Type::String => self.text().into(),
            Type::Bytes => (0..count)
                .map(|_| self.rng.u8(..))
                .collect::<Vec<_>>()
                .into(),
            Type::Array => Value::Array(
                (0..count)
                    .map(|_| self.value(schema.items().unwrap()))
                    .collect(),
            ),
            Type::Map => {
                let (keys, values) = (schema.keys().unwrap(), schema.values().unwrap());
                let entries = (0..count).map(|_| (self.value(keys), self.value(values)));
                Map::from(entries.collect::<Vec<_>>()).into()
            }
            _ => Value::Struct(
                schema
                    .fields()
                    .map(|field| self.value(field.schema()))
                    .collect(),
            ),
        }
    }

    fn logical(&mut self, logical: LogicalType) -> Value {
        const DAY_MILLIS: i64 = 86_400_000;
        // The years 1 to 9999, which are all that Protobuf's dates and timestamps have.
        let day = self.rng.i32(-719_162..=2_932_896);
        let millis = self.rng.i64(0..DAY_MILLIS);
        let instant = i64::from(day) * DAY_MILLIS + millis;
        let nanos = self.rng.u32(1..1_000_000);
        match logical {
            LogicalType::Decimal { scale } => {
                let unscaled = self.rng.i128(..) >> self.rng.u32(..128);
                Decimal::new(unscaled, scale).into()
            }
            LogicalType::Date if self.is_rare() => Value::Date(self.integer(32) as i32),
            LogicalType::Date => Value::Date(day),
            LogicalType::Time if self.is_rare() => {
                Value::NanoTime(millis * 1_000_000 + i64::from(nanos))
            }
            LogicalType::Time => Value::Time(millis as i32),
            _ if self.is_rare() => Value::NanoTimestamp {
                millis: instant,
                nanos,
            },
            _ if self.is_rare() => Value::Timestamp(self.integer(64)),
            _ => Value::Timestamp(instant),
        }
    }

    fn is_rare(&mut self) -> bool {
        self.is_extreme && self.rng.u8(..8) == 0
    }

    /// Often zero or one of the type's ends.
    fn integer(&mut self, bits: u32) -> i64 {
        let any = self.rng.i64(..) >> self.rng.u32(..64);
        self.rng
            .choice([0, i64::MIN, i64::MAX, any, any << 32, !any])
            .unwrap()
            >> (64 - bits)
    }

    fn float<B, F: Copy + From<f32> + Into<f64>>(
        &mut self,
        from_bits: fn(B) -> F,
        bits: fn(&mut Rng, std::ops::RangeFull) -> B,
    ) -> F {
        let any = from_bits(bits(&mut self.rng, ..));
        let edges: &[f32] = match self.is_rare() {
            true => &[f32::NAN, f32::INFINITY, f32::NEG_INFINITY],
            false => &[0.0, -0.0, 0.1, f32::MAX, f32::MIN_POSITIVE, 1e-45],
        };
        match self.rng.bool() && any.into().is_finite() {
            true => any,
            false => (*self.rng.choice(edges).unwrap()).into(),
        }
    }

    fn text(&mut self) -> String {
        let pieces = [
            "", "null", "007", "NaN", "\0", "\"\\", "\n", "é", "\u{feff}", "🦀",
        ];
        (0..self.rng.usize(..3))
            .map(|_| self.rng.choice(pieces).unwrap())
            .collect()
    }
}
