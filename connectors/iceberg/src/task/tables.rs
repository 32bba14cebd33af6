//! The tables that a task has written to since its last commit.

use std::collections::{BTreeMap, BTreeSet};

use kconv::{ErrorKind, Result};

use super::router::Route;
use crate::commit::Committed;
use crate::settings::TableName;
use crate::table::{Environment, Row, Table, no_such_table};

#[derive(Default)]
pub(super) struct Tables {
    open: BTreeMap<TableName, Table>,
    /// Those that were looked for in vain during the present batch.
    missing: BTreeSet<TableName>,
}

impl Tables {
    pub(super) async fn get(
        &mut self,
        route: &Route,
        row: Row<'_>,
        env: &Environment,
    ) -> Result<&mut Table> {
        let name = &route.table;
        if !self.open.contains_key(name) && !self.missing.contains(name) {
            match Box::pin(Table::open(name, row, env)).await? {
                Some(table) => _ = self.open.insert(name.clone(), table),
                None => _ = self.missing.insert(name.clone()),
            }
        }
        self.open
            .get_mut(name)
            .ok_or_else(|| match route.is_listed {
                true => no_such_table(name).with_kind(ErrorKind::Config),
                false => no_such_table(name),
            })
    }

    /// Closes the files that are full, and then the largest ones until the rest
    /// fits the budget. Gives the bytes that are left, which only a commit frees
    /// if they are still too many.
    pub(super) async fn end_batch(&mut self, env: &Environment) -> Result<usize> {
        self.missing.clear();
        for table in self.open.values_mut() {
            table.close_full_files(env).await?;
        }
        loop {
            let size = self.open.values().map(Table::size).sum();
            let largest = (self.open.values_mut())
                .filter(|it| size > env.config.memory_bytes && it.closable_size() > 0)
                .max_by_key(|it| it.closable_size());
            match largest {
                Some(table) => table.close_largest_file(env).await?,
                None => return Ok(size),
            }
        }
    }

    /// Commits each table by itself, and forgets them all. One that is overtaken
    /// does not hold the others back: their marks cover what is read again.
    pub(super) async fn commit(&mut self, env: &Environment) -> Result<Committed> {
        let mut all = Committed::Yes;
        while let Some((name, table)) = self.open.pop_first() {
            if table.commit(env).await? == Committed::Overtaken {
                tracing::warn!("another task has written to {name} first, so this one reads again");
                all = Committed::Overtaken;
            }
        }
        Ok(all)
    }
}
