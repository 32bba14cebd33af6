//! Parquet's annotations for UUIDs and JSON, and the form in which a file's columns are decoded.
//!
//! The `parquet` crate maps those two only under a feature, which would change what every other
//! user of it in a program reads and writes.

use std::sync::Arc;

use arrow_schema::extension::EXTENSION_TYPE_NAME_KEY;
use arrow_schema::{DataType, Field, FieldRef, Fields, Schema, TimeUnit};
use converter_core::{Error, Loss, Result};
use parquet::arrow::ArrowSchemaConverter;
use parquet::basic::{ConvertedType, LogicalType, Type as PhysicalType};
use parquet::errors::ParquetError;
use parquet::schema::types::{ColumnDescPtr, SchemaDescriptor, Type, TypePtr};

use crate::schema::{JSON_EXTENSION, UUID_EXTENSION, parts_of};

/// The Parquet schema for an Arrow schema.
pub(super) fn to_parquet(schema: &Schema) -> Result<SchemaDescriptor, ParquetError> {
    let plain = ArrowSchemaConverter::new().convert(schema)?;
    let mut fields = Vec::new();
    collect_leaves(schema.fields(), &mut fields);
    let mut fields = fields.into_iter();
    annotate_parquet_columns(&plain, |_| match fields.next()?.extension_type_name()? {
        UUID_EXTENSION => Some(LogicalType::Uuid),
        JSON_EXTENSION => Some(LogicalType::Json),
        _ => None,
    })
}

/// A copy of a schema of the `parquet` crate, with the logical type that `annotation` gives for each
/// primitive column, in their order. Other programs need that to tell a UUID from 16 bytes.
///
/// # Errors
///
/// If a logical type does not fit its column.
pub fn annotate_parquet_columns(
    schema: &SchemaDescriptor,
    mut annotation: impl FnMut(&Type) -> Option<LogicalType>,
) -> Result<SchemaDescriptor, ParquetError> {
    annotate(&schema.root_schema_ptr(), &mut annotation).map(SchemaDescriptor::new)
}

/// Both kinds of schema list their leaves in this order.
fn collect_leaves<'a>(fields: &'a [FieldRef], leaves: &mut Vec<&'a Field>) {
    for field in fields {
        match parts_of(field.data_type()) {
            [] => leaves.push(field),
            parts => collect_leaves(parts, leaves),
        }
    }
}

fn annotate(
    node: &TypePtr,
    annotation: &mut impl FnMut(&Type) -> Option<LogicalType>,
) -> Result<TypePtr, ParquetError> {
    let info = node.get_basic_info();
    let annotated = match **node {
        Type::GroupType { ref fields, .. } => Type::GroupType {
            basic_info: info.clone(),
            fields: (fields.iter().map(|it| annotate(it, annotation))).collect::<Result<_, _>>()?,
        },
        Type::PrimitiveType { type_length, .. } => {
            let Some(logical_type) = annotation(node) else {
                return Ok(Arc::clone(node));
            };
            Type::primitive_type_builder(info.name(), node.get_physical_type())
                .with_length(type_length)
                .with_repetition(info.repetition())
                .with_id(info.has_id().then(|| info.id()))
                .with_logical_type(Some(logical_type))
                .build()?
        }
    };
    Ok(Arc::new(annotated))
}

/// The Arrow schema to decode a file into, given the one that the `parquet` crate offers.
///
/// Strings and bytes are views, so that a long value in a dictionary is not copied for each row.
pub(super) fn to_decoded(
    offered: &Schema,
    file: &SchemaDescriptor,
    allowed: Loss,
) -> Result<Schema> {
    let columns = &mut file.columns().iter();
    let fields = decoded_fields(offered.fields(), columns, allowed)?;
    Ok(Schema::new_with_metadata(
        fields,
        offered.metadata().clone(),
    ))
}

type Leaves<'a> = std::slice::Iter<'a, ColumnDescPtr>;

fn decoded_fields(fields: &Fields, columns: &mut Leaves<'_>, allowed: Loss) -> Result<Fields> {
    fields
        .iter()
        .map(|it| decoded(it, columns, allowed))
        .collect()
}

fn decoded(field: &Field, columns: &mut Leaves<'_>, allowed: Loss) -> Result<FieldRef> {
    let mut part = |part| decoded(part, columns, allowed);
    let data_type = match field.data_type() {
        DataType::List(item) => part(item).map(DataType::List),
        DataType::LargeList(item) => part(item).map(DataType::LargeList),
        DataType::FixedSizeList(item, _) => part(item).map(DataType::List),
        DataType::Map(entry, is_sorted) => part(entry).map(|it| DataType::Map(it, *is_sorted)),
        DataType::Struct(fields) => decoded_fields(fields, columns, allowed).map(DataType::Struct),
        _ => {
            let leaf = decoded_leaf(field, columns.next(), allowed);
            return leaf.map(Arc::new).map_err(|it| it.in_field(field.name()));
        }
    };
    let data_type = data_type.map_err(|error| error.in_field(field.name()))?;
    Ok(Arc::new(field.clone().with_data_type(data_type)))
}

fn decoded_leaf(field: &Field, column: Option<&ColumnDescPtr>, allowed: Loss) -> Result<Field> {
    let mut field = field.clone();
    let Some(column) = column else {
        return Ok(field);
    };
    let offered = match field.data_type() {
        DataType::Dictionary(_, values) => values,
        other => other,
    };
    let data_type = match offered {
        // The decoder would drop an interval's months.
        DataType::Interval(_) => {
            return Err(Error::data("Parquet's intervals cannot be read")
                .with_help("cast the column to a string"));
        }
        // In nanoseconds, the decoder would wrap a year after 2262 round to another.
        DataType::Timestamp(_, zone) if column.physical_type() == PhysicalType::INT96 => {
            if !allowed.contains(Loss::PRECISION) {
                let message = "timestamps of the old type INT96 are read only as microseconds";
                return Err(Loss::PRECISION.refusal(message, None));
            }
            DataType::Timestamp(TimeUnit::Microsecond, zone.clone())
        }
        DataType::Utf8 | DataType::LargeUtf8 => DataType::Utf8View,
        DataType::Binary | DataType::LargeBinary => DataType::BinaryView,
        other => other.clone(),
    };
    let extension = match (column.logical_type_ref(), column.converted_type()) {
        (Some(LogicalType::Uuid), _) => Some(UUID_EXTENSION),
        (_, ConvertedType::JSON) => Some(JSON_EXTENSION),
        _ => None,
    };
    let mark = extension.map(|name| (EXTENSION_TYPE_NAME_KEY.to_owned(), name.to_owned()));
    field.metadata_mut().extend(mark);
    Ok(field.with_data_type(data_type))
}
