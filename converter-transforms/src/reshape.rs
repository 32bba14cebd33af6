//! Rebuilding a struct under another schema, in place, by a plan made once for each schema.

use converter_core::cache::SharedSchema;
use converter_core::{Data, Field, Result, SchemaBuilder, SchemaPart, SchemaRef, Value};

use crate::operand::{require_struct, values_of};

/// The way from one struct schema to another that keeps the order of its fields, lacks some of
/// them, or has more at its end.
#[derive(Debug)]
pub(crate) struct Reshape {
    target: SharedSchema,
    arity: usize,
    /// What nulls become, by their position in the source.
    defaults: Vec<(usize, Value)>,
    /// Whether each field of the source stays. Empty if all do.
    kept: Vec<bool>,
}

impl Reshape {
    /// To a schema that has a place for each field of `source`.
    pub(crate) fn new(
        source: SchemaRef<'_>,
        target: SchemaBuilder,
        replaces_nulls: bool,
    ) -> Result<Self> {
        require_struct(source)?;
        let defaults = source
            .fields()
            .filter_map(|field| Some((field.index(), default_of(field.schema(), replaces_nulls)?)));
        Ok(Self {
            target: SharedSchema::new(target.build()?),
            arity: source.fields().len(),
            defaults: defaults.collect(),
            kept: Vec::new(),
        })
    }

    /// To a required struct with further fields.
    pub(crate) fn appending<'a>(
        source: SchemaRef<'_>,
        added: impl IntoIterator<Item = (&'a str, SchemaPart)>,
        replaces_nulls: bool,
    ) -> Result<Self> {
        let target = with_fields(required(source.to_builder()), added);
        Self::new(source, target, replaces_nulls)
    }

    /// To a required struct of the fields that `name_of` gives a name.
    pub(crate) fn keeping<'a>(
        source: SchemaRef<'a>,
        name_of: impl Fn(Field<'a>) -> Option<&'a str>,
        replaces_nulls: bool,
    ) -> Result<Self> {
        let fields = source
            .fields()
            .filter_map(|field| Some((name_of(field)?, field.schema())));
        let target = with_fields(required(source.to_builder().without_fields()), fields);
        let kept = source
            .fields()
            .map(|field| name_of(field).is_some())
            .collect();
        Ok(Self {
            kept,
            ..Self::new(source, target, replaces_nulls)?
        })
    }

    pub(crate) fn target(&self) -> &SharedSchema {
        &self.target
    }

    /// The whole way: [`open`](Self::open), then [`close`](Self::close).
    #[inline]
    pub(crate) fn apply(
        &self,
        value: Value,
        added: impl IntoIterator<Item = Value>,
    ) -> Result<Data> {
        Ok(self.close(self.open(value)?, added))
    }

    /// A struct's values in the source's positions, with defaults for nulls.
    #[inline]
    pub(crate) fn open(&self, mut value: Value) -> Result<Vec<Value>> {
        let mut values = std::mem::take(values_of(&mut value, self.arity)?);
        for (index, default) in &self.defaults {
            if values[*index].is_null() {
                values[*index] = default.clone();
            }
        }
        Ok(values)
    }

    /// Takes out what the target lacks, and appends what it adds.
    #[inline]
    pub(crate) fn close(
        &self,
        mut values: Vec<Value>,
        added: impl IntoIterator<Item = Value>,
    ) -> Data {
        if !self.kept.is_empty() {
            // `retain` visits each value once and in order, so the two lists stay in step.
            let mut kept = self.kept.iter();
            values.retain(|_| kept.next() == Some(&true));
        }
        values.extend(added);
        Data::from_parts(Some(self.target.get()), Value::Struct(values))
    }
}

/// What a null under `schema` becomes, if anything. A required field has no null to keep.
pub(crate) fn default_of(schema: SchemaRef<'_>, replaces_nulls: bool) -> Option<Value> {
    schema
        .default_value()
        .filter(|_| replaces_nulls || !schema.is_optional())
        .cloned()
}

/// `value`, or for a null the default.
#[inline]
pub(crate) fn or_default(value: Value, default: Option<&Value>) -> Value {
    match default {
        Some(default) if value.is_null() => default.clone(),
        _ => value,
    }
}

/// Most of Java's transforms copy a struct's name, version, doc and parameters, and nothing else.
pub(crate) fn required(schema: SchemaBuilder) -> SchemaBuilder {
    schema.optional_if(false).default_value(Value::Null)
}

pub(crate) fn with_fields<'a>(
    schema: SchemaBuilder,
    fields: impl IntoIterator<Item = (&'a str, impl Into<SchemaPart>)>,
) -> SchemaBuilder {
    fields
        .into_iter()
        .fold(schema, |schema, (name, part)| schema.field(name, part))
}

/// A copy of a struct's schema, without its default, in which some fields have other schemas.
pub(crate) fn with_replaced_fields(
    source: SchemaRef<'_>,
    mut replacement: impl FnMut(Field<'_>) -> Result<Option<SchemaPart>>,
) -> Result<SchemaBuilder> {
    let labels = source
        .to_builder()
        .without_fields()
        .default_value(Value::Null);
    source.fields().try_fold(labels, |schema, field| {
        let part = replacement(field).map_err(|error| error.in_field(field.name()))?;
        Ok(schema.field(field.name(), part.unwrap_or_else(|| field.schema().into())))
    })
}
