//! The envelope's `source`.

use converter_core::data_transfer::SourceType;
use converter_core::in_place::{fill, fill_text, nulls};
use converter_core::{Error, LogicalType, Result, SchemaBuilder, Text, Value};

use super::settings::Config;
use crate::{LogPosition, Table};

/// The release whose messages these are. Consumers read it to know what to expect.
const DEBEZIUM_VERSION: &str = "3.6.3.Final";
const SNAPSHOT_PLACES: &str =
    "true,first,first_in_data_collection,last_in_data_collection,last,false,incremental";

/// The fields of one table's `source`, each with the way to its value.
#[derive(Debug)]
pub(super) struct SourcePlan(Vec<Member>);

#[derive(Debug)]
#[repr(u8)]
enum Member {
    Fixed(Text),
    Null,
    Millis,
    Micros,
    Nanos,
    TransactionNumber,
    Text(fn(&LogPosition) -> Option<&str>),
    Int64(fn(&LogPosition) -> Option<i64>),
    Int32(fn(&LogPosition) -> i32),
}

type Fields = Vec<(&'static str, SchemaBuilder, Member)>;

impl SourcePlan {
    pub(super) fn new(table: &Table, config: &Config) -> (Self, SchemaBuilder) {
        let real = |connector| {
            SchemaBuilder::structure()
                .name(format!("io.debezium.connector.{connector}.Source"))
                .version(1)
        };
        let (mut schema, fields) = match config.source_type {
            SourceType::Postgres => (real("postgresql"), postgres(table, config)),
            SourceType::MySql => (real("mysql"), mysql(table, config)),
            SourceType::Ydb => (SchemaBuilder::structure(), ydb(table, config)),
            _ => (
                SchemaBuilder::structure(),
                transferia("kconv", table, config),
            ),
        };
        let mut members = Vec::new();
        for (name, field, member) in fields {
            schema = schema.field(name, field);
            members.push(member);
        }
        (Self(members), schema)
    }

    /// `now` is in microseconds, and stands in for a time that the position lacks.
    #[inline]
    pub(super) fn value(&self, position: &LogPosition, now: i64) -> Result<Value> {
        let micros = position.ts_us.unwrap_or(now);
        let mut values = nulls(self.0.len());
        for (member, place) in self.0.iter().zip(&mut values) {
            let number = match member {
                Member::Fixed(text) => {
                    fill_text(place, text);
                    continue;
                }
                Member::Text(read) => {
                    read(position)
                        .into_iter()
                        .for_each(|it| fill_text(place, it));
                    continue;
                }
                Member::Int32(read) => {
                    fill(place, Value::Int32(read(position)));
                    continue;
                }
                Member::Null => None,
                Member::Millis => Some(micros.div_euclid(1000)),
                Member::Micros => Some(micros),
                // Past the year 2262 the nanoseconds do not fit, and this optional field is null.
                Member::Nanos => micros.checked_mul(1000),
                Member::TransactionNumber => {
                    let number = position.tx_id.as_deref().map(str::parse).transpose();
                    let invalid = |_| {
                        Error::data("expected an int64")
                            .in_field("txId")
                            .in_field("source")
                    };
                    number.map_err(invalid)?
                }
                Member::Int64(read) => read(position),
            };
            if let Some(number) = number {
                fill(place, Value::Int64(number));
            }
        }
        Ok(Value::Struct(values))
    }
}

fn postgres(table: &Table, config: &Config) -> Fields {
    let mut fields = debezium("postgresql", &config.database, config);
    fields.extend([
        fixed("schema", table.schema()),
        fixed("table", table.name()),
        ("txId", number(), Member::TransactionNumber),
        ("lsn", number(), Member::Int64(|it| it.lsn)),
        ("xmin", number(), Member::Null),
        ("origin", text(), Member::Text(|it| it.origin.as_deref())),
        ("origin_lsn", number(), Member::Int64(|it| it.origin_lsn)),
    ]);
    fields
}

/// A required member that the position lacks is zero, as in Debezium's snapshots.
fn mysql(table: &Table, config: &Config) -> Fields {
    use SchemaBuilder as B;
    let mut fields = debezium("mysql", table.schema(), config);
    fields.extend([
        ("table", text(), Member::Fixed(table.name().into())),
        (
            "server_id",
            B::int64(),
            Member::Int64(|it| it.server_id.or(Some(0))),
        ),
        ("gtid", text(), Member::Text(|it| it.gtid.as_deref())),
        (
            "file",
            B::string(),
            Member::Text(|it| it.file.as_deref().or(Some(""))),
        ),
        ("pos", B::int64(), Member::Int64(|it| it.pos.or(Some(0)))),
        ("row", B::int32(), Member::Int32(|it| it.row.unwrap_or(0))),
        ("thread", number(), Member::Int64(|it| it.thread)),
        ("query", text(), Member::Null),
    ]);
    fields
}

fn ydb(table: &Table, config: &Config) -> Fields {
    let mut fields = transferia("ydb", table, config);
    fields.extend([
        ("txId", text(), Member::Text(|it| it.tx_id.as_deref())),
        ("step", number(), Member::Int64(|it| it.step)),
    ]);
    fields
}

fn debezium(connector: &str, database: &str, config: &Config) -> Fields {
    let mut fields = start(connector, config);
    fields.extend([
        (
            "snapshot",
            snapshot(SNAPSHOT_PLACES),
            Member::Text(|it| it.snapshot.as_deref()),
        ),
        fixed("db", database),
        (
            "sequence",
            text(),
            Member::Text(|it| it.sequence.as_deref()),
        ),
        ("ts_us", number(), Member::Micros),
        ("ts_ns", number(), Member::Nanos),
    ]);
    fields
}

fn transferia(connector: &str, table: &Table, config: &Config) -> Fields {
    // Transferia's schema allows only three of Debezium's seven words.
    fn one_of_three(position: &LogPosition) -> Option<&str> {
        match position.snapshot.as_deref() {
            known @ (None | Some("last" | "false")) => known,
            _ => Some("true"),
        }
    }
    let mut fields = start(connector, config);
    fields.extend([
        (
            "snapshot",
            snapshot("true,last,false"),
            Member::Text(one_of_three),
        ),
        fixed("db", &config.database),
        fixed("table", table.name()),
    ]);
    fields
}

fn start(connector: &str, config: &Config) -> Fields {
    vec![
        fixed("version", DEBEZIUM_VERSION),
        fixed("connector", connector),
        fixed("name", &config.prefix),
        ("ts_ms", SchemaBuilder::int64(), Member::Millis),
    ]
}

fn fixed(name: &'static str, value: &str) -> (&'static str, SchemaBuilder, Member) {
    (name, SchemaBuilder::string(), Member::Fixed(value.into()))
}

fn snapshot(allowed: &str) -> SchemaBuilder {
    SchemaBuilder::logical(LogicalType::Enum)
        .optional()
        .parameter("allowed", allowed)
        .default_value("false")
}

pub(super) fn text() -> SchemaBuilder {
    SchemaBuilder::string().optional()
}

pub(super) fn number() -> SchemaBuilder {
    SchemaBuilder::int64().optional()
}
