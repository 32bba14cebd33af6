//! The tables that the stream has described.

use std::collections::HashMap;
use std::sync::Arc;

use kconv::{Error, Result};
use tokio::sync::Mutex;

use crate::catalogue::{BaseTypes, await_visibility, describe};
use crate::events::Layout;
use crate::protocol::pgoutput::Relation;
use crate::settings::Config;
use crate::wire::Connection;

#[derive(Default)]
pub(super) struct Relations {
    /// By oid. A table that is not captured has `None`.
    tables: HashMap<u32, Option<Captured>>,
    base_types: BaseTypes,
    /// The last transaction that the catalogue was waited for to show.
    awaited: Option<u32>,
}

pub(super) struct Captured {
    pub(super) layout: Arc<Layout>,
    pub(super) is_signal_table: bool,
}

impl Relations {
    pub(super) fn add_type(&mut self, oid: u32, schema: &str, name: &str) {
        // The name of an array starts with `_`.
        if schema.is_empty() {
            let name = name
                .strip_prefix('_')
                .map_or_else(|| name.to_owned(), |item| format!("{item}[]"));
            self.base_types.insert(oid, name);
        }
    }

    /// `xid` is the transaction that is being received.
    pub(super) async fn add(
        &mut self,
        relation: &Relation<'_>,
        xid: u32,
        sql: &Mutex<Connection>,
        config: &Config,
    ) -> Result<()> {
        let mut captured = None;
        if config.captures(relation.schema, relation.name)? {
            let mut sql = sql.lock().await;
            if self.awaited.replace(xid) != Some(xid) {
                await_visibility(&mut sql, xid).await?;
            }
            let table = describe(&mut sql, config, relation, &self.base_types).await?;
            let layout = Layout::new(table, relation.columns.iter().map(|it| it.name))
                .with_identity(relation.columns.iter().map(|it| it.is_in_identity));
            captured = Some(Captured {
                layout: Arc::new(layout),
                is_signal_table: config
                    .is_signal_table(&format!("{}.{}", relation.schema, relation.name)),
            });
        }
        self.tables.insert(relation.oid, captured);
        Ok(())
    }

    #[inline]
    pub(super) fn get(&self, oid: u32) -> Result<Option<&Captured>> {
        let unknown = || {
            Error::io(format!(
                "PostgreSQL has sent a change of the table {oid}, and no description"
            ))
        };
        self.tables
            .get(&oid)
            .map(Option::as_ref)
            .ok_or_else(unknown)
    }
}
