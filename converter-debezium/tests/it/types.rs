//! Each type's schema and value, and its way back.

use converter_core::{Decimal, Record};
use converter_debezium::{Cell, Column, Emitter, Interval, Operation, RowChange, Table, Timestamp};
use serde_json::json;

use crate::support::*;

/// Each line is a type, a value's text, what is written, and the text that comes back if it differs.
#[track_caller]
fn check(settings: &str, cases: &str) {
    for case in cases.trim().lines() {
        let parts: Vec<_> = case.split('|').map(str::trim).collect();
        let (type_name, text) = (parts[0], parts[1]);
        assert_eq!(spelled(settings, type_name, text), parts[2], "{case}");

        let record = emit_one(
            &format!("{settings} dt.add.original.type.info=true"),
            type_name,
            text,
        );
        let lines = receive("", &[record.unwrap()]).unwrap();
        assert_eq!(lines[0]["table"]["columns"][0]["type"], type_name, "{case}");
        assert_eq!(
            lines[1]["after"]["c"],
            *parts.get(3).unwrap_or(&text),
            "{case}"
        );
    }
}

#[test]
fn postgres() {
    check(
        "",
        r#"
        boolean | t | boolean true
        smallint | -32768 | int16 -32768
        oid | 4294967295 | int64 4294967295
        real | 1.5e-07 | float 1.5e-7
        double precision | -Infinity | double "-Infinity"
        numeric(10,2) | 12.34 | ConnectDecimal "BNI="
        numeric(5,-2) | 1200 | ConnectDecimal "DA=="
        numeric | 12.500 | VariableScaleDecimal {"scale":1,"value":"fQ=="} | 12.5
        money | -$1,234.56 | ConnectDecimal "/h3A"
        bit(1) | 1 | boolean true
        bit(10) | 0000000101 | Bits "BQ=="
        bit varying(10) | 101 | Bits "BQ=="
        bytea | \xff00 | bytes "/wA="
        uuid | a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11 | Uuid "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
        jsonb | {"a": 1} | Json "{\"a\": 1}"
        hstore | "a"=>"1", "b"=>NULL | Json "{\"a\":\"1\",\"b\":null}"
        date | 0044-03-15 BC | Date -735160
        date | infinity | Date -2147472692
        time(3) without time zone | 24:00:00 | Time 86400000
        time with time zone | 00:30:00+05:30 | ZonedTime "19:00:00Z" | 19:00:00+00
        timestamp without time zone | -infinity | MicroTimestamp -9223372036832400000
        timestamp(3) with time zone | 2024-02-29 13:45:07.1+02 | ZonedTimestamp "2024-02-29T11:45:07.100Z" | 2024-02-29 11:45:07.1+00
        interval | 1 day 25:00:00 | MicroDuration 176400000000 | 2 days 01:00:00
        point | (1,2) | Point {"srid":null,"wkb":"AQEAAAAAAAAAAADwPwAAAAAAAABA","x":1.0,"y":2.0}
        integer[] | {1,NULL} | array [1,null]
        text[] | {"a b","","NULL"} | array ["a b","","NULL"]
    "#,
    );
}

#[test]
fn mysql() {
    check(
        MYSQL,
        r#"
        tinyint(1) | 1 | int16 1
        int(5) unsigned zerofill | 00042 | int64 42
        bigint unsigned | 9223372036854775807 | int64 9223372036854775807
        float(7,3) | 1234.567 | double 1234.5670166015625
        bit(12) | 0x0005 | Bits "BQA="
        enum('a','b,c') | b,c | Enum "b,c"
        set('a','b') | a,b | EnumSet "a,b"
        json | {"a": "b c"} | Json "{\"a\":\"b c\"}" | {"a":"b c"}
        time(1) | -838:59:59.0 | MicroTime -3020399000000
        datetime | 1970-01-01 00:00:01 | Timestamp 1000
        timestamp(2) | 2020-01-01 10:00:00.50 | ZonedTimestamp "2020-01-01T10:00:00.50Z"
        year | 2155 | Year 2155
        vector(1) | 0x0000c03f | FloatVector [1.5]
    "#,
    );
}

#[test]
fn ydb() {
    check(
        YDB,
        r#"
        Bool | true | boolean true
        Int8 | -3 | int8 -3
        Uint8 | 255 | int16 255
        Uint32 | 4294967295 | int64 4294967295
        Uint64 | 1 | int64 1
        Double | -inf | double "-Infinity"
        Decimal | 234.000000000 | ConnectDecimal "Nnt8pAA="
        DyNumber | .123e3 | VariableScaleDecimal {"scale":0,"value":"ew=="} | 123
        String | 0x01 | bytes "AQ=="
        Utf8 | é | string "é"
        JsonDocument | {} | Json "{}"
        Date | 2020-02-02 | Date 18294
        Datetime | 2020-02-02T10:02:22Z | Timestamp 1580637742000
        Timestamp | 2020-02-02T10:02:22.000000Z | MicroTimestamp 1580637742000000
        Interval | -P1DT2H | MicroDuration -93600000000
    "#,
    );
}

#[test]
fn a_ydb_decimal_comes_back_with_its_own_digits() {
    let record = emit_one(
        &format!("{YDB} dt.add.original.type.info=true"),
        "Decimal(5,2)?",
        "1.50",
    )
    .unwrap();
    let table = event("", &record).table;
    assert_eq!(
        (table.columns()[0].precision(), table.columns()[0].scale()),
        (Some(5), Some(2))
    );
    assert_eq!(
        receive("", &[record]).unwrap()[0]["table"]["columns"][0]["type"],
        "Decimal(5,2)"
    );
}

#[test]
fn each_mode_has_its_spelling_and_its_way_back() {
    check(
        "decimal.handling.mode=double",
        "numeric(4,2) | 1.50 | double 1.5",
    );
    check(
        "decimal.handling.mode=string",
        r#"
        numeric(4,2) | 1.50 | string "1.50"
        numeric | NaN | string "NAN"
    "#,
    );
    check(
        "money.fraction.digits=1",
        r#"money | $0.30 | ConnectDecimal "Aw==""#,
    );
    check(
        "interval.handling.mode=numeric",
        "interval | 1 mon | MicroDuration 2629800000000 | 30 days 10:30:00",
    );
    check(
        "binary.handling.mode=base64",
        r#"bytea | \xfbff | string "+/8=""#,
    );
    check(
        "binary.handling.mode=base64-url-safe",
        r#"bytea | \xfbff | string "-_8=""#,
    );
    check(
        "binary.handling.mode=hex",
        r#"bytea[] | {"\\xfbff"} | array ["fbff"]"#,
    );
    check(
        "hstore.handling.mode=map",
        r#"hstore | "a"=>NULL | map {"a":null}"#,
    );
    check(
        "interval.handling.mode=string",
        r#"
        interval | -1 years +3 days -00:00:06.5 | Interval "P-1Y0M3DT0H0M-6.5S"
    "#,
    );
    check(
        "time.precision.mode=adaptive_time_microseconds",
        "time(0) | 00:00:01 | MicroTime 1000000",
    );
    check(
        "time.precision.mode=connect",
        "
        date | 1970-01-02 | ConnectDate 1
        time | 00:00:01.0019 | ConnectTime 1001 | 00:00:01.001
        timestamp | 1969-12-31 23:59:59.9991 | ConnectTimestamp -1 | 1969-12-31 23:59:59.999
    ",
    );
    check(
        "time.precision.mode=microseconds",
        "timestamp(0) | 1970-01-01 00:00:01 | MicroTimestamp 1000000",
    );
    check(
        "time.precision.mode=nanoseconds",
        "timestamp | infinity | NanoTimestamp 9223372036854775807",
    );
    check(
        "time.precision.mode=isostring",
        r#"
        date | 0044-03-15 BC | IsoDate "-0043-03-15Z"
        time | 13:45:07.25 | IsoTime "13:45:07.25Z"
        timestamp | 2024-02-29 13:45:07 | IsoTimestamp "2024-02-29T13:45:07Z"
    "#,
    );
    check(
        "dt.source.type=mysql dt.mysql.timezone=Europe/Moscow",
        r#"
        timestamp | 2020-01-01 10:00:00 | ZonedTimestamp "2020-01-01T13:00:00+03:00"
        datetime | 1970-01-01 00:00:00 | Timestamp 0
    "#,
    );
    check(
        "dt.source.type=mysql bigint.unsigned.handling.mode=precise",
        r#"
        bigint unsigned | 18446744073709551615 | ConnectDecimal "AP//////////"
    "#,
    );
    check(
        "dt.source.type=mysql enable.time.adjuster=true",
        "date | 0070-01-01 | Date 0 | 1970-01-01",
    );
    check(
        "dt.unknown.types.policy=to_string",
        r#"box[] | {(1,1),(0,0)} | string "{(1,1),(0,0)}""#,
    );
}

#[test]
fn a_typed_cell_gives_what_its_text_gives() {
    let cases: [(&str, Cell<'_>, &str); 9] = [
        ("boolean", true.into(), "t"),
        ("smallint", 7.into(), "7"),
        ("numeric(5,2)", Decimal::new(15, 1).into(), "1.50"),
        ("bytea", vec![1_u8].into(), r"\x01"),
        (
            "uuid",
            Cell::Uuid([0x11; 16]),
            "11111111-1111-1111-1111-111111111111",
        ),
        ("date", Cell::Date(1), "1970-01-02"),
        (
            "timestamptz",
            Cell::ZonedTimestamp(Timestamp::from_micros(1)),
            "1970-01-01 01:00:00.000001+01",
        ),
        (
            "interval",
            Interval {
                months: 0,
                days: 2,
                micros: 3,
            }
            .into(),
            "2 days 00:00:00.000003",
        ),
        (
            "integer[]",
            Cell::Array(vec![1.into(), Cell::Null]),
            "{1,NULL}",
        ),
    ];
    let emitter = Emitter::new(&params("")).unwrap();
    let after = |record: &Record| record.value.field("after").unwrap().to_data();
    for (type_name, cell, text) in cases {
        let table = Table::new("s", "t", [Column::new("c", type_name)], &[]).unwrap();
        let mut records = Vec::new();
        emitter
            .emit(
                &RowChange::new(&table, Operation::Create).with_after([cell]),
                &mut records,
            )
            .unwrap();
        assert_eq!(
            after(&records[0]),
            after(&emit_one("", type_name, text).unwrap()),
            "{type_name}"
        );
    }
}

#[test]
fn a_value_that_would_be_corrupted_is_refused_without_being_shown() {
    for (settings, type_name, text, problem) in [
        (
            "",
            "smallint",
            "40000",
            "expected an integer from -32768 to 32767",
        ),
        ("", "real", "1e39", "expected a float in its type's range"),
        (
            "",
            "numeric(4,2)",
            "1.234",
            "more digits than the column's type",
        ),
        ("", "money", "1.234,56 €", "set PostgreSQL's `lc_monetary`"),
        ("", "date", "2023-02-29", "expected a date"),
        ("", "integer[]", "{{1},{2}}", "an array of one dimension"),
        (
            "time.precision.mode=nanoseconds",
            "timestamp",
            "2263-01-01 00:00:00",
            "too far from 1970",
        ),
        (
            "dt.source.type=mysql time.precision.mode=connect",
            "time",
            "25:00:00",
            "outside the day",
        ),
    ] {
        let error = complaint(emit_one(settings, type_name, text));
        assert!(
            error.starts_with("table `s.t`: field `after.c`: ") && error.contains(problem),
            "{error}"
        );
        assert!(!error.contains(text), "{error}");
    }
}

#[test]
fn a_declared_precision_and_scale_have_a_limit() {
    for type_name in ["numeric(N,0)", "numeric(1,N)", "numeric(1,-N)"] {
        let emit = |digits| emit_one("", &type_name.replace('N', digits), "0");
        assert!(emit("1000").is_ok() && emit("1001").is_err(), "{type_name}");
    }
}

#[test]
fn an_exponent_has_a_limit() {
    let digits = spelled("decimal.handling.mode=string", "numeric", "1e1000");
    assert_eq!(digits, format!("string \"1{}\"", "0".repeat(1000)));
    assert!(complaint(emit_one("", "numeric", "1e1001")).contains("at most 1000 zeros"));
    assert!(emit_one("", "numeric", "1e-1007").is_ok());
    assert!(complaint(emit_one("", "numeric", "1e-1008")).contains("at most 1000 zeros"));
}

#[test]
fn defaults_are_carried_as_debezium_does() {
    for (type_name, expression, default) in [
        ("integer", "'-5'::integer", json!(-5)),
        ("bigint", "nextval('s'::regclass)", json!(0)),
        ("integer", "(2 + 3)", json!(null)),
        ("text", "'it''s'::text", json!("it's")),
        ("jsonb", "jsonb_build_object()", json!("{}")),
        (
            "timestamp(3) with time zone",
            "CURRENT_TIMESTAMP",
            json!("1970-01-01T00:00:00.000Z"),
        ),
        ("integer[]", "'{1}'::integer[]", json!(null)),
    ] {
        let mut line = table(&[], &[&format!("c {type_name}")]);
        line["table"]["columns"][0]["default"] = expression.into();
        let records = emit("", &[line, insert(json!({"c": null}))]).unwrap();
        assert_eq!(
            first_column(&records[0])["default"],
            default,
            "{expression}"
        );
    }
}
