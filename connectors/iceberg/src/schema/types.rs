//! The type that a field would have as a new column.

use iceberg::spec::{FormatVersion, PrimitiveType as Primitive};
use kconv::{DataRef, Error, Kind, LogicalType, Result, SchemaRef, Value};

use crate::settings::ColumnRules;

const MOST_DIGITS: u32 = 38;

/// An Iceberg type without ids.
pub(super) enum Shape {
    Primitive(Primitive),
    List(Box<Part>),
    Map(Box<[Part; 2]>),
    Struct(Vec<(String, Part)>),
}

/// A field, an element, or a map's key or value.
pub(super) struct Part {
    pub(super) shape: Shape,
    pub(super) is_optional: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Mapping {
    pub(super) rules: ColumnRules,
    pub(super) format: FormatVersion,
}

impl Mapping {
    /// `None` for what has no type: a null or an empty container without a
    /// schema, and a struct without fields, which Parquet lacks.
    pub(super) fn of_row(self, row: DataRef<'_>) -> Result<Option<Shape>> {
        match (row.schema(), row.value()) {
            (Some(schema), Value::Struct(_)) if schema.is_recursive() => Err(Error::data(
                "the schema is recursive, and no table can have such columns",
            )),
            (Some(schema), Value::Struct(_)) => self.of_schema(schema),
            (_, value) => of_value(value),
        }
    }

    fn of_schema(self, schema: SchemaRef<'_>) -> Result<Option<Shape>> {
        if let Some(primitive) = self.of_logical_type(schema)? {
            return Ok(Some(Shape::Primitive(primitive)));
        }
        let shape = match Kind::of(schema) {
            Kind::Array => self.part(schema.items())?.map(|it| Shape::List(it.into())),
            Kind::Map => (self.part(schema.keys())?.zip(self.part(schema.values())?))
                .map(|(key, value)| Shape::Map([key, value].into())),
            Kind::Struct => structure(schema.fields().map(|field| {
                let part = self.part(Some(field.schema()));
                (field.name(), part)
            }))?,
            kind => of_kind(kind).map(Shape::Primitive),
        };
        Ok(shape)
    }

    fn part(self, schema: Option<SchemaRef<'_>>) -> Result<Option<Part>> {
        let Some(schema) = schema else {
            return Ok(None);
        };
        let is_optional = schema.is_optional();
        Ok((self.of_schema(schema)?).map(|shape| Part { shape, is_optional }))
    }

    fn of_logical_type(self, schema: SchemaRef<'_>) -> Result<Option<Primitive>> {
        use LogicalType::*;

        let has_nanos = self.format >= FormatVersion::V3;
        Ok(Some(match schema.logical_type() {
            Some(Decimal { scale }) => decimal(scale)?,
            // Java's one special name.
            None if schema.name() == Some("uuid") && Kind::of(schema) == Kind::String => {
                Primitive::Uuid
            }
            _ if !self.rules.has_debezium_types => return Ok(None),
            Some(EpochDate | IsoDate) => Primitive::Date,
            Some(MilliTime | MicroTime | NanoTime | IsoTime) => Primitive::Time,
            Some(NanoTimestamp) if has_nanos => Primitive::TimestampNs,
            Some(NanoInstant) if has_nanos => Primitive::TimestamptzNs,
            Some(MilliTimestamp | MicroTimestamp | NanoTimestamp | IsoTimestamp) => {
                Primitive::Timestamp
            }
            Some(ZonedTimestamp | MicroInstant | NanoInstant) => Primitive::Timestamptz,
            Some(Uuid) => Primitive::Uuid,
            _ => return Ok(None),
        }))
    }
}

impl Shape {
    /// Adds the members that a later item of the same array has. Otherwise the
    /// first item's type stays.
    fn absorb(&mut self, other: Self) {
        match (self, other) {
            (Self::List(own), Self::List(other)) => own.shape.absorb(other.shape),
            (Self::Struct(own), Self::Struct(other)) => {
                for (name, part) in other {
                    match own.iter_mut().find(|(known, _)| *known == name) {
                        Some((_, known)) => known.shape.absorb(part.shape),
                        None => own.push((name, part)),
                    }
                }
            }
            (Self::Primitive(own @ Primitive::Long), Self::Primitive(Primitive::Double)) => {
                *own = Primitive::Double;
            }
            _ => {}
        }
    }
}

fn of_value(value: &Value) -> Result<Option<Shape>> {
    let optional = |shape| Part {
        shape,
        is_optional: true,
    };
    let primitive = match value {
        Value::Array(items) => {
            let shapes = items.iter().filter_map(|it| of_value(it).transpose());
            let shapes = shapes.collect::<Result<Vec<_>>>()?.into_iter();
            let shape = shapes.reduce(|mut first, later| {
                first.absorb(later);
                first
            });
            return Ok(shape.map(|it| Shape::List(optional(it).into())));
        }
        Value::Map(members) => {
            return structure(members.iter().map(|(key, value)| match key {
                Value::String(name) => (&**name, of_value(value).map(|it| it.map(optional))),
                _ => ("", Err(Error::data("the map has a key that is no string"))),
            }));
        }
        Value::Decimal(number) => Some(decimal(number.scale().max(0))?),
        Value::UInt64(_) => Some(decimal(0)?),
        Value::Int8(_) | Value::Int16(_) | Value::Int32(_) => Some(Primitive::Long),
        Value::Float32(_) => Some(Primitive::Double),
        other => Kind::of_value(other).and_then(of_kind),
    };
    Ok(primitive.map(Shape::Primitive))
}

fn of_kind(kind: Kind) -> Option<Primitive> {
    Some(match kind {
        Kind::Boolean => Primitive::Boolean,
        Kind::Int8 | Kind::Int16 | Kind::Int32 => Primitive::Int,
        Kind::Int64 => Primitive::Long,
        Kind::Float32 => Primitive::Float,
        Kind::Float64 => Primitive::Double,
        Kind::String => Primitive::String,
        Kind::Bytes => Primitive::Binary,
        Kind::Date => Primitive::Date,
        Kind::Time => Primitive::Time,
        Kind::Timestamp => Primitive::Timestamptz,
        Kind::Decimal | Kind::Array | Kind::Map | Kind::Struct => return None,
    })
}

/// Like Java, it gives every decimal the most digits, whatever its schema says.
fn decimal(scale: i32) -> Result<Primitive> {
    match u32::try_from(scale) {
        Ok(scale @ ..=MOST_DIGITS) => Ok(Primitive::Decimal {
            precision: MOST_DIGITS,
            scale,
        }),
        _ => Err(Error::data(format!(
            "the decimal has the scale {scale}, and Iceberg's have 0 to {MOST_DIGITS}"
        ))),
    }
}

fn structure<'a>(
    parts: impl Iterator<Item = (&'a str, Result<Option<Part>>)>,
) -> Result<Option<Shape>> {
    let mut fields = Vec::new();
    for (name, part) in parts {
        let part = part.map_err(|error| error.in_field(name))?;
        fields.extend(part.map(|part| (name.to_owned(), part)));
    }
    Ok((!fields.is_empty()).then_some(Shape::Struct(fields)))
}
