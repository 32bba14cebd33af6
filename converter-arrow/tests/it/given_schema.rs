//! Rows for the columns of an existing table.

use std::sync::Arc;

use arrow_schema::DataType::*;
use arrow_schema::TimeUnit::Microsecond;
use arrow_schema::{DataType, Field, Schema};
use converter_arrow::{BatchBuilder, BatchReader, NameCase};
use converter_core::{
    Data, Decimal, LogicalType, Loss, Map, Params, ReadableConverter, Result, SchemaBuilder,
    SyncConverter, Value,
};

fn builder(fields: Vec<Field>) -> BatchBuilder {
    BatchBuilder::new(Arc::new(Schema::new(fields))).unwrap()
}

fn map<const N: usize>(members: [(&str, Value); N]) -> Data {
    Data::schemaless(Map::from_iter(members))
}

/// The rows as `readable` prints them.
fn rows(builder: &mut BatchBuilder) -> String {
    let (batch, mut json) = (builder.finish().unwrap(), Vec::new());
    assert_eq!(batch.schema_ref(), builder.schema());
    let readable = ReadableConverter::new(&Params::new()).unwrap();
    for record in BatchReader::new(builder.schema()).unwrap().records(&batch) {
        let _ = readable
            .encode_sync(&record.unwrap().value, &mut json)
            .unwrap();
    }
    String::from_utf8(json).unwrap()
}

/// What a column of this type makes of a value.
fn cell(column: &DataType, data: &Data, allowed: Loss) -> Result<String> {
    let row = match data.schema() {
        Some(schema) => {
            let row = SchemaBuilder::structure().field("a", schema).build()?;
            Data::new(&row, Value::Struct(vec![data.value().clone()]))?
        }
        None => map([("a", data.value().clone())]),
    };
    let mut table = builder(vec![Field::new("a", column.clone(), true)]).with_allowed_loss(allowed);
    table.append(row.as_ref())?;
    let json = rows(&mut table);
    Ok(json[5..json.len() - 1].trim_matches('"').to_owned())
}

fn bare(value: impl Into<Value>) -> Data {
    Data::schemaless(value)
}

fn logical(logical: LogicalType, value: impl Into<Value>) -> Data {
    Data::new(&SchemaBuilder::logical(logical).build().unwrap(), value).unwrap()
}

fn instant() -> DataType {
    Timestamp(Microsecond, Some("+00:00".into()))
}

#[test]
fn the_columns_type_wins() {
    use LogicalType::{EpochDate, MicroTimestamp, MilliTime, NanoTimestamp, VariableScaleDecimal};
    let variable = Value::Struct(vec![1.into(), vec![15].into()]);
    let uuid = "f81d4fae-7dec-11d0-a765-00a0c91e6bf6";
    for (column, data, expected) in [
        (Int32, bare(7_i64), "7"),
        (Int64, bare("-7"), "-7"),
        (Int64, bare(7.0), "7"),
        (Float32, bare(0.1), "0.1"),
        (Float64, bare("NaN"), "NaN"),
        (Float64, bare("0"), "0.0"),
        (Boolean, bare("TRUE"), "true"),
        (Decimal128(4, 2), bare(0.1), "0.10"),
        (Decimal128(2, 2), bare(0_i64), "0.00"),
        (
            Decimal128(38, 2),
            logical(VariableScaleDecimal, variable),
            "1.50",
        ),
        (Date32, bare(1_i64), "1970-01-02"),
        (Time64(Microsecond), logical(MilliTime, 1500), "00:00:01.5"),
        (Time64(Microsecond), bare("00:30+01:00"), "23:30:00"),
        (
            instant(),
            logical(MicroTimestamp, 1_i64),
            "1970-01-01T00:00:00.000001Z",
        ),
        (
            instant(),
            logical(NanoTimestamp, -1000_i64),
            "1969-12-31T23:59:59.999999Z",
        ),
        (instant(), bare(1_i64), "1970-01-01T00:00:00.001Z"),
        (
            instant(),
            bare("2024-02-29T01:00+02:00"),
            "2024-02-28T23:00:00Z",
        ),
        (Int32, logical(EpochDate, 3), "3"),
        (Utf8, logical(EpochDate, 3), "1970-01-04"),
        (Utf8, bare(Decimal::new(150, 2)), "1.50"),
        (LargeUtf8, map([("b", 1.into())]), r#"{\"b\":1}"#),
        (LargeBinary, bare(vec![1, 2]), "AQI="),
        (FixedSizeBinary(16), bare(uuid), "+B1Prn3sEdCnZQCgyR5r9g=="),
    ] {
        assert_eq!(
            cell(&column, &data, Loss::NONE).unwrap(),
            expected,
            "{column}"
        );
    }
}

#[test]
fn what_does_not_fit_is_refused() {
    for (column, data) in [
        (Int32, bare(1_i64 << 31)),
        (Int64, bare(Value::UInt64(1 << 63))),
        (Int64, bare(1.5)),
        (Int64, bare("1e100000")),
        (Float32, bare(1e300)),
        (Boolean, bare("yes")),
        (Decimal128(3, 2), bare(10_i64)),
        (Decimal128(3, 2), bare("9.999")),
        (Decimal128(3, 2), bare(Decimal::new(1000, 2))),
        (Decimal128(3, 2), bare(f64::NAN)),
        (Date32, bare("2023-02-29")),
        (instant(), logical(LogicalType::MicroTime, 1_i64)),
        (instant(), bare(Value::Timestamp(i64::MAX))),
        (instant(), bare("infinity")),
        (Binary, bare("no base64")),
        (
            FixedSizeBinary(16),
            bare("f81d4fae7dec11d0a76500a0c91e6bf6----"),
        ),
        (FixedSizeBinary(2), bare(vec![1])),
    ] {
        let error = cell(&column, &data, Loss::ALL).unwrap_err();
        assert_eq!(error.path().as_deref(), Some("a"), "{column}");
    }
}

#[test]
fn a_loss_needs_its_kind() {
    let nanos = logical(LogicalType::NanoTimestamp, -1_i64);
    for (column, data, kind, expected) in [
        (
            instant(),
            nanos,
            Loss::PRECISION,
            "1969-12-31T23:59:59.999999Z",
        ),
        (
            Date32,
            bare("2024-02-29T01:00"),
            Loss::PRECISION,
            "2024-02-29",
        ),
        (Decimal128(3, 2), bare("-1.005"), Loss::PRECISION, "-1.01"),
        (
            Float32,
            bare(16_777_217_i64),
            Loss::PRECISION,
            "1.6777216E7",
        ),
        (Time64(Microsecond), bare("24:00"), Loss::RANGE, "24:00:00"),
        (
            instant(),
            bare(253_402_300_800_000_i64),
            Loss::GUESS,
            "+10000-01-01T00:00:00Z",
        ),
    ] {
        let error = cell(&column, &data, Loss::NONE).unwrap_err().to_string();
        assert!(error.contains(&format!("allow.loss={kind}")), "{error}");
        assert_eq!(cell(&column, &data, kind).unwrap(), expected);
    }
}

#[test]
fn fields_are_found_by_name() {
    let columns = || {
        vec![
            Field::new("id", Int64, false),
            Field::new("note", Utf8, true),
        ]
    };
    let schema = SchemaBuilder::structure()
        .field("more", SchemaBuilder::int32().optional())
        .field("ID", SchemaBuilder::int32());
    let schema = schema.build().unwrap();
    let row = |more: Option<i32>| Data::new(&schema, Value::Struct(vec![more.into(), 1.into()]));
    let (without, with) = (row(None).unwrap(), row(Some(5)).unwrap());
    assert!(builder(columns()).append(without.as_ref()).is_err());

    let mut table = builder(columns()).with_name_case(NameCase::Insensitive);
    table.append(without.as_ref()).unwrap();
    let hollow = map([("Id", 2.into()), ("tags", Value::Array(Vec::new()))]);
    for (bad, part) in [
        (hollow.clone(), "allow.loss=null"),
        (with.clone(), "allow.loss=undeclared"),
        (
            map([("id", 1.into()), ("more", 5.into())]),
            "allow.loss=undeclared",
        ),
        (map([("id", 1.into()), ("ID", 2.into())]), "two fields"),
        (map([("note", "x".into())]), "required"),
        (Data::NULL, "required"),
    ] {
        let error = table.append(bad.as_ref()).unwrap_err().to_string();
        assert!(error.contains(part), "{error}");
    }
    let mut table = table.with_allowed_loss(Loss::NULL);
    table.append(hollow.as_ref()).unwrap();
    assert!(table.append(with.as_ref()).is_err());
    let mut table = table.with_allowed_loss(Loss::UNDECLARED);
    table.append(with.as_ref()).unwrap();
    let expected = [1, 2, 1].map(|id| format!(r#"{{"id":{id},"note":null}}"#));
    assert_eq!(rows(&mut table), expected.concat());
}

#[test]
fn rows_are_measured_and_can_be_taken_back() {
    let with_id =
        |field: Field| field.with_metadata([("PARQUET:field_id".into(), "1".into())].into());
    let items = Field::new_list("value", with_id(Field::new("element", Utf8, false)), true);
    let key = with_id(Field::new("key", Utf8, false));
    let mut table = builder(vec![Field::new_map(
        "m",
        "key_value",
        key,
        items,
        false,
        true,
    )]);
    let row = |text: &str| {
        let entries = Map::from_iter([("k", Value::Array(vec![text.into()]))]);
        map([("m", entries.into())])
    };
    table.append(row("a").as_ref()).unwrap();
    let size = table.size_in_bytes();
    table.append(row(&"x".repeat(1000)).as_ref()).unwrap();
    assert!((1000..1100).contains(&(table.size_in_bytes() - size)));

    table.truncate(1);
    table.truncate(5);
    assert_eq!((table.len(), table.size_in_bytes()), (1, size));
    assert_eq!(rows(&mut table), r#"{"m":{"k":["a"]}}"#);
    assert!(table.is_empty());
}
