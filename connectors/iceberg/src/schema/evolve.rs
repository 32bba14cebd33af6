//! Giving a record's fields columns, in a new table or an existing one.

use std::sync::Arc;

use iceberg::spec::{
    FormatVersion, ListType, MapType, NestedField, NestedFieldRef, PrimitiveType as Primitive,
    Schema, StructType, TableMetadata, Type,
};
use kconv::{DataRef, Error, Result, Value};

use super::types::{Mapping, Part, Shape};
use crate::settings::ColumnRules;

struct Evolution {
    rules: ColumnRules,
    last_id: i32,
    /// Only a schema says that a field is wider than its column, or optional.
    has_schema: bool,
    /// The columns that Iceberg needs to stay required.
    identifiers: Vec<i32>,
}

/// The schema of a table that is created for this row.
pub(crate) fn for_new_table(
    row: DataRef<'_>,
    rules: ColumnRules,
    format: FormatVersion,
) -> Result<Schema> {
    let Some(Shape::Struct(fields)) = (Mapping { rules, format }).of_row(row)? else {
        return Err(Error::data("the record has no field to make a column of"));
    };
    let mut evolution = Evolution {
        rules,
        last_id: 0,
        has_schema: false,
        identifiers: Vec::new(),
    };
    let columns = evolution.new_fields(&fields);
    build(columns, Vec::new())
}

/// The table's schema with what this row needs, or `None` if it has that already.
pub(crate) fn evolved(
    table: &TableMetadata,
    row: DataRef<'_>,
    rules: ColumnRules,
) -> Result<Option<Schema>> {
    let (schema, format) = (table.current_schema(), table.format_version());
    let Some(Shape::Struct(fields)) = (Mapping { rules, format }).of_row(row)? else {
        return Ok(None);
    };
    let mut evolution = Evolution {
        rules,
        last_id: table.last_column_id(),
        has_schema: matches!(row.value(), Value::Struct(_)),
        identifiers: schema.identifier_field_ids().collect(),
    };
    let columns = evolution.merge_fields(schema.as_struct(), &fields);
    let is_changed = columns != schema.as_struct().fields();
    (is_changed.then(|| build(columns, evolution.identifiers))).transpose()
}

/// It fails if, for one, a field `a.b` stands beside a struct `a` with a `b`.
fn build(columns: Vec<NestedFieldRef>, identifiers: Vec<i32>) -> Result<Schema> {
    let builder = Schema::builder().with_fields(columns);
    let schema = builder.with_identifier_field_ids(identifiers).build();
    schema.map_err(|error| Error::data(format!("no table can have these columns: {error}")))
}

impl Evolution {
    fn merge_fields(&mut self, own: &StructType, fields: &[(String, Part)]) -> Vec<NestedFieldRef> {
        let mut columns = own.fields().to_vec();
        for (name, part) in fields {
            match self.position(&columns, name) {
                Some(index) => columns[index] = self.merge(&columns[index], part),
                None => {
                    // The rows that the table has already lack it.
                    let mut column = self.new_field(name, part);
                    column.required = false;
                    columns.push(column.into());
                }
            }
        }
        columns
    }

    fn position(&self, columns: &[NestedFieldRef], name: &str) -> Option<usize> {
        let exact = columns.iter().position(|it| it.name == name);
        if exact.is_some() || !self.rules.ignores_case {
            return exact;
        }
        let name = name.to_lowercase();
        columns.iter().position(|it| it.name.to_lowercase() == name)
    }

    fn merge(&mut self, column: &NestedField, part: &Part) -> NestedFieldRef {
        let merged = match (&*column.field_type, &part.shape) {
            (Type::Struct(own), Shape::Struct(fields)) => {
                StructType::new(self.merge_fields(own, fields)).into()
            }
            (Type::List(own), Shape::List(element)) => {
                ListType::new(self.merge(&own.element_field, element)).into()
            }
            // Iceberg does not let a map's keys change.
            (Type::Map(own), Shape::Map(parts)) => {
                let value = self.merge(&own.value_field, &parts[1]);
                MapType::new(Arc::clone(&own.key_field), value).into()
            }
            (Type::Primitive(Primitive::Int), Shape::Primitive(wider @ Primitive::Long))
            | (Type::Primitive(Primitive::Float), Shape::Primitive(wider @ Primitive::Double))
                if self.has_schema =>
            {
                wider.clone().into()
            }
            (own, _) => own.clone(),
        };
        let becomes_optional =
            self.has_schema && part.is_optional && !self.identifiers.contains(&column.id);
        Arc::new(NestedField {
            required: column.required && !becomes_optional,
            field_type: Box::new(merged),
            ..column.clone()
        })
    }

    fn new_fields(&mut self, fields: &[(String, Part)]) -> Vec<NestedFieldRef> {
        (fields.iter())
            .map(|(name, part)| self.new_field(name, part).into())
            .collect()
    }

    fn new_field(&mut self, name: &str, part: &Part) -> NestedField {
        self.last_id += 1;
        let id = self.last_id;
        let field_type = match &part.shape {
            Shape::Primitive(primitive) => primitive.clone().into(),
            Shape::Struct(fields) => StructType::new(self.new_fields(fields)).into(),
            Shape::List(element) => ListType::new(self.new_field("element", element).into()).into(),
            Shape::Map(parts) => {
                let mut key = self.new_field("key", &parts[0]);
                key.required = true;
                MapType::new(key.into(), self.new_field("value", &parts[1]).into()).into()
            }
        };
        let is_required = !part.is_optional && !self.rules.are_all_optional;
        NestedField::new(id, name, field_type, is_required)
    }
}
