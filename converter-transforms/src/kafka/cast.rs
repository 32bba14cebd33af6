//! Casts fields, or the whole operand, to a primitive type.

use converter_core::internal::java_text::{self, Notation};
use converter_core::internal::{Kind, describe};
use converter_core::{
    DataRef, Error, Plugin, Record, Result, SchemaBuilder, SchemaRef, Setting, Settings, Side,
    Transform, Type, Value,
};
use indexmap::IndexMap;

use crate::editor::{Edit, Editor};
use crate::java::number::{parse_float, wrapped_integer};
use crate::settings::{REPLACE_NULL, items, malformed};
use crate::{operand, plugin};

const CLASS: &str = "org.apache.kafka.connect.transforms.Cast";

const SPEC: Setting = Setting::list(
    "spec",
    "Items of `field:type`, or one type for the whole: int8, int16, int32, int64, float32, float64, boolean or string.",
)
.required();

const TARGETS: [Type; 8] = [
    Type::Int8,
    Type::Int16,
    Type::Int32,
    Type::Int64,
    Type::Float32,
    Type::Float64,
    Type::Boolean,
    Type::String,
];

pub(super) fn plugins() -> Vec<Plugin> {
    plugin::for_each_side(CLASS, &[SPEC, REPLACE_NULL], Cast::new)
}

#[derive(Debug)]
struct Cast {
    side: Side,
    editor: Editor<To>,
}

impl Cast {
    fn new(side: Side, settings: &Settings) -> Result<Self> {
        let invalid = || malformed(settings, &SPEC, "`field:type`").with_help(SPEC.doc());
        let to = |name: &str| {
            let is_named = |target: &Type| target.to_string().eq_ignore_ascii_case(name.trim());
            TARGETS.into_iter().find(is_named).map(To).ok_or_else(invalid)
        };
        let of_field = |item: &str| {
            let (field, target) = item.split_once(':').ok_or_else(invalid)?;
            Ok((field.trim().to_owned(), to(target)?))
        };
        let editor = match items(settings, &SPEC)?[..] {
            [whole] if !whole.contains(':') => Editor::of_whole(to(whole)?),
            ref items => {
                let casts = items.iter().copied().map(of_field).collect::<Result<IndexMap<_, _>>>();
                Editor::of_fields(casts?.into_iter().collect(), settings.boolean(&REPLACE_NULL))
            }
        };
        Ok(Self { side, editor })
    }
}

impl Transform for Cast {
    fn apply(&self, record: Record) -> Result<Option<Record>> {
        operand::change_unless_null(record, self.side, |data| self.editor.apply(data))
    }
}

/// One of the [`TARGETS`].
#[derive(Debug)]
struct To(Type);

impl Edit for To {
    fn value(&self, value: Value) -> Result<Value> {
        Ok(match (value, self.0) {
            (value @ (Value::Array(_) | Value::Map(_) | Value::Struct(_)), _) => {
                return Err(self.impossible(&value));
            }
            (text @ Value::String(_), Type::String) => text,
            (value, Type::String) => java_text::to_string(
                DataRef::new(None, &value),
                Notation::Header,
                converter_core::Loss::ALL,
            )?
            .into(),
            (Value::String(text), _) => self.of_text(&text)?,
            (Value::Boolean(value), _) => self.of_integer(value.into()),
            (Value::Int8(number), _) => self.of_integer(number.into()),
            (Value::Int16(number), _) => self.of_integer(number.into()),
            (Value::Int32(number) | Value::Date(number) | Value::Time(number), _) => {
                self.of_integer(number.into())
            }
            (Value::Int64(number) | Value::Timestamp(number), _) => self.of_integer(number),
            (Value::Float32(number), _) => self.of_float(number.into()),
            (Value::Float64(number), _) => self.of_float(number),
            (Value::Decimal(decimal), Type::Float32 | Type::Float64) => {
                self.of_text(&decimal.to_string())?
            }
            (Value::Decimal(decimal), _) => self.of_integer(wrapped_integer(&decimal)),
            (other, _) => return Err(self.impossible(&other)),
        })
    }

    fn schema(&self, schema: SchemaRef<'_>) -> Result<Option<SchemaBuilder>> {
        self.bare_schema(schema).map(Some)
    }

    /// Keeps the labels, unless they would make the new value pass for a Date or its kin.
    fn whole_schema(&self, schema: SchemaRef<'_>) -> Result<Option<SchemaBuilder>> {
        let mut target = self.bare_schema(schema)?;
        if !matches!(Kind::of(schema), Kind::Decimal | Kind::Date | Kind::Time | Kind::Timestamp) {
            target = schema.name().into_iter().fold(target, SchemaBuilder::name);
            target = schema.doc().into_iter().fold(target, SchemaBuilder::doc);
            target = schema
                .parameters()
                .fold(target.version(schema.version()), |target, (name, value)| {
                    target.parameter(name, value)
                });
        }
        Ok(Some(target))
    }
}

impl To {
    fn bare_schema(&self, schema: SchemaRef<'_>) -> Result<SchemaBuilder> {
        let default = schema.default_value().map(|default| self.value(default.clone()));
        let default = default.transpose().map_err(|error| error.context("in the default"))?;
        Ok(SchemaBuilder::new(self.0).optional_if(schema.is_optional()).default_value(default))
    }

    fn of_integer(&self, number: i64) -> Value {
        match self.0 {
            Type::Int8 => Value::Int8(number as i8),
            Type::Int16 => Value::Int16(number as i16),
            Type::Int32 => Value::Int32(number as i32),
            Type::Float32 => Value::Float32(number as f32),
            Type::Float64 => Value::Float64(number as f64),
            Type::Boolean => Value::Boolean(number != 0),
            _ => Value::Int64(number),
        }
    }

    fn of_float(&self, number: f64) -> Value {
        match self.0 {
            Type::Float32 => Value::Float32(number as f32),
            Type::Float64 => Value::Float64(number),
            Type::Int64 => Value::Int64(number as i64),
            _ => self.of_integer((number as i32).into()),
        }
    }

    fn of_text(&self, text: &str) -> Result<Value> {
        let value = match self.0 {
            Type::Int8 => text.parse().ok().map(Value::Int8),
            Type::Int16 => text.parse().ok().map(Value::Int16),
            Type::Int32 => text.parse().ok().map(Value::Int32),
            Type::Int64 => text.parse().ok().map(Value::Int64),
            Type::Float32 => parse_float(text).map(Value::Float32),
            Type::Float64 => parse_float(text).map(Value::Float64),
            _ => Some(text.eq_ignore_ascii_case("true").into()),
        };
        value.ok_or_else(|| {
            Error::data(format!("expected a number that fits {}, found other text", self.0))
                .with_content(text)
        })
    }

    #[cold]
    fn impossible(&self, value: &Value) -> Error {
        Error::data(format!("cannot cast {} to {}", describe(value), self.0))
            .with_help("bytes can be cast to a string only; arrays, maps and structs not at all")
    }
}
