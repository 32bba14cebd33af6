//! The stored offset: Java's `position`, and beside it the fingerprints of the files that it refers to.
//!
//! `kconv.files` is a version, the fingerprint of the file that `position` is in, and `MARK@POSITION` for
//! each earlier file, which may still grow, oldest first. Spaces stand between them.

use std::fs::File;
use std::io::{self, BufRead as _, BufReader, Read as _, Seek as _, SeekFrom};
use std::time::SystemTime;

use kconv::{Error, Result};

use super::fingerprint::{Fingerprint, Time, time_of};
use super::tail::Tail;
use kconv_connector::Position;

const POSITION: &str = "position";
const FILES: &str = "kconv.files";
const VERSION: &str = "1";

pub(super) fn position_in(offset: &Position) -> Result<u64> {
    let position = offset
        .integer(POSITION)
        .and_then(|position| position.try_into().ok());
    position.ok_or_else(|| unusable(offset, "no `position` of 0 or more"))
}

/// The files of an offset, oldest first. Java's offsets and those that users write have none.
pub(super) fn files_in(offset: &Position) -> Result<Vec<Tail>> {
    let (position, Some(text)) = (position_in(offset)?, offset.text(FILES)) else {
        return Ok(Vec::new());
    };
    let parse = || {
        let mut words = text.strip_prefix(VERSION)?.strip_prefix(' ')?.split(' ');
        let current = Tail::stored(Fingerprint::parse(words.next()?)?, position);
        let earlier = words.map(|word| {
            let (fingerprint, position) = word.split_once('@')?;
            Some(Tail::stored(
                Fingerprint::parse(fingerprint)?,
                position.parse().ok()?,
            ))
        });
        earlier.chain([Some(current)]).collect::<Option<_>>()
    };
    parse().ok_or_else(|| unusable(offset, "a `kconv.files` that this release cannot read"))
}

pub(super) fn describe(current: &Tail, earlier: &[Tail]) -> String {
    let earlier = earlier
        .iter()
        .map(|tail| format!(" {}@{}", tail.fingerprint, tail.lines.position()));
    format!(
        "{VERSION} {}{}",
        current.fingerprint,
        earlier.collect::<String>()
    )
}

pub(super) fn at(position: u64) -> Position {
    Position::new().with_integer(POSITION, position.cast_signed())
}

/// For a path that has named no file up to `time`: any file that is written
/// later holds lines to send.
pub(super) fn before_any_file(time: SystemTime) -> Position {
    // The clock that dates files lags by up to a tick.
    const TICK: Time = 20_000_000;
    let fingerprint = Fingerprint {
        since: time_of(time).saturating_sub(TICK),
        ..Fingerprint::default()
    };
    in_files(&describe(&Tail::stored(fingerprint, 0), &[]), 0)
}

pub(super) fn in_files(files: &str, position: u64) -> Position {
    Position::new()
        .with_text(FILES, files)
        .with_integer(POSITION, position.cast_signed())
}

/// Where to go on from a position without a fingerprint, or `None` if it cannot be one in this file.
///
/// Java counts characters, so after text that is not ASCII its position falls short of the line's
/// end. Then the line that it falls in is read again.
pub(super) fn line_start(mut file: &File, position: u64) -> io::Result<Option<u64>> {
    let Some(before) = position.checked_sub(1) else {
        return Ok(Some(0));
    };
    let mut around = Vec::new();
    file.seek(SeekFrom::Start(before))?;
    file.take(2).read_to_end(&mut around)?;
    match around[..] {
        [] => return Ok(None),
        [b'\r', b'\n'] => {}
        [_] | [b'\n' | b'\r', _] => return Ok(Some(position)),
        _ => {}
    }
    file.rewind()?;
    let mut reader = BufReader::new(file.take(before));
    let (mut read, mut start, mut is_ascii) = (0, 0, around[0].is_ascii());
    while let bytes @ [_, ..] = reader.fill_buf()? {
        is_ascii &= bytes.is_ascii();
        start = memchr::memrchr2(b'\n', b'\r', bytes).map_or(start, |end| read + end as u64 + 1);
        let count = bytes.len();
        read += count as u64;
        reader.consume(count);
    }
    Ok((!is_ascii).then_some(start))
}

fn unusable(offset: &Position, problem: &str) -> Error {
    Error::config(format!("the offset {offset} has {problem}"))
        .with_help("alter or reset the connector's offsets")
}
