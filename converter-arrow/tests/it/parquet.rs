//! Parquet files, whole and damaged.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use converter_arrow::{Columns, ParquetReader, ParquetWriter};
use converter_core::{
    Data, Decimal, ErrorKind, Loss, Params, Record, Result, SchemaBuilder, Value,
};

use crate::random::Random;

fn write(records: &[Record]) -> Vec<u8> {
    let mut writer = ParquetWriter::new(Vec::new(), Columns::ALL, Loss::NONE).unwrap();
    records.iter().for_each(|it| writer.write(it).unwrap());
    writer.finish().unwrap()
}

pub(crate) fn read_with(bytes: &[u8], params: &Params) -> Result<Vec<Record>> {
    let name = format!("{}-{:?}", std::process::id(), std::thread::current().id());
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::write(&path, bytes)?;
    let records = ParquetReader::new(File::open(&path)?, params).and_then(Iterator::collect);
    fs::remove_file(path)?;
    records
}

pub(crate) fn read(bytes: &[u8]) -> Result<Vec<Record>> {
    read_with(bytes, &Params::new())
}

fn record(schema: SchemaBuilder, value: impl Into<Value>) -> Record {
    Record::new("t").with_value(Data::new(&schema.build().unwrap(), value).unwrap())
}

#[test]
fn schemas_and_values_come_back_whole() {
    for seed in 0..200 {
        let mut random = Random(seed);
        let written = random.records(12);
        let mut writer = ParquetWriter::new(Vec::new(), Columns::ALL, Loss::NONE).unwrap();
        for record in &written {
            if let Some(bad) = random.spoiled(record) {
                assert!(writer.write_all(&[record.clone(), bad]).is_err());
            }
            writer.write(record).unwrap();
        }
        assert_eq!(
            read(&writer.finish().unwrap()).unwrap(),
            written,
            "seed {seed}"
        );
    }
}

/// The metadata of this file is a stored format, so the file is never written anew.
#[test]
fn a_stored_file_reads_as_it_was_written() {
    let total = SchemaBuilder::decimal(2)
        .parameter("b", "1")
        .parameter("a", "2");
    let row = SchemaBuilder::structure()
        .name("shop.Order")
        .version(3)
        .doc("An order")
        .optional()
        .field("total", total.default_value(Decimal::new(150, 2)))
        .field("nothing", SchemaBuilder::structure());
    let values = vec![Decimal::new(-1, 2).into(), Value::Struct(Vec::new())];
    let key = record(SchemaBuilder::int32(), 7).value;
    let expected = [
        record(row, Value::Struct(values)),
        Record::new("t").with_key(key),
    ];
    assert_eq!(read(include_bytes!("stored.parquet")).unwrap(), expected);
}

#[test]
fn a_damaged_file_is_a_data_error() {
    let mut errors = 0;
    for seed in 0..40 {
        let mut random = Random(seed);
        let file = write(&random.records(12));
        for _ in 0..50 {
            let mut damaged = file.clone();
            for _ in 0..=random.below(3) {
                damaged[random.below(file.len())] = random.below(256) as u8;
            }
            if let Err(error) = read(&damaged) {
                assert_eq!(error.kind(), ErrorKind::Data, "seed {seed}: {error}");
                errors += 1;
            }
        }
        assert!(read(&file[..random.below(file.len())]).is_err());
    }
    assert!(errors > 500);
}

#[test]
fn sizes_that_a_footer_claims_are_checked_first() {
    let refusal = |footer: &[u8]| {
        let length = (footer.len() as u32).to_le_bytes();
        let file = [b"PAR1", footer, &length, b"PAR1"].concat();
        read(&file).unwrap_err().to_string()
    };
    // The schema is field 2, a list of structs. In those, field 5 is the number of children.
    let billions_of_columns = b"\x29\xfc\xff\xff\xff\xff\x07";
    assert!(refusal(billions_of_columns).contains("cannot be read"));
    let billions_of_children = b"\x29\x1c\x55\xfe\xff\xff\xff\x0f\0\0";
    assert!(refusal(billions_of_children).contains("fewer columns"));
    let groups = b"\x55\x02\0".repeat((1 << 14) - 1);
    let deep = [&b"\x29\xfc\x80\x80\x01"[..], &groups, b"\0\0"].concat();
    assert!(refusal(&deep).contains("limits.nesting"));
}

#[test]
fn pages_and_rows_stay_within_the_limits() {
    let file = write(&[record(SchemaBuilder::string(), "x".repeat(100_000))]);
    for (limit, part) in [("20000", "a page"), ("90000", "bytes in one message")] {
        let params = Params::new().with("limits.message.bytes", limit);
        let error = read_with(&file, &params).unwrap_err().to_string();
        assert!(error.contains(part), "{error}");
    }
}

#[test]
fn the_deepest_schema_that_is_written_is_read() {
    let nested = |levels| {
        let leaf = (SchemaBuilder::int32().name("leaf"), Value::from(1));
        let (schema, value) = (0..levels).fold(leaf, |(schema, value), _| {
            (SchemaBuilder::array(schema), Value::Array(vec![value]))
        });
        [record(schema, value)]
    };
    // An unoptimised build needs more stack than a test's thread has.
    let thread = std::thread::Builder::new().stack_size(20 << 20);
    let check = move || {
        assert_eq!(read(&write(&nested(59))).unwrap(), nested(59));
        let mut writer = ParquetWriter::new(io::sink(), Columns::NONE, Loss::NONE).unwrap();
        assert!(writer.write_all(&nested(60)).is_err());
    };
    thread.spawn(check).unwrap().join().unwrap();
}

#[test]
fn rows_reach_the_output_before_the_end_and_its_failure_is_no_bad_record() {
    struct Full;
    impl Write for Full {
        fn write(&mut self, _: &[u8]) -> io::Result<usize> {
            Err(io::ErrorKind::StorageFull.into())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let mut random = Random(0);
    let noise = Vec::from_iter((0..1 << 20).map(|_| random.below(256) as u8));
    let mut writer = ParquetWriter::new(Full, Columns::NONE, Loss::NONE).unwrap();
    let mut outcomes = (0..100).map(|turn| {
        // No two values share bytes that zstd could find.
        let mut bytes = noise.clone();
        bytes.iter_mut().for_each(|byte| *byte ^= turn);
        writer.write(&record(SchemaBuilder::bytes(), bytes))
    });
    let error = outcomes.find_map(Result::err).unwrap();
    assert_eq!(error.kind(), ErrorKind::Io);
    assert!(writer.finish().is_err());
}
