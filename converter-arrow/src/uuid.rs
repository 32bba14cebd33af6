//! UUIDs, which are text in Connect and bytes in Arrow.

use converter_core::{Error, Result};

/// The bytes of a UUID.
pub(crate) const SIZE: usize = 16;

pub(crate) fn parse(text: &str) -> Result<[u8; SIZE]> {
    let mut digits = text.chars().filter(|&character| character != '-');
    let is_grouped = text.split('-').map(str::len).eq([8, 4, 4, 4, 12]);
    let number = digits.try_fold(0, |sum: u128, digit| {
        Some(sum << 4 | u128::from(digit.to_digit(16)?))
    });
    let number = number.filter(|_| is_grouped);
    number.map(u128::to_be_bytes).ok_or_else(|| {
        Error::data("expected a UUID of 36 characters, found other text").with_content(text)
    })
}

pub(crate) fn print(bytes: [u8; SIZE]) -> String {
    let mut text = format!("{:032x}", u128::from_be_bytes(bytes));
    for position in [20, 16, 12, 8] {
        text.insert(position, '-');
    }
    text
}
