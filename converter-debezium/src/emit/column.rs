//! One column of a table's plan.

use converter_core::data_transfer::{
    BinaryMode, ORIGINAL_TYPE_INFO, SourceType, UNKNOWN_TYPES_POLICY, UnknownTypes,
};
use converter_core::in_place::{fill, fill_text};
use converter_core::text::Quoted;
use converter_core::{Error, Loss, Result, Schema, SchemaBuilder, Type, Value};

use super::codec::Codec;
use super::losses::AS_TEXT;
use super::masks::Mask;
use super::numbers::KEEP_NAN;
use super::settings::Config;
use crate::types::{Dialect, OriginalType, SqlType};
use crate::{Cell, Column, Table};

#[derive(Debug)]
pub(super) struct ColumnPlan {
    /// The place of its cell in a row.
    pub(super) index: usize,
    pub(super) name: String,
    pub(super) schema: Schema,
    sql_type: SqlType,
    dialect: Dialect,
    is_optional: bool,
    /// Stands in for a value that the log left out.
    made_up: Value,
    placeholder: Option<Value>,
    mask: Option<Mask>,
}

impl ColumnPlan {
    /// None if the column's type is unknown, and the policy is to skip it.
    pub(super) fn new(table: &Table, index: usize, config: &Config) -> Result<Option<Self>> {
        let column = &table.columns()[index];
        let (dialect, type_name) = dialect_of(column, config.source_type);
        let sql_type = match (dialect.type_of(type_name, column), config.unknown_types) {
            (Some(known), _) => known,
            (None, UnknownTypes::ToString) => SqlType::Verbatim(None),
            (None, UnknownTypes::Skip) => return Ok(None),
            (None, _) => return Err(unknown_type(column, config.source_type)),
        };
        let codec = Codec {
            sql_type: &sql_type,
            dialect,
            modes: &config.modes,
            is_snapshot: false,
        };
        // Debezium makes MySQL's shapes other than points optional even if they are NOT NULL.
        let is_optional = column.is_nullable
            || dialect.is_optional(type_name)
            || dialect == Dialect::MySql && sql_type == SqlType::Geometry;
        let mask = match config.masks.find(table, column)? {
            Some(mask) => mask.for_column(column, &sql_type)?,
            None => None,
        };
        let schema = schema(codec, column, type_name, config).optional_if(is_optional);
        let schema = mask
            .iter()
            .fold(schema, |it, mask| mask.describe(it))
            .build()?;
        let default = schema.default_value();
        Ok(Some(Self {
            index,
            name: column.name().to_owned(),
            made_up: match is_optional {
                true => Value::Null,
                false => default.cloned().unwrap_or_else(|| codec.zero()),
            },
            placeholder: codec.unchanged(schema.as_ref(), &config.placeholder),
            schema,
            sql_type,
            dialect,
            is_optional,
            mask,
        }))
    }

    /// Fills `place`, which holds a null, if the cell is one of the commonest, and says whether it
    /// is. [`value`](Self::value) gives the same, but moving that costs more than making it.
    #[inline(always)]
    pub(super) fn fill_common(&self, cell: &Cell<'_>, place: &mut Value) -> bool {
        match (cell, &self.sql_type) {
            (Cell::Null, _) if self.is_optional => {}
            (Cell::Text(_), SqlType::Json) if self.dialect == Dialect::MySql => return false,
            (Cell::Text(text), sql_type) if sql_type.is_textual() => fill_text(place, text),
            (Cell::Text(text), SqlType::Boolean) if matches!(&**text, "t" | "f") => {
                fill(place, Value::Boolean(text == "t"));
            }
            (Cell::Text(text), &SqlType::Integer { width, min, max }) => {
                match (
                    width,
                    text.parse().ok().filter(|it| (min..=max).contains(it)),
                ) {
                    (Type::Int64, Some(number)) => fill(place, Value::Int64(number)),
                    (Type::Int32, Some(number)) => fill(place, Value::Int32(number as i32)),
                    _ => return false,
                }
            }
            _ => return false,
        }
        true
    }

    /// The value of a cell that must hold one, or null.
    #[inline]
    pub(super) fn value(
        &self,
        cell: &Cell<'_>,
        config: &Config,
        is_snapshot: bool,
    ) -> Result<Value> {
        let (sql_type, dialect) = (&self.sql_type, self.dialect);
        let codec = Codec {
            sql_type,
            dialect,
            modes: &config.modes,
            is_snapshot,
        };
        let value = match cell {
            Cell::Null if self.is_optional => Ok(Value::Null),
            Cell::Null | Cell::Absent | Cell::Unchanged => Err(missing(cell)),
            _ => match codec.value(cell) {
                // The cell had a value, so this null means that Debezium has no form for it.
                Ok(Value::Null) => self.unrepresentable(codec),
                value => value,
            },
        };
        value.map_err(|error| error.in_field(&self.name))
    }

    pub(super) fn is_masked(&self) -> bool {
        self.mask.is_some()
    }

    pub(super) fn apply_mask(&self, value: &mut Value) {
        if let Some(mask) = &self.mask {
            mask.apply(value, self.placeholder.as_ref());
        }
    }

    pub(super) fn made_up(&self) -> Value {
        self.made_up.clone()
    }

    pub(super) fn placeholder(&self) -> Result<Value> {
        self.placeholder.clone().ok_or_else(|| {
            Error::data("the log left out an unchanged value, and its type has no placeholder")
                .with_help(LOG_WHOLE_ROWS)
                .in_field(&self.name)
        })
    }

    /// For a zero date, and for NaN where it may be null.
    #[cold]
    fn unrepresentable(&self, codec: Codec<'_>) -> Result<Value> {
        match (self.is_optional, self.dialect) {
            (true, _) => {}
            (false, Dialect::MySql) => {
                let problem = "a zero date would be null, but the column is NOT NULL";
                codec.check_loss(Loss::RANGE, problem, Some(AS_TEXT))?;
            }
            (false, _) => {
                let problem = "NaN and the infinities would be null, but the column is NOT NULL";
                return Err(Error::data(problem).with_help(KEEP_NAN));
            }
        }
        Ok(self.made_up())
    }
}

pub(super) const LOG_WHOLE_ROWS: &str =
    "make the log hold whole rows, with `REPLICA IDENTITY FULL`";

/// Whose type a column has, and its name without any prefix.
fn dialect_of(column: &Column, source: SourceType) -> (Dialect, &str) {
    let unless_prefixed = match source {
        SourceType::MySql => Dialect::MySql,
        SourceType::Ydb => Dialect::Ydb,
        _ => Dialect::Postgres,
    };
    Dialect::strip_prefix(column.type_name()).unwrap_or((unless_prefixed, column.type_name()))
}

fn schema(codec: Codec<'_>, column: &Column, type_name: &str, config: &Config) -> SchemaBuilder {
    let is_binary = match codec.sql_type {
        SqlType::Array(items) => matches!(**items, SqlType::Binary { .. }),
        other => matches!(other, SqlType::Binary { .. }),
    };
    let binary_mode =
        Some(config.modes.binary).filter(|&mode| is_binary && mode != BinaryMode::Bytes);
    let describe = |schema: SchemaBuilder, type_name: &str| {
        if !config.adds_original_types {
            return schema;
        }
        let info = OriginalType::describe(codec.dialect, type_name, column, binary_mode);
        schema.parameter(ORIGINAL_TYPE_INFO, info)
    };
    // An array's items get their own original type, which is the array's without `[]`.
    let schema = codec.schema(&|items| describe(items, type_name.trim_end_matches("[]")));
    describe(schema, type_name).default_value(codec.default_value(column))
}

#[cold]
fn unknown_type(column: &Column, source: SourceType) -> Error {
    let policy = UNKNOWN_TYPES_POLICY.name();
    let mut help = format!("set `{policy}` to `to_string` to pass its text, or to `skip`");
    if source == SourceType::Common {
        help += "; if the database is not PostgreSQL, set `dt.source.type`";
    }
    let (name, type_name) = (Quoted(column.name()), Quoted(column.type_name()));
    Error::data(format!(
        "column {name} has the type {type_name}, which has no mapping"
    ))
    .with_help(help)
}

#[cold]
fn missing(cell: &Cell<'_>) -> Error {
    match cell {
        Cell::Null => Error::data("the column is NOT NULL, but the value is null"),
        _ => Error::data(format!(
            "expected a value or null, found {}",
            cell.describe()
        )),
    }
}
