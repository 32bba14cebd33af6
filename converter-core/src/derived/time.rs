//! Times as the numbers that some Rust types are serialized as, and durations as structs.

use super::describe::{Spelling, Time};
use crate::data::Temporal;
use crate::time::{NANOS_PER_SECOND, Period};
use crate::typed::Form;
use crate::{DataRef, Error, Field, Result, SchemaRef, Value};

const SECOND: i128 = NANOS_PER_SECOND as i128;
/// The 10,000 years that `google.protobuf.Duration` allows.
const MOST_PROTOBUF_SECONDS: u64 = 315_576_000_000;

/// The fields of `google.protobuf.Duration`. Both have the same sign.
pub(super) const DURATION_FIELDS: [&str; 2] = ["seconds", "nanos"];

pub(super) fn is_duration(schema: SchemaRef<'_>) -> bool {
    schema.fields().map(Field::name).eq(DURATION_FIELDS)
        && schema.name().is_some_and(|it| it.ends_with("Duration"))
}

pub(super) fn duration_of(data: DataRef<'_>) -> Option<Temporal> {
    data.schema().filter(|&schema| is_duration(schema))?;
    let part = |name| {
        data.field(name)
            .and_then(DataRef::as_i64)
            .ok()
            .map(i128::from)
    };
    let [seconds, nanos] = DURATION_FIELDS.map(part);
    Some(Temporal::Period(Period::of_nanos(
        seconds? * SECOND + nanos?,
    )))
}

pub(super) fn duration_value(nanos: i128, schema: SchemaRef<'_>) -> Result<Value> {
    let is_avros = schema.name() == Some("kconv.Duration");
    let fits = |it: &i64| is_avros || it.unsigned_abs() <= MOST_PROTOBUF_SECONDS;
    let seconds = i64::try_from(nanos / SECOND).ok().filter(fits);
    let seconds = seconds.ok_or_else(|| Error::data("the duration is too long for its schema"))?;
    Ok(Value::Struct(vec![
        seconds.into(),
        ((nanos % SECOND) as i32).into(),
    ]))
}

#[cold]
pub(super) fn has_offset() -> Error {
    Error::data("the time has an offset from UTC, for which its schema has no place")
        .with_help("convert it to UTC first")
}

impl Time {
    /// The time that a value of this type has serialized as `numbers`.
    pub(super) fn of_numbers(self, numbers: &[i128]) -> Result<Temporal> {
        match (self.spelling, self.form, numbers) {
            (Spelling::SecondsAndNanos, form, &[seconds, nanos]) => {
                let nanos = seconds.saturating_mul(SECOND).saturating_add(nanos);
                Ok(match form {
                    Form::Instant => Temporal::Instant(nanos),
                    _ => Temporal::Period(Period::of_nanos(nanos)),
                })
            }
            #[cfg(feature = "time-0_3")]
            (Spelling::Calendar { .. }, ..) => calendar::read(self.form, numbers),
            _ => Err(other_numbers()),
        }
    }

    /// The numbers that this type reads, unless it cannot hold the time.
    pub(super) fn numbers_of(self, temporal: Temporal) -> Option<Vec<i64>> {
        let nanos = match (self.form, temporal) {
            (Form::Date, Temporal::Date(_)) | (Form::Civil | Form::Instant, _) => {
                temporal.epoch_nanos()?
            }
            (Form::Time, Temporal::Time(_)) | (Form::Duration, _) => temporal.length()?,
            _ => return None,
        };
        let seconds = i64::try_from(nanos.div_euclid(SECOND)).ok()?;
        let nanos = nanos.rem_euclid(SECOND) as i64;
        match self.spelling {
            #[cfg(feature = "time-0_3")]
            Spelling::Calendar { has_offset } => {
                let mut numbers = calendar::spell(self.form, seconds, nanos)?;
                numbers.extend(has_offset.then_some([0; 3]).into_iter().flatten());
                Some(numbers)
            }
            _ => Some(vec![seconds, nanos]),
        }
    }
}

#[cold]
fn other_numbers() -> Error {
    Error::data("the time is serialized in another form than its type's own")
        .with_help("name the type that it is serialized like with `#[connect(as = …)]`")
}

/// The tuples of the crate `time`.
#[cfg(feature = "time-0_3")]
mod calendar {
    use super::{Form, Result, SECOND, Temporal, has_offset, other_numbers};
    use crate::time::CivilDate;

    const SECONDS_PER_DAY: i64 = 86_400;

    pub(super) fn read(form: Form, numbers: &[i128]) -> Result<Temporal> {
        let numbers: Result<Vec<i32>, _> = numbers.iter().map(|&it| it.try_into()).collect();
        let days = |year: i32, day: i32| {
            let first = first_day_of(year.into()).ok_or_else(other_numbers);
            first.map(|first| first + i64::from(day) - 1)
        };
        let clock = |parts: [i32; 4]| {
            let [hours, minutes, seconds, nanos] = parts.map(i128::from);
            ((hours * 60 + minutes) * 60 + seconds) * SECOND + nanos
        };
        match (form, &numbers.map_err(|_| other_numbers())?[..]) {
            (Form::Date, &[year, day]) => days(year, day).map(Temporal::Date),
            (Form::Time, &[h, m, s, n]) => Ok(Temporal::Time(clock([h, m, s, n]))),
            (_, &[year, day, h, m, s, n, ref offset @ ..]) => {
                if offset.iter().any(|&part| part != 0) {
                    return Err(has_offset());
                }
                let midnight = i128::from(days(year, day)? * SECONDS_PER_DAY) * SECOND;
                Ok(match form {
                    Form::Civil => Temporal::Civil(midnight + clock([h, m, s, n])),
                    _ => Temporal::Instant(midnight + clock([h, m, s, n])),
                })
            }
            _ => Err(other_numbers()),
        }
    }

    pub(super) fn spell(form: Form, seconds: i64, nanos: i64) -> Option<Vec<i64>> {
        let days = seconds.div_euclid(SECONDS_PER_DAY);
        let seconds = seconds.rem_euclid(SECONDS_PER_DAY);
        let year = CivilDate::from_epoch_days(days).year;
        let date = [year, days - first_day_of(year)? + 1];
        let clock = [seconds / 3600, seconds / 60 % 60, seconds % 60, nanos];
        match form {
            Form::Date => Some(date.into()),
            Form::Time => (days == 0).then(|| clock.into()),
            _ => Some([&date[..], &clock].concat()),
        }
    }

    fn first_day_of(year: i64) -> Option<i64> {
        let (month, day) = (1, 1);
        CivilDate { year, month, day }.to_epoch_days()
    }
}
