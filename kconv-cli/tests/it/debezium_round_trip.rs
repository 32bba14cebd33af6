//! Random changes come back from `emit` and `receive` as they went in, through each converter.
//!
//! The values are spelled as they come back, and each is one that its format can hold.

use fastrand::Rng;
use serde_json::{Map, Value, json};

use crate::debezium::{emit, lines};
use crate::support::Sandbox;

type Types = &'static [(&'static str, fn(&mut Rng) -> String)];

const POSTGRES: Types = &[
    ("boolean", |rng| pick(rng, &["t", "f"])),
    ("smallint", |rng| rng.i16(..).to_string()),
    ("bigint", |rng| {
        [i64::MIN, i64::MAX, 0, rng.i64(..)][rng.usize(..4)].to_string()
    }),
    ("real", float),
    ("double precision", |rng| {
        pick(rng, &["NaN", "-Infinity", "5e-324", "0.1", "1e+300"])
    }),
    ("numeric(30,4)", |rng| {
        format!("{}.{:04}", rng.i64(..), rng.u16(..10_000))
    }),
    ("numeric", |rng| {
        format!("{}{}.{}", rng.i128(1..), rng.u64(..), rng.u8(1..10))
    }),
    ("money", |rng| {
        format!(
            "-${},{:03}.{:02}",
            rng.u16(1..1000),
            rng.u16(..1000),
            rng.u8(..100)
        )
    }),
    ("bit(11)", |rng| format!("{:011b}", rng.u16(..2048))),
    ("bytea", |rng| format!(r"\x{}", hex(rng, 0..9))),
    ("character varying(20)", text),
    ("jsonb", |rng| json!([text(rng)]).to_string()),
    ("uuid", |rng| {
        [4, 2, 2, 2, 6]
            .map(|bytes| hex(rng, bytes..bytes + 1))
            .join("-")
    }),
    ("hstore", |rng| {
        format!(r#""b\""=>"{}", "a"=>"""#, rng.u8(..))
    }),
    ("point", |rng| format!("({},{})", float(rng), float(rng))),
    ("date", date),
    ("time(3) without time zone", |rng| {
        clock(rng) + &pick(rng, &["", ".5", ".001"])
    }),
    ("time with time zone", |rng| {
        format!("{}.000001+00", clock(rng))
    }),
    ("timestamp without time zone", |rng| {
        format!("{} {}.123456", date(rng), clock(rng))
    }),
    ("timestamp(3) with time zone", |rng| {
        format!("{} {}.25+00", date(rng), clock(rng))
    }),
    ("interval", |rng| {
        format!("{} days 04:05:06.5", rng.u16(2..))
    }),
    ("integer[]", |rng| {
        format!("{{{},{}}}", rng.i32(..), rng.i32(..))
    }),
    ("text[]", |rng| {
        format!(r#"{{"a {}","","NULL"}}"#, rng.u8(..))
    }),
];

const MYSQL: Types = &[
    ("tinyint unsigned", |rng| rng.u8(..).to_string()),
    ("bigint unsigned", |rng| rng.u64(..).to_string()),
    ("decimal(12,2)", |rng| {
        format!("{}.{:02}", rng.i32(..), rng.u8(..100))
    }),
    ("bit(12)", |rng| format!("0x{:04x}", rng.u16(..4096))),
    ("varbinary(9)", |rng| format!("0x{}", hex(rng, 0..9))),
    ("enum('a','b,c')", |rng| pick(rng, &["a", "b,c"])),
    ("text", text),
    ("year", |rng| rng.u16(1901..2156).to_string()),
    ("time(2)", |rng| format!("{}.10", clock(rng))),
    ("datetime(3)", |rng| {
        format!("{} {}.120", date(rng), clock(rng))
    }),
    ("timestamp", |rng| format!("{} {}", date(rng), clock(rng))),
];

const YDB: Types = &[
    ("Bool", |rng| rng.bool().to_string()),
    ("Int8", |rng| rng.i8(..).to_string()),
    ("Uint32", |rng| rng.u32(..).to_string()),
    ("Uint64", |rng| rng.u64(..).to_string()),
    ("Decimal", |rng| {
        format!("{}.{:09}", rng.i32(..), rng.u16(..))
    }),
    ("String", |rng| format!("0x{}", hex(rng, 0..9))),
    ("Utf8", text),
    ("Datetime", |rng| format!("{}T{}Z", date(rng), clock(rng))),
    ("Interval", |rng| format!("-P{}DT1.5S", rng.u8(1..))),
];

const MODES: &[&str] = &[
    "bigint.unsigned.handling.mode=precise",
    "time.precision.mode=isostring decimal.handling.mode=string binary.handling.mode=hex \
     interval.handling.mode=string bigint.unsigned.handling.mode=long",
    "time.precision.mode=nanoseconds binary.handling.mode=base64-url-safe hstore.handling.mode=map \
     bigint.unsigned.handling.mode=precise dt.mysql.timezone=America/St_Johns",
];

fn pick(rng: &mut Rng, texts: &[&str]) -> String {
    texts[rng.usize(..texts.len())].to_owned()
}

fn float(rng: &mut Rng) -> String {
    (f32::from(rng.i8(..)) / 8.0).to_string()
}

fn text(rng: &mut Rng) -> String {
    (0..rng.u8(..6))
        .map(|_| pick(rng, &["a", " ", "\"", "\\", "\n", "é", "🙂", "\u{1}"]))
        .collect()
}

fn hex(rng: &mut Rng, bytes: std::ops::Range<usize>) -> String {
    (0..rng.usize(bytes))
        .map(|_| format!("{:02x}", rng.u8(..)))
        .collect()
}

fn date(rng: &mut Rng) -> String {
    format!(
        "{}-{:02}-{:02}",
        rng.u16(1700..2200),
        rng.u8(1..13),
        rng.u8(1..29)
    )
}

fn clock(rng: &mut Rng) -> String {
    format!(
        "{:02}:{:02}:{:02}",
        rng.u8(..24),
        rng.u8(..60),
        rng.u8(..60)
    )
}

/// A table line and its changes. `keeps_null` says which types may be null.
fn changes(types: Types, keeps_null: fn(&str) -> bool, rng: &mut Rng) -> Vec<Value> {
    let mut columns: Vec<_> = types
        .iter()
        .map(|column| (column, keeps_null(column.0) && rng.bool()))
        .collect();
    rng.shuffle(&mut columns);
    // The key is no float or list, and another column shows that an old row is whole.
    columns.splice(0..0, [(&types[1], false), (&types[2], false)]);
    let name = |index: usize| format!("c{index}");
    let described: Vec<_> = (columns.iter().enumerate())
        .map(|(index, ((type_name, _), nullable))| json!({"name": name(index), "type": type_name, "nullable": nullable}))
        .collect();
    let row = |rng: &mut Rng| -> Map<_, _> {
        let cells = columns
            .iter()
            .map(|((_, make), nullable)| (!nullable || rng.u8(..4) > 0).then(|| make(rng)));
        cells
            .enumerate()
            .map(|(index, cell)| (name(index), cell.into()))
            .collect()
    };
    let mut lines =
        vec![json!({"table": {"schema": "s", "name": "t", "key": ["c0"], "columns": described}})];
    for (index, ((_, make), _)) in columns
        .iter()
        .enumerate()
        .filter(|(_, (_, nullable))| *nullable)
    {
        lines[0]["table"]["columns"][index]["default"] = make(rng).into();
    }
    for _ in 0..25 {
        let (old, mut new) = (row(rng), row(rng));
        new["c0"] = old["c0"].clone();
        let (op, before, after) = match rng.u8(..4) {
            0 => ("c", None, Some(new)),
            1 => ("u", Some(old), Some(new)),
            2 => ("d", Some(old), None),
            _ => (
                "d",
                Some(Map::from_iter([(name(0), old["c0"].clone())])),
                None,
            ),
        };
        lines.push(json!({"op": op, "schema": "s", "name": "t", "before": before, "after": after}));
    }
    lines
}

fn round_trip(format: &str, allowed: &str, keeps_null: fn(&str) -> bool) {
    let mut rng = Rng::with_seed(8);
    for (source, types) in [("pg", POSTGRES), ("mysql", MYSQL), ("ydb", YDB)] {
        for modes in MODES {
            let mut sent = changes(types, keeps_null, &mut rng);
            // MySQL logs whole rows.
            sent.retain(|line| {
                source != "mysql" || line["before"].as_object().is_none_or(|row| row.len() > 1)
            });
            let settings =
                format!("dt.source.type={source} dt.add.original.type.info=true {modes} {allowed}");
            let input: String = sent.iter().map(|line| format!("{line}\n")).collect();
            let sandbox = Sandbox::new();
            let messages = sandbox.run(&emit(format, &settings), input).ok();
            let received = lines(
                &sandbox
                    .run(&format!("receive --from {format}"), messages)
                    .ok(),
            );
            assert_eq!(received.len(), sent.len(), "{settings}");
            for (received, sent) in received.into_iter().zip(sent) {
                assert_eq!(
                    comparable(received, format),
                    comparable(sent, format),
                    "{settings}"
                );
            }
        }
    }
}

/// Without the time of emission, the defaults, and the nullability that Protobuf does not have.
fn comparable(mut line: Value, format: &str) -> Value {
    line.as_object_mut().unwrap().remove("source");
    for column in line
        .pointer_mut("/table/columns")
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten()
    {
        column.as_object_mut().unwrap().remove("default");
        if format == "protobuf" {
            column["nullable"] = true.into();
        }
    }
    line
}

#[test]
fn json() {
    round_trip("json", "", |_| true);
}

#[test]
fn json_schema() {
    // NaN breaks the registered `number`, though it reads back.
    round_trip("json-schema", "value.converter.allow.loss=range", |_| true);
}

#[test]
fn avro() {
    round_trip("avro", "", |_| true);
}

#[test]
fn protobuf() {
    round_trip("protobuf", "", |type_name| {
        !type_name.ends_with("[]") && type_name != "hstore"
    });
}

/// The columns of the table line that comes back for a table with these.
fn columns_after(format: &str, source: &str, columns: &Value) -> Value {
    let table = json!({"table": {"schema": "s", "name": "t", "key": [], "columns": columns}});
    let names = columns
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["name"].as_str().unwrap());
    let row = Map::from_iter(names.map(|name| (name.to_owned(), Value::Null)));
    let insert = json!({"op": "c", "schema": "s", "name": "t", "after": row});
    let settings = format!("dt.source.type={source} dt.add.original.type.info=true");
    let sandbox = Sandbox::new();
    let messages = sandbox
        .run(&emit(format, &settings), format!("{table}\n{insert}\n"))
        .ok();
    let received = sandbox
        .run(&format!("receive --from {format}"), messages)
        .ok();
    lines(&received)[0]["table"]["columns"].clone()
}

#[test]
fn columns_that_share_a_struct_keep_their_types() {
    let types = [
        ("a", "polygon"),
        ("b", "linestring"),
        ("c", "polygon"),
        ("d", "multipoint"),
    ];
    let columns = Value::from_iter(
        types.map(|(name, type_name)| json!({"name": name, "type": type_name, "nullable": true})),
    );
    for format in ["json", "json-schema", "avro", "protobuf"] {
        assert_eq!(
            columns_after(format, "mysql", &columns),
            columns,
            "{format}"
        );
    }
}

#[test]
fn an_enum_label_keeps_its_comma() {
    let labels = ["a,b", "c\\", "d"];
    let postgres = json!([
        {"name": "one", "type": "mood", "nullable": true, "enum": labels},
        {"name": "many", "type": "mood[]", "nullable": true, "enum": labels},
    ]);
    let mysql = json!([{"name": "one", "type": "enum('a,b','d')", "nullable": true}]);
    for format in ["json", "json-schema", "avro"] {
        assert_eq!(columns_after(format, "pg", &postgres), postgres, "{format}");
        assert_eq!(columns_after(format, "mysql", &mysql), mysql, "{format}");
    }
}
