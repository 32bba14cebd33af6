//! Container files.

use std::io::{self, Write};

use apache_avro::Codec;
use converter_avro::{AvroEncoder, AvroFileReader, AvroFileWriter};
use converter_core::{Data, ErrorKind, Params, Result, SchemaBuilder, Value};

use crate::generate::{Generator, SETTINGS, expected};
use crate::logical::readable;
use crate::mutation::{check, mutate};
use crate::support::{assert_refused, cases, json, long, params, row};

const ALL_CODECS: [&str; 6] = ["null", "deflate", "snappy", "zstandard", "bzip2", "xz"];
/// Those that `apache-avro` is built with here.
const CODECS: [&str; 4] = ["null", "deflate", "snappy", "zstandard"];
const MARKER: &[u8] = b"0123456789abcdef";

fn write(all: &[Data], settings: &str) -> Vec<u8> {
    let mut writer = AvroFileWriter::new(Vec::new(), all[0].schema(), &params(settings)).unwrap();
    all.iter().try_for_each(|data| writer.write(data)).unwrap();
    writer.flush().unwrap();
    writer.get_ref().clone()
}

fn read(file: &[u8], settings: &str) -> Result<Vec<Data>> {
    AvroFileReader::new(file, &params(settings))?.collect()
}

fn with_length(bytes: &[u8]) -> Vec<u8> {
    [&long(bytes.len() as i64), bytes].concat()
}

fn header(schema: &str, codec: &str) -> Vec<u8> {
    let entries = ["avro.schema", &json(schema), "avro.codec", codec];
    let entries = entries.map(|text| with_length(text.as_bytes())).concat();
    [b"Obj\x01\x04", &entries[..], &[0], MARKER].concat()
}

/// A file of one block, put together by hand and packed by `apache-avro`.
fn file(schema: &str, codec: &str, count: i64, mut block: Vec<u8>) -> Vec<u8> {
    codec
        .parse::<Codec>()
        .unwrap()
        .compress(&mut block)
        .unwrap();
    [
        header(schema, codec),
        long(count),
        with_length(&block),
        MARKER.to_vec(),
    ]
    .concat()
}

/// What comes back once `apache-avro` has dropped `connect.type`.
fn widened(value: &Value) -> Value {
    match value {
        Value::Int8(number) => Value::Int32((*number).into()),
        Value::Int16(number) => Value::Int32((*number).into()),
        Value::Array(items) => Value::Array(items.iter().map(widened).collect()),
        Value::Struct(values) => Value::Struct(values.iter().map(widened).collect()),
        Value::Map(map) => Value::Map(map.iter().map(|(k, v)| (k.clone(), widened(v))).collect()),
        _ => value.clone(),
    }
}

fn numbered(count: i16) -> Vec<Data> {
    let schema = SchemaBuilder::structure()
        .field("id", SchemaBuilder::int16().name("shop.Id").doc("From 0."))
        .field("text", SchemaBuilder::string())
        .build()
        .unwrap();
    let data = |id: i16| {
        Data::new(
            &schema,
            Value::Struct(vec![id.into(), "x".repeat(100).into()]),
        )
    };
    (0..count).map(data).collect::<Result<_>>().unwrap()
}

#[test]
fn every_codec_keeps_the_values_and_connects_properties_over_several_blocks() {
    let all = numbered(2000);
    for codec in ALL_CODECS {
        let file = write(&all, &format!("avro.codec={codec}"));
        assert_eq!(file.len() < 50_000, codec != "null");
        assert!(read(&file, "").unwrap() == all, "{codec}");
    }
}

#[test]
fn apache_avro_reads_our_files_and_we_read_its() {
    for (seed, codec) in cases(100).zip(CODECS.iter().cycle()) {
        let (schema, all) = Generator::new(seed).sample(5);
        let values: Vec<_> = all
            .iter()
            .map(|data| expected(schema.as_ref(), data.value()))
            .collect();
        let ours = write(&all, &format!("{SETTINGS} avro.codec={codec}"));
        let reader = apache_avro::Reader::new(ours.as_slice()).unwrap();
        let their_schema = reader.writer_schema().clone();
        assert_eq!(
            reader.collect::<Result<Vec<_>, _>>().unwrap(),
            values,
            "seed {seed}"
        );

        let mut writer =
            apache_avro::Writer::with_codec(&their_schema, Vec::new(), codec.parse().unwrap())
                .unwrap();
        writer
            .add_user_metadata("made.by".to_owned(), [0xff])
            .unwrap();
        writer.extend_from_slice(&values).unwrap();
        let read = read(&writer.into_inner().unwrap(), SETTINGS).unwrap();
        let widened: Vec<_> = all.iter().map(|data| widened(data.value())).collect();
        assert_eq!(
            read.into_iter().map(Value::from).collect::<Vec<_>>(),
            widened,
            "seed {seed}"
        );
    }
}

/// Apache Avro 1.12.1 for Java wrote these, with its own conversions of the logical types.
#[test]
fn javas_files_in_bzip2_and_xz_are_read() {
    let expected = json(concat!(
        "{'micros':'2024-11-13T14:38:32.229224Z','nanos':'2024-11-13T14:38:32.229224007Z',",
        "'time':'14:38:32.229224','local_millis':'2024-11-13T14:38:32.229',",
        "'local_micros':'2024-11-13T14:38:32.229224','local_nanos':'2024-11-13T14:38:32.229224007',",
        "'id':'123e4567-e89b-12d3-a456-426614174000',",
        "'fixed_id':'123e4567-e89b-12d3-a456-426614174000',",
        "'span':'P1Y2M3DT0H0M4.5S','amount':-12.3450,'code':'abc','nothing':null}",
    ));
    let files: [&[u8]; 2] = [
        include_bytes!("../data/java-bzip2.avro"),
        include_bytes!("../data/java-xz.avro"),
    ];
    for file in files {
        assert_eq!(
            read(file, "")
                .unwrap()
                .iter()
                .map(readable)
                .collect::<Vec<_>>(),
            [&*expected]
        );
    }
}

#[test]
fn a_file_may_be_empty_or_have_no_connect_schema() {
    let mut file = Vec::new();
    drop(AvroFileWriter::new(&mut file, None, &Params::new()).unwrap());
    let reader = AvroFileReader::new(file.as_slice(), &Params::new()).unwrap();
    assert_eq!(
        reader.schema_text(),
        AvroEncoder::new(None, &Params::new())
            .unwrap()
            .schema_text()
    );
    assert_eq!((reader.schema().cloned(), reader.count()), (None, 0));

    let wrap = |inner, _| Value::Map([("k", inner)].into_iter().collect());
    let all = [
        Data::schemaless((0..128).fold(Value::Null, wrap)),
        Data::NULL,
    ];
    assert!(read(&write(&all, ""), "").unwrap() == all);
}

#[test]
fn a_bad_value_leaves_the_others_alone() {
    let all = numbered(2);
    let mut writer = AvroFileWriter::new(Vec::new(), all[0].schema(), &Params::new()).unwrap();
    writer.write(&all[0]).unwrap();
    assert_refused(writer.write(&row([])), "a second schema");
    writer.write(&all[1]).and_then(|()| writer.flush()).unwrap();
    assert_eq!(read(writer.get_ref(), "").unwrap(), all);

    let file = file("'boolean'", "null", 2, vec![7, 1]);
    let mut reader = AvroFileReader::new(file.as_slice(), &Params::new()).unwrap();
    assert_refused(
        reader.next().unwrap(),
        "cannot read value 1: expected a boolean",
    );
    assert_eq!(*reader.next().unwrap().unwrap().value(), true.into());
}

#[test]
fn nothing_is_written_after_a_write_that_failed() {
    struct FailsOnce(bool);
    impl Write for FailsOnce {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            if std::mem::take(&mut self.0) {
                Err(io::ErrorKind::StorageFull.into())
            } else {
                Ok(bytes.len())
            }
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let mut writer = AvroFileWriter::new(FailsOnce(true), None, &Params::new()).unwrap();
    assert_eq!(writer.write(&Data::NULL).unwrap_err().kind(), ErrorKind::Io);
    assert_eq!(writer.flush().unwrap_err().kind(), ErrorKind::Io);
}

#[test]
fn a_file_that_is_cut_anywhere_but_after_a_block_is_refused() {
    let (whole, header) = (
        file("'int'", "deflate", 2, vec![2, 4]),
        header("'int'", "deflate"),
    );
    for length in (4..whole.len()).filter(|&length| length != header.len()) {
        assert_refused(read(&whole[..length], ""), "the file ends early");
    }
}

#[test]
fn damage_is_named() {
    assert_refused(read(b"{\"id\":1}", ""), "no Avro container file");
    assert_refused(
        read(&header("'int'", "lzo"), ""),
        "the codec `lzo` is not supported",
    );
    assert_refused(
        read(&file("'int'", "null", 1, vec![2, 4]), ""),
        "bytes after its last value",
    );
    assert_refused(
        read(&file("'int'", "null", 3, vec![2, 4]), ""),
        "cannot read value 3",
    );
    assert_refused(read(&file("'int'", "null", -1, vec![2]), ""), "negative");
    for (from_end, reason) in [(1, "sync marker"), (MARKER.len() + 1, "checksum")] {
        let mut file = file("'int'", "snappy", 1, vec![2]);
        *file.iter_mut().nth_back(from_end - 1).unwrap() ^= 1;
        assert_refused(read(&file, ""), reason);
    }
    let error = AvroFileWriter::new(Vec::new(), None, &params("avro.codec=zip")).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Config);
}

#[test]
fn a_block_unpacks_to_no_more_than_a_message() {
    for codec in CODECS {
        let zeros = |count| file("'int'", codec, count, vec![0; count as usize]);
        assert_eq!(
            read(&zeros(1000), "limits.message.bytes=1000")
                .unwrap()
                .len(),
            1000
        );
        assert_refused(
            read(&zeros(1001), "limits.message.bytes=1000"),
            "limits.message.bytes",
        );
    }
    let limit = "limits.message.bytes=1000";
    for codec in ["bzip2", "xz"] {
        let file = write(&numbered(50), &format!("avro.codec={codec}"));
        assert!(file.len() < 1000);
        assert_refused(read(&file, limit), "limits.message.bytes");
    }
    assert_eq!(read(&write(&numbered(50), limit), limit).unwrap().len(), 50);
}

#[test]
fn a_small_file_that_unpacks_without_bound_is_refused() {
    // Zstandard frames may follow one another: 64 GiB in all.
    let mut frame = vec![0; 16 << 20];
    "zstandard"
        .parse::<Codec>()
        .unwrap()
        .compress(&mut frame)
        .unwrap();
    let bomb = [
        header("'int'", "zstandard"),
        long(1),
        with_length(&frame.repeat(4096)),
        MARKER.into(),
    ];
    assert_refused(read(&bomb.concat(), ""), "limits.message.bytes");

    let items = [long(4 << 20), vec![0; (4 << 20) + 1]].concat();
    let many = file("{'type':'array','items':'int'}", "zstandard", 1, items);
    assert_refused(read(&many, ""), "limits.empty.values");
}

#[test]
fn lying_sizes_and_endless_counts_are_refused() {
    let block = |size| [header("'int'", "null"), long(1), long(size)].concat();
    assert_refused(read(&block(i64::MAX), ""), "limits.message.bytes");
    assert_refused(read(&block(60 << 20), ""), "ends early");
    assert_refused(
        read(&[&b"Obj\x01\x02"[..], &long(1 << 40)].concat(), ""),
        "limits.schema.bytes",
    );

    let (empty, limit) = (
        "{'type':'record','name':'E','fields':[]}",
        "limits.empty.values=10",
    );
    assert_refused(
        read(&file(empty, "null", i64::MAX, Vec::new()), ""),
        "limits.empty.values",
    );
    let ten = file(empty, "null", 10, Vec::new());
    assert_eq!(read(&ten, limit).unwrap().len(), 10);
    assert_refused(
        read(&[&ten, &[2, 0][..], MARKER].concat(), limit),
        "limits.empty.values",
    );

    let endless = "{'type':'record','name':'E','fields':[{'name':'a','type':'E'}]}";
    assert_refused(
        read(&file(endless, "null", 1, vec![0]), ""),
        "limits.nesting",
    );
}

#[test]
fn mutated_files() {
    for (seed, codec) in cases(60).zip(ALL_CODECS.iter().cycle()) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let file = write(
            &Generator::new(seed).sample(20).1,
            &format!("{SETTINGS} avro.codec={codec}"),
        );
        for _ in 0..20 {
            match AvroFileReader::new(mutate(&mut rng, &file).as_slice(), &Params::new()) {
                Ok(reader) => reader.for_each(|data| _ = check(data, seed)),
                Err(error) => _ = check(Err(error), seed),
            }
        }
    }
}

#[test]
fn an_entry_of_the_header_may_be_as_large_as_a_schema() {
    let of_length = |length: usize| {
        read(
            &header(&format!("{:length$}", "'int'"), "null"),
            "limits.schema.bytes=1000",
        )
    };
    assert_eq!(of_length(1000).unwrap(), []);
    assert!(
        of_length(1001)
            .unwrap_err()
            .help()
            .unwrap()
            .contains("limits.schema.bytes")
    );
}

#[test]
fn each_packed_byte_accounts_for_eight_parts() {
    let zeros = [long(10_000), vec![0; 10_001]].concat();
    let mut packed = zeros.clone();
    "deflate"
        .parse::<Codec>()
        .unwrap()
        .compress(&mut packed)
        .unwrap();
    let file = file("{'type':'array','items':'int'}", "deflate", 1, zeros);
    let within = |limit| read(&file, &format!("limits.empty.values={limit}"));
    let unaccounted = 10_001 - 8 * packed.len();
    assert!(within(unaccounted).is_ok());
    assert!(
        within(unaccounted - 1)
            .unwrap_err()
            .help()
            .unwrap()
            .contains("limits.empty.values")
    );
}
