//! What a change's `source` says: who wrote it, of which table, and at which position.

use converter_core::{DataRef, Text, Value};

use super::members::{integer, members};
use crate::LogPosition;

/// What Transferia calls itself, whatever its own version.
const TRANSFERIA_VERSION: &str = "1.1.2.Final";

/// Any member may be missing, or of another type in another connector or version.
#[derive(Default)]
pub(super) struct Source<'a> {
    pub(super) position: LogPosition,
    pub(super) prefix: &'a str,
    pub(super) database: Option<&'a str>,
    pub(super) schema: Option<&'a str>,
    pub(super) table: Option<&'a str>,
    version: &'a str,
    connector: &'a str,
    /// Whether `schema` comes before `lsn`, or `server_id` before `file`. In Transferia neither does.
    has_debezium_order: bool,
}

impl<'a> Source<'a> {
    /// `prefix` stands before each member's name.
    pub(super) fn read(source: DataRef<'a>, prefix: &str) -> Self {
        let mut this = Self::default();
        for (name, value) in members(source) {
            if let Some(name) = name.strip_prefix(prefix) {
                this.take(name, value.value());
            }
        }
        this
    }

    pub(super) fn is_transferia(&self) -> bool {
        // Debezium had a real release of this number, so the order of the members must decide.
        self.version == TRANSFERIA_VERSION
            && matches!(self.connector, "" | "postgresql" | "mysql")
            && !self.has_debezium_order
    }

    /// Whether `db` is a database that has schemas, though no member names the table's.
    pub(super) fn lacks_schema(&self) -> bool {
        matches!(self.connector, "kconv" | "ydb")
            || self.connector.is_empty() && self.is_transferia()
    }

    /// The other databases log whole rows.
    pub(super) fn may_log_only_keys(&self) -> bool {
        matches!(self.connector, "" | "postgresql" | "kconv" | "ydb")
            && self.position.file.is_none()
    }

    fn take(&mut self, name: &str, value: &'a Value) {
        let position = &mut self.position;
        let text = if let Value::String(text) = value {
            Some(text.as_str())
        } else {
            None
        };
        // Protobuf reads a null string as an empty one.
        let owned = || text.filter(|text| !text.is_empty()).map(Text::from);
        let number = || integer(value).or_else(|| text?.parse().ok());
        let coarse = |micros: i64| number().and_then(|count| count.checked_mul(micros));
        match name {
            "version" => self.version = text.unwrap_or_default(),
            "connector" => self.connector = text.unwrap_or_default(),
            "name" => self.prefix = text.unwrap_or_default(),
            "db" => self.database = text,
            "schema" => {
                // Transferia sorts the members by name, which puts `lsn` first.
                self.has_debezium_order = position.lsn.is_none();
                self.schema = text;
            }
            "table" | "collection" => self.table = text,
            // Microseconds win over the coarser members, in whichever order they come.
            "ts_us" | "ts_usec" => position.ts_us = number().or(position.ts_us),
            "ts_ms" | "tsms" => position.ts_us = position.ts_us.or_else(|| coarse(1000)),
            "ts_sec" => position.ts_us = position.ts_us.or_else(|| coarse(1_000_000)),
            "snapshot" if *value == Value::Boolean(true) => position.snapshot = Some("true".into()),
            "snapshot" => position.snapshot = owned().filter(|place| place != "false"),
            "sequence" => position.sequence = owned(),
            "txId" | "txid" => {
                position.tx_id = match value {
                    // YDB's are unsigned.
                    Value::Decimal(number) => Some(number.to_string().into()),
                    Value::UInt64(number) => Some(number.to_string().into()),
                    _ => owned().or_else(|| Some(integer(value)?.to_string().into())),
                };
            }
            "lsn" => position.lsn = number(),
            "origin" => position.origin = owned(),
            "origin_lsn" => position.origin_lsn = number().filter(|&lsn| lsn != 0),
            "server_id" => {
                self.has_debezium_order = position.file.is_none();
                position.server_id = number();
            }
            "gtid" => position.gtid = owned(),
            "file" => position.file = text.map(Text::from),
            "pos" => position.pos = number(),
            "row" => position.row = number().and_then(|row| row.try_into().ok()),
            "thread" => position.thread = number(),
            "step" => position.step = number(),
            _ => {}
        }
    }
}
