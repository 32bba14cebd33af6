//! The headers of a column's pages, and whether each page unpacks to no more than its header says.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};

use converter_core::{Limits, Result};
use parquet::basic::Compression;
use parquet::file::metadata::ColumnChunkMetaData;

use super::contents::copies_entries;
use super::footprint::Footprint;
use super::thrift::{self, Found, walk};
use super::{LENGTH_BYTES, check_page_size};
use crate::parquet::panics::damaged;

/// For each type of page, the id of the field that has its own header.
const OWN_HEADERS: [i16; 4] = [5, 6, 7, 8];
const INDEX_PAGE: u64 = 1;
const DICTIONARY_PAGE: u64 = 2;
/// `DELTA_LENGTH_BYTE_ARRAY` and `DELTA_BYTE_ARRAY`.
const DELTA_STRINGS: [u64; 2] = [6, 7];
/// The first byte of a Brotli stream that may ask for a window of 1 GiB, which is not standard.
const LARGE_WINDOW: u8 = 0x11;
const BROTLI_BUFFER: usize = 4096;

#[derive(Default)]
struct PageHeader {
    page_type: u64,
    packed: u64,
    unpacked: u64,
    values: u64,
    encoding: u64,
    definition_bytes: u64,
    repetition_bytes: u64,
    /// A page of version 2 may do without its column's codec.
    is_stored: bool,
}

/// Checks each page. It gives the column's footprint, unless the headers do not tell that.
pub(super) fn check_pages(
    file: &File,
    column: &ColumnChunkMetaData,
    limits: &Limits,
) -> Result<Option<Footprint>> {
    let outside = || damaged("a column lies outside the file");
    let start = column.dictionary_page_offset();
    let start = u64::try_from(start.unwrap_or(column.data_page_offset())).ok();
    let length = u64::try_from(column.compressed_size()).ok();
    let (mut position, length) = start.zip(length).ok_or_else(outside)?;
    let end = position + length;
    if end > file.metadata()?.len() {
        return Err(outside());
    }
    let description = column.column_descr();
    let mut footprint = Footprint::new(description);
    let mut is_told = description.max_rep_level() == 0 && !copies_entries(description);
    let mut input = BufReader::new(file);
    while position < end {
        input.seek(SeekFrom::Start(position))?;
        let mut rest = input.by_ref().take(end - position);
        let header = PageHeader::read(&mut rest)?;
        position = end - (rest.limit().checked_sub(header.packed)).ok_or_else(outside)?;
        let bytes = header.unpacked.max(header.packed);
        check_page_size(bytes, limits)?;
        header.check_unpacking(rest.take(header.packed), column.compression())?;
        match header.page_type {
            INDEX_PAGE => {}
            DICTIONARY_PAGE => footprint.add_dictionary(bytes, header.values),
            _ if DELTA_STRINGS.contains(&header.encoding) => {
                check_page_size(header.values * LENGTH_BYTES, limits)?;
                is_told = false;
            }
            _ => {
                footprint.add_page(bytes);
                footprint.add_rows(header.values);
            }
        }
    }
    Ok(is_told.then_some(footprint))
}

impl PageHeader {
    /// It refuses a header that the decoder might read in another way.
    fn read(input: impl Read) -> Result<Self> {
        let (mut header, mut own_header, mut is_sound) = (Self::default(), None, true);
        walk(input, |path, found| match found {
            Found::Field { wire_type } => {
                is_sound &= wire_types_of(path).is_none_or(|it| it.contains(&wire_type));
                match *path {
                    [id @ 5..=8] => is_sound &= own_header.replace(id).is_none(),
                    [8, 7] => header.is_stored = wire_type == thrift::FALSE,
                    _ => {}
                }
            }
            Found::Integer(number) => {
                if let Some(field) = header.field(path) {
                    is_sound &= (0..=i32::MAX.into()).contains(&number);
                    *field = number.cast_unsigned();
                }
            }
            Found::EndOfStruct => {}
        })?;
        let expected = OWN_HEADERS.get(header.page_type as usize);
        match is_sound && expected.is_some_and(|&id| own_header == Some(id)) {
            true => Ok(header),
            false => Err(damaged("a page's header cannot be read")),
        }
    }

    fn field(&mut self, path: &[i16]) -> Option<&mut u64> {
        Some(match path {
            [1] => &mut self.page_type,
            [2] => &mut self.unpacked,
            [3] => &mut self.packed,
            [5 | 7 | 8, 1] => &mut self.values,
            [5, 2] | [8, 4] => &mut self.encoding,
            [8, 5] => &mut self.definition_bytes,
            [8, 6] => &mut self.repetition_bytes,
            _ => return None,
        })
    }

    /// The decoder unpacks these three codecs to their end, and only then compares the size.
    fn check_unpacking(&self, mut page: impl Read, codec: Compression) -> Result<()> {
        if !matches!(
            codec,
            Compression::GZIP(_) | Compression::BROTLI(_) | Compression::LZ4
        ) {
            return Ok(());
        }
        let mut bytes = Vec::new();
        page.read_to_end(&mut bytes)?;
        let packed = bytes.get(self.level_bytes()..).filter(|_| !self.is_stored);
        let unpacker: Box<dyn Read> = match (codec, packed.unwrap_or_default()) {
            (Compression::BROTLI(_), [LARGE_WINDOW, ..]) => {
                return Err(damaged("a page is not in standard Brotli"));
            }
            (Compression::BROTLI(_), it) => Box::new(brotli::Decompressor::new(it, BROTLI_BUFFER)),
            (Compression::GZIP(_), it) => Box::new(flate2::bufread::MultiGzDecoder::new(it)),
            (_, it) => Box::new(lz4_flex::frame::FrameDecoder::new(it)),
        };
        // Other damage is for the decoder to report, to which LZ4's frames are only one of its forms.
        match io::copy(&mut unpacker.take(self.unpacked + 1), &mut io::sink()) {
            Ok(count) if count > self.unpacked => {
                Err(damaged("a page unpacks to more than its header says"))
            }
            _ => Ok(()),
        }
    }

    /// The levels at the start of a page of version 2, which are not packed.
    fn level_bytes(&self) -> usize {
        (self.definition_bytes + self.repetition_bytes) as usize
    }
}

/// The decoder reads a field that it knows as the type that it expects, whatever the file says.
fn wire_types_of(path: &[i16]) -> Option<&'static [u8]> {
    Some(match path {
        [1..=4] | [5, 1..=4] | [7, 1 | 2] | [8, 1..=6] => &[thrift::INT32],
        [5..=8] | [5, 5] | [8, 8] => &[thrift::STRUCT],
        [7, 3] | [8, 7] => &[thrift::TRUE, thrift::FALSE],
        _ => return None,
    })
}
