use crate::schema::check_value;
use crate::{Data, Error, Kind, Result, Schema, Type, Value};

/// Builds a struct by the names of its fields. [`Data::builder`] starts one.
///
/// ```
/// use converter_core::{Data, SchemaBuilder};
///
/// let schema = SchemaBuilder::structure().field("id", SchemaBuilder::int64()).build()?;
///
/// let error = Data::builder(&schema).set("id", "seven").unwrap_err();
/// assert_eq!(error.to_string(), "field `id`: expected an int64, found a string");
/// # Ok::<(), converter_core::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct StructBuilder {
    schema: Schema,
    values: Vec<Value>,
}

impl StructBuilder {
    pub(super) fn new(schema: &Schema) -> Self {
        Self {
            schema: schema.clone(),
            values: vec![Value::Null; schema.fields().len()],
        }
    }

    /// Sets a field. One that is never set is null.
    ///
    /// # Errors
    ///
    /// A data error if there is no such field, or the value does not fit it.
    pub fn set(mut self, name: &str, value: impl Into<Value>) -> Result<Self> {
        let schema = self.schema.as_ref();
        let field = schema
            .field(name)
            .ok_or_else(|| Error::no_such_field(schema, name))?;
        let value = value.into();
        check_value(field.schema(), &value).map_err(|error| error.in_field(name))?;
        self.values[field.index()] = value;
        Ok(self)
    }

    /// The finished struct.
    ///
    /// # Errors
    ///
    /// A data error if the schema is no struct, or a required field without a default is not set.
    pub fn build(self) -> Result<Data> {
        if self.schema.base_type() != Type::Struct {
            return Err(Error::mismatch(
                Kind::of(self.schema.as_ref()),
                &Value::Struct(self.values),
            ));
        }
        for (field, value) in self.schema.fields().zip(&self.values) {
            // `set` has checked the values that were given, so only the nulls are left to check.
            if value.is_null() && field.schema().default_value().is_none() {
                check_value(field.schema(), value).map_err(|error| error.in_field(field.name()))?;
            }
        }
        Ok(Data::from_parts(
            Some(self.schema),
            Value::Struct(self.values),
        ))
    }
}
