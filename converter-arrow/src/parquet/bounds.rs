//! Checking the sizes that a file claims, before the decoder reserves memory or stack for them.
//!
//! Running out of either would end the process, which no caller can catch.

use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};

use converter_core::{Error, Limits, Result};
use parquet::file::metadata::{ColumnChunkMetaData, RowGroupMetaData};

use super::panics::damaged;
use super::thrift::{Found, walk};

const MAGIC: [u8; 4] = *b"PAR1";
const ENCRYPTED_MAGIC: [u8; 4] = *b"PARE";
/// The footer's length and the magic bytes.
const TAIL: u64 = 8;
/// A page, and the footer, may be as large as this many messages.
const MESSAGES_IN_A_PAGE: u64 = 4;
/// A batch has about this many bytes, apart from the strings that it shares with its pages.
const BATCH_BYTES: u64 = 16 << 20;
const MOST_BATCH_ROWS: u64 = 1024;
/// The memory of a decoded value with its levels, unless it is of a fixed length.
const VALUE_BYTES: u64 = 24;

/// The footer, once its lists and the depth of its schema are known to be sane.
pub(super) fn read_footer(mut file: &File, limits: &Limits) -> Result<Vec<u8>> {
    let (size, mut tail) = (file.metadata()?.len(), [[0; 4]; 2]);
    if size >= TAIL {
        file.seek(SeekFrom::Start(size - TAIL))?;
        file.read_exact(tail.as_flattened_mut())?;
    }
    let length = match tail {
        [length, MAGIC] => u64::from(u32::from_le_bytes(length)),
        [_, ENCRYPTED_MAGIC] => return Err(Error::data("the Parquet file is encrypted")),
        _ => {
            return Err(Error::data("the file does not end as a Parquet file does")
                .with_help("it may be cut short, gzipped, or still being written"));
        }
    };
    let start = (size - TAIL).checked_sub(length);
    let start = start.ok_or_else(|| damaged("its footer is longer than the file"))?;
    check_page_size(length, limits)?;
    let mut footer = vec![0; length as usize];
    file.seek(SeekFrom::Start(start))?;
    file.read_exact(&mut footer)?;
    check_schema(&footer, limits).map(|()| footer)
}

/// The schema is a flat list, in which each group says how many children follow it.
fn check_schema(footer: &[u8], limits: &Limits) -> Result<()> {
    // For each group that is open, the number of its children that are still to come.
    let (mut open, mut children, mut depth) = (Vec::<i64>::new(), 0, 0);
    walk(footer, |path, found| match (path, found) {
        ([2, 5], Found::Integer(count)) => children = count,
        ([2], Found::EndOfStruct) => {
            if let Some(to_come) = open.last_mut() {
                *to_come -= 1;
            }
            open.push(std::mem::take(&mut children));
            depth = depth.max(open.len() - 1);
            while open.pop_if(|to_come| *to_come == 0).is_some() {}
        }
        _ => {}
    })?;
    if !open.is_empty() {
        return Err(damaged("its schema has fewer columns than it claims"));
    }
    limits.check_nesting(depth)
}

/// Checks the pages of a row group, and gives the number of its rows that a batch should have.
pub(super) fn batch_rows(file: &File, group: &RowGroupMetaData, limits: &Limits) -> Result<usize> {
    let rows =
        u64::try_from(group.num_rows()).map_err(|_| damaged("it has fewer rows than none"))?;
    let (mut values, mut bytes) = (0_u64, 0_u64);
    for column in group.columns() {
        let pages = Pages::of(file, column, limits)?;
        let is_repeated = column.column_descr().max_rep_level() > 0;
        if pages.values < rows || pages.values > rows && !is_repeated {
            return Err(damaged("a column does not have a value for each row"));
        }
        // Even a null takes up the length of a column of fixed-length bytes.
        let length = u64::try_from(column.column_descr().type_length()).unwrap_or(0);
        let decoded = pages.values.saturating_mul(VALUE_BYTES.max(length));
        values = values.saturating_add(pages.values);
        bytes = bytes.saturating_add(decoded).saturating_add(pages.bytes);
    }
    let per_row = |total: u64| total / rows.max(1);
    limits.check_values(usize::try_from(per_row(values)).unwrap_or(usize::MAX))?;
    check_page_size(per_row(bytes), limits)?;
    Ok((BATCH_BYTES / per_row(bytes).max(1)).clamp(1, MOST_BATCH_ROWS) as usize)
}

/// What the pages of one column in one row group hold, unpacked.
#[derive(Default)]
struct Pages {
    values: u64,
    bytes: u64,
}

/// The sizes in a page's header.
#[derive(Default)]
struct PageHeader {
    packed: u64,
    unpacked: u64,
    values: u64,
    dictionary_values: u64,
}

impl Pages {
    fn of(file: &File, column: &ColumnChunkMetaData, limits: &Limits) -> Result<Self> {
        let outside = || damaged("a column lies outside the file");
        let start = column.dictionary_page_offset();
        let start = u64::try_from(start.unwrap_or(column.data_page_offset())).ok();
        let length = u64::try_from(column.compressed_size()).ok();
        let (start, length) = start.zip(length).ok_or_else(outside)?;
        if start + length > file.metadata()?.len() {
            return Err(outside());
        }
        let (mut input, mut pages) = (BufReader::new(file), Self::default());
        input.seek(SeekFrom::Start(start))?;
        let mut left = length;
        while left > 0 {
            let mut rest = input.by_ref().take(left);
            let header = PageHeader::read(&mut rest)?;
            left = (rest.limit().checked_sub(header.packed)).ok_or_else(outside)?;
            input.seek_relative(header.packed.cast_signed())?;
            check_page_size(header.unpacked.max(header.packed), limits)?;
            if header.dictionary_values / 8 > header.unpacked {
                return Err(damaged("a dictionary has more values than fit its page"));
            }
            pages.values = pages.values.saturating_add(header.values);
            pages.bytes = pages.bytes.saturating_add(header.unpacked);
        }
        Ok(pages)
    }
}

impl PageHeader {
    fn read(input: impl Read) -> Result<Self> {
        let mut header = Self::default();
        walk(input, |path, found| {
            let size = match path {
                [2] => &mut header.unpacked,
                [3] => &mut header.packed,
                [5 | 8, 1] => &mut header.values,
                [7, 1] => &mut header.dictionary_values,
                _ => return,
            };
            if let Found::Integer(number) = found {
                // A negative size becomes one that no check lets pass.
                *size = number.cast_unsigned();
            }
        })?;
        Ok(header)
    }
}

fn check_page_size(bytes: u64, limits: &Limits) -> Result<()> {
    let share = usize::try_from(bytes / MESSAGES_IN_A_PAGE).unwrap_or(usize::MAX);
    (limits.check_message_bytes(share)).map_err(|error| {
        error.context("a page, a row or the footer is as large as four of the largest messages")
    })
}
