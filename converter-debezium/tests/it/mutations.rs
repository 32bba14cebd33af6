//! Mutated valid input gives a result or an error, and never a panic. `KCONV_MUTATIONS` asks for more.

use converter_core::Record;
use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::*;
use crate::{dialects, wal2json};

const PIECES: &[&str] = &[
    "",
    "-",
    "+",
    "0",
    "9",
    "99999999999",
    "9223372036854775807",
    "-9223372036854775808",
    "2147483647",
    "e99999",
    ".",
    ",",
    ":",
    "\"",
    "\\",
    "'",
    "(",
    ")",
    "{",
    "}",
    "[]",
    " ",
    "é",
    "null",
    " BC",
    "Z",
    "0x",
];

const VALUES: &str = r#"
    numeric(10,2) | -12.34
    numeric | 1.50e3
    money | -$1,234.56
    bit(10) | 0000000101
    bytea | \xff00
    hstore | "a"=>"1\"", "b"=>NULL
    date | 0044-03-15 BC
    time(3) | 13:45:07.25
    timetz | 00:30:00+05:30
    timestamp(3) | 2024-02-29 13:45:07.1
    timestamptz[] | [0:1]={"2024-02-29 13:45:07.1+02",NULL}
    interval | -1 years 2 mons +3 days -04:05:06.5
    interval | P1Y2M-3DT4H5M6.5S
    point | (1.5,2)
    vector(2) | [1,2.5]
    geometry | 0101000020E6100000000000000000F03F0000000000000040
    mysql:enum('a','it''s') | a
    mysql:decimal(5,2) zerofill | 001.50
    mysql:float(7,3) | 1234.567
    mysql:bit(12) | b'101'
    mysql:point | 0x000000000101000000000000000000f03f0000000000000040
    mysql:time(1) | -838:59:59.0
    mysql:timestamp(2) | 0069-01-01 10:00:00.50
    ydb:Optional<Decimal(22,9)> | 234.000000000
    ydb:Interval | -P1DT2H
"#;

const MODES: &[&str] = &[
    "",
    "time.precision.mode=isostring decimal.handling.mode=string interval.handling.mode=string",
    "time.precision.mode=connect decimal.handling.mode=double hstore.handling.mode=map",
    "time.precision.mode=nanoseconds binary.handling.mode=hex dt.mysql.timezone=Asia/Kolkata",
];

fn mutated(text: &str, rng: &mut Rng) -> String {
    let mut text = text.to_owned();
    for _ in 0..rng.usize(1..3) {
        let start = text.floor_char_boundary(rng.usize(..=text.len()));
        let end = text.floor_char_boundary(start + rng.usize(..4));
        text.replace_range(start..end, rng.choice(PIECES).unwrap());
    }
    text
}

/// Some mutations must be harmless, or nothing after the first check is tried.
fn run(mut succeeds: impl FnMut(&mut Rng) -> bool) {
    let cases = std::env::var("KCONV_MUTATIONS").map_or(1000, |count| count.parse().unwrap());
    let mut rng = Rng::with_seed(8);
    let successes = (0..cases).filter(|_| succeeds(&mut rng)).count();
    assert!(0 < successes && successes < cases, "{successes}");
}

#[test]
fn types_defaults_and_values() {
    let cases: Vec<_> = VALUES
        .trim()
        .lines()
        .map(|case| case.trim().split_once(" | ").unwrap())
        .collect();
    run(|rng| {
        let (type_name, text) = *rng.choice(&cases).unwrap();
        let (type_name, text) = match rng.u8(..4) {
            0 => (mutated(type_name, rng), text.to_owned()),
            _ => (type_name.to_owned(), mutated(text, rng)),
        };
        let mut table = table(&[], &[&format!("c {type_name}")]);
        table["table"]["columns"][0]["default"] = mutated(&format!("'{text}'::x"), rng).into();
        let settings = format!(
            "dt.add.original.type.info={} {}",
            rng.bool(),
            rng.choice(MODES).unwrap()
        );
        emit(&settings, &[table, insert(json!({"c": text}))])
            .and_then(|records| receive("", &records))
            .is_ok()
    });
}

#[test]
fn lines_and_wal2json() {
    let lines = [
        table(&["id"], &["id integer!", "n numeric", "blob bytea"]).to_string(),
        change(
            "u",
            json!({"id": "1"}),
            json!({"id": "2", "n": null, "blob": {"unchanged": true}}),
        )
        .to_string(),
        wal2json::FORMAT_1.to_owned(),
        wal2json::format_2("U", &["id integer 1"], &["id integer 2", "n numeric 3"]),
    ];
    let emitter = converter_debezium::Emitter::new(&params("")).unwrap();
    run(|rng| {
        let (mut reader, chosen) = (
            converter_debezium::RowLines::new(),
            rng.usize(..lines.len()),
        );
        let read = |(index, line): (usize, &String)| {
            let line = if index == chosen {
                mutated(line, rng)
            } else {
                line.clone()
            };
            reader
                .read(&line)?
                .iter()
                .try_for_each(|change| emitter.emit(change, &mut Vec::new()))
        };
        lines
            .iter()
            .enumerate()
            .map(read)
            .filter(Result::is_err)
            .count()
            == 0
    });
}

#[test]
fn received_values_under_any_type() {
    let types: Vec<_> = VALUES
        .trim()
        .lines()
        .map(|case| case.trim().split_once(" | ").unwrap().0)
        .collect();
    let columns = [
        ("int32", "time.Date", "-735160"),
        ("int64", "time.NanoTime", "1"),
        ("int64", "time.Timestamp", "1"),
        ("int64", "time.MicroDuration", "1"),
        ("double", "time.MicroDuration", "1.5"),
        ("string", "time.ZonedTime", r#""19:00:00+01:00""#),
        (
            "string",
            "time.ZonedTimestamp",
            r#""2024-02-29T11:45:07.100Z""#,
        ),
        ("string", "data.Json", r#""{\"a\":null}""#),
        ("bytes", "data.Bits", r#""QIA=""#),
    ];
    run(|rng| {
        let (kind, name, value) = *rng.choice(&columns).unwrap();
        let Ok(value) = mutated(value, rng).parse::<Value>() else {
            return false;
        };
        let type_name = rng.choice(&types).unwrap();
        let original = if type_name.contains(':') || rng.bool() {
            type_name.to_string()
        } else {
            format!("pg:{type_name}")
        };
        let column = json!({"type": kind, "name": format!("io.debezium.{name}")});
        let data = decoded(&dialects::transferia(column, &original, &value));
        data.and_then(|data| receive("", &[Record::new("t").with_value(data)]))
            .is_ok()
    });
}
