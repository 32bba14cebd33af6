//! A one-line notation for schemas: `struct? shop.Order {id: int64, tags: array<string>}`.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use super::{Schema, SchemaRef, Type};
use crate::text::Printable;

/// Deeper parts, and the fields of a struct that was already shown, appear as `..`.
const LEVELS_SHOWN: usize = 32;

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_ref().fmt(f)
    }
}

impl fmt::Debug for SchemaRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_schema(f, *self, 0, &mut HashSet::new())
    }
}

fn write_schema(
    f: &mut fmt::Formatter<'_>,
    schema: SchemaRef<'_>,
    level: usize,
    shown: &mut HashSet<usize>,
) -> fmt::Result {
    write_labels(f, schema)?;
    let (open, close) = match schema.base_type() {
        Type::Struct => (" {", "}"),
        Type::Array | Type::Map => ("<", ">"),
        _ => return Ok(()),
    };
    let children = &schema.node().children;
    if level == LEVELS_SHOWN || !shown.insert(Arc::as_ptr(children).addr()) {
        return write!(f, "{open}..{close}");
    }
    f.write_str(open)?;
    for (position, edge) in children.edges.iter().enumerate() {
        if position > 0 {
            f.write_str(", ")?;
        }
        if !edge.name.is_empty() {
            write!(f, "{}: ", Printable(&edge.name))?;
        }
        write_schema(f, schema.follow(edge), level + 1, shown)?;
    }
    f.write_str(close)
}

fn write_labels(f: &mut fmt::Formatter<'_>, schema: SchemaRef<'_>) -> fmt::Result {
    write!(
        f,
        "{}{}",
        schema.base_type(),
        if schema.is_optional() { "?" } else { "" }
    )?;
    if let Some(name) = schema.name() {
        write!(f, " {}", Printable(name))?;
    }
    if let Some(version) = schema.version() {
        write!(f, " v{version}")?;
    }
    if let Some(doc) = schema.doc() {
        write!(f, " {doc:?}")?;
    }
    for (name, value) in schema.parameters() {
        write!(f, " [{}={value:?}]", Printable(name))?;
    }
    match schema.default_value() {
        Some(default) => write!(f, " = {default:?}"),
        None => Ok(()),
    }
}
