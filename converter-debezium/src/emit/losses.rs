//! What Debezium's types drop from a value, and the refusal of such a value.

use converter_core::data_transfer::TimePrecision;
use converter_core::{Loss, Result};

use super::codec::Codec;
use crate::Cell;
use crate::text::is_finer_than_micros;
use crate::types::SqlType;

impl Codec<'_> {
    /// Refuses the value at hand, unless this kind of loss is allowed.
    #[cold]
    pub(super) fn check_loss(self, kind: Loss, problem: &str, remedy: Option<&str>) -> Result<()> {
        if self.modes.allowed.contains(kind) {
            Ok(())
        } else {
            Err(kind.refusal(problem, remedy))
        }
    }

    /// Checks for what the database's text says and its cell does not.
    #[inline]
    pub(super) fn check_text(self, text: &str, cell: &Cell<'_>) -> Result<()> {
        match cell {
            // `0000-00-00` says no more than null does, but `2024-00-00` has a year to lose.
            Cell::Null if text.contains(|digit| matches!(digit, '1'..='9')) => self.check_loss(
                Loss::RANGE,
                "the date has a zero for its month or day",
                Some(AS_TEXT),
            ),
            // PostgreSQL prints an array's bounds only if they do not start at 1, and Debezium
            // drops them.
            Cell::Array(_)
                if matches!(self.sql_type, SqlType::Array(_))
                    && text.starts_with('[')
                    && !text.starts_with("[1:") =>
            {
                self.check_loss(Loss::UNDECLARED, "the array's first index is not 1", None)
            }
            Cell::Interval(_) if is_finer_than_micros(text) => self.check_loss(
                Loss::PRECISION,
                "the interval is finer than microseconds",
                None,
            ),
            _ => Ok(()),
        }
    }

    /// Checks that nanoseconds are a whole number of units, or that the user chose the unit.
    #[inline]
    pub(super) fn check_unit(self, nanos: i64, unit: i64) -> Result<()> {
        if nanos % unit == 0
            || matches!(
                self.modes.time,
                TimePrecision::Connect | TimePrecision::Microseconds
            )
        {
            return Ok(());
        }
        let remedy = "give the column's type its precision, or set `time.precision.mode=isostring`";
        self.check_loss(
            Loss::PRECISION,
            "the second has more digits than the column's type",
            Some(remedy),
        )
    }
}

/// The remedy for a MySQL date with a zero in it.
pub(super) const AS_TEXT: &str = "describe the column as `varchar`, which passes its text";
