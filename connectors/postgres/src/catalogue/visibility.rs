//! A commit is in the log a moment before queries show it, or longer with a synchronous standby.

use std::time::Duration;

use kconv::Result;
use serde::Deserialize;
use tokio::time::{Instant, sleep};

use crate::wire::Connection;

/// The wait for a transaction that has been streamed, and that queries do not show yet.
pub(crate) const VISIBILITY_DELAY: Duration = Duration::from_millis(20);
/// If we are the synchronous standby ourselves, the transaction waits for us.
const LONGEST_WAIT: Duration = Duration::from_secs(30);

/// Which of the committed transactions a query shows the effects of.
#[derive(Deserialize)]
pub(crate) struct Visibility {
    /// The first id that had not ended, with all those after it.
    xmax: u64,
    /// A standby lists none.
    running: Vec<u64>,
}

impl Visibility {
    pub(crate) async fn read(sql: &mut Connection) -> Result<Self> {
        let query =
            "SELECT txid_snapshot_xmax(it) AS xmax, ARRAY(SELECT txid_snapshot_xip(it)) AS running
            FROM txid_current_snapshot() it";
        sql.select_one(query).await
    }

    /// The stream's ids are the low halves of these, and wrap around.
    pub(crate) fn includes(&self, xid: u32) -> bool {
        xid.wrapping_sub(self.xmax as u32).cast_signed() < 0
            && !self.running.iter().any(|&it| it as u32 == xid)
    }
}

/// Waits until the catalogue shows what a streamed transaction has done to it.
pub(crate) async fn await_visibility(sql: &mut Connection, xid: u32) -> Result<()> {
    let deadline = Instant::now() + LONGEST_WAIT;
    while !Visibility::read(sql).await?.includes(xid) {
        if deadline <= Instant::now() {
            tracing::warn!(
                "the transaction {xid} still waits for a synchronous standby, so its tables' keys \
                 and types are looked up as they were before it"
            );
            break;
        }
        sleep(VISIBILITY_DELAY).await;
    }
    Ok(())
}
