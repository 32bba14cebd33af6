//! Values paired with their schemas.

mod struct_builder;
mod temporal;
mod view;

pub use struct_builder::StructBuilder;
pub(crate) use temporal::Temporal;
pub use view::DataRef;

use crate::schema::check_value;
use crate::{Result, Schema, Value};

/// A [`Value`] with its [`Schema`], if it has one: what a converter reads and writes.
///
/// ```
/// use converter_core::{Data, Decimal, SchemaBuilder};
///
/// let schema = SchemaBuilder::structure()
///     .field("id", SchemaBuilder::int64())
///     .field("total", SchemaBuilder::decimal(2))
///     .build()?;
/// let order = Data::builder(&schema).set("id", 7_i64)?.set("total", Decimal::new(1234, 2))?.build()?;
///
/// assert_eq!(order.field("total")?.as_decimal()?.to_string(), "12.34");
/// # Ok::<(), converter_core::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Data {
    schema: Option<Schema>,
    value: Value,
}

impl Data {
    /// A null without a schema: the value of a tombstone. A null under a schema is not this.
    pub const NULL: Self = Self {
        schema: None,
        value: Value::Null,
    };

    /// A value under a schema.
    ///
    /// # Errors
    ///
    /// A data error, with the field's path, if the value does not fit.
    pub fn new(schema: &Schema, value: impl Into<Value>) -> Result<Self> {
        let value = value.into();
        check_value(schema.as_ref(), &value)?;
        Ok(Self {
            schema: Some(schema.clone()),
            value,
        })
    }

    /// A value without a schema.
    pub fn schemaless(value: impl Into<Value>) -> Self {
        Self {
            schema: None,
            value: value.into(),
        }
    }

    /// Starts a struct whose fields are set by name and checked.
    pub fn builder(schema: &Schema) -> StructBuilder {
        StructBuilder::new(schema)
    }

    /// Pairs a schema and a value without checking them. An encoder refuses a value that does not
    /// fit.
    #[inline]
    pub fn from_parts(schema: Option<Schema>, value: Value) -> Self {
        Self { schema, value }
    }

    /// Takes the data apart, at no cost.
    #[inline]
    pub fn into_parts(mut self) -> (Option<Schema>, Value) {
        // A type with `Drop` cannot be taken apart by moving its fields.
        (self.schema.take(), self.value.take())
    }

    /// The schema.
    #[inline]
    pub fn schema(&self) -> Option<&Schema> {
        self.schema.as_ref()
    }

    /// The value.
    #[inline]
    pub fn value(&self) -> &Value {
        &self.value
    }

    /// The value, to be changed in place. Nothing checks that it still fits.
    #[inline]
    pub fn value_mut(&mut self) -> &mut Value {
        &mut self.value
    }

    /// Whether the value is null, under a schema or not.
    #[inline]
    pub fn is_null(&self) -> bool {
        self.value.is_null()
    }

    /// A view that reads by name and knows the logical types.
    pub fn as_ref(&self) -> DataRef<'_> {
        DataRef::new(self.schema.as_ref().map(Schema::as_ref), &self.value)
    }

    /// Short for [`DataRef::field`].
    ///
    /// # Errors
    ///
    /// A data error if there is no such field.
    pub fn field(&self, name: &str) -> Result<DataRef<'_>> {
        self.as_ref().field(name)
    }
}

/// Drops the schema, so that a struct can be set as a field of another.
impl From<Data> for Value {
    fn from(mut data: Data) -> Self {
        data.value.take()
    }
}

impl Drop for Data {
    #[inline]
    fn drop(&mut self) {
        // This is quicker than the drop that the compiler derives; see `Value::release`.
        self.value.release();
    }
}
