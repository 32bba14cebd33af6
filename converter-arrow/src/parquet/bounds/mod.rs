//! Checking the sizes that a file claims, before the decoder reserves memory or stack for them.
//!
//! Running out of either would end the process, which no caller can catch.

mod contents;
mod footprint;
mod headers;
mod thrift;

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use converter_core::{Error, Limits, Result};
use parquet::file::metadata::RowGroupMetaData;

use self::footprint::BATCH_SIZES;
use self::thrift::{Found, walk};
use super::panics::damaged;

const MAGIC: [u8; 4] = *b"PAR1";
const ENCRYPTED_MAGIC: [u8; 4] = *b"PARE";
/// The footer's length and the magic bytes.
const TAIL: u64 = 8;
/// A page, and the footer, may be as large as this many messages.
const MESSAGES_IN_A_PAGE: u64 = 4;
/// The pages and values of all columns together may be as large as this many.
const MESSAGES_IN_MEMORY: u64 = 16;
/// A batch takes about this many bytes more than a single row would.
const BATCH_BYTES: u64 = 16 << 20;
/// The decoder's list of a page's strings in a delta encoding takes this much for each.
const LENGTH_BYTES: u64 = 8;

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
    let mut totals = [0_u64; BATCH_SIZES.len()];
    for column in group.columns() {
        let footprint = match headers::check_pages(file, column, limits)? {
            Some(footprint) => footprint,
            None => contents::footprint(file, column)?,
        };
        if footprint.rows() != rows {
            return Err(damaged("a column does not have a value for each row"));
        }
        for (total, bytes) in totals.iter_mut().zip(footprint.bytes()) {
            *total = total.saturating_add(bytes);
        }
    }
    check_share(totals[0] / MESSAGES_IN_MEMORY, limits).map_err(|error| {
        error.context("a row with its pages is as large as 16 of the largest messages")
    })?;
    let sizes = BATCH_SIZES.into_iter().zip(totals);
    let fitting = sizes.filter(|&(_, total)| total <= totals[0] + BATCH_BYTES);
    Ok(fitting.map(|(size, _)| size as usize).max().unwrap_or(1))
}

fn check_page_size(bytes: u64, limits: &Limits) -> Result<()> {
    check_share(bytes / MESSAGES_IN_A_PAGE, limits).map_err(|error| {
        error.context("a page or the footer is as large as four of the largest messages")
    })
}

fn check_share(bytes: u64, limits: &Limits) -> Result<()> {
    limits.check_message_bytes(usize::try_from(bytes).unwrap_or(usize::MAX))
}
