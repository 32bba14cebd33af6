use crate::text::{Quoted, closest};
use crate::{Data, Decimal, Error, Kind, Limits, LogicalType, Result, SchemaRef, Value};

/// A borrowed value with its schema, read by name.
///
/// The `as_…` methods fail on a null and never put the default in its place; see
/// [`non_null`](DataRef::non_null). Their errors name the field.
///
/// ```
/// use converter_core::{Data, LogicalType, SchemaBuilder};
///
/// let schema = SchemaBuilder::structure()
///     .field("day", SchemaBuilder::logical(LogicalType::EpochDate))
///     .field("qty", SchemaBuilder::int32().optional().default_value(5))
///     .build()?;
/// let row = Data::builder(&schema).set("day", 19_000)?.build()?;
///
/// assert_eq!(row.field("day")?.as_epoch_days()?, 19_000);
/// assert!(row.field("qty")?.non_null().is_none());
/// # Ok::<(), converter_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct DataRef<'a> {
    schema: Option<SchemaRef<'a>>,
    value: &'a Value,
    /// The field that holds the value, for errors.
    field_name: Option<&'a str>,
}

impl<'a> DataRef<'a> {
    /// Pairs a value with its schema, with no check.
    pub fn new(schema: Option<SchemaRef<'a>>, value: &'a Value) -> Self {
        Self {
            schema,
            value,
            field_name: None,
        }
    }

    /// The schema.
    pub fn schema(self) -> Option<SchemaRef<'a>> {
        self.schema
    }

    /// The bare value.
    pub fn value(self) -> &'a Value {
        self.value
    }

    /// An owned copy.
    pub fn to_data(self) -> Data {
        Data::from_parts(self.schema.map(SchemaRef::to_schema), self.value.clone())
    }

    /// Whether the value is null.
    pub fn is_null(self) -> bool {
        self.value.is_null()
    }

    /// The view, unless the value is null.
    pub fn non_null(self) -> Option<Self> {
        (!self.is_null()).then_some(self)
    }

    /// A struct's field, or the value of a map's string key.
    ///
    /// # Errors
    ///
    /// A data error if there is none, or this is neither a struct nor a map.
    pub fn field(self, name: &str) -> Result<Self> {
        let found = match (self.schema, self.value) {
            (Some(schema), Value::Struct(values)) => {
                let field = schema
                    .field(name)
                    .ok_or_else(|| Error::no_such_field(schema, name));
                field.and_then(|field| match values.get(field.index()) {
                    Some(value) => Ok(Self::named(Some(field.schema()), value, field.name())),
                    None => Err(Error::wrong_field_count(
                        schema.fields().len(),
                        values.len(),
                    )),
                })
            }
            (schema, Value::Map(map)) => {
                // `Map::get` would not give the key, whose borrow must outlive `name`.
                let entry = map.iter().find_map(|entry| match entry {
                    (Value::String(key), value) if key == name => Some((key, value)),
                    _ => None,
                });
                entry
                    .map(|(key, value)| Self::named(schema.and_then(SchemaRef::values), value, key))
                    .ok_or_else(|| Error::data(format!("the map has no key {}", Quoted(name))))
            }
            _ => return Err(self.expected("a struct or a map")),
        };
        found.map_err(|error| self.locate(error))
    }

    /// A struct's fields with their names, in order.
    ///
    /// # Errors
    ///
    /// A data error if this is no struct.
    pub fn fields(self) -> Result<impl ExactSizeIterator<Item = (&'a str, Self)>> {
        let (Some(schema), Value::Struct(values)) = (self.schema, self.value) else {
            return Err(self.expected("a struct with a schema"));
        };
        // `zip` would hide a struct that has too few or too many values.
        if schema.fields().len() != values.len() {
            return Err(self.locate(Error::wrong_field_count(
                schema.fields().len(),
                values.len(),
            )));
        }
        Ok(schema.fields().zip(values).map(|(field, value)| {
            (
                field.name(),
                Self::named(Some(field.schema()), value, field.name()),
            )
        }))
    }

    /// An array's items.
    ///
    /// # Errors
    ///
    /// A data error if this is no array.
    pub fn items(self) -> Result<impl ExactSizeIterator<Item = Self>> {
        let Value::Array(items) = self.value else {
            return Err(self.expected("an array"));
        };
        let schema = self.schema.and_then(SchemaRef::items);
        Ok(items.iter().map(move |value| Self {
            schema,
            value,
            ..self
        }))
    }

    /// A map's keys and values, in order.
    ///
    /// # Errors
    ///
    /// A data error if this is no map.
    pub fn entries(self) -> Result<impl ExactSizeIterator<Item = (Self, Self)>> {
        let Value::Map(map) = self.value else {
            return Err(self.expected("a map"));
        };
        let keys = self.schema.and_then(SchemaRef::keys);
        let values = self.schema.and_then(SchemaRef::values);
        Ok(map.iter().map(move |(key, value)| {
            (
                Self {
                    schema: keys,
                    value: key,
                    ..self
                },
                Self {
                    schema: values,
                    value,
                    ..self
                },
            )
        }))
    }

    /// The value as a boolean. Any other value is an error.
    pub fn as_bool(self) -> Result<bool> {
        match self.value {
            Value::Boolean(value) => Ok(*value),
            _ => Err(self.expected(Kind::Boolean)),
        }
    }

    /// The value as an `i64`, from an integer of any width. Any other value is an error.
    pub fn as_i64(self) -> Result<i64> {
        match *self.value {
            Value::Int8(value) => Ok(value.into()),
            Value::Int16(value) => Ok(value.into()),
            Value::Int32(value) => Ok(value.into()),
            Value::Int64(value) => Ok(value),
            Value::UInt64(_) => Err(self.locate(Error::mismatch(Kind::Int64, self.value))),
            _ => Err(self.expected("an integer")),
        }
    }

    /// The value as a `u64`, from an integer that is not negative. Any other value is an error.
    pub fn as_u64(self) -> Result<u64> {
        if let Value::UInt64(value) = *self.value {
            return Ok(value);
        }
        let negative = |_| {
            self.locate(Error::data(
                "expected an unsigned integer, found a negative one",
            ))
        };
        self.as_i64()?.try_into().map_err(negative)
    }

    /// The value as an `f64`, from a float of either width. Any other value is an error.
    pub fn as_f64(self) -> Result<f64> {
        match *self.value {
            Value::Float32(value) => Ok(value.into()),
            Value::Float64(value) => Ok(value),
            _ => Err(self.expected("a float")),
        }
    }

    /// The value as a string. Any other value is an error.
    pub fn as_str(self) -> Result<&'a str> {
        match self.value {
            Value::String(text) => Ok(text),
            _ => Err(self.expected(Kind::String)),
        }
    }

    /// The value as bytes. Any other value is an error.
    pub fn as_bytes(self) -> Result<&'a [u8]> {
        match self.value {
            Value::Bytes(bytes) => Ok(bytes),
            _ => Err(self.expected(Kind::Bytes)),
        }
    }

    /// Connect's Decimal or Debezium's `VariableScaleDecimal`, or else an error.
    pub fn as_decimal(self) -> Result<Decimal> {
        match (self.logical_type(), self.value) {
            (_, Value::Decimal(decimal)) => Ok(decimal.clone()),
            (Some(LogicalType::VariableScaleDecimal), Value::Struct(_)) => self
                .variable_scale_decimal()
                .map_err(|error| self.locate(error)),
            _ => Err(self.expected(Kind::Decimal)),
        }
    }

    /// Connect's or Debezium's Date as days since 1970-01-01, or else an error.
    pub fn as_epoch_days(self) -> Result<i32> {
        match (self.logical_type(), self.value) {
            (_, &Value::Date(days)) | (Some(LogicalType::EpochDate), &Value::Int32(days)) => {
                Ok(days)
            }
            _ => Err(self.expected(Kind::Date)),
        }
    }

    /// A time that Connect or Debezium stores as a number, in nanoseconds since midnight, or else
    /// an error.
    pub fn as_nanos_of_day(self) -> Result<i128> {
        use LogicalType::{MicroTime, MilliTime, NanoTime};
        match (self.logical_type(), self.value) {
            (_, &Value::Time(millis)) => Ok(nanoseconds(millis.into(), LogicalType::Time)),
            (_, &Value::NanoTime(nanos)) => Ok(nanos.into()),
            (Some(time @ (MilliTime | MicroTime | NanoTime)), _) => {
                Ok(nanoseconds(self.as_i64()?, time))
            }
            _ => Err(self.expected(Kind::Time)),
        }
    }

    /// A timestamp that is stored as a number, in nanoseconds since 1970, or else
    /// an error.
    pub fn as_epoch_nanos(self) -> Result<i128> {
        use LogicalType::*;
        match (self.logical_type(), self.value) {
            (_, &Value::Timestamp(millis)) => Ok(nanoseconds(millis, Timestamp)),
            (_, &Value::NanoTimestamp { millis, nanos }) => {
                Ok(nanoseconds(millis, Timestamp) + i128::from(nanos))
            }
            (
                Some(
                    timestamp @ (MilliTimestamp | MicroTimestamp | NanoTimestamp | MicroInstant
                    | NanoInstant),
                ),
                _,
            ) => Ok(nanoseconds(self.as_i64()?, timestamp)),
            _ => Err(self.expected(Kind::Timestamp)),
        }
    }

    /// The view without its field's name, for code that adds the path to errors itself.
    pub(crate) fn unnamed(self) -> Self {
        Self::new(self.schema, self.value)
    }

    fn named(schema: Option<SchemaRef<'a>>, value: &'a Value, name: &'a str) -> Self {
        Self {
            schema,
            value,
            field_name: Some(name),
        }
    }

    fn logical_type(self) -> Option<LogicalType> {
        self.schema?.logical_type()
    }

    pub(crate) fn variable_scale_decimal(self) -> Result<Decimal> {
        let parts = self.unnamed();
        let scale = i32::try_from(parts.field("scale")?.as_i64()?)
            .map_err(|_| Error::data("the scale does not fit an int32"))?;
        // The scale comes from the record, so it is checked like any other input.
        Limits::default().decimal_from_bytes(parts.field("value")?.as_bytes()?, scale)
    }

    fn expected(self, expected: impl std::fmt::Display) -> Error {
        self.locate(Error::data(format!(
            "expected {expected}, found {}",
            self.value.describe()
        )))
    }

    pub(crate) fn locate(self, error: Error) -> Error {
        match self.field_name {
            Some(name) => error.in_field(name),
            None => error,
        }
    }
}

fn nanoseconds(count: i64, counted_as: LogicalType) -> i128 {
    i128::from(count)
        * i128::from(
            counted_as
                .time_unit()
                .map_or(1, crate::TimeUnit::nanoseconds),
        )
}

impl Error {
    /// The error for a name that is none of a struct's fields, with the one that may be meant.
    #[cold]
    pub fn no_such_field(schema: SchemaRef<'_>, name: &str) -> Error {
        let error = Error::data(format!("the struct has no field {}", Quoted(name)));
        match closest(name, schema.fields().map(crate::Field::name)) {
            Some(meant) => error.with_help(format!("did you mean {}?", Quoted(meant))),
            None => error,
        }
    }
}
