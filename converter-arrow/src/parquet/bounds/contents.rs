//! The footprint of a column whose pages can say more than their headers: one of lists, of strings
//! in a delta encoding, or of decimals of any length.

use std::fs::File;
use std::sync::Arc;

use converter_core::Result;
use parquet::basic::{ConvertedType, Encoding, LogicalType, Type as PhysicalType};
use parquet::column::page::Page;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::serialized_reader::SerializedPageReader;
use parquet::schema::types::ColumnDescriptor;

use super::LENGTH_BYTES;
use super::footprint::Footprint;
use super::thrift::{integer, varint};
use crate::parquet::panics::{damaged, decoding};

/// The parts of a data page that say how much it holds.
struct Sections<'a> {
    repetition: Levels<'a>,
    values: &'a [u8],
}

enum Levels<'a> {
    None,
    Runs(&'a [u8]),
    Packed(&'a [u8]),
}

/// The headers must have been checked.
pub(super) fn footprint(file: &File, column: &ColumnChunkMetaData) -> Result<Footprint> {
    let (file, description) = (Arc::new(file.try_clone()?), column.column_descr());
    let mut pages = decoding(|| SerializedPageReader::new(file, column, 0, None))?;
    let mut footprint = Footprint::new(description);
    while let Some(page) = decoding(|| pages.next().transpose())? {
        add_page(&mut footprint, &page, description)
            .ok_or_else(|| damaged("a page does not have the values that it claims"))?;
    }
    Ok(footprint)
}

/// Whether each row gets a copy of its dictionary's entry. Strings and bytes only point to theirs.
pub(super) fn copies_entries(column: &ColumnDescriptor) -> bool {
    let is_decimal = column.converted_type() == ConvertedType::DECIMAL
        || matches!(column.logical_type_ref(), Some(LogicalType::Decimal { .. }));
    is_decimal && column.physical_type() == PhysicalType::BYTE_ARRAY
}

fn add_page(footprint: &mut Footprint, page: &Page, column: &ColumnDescriptor) -> Option<()> {
    let (bytes, count) = (page.buffer().len() as u64, u64::from(page.num_values()));
    if page.is_dictionary_page() {
        footprint.add_dictionary(bytes, count);
        if copies_entries(column) {
            footprint.allow_for_copies(longest_entry(page.buffer()));
        }
        return Some(());
    }
    let sections = Sections::of(page, column)?;
    footprint.add_page(bytes + delta_bytes(sections.values, page.encoding(), count)?);
    let width = width_of(column.max_rep_level());
    match sections.repetition {
        Levels::None => footprint.add_rows(count),
        Levels::Packed(levels) => add_packed(footprint, levels, width, count),
        Levels::Runs(levels) => add_runs(footprint, levels, width, count)?,
    }
    Some(())
}

impl<'a> Sections<'a> {
    fn of(page: &'a Page, column: &ColumnDescriptor) -> Option<Self> {
        let (mut values, count) = (&**page.buffer(), page.num_values());
        let (most_repetition, most_definition) = (column.max_rep_level(), column.max_def_level());
        let repetition = match *page {
            Page::DataPage {
                rep_level_encoding,
                def_level_encoding,
                ..
            } => {
                let levels = Levels::take(&mut values, rep_level_encoding, most_repetition, count)?;
                Levels::take(&mut values, def_level_encoding, most_definition, count)?;
                levels
            }
            Page::DataPageV2 {
                rep_levels_byte_len,
                def_levels_byte_len,
                ..
            } => {
                let levels = values.split_off(..rep_levels_byte_len as usize)?;
                values.split_off(..def_levels_byte_len as usize)?;
                match most_repetition {
                    0 => Levels::None,
                    _ => Levels::Runs(levels),
                }
            }
            Page::DictionaryPage { .. } => return None,
        };
        Some(Self { repetition, values })
    }
}

impl<'a> Levels<'a> {
    /// Takes them from the start of a page of version 1.
    fn take(input: &mut &'a [u8], encoding: Encoding, most: i16, count: u32) -> Option<Self> {
        match encoding {
            _ if most == 0 => Some(Self::None),
            Encoding::RLE => take_with_length(input).map(Self::Runs),
            _ => take_packed(input, width_of(most), count.into()).map(Self::Packed),
        }
    }
}

/// Reads repetition levels in Parquet's mix of runs and packed bits. A level of 0 starts a row.
fn add_runs(footprint: &mut Footprint, mut input: &[u8], width: u64, mut left: u64) -> Option<()> {
    while left > 0 {
        let header = varint(&mut input).ok()?;
        let is_packed = header & 1 == 1;
        let length = (header >> 1).checked_mul(if is_packed { 8 } else { 1 })?;
        // The decoder would keep only the low bits of a longer one.
        let count = left.min(u32::try_from(length).ok()?.into());
        if is_packed {
            let levels = take_packed(&mut input, width, count)?;
            add_packed(footprint, levels, width, count);
        } else if take_packed(&mut input, width, 1)?.iter().all(|&it| it == 0) {
            footprint.add_rows(count);
        } else {
            footprint.add_items(count);
        }
        left -= count;
    }
    Some(())
}

fn add_packed(footprint: &mut Footprint, levels: &[u8], width: u64, count: u64) {
    for index in 0..count {
        match unpack(levels, width, index) {
            0 => footprint.add_rows(1),
            _ => footprint.add_items(1),
        }
    }
}

/// What the decoder makes of strings in a delta encoding, beside their page: it lists all their
/// lengths at once, and copies the prefix that each shares with the one before.
fn delta_bytes(mut values: &[u8], encoding: Encoding, count: u64) -> Option<u64> {
    let prefixes = match encoding {
        _ if values.is_empty() => return Some(0),
        Encoding::DELTA_BYTE_ARRAY => sum_of_lengths(&mut values, count)?,
        Encoding::DELTA_LENGTH_BYTE_ARRAY => 0,
        _ => return Some(0),
    };
    sum_of_lengths(&mut values, count)?;
    Some(prefixes + count * LENGTH_BYTES)
}

/// Takes numbers in `DELTA_BINARY_PACKED`, of which there may be at most `most`.
fn sum_of_lengths(input: &mut &[u8], most: u64) -> Option<u64> {
    let (block_size, miniblocks) = (varint(input).ok()?, varint(input).ok()?);
    let miniblock_size = block_size.checked_div(miniblocks).filter(|&it| it > 0)?;
    let count = varint(input).ok().filter(|&it| it <= most)?;
    let mut length = integer(input).ok()? as u32;
    let (mut sum, mut left) = (u64::from(length), count.saturating_sub(1));
    while left > 0 {
        let least_delta = integer(input).ok()? as u32;
        for &width in input.split_off(..usize::try_from(miniblocks).ok()?)? {
            let (width, count) = (u64::from(width), miniblock_size.min(left));
            // A miniblock that is not needed has no bytes, and may have any width.
            if count == 0 {
                break;
            }
            let deltas = take_packed(input, width, miniblock_size).filter(|_| width <= 32)?;
            for index in 0..count {
                let delta = least_delta.wrapping_add(unpack(deltas, width, index));
                length = length.wrapping_add(delta);
                sum += u64::from(length);
            }
            left -= count;
        }
    }
    Some(sum)
}

fn longest_entry(mut dictionary: &[u8]) -> u64 {
    let entries = std::iter::from_fn(|| take_with_length(&mut dictionary));
    entries.map(|it| it.len() as u64).max().unwrap_or(0)
}

fn take_with_length<'a>(input: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = u32::from_le_bytes(input.split_off(..4)?.try_into().ok()?);
    input.split_off(..length as usize)
}

fn take_packed<'a>(input: &mut &'a [u8], width: u64, count: u64) -> Option<&'a [u8]> {
    input.split_off(..usize::try_from(width.checked_mul(count)?.div_ceil(8)).ok()?)
}

/// One of the numbers of `width` bits, at most 32, that are packed from each byte's lowest bit.
fn unpack(packed: &[u8], width: u64, index: u64) -> u32 {
    let (start, end) = (index * width, (index + 1) * width);
    let bytes = packed[(start / 8) as usize..end.div_ceil(8) as usize].iter();
    let word = bytes.rev().fold(0, |all, &it| all << 8 | u64::from(it));
    (word >> (start % 8) & ((1 << width) - 1)) as u32
}

fn width_of(most_level: i16) -> u64 {
    (i16::BITS - most_level.leading_zeros()).into()
}
