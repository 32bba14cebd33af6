//! What is worked out once for each pair of a Connect schema and a column.

use converter_core::text::Quoted;
use converter_core::{DataRef, Error, Kind, LogicalType, Schema, SchemaRef, Type, Value};

use super::Rules;
use super::column::Column;
use super::column_type::ColumnType;
use crate::schema::is_column_type_of;

/// A topic seldom mixes more schemas than this.
const KEPT_PLANS: usize = 16;

/// The plan for values without a schema.
pub(super) static SCHEMALESS: Plan = Plan::EMPTY;

/// How the values of one schema get into one column.
pub(super) struct Plan {
    pub(super) schema: Option<Schema>,
    pub(super) logical: Option<LogicalType>,
    /// What stands in for a null, if the schema is required.
    pub(super) default: Option<Value>,
    /// The error for every value but null.
    pub(super) refusal: Option<Error>,
    /// One for each child of the column.
    pub(super) parts: Vec<Plan>,
    /// In a struct's part, the position of its field. A column may have no field.
    pub(super) position: Option<usize>,
    /// The number of a struct's fields.
    pub(super) field_count: usize,
    /// The positions and names of the fields that have no column.
    pub(super) undeclared: Vec<(usize, String)>,
}

/// The plans of one column, with the last one used in front.
#[derive(Default)]
pub(super) struct Plans(Vec<Plan>);

impl Plans {
    #[inline]
    pub(super) fn get(
        &mut self,
        schema: Option<SchemaRef<'_>>,
        column: &Column,
        rules: Rules,
    ) -> &Plan {
        let Some(schema) = schema else {
            return &SCHEMALESS;
        };
        let last = self.0.first().and_then(Plan::schema);
        if last.is_none_or(|last| last.node_id() != schema.node_id()) {
            self.move_to_front(schema, column, rules);
        }
        &self.0[0]
    }

    fn move_to_front(&mut self, schema: SchemaRef<'_>, column: &Column, rules: Rules) {
        match self.0.iter().position(|plan| plan.schema() == Some(schema)) {
            Some(position) => {
                self.0[..=position].rotate_right(1);
                // An equal schema at another address is then found without comparing contents.
                self.0[0].schema = Some(schema.to_schema());
            }
            None => {
                self.0.truncate(KEPT_PLANS - 1);
                self.0.insert(0, Plan::new(schema, column, rules));
            }
        }
    }
}

impl Plan {
    const EMPTY: Self = Self {
        schema: None,
        logical: None,
        default: None,
        refusal: None,
        parts: Vec::new(),
        position: None,
        field_count: 0,
        undeclared: Vec::new(),
    };

    /// The walk follows the column, so it ends even if the schema is recursive.
    fn new(schema: SchemaRef<'_>, column: &Column, rules: Rules) -> Self {
        let default = schema.default_value().filter(|_| !schema.is_optional());
        let mut plan = Self {
            schema: Some(schema.to_schema()),
            logical: schema.logical_type(),
            default: default.cloned(),
            ..Self::EMPTY
        };
        let sources = match (column.column_type, schema.base_type()) {
            (ColumnType::List, Type::Array) => vec![schema.items()],
            (ColumnType::Map, Type::Map) => vec![schema.keys(), schema.values()],
            (ColumnType::Struct, Type::Map) if !rules.keeps_types => {
                vec![schema.values(); column.children.len()]
            }
            (ColumnType::Struct | ColumnType::EmptyStruct, Type::Struct) => {
                return plan.with_fields(schema, column, rules);
            }
            _ => {
                if rules.keeps_types && !is_column_type_of(schema, &column.field) {
                    plan.refusal = Some(other_type(schema, column));
                }
                return plan;
            }
        };
        let parts = sources.into_iter().flatten().zip(&column.children);
        plan.parts = (parts.map(|(source, child)| Self::new(source, child, rules))).collect();
        plan
    }

    fn with_fields(mut self, schema: SchemaRef<'_>, column: &Column, rules: Rules) -> Self {
        self.field_count = schema.fields().len();
        self.parts = column.children.iter().map(|_| Self::EMPTY).collect();
        for field in schema.fields() {
            let Some(index) = column.position(field.name(), rules.name_case) else {
                let name = field.name().to_owned();
                self.undeclared.push((field.index(), name));
                continue;
            };
            let child = &column.children[index];
            if self.parts[index].position.is_some() {
                self.refusal = Some(repeated(child));
            }
            self.parts[index] = Self {
                position: Some(field.index()),
                ..Self::new(field.schema(), child, rules)
            };
        }
        self
    }

    /// The plan for a child of the column.
    #[inline]
    pub(super) fn part(&self, index: usize) -> &Self {
        self.parts.get(index).unwrap_or(&SCHEMALESS)
    }

    /// A value under this plan's schema.
    pub(super) fn data<'a>(&'a self, value: &'a Value) -> DataRef<'a> {
        DataRef::new(self.schema(), value)
    }

    #[inline]
    fn schema(&self) -> Option<SchemaRef<'_>> {
        self.schema.as_ref().map(Schema::as_ref)
    }
}

/// The error for two fields whose names differ only in case.
#[cold]
pub(super) fn repeated(column: &Column) -> Error {
    let name = Quoted(column.field.name());
    Error::data(format!("two fields match the column {name}")).with_help("rename one of them")
}

#[cold]
fn other_type(schema: SchemaRef<'_>, column: &Column) -> Error {
    let name = schema.name().map(|name| format!(" named {}", Quoted(name)));
    Error::data(format!(
        "the column has the type {}, and the value is {}{}",
        column.field.data_type(),
        Kind::of(schema),
        name.unwrap_or_default()
    ))
}
