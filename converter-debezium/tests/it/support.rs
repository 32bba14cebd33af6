//! Short ways from lines to records, to bytes, and back.

use converter_core::{Data, Loss, Params, Record, Result, SyncConverter};
use converter_debezium::{ChangeEvent, Emitter, Event, Receiver, RowLines};
use converter_json::JsonConverter;
use serde_json::{Value, json};

pub(crate) const MYSQL: &str = "dt.source.type=mysql";
pub(crate) const YDB: &str = "dt.source.type=ydb";

/// `NAME=VALUE` pairs with spaces between them, over those for a PostgreSQL database.
pub(crate) fn params(settings: &str) -> Params {
    let all = format!("topic.prefix=shop dt.source.type=pg {settings}");
    all.split_whitespace()
        .map(|pair| pair.split_once('=').unwrap())
        .collect()
}

/// The line of the table `s.t`. A column is `name type`, with `!` at its end if it is NOT NULL.
pub(crate) fn table(key: &[&str], columns: &[&str]) -> Value {
    let column = |column: &&str| {
        let (name, type_name) = column.trim_end_matches('!').split_once(' ').unwrap();
        json!({"name": name, "type": type_name, "nullable": !column.ends_with('!')})
    };
    let columns: Vec<_> = columns.iter().map(column).collect();
    json!({"table": {"schema": "s", "name": "t", "key": key, "columns": columns}})
}

#[expect(
    clippy::needless_pass_by_value,
    reason = "callers write `json!` in place"
)]
pub(crate) fn change(op: &str, before: Value, after: Value) -> Value {
    let source = json!({"ts_us": 1_700_000_000_000_001_i64});
    json!({"op": op, "schema": "s", "name": "t", "before": before, "after": after, "source": source})
}

pub(crate) fn insert(after: Value) -> Value {
    change("c", Value::Null, after)
}

pub(crate) fn emit(settings: &str, lines: &[Value]) -> Result<Vec<Record>> {
    let (emitter, mut records) = (Emitter::new(&params(settings))?, Vec::new());
    let mut reader = RowLines::new().with_allowed_loss(Loss::allowed(&params(settings))?);
    for line in lines {
        for change in reader.read(&line.to_string())? {
            emitter.emit(&change, &mut records)?;
        }
    }
    Ok(records)
}

/// The record of one value in the nullable column `c`.
pub(crate) fn emit_one(settings: &str, type_name: &str, text: &str) -> Result<Record> {
    let lines = [
        table(&[], &[&format!("c {type_name}")]),
        insert(json!({"c": text})),
    ];
    emit(settings, &lines).map(|mut records| records.remove(0))
}

fn converter() -> JsonConverter {
    let settings = [
        ("replace.null.with.default", "false"),
        ("dt.lenient.reading", "true"),
    ];
    JsonConverter::new(&Params::from_iter(settings)).unwrap()
}

/// What `JsonConverter` writes: `schema` and `payload`.
pub(crate) fn written(data: &Data) -> Value {
    let mut bytes = Vec::new();
    let _ = converter().encode_sync(data, &mut bytes).unwrap();
    if bytes.is_empty() {
        Value::Null
    } else {
        serde_json::from_slice(&bytes).unwrap()
    }
}

pub(crate) fn payload(data: &Data) -> Value {
    written(data)["payload"].clone()
}

/// The schema of a record's first column.
pub(crate) fn first_column(record: &Record) -> Value {
    written(&record.value)["schema"]["fields"][1]["fields"][0].clone()
}

/// The schema's name, or else its type, and the payload: `MicroTime 1`.
#[track_caller]
pub(crate) fn spelled(settings: &str, type_name: &str, text: &str) -> String {
    let record = emit_one(settings, type_name, text).unwrap();
    let schema = first_column(&record);
    let name = schema
        .get("name")
        .unwrap_or(&schema["type"])
        .as_str()
        .unwrap();
    let name = name.replace("org.apache.kafka.connect.data.", "Connect");
    format!(
        "{} {}",
        name.rsplit('.').next().unwrap(),
        payload(&record.value)["after"]["c"]
    )
}

/// Reads `JsonConverter`'s envelope, or a payload alone.
pub(crate) fn decoded(json: &str) -> Result<Data> {
    match json.contains(r#""schema":{"#) {
        true => converter().decode_sync(Some(json.as_bytes())),
        false => converter().decode_sync(Some(format!(r#"{{"payload":{json}}}"#).as_bytes())),
    }
}

pub(crate) fn record(value: &str) -> Record {
    Record::new("shop.s.t").with_value(decoded(value).unwrap())
}

#[track_caller]
pub(crate) fn event<'a>(settings: &str, record: &'a Record) -> ChangeEvent<'a> {
    match Receiver::new(&params(settings))
        .unwrap()
        .receive(record)
        .unwrap()
    {
        Event::Change(change) => change,
        other => panic!("{other:?}"),
    }
}

/// The lines that these records are received as.
pub(crate) fn receive(settings: &str, records: &[Record]) -> Result<Vec<Value>> {
    let (receiver, mut lines, mut text) = (
        Receiver::new(&params(settings))?,
        RowLines::new(),
        Vec::new(),
    );
    for record in records {
        if let Event::Change(change) = receiver.receive(record)? {
            lines.write(&change, &mut text)?;
        }
    }
    Ok(serde_json::Deserializer::from_slice(&text)
        .into_iter()
        .map(Result::unwrap)
        .collect())
}

#[track_caller]
pub(crate) fn complaint<T: std::fmt::Debug>(result: Result<T>) -> String {
    result.unwrap_err().to_string()
}
