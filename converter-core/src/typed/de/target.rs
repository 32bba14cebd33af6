//! The types of other crates that want their text in a form of their own.
//!
//! serde asks for "a string" whether that is to become an instant, a date or a decimal. These
//! types refuse a zone, or need one, or round what is too long, so they are told apart by name.

use std::any::type_name;

use crate::data::Temporal;
use crate::time::Period;
use crate::{Decimal, Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Target {
    /// Any type that is not listed here.
    Other,
    Json,
    RustDecimal,
    Temporal(Form),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Date,
    Time,
    Civil,
    Instant,
    /// An instant with the name of a zone.
    Zoned,
    /// Hours and less.
    Duration,
    /// Months and days too.
    Span,
}

/// Whether a type takes each value in its natural form.
#[inline(always)]
pub(crate) fn is_ordinary<T>() -> bool {
    Target::of::<T>() == Target::Other
}

impl Target {
    #[inline]
    pub(super) fn of<T>() -> Self {
        let path = type_name::<T>();
        // Going by names needs no dependency on these crates, and so suits any of their versions.
        let is_listed = ["jiff::", "chrono::", "rust_decimal::", "serde_json::"];
        if is_listed.iter().any(|name| path.starts_with(name)) {
            Self::named(path)
        } else {
            Self::Other
        }
    }

    fn named(path: &str) -> Self {
        // Only the last part of the path is compared, since crates move types between private
        // modules.
        let path = path.split_once('<').map_or(path, |(path, _)| path);
        let name = path.rsplit_once(':').map_or(path, |(_, name)| name);
        Self::Temporal(match name {
            "Value" => return Self::Json,
            "Decimal" => return Self::RustDecimal,
            "Date" | "NaiveDate" => Form::Date,
            "Time" | "NaiveTime" => Form::Time,
            // chrono's `DateTime` has a zone, and jiff's has none.
            "DateTime" if path.starts_with("chrono") => Form::Instant,
            "DateTime" | "NaiveDateTime" => Form::Civil,
            "Timestamp" => Form::Instant,
            "Zoned" | "ZonedDateTime" => Form::Zoned,
            "SignedDuration" => Form::Duration,
            "Span" => Form::Span,
            _ => return Self::Other,
        })
    }
}

impl Form {
    /// The text of a value, unless this form would leave out some of it.
    pub(crate) fn spell(self, temporal: Temporal) -> Option<String> {
        let reshaped = match (self, temporal) {
            (Self::Date, Temporal::Date(_))
            | (Self::Time, Temporal::Time(_))
            | (Self::Span, Temporal::Period(_)) => temporal,
            (Self::Civil, _) => Temporal::Civil(temporal.epoch_nanos()?),
            (Self::Instant | Self::Zoned, _) => Temporal::Instant(temporal.epoch_nanos()?),
            (Self::Duration | Self::Span, _) => {
                Temporal::Period(Period::of_nanos(temporal.length()?))
            }
            _ => return None,
        };
        let mut text = reshaped.to_string();
        // jiff wants six digits in a year that has a sign.
        if reshaped.epoch_nanos().is_some() && text.starts_with('-') && text[5..].starts_with('-') {
            text.insert_str(1, "00");
        }
        if self == Self::Zoned {
            text.push_str("[UTC]");
        }
        Some(text)
    }
}

/// The digits of a number that `rust_decimal` takes without rounding: 96 bits, at a scale up to 28.
pub(super) fn spell_for_rust_decimal(decimal: &Decimal) -> Result<String> {
    const MOST_DIGITS: i64 = 29;
    let whole_digits = decimal.precision() as i64 - i64::from(decimal.scale());
    let most = decimal
        .scale()
        .min((MOST_DIGITS - whole_digits).clamp(0, 28) as i32)
        .max(0);
    let fits = |fitted: &Decimal| {
        fitted
            .unscaled()
            .is_some_and(|n| n.unsigned_abs() < 1 << 96)
    };
    // 96 bits hold only some numbers of 29 digits, so one digit fewer is tried too.
    let fitted = [most, most - 1]
        .into_iter()
        .find_map(|scale| decimal.rescale(scale).filter(fits));
    let fitted = fitted.filter(|fitted| fitted.scale() >= 0).ok_or_else(|| {
        Error::data("the number has more digits than `rust_decimal::Decimal` holds")
            .with_content(decimal.to_string())
            .with_help("use this crate's `Decimal`, or a `String`")
    })?;
    Ok(fitted.plain().to_string())
}
