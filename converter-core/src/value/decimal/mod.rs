//! Exact decimal numbers.

mod limits;
mod notation;

use std::borrow::Cow;

use num_bigint::BigInt;

use crate::float::{self, Float};

/// An exact decimal number: an integer of any size, and a scale that says where its point stands.
///
/// As with Java's `BigDecimal`, the scale counts for equality: `1.5` is not `1.50`.
///
/// ```
/// use converter_core::Decimal;
///
/// let total: Decimal = "12.34".parse()?;
/// assert_eq!(total, Decimal::from_be_bytes(&[0x04, 0xd2], 2));
/// assert_eq!(total.rescale(3), Some(Decimal::new(12_340, 3)));
/// assert_eq!(total.rescale(1), None);
/// # Ok::<(), converter_core::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Decimal(Repr);

/// `Large` is only for what does not fit `Small`, so that equal numbers have one form.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Repr {
    /// An `i128` in halves, since its alignment would make every `Value` larger.
    Small {
        scale: i32,
        high: i64,
        low: u64,
    },
    Large {
        scale: i32,
        unscaled: Box<BigInt>,
    },
}

impl Decimal {
    /// The most digits that [`rescale`](Self::rescale) adds, so that a short exponent cannot ask
    /// for unbounded memory. PostgreSQL's widest `numeric` has fewer.
    const MAX_PADDING: u32 = 150_000;

    /// The number `unscaled` × 10<sup>−`scale`</sup>.
    #[inline]
    pub fn new(unscaled: i128, scale: i32) -> Self {
        Self(Repr::Small {
            scale,
            high: (unscaled >> 64) as i64,
            low: unscaled as u64,
        })
    }

    /// Reads the unscaled value as big-endian two's complement of any length. No bytes are zero.
    #[inline]
    pub fn from_be_bytes(bytes: &[u8], scale: i32) -> Self {
        match bytes {
            [] => Self::new(0, scale),
            [first, rest @ ..] if rest.len() < size_of::<i128>() => {
                // The first byte carries the sign into all the higher bits.
                let first = i128::from(first.cast_signed());
                Self::new(
                    rest.iter()
                        .fold(first, |sum, &byte| sum << 8 | i128::from(byte)),
                    scale,
                )
            }
            _ => Self::from_big(BigInt::from_signed_bytes_be(bytes), scale),
        }
    }

    /// The number of digits after the point. A negative scale stands for zeros before it.
    #[inline]
    pub fn scale(&self) -> i32 {
        let (Repr::Small { scale, .. } | Repr::Large { scale, .. }) = self.0;
        scale
    }

    /// The number without its point, if that fits.
    #[inline]
    pub fn unscaled(&self) -> Option<i128> {
        match self.0 {
            Repr::Small { high, low, .. } => Some(i128::from(high) << 64 | i128::from(low)),
            Repr::Large { .. } => None,
        }
    }

    /// The unscaled value as the shortest big-endian two's complement.
    pub fn to_be_bytes(&self) -> Vec<u8> {
        self.with_be_bytes(<[u8]>::to_vec)
    }

    /// Lends `read` what [`to_be_bytes`](Self::to_be_bytes) gives. Up to 38 digits, nothing is allocated.
    #[inline]
    pub fn with_be_bytes<T>(&self, read: impl FnOnce(&[u8]) -> T) -> T {
        match self.unscaled() {
            Some(unscaled) => {
                // The XOR turns the leading sign bits into zeros. Whole bytes of them are dropped,
                // but one such bit must stay.
                let sign_bits = (unscaled ^ (unscaled >> 127)).leading_zeros() as usize;
                read(&unscaled.to_be_bytes()[(sign_bits - 1) / 8..])
            }
            None => read(&self.big().to_signed_bytes_be()),
        }
    }

    /// The number of digits in the unscaled value; 1 for zero.
    pub fn precision(&self) -> usize {
        match self.unscaled() {
            Some(unscaled) => unscaled.unsigned_abs().checked_ilog10().unwrap_or(0) as usize + 1,
            None => self.big().magnitude().to_string().len(),
        }
    }

    /// Whether the number is below zero.
    pub fn is_negative(&self) -> bool {
        match &self.0 {
            Repr::Small { high, .. } => *high < 0,
            Repr::Large { unscaled, .. } => unscaled.sign() == num_bigint::Sign::Minus,
        }
    }

    /// The same number at another scale, unless that would drop a digit other than zero or add
    /// more than 150,000 of them.
    pub fn rescale(&self, scale: i32) -> Option<Self> {
        let shift = scale.abs_diff(self.scale());
        let is_padding = scale >= self.scale();
        match (self.unscaled(), 10_i128.checked_pow(shift)) {
            (Some(0), _) => return Some(Self::new(0, scale)),
            (Some(unscaled), Some(factor)) if !is_padding => {
                return (unscaled % factor == 0).then(|| Self::new(unscaled / factor, scale));
            }
            // The factor is beyond an `i128`, so it divides no small number but zero.
            (Some(_), None) if !is_padding => return None,
            (Some(unscaled), Some(factor)) => {
                if let Some(padded) = unscaled.checked_mul(factor) {
                    return Some(Self::new(padded, scale));
                }
            }
            _ => {}
        }
        if shift > Self::MAX_PADDING {
            return None;
        }
        let (unscaled, factor) = (self.big(), BigInt::from(10).pow(shift));
        if is_padding {
            return Some(Self::from_big(&*unscaled * factor, scale));
        }
        (&*unscaled % &factor == BigInt::ZERO).then(|| Self::from_big(&*unscaled / factor, scale))
    }

    /// The nearest float, which is infinite if the number is too large.
    pub fn to_f64(&self) -> f64 {
        // Parsing the digits rounds once. Dividing by a power of ten would round twice.
        self.to_string().parse().unwrap_or(f64::NAN)
    }

    /// The number, if it is whole and fits.
    pub(crate) fn to_integer(&self) -> Option<i128> {
        // No power of ten is worked out for an exponent that rules the answer out.
        let whole_digits = self.precision() as i64 - i64::from(self.scale());
        // An `i128` has at most 39 digits.
        let may_fit = self.unscaled() == Some(0) || (1..=39).contains(&whole_digits);
        may_fit.then(|| self.rescale(0)?.unscaled())?
    }

    /// The float that prints as this number, if there is one.
    pub(crate) fn to_exact_f64(&self) -> Option<f64> {
        match (self.unscaled(), self.scale()) {
            // A double holds every integer up to 2^53.
            (Some(integer), 0) if integer.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS => {
                Some(integer as f64)
            }
            _ => Some(self.to_f64()).filter(|&float| self.is_printed_by(float)),
        }
    }

    /// The float of which this number is a printed form (shortest, 17 digits or exact), if there is
    /// one.
    pub(crate) fn to_held_f64(&self) -> Option<f64> {
        let text = self.to_string();
        text.parse()
            .ok()
            .filter(|&float| float::holds(float, &text))
    }

    /// The number that a float's shortest digits spell, unless it is not finite.
    pub(crate) fn from_float(float: impl Float) -> Option<Self> {
        zmij::Buffer::new().format(float).parse().ok()
    }

    /// Whether a float's shortest digits spell this very number.
    pub(crate) fn is_printed_by(&self, float: impl Float) -> bool {
        Self::from_float(float)
            .and_then(|digits| digits.rescale(self.scale()))
            .as_ref()
            == Some(self)
    }

    fn from_big(unscaled: BigInt, scale: i32) -> Self {
        match i128::try_from(&unscaled) {
            Ok(small) => Self::new(small, scale),
            Err(_) => Self(Repr::Large {
                scale,
                unscaled: Box::new(unscaled),
            }),
        }
    }

    fn big(&self) -> Cow<'_, BigInt> {
        match &self.0 {
            Repr::Large { unscaled, .. } => Cow::Borrowed(unscaled),
            Repr::Small { .. } => Cow::Owned(self.unscaled().unwrap_or_default().into()),
        }
    }
}

impl From<i64> for Decimal {
    fn from(integer: i64) -> Self {
        Self::new(integer.into(), 0)
    }
}
