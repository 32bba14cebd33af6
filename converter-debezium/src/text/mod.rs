//! The databases' own text for values: reading it into cells, and printing cells as it.

mod collections;
mod interval;
mod numbers;
mod parse;
mod print;
mod spatial;
mod temporal;

use converter_core::Error;

pub(crate) use collections::{hstore_from_json, hstore_to_json};
pub(crate) use interval::{
    MICROS_PER_DAY, MICROS_PER_MONTH, is_finer_than_micros, iso_interval, parse_interval,
};
pub(crate) use numbers::{bits_from_bytes, bits_to_bytes, parse_decimal, round_half_up};
pub(crate) use parse::{parse, parse_uuid};
pub(crate) use print::{Printer, uuid_text};
pub(crate) use spatial::point_to_wkb;
pub(crate) use temporal::{fraction_of, iso_timestamp, parse_date, parse_time, parse_timestamp};

/// The error for text that is not what its type prints.
#[cold]
pub(crate) fn expected(what: &str, text: &str) -> Error {
    Error::data(format!("expected {what}, found other text")).with_content(text)
}
