//! Records to batches of their own schemas, and back.

use std::sync::Arc;

use arrow_array::types::Int8Type;
use arrow_array::*;
use arrow_schema::{DataType, Field, TimeUnit};
use converter_arrow::{BatchReader, Batcher, Columns, from_arrow_schema, to_arrow_schema};
use converter_core::time::infinity;
use converter_core::{
    Data, LogicalType, Loss, Map, Params, ReadableConverter, Record, SchemaBuilder, SchemaGraph,
    SyncConverter, Value,
};

use crate::random::Random;

fn batches(mut batcher: Batcher, records: &[Record]) -> Vec<RecordBatch> {
    records.iter().for_each(|it| batcher.push(it).unwrap());
    batcher.flush().unwrap();
    batcher.drain().collect()
}

fn records(batches: &[RecordBatch]) -> Vec<Record> {
    let read = |batch: &RecordBatch| {
        let reader = BatchReader::new(&batch.schema()).unwrap();
        Vec::from_iter(reader.records(batch).map(Result::unwrap))
    };
    batches.iter().flat_map(read).collect()
}

fn record(schema: SchemaBuilder, value: impl Into<Value>) -> Record {
    Record::new("").with_value(Data::new(&schema.build().unwrap(), value).unwrap())
}

fn readable(record: &Record) -> String {
    let (converter, mut json) = (ReadableConverter::new(&Params::new()).unwrap(), Vec::new());
    let _ = converter.encode_sync(&record.value, &mut json).unwrap();
    String::from_utf8(json).unwrap()
}

#[test]
fn schemas_and_values_come_back_whole() {
    for seed in 0..400 {
        let mut random = Random(seed);
        let written = [random.records(12), random.records(12)].concat();
        let batcher = Batcher::new().with_columns(Columns::ALL).with_max_rows(5);
        let batches = batches(batcher, &written);
        assert_eq!(records(&batches), written, "seed {seed}");
        for column in batches.iter().flat_map(RecordBatch::columns) {
            column.to_data().validate_full().unwrap();
        }
    }
}

#[test]
fn a_bad_record_leaves_the_batch_untouched() {
    let mut refused = 0;
    for seed in 0..400 {
        let mut random = Random(seed);
        let (good, new) = (random.records(12), || {
            Batcher::new().with_columns(Columns::ALL)
        });
        let mut batcher = new();
        for record in &good {
            if let Some(bad) = random.spoiled(record) {
                assert!(batcher.push(&bad).is_err(), "seed {seed}");
                refused += 1;
            }
            batcher.push(record).unwrap();
        }
        assert_eq!(batches(batcher, &[]), batches(new(), &good), "seed {seed}");
    }
    assert!(refused > 2000);
}

#[test]
fn a_batch_ends_at_another_schema_and_when_it_is_full() {
    let rows = |batcher, written: &[Record]| {
        Vec::from_iter(batches(batcher, written).iter().map(RecordBatch::num_rows))
    };
    let one = || record(SchemaBuilder::string(), "x".repeat(1000));
    let other = record(SchemaBuilder::string().version(2), "");
    let written = [one(), one(), one(), other, one()];
    assert_eq!(rows(Batcher::new(), &written), [3, 1, 1]);
    assert_eq!(rows(Batcher::new().with_max_rows(1), &written), [1; 5]);
    assert_eq!(
        rows(Batcher::new().with_max_bytes(2000), &written),
        [2, 1, 1, 1]
    );
}

#[test]
fn debeziums_types_are_arrows_own() {
    use TimeUnit::{Microsecond, Nanosecond};
    for (logical, expected) in [
        (LogicalType::EpochDate, DataType::Date32),
        (LogicalType::MicroTime, DataType::Time64(Microsecond)),
        (
            LogicalType::NanoTimestamp,
            DataType::Timestamp(Nanosecond, None),
        ),
        (
            LogicalType::ZonedTimestamp,
            DataType::Timestamp(Microsecond, Some("+00:00".into())),
        ),
        (LogicalType::Uuid, DataType::FixedSizeBinary(16)),
        (
            LogicalType::Decimal { scale: 2 },
            DataType::Decimal128(38, 2),
        ),
    ] {
        let row = SchemaBuilder::structure().field("a", SchemaBuilder::logical(logical));
        let columns = to_arrow_schema(row.build().unwrap().as_ref()).unwrap();
        assert_eq!(columns.field(0).data_type(), &expected);
    }
}

#[test]
fn what_arrow_lacks_is_refused() {
    let refusal = |record: &Record| Batcher::new().push(record).unwrap_err().to_string();
    assert!(refusal(&Record::new("t")).contains("tombstone"));

    let mut graph = SchemaGraph::new();
    let node = graph.declare();
    graph.define(
        node,
        SchemaBuilder::structure().optional().field("next", node),
    );
    let list = Data::new(
        &graph.build(node).unwrap(),
        Value::Struct(vec![Value::Null]),
    )
    .unwrap();
    assert!(refusal(&Record::new("t").with_value(list)).contains("recursive"));

    for (logical, value) in [
        (LogicalType::EpochDate, Value::from(infinity::DAYS)),
        (LogicalType::MicroTimestamp, infinity::MICROS.into()),
        (LogicalType::MicroTime, 86_400_000_000_i64.into()),
    ] {
        let written = [record(SchemaBuilder::logical(logical), value)];
        assert!(refusal(&written[0]).contains("allow.loss=range"));
        let lenient = Batcher::new().with_allowed_loss(Loss::ALL);
        assert_eq!(records(&batches(lenient, &written)), written);
    }

    let row = SchemaBuilder::structure().field("_key", SchemaBuilder::int32());
    let written = [record(row, Value::Struct(vec![1.into()]))];
    assert!(
        Batcher::new()
            .with_columns(Columns::KEY)
            .push(&written[0])
            .is_err()
    );
    assert_eq!(records(&batches(Batcher::new(), &written)), written);
}

#[test]
fn values_without_a_schema_keep_their_types() {
    let row = |members: &[(&str, Value)]| {
        Record::new("").with_value(Data::schemaless(Map::from_iter(members.iter().cloned())))
    };
    let written = [
        row(&[("a", 1_i64.into()), ("b", Value::Null)]),
        row(&[("b", Value::Null)]),
        row(&[("a", 2_i64.into()), ("b", 3_i64.into())]),
        row(&[("c", Value::Array(Vec::new()))]),
        row(&[("a", "4".into())]),
        row(&[("a", Map::new().into())]),
        row(&[("a", false.into())]),
    ];
    let batches = batches(Batcher::new().with_allowed_loss(Loss::ALL), &written);
    assert_eq!(batches.len(), 6);
    assert_eq!(
        Vec::from_iter(records(&batches).iter().map(readable)),
        [
            r#"{"a":1,"b":null}"#,
            r#"{"a":null,"b":null}"#,
            r#"{"a":2,"b":3}"#,
            r#"{"a":null,"b":null,"c":[]}"#,
            r#"{"a":"4"}"#,
            r#"{"a":{}}"#,
            r#"{"a":false}"#,
        ]
    );
}

#[test]
fn columns_from_elsewhere_keep_their_meaning() {
    let words = DictionaryArray::<Int8Type>::from_iter([Some("a"), None, Some("b")]);
    let columns: [(&str, ArrayRef); 6] = [
        ("u", Arc::new(UInt64Array::from(vec![u64::MAX]))),
        (
            "s",
            Arc::new(TimestampSecondArray::from(vec![-1]).with_timezone("+02:00")),
        ),
        ("d", Arc::new(Date64Array::from(vec![86_400_000]))),
        ("w", Arc::new(words.slice(2, 1))),
        ("n", Arc::new(NullArray::new(1))),
        ("t", Arc::new(DurationSecondArray::from(vec![90]))),
    ];
    let batch = RecordBatch::try_from_iter_with_nullable(columns.map(|(a, b)| (a, b, true)));
    assert_eq!(
        readable(&records(&[batch.unwrap()])[0]),
        r#"{"u":18446744073709551615,"s":"1969-12-31T23:59:59Z","d":"1970-01-02","w":"b","n":null,"t":"PT1M30S"}"#
    );
}

#[test]
fn the_metadata_of_a_column_that_was_cast_is_ignored() {
    let at = SchemaBuilder::logical(LogicalType::MicroTimestamp);
    let row = SchemaBuilder::structure().field("at", at).build().unwrap();
    let field = Field::clone(to_arrow_schema(row.as_ref()).unwrap().field(0));
    let cast = field.with_data_type(DataType::Timestamp(TimeUnit::Millisecond, None));
    let row = from_arrow_schema(&arrow_schema::Schema::new(vec![cast])).unwrap();
    let logical = row.field("at").unwrap().schema().logical_type();
    assert_eq!(logical, Some(LogicalType::MilliTimestamp));
}
