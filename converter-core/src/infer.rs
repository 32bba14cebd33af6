//! A schema for values that have none.

use indexmap::IndexMap;

use crate::{Decimal, Error, Kind, Limits, Result, Schema, SchemaBuilder, Text, Type, Value};

/// The parameter of a Decimal that stands for JSON numbers, and so is written as a number.
pub const NUMERIC_DECIMAL: (&str, &str) = ("kconv.decimal.format", "NUMERIC");
/// The same for a Decimal that stands for a JSON string of digits.
pub const DIGITS_DECIMAL: (&str, &str) = (NUMERIC_DECIMAL.0, "DIGITS");

/// Works out the schema that fits every value that it is shown.
///
/// An object is a struct, with its fields in the order in which they were first seen. What is ever
/// missing or null is optional. Integers beside floats are floats, and numbers that neither type
/// holds are Decimals with the largest scale among them. What was only ever null, and the items of
/// arrays that were all empty, are optional strings.
#[derive(Debug, Default)]
pub struct Inference {
    root: Observations,
    limits: Limits,
}

/// What has been seen at one path.
#[derive(Debug, Default)]
struct Observations {
    /// How many values stood here that were not null.
    values: usize,
    has_null: bool,
    kind: Option<Kind>,
    /// Whether an int64 had more digits than a float keeps.
    has_long_integer: bool,
    /// The most digits after a number's point.
    scale: i32,
    items: Option<Box<Observations>>,
    fields: IndexMap<Text, Observations>,
}

impl Inference {
    /// An inference that has seen nothing.
    pub fn new(limits: Limits) -> Self {
        Self {
            root: Observations::default(),
            limits,
        }
    }

    /// Adds a value that was read from JSON. It fails, with the path, if the value's type disagrees
    /// with that of earlier ones.
    ///
    /// After an error, the schema may allow for a part of the value.
    pub fn add(&mut self, value: &Value) -> Result<()> {
        self.root.add(value, 1, &self.limits)
    }

    /// The schema so far, as a builder, so that it can be given a name.
    pub fn to_builder(&self) -> Result<SchemaBuilder> {
        if self.root.kind.is_none() {
            return Err(Error::data(
                "there is no value but null to infer a schema from",
            ));
        }
        Ok(self.root.to_builder(false))
    }

    /// The schema so far.
    pub fn schema(&self) -> Result<Schema> {
        let schema = self.to_builder()?.build()?;
        self.limits.check_schema(schema.as_ref()).map(|()| schema)
    }
}

impl Observations {
    fn add(&mut self, value: &Value, level: usize, limits: &Limits) -> Result<()> {
        let Some(kind) = Kind::of_value(value) else {
            self.has_null = true;
            return Ok(());
        };
        self.unify(kind, value)?;
        self.values += 1;
        match value {
            Value::Array(items) => {
                limits.check_nesting(level)?;
                let place = self.items.get_or_insert_default();
                (0..).zip(items).try_for_each(|(index, item)| {
                    place
                        .add(item, level + 1, limits)
                        .map_err(|error| error.at_index(index))
                })
            }
            Value::Map(members) => {
                limits.check_nesting(level)?;
                members.iter().try_for_each(|(key, value)| {
                    let name = field_name(key)?;
                    let place = self.fields.entry(name.clone()).or_default();
                    place
                        .add(value, level + 1, limits)
                        .map_err(|error| error.in_field(name))
                })
            }
            _ => Ok(()),
        }
    }

    fn unify(&mut self, kind: Kind, value: &Value) -> Result<()> {
        let scale = match value {
            &Value::Int64(integer) => {
                self.has_long_integer |= Decimal::from(integer).to_exact_f64().is_none();
                None
            }
            &Value::Float64(float) if float.fract() != 0.0 => {
                Decimal::from_float(float).map(|digits| digits.scale())
            }
            Value::Decimal(decimal) => Some(decimal.scale()),
            _ => None,
        };
        // The scale is kept for floats too, since a later number may turn the field into a Decimal.
        self.scale = self.scale.max(scale.unwrap_or(0));
        let unified = match (self.kind.unwrap_or(kind), kind) {
            _ if json_type(kind).is_none() => {
                return Err(Error::data(format!(
                    "expected a JSON value, found {}",
                    value.describe()
                )));
            }
            (earlier, _) if earlier == kind => kind,
            (Kind::Int64, Kind::Float64) | (Kind::Float64, Kind::Int64)
                if !self.has_long_integer =>
            {
                Kind::Float64
            }
            (earlier, _) if is_number(earlier) && is_number(kind) => Kind::Decimal,
            (earlier, _) => return Err(disagreement(earlier, kind)),
        };
        self.kind = Some(unified);
        Ok(())
    }

    fn to_builder(&self, is_missing: bool) -> SchemaBuilder {
        let builder = match (&self.items, self.kind.and_then(json_type)) {
            (Some(items), _) => SchemaBuilder::array(items.to_builder(false)),
            _ if self.kind == Some(Kind::Decimal) => {
                SchemaBuilder::decimal(self.scale).parameter(NUMERIC_DECIMAL.0, NUMERIC_DECIMAL.1)
            }
            (_, Some(base_type)) => SchemaBuilder::new(base_type),
            // Nothing but nulls stood here, so the type is unknown.
            _ => return SchemaBuilder::string().optional(),
        };
        let builder = self.fields.iter().fold(builder, |builder, (name, field)| {
            // A field that had fewer values than its struct was missing or null at least once.
            builder.field(name.as_str(), field.to_builder(field.values < self.values))
        });
        builder.optional_if(is_missing || self.has_null)
    }
}

fn is_number(kind: Kind) -> bool {
    matches!(kind, Kind::Int64 | Kind::Float64 | Kind::Decimal)
}

fn json_type(kind: Kind) -> Option<Type> {
    Some(match kind {
        Kind::Boolean => Type::Boolean,
        Kind::Int64 => Type::Int64,
        Kind::Float64 => Type::Float64,
        // A Decimal's base type is bytes, and a JSON object becomes a struct.
        Kind::Decimal => Type::Bytes,
        Kind::String => Type::String,
        Kind::Array => Type::Array,
        Kind::Map => Type::Struct,
        _ => return None,
    })
}

fn field_name(key: &Value) -> Result<&Text> {
    match key {
        Value::String(name) if !name.is_empty() => Ok(name),
        _ => Err(Error::data("a member has no name that a field could take")),
    }
}

#[cold]
fn disagreement(earlier: Kind, later: Kind) -> Error {
    Error::data(format!(
        "no one type holds all its values: found {earlier}, and later {later}"
    ))
    .with_help("make the values agree, or write the schema yourself")
}
