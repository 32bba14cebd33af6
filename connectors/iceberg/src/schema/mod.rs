//! The Iceberg schema for a record: a new table's, or an existing one's with
//! the changes that the record needs.

mod evolve;
mod types;

pub(crate) use self::evolve::{evolved, for_new_table};

use iceberg::spec::{NestedFieldRef, Schema};
use kconv::text::Quoted;
use kconv::{Error, Result};

use crate::settings::ColumnRules;

/// The column that a setting names, where dots descend into structs.
pub(crate) fn column<'a>(
    schema: &'a Schema,
    name: &str,
    rules: ColumnRules,
) -> Result<&'a NestedFieldRef> {
    let in_any_case =
        || (schema.field_by_name_case_insensitive(name)).filter(|_| rules.ignores_case);
    let found = schema.field_by_name(name).or_else(in_any_case);
    // Only primitives outside of lists and maps have an accessor.
    let found = found.filter(|it| schema.accessor_by_field_id(it.id).is_some());
    found.ok_or_else(|| {
        let name = Quoted(name);
        Error::config(format!("there is no column {name} of a primitive type"))
    })
}
