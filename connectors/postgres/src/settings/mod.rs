//! The connector's settings, checked.

mod identity;
pub(crate) mod table;

use std::time::Duration;

use kconv::data_transfer::{SOURCE_TYPE, SourceType, TOPIC_PREFIX};
use kconv::debezium::{Emitter, Patterns, topic_name};
use kconv::text::Quoted;
use kconv::{Error, Result, Setting, Settings};

pub(crate) use identity::{IdentityRule, ReplicaIdentity};
use table::{
    DROP_SLOT, EXCLUDED_MESSAGES, FLUSH, FLUSH_MODE, INCLUDED_MESSAGES, INCLUDED_TABLES, MISMATCH,
    OVERRIDDEN_TABLES, OVERRIDES, PLUGIN, PUBLICATION, SIGNAL_TABLE, SLOT, SNAPSHOT_MODE,
    SNAPSHOT_TABLES, TRANSACTIONS,
};

/// PostgreSQL cuts a longer name short.
const LONGEST_NAME: usize = 63;

/// The settings, and what is compiled from them. It has no `Debug`, since it holds passwords.
pub(crate) struct Config {
    pub(crate) settings: Settings,
    pub(crate) emitter: Emitter,
    pub(crate) identities: Vec<IdentityRule>,
    table_order: Patterns,
    snapshot_tables: Patterns,
    included_messages: Patterns,
    excluded_messages: Patterns,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SnapshotMode {
    Initial,
    InitialOnly,
    Always,
    WhenNeeded,
    NoData,
}

impl Config {
    /// `settings` have passed [`table::all`]. It fails with every problem.
    pub(crate) fn new(settings: &Settings) -> Result<Self> {
        let patterns = |setting| Patterns::read(settings, setting);
        let lists = [
            &INCLUDED_TABLES,
            &SNAPSHOT_TABLES,
            &INCLUDED_MESSAGES,
            &EXCLUDED_MESSAGES,
        ]
        .map(patterns);
        let (emitter, identities) = (emitter(settings), IdentityRule::read(settings));
        let failures = lists.iter().map(|list| list.as_ref().err());
        let failures = failures.chain([emitter.as_ref().err(), identities.as_ref().err()]);
        Error::all(failures.flatten().cloned().chain(conflicts(settings)))?;

        let [
            table_order,
            snapshot_tables,
            included_messages,
            excluded_messages,
        ] = lists;
        Ok(Self {
            settings: settings.clone(),
            emitter: emitter?,
            identities: identities?,
            table_order: table_order?,
            snapshot_tables: snapshot_tables?,
            included_messages: included_messages?,
            excluded_messages: excluded_messages?,
        })
    }

    /// Warns of the settings that have no effect, or that lose changes.
    pub(crate) fn warn(&self) {
        let settings = &self.settings;
        if settings.get(&PLUGIN).is_some_and(|name| name != "pgoutput") {
            settings.warn(&PLUGIN, "has no effect, since `pgoutput` is always used");
        }
        if settings.boolean(&DROP_SLOT) {
            settings.warn(
                &DROP_SLOT,
                "is on, so changes are lost while the task is stopped",
            );
        }
        let known = table::all();
        for (name, _) in settings.params().iter() {
            let is_for_driver = name.starts_with("database.") || name.starts_with("driver.");
            if is_for_driver && !known.iter().any(|setting| setting.matches(name)) {
                let problem = "it is for Java's driver, and has no effect";
                tracing::warn!("{}", settings.params().invalid(name, problem));
            }
        }
    }

    pub(crate) fn prefix(&self) -> &str {
        self.settings.text(&TOPIC_PREFIX)
    }

    /// It has only letters, digits and `_`.
    pub(crate) fn slot(&self) -> &str {
        self.settings.text(&SLOT)
    }

    pub(crate) fn publication(&self) -> &str {
        self.settings.text(&PUBLICATION)
    }

    pub(crate) fn duration(&self, millis: &Setting) -> Duration {
        Duration::from_millis(self.settings.size(millis) as u64)
    }

    pub(crate) fn snapshot_mode(&self) -> SnapshotMode {
        match self.settings.choice(&SNAPSHOT_MODE) {
            "initial_only" => SnapshotMode::InitialOnly,
            "always" => SnapshotMode::Always,
            "when_needed" => SnapshotMode::WhenNeeded,
            "no_data" | "never" => SnapshotMode::NoData,
            _ => SnapshotMode::Initial,
        }
    }

    /// Whether stored offsets are confirmed to the slot.
    pub(crate) fn confirms(&self) -> bool {
        match self.settings.is_set(&FLUSH_MODE) {
            true => self.settings.choice(&FLUSH_MODE) != "manual",
            false => self.settings.boolean(&FLUSH),
        }
    }

    /// Whether a slot that is past the offset is taken at its word.
    pub(crate) fn trusts_slot(&self) -> bool {
        matches!(
            self.settings.choice(&MISMATCH),
            "trust_slot" | "trust_greater_lsn"
        ) || self.settings.choice(&FLUSH_MODE) != "connector"
            || !self.confirms()
    }

    pub(crate) fn captures(&self, schema: &str, table: &str) -> Result<bool> {
        // This one is PostGIS's own.
        Ok(table != "spatial_ref_sys" && self.emitter.publishes(schema, table)?)
    }

    pub(crate) fn is_signal_table(&self, full_name: &str) -> bool {
        self.settings.get(&SIGNAL_TABLE) == Some(full_name)
    }

    /// A snapshot reads the tables of a lower rank first.
    pub(crate) fn rank(&self, full_name: &str) -> Result<usize> {
        Ok(self.table_order.position(full_name)?.unwrap_or(usize::MAX))
    }

    pub(crate) fn is_in_snapshot(&self, full_name: &str) -> Result<bool> {
        Ok(self.snapshot_tables.is_empty() || self.snapshot_tables.matches(full_name)?)
    }

    /// The user's own query for a table's snapshot.
    pub(crate) fn overriding_query(&self, full_name: &str) -> Option<&str> {
        let listed = self.settings.list(&OVERRIDDEN_TABLES).into_iter();
        // A name may be written with SQL's quotes.
        let mut listed = listed.filter(|name| name.replace('"', "") == full_name);
        listed.find_map(|name| query_of(&self.settings, name))
    }

    pub(crate) fn publishes_message(&self, prefix: &str) -> Result<bool> {
        let included = &self.included_messages;
        Ok((included.is_empty() || included.matches(prefix)?)
            && !self.excluded_messages.matches(prefix)?)
    }
}

fn emitter(settings: &Settings) -> Result<Emitter> {
    let mut params = settings.params().clone();
    // The emitter judges the converters by Transferia's rules, which are not Debezium's.
    let is_transferia = params.iter().any(|(name, _)| name.starts_with("dt."));
    params.retain(|name| {
        let is_converters =
            name.starts_with("key.converter") || name.starts_with("value.converter");
        name != TRANSACTIONS.name() && (is_transferia || !is_converters)
    });
    params.insert(SOURCE_TYPE.name(), SourceType::Postgres.as_str());
    let signal_table = settings.get(&SIGNAL_TABLE).into_iter();
    Ok(signal_table.fold(Emitter::new(&params)?, Emitter::with_table))
}

fn query_of<'a>(settings: &'a Settings, table: &str) -> Option<&'a str> {
    let unquoted = table.replace('"', "");
    let mut queries = settings.family(&OVERRIDES);
    let (_, query) = queries.find(|(name, _)| name.replace('"', "") == unquoted)?;
    Some(query).filter(|query| !query.is_empty())
}

/// The problems that no single declaration shows.
fn conflicts(settings: &Settings) -> Vec<Error> {
    let mut problems = Vec::new();
    let mut report = |setting, problem: &str| problems.push(settings.invalid(setting, problem));
    let fits = |name: &str| (1..=LONGEST_NAME).contains(&name.len());

    let slot = settings.text(&SLOT);
    if !fits(slot)
        || !slot
            .chars()
            .all(|it| matches!(it, 'a'..='z' | '0'..='9' | '_'))
    {
        report(&SLOT, "expected 1 to 63 of `a-z`, `0-9` and `_`");
    }
    if !fits(settings.text(&PUBLICATION)) {
        report(&PUBLICATION, "expected a name of 1 to 63 bytes");
    }
    if let Some(prefix) = settings.get(&TOPIC_PREFIX) {
        let topic = topic_name(prefix);
        if let Err(error) = kconv::check_topic_name(&topic) {
            report(&TOPIC_PREFIX, error.message());
        } else if topic != prefix {
            let remark = format!("has characters that no topic may have, so topics get `{topic}`");
            settings.warn(&TOPIC_PREFIX, remark);
        }
    }
    if settings.get(&SOURCE_TYPE).is_some() && settings.choice(&SOURCE_TYPE) != "pg" {
        report(&SOURCE_TYPE, "this connector takes only `pg`");
    }
    if settings
        .get(&SIGNAL_TABLE)
        .is_some_and(|name| !name.contains('.'))
    {
        report(&SIGNAL_TABLE, "expected `schema.table`");
    }
    if settings.get(&INCLUDED_MESSAGES).is_some() && settings.get(&EXCLUDED_MESSAGES).is_some() {
        report(
            &EXCLUDED_MESSAGES,
            "it cannot be used with `message.prefix.include.list`",
        );
    }
    for table in settings.list(&OVERRIDDEN_TABLES) {
        if query_of(settings, table).is_none() {
            let name = format!("{}.{table}", OVERRIDDEN_TABLES.name());
            report(
                &OVERRIDDEN_TABLES,
                &format!("{} must hold that table's query", Quoted(&name)),
            );
        }
    }
    problems
}
