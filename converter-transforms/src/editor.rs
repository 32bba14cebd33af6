//! Changing some fields, or the whole operand, where they stand.

use converter_core::cache::{SchemaCache, SharedSchema};
use converter_core::{
    Data, LogicalType, Loss, Result, Schema, SchemaBuilder, SchemaRef, Settings, Value,
};

use crate::CACHE_CAPACITY;
use crate::operand::{into_map, require_struct, values_of};
use crate::reshape::{Reshape, with_replaced_fields};
use crate::settings::REPLACE_NULL;

/// What Cast, MaskField or TimestampConverter does to one value.
pub(crate) trait Edit {
    /// The new value for one that is not null. `logical` is that of its schema.
    fn value(&self, value: Value, logical: Option<LogicalType>) -> Result<Value>;

    /// The schema of the new values, unless it is the old one.
    fn schema(&self, schema: SchemaRef<'_>) -> Result<Option<SchemaBuilder>>;

    /// The same, for a whole key or value.
    fn whole_schema(&self, schema: SchemaRef<'_>) -> Result<Option<SchemaBuilder>> {
        self.schema(schema)
    }
}

/// Applies edits to an operand, with or without a schema. A null stays null.
#[derive(Debug)]
pub(crate) enum Editor<E> {
    Whole {
        edit: E,
        schemas: SchemaCache<SharedSchema>,
    },
    Fields {
        fields: Fields<E>,
        plans: SchemaCache<EditPlan>,
    },
}

#[derive(Debug)]
pub(crate) struct Fields<E> {
    edits: Vec<(String, E)>,
    replaces_nulls: bool,
    /// Whether a map gets a null for each field that it lacks, as in Java.
    adds_nulls: bool,
}

#[derive(Debug)]
pub(crate) struct EditPlan {
    reshape: Reshape,
    /// For each edit.
    places: Vec<Place>,
}

/// The position and the logical type of an edit's field, if the struct has it.
type Place = Option<(usize, Option<LogicalType>)>;

impl<E: Edit> Editor<E> {
    pub(crate) fn of_whole(edit: E) -> Self {
        Self::Whole {
            edit,
            schemas: SchemaCache::new(CACHE_CAPACITY),
        }
    }

    /// `edits` names each field once.
    pub(crate) fn of_fields(edits: Vec<(String, E)>, settings: &Settings) -> Self {
        let fields = Fields {
            edits,
            replaces_nulls: settings.boolean(&REPLACE_NULL),
            adds_nulls: settings.allowed_loss().contains(Loss::NULL),
        };
        Self::Fields {
            fields,
            plans: SchemaCache::new(CACHE_CAPACITY),
        }
    }

    pub(crate) fn apply(&self, data: Data) -> Result<Data> {
        match (self, data.into_parts()) {
            (Self::Whole { edit, .. }, (None, value)) => {
                Ok(Data::schemaless(edited(edit, value, None)?))
            }
            (Self::Whole { edit, schemas }, (Some(schema), value)) => {
                let target = schemas.get_or_make(&schema, "", || whole_schema(edit, &schema))?;
                Ok(Data::from_parts(
                    Some(target.get()),
                    edited(edit, value, schema.logical_type())?,
                ))
            }
            // A tombstone has no fields to edit. Under a struct's schema it falls through, and gets
            // the new schema.
            (Self::Fields { .. }, (schema, Value::Null))
                if schema
                    .as_ref()
                    .is_none_or(|schema| require_struct(schema.as_ref()).is_err()) =>
            {
                Ok(Data::from_parts(schema, Value::Null))
            }
            (Self::Fields { fields, .. }, (None, value)) => fields.edit_map(value),
            (Self::Fields { fields, plans }, (Some(schema), value)) => {
                let plan = plans.get_or_make(&schema, "", || fields.plan(schema.as_ref()))?;
                if value.is_null() {
                    return Ok(Data::from_parts(Some(plan.reshape.target().get()), value));
                }
                let mut values = plan.reshape.open(value)?;
                fields.edit_struct(&plan.places, &mut values)?;
                Ok(plan.reshape.close(values, []))
            }
        }
    }
}

impl<E: Edit> Fields<E> {
    fn plan(&self, schema: SchemaRef<'_>) -> Result<EditPlan> {
        require_struct(schema)?;
        let fields = self.edits.iter().map(|(name, _)| schema.field(name));
        let places: Vec<_> = fields
            .map(|field| field.map(|it| (it.index(), it.schema().logical_type())))
            .collect();
        let mut is_retyped = false;
        let mut target = with_replaced_fields(schema, |field| {
            let Some((_, edit)) = self.edits.iter().find(|(name, _)| name == field.name()) else {
                return Ok(None);
            };
            let replacement = edit.schema(field.schema())?;
            is_retyped |= replacement.is_some();
            Ok(replacement.map(Into::into))
        })?;
        // A struct's own default must fit the new types of its fields.
        if let Some(mut default) = schema.default_value().cloned() {
            if is_retyped {
                self.edit_struct(&places, values_of(&mut default, schema.fields().len())?)?;
            }
            target = target.default_value(default);
        }
        Ok(EditPlan {
            reshape: Reshape::new(schema, target, self.replaces_nulls)?,
            places,
        })
    }

    fn edit_struct(&self, places: &[Place], values: &mut [Value]) -> Result<()> {
        for ((name, edit), place) in self.edits.iter().zip(places) {
            if let Some((position, logical)) = *place {
                let value = &mut values[position];
                *value =
                    edited(edit, value.take(), logical).map_err(|error| error.in_field(name))?;
            }
        }
        Ok(())
    }

    fn edit_map(&self, value: Value) -> Result<Data> {
        let mut map = into_map(value)?;
        for (name, edit) in &self.edits {
            match map.get_mut(name) {
                Some(value) => {
                    *value =
                        edited(edit, value.take(), None).map_err(|error| error.in_field(name))?;
                }
                None if self.adds_nulls => drop(map.insert(name.as_str(), Value::Null)),
                None => {}
            }
        }
        Ok(Data::schemaless(map))
    }
}

#[inline]
fn edited(edit: &impl Edit, value: Value, logical: Option<LogicalType>) -> Result<Value> {
    if value.is_null() {
        Ok(value)
    } else {
        edit.value(value, logical)
    }
}

fn whole_schema(edit: &impl Edit, schema: &Schema) -> Result<SharedSchema> {
    let target = edit
        .whole_schema(schema.as_ref())?
        .unwrap_or_else(|| schema.to_builder());
    target.build().map(SharedSchema::new)
}
