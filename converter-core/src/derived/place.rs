//! The structs of one field that hold what a format cannot nest.
//!
//! No format has an optional inside an optional. Protobuf also has no optional list, no list of
//! lists and no null in a list, and its root must be a message.

use super::describe::{Body, Shape};
use super::{Dialect, Mapping};
use crate::typed::unions::is_union;
use crate::{DataRef, Field, Kind, SchemaRef, Value};

/// The field of a wrapper, and the name of the `oneof` in an enum's message.
pub(super) const VALUE: &str = "value";
/// The field of a wrapper around a list or a map.
pub(super) const VALUES: &str = "values";

impl Mapping {
    /// The schema inside `wire`, if that only wraps a value of the shape `own`.
    pub(super) fn unwrap<'a>(&self, own: &Shape, wire: SchemaRef<'a>) -> Option<SchemaRef<'a>> {
        let field = only_field(wire)?;
        let is_wrapper = match (own, self.model.definition(own).map(|it| &it.body)) {
            (Shape::Option(_), _) => self.wraps_every_option(own, wire),
            (_, Some(Body::Record(_) | Body::Union(_))) => false,
            _ => self.dialect == Dialect::Protobuf,
        };
        is_wrapper.then(|| field.schema())
    }

    /// Whether a JSON document is its text under `wire`. JSON itself needs no such detour.
    pub(super) fn has_json_as_text(&self, wire: SchemaRef<'_>) -> bool {
        self.dialect != Dialect::JsonSchema && Kind::of(wire) == Kind::String
    }

    /// Whether each of the options that are nested in `own` has a wrapper. Otherwise the outermost
    /// is a null in the place of `wire`.
    fn wraps_every_option(&self, own: &Shape, wire: SchemaRef<'_>) -> bool {
        let Shape::Option(inner) = own else {
            return true;
        };
        let mut held = &**inner;
        while let Shape::Option(inner) = held {
            held = inner;
        }
        // A user's own struct may be named like a wrapper.
        let held = self.model.definition(held).map(|it| &*it.name.short);
        let is_named_so = |name: &str| name.starts_with("Optional") && Some(name) != held;
        short_name(wire).is_some_and(is_named_so)
            && only_field(wire).is_some_and(|field| {
                field.name() == VALUE && self.wraps_every_option(inner, field.schema())
            })
    }
}

/// The field of a struct that has no other, and is no union.
pub(super) fn only_field(schema: SchemaRef<'_>) -> Option<Field<'_>> {
    let mut fields = schema.fields();
    (fields.len() == 1 && !is_union(schema)).then(|| fields.next())?
}

/// The value of a struct's only field. A null stays a null.
pub(super) fn inside(wrapper: DataRef<'_>) -> DataRef<'_> {
    let schema = wrapper.schema().and_then(only_field).map(Field::schema);
    match wrapper.value() {
        Value::Struct(values) => DataRef::new(schema, values.first().unwrap_or(&Value::Null)),
        other => DataRef::new(schema, other),
    }
}

pub(super) fn short_name(schema: SchemaRef<'_>) -> Option<&str> {
    schema.name()?.rsplit('.').next()
}
