//! Writing values that do not fit their schema as they are.

use converter_core::float::{self, Float, JavaFloat};
use converter_core::time::{self, Fraction};
use converter_core::{DataRef, Decimal, Kind, Loss, Result, Value, text};

use super::scalar::append_base64;
use super::{Encoder, Written};
use crate::plan::{Container, Slot};
use crate::rules::Dialect;

pub(super) const EMPTY_UNION: &str = "the union is required, but has no member set";
/// The most zeros that a decimal gains or loses to meet its schema's scale. A message chooses both
/// scales, so without a bound a few bytes could ask for gigabytes.
const MOST_ZEROS: u32 = 128;

impl Encoder<'_> {
    /// A value that is too wide for its type, or not of it at all.
    #[cold]
    pub(super) fn of_another_kind(&mut self, slot: &Slot, value: &Value) -> Result<Written> {
        let rules = &self.plan.rules;
        let is_kept_whole = rules.has_wide_values && slot.is_wide;
        match (value, slot.kind) {
            // Without an envelope, no schema says that the number is an int64, so it is kept whole.
            (Value::UInt64(_), Kind::Int64) if rules.is_bare && !rules.allows(Loss::RANGE) => {
                self.schemaless(value).map(|()| Written::Value)
            }
            (Value::UInt64(_), Kind::Int64) if is_kept_whole => {
                self.schemaless(value).map(|()| Written::Value)
            }
            (&Value::NanoTime(nanos), Kind::Time) if is_kept_whole => {
                let clock = time::clock(nanos.into(), Fraction::Shortest);
                text::append(self.out, format_args!("\"{clock}\""));
                Ok(Written::Value)
            }
            (Value::NanoTimestamp { .. }, Kind::Timestamp) if is_kept_whole => {
                let nanos = DataRef::new(None, value).as_epoch_nanos()?;
                let instant = time::date_time(nanos, Fraction::Shortest);
                text::append(self.out, format_args!("\"{instant}Z\""));
                Ok(Written::Value)
            }
            _ => self.value(slot, &rules.allowed.narrow(slot.kind, value)?),
        }
    }

    /// Base64 has no scale of its own, so `1.5` is written as `1.50` under the scale 2.
    #[cold]
    pub(super) fn at_another_scale(&mut self, decimal: &Decimal, scale: i32) -> Result<()> {
        // Java refuses any other scale.
        let may_rescale =
            !self.plan.rules.allows(Loss::ALL) && decimal.scale().abs_diff(scale) <= MOST_ZEROS;
        let exact = may_rescale.then(|| decimal.rescale(scale)).flatten();
        let decimal = exact.as_ref().unwrap_or(decimal);
        decimal.check_scale(scale)?;
        decimal.with_be_bytes(|bytes| append_base64(self.out, bytes));
        Ok(())
    }

    /// A string of digits, which has an exponent only if the scale is negative or huge.
    pub(super) fn digits(&mut self, decimal: &Decimal) {
        self.out.push(b'"');
        match u32::try_from(decimal.scale()) {
            Ok(..=MOST_ZEROS) => text::append(self.out, decimal.plain()),
            _ => text::append(self.out, decimal),
        }
        self.out.push(b'"');
    }

    /// Java writes a string, which breaks a JSON Schema's `number`.
    #[cold]
    pub(super) fn not_finite(&mut self, value: impl Float) -> Result<()> {
        let rules = &self.plan.rules;
        if rules.dialect == Dialect::Confluent && !rules.allows(Loss::RANGE) {
            let message = "a JSON Schema's `number` cannot hold NaN or an infinity";
            let error = Loss::RANGE.refusal(message, Some("write Avro or Protobuf"));
            return Err(error.with_content(JavaFloat(value).to_string()));
        }
        float::append_json(self.out, value);
        Ok(())
    }

    pub(super) fn check_symbol(&self, slot: &Slot, text: &str) -> Result<()> {
        match &self.plan.containers[slot.container] {
            Container::Symbols(symbols) if !symbols.contains(text) => Err(Loss::RANGE
                .refusal(
                    "the string is none of the enum's symbols",
                    Some("add it to the enum"),
                )
                .with_content(text)),
            _ => Ok(()),
        }
    }

    /// A union without a member counts as null.
    #[cold]
    pub(super) fn empty_union(&mut self, slot: &Slot) -> Result<Written> {
        let has_stand_in = slot.is_optional || slot.default_for_null().is_some();
        if !has_stand_in && !self.plan.rules.allows(Loss::NULL) {
            return Err(Loss::NULL.refusal(EMPTY_UNION, Some("set one, or make it optional")));
        }
        self.null(slot)
    }
}
