//! The `write-default` of a table's columns, which a record gets for a field that it lacks.

use arrow_schema::Field;
use iceberg::spec::{Literal, PrimitiveLiteral as Primitive, PrimitiveType, Schema, Type};
use kconv::{Decimal, Map, Value};
use parquet::arrow::PARQUET_FIELD_ID_META_KEY;

/// The default of the table's column that this is Arrow's form of.
pub(super) fn default_of(field: &Field, schema: &Schema) -> Option<Value> {
    let id = field.metadata().get(PARQUET_FIELD_ID_META_KEY)?;
    let column = schema.field_by_id(id.parse().ok()?)?;
    value_of(column.write_default.as_ref()?, &column.field_type)
}

/// `None` if the literal is not of that type, which reading the table's metadata has ruled out.
fn value_of(literal: &Literal, own: &Type) -> Option<Value> {
    let or_null = |literal: &Option<Literal>, own| match literal {
        Some(literal) => value_of(literal, own),
        None => Some(Value::Null),
    };
    Some(match (literal, own) {
        (Literal::Primitive(literal), Type::Primitive(own)) => primitive(literal, own)?,
        (Literal::List(items), Type::List(own)) => {
            let items = (items.iter()).map(|it| or_null(it, &own.element_field.field_type));
            Value::Array(items.collect::<Option<_>>()?)
        }
        (Literal::Map(entries), Type::Map(own)) => {
            let entries = entries.clone().into_iter().map(|(key, value)| {
                value_of(&key, &own.key_field.field_type)
                    .zip(or_null(&value, &own.value_field.field_type))
            });
            Map::from(entries.collect::<Option<Vec<_>>>()?).into()
        }
        // A field that is left out gets its own default.
        (Literal::Struct(values), Type::Struct(own)) => {
            let members = values
                .iter()
                .zip(own.fields())
                .filter_map(|(value, field)| {
                    Some((field.name.as_str(), value_of(value?, &field.field_type)?))
                });
            Map::from_iter(members).into()
        }
        _ => return None,
    })
}

fn primitive(literal: &Primitive, own: &PrimitiveType) -> Option<Value> {
    Some(match (literal, own) {
        (&Primitive::Boolean(value), _) => value.into(),
        // A date takes a number as days.
        (&Primitive::Int(number), _) => number.into(),
        (&Primitive::Long(number), PrimitiveType::Long) => number.into(),
        (Primitive::Float(number), _) => number.0.into(),
        (Primitive::Double(number), _) => number.0.into(),
        (&Primitive::Int128(unscaled), &PrimitiveType::Decimal { scale, .. }) => {
            Decimal::new(unscaled, scale.try_into().ok()?).into()
        }
        (Primitive::Binary(bytes), _) => bytes.as_slice().into(),
        // Strings, UUIDs and times, whose columns all take text.
        _ => {
            let json = Literal::Primitive(literal.clone()).try_into_json(&own.clone().into());
            json.ok()?.as_str()?.into()
        }
    })
}
