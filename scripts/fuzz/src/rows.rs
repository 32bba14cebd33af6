//! Row-change lines, wal2json, and the databases' text for types and values.

use kconv::Result;
use kconv::debezium::{Emitter, Event, Receiver, RowLines};
use serde_json::json;

use crate::input::{Input, utf8};

const MODES: &str = "dt.source.type=mysql dt.source.type=ydb dt.add.original.type.info=true
    time.precision.mode=connect time.precision.mode=isostring time.precision.mode=nanoseconds
    decimal.handling.mode=string decimal.handling.mode=double interval.handling.mode=string
    hstore.handling.mode=map binary.handling.mode=hex dt.mysql.timezone=Asia/Kolkata";

pub fn lines(input: &Input<'_>) -> Result<()> {
    emit_and_receive(input, utf8(input.body)?)
}

/// The parts are a column's type, a value, and the column's default.
pub fn cell(input: &Input<'_>) -> Result<()> {
    let [type_name, value, default] = input.parts().map(utf8);
    let default = Some(default?).filter(|text| !text.is_empty());
    let column = json!({"name": "c", "type": type_name?, "nullable": true, "default": default});
    let table = json!({"table": {"schema": "s", "name": "t", "key": [], "columns": [column]}});
    let insert = json!({"op": "c", "schema": "s", "name": "t", "after": {"c": value?}});
    emit_and_receive(input, &format!("{table}\n{insert}"))
}

fn emit_and_receive(input: &Input<'_>, lines: &str) -> Result<()> {
    let postgres = [("topic.prefix", "shop"), ("dt.source.type", "pg")]
        .into_iter()
        .collect();
    let params = input.params(MODES).over(&postgres);
    let (emitter, mut reader, mut records) = (Emitter::new(&params)?, RowLines::new(), Vec::new());
    for line in lines.lines() {
        reader
            .read(line)?
            .iter()
            .try_for_each(|change| emitter.emit(change, &mut records))?;
    }

    let (receiver, mut writer, mut written) =
        (Receiver::new(&params)?, RowLines::new(), Vec::new());
    for record in &records {
        if let Event::Change(change) = receiver.receive(record).expect("our own record") {
            writer.write(&change, &mut written)?;
        }
    }
    let mut reader = RowLines::new();
    for line in utf8(&written).unwrap().lines() {
        reader.read(line).expect("our own line");
    }
    Ok(())
}
