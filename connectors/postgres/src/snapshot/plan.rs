//! Which tables a snapshot reads, and with which queries.

use std::collections::VecDeque;

use kconv::Result;
use kconv::debezium::Table;

use crate::catalogue::{ListedTable, Selection, list_tables, lock_tables};
use crate::events::Request;
use crate::settings::Config;
use crate::wire::Connection;

#[derive(Clone, Copy)]
pub(crate) enum Scope<'a> {
    /// All that the settings ask for.
    Initial,
    /// The tables of a signal for a blocking snapshot.
    Signalled(&'a [Request]),
}

pub(super) struct PlannedTable {
    pub(super) listed: ListedTable,
    /// The user's own query.
    query: Option<String>,
    condition: Option<String>,
}

/// Lists the tables and locks them, in the snapshot's transaction.
pub(super) async fn tables(
    sql: &mut Connection,
    config: &Config,
    scope: Scope<'_>,
) -> Result<VecDeque<PlannedTable>> {
    let mut planned = VecDeque::new();
    for listed in list_tables(sql, config).await? {
        let name = listed.full_name();
        let filter = match scope {
            // A root would show the rows that the publication keeps from its partitions, or the reverse.
            _ if !listed.is_captured || listed.is_narrowed_elsewhere => continue,
            Scope::Initial if config.is_in_snapshot(&name)? => None,
            Scope::Initial => continue,
            Scope::Signalled(requests) => match requests.iter().find(|it| it.table == name) {
                Some(request) => request.filter.as_deref(),
                None => continue,
            },
        };
        let (query, condition) = match filter {
            Some(filter) if is_query(filter) => (Some(filter), None),
            Some(condition) => (None, Some(condition)),
            None => (config.overriding_query(&name), None),
        };
        planned.push_back(PlannedTable {
            listed,
            query: query.map(str::to_owned),
            condition: condition.map(str::to_owned),
        });
    }
    // A user's own query may read a view, with no right to the table.
    let readable = planned
        .iter()
        .filter(|it| it.query.is_none() || it.listed.is_readable);
    lock_tables(sql, Vec::from_iter(readable.map(|it| &it.listed))).await?;
    Ok(planned)
}

impl PlannedTable {
    /// Gives the table's description, and the query for its rows.
    pub(super) async fn prepare(
        self,
        sql: &mut Connection,
        config: &Config,
    ) -> Result<(Table, String)> {
        let selection =
            Selection::new(sql, config, &self.listed, self.condition.as_deref()).await?;
        let query = self.query.unwrap_or_else(|| selection.query());
        Ok((selection.table, query))
    }
}

/// For a blocking snapshot, Debezium takes a whole query as the filter.
fn is_query(filter: &str) -> bool {
    let first_word = filter.split_whitespace().next().unwrap_or_default();
    ["select", "with"]
        .iter()
        .any(|it| first_word.eq_ignore_ascii_case(it))
}
