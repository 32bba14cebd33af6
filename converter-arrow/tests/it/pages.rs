//! Pages of every codec and encoding, and pages whose few bytes ask for much memory.

use std::io::Write;
use std::sync::Arc;

use arrow_array::builder::{ListBuilder, StringBuilder};
use arrow_array::{ArrayRef, RecordBatch, StringArray};
use converter_arrow::BatchReader;
use converter_core::{Params, Result};
use parquet::arrow::ArrowWriter;
use parquet::basic::{Compression, Encoding};
use parquet::file::metadata::{
    ColumnChunkMetaData, FileMetaData, ParquetMetaData, ParquetMetaDataWriter, RowGroupMetaData,
};
use parquet::file::properties::{WriterProperties, WriterVersion};
use parquet::schema::parser::parse_message_type;
use parquet::schema::types::SchemaDescriptor;

use crate::parquet::{read, read_with};
use crate::random::Random;

const PLAIN: u64 = 0;
const DELTA_LENGTHS: u64 = 6;
const DELTA_STRINGS: u64 = 7;
const DICTIONARY: u64 = 8;
const TOO_LARGE: &str = "16 of the largest messages";

fn varint(mut number: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    [bytes, vec![number as u8]].concat()
}

/// The next fields of a struct of Thrift's.
fn integers(numbers: &[u64]) -> Vec<u8> {
    let field = |number: &u64| [vec![0x15], varint(number << 1)].concat();
    numbers.iter().flat_map(field).collect()
}

/// A data page of version 1, whose levels are in runs.
fn packed_page(values: u64, encoding: u64, unpacked: usize, body: &[u8]) -> Vec<u8> {
    let sizes = integers(&[0, unpacked as u64, body.len() as u64]);
    let own = integers(&[values, encoding, 3, 3]);
    [&sizes, &[0x2c][..], &own, &[0, 0], body].concat()
}

fn page(values: u64, encoding: u64, body: &[u8]) -> Vec<u8> {
    packed_page(values, encoding, body.len(), body)
}

fn dictionary(entries: u64, body: &[u8]) -> Vec<u8> {
    let sizes = integers(&[2, body.len() as u64, body.len() as u64]);
    let own = integers(&[entries, PLAIN]);
    [&sizes, &[0x4c][..], &own, &[0, 0], body].concat()
}

fn with_length(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u32).to_le_bytes(), bytes].concat()
}

fn run(count: u64, value: u8) -> Vec<u8> {
    [varint(count << 1), vec![value]].concat()
}

/// `count` numbers in `DELTA_BINARY_PACKED`, from `first` on in equal steps.
fn steps(count: u64, first: u64, step: u64) -> Vec<u8> {
    let numbers = [1 << 40, 1, count, first << 1, step << 1, 0];
    numbers.into_iter().flat_map(varint).collect()
}

/// A file of one row group, in which each column has these pages.
fn file(columns: &str, codec: Compression, rows: i64, pages: &[u8]) -> Vec<u8> {
    let schema = parse_message_type(&format!("message m {{ {columns} }}")).unwrap();
    let schema = Arc::new(SchemaDescriptor::new(Arc::new(schema)));
    let chunks = schema.columns().iter().map(|column| {
        (ColumnChunkMetaData::builder(Arc::clone(column)).set_compression(codec))
            .set_data_page_offset(4)
            .set_total_compressed_size(pages.len() as i64)
            .build()
            .unwrap()
    });
    let group = RowGroupMetaData::builder(Arc::clone(&schema)).set_num_rows(rows);
    let group = group.set_column_metadata(chunks.collect()).build().unwrap();
    let whole = FileMetaData::new(1, rows, None, None, schema, None);
    let (mut file, footer) = (
        [b"PAR1", pages].concat(),
        ParquetMetaData::new(whole, vec![group]),
    );
    let writer = ParquetMetaDataWriter::new(&mut file, &footer);
    writer.finish().unwrap();
    file
}

fn plain_file(columns: &str, rows: i64, pages: &[u8]) -> Vec<u8> {
    file(columns, Compression::UNCOMPRESSED, rows, pages)
}

/// Under a limit that allows pages of 256 KiB, and 1 MiB in all.
#[track_caller]
fn assert_refused(file: &[u8], part: &str) {
    let params = Params::new().with("limits.message.bytes", "65536");
    let error = read_with(file, &params).unwrap_err().to_string();
    assert!(error.contains(part), "{error}");
}

#[test]
fn every_codec_and_encoding_of_strings_and_lists_is_read() {
    let (mut random, mut lists) = (Random(1), ListBuilder::new(StringBuilder::new()));
    let mut strings = Vec::new();
    for row in 0..600 {
        let mut text = || {
            let length = random.below(40);
            (length > 0 && row > 60).then(|| "ab".repeat(length) + &row.to_string())
        };
        strings.push(text());
        lists.append_option((row % 7 > 0).then(|| Vec::from_iter((0..row % 13).map(|_| text()))));
    }
    let batch = RecordBatch::try_from_iter([
        ("text", Arc::new(StringArray::from(strings)) as ArrayRef),
        ("list", Arc::new(lists.finish())),
    ]);
    let batch = batch.unwrap();
    let reader = BatchReader::new(&batch.schema()).unwrap();
    let expected = reader.records(&batch).collect::<Result<Vec<_>>>().unwrap();

    let codecs = [
        "gzip(1)",
        "brotli(1)",
        "lz4",
        "lz4_raw",
        "snappy",
        "zstd(1)",
    ];
    let encodings = [
        Encoding::DELTA_BYTE_ARRAY,
        Encoding::DELTA_LENGTH_BYTE_ARRAY,
        Encoding::PLAIN,
    ];
    for version in [WriterVersion::PARQUET_1_0, WriterVersion::PARQUET_2_0] {
        for (codec, encoding) in codecs.into_iter().zip(encodings.into_iter().cycle()) {
            let properties = WriterProperties::builder()
                .set_writer_version(version)
                .set_compression(codec.parse().unwrap())
                .set_dictionary_enabled(encoding == Encoding::PLAIN)
                .set_encoding(encoding)
                .set_write_batch_size(50)
                .set_data_page_row_count_limit(50);
            let writer = ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties.build()));
            let mut writer = writer.unwrap();
            writer.write(&batch).unwrap();
            let found = read(&writer.into_inner().unwrap()).unwrap();
            assert!(found == expected, "{version:?}, {codec}, {encoding}");
        }
    }
}

#[test]
fn a_page_is_not_unpacked_beyond_its_size() {
    let zeros = [0; 4000];
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    let mut brotli = brotli::CompressorWriter::new(Vec::new(), 4096, 1, 20);
    let mut lz4 = lz4_flex::frame::FrameEncoder::new(Vec::new());
    for packer in [&mut gzip as &mut dyn Write, &mut brotli, &mut lz4] {
        packer.write_all(&zeros).unwrap();
    }
    for (codec, body) in [
        ("gzip(1)", gzip.finish().unwrap()),
        ("brotli(1)", brotli.into_inner()),
        ("lz4", lz4.finish().unwrap()),
    ] {
        let claiming = |values: usize| {
            let page = packed_page(values as u64, PLAIN, 4 * values, &body);
            let codec = codec.parse().unwrap();
            file("required int32 a;", codec, values as i64, &page)
        };
        assert_eq!(read(&claiming(1000)).unwrap().len(), 1000);
        assert_refused(&claiming(1), "unpacks to more");
    }
}

#[test]
fn strings_in_a_delta_encoding_are_counted_and_measured() {
    let strings = |values, encoding, body: &[u8]| {
        let page = page(values, encoding, body);
        plain_file("required binary a;", values as i64, &page)
    };
    let (two, trillion) = (steps(2, 0, 0), steps(1 << 40, 0, 0));
    let not_there = "does not have the values";
    assert_refused(&strings(2, DELTA_LENGTHS, &trillion), not_there);
    let suffixes = [two, trillion].concat();
    assert_refused(&strings(2, DELTA_STRINGS, &suffixes), not_there);
    let billion = strings(1 << 30, DELTA_LENGTHS, &steps(1 << 30, 0, 0));
    assert_refused(&billion, "four of the largest messages");

    // Each string is the one before, and one byte more.
    let growing = |count| {
        let body = [
            steps(count, 0, 1),
            steps(count, 1, 0),
            vec![b'x'; count as usize],
        ];
        strings(count, DELTA_STRINGS, &body.concat())
    };
    let last = read(&growing(100)).unwrap().remove(99).value;
    assert_eq!(last.field("a").unwrap().as_bytes().unwrap(), [b'x'; 100]);
    assert_refused(&growing(2000), TOO_LARGE);
}

#[test]
fn one_long_list_does_not_hide_among_short_ones() {
    let lists = |rows: u64, items: u64| {
        let repetition = [run(rows, 0), run(items, 1)].concat();
        let indexes = [vec![1], run(rows + items, 0)].concat();
        let levels = [repetition, run(rows + items, 1)].map(|it| with_length(&it));
        let body = [levels.concat(), indexes].concat();
        let pages = [
            dictionary(1, &[0; 4]),
            page(rows + items, DICTIONARY, &body),
        ];
        plain_file("repeated int32 a;", rows as i64, &pages.concat())
    };
    let last = read(&lists(3, 99)).unwrap().remove(2).value;
    assert_eq!(last.field("a").unwrap().items().unwrap().count(), 100);
    assert_refused(&lists(1 << 20, 1 << 20), TOO_LARGE);
}

#[test]
fn the_pages_and_dictionaries_of_all_columns_count_together() {
    let wide = page(50_000, PLAIN, &vec![0; 200_000]);
    let columns = String::from_iter((0..6).map(|it| format!("required int32 c{it};")));
    assert_refused(&plain_file(&columns, 50_000, &wide), TOO_LARGE);

    let entries = [
        dictionary(1 << 30, &[0; 4]),
        page(1, DICTIONARY, &[1, 2, 0]),
    ];
    let entries = plain_file("required binary a;", 1, &entries.concat());
    assert_refused(&entries, TOO_LARGE);

    // A decimal of any length is copied for each of its uses.
    let levels = [[run(1, 0), run(99, 1)].concat(), run(100, 1)].map(|it| with_length(&it));
    let body = [levels.concat(), vec![1], run(100, 0)].concat();
    let entry = with_length(&[0; 20_000]);
    let pages = [dictionary(1, &entry), page(100, DICTIONARY, &body)].concat();
    let decimals = plain_file("repeated binary a (DECIMAL(9,0));", 1, &pages);
    assert_refused(&decimals, TOO_LARGE);
}

#[test]
fn a_header_that_can_be_read_in_two_ways_is_refused() {
    let mut page = page(1, PLAIN, &[0; 4]);
    assert!(read(&plain_file("required int32 a;", 1, &page)).is_ok());
    // The unpacked size says that it is a single byte.
    page[2] = 0x13;
    assert_refused(&plain_file("required int32 a;", 1, &page), "header");
}
