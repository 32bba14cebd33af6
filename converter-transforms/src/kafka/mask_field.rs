//! Hides the values of fields.

use converter_core::{
    Decimal, Error, LogicalType, Loss, Map, Plugin, Record, Result, SchemaBuilder, SchemaRef,
    Setting, Settings, Side, Text, Transform, Value,
};

use crate::editor::{Edit, Editor};
use crate::exact::integer_part;
use crate::java::number::wrapped_integer;
use crate::operand::{self, refuse_null};
use crate::plugin;
use crate::settings::{REPLACE_NULL, names};

const CLASS: &str = "org.apache.kafka.connect.transforms.MaskField";

const FIELDS: Setting = Setting::list("fields", "The fields to mask.").required();
const REPLACEMENT: Setting = Setting::text(
    "replacement",
    "What numbers and strings become, in place of zero and the empty string.",
);

pub(super) fn plugins() -> Vec<Plugin> {
    plugin::for_each_side(CLASS, &[FIELDS, REPLACEMENT, REPLACE_NULL], MaskField::new)
}

#[derive(Debug)]
struct MaskField {
    side: Side,
    editor: Editor<Mask>,
}

impl MaskField {
    fn new(side: Side, settings: &Settings) -> Result<Self> {
        let mask = match settings.get(&REPLACEMENT) {
            Some(text) => {
                Mask::Replacement(text.into(), Number::parse(text, settings.allowed_loss()))
            }
            None if settings.is_set(&REPLACEMENT) => {
                let error = settings.invalid(&REPLACEMENT, "it is empty");
                return Err(error.with_help("leave it out, and strings become empty"));
            }
            None => Mask::Blank,
        };
        let edits = names(settings, &FIELDS)?
            .into_iter()
            .map(|name| (name, mask.clone()));
        Ok(Self {
            side,
            editor: Editor::of_fields(edits.collect(), settings),
        })
    }
}

impl Transform for MaskField {
    fn apply(&self, record: Record) -> Result<Option<Record>> {
        operand::change(record, self.side, |data| {
            refuse_null(&data)?;
            self.editor.apply(data)
        })
    }
}

#[derive(Clone, Debug)]
enum Mask {
    Blank,
    /// The text, and the number that it spells, if any.
    Replacement(Text, Option<Number>),
}

#[derive(Clone, Debug)]
struct Number {
    /// None if it is too large, and may not wrap.
    integer: Option<i64>,
    wraps: bool,
    float: f64,
    decimal: Decimal,
}

impl Edit for Mask {
    fn value(&self, value: Value, logical: Option<LogicalType>) -> Result<Value> {
        let masked = match (self, &value) {
            (Self::Blank, _) => blank(&value),
            (Self::Replacement(text, _), Value::String(_)) => Some(text.clone().into()),
            // Without a schema, no scale is prescribed.
            (Self::Replacement(_, Some(number)), Value::Decimal(_)) if logical.is_none() => {
                Some(number.decimal.clone().into())
            }
            (Self::Replacement(_, number), _) => number.as_ref().and_then(|it| it.like(&value)),
        };
        masked.ok_or_else(|| self.unfit(&value))
    }

    fn schema(&self, _: SchemaRef<'_>) -> Result<Option<SchemaBuilder>> {
        Ok(None)
    }
}

impl Mask {
    #[cold]
    fn unfit(&self, value: &Value) -> Error {
        let found = value.describe();
        match self {
            Self::Blank => Error::data(format!("there is no mask for {found}"))
                .with_help("remove the field instead, with ReplaceField"),
            Self::Replacement(..) => Error::data(format!("`replacement` cannot stand for {found}"))
                .with_help(
                    "it suits strings and, if it is a number, types that hold it and decimals of its scale",
                ),
        }
    }
}

impl Number {
    fn parse(text: &str, allowed: Loss) -> Option<Self> {
        let decimal: Decimal = text.parse().ok()?;
        let wraps = allowed.contains(Loss::RANGE);
        let integer = if wraps {
            Some(wrapped_integer(&decimal))
        } else {
            integer_part(&decimal)
        };
        Some(Self {
            integer,
            wraps,
            float: decimal.to_f64(),
            decimal,
        })
    }

    /// This number in the type of `value`.
    fn like(&self, value: &Value) -> Option<Value> {
        let of_width = |bits: u32| {
            self.integer
                // A number fits if all the bits above its width repeat its sign.
                .filter(|integer| self.wraps || matches!(integer >> (bits - 1), 0 | -1))
        };
        Some(match value {
            Value::Int8(_) => Value::Int8(of_width(8)? as i8),
            Value::Int16(_) => Value::Int16(of_width(16)? as i16),
            Value::Int32(_) => Value::Int32(of_width(32)? as i32),
            Value::Int64(_) | Value::UInt64(_) => Value::Int64(self.integer?),
            Value::Float32(_) => Value::Float32(self.float as f32),
            Value::Float64(_) => Value::Float64(self.float),
            Value::Decimal(old) if old.scale() == self.decimal.scale() => {
                self.decimal.clone().into()
            }
            _ => return None,
        })
    }
}

fn blank(value: &Value) -> Option<Value> {
    Some(match value {
        Value::Boolean(_) => Value::Boolean(false),
        Value::String(_) => Text::default().into(),
        // The zero keeps the scale, or it would not fit the field's schema.
        Value::Decimal(old) => Decimal::new(0, old.scale()).into(),
        Value::Date(_) => Value::Date(0),
        Value::Time(_) | Value::NanoTime(_) => Value::Time(0),
        Value::Timestamp(_) | Value::NanoTimestamp { .. } => Value::Timestamp(0),
        Value::Array(_) => Value::Array(Vec::new()),
        Value::Map(_) => Map::new().into(),
        _ => {
            return Number {
                integer: Some(0),
                wraps: false,
                float: 0.0,
                decimal: 0.into(),
            }
            .like(value);
        }
    })
}
