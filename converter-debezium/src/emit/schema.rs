//! The Connect schema of each type.

use converter_core::data_transfer::{BinaryMode, DecimalMode, HstoreMode};
use converter_core::schema_parameters::DECIMAL_PRECISION;
use converter_core::{LogicalType, SchemaBuilder, Type};

use super::codec::Codec;
use crate::types::{Dialect, GEOGRAPHY, GEOMETRY, POINT, SqlType};

impl Codec<'_> {
    /// A required schema with no default. `finish_items` completes that of an array's items.
    pub(super) fn schema(
        self,
        finish_items: &dyn Fn(SchemaBuilder) -> SchemaBuilder,
    ) -> SchemaBuilder {
        use {SchemaBuilder as B, SqlType as T};
        match self.sql_type {
            T::Boolean | T::Bit => B::boolean(),
            T::Integer { width, .. } => B::new(*width),
            T::Unsigned64 if self.is_unsigned_a_decimal() => decimal(20, 0),
            T::Unsigned64 => B::int64(),
            T::Year => B::logical(LogicalType::Year),
            T::Float32 => B::float32(),
            T::Float64 | T::ScaledFloat { .. } => B::float64(),
            T::Decimal { .. } | T::VariableDecimal | T::Money => self.decimal_schema(),
            T::Bits { length, .. } => {
                B::logical(LogicalType::Bits).parameter("length", length.to_string())
            }
            T::Characters | T::Verbatim(None) => B::string(),
            T::Verbatim(Some(name)) => named(B::string(), name),
            T::Json => B::logical(LogicalType::Json),
            T::Xml => B::logical(LogicalType::Xml),
            T::Uuid => B::logical(LogicalType::Uuid),
            T::Enum(labels) => self.labelled(LogicalType::Enum, labels),
            T::Set(labels) => self.labelled(LogicalType::EnumSet, labels),
            T::Binary { .. } if self.modes.binary == BinaryMode::Bytes => B::bytes(),
            T::Binary { .. } => B::string(),
            T::Hstore if self.modes.hstore == HstoreMode::Map => {
                B::map(B::string(), B::string().optional())
            }
            T::Hstore => B::logical(LogicalType::Json),
            T::Point => named(B::structure(), POINT)
                .doc("Geometry (POINT)")
                .field("x", B::float64())
                .field("y", B::float64())
                .field("wkb", B::bytes().optional())
                .field("srid", B::int32().optional()),
            T::Geometry => shape(GEOMETRY, "Geometry"),
            T::Geography => shape(GEOGRAPHY, "Geography"),
            T::Vector(Type::Float32) => {
                named(B::array(B::float32()), "io.debezium.data.FloatVector")
            }
            T::Vector(_) => named(B::array(B::float64()), "io.debezium.data.DoubleVector"),
            T::Array(items) => {
                let schema = self.of(items).schema(finish_items);
                B::array(finish_items(
                    // Debezium's schema makes the items optional, except those of an enum.
                    schema.optional_if(!matches!(**items, T::Enum(_))),
                ))
            }
            T::Date
            | T::Time(_)
            | T::ZonedTime
            | T::Timestamp(_)
            | T::ZonedTimestamp(_)
            | T::Interval => self.temporal_type().map_or_else(B::string, B::logical),
        }
    }

    fn decimal_schema(self) -> SchemaBuilder {
        match (self.decimal_mode(), self.sql_type) {
            (DecimalMode::Double, _) => SchemaBuilder::float64(),
            (DecimalMode::String, _) => SchemaBuilder::string(),
            (_, &SqlType::Decimal { precision, scale }) => decimal(precision, scale),
            (_, SqlType::Money) => SchemaBuilder::decimal(self.modes.money_scale),
            _ => SchemaBuilder::logical(LogicalType::VariableScaleDecimal),
        }
    }

    fn labelled(self, logical: LogicalType, labels: &[String]) -> SchemaBuilder {
        // Debezium escapes a comma in MySQL's labels, but not in PostgreSQL's.
        let comma = if self.dialect == Dialect::MySql {
            r"\,"
        } else {
            ","
        };
        let labels: Vec<_> = labels
            .iter()
            .map(|label| label.replace(',', comma))
            .collect();
        SchemaBuilder::logical(logical).parameter("allowed", labels.join(","))
    }
}

fn named(schema: SchemaBuilder, name: &str) -> SchemaBuilder {
    schema.name(name).version(1)
}

fn decimal(precision: u32, scale: i32) -> SchemaBuilder {
    SchemaBuilder::decimal(scale).parameter(DECIMAL_PRECISION, precision.to_string())
}

fn shape(name: &str, doc: &str) -> SchemaBuilder {
    named(SchemaBuilder::structure(), name)
        .doc(doc)
        .field("wkb", SchemaBuilder::bytes())
        .field("srid", SchemaBuilder::int32().optional())
}
