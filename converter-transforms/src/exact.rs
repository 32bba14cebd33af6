//! Whether a number is still itself in another type.

use converter_core::Decimal;
use converter_core::float::JavaFloat;

use crate::java::number::wrapped_integer;

/// The most digits with which a double is printed so that it reads back.
const PRINTED_DIGITS: usize = 17;

/// Whether `nearest` prints as `number`, with its shortest digits or with as many as that has.
pub(crate) fn is_double(number: &Decimal, nearest: f64) -> bool {
    let digits = number.precision();
    // Any number of up to 15 digits comes back from a normal double, so most need no printing.
    if number.unscaled() == Some(0) || digits <= f64::DIGITS as usize && nearest.is_normal() {
        return true;
    }
    let spells = |text: String| {
        let printed = text
            .parse()
            .ok()
            .and_then(|it: Decimal| it.rescale(number.scale()));
        printed.as_ref() == Some(number)
    };
    spells(format!("{nearest:e}"))
        || digits <= PRINTED_DIGITS && spells(format!("{nearest:.*e}", digits - 1))
}

/// Whether `narrow` is `wide`, or prints as it.
pub(crate) fn is_single(wide: f64, narrow: f32) -> bool {
    f64::from(narrow) == wide || wide.is_nan() || JavaFloat(narrow).to_string().parse() == Ok(wide)
}

/// The number without its fraction, if that fits.
pub(crate) fn integer_part(number: &Decimal) -> Option<i64> {
    let whole_digits = number.precision() as i64 - i64::from(number.scale());
    match wrapped_integer(number) {
        0 if number.unscaled() == Some(0) => Some(0),
        // Nineteen digits are below 2^64, so one that wraps changes its sign.
        low_bits if whole_digits == 19 => {
            Some(low_bits).filter(|_| low_bits.is_negative() == number.is_negative())
        }
        low_bits => Some(low_bits).filter(|_| whole_digits < 19),
    }
}
