//! The replication slot.

use kconv::text::Quoted;
use kconv::{Error, ErrorKind, Result};
use serde::Deserialize;

use super::ServerState;
use super::server::END_OF_LOG;
use crate::protocol::Lsn;
use crate::settings::Config;
use crate::settings::table::{FAILOVER, SLOT};
use crate::wire::{Connection, Purpose, identifier, literal};

/// The slot that the settings name, if it is one that we can use.
#[derive(Deserialize)]
pub(crate) struct Slot {
    /// It is `None` while the slot is being created.
    pub(crate) confirmed: Option<Lsn>,
    /// The server has removed log that the slot needs.
    pub(crate) is_lost: bool,
    active_pid: Option<i32>,
    plugin: Option<String>,
    is_in_this_database: bool,
}

/// A slot that has just been created.
pub(crate) struct NewSlot {
    pub(crate) consistent_point: Lsn,
    /// Shows the tables as of that point, for as long as `connection` is open and idle.
    pub(crate) snapshot_name: String,
    pub(crate) connection: Connection,
}

impl Slot {
    pub(crate) async fn read(sql: &mut Connection, config: &Config) -> Result<Option<Self>> {
        // Through JSON, a column that older servers lack is null.
        let query = format!(
            "SELECT confirmed_flush_lsn AS confirmed, active_pid, plugin,
                to_jsonb(s) @> '{{\"wal_status\": \"lost\"}}' OR to_jsonb(s)->>'invalidation_reason' IS NOT NULL AS is_lost,
                database IS NOT DISTINCT FROM current_database() AS is_in_this_database
            FROM pg_replication_slots s WHERE slot_name = {}",
            literal(config.slot())
        );
        let slot: Option<Self> = sql.select(&query).await?.pop();
        let problem = match &slot {
            Some(slot) if slot.plugin.as_deref() != Some("pgoutput") => {
                let plugin = slot.plugin.as_deref().unwrap_or("physical replication");
                format!(
                    "that slot is for {}, and only `pgoutput` can be read",
                    Quoted(plugin)
                )
            }
            Some(slot) if !slot.is_in_this_database => {
                "that slot belongs to another database".to_owned()
            }
            _ => return Ok(slot),
        };
        Err(config.settings.invalid(&SLOT, problem).with_help(format!(
            "choose another name, or if nothing needs its changes run `SELECT pg_drop_replication_slot('{}');`",
            config.slot()
        )))
    }

    /// An outage that [`is_in_use`] knows.
    pub(crate) fn check_is_free(&self, config: &Config) -> Result<()> {
        let Some(pid) = self.active_pid else {
            return Ok(());
        };
        let problem = format!("the server's process {pid} is using that slot");
        let error = config
            .settings
            .invalid(&SLOT, problem)
            .with_help("each connector needs a slot of its own");
        Err(error.with_kind(ErrorKind::Unavailable))
    }
}

pub(crate) fn is_in_use(error: &Error) -> bool {
    error.kind() == ErrorKind::Unavailable && error.setting() == Some(SLOT.name())
}

/// It waits for the transactions that are writing.
pub(crate) async fn create(config: &Config, server: &ServerState) -> Result<NewSlot> {
    let mut connection = Connection::open(&config.settings, Purpose::Replication).await?;
    let mut command = format!(
        "CREATE_REPLICATION_SLOT {} LOGICAL pgoutput",
        identifier(config.slot())
    );
    match config.settings.boolean(&FAILOVER) {
        true if connection.version() >= 17 && !server.is_standby => command += " (FAILOVER)",
        true => config.settings.warn(
            &FAILOVER,
            "has no effect, except on a primary from PostgreSQL 17",
        ),
        false => {}
    }
    tracing::info!(
        "creating the slot {}, once the open transactions have ended",
        Quoted(config.slot())
    );
    let cannot =
        |error: Error| error.context(format!("cannot create the slot {}", Quoted(config.slot())));
    let rows = connection.rows(&command).await.map_err(cannot)?;
    if let Some([_, Some(point), Some(snapshot_name), ..]) = rows.first().map(Vec::as_slice)
        && let Some(consistent_point) = Lsn::parse(point)
    {
        let snapshot_name = snapshot_name.clone();
        return Ok(NewSlot {
            consistent_point,
            snapshot_name,
            connection,
        });
    }
    Err(cannot(Error::io("the server's answer names no snapshot")))
}

/// It waits until the slot is free.
pub(crate) async fn remove(config: &Config) -> Result<()> {
    let mut connection = Connection::open(&config.settings, Purpose::Replication).await?;
    let command = format!("DROP_REPLICATION_SLOT {} WAIT", identifier(config.slot()));
    let dropped = connection.execute(&command).await;
    connection.close().await;
    dropped
        .map_err(|error| error.context(format!("cannot drop the slot {}", Quoted(config.slot()))))
}

/// The bytes of log after the slot's confirmed position; 0 without a slot.
pub(crate) async fn lag(sql: &mut Connection, config: &Config) -> Result<f64> {
    #[derive(Deserialize)]
    struct Lag {
        bytes: f64,
    }
    let query = format!(
        "SELECT greatest(max({END_OF_LOG} - confirmed_flush_lsn), 0) AS bytes
        FROM pg_replication_slots WHERE slot_name = {}",
        literal(config.slot())
    );
    sql.select_one(&query).await.map(|Lag { bytes }| bytes)
}
