//! Literals, numbers, dates and times.

use crate::float::Float;
use crate::time::{MILLIS_PER_DAY, NANOS_PER_MILLI, parse_date, parse_time};
use crate::{Decimal, Kind, Limits, Value};

/// The forms of dates and times, with `0` for any digit.
const DATE: &str = "0000-00-00";
pub(super) const TIME: &str = "00:00:00.000Z";
pub(super) const TIMESTAMP: &str = "0000-00-00T00:00:00.000Z";

pub(super) fn parse(text: &str, limits: &Limits) -> Option<Value> {
    match text {
        "null" => Some(Value::Null),
        "true" => Some(true.into()),
        "false" => Some(false.into()),
        _ if !matches!(text.as_bytes().first()?, b'0'..=b'9' | b'+' | b'-') => None,
        _ if has_form(text, DATE) => Some(Value::Date(epoch_days(text)?)),
        _ if has_form(text, TIME) => Some(Value::Time(millis_of_day(text)?)),
        _ if has_form(text, TIMESTAMP) => {
            let (date, time) = text.split_once('T')?;
            let midnight = i64::from(epoch_days(date)?) * MILLIS_PER_DAY;
            Some(Value::Timestamp(midnight + i64::from(millis_of_day(time)?)))
        }
        _ => text
            .parse()
            .ok()
            .map(narrowest)
            .or_else(|| number(text, limits)),
    }
}

pub(super) fn has_form(text: &str, form: &str) -> bool {
    let fits = |(byte, wanted): (u8, u8)| byte == wanted || wanted == b'0' && byte.is_ascii_digit();
    text.len() == form.len() && text.bytes().zip(form.bytes()).all(fits)
}

fn epoch_days(date: &str) -> Option<i32> {
    // Java's calendar has no year 0, and would print another.
    let days = parse_date(date).filter(|_| !date.starts_with("0000"))?;
    days.try_into().ok()
}

fn millis_of_day(time: &str) -> Option<i32> {
    let millis = parse_time(time)?.nanos / i128::from(NANOS_PER_MILLI);
    // `parse_time` also takes hours beyond the day, which Connect's Time cannot hold.
    (millis < MILLIS_PER_DAY.into()).then_some(millis as i32)
}

fn narrowest(integer: i64) -> Value {
    let narrow = i8::try_from(integer).map(Value::Int8);
    let narrow = narrow.or_else(|_| i16::try_from(integer).map(Value::Int16));
    narrow
        .or_else(|_| i32::try_from(integer).map(Value::Int32))
        .unwrap_or(Value::Int64(integer))
}

fn number(text: &str, limits: &Limits) -> Option<Value> {
    // Ids often start with a digit, and should not each cost an error.
    if !text
        .bytes()
        .all(|byte| matches!(byte, b'0'..=b'9' | b'+' | b'-' | b'.' | b'e' | b'E'))
    {
        return None;
    }
    let decimal = limits.decimal_from_str(text).ok()?;
    if let Some(integer) = decimal
        .to_integer()
        .and_then(|integer| integer.try_into().ok())
    {
        return Some(narrowest(integer));
    }
    // Java prefers a float32, and takes a wider type only for a number beyond its range.
    match (text.parse::<f32>().ok()?, text.parse::<f64>().ok()?) {
        // A whole number that gets here is beyond an int64.
        (_, double) if decimal.scale() == 0 || double.is_infinite() => Some(decimal.into()),
        (float, double) if float.is_infinite() => if_it_prints_as(double, &decimal),
        (float, _) => if_it_prints_as(float, &decimal),
    }
}

/// The same number as a wider kind.
pub(super) fn widen(number: &Value, kind: Kind) -> Option<Value> {
    let integer = match *number {
        Value::Float32(float) => {
            return if_it_prints_as(f64::from(float), &Decimal::from_float(float)?);
        }
        _ => crate::DataRef::new(None, number).as_i64().ok()?,
    };
    match kind {
        Kind::Int16 => integer.try_into().ok().map(Value::Int16),
        Kind::Int32 => integer.try_into().ok().map(Value::Int32),
        Kind::Float32 => if_it_prints_as(integer as f32, &integer.into()),
        Kind::Float64 => if_it_prints_as(integer as f64, &integer.into()),
        _ => Some(integer.into()),
    }
}

fn if_it_prints_as(float: impl Float + Into<Value>, number: &Decimal) -> Option<Value> {
    number.is_printed_by(float).then(|| float.into())
}
