//! Fitting a number, or a string that spells one, into a column of numbers.

use arrow_buffer::i256;
use converter_core::float::{self, Float};
use converter_core::{Decimal, Error, LogicalType, Loss, Result, Value};

use super::column_type::Digits;
use super::plan::Plan;

/// The powers of ten that an `i128` holds.
const POWERS_OF_TEN: [u128; 39] = {
    let (mut powers, mut exponent) = ([1; 39], 1);
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

/// The value, if it is one of the signed integers.
#[inline]
pub(super) fn signed(value: &Value) -> Option<i64> {
    match *value {
        Value::Int64(number) => Some(number),
        Value::Int32(number) => Some(number.into()),
        Value::Int16(number) => Some(number.into()),
        Value::Int8(number) => Some(number.into()),
        _ => None,
    }
}

#[inline]
pub(super) fn integer<T: TryFrom<i128>>(value: &Value, plan: &Plan) -> Result<T> {
    let number = match signed(value) {
        Some(number) => number.into(),
        None => whole_number(value, plan)?,
    };
    T::try_from(number).map_err(|_| {
        let name = std::any::type_name::<T>();
        too_large(name).with_content(number.to_string())
    })
}

fn whole_number(value: &Value, plan: &Plan) -> Result<i128> {
    let number = decimal(value, plan)?;
    if !has_whole_digits_within(&number, 38) {
        return Err(too_large("integers"));
    }
    let whole = number.rescale(0).and_then(|whole| whole.unscaled());
    whole.ok_or_else(|| {
        Error::data("expected an integer, found a number with a fraction")
            .with_content(number.to_string())
    })
}

#[inline]
pub(super) fn float32(value: &Value, plan: &Plan, allowed: Loss) -> Result<f32> {
    match *value {
        Value::Float32(number) => Ok(number),
        Value::Float64(number) if f64::from(number as f32) == number || number.is_nan() => {
            Ok(number as f32)
        }
        _ => nearest_float(value, plan, allowed),
    }
}

#[inline]
pub(super) fn float64(value: &Value, plan: &Plan, allowed: Loss) -> Result<f64> {
    match (value, signed(value)) {
        (&Value::Float64(number), _) => Ok(number),
        (&Value::Float32(number), _) => Ok(number.into()),
        (_, Some(number)) if number.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS => {
            Ok(number as f64)
        }
        _ => nearest_float(value, plan, allowed),
    }
}

fn nearest_float<F: Float>(value: &Value, plan: &Plan, allowed: Loss) -> Result<F> {
    // The only floats that are spelled without a digit are NaN and the infinities.
    if let Value::String(word) = value
        && !word.bytes().any(|byte| byte.is_ascii_digit())
        && let Ok(float) = word.parse()
    {
        return Ok(float);
    }
    let text = decimal(value, plan)?.to_string();
    let nearest = text.parse().ok().filter(|&it: &F| it.into().is_finite());
    let nearest = nearest.ok_or_else(|| too_large(std::any::type_name::<F>()))?;
    if float::holds(nearest, &text) || allowed.contains(Loss::PRECISION) {
        return Ok(nearest);
    }
    let message = "the number has more digits than the column's floats keep";
    Err(Loss::PRECISION.refusal(message, None).with_content(text))
}

impl Digits {
    /// The unscaled value, for a precision of up to 38.
    #[inline]
    pub(super) fn narrow(self, value: &Value, plan: &Plan, allowed: Loss) -> Result<i128> {
        if let Value::Decimal(number) = value
            && number.scale() == i32::from(self.scale)
            && let Some(unscaled) = number.unscaled()
            && unscaled.unsigned_abs() < POWERS_OF_TEN[usize::from(self.precision)]
        {
            return Ok(unscaled);
        }
        let fitted = self.fit(&decimal(value, plan)?, allowed)?;
        fitted.unscaled().ok_or_else(|| self.too_large())
    }

    /// The unscaled value, for a precision of up to 76.
    pub(super) fn wide(self, value: &Value, plan: &Plan, allowed: Loss) -> Result<i256> {
        let fitted = self.fit(&decimal(value, plan)?, allowed)?;
        let mut extended = [if fitted.is_negative() { 0xff } else { 0 }; 32];
        fitted.with_be_bytes(|bytes| extended[32 - bytes.len()..].copy_from_slice(bytes));
        Ok(i256::from_be_bytes(extended))
    }

    fn fit(self, number: &Decimal, allowed: Loss) -> Result<Decimal> {
        let scale = i32::from(self.scale);
        if !has_whole_digits_within(number, i32::from(self.precision) - scale) {
            return Err(self.too_large().with_content(number.to_string()));
        }
        let rounded = || rounded(number, scale).filter(|_| allowed.contains(Loss::PRECISION));
        let fitted = number.rescale(scale).or_else(rounded).ok_or_else(|| {
            let message = format!("the number has more than {scale} digits after its point");
            (Loss::PRECISION.refusal(message, None)).with_content(number.to_string())
        })?;
        // Rounding up may have added a digit.
        let fits = fitted.precision() <= usize::from(self.precision);
        fits.then_some(fitted).ok_or_else(|| self.too_large())
    }

    #[cold]
    fn too_large(self) -> Error {
        too_large(&format!("decimal({}, {})", self.precision, self.scale))
    }
}

/// Rounds half up to fewer digits, as Java's Iceberg sink does.
fn rounded(number: &Decimal, scale: i32) -> Option<Decimal> {
    let unscaled = number.unscaled()?;
    let Some(factor) = 10_i128.checked_pow(number.scale().abs_diff(scale)) else {
        return Some(Decimal::new(0, scale));
    };
    let goes_up = (unscaled % factor).abs() >= factor / 2;
    let kept = unscaled / factor + unscaled.signum() * i128::from(goes_up);
    Some(Decimal::new(kept, scale))
}

/// This is checked before any rescaling, which a huge exponent would make slow.
fn has_whole_digits_within(number: &Decimal, most: i32) -> bool {
    number.unscaled() == Some(0)
        || number.precision() as i64 - i64::from(number.scale()) <= i64::from(most)
}

/// Any number, with all its digits. A float has those that it is printed with.
fn decimal(value: &Value, plan: &Plan) -> Result<Decimal> {
    match *value {
        Value::Decimal(ref number) => Ok(number.clone()),
        Value::UInt64(number) => Ok(Decimal::new(number.into(), 0)),
        Value::Float32(number) if number.is_finite() => format!("{number:e}").parse(),
        Value::Float64(number) if number.is_finite() => format!("{number:e}").parse(),
        Value::Float32(_) | Value::Float64(_) => {
            Err(Error::data("the column holds neither NaN nor an infinity"))
        }
        Value::String(ref text) => text.parse(),
        Value::Struct(_) if plan.logical == Some(LogicalType::VariableScaleDecimal) => {
            plan.data(value).as_decimal()
        }
        _ => signed(value)
            .map(Decimal::from)
            .ok_or_else(|| Error::data(format!("expected a number, found {}", value.describe()))),
    }
}

#[cold]
fn too_large(column_type: &str) -> Error {
    Error::data(format!(
        "the number is outside the range of a column of {column_type}"
    ))
    .with_help("use a wider column")
}
