//! The server as a whole.

use std::time::Duration;

use kconv::{Error, Result};
use serde::Deserialize;

use crate::protocol::Lsn;
use crate::settings::Config;
use crate::settings::table::STATUS_INTERVAL;
use crate::wire::Connection;

/// SQL for the end of the log that can be streamed.
pub(super) const END_OF_LOG: &str = "CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_flush_lsn() END";

#[derive(Deserialize)]
pub(crate) struct ServerState {
    pub(crate) end_of_log: Lsn,
    pub(crate) is_standby: bool,
    pub(crate) is_superuser: bool,
    /// Whether the user has a role such as `rds_superuser`, by which hosted servers give such rights.
    pub(crate) is_hosted_administrator: bool,
    /// Whether the user may create a publication in this database.
    pub(crate) may_create: bool,
    pub(crate) slots: u32,
    pub(crate) most_slots: u32,
    wal_level: String,
    sender_timeout_ms: u64,
}

impl ServerState {
    pub(crate) async fn read(sql: &mut Connection) -> Result<Self> {
        sql.select_one(&format!(
            "SELECT {END_OF_LOG} AS end_of_log, pg_is_in_recovery() AS is_standby,
                current_setting('is_superuser')::bool AS is_superuser,
                EXISTS (SELECT FROM pg_roles WHERE rolname ~ 'superuser$|^azure_pg_admin$'
                    AND pg_has_role(oid, 'MEMBER')) AS is_hosted_administrator,
                has_database_privilege(current_database(), 'CREATE') AS may_create,
                (SELECT count(*) FROM pg_replication_slots) AS slots,
                current_setting('max_replication_slots')::int AS most_slots,
                current_setting('wal_level') AS wal_level,
                (SELECT setting::int8 FROM pg_settings WHERE name = 'wal_sender_timeout') AS sender_timeout_ms"
        ))
        .await
    }

    pub(crate) fn check_wal_level(&self) -> Result<()> {
        match self.wal_level.as_str() {
            "logical" => Ok(()),
            level => Err(Error::config(format!(
                "the server's `wal_level` is `{level}`, and must be `logical`"
            ))
            .with_help("run `ALTER SYSTEM SET wal_level = logical;` and restart the server")),
        }
    }

    /// The server hangs up on a client that is silent for `wal_sender_timeout`.
    pub(crate) fn status_interval(&self, config: &Config) -> Duration {
        let wanted = config.duration(&STATUS_INTERVAL);
        self.sender_timeout()
            .map_or(wanted, |timeout| wanted.min(timeout / 3))
    }

    /// How long the server may leave our requests for a reply unanswered. While it passes over
    /// changes that are not published it answers only at half of its time-out, or never without one.
    pub(crate) fn longest_silence(&self, config: &Config) -> Duration {
        const WITHOUT_TIMEOUT: Duration = Duration::from_secs(3600);
        let busy = self.sender_timeout().unwrap_or(WITHOUT_TIMEOUT);
        busy + 2 * self.status_interval(config)
    }

    fn sender_timeout(&self) -> Option<Duration> {
        (self.sender_timeout_ms > 0).then(|| Duration::from_millis(self.sender_timeout_ms))
    }
}
