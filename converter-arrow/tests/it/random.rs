//! Seeded schemas and records, of every type.

use converter_core::{
    Data, Decimal, Header, Kind, LogicalType, Map, Record, Schema, SchemaBuilder, SchemaRef, Type,
    Value,
};

const PROTOBUF_TYPE: &str = "io.confluent.connect.protobuf.Type";
const PRECISION: &str = "connect.decimal.precision";

/// SplitMix64.
pub(crate) struct Random(pub(crate) u64);

impl Random {
    fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub(crate) fn below(&mut self, end: usize) -> usize {
        (self.bits() % end as u64) as usize
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    fn text(&mut self) -> String {
        let length = self.below(30);
        (0..length)
            .map(|_| self.pick(&['a', 'é', '"', '\0', '🦀']))
            .collect()
    }

    /// Records with one schema for their keys and one for their values, some of them null.
    pub(crate) fn records(&mut self, count: usize) -> Vec<Record> {
        let (key, value) = (self.schema(1), self.schema(4));
        let header = SchemaBuilder::bytes().optional().build().unwrap();
        let mut record = |offset| {
            let mut record = Record::new("t").with_key(self.data(&key));
            record.value = self.data(&value);
            (record.partition, record.offset) = (self.one_in(2).then_some(3), Some(offset));
            record.timestamp = self.one_in(2).then_some(offset * 1000);
            for _ in 0..self.below(3) {
                let data = Data::new(&header, self.value(header.as_ref())).unwrap();
                record.headers.push(Header::new(self.text(), data));
            }
            record
        };
        (0..count as i64).map(&mut record).collect()
    }

    fn data(&mut self, schema: &Schema) -> Data {
        match self.value(schema.as_ref()) {
            value if value.is_null() || self.one_in(6) => Data::NULL,
            value => Data::new(schema, value).unwrap(),
        }
    }

    fn schema(&mut self, levels: usize) -> Schema {
        let mut schema = match self.below(2 + levels * 2) {
            0 | 1 => self.leaf(),
            2 => SchemaBuilder::array(self.schema(levels - 1)),
            3 => SchemaBuilder::map(self.leaf(), self.schema(levels - 1)),
            _ => (0..self.below(6)).fold(SchemaBuilder::structure().name("a.B"), |all, index| {
                all.field(format!("f.{index}"), self.schema(levels - 1))
            }),
        };
        if self.one_in(4) {
            let (first, second) = (self.text(), self.text());
            schema = schema.doc(self.text()).version(7);
            schema = schema.parameter("z", first).parameter("a", second);
        }
        if self.one_in(4) {
            let default = self.value(schema.clone().build().unwrap().as_ref());
            schema = schema.default_value(default);
        }
        schema.optional_if(self.one_in(2)).build().unwrap()
    }

    fn leaf(&mut self) -> SchemaBuilder {
        use LogicalType::*;
        use Type::{Boolean, Bytes, Float32, Float64, Int8, Int16, Int32, Int64, String};
        match self.below(10) {
            0 => SchemaBuilder::decimal(self.pick(&[-2, 0, 2, 40, 80])),
            1 => SchemaBuilder::decimal(self.pick(&[-2, 0, 3, 12])).parameter(
                PRECISION,
                self.pick(&["1", "9", "18", "38", "39", "76", "77"]),
            ),
            2 => SchemaBuilder::int64().parameter(PROTOBUF_TYPE, "uint64"),
            3..6 => SchemaBuilder::new(self.pick(&[
                Boolean, Int8, Int16, Int32, Int64, Float32, Float64, String, Bytes,
            ])),
            _ => SchemaBuilder::logical(self.pick(&[
                Date,
                Time,
                Timestamp,
                VariableScaleDecimal,
                EpochDate,
                MilliTime,
                MicroTime,
                NanoTime,
                MilliTimestamp,
                MicroTimestamp,
                NanoTimestamp,
                IsoDate,
                IsoTime,
                IsoTimestamp,
                ZonedTime,
                ZonedTimestamp,
                MicroDuration,
                Year,
                Bits,
                Json,
                Uuid,
                MicroInstant,
                NanoInstant,
            ])),
        }
    }

    fn value(&mut self, schema: SchemaRef<'_>) -> Value {
        use LogicalType::*;
        let (bits, count) = (self.bits(), self.below(4));
        let (days, millis) = (bits as i32 >> 4, (bits % 86_400_000) as i32);
        match (schema.logical_type(), Kind::of(schema)) {
            _ if schema.is_optional() && self.one_in(4) => Value::Null,
            (Some(Decimal { scale }), _) => self.decimal(schema, scale).into(),
            (Some(Date), _) => Value::Date(days),
            (Some(EpochDate), _) => days.into(),
            (Some(Time), _) => Value::Time(millis),
            (Some(MilliTime), _) => millis.into(),
            (Some(MicroTime | NanoTime), _) => (i64::from(millis) * 999).into(),
            (Some(Timestamp), _) => Value::Timestamp(bits as i64 >> 1),
            (Some(IsoDate), _) => self.pick(&["2024-02-29Z", "-0043-03-15Z"]).into(),
            (Some(IsoTime), _) => self.pick(&["00:00:00Z", "23:59:59.999999Z"]).into(),
            (Some(ZonedTimestamp), _) => "2024-11-02T13:25:12.586870Z".into(),
            (Some(IsoTimestamp), _) => {
                (self.pick(&["1969-12-31T23:59:59.5Z", "9999-12-31T00:00:00Z"])).into()
            }
            (Some(Uuid), _) => format!("{:08x}-0000-4000-8000-00000000abcd", bits as u32).into(),
            (_, Kind::Boolean) => (count < 2).into(),
            (_, Kind::Int8) => (bits as i8).into(),
            (_, Kind::Int16) => (bits as i16).into(),
            (_, Kind::Int32) => (bits as i32).into(),
            (_, Kind::Int64) if schema.parameter(PROTOBUF_TYPE).is_some() => {
                Value::from_unsigned(bits)
            }
            (_, Kind::Int64) => (bits as i64).into(),
            (_, Kind::Float32) => self.pick(&[f32::NAN, -0.0, 0.1, f32::MAX]).into(),
            (_, Kind::Float64) => self.pick(&[f64::NEG_INFINITY, -0.0, 0.1, 5e-324]).into(),
            (_, Kind::String) => self.text().into(),
            (_, Kind::Array) => Value::Array(
                (0..count)
                    .map(|_| self.value(schema.items().unwrap()))
                    .collect(),
            ),
            (_, Kind::Map) => {
                let parts = [schema.keys().unwrap(), schema.values().unwrap()];
                let entries = (0..count).map(|_| parts.map(|part| self.value(part)).into());
                Map::from(entries.collect::<Vec<_>>()).into()
            }
            (_, Kind::Struct) => {
                Value::Struct(schema.fields().map(|it| self.value(it.schema())).collect())
            }
            _ => self.text().into_bytes().into(),
        }
    }

    fn decimal(&mut self, schema: SchemaRef<'_>, scale: i32) -> Decimal {
        let most: usize = schema.parameter(PRECISION).unwrap_or("36").parse().unwrap();
        let count = self.pick(&[1, most]);
        let digits: String = (0..count).map(|_| self.pick(&['0', '1', '9'])).collect();
        let sign = self.pick(&["", "-"]);
        format!("{sign}{digits}E{}", -scale).parse().unwrap()
    }

    /// A copy of the record in which some value, as far in as chance has it, is of no column's type.
    pub(crate) fn spoiled(&mut self, record: &Record) -> Option<Record> {
        let mut record = record.clone();
        let in_key = self.one_in(3);
        let data = if in_key {
            &mut record.key
        } else {
            &mut record.value
        };
        let mut place = Some(data).filter(|it| !it.is_null())?.value_mut();
        while matches!(place, Value::Struct(parts) | Value::Array(parts) if !parts.is_empty()) {
            let (Value::Struct(parts) | Value::Array(parts)) = place else {
                return None;
            };
            let index = self.below(parts.len());
            place = &mut parts[index];
        }
        *place = Value::Struct(vec![Value::Null; 9]);
        Some(record)
    }
}
