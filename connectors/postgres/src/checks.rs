//! Trying the settings against the server, which changes nothing there.

use kconv::text::Quoted;
use kconv::{Error, ErrorKind, Result};

use crate::catalogue::publication::{self, Publication};
use crate::catalogue::slot::Slot;
use crate::catalogue::{ListedTable, ServerState, check_table_count, list_tables};
use crate::settings::table::{AUTOCREATE, USER};
use crate::settings::{Config, SnapshotMode};
use crate::wire::{Connection, Purpose, identifier, sql_state};

const INSUFFICIENT_PRIVILEGE: &str = "42501";

/// What the server is like.
struct Findings<'a> {
    config: &'a Config,
    server: ServerState,
    tables: Vec<ListedTable>,
    publication: Option<Publication>,
    slot: Result<Option<Slot>>,
}

/// Fails with all that would stop the task, and warns of what would only keep changes from it.
pub(crate) async fn validate(config: &Config) -> Result<()> {
    let mut sql = Connection::open(&config.settings, Purpose::Sql).await?;
    let findings = Findings {
        config,
        server: ServerState::read(&mut sql).await?,
        tables: list_tables(&mut sql, config).await?,
        publication: Publication::read(&mut sql, config).await?,
        slot: Slot::read(&mut sql, config).await,
    };
    let table_count = check_table_count(&mut sql, config).await;
    sql.close().await;

    let mut checks = vec![table_count, findings.check_reading()];
    if config.snapshot_mode() != SnapshotMode::InitialOnly {
        publication::warn_of_gaps(config, findings.publication.as_ref(), &findings.tables);
        checks.extend([
            findings.server.check_wal_level(),
            check_replication(config).await,
            findings.check_slot(),
            findings.check_publication(),
            findings.check_identities(),
        ]);
    }
    Error::all(checks.into_iter().filter_map(Result::err))
}

/// Hosted servers grant the right in ways of their own, so it is tried and not looked up.
async fn check_replication(config: &Config) -> Result<()> {
    match Connection::open(&config.settings, Purpose::Replication).await {
        Ok(connection) => connection.close().await,
        Err(error) if sql_state(&error) == Some(INSUFFICIENT_PRIVILEGE) => {
            let statement = format!("ALTER ROLE {} REPLICATION;", role(config));
            return Err(publication::for_superuser(error, &statement));
        }
        Err(error) if error.kind() == ErrorKind::Unavailable => {
            return Err(error.with_help(
                "if the server has too few senders, raise `max_wal_senders` and restart it",
            ));
        }
        Err(error) => return Err(error),
    }
    Ok(())
}

impl Findings<'_> {
    fn check_reading(&self) -> Result<()> {
        let mut unreadable = Vec::new();
        for table in self
            .tables
            .iter()
            .filter(|it| it.is_captured && !it.is_readable)
        {
            let name = table.full_name();
            if self.config.is_in_snapshot(&name)? && self.config.overriding_query(&name).is_none() {
                unreadable.push(table);
            }
        }
        let Some(first) = unreadable
            .first()
            .filter(|_| self.config.snapshot_mode() != SnapshotMode::NoData)
        else {
            return Ok(());
        };
        let mut schemas = Vec::from_iter(unreadable.iter().map(|it| identifier(&it.schema)));
        schemas.sort();
        schemas.dedup();
        let tables = Vec::from_iter(unreadable.iter().map(|it| it.sql_name())).join(", ");
        let (schemas, role) = (schemas.join(", "), role(self.config));
        let problem = Error::denied(format!(
            "the user may not read {}, which a snapshot needs",
            Quoted(&first.full_name())
        ))
        .with_help(format!(
            "run `GRANT USAGE ON SCHEMA {schemas} TO {role}; GRANT SELECT ON {tables} TO {role};`"
        ));
        // With a slot, the snapshot is most likely over.
        if matches!(self.slot, Ok(Some(_))) && self.config.snapshot_mode() != SnapshotMode::Always {
            tracing::warn!("{problem}");
            return Ok(());
        }
        Err(problem)
    }

    fn check_slot(&self) -> Result<()> {
        let ServerState {
            slots, most_slots, ..
        } = self.server;
        let makes_new_slots = matches!(
            self.config.snapshot_mode(),
            SnapshotMode::Always | SnapshotMode::WhenNeeded
        );
        match &self.slot {
            Err(error) => Err(error.clone()),
            Ok(None) if slots >= most_slots => Err(Error::config(format!("all {most_slots} of the server's replication slots are taken"))
                .with_help(format!(
                    "drop one with `pg_drop_replication_slot`, or run `ALTER SYSTEM SET max_replication_slots = {};` and restart the server",
                    slots + 1
                ))),
            Ok(Some(slot)) if slot.is_lost && !makes_new_slots => {
                Err(Error::config("the server has removed log that the slot needs").with_help(format!(
                    "set `snapshot.mode=when_needed`, or reset the offsets and run `SELECT pg_drop_replication_slot('{}');`",
                    self.config.slot()
                )))
            }
            Ok(_) => Ok(()),
        }
    }

    fn check_publication(&self) -> Result<()> {
        let existing = self.publication.as_ref();
        let Some(statement) = publication::statement(self.config, existing, &self.tables)? else {
            return Ok(());
        };
        let may_write = existing.map_or(self.server.may_create, |it| it.is_owned);
        let mut added = self
            .tables
            .iter()
            .filter(|it| it.is_captured && it.is_logged && !it.is_member);
        let is_allowed = match self.config.settings.choice(&AUTOCREATE) {
            "all_tables" => self.server.is_superuser || self.server.is_hosted_administrator,
            "filtered" => may_write && added.all(|table| table.is_owned),
            _ => may_write,
        };
        match is_allowed {
            true => Ok(()),
            false => Err(publication::for_superuser(
                Error::denied("the user may not set up the publication"),
                &statement,
            )),
        }
    }

    fn check_identities(&self) -> Result<()> {
        Error::all(self.tables.iter().filter_map(|table| {
            match publication::identity_statement(self.config, table) {
                Ok(Some(statement)) if !table.is_owned => {
                    let problem = format!("the user may not alter {}", Quoted(&table.full_name()));
                    Some(publication::for_superuser(
                        Error::denied(problem),
                        &statement,
                    ))
                }
                checked => checked.err(),
            }
        }))
    }
}

fn role(config: &Config) -> String {
    identifier(&config.settings.shown(&USER))
}
