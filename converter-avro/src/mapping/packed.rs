//! The logical types that are bytes in Avro, and text or a struct in Connect.

use converter_core::time::{NANOS_PER_MILLI, Period};
use converter_core::{Error, Kind, Limits, LogicalType, Loss, Result, SchemaRef, Value};
use uuid::Uuid;

use super::{logical, marks};
use crate::binary::{Input, write_bytes, write_long};
use crate::schema::{Node, Shape};
use crate::settings::Options;

/// The size of each part of a `duration` in the unit of an `Interval`'s.
const DURATION_UNITS: [i128; 3] = [1, 1, NANOS_PER_MILLI as i128];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Packed {
    /// `uuid` on a `fixed`.
    Uuid,
    /// Months, days and milliseconds, each a little-endian `u32`.
    Duration,
    /// The unscaled value as `bytes`, and then the scale as an `int`.
    BigDecimal,
}

impl Packed {
    pub(super) fn of_avro(node: &Node, options: &Options) -> Option<Self> {
        Self::of(
            logical::read_as(node, options)?,
            matches!(node.shape, Shape::Fixed(..)),
        )
    }

    pub(crate) fn of_connect(schema: SchemaRef<'_>) -> Option<Self> {
        Self::of(
            logical::restored(schema)?,
            schema.parameter(marks::FIXED_NAME).is_some(),
        )
    }

    fn of(logical: LogicalType, is_fixed: bool) -> Option<Self> {
        match logical {
            LogicalType::Uuid if is_fixed => Some(Self::Uuid),
            LogicalType::Interval => Some(Self::Duration),
            LogicalType::VariableScaleDecimal => Some(Self::BigDecimal),
            _ => None,
        }
    }

    /// The size of the `fixed`, if it is one.
    pub(crate) fn size(self) -> Option<usize> {
        match self {
            Self::Uuid => Some(16),
            Self::Duration => Some(12),
            Self::BigDecimal => None,
        }
    }

    pub(crate) fn read(self, input: &mut Input<'_>, limits: &Limits) -> Result<Value> {
        match self {
            Self::Uuid => {
                let uuid = Uuid::from_bytes(input.array()?).hyphenated();
                Ok(Value::from(&*uuid.encode_lower(&mut Uuid::encode_buffer())))
            }
            Self::Duration => {
                let mut parts = DURATION_UNITS;
                for part in &mut parts {
                    *part *= i128::from(u32::from_le_bytes(input.array()?));
                }
                let [months, days, nanos] = parts;
                let period = Period {
                    months,
                    days,
                    nanos,
                };
                Ok(period.in_six_parts().to_string().into())
            }
            Self::BigDecimal => {
                let (unscaled, scale) = big_decimal(Input(input.bytes()?)).ok_or_else(|| {
                    Loss::SCHEMA.refusal("expected a `big-decimal`, found other bytes", None)
                })?;
                // The decimal is built only to check it against the limits.
                limits.decimal_from_bytes(unscaled, scale)?;
                Ok(Value::Struct(vec![scale.into(), unscaled.into()]))
            }
        }
    }

    /// The bytes of a value, without their length.
    pub(crate) fn pack(self, value: &Value) -> Result<Vec<u8>> {
        match (self, value) {
            (Self::Uuid, Value::String(text)) => match Uuid::try_parse(text) {
                Ok(uuid) => Ok(uuid.as_bytes().into()),
                Err(_) => Err(other_text("a UUID", text)),
            },
            (Self::Duration, Value::String(text)) => duration(text).ok_or_else(|| {
                other_text(
                    "a duration of 0 to 4294967295 whole months, days and milliseconds",
                    text,
                )
            }),
            (Self::BigDecimal, Value::Struct(parts)) => {
                let [Value::Int32(scale), Value::Bytes(unscaled)] = &parts[..] else {
                    return Err(Error::data(
                        "expected the `scale` and the `value` of a decimal",
                    ));
                };
                let mut bytes = Vec::new();
                write_bytes(&mut bytes, unscaled);
                write_long(&mut bytes, (*scale).into());
                Ok(bytes)
            }
            (Self::BigDecimal, _) => Err(Error::mismatch(Kind::Struct, value)),
            _ => Err(Error::mismatch(Kind::String, value)),
        }
    }
}

fn big_decimal(mut input: Input<'_>) -> Option<(&[u8], i32)> {
    let parts = (input.bytes().ok()?, input.int().ok()?);
    input.0.is_empty().then_some(parts)
}

fn duration(text: &str) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    let period = Period::parse(text)?;
    let parts = [period.months, period.days, period.nanos];
    for (part, unit) in parts.into_iter().zip(DURATION_UNITS) {
        bytes.extend(
            u32::try_from(part / unit)
                .ok()
                .filter(|_| part % unit == 0)?
                .to_le_bytes(),
        );
    }
    Some(bytes)
}

#[cold]
fn other_text(expected: &str, found: &str) -> Error {
    Error::data(format!("expected {expected}, found another string")).with_content(found)
}
