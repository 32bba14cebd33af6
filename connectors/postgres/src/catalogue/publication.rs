//! The publication, and the replica identities of its tables.

use std::collections::HashSet;

use kconv::text::Quoted;
use kconv::{Error, Result};
use serde::Deserialize;

use super::ListedTable;
use crate::settings::table::{
    AUTOCREATE, IDENTITIES, PUBLICATION, SIGNAL_TABLE, SKIPPED_OPERATIONS, VIA_ROOT,
};
use crate::settings::{Config, ReplicaIdentity};
use crate::wire::{Connection, identifier, literal};

/// Debezium's letter for each operation, and PostgreSQL's word.
const OPERATIONS: [(&str, &str); 4] = [
    ("c", "insert"),
    ("u", "update"),
    ("d", "delete"),
    ("t", "truncate"),
];
/// How many tables a warning names.
const MOST_NAMED: usize = 10;

/// The publication that the settings name.
#[derive(Deserialize)]
pub(crate) struct Publication {
    is_for_all_tables: bool,
    is_via_root: bool,
    pub(crate) is_owned: bool,
    /// Whether it sends each of [`OPERATIONS`].
    sends: [bool; 4],
}

impl Publication {
    pub(crate) async fn read(sql: &mut Connection, config: &Config) -> Result<Option<Self>> {
        let query = format!(
            "SELECT puballtables AS is_for_all_tables, pg_has_role(pubowner, 'USAGE') AS is_owned,
                ARRAY[pubinsert, pubupdate, pubdelete, pubtruncate] AS sends,
                to_jsonb(p)->>'pubviaroot' IS NOT DISTINCT FROM 'true' AS is_via_root
            FROM pg_publication p WHERE pubname = {}",
            literal(config.publication())
        );
        Ok(sql.select(&query).await?.pop())
    }
}

/// The SQL that makes the publication what `publication.autocreate.mode` asks for, if it is not.
pub(crate) fn statement(
    config: &Config,
    existing: Option<&Publication>,
    tables: &[ListedTable],
) -> Result<Option<String>> {
    let (settings, name) = (&config.settings, identifier(config.publication()));
    let is_wanted = |table: &ListedTable| table.is_captured && table.is_logged;
    let wanted = sql_names(tables.iter().filter(|it| is_wanted(it)));
    let create = |scope: &str| {
        Ok(Some(format!(
            "CREATE PUBLICATION {name}{scope}{};",
            options(config)
        )))
    };
    match (settings.choice(&AUTOCREATE), existing) {
        ("filtered", _) if wanted.is_empty() => Err(settings
            .invalid(
                &AUTOCREATE,
                "`filtered` needs a table to publish, and the lists admit none",
            )
            .with_help(
                "check `table.include.list`, which holds regular expressions for `schema.table`",
            )),
        ("filtered", Some(existing)) if existing.is_for_all_tables => Err(settings
            .invalid(
                &AUTOCREATE,
                "`filtered` cannot narrow a publication that is for all tables",
            )
            .with_help("choose `all_tables` or `disabled`")),
        // `SET TABLE` would remove the row filters and column lists of the tables that stay.
        ("filtered", Some(_)) => {
            let added = sql_names(tables.iter().filter(|it| is_wanted(it) && !it.is_member));
            let dropped = sql_names(tables.iter().filter(|it| !is_wanted(it) && it.is_member));
            let changes = [("DROP", dropped), ("ADD", added)]
                .into_iter()
                .filter(|(_, names)| !names.is_empty());
            let changes = changes
                .map(|(verb, names)| format!("ALTER PUBLICATION {name} {verb} TABLE {names};"));
            Ok(changes.reduce(|first, second| first + " " + &second))
        }
        (_, Some(_)) => Ok(None),
        ("filtered", None) => create(&format!(" FOR TABLE {wanted}")),
        ("all_tables", None) => create(" FOR ALL TABLES"),
        ("no_tables", None) => create(""),
        (_, None) => {
            let scope = if wanted.is_empty() {
                wanted
            } else {
                format!(" FOR TABLE {wanted}")
            };
            Err(settings
                .invalid(
                    &PUBLICATION,
                    "there is no such publication, and `publication.autocreate.mode` is `disabled`",
                )
                .with_help(format!("run `CREATE PUBLICATION {name}{scope};`")))
        }
    }
}

/// The SQL that gives a table the identity that `replica.identity.autoset.values` asks for, if it
/// has another.
pub(crate) fn identity_statement(config: &Config, table: &ListedTable) -> Result<Option<String>> {
    let mut wanted = None;
    for rule in config.identities.iter().filter(|_| table.is_captured) {
        if rule.tables.matches(&table.full_name())? && wanted.replace(&rule.identity).is_some() {
            let problem = format!(
                "more than one pattern matches {}",
                Quoted(&table.full_name())
            );
            return Err(config.settings.invalid(&IDENTITIES, problem));
        }
    }
    Ok(wanted
        .filter(|it| **it != table.identity())
        .map(|identity| {
            let identity = match identity {
                ReplicaIdentity::Default => "DEFAULT".to_owned(),
                ReplicaIdentity::Full => "FULL".to_owned(),
                ReplicaIdentity::Nothing => "NOTHING".to_owned(),
                ReplicaIdentity::Index(name) => format!("USING INDEX {}", identifier(name)),
            };
            format!(
                "ALTER TABLE {} REPLICA IDENTITY {identity};",
                table.sql_name()
            )
        }))
}

/// Runs one of the statements above.
pub(crate) async fn apply(sql: &mut Connection, statement: &str) -> Result<()> {
    tracing::info!("running {}", kconv::text::Printable(statement));
    sql.execute(statement)
        .await
        .map_err(|error| match error.kind() {
            kconv::ErrorKind::Denied => for_superuser(error, statement),
            _ => error,
        })
}

pub(crate) fn for_superuser(error: Error, statement: &str) -> Error {
    error.with_help(format!("have a superuser run `{statement}`"))
}

/// Warns of what the publication, once it is as the settings ask, does to the application or keeps
/// from the connector.
pub(crate) fn warn_of_gaps(
    config: &Config,
    existing: Option<&Publication>,
    tables: &[ListedTable],
) {
    let is_published = |table: &ListedTable| match (config.settings.choice(&AUTOCREATE), existing) {
        ("filtered", _) => table.is_logged && table.is_captured,
        ("all_tables", None) => table.is_logged,
        _ => table.is_published,
    };
    let name = identifier(config.publication());
    let sends = existing.map_or_else(
        || OPERATIONS.map(|(code, _)| is_needed(config, code)),
        |it| it.sends,
    );
    let [_, sends_updates, sends_deletes, _] = sends;

    let will_be_altered =
        |table: &ListedTable| matches!(identity_statement(config, table), Ok(Some(_)));
    let lacks_identity =
        |it: &&ListedTable| !it.has_identity && !it.is_partitioned && !will_be_altered(it);
    warn_of_each(
        tables
            .iter()
            .filter(lacks_identity)
            .filter(|it| is_published(it) && (sends_updates || sends_deletes)),
        "is published and has no replica identity, so PostgreSQL refuses its updates and deletes",
        |table| {
            format!(
                "give it a primary key, or run `ALTER TABLE {} REPLICA IDENTITY FULL;`",
                table.sql_name()
            )
        },
    );
    warn_of_each(
        tables.iter().filter(|it| {
            it.is_captured
                && !is_published(it)
                && !(it.is_partitioned && existing.is_some_and(|it| it.is_for_all_tables))
        }),
        "is captured and is not in the publication, so its changes are not sent",
        |table| match table.is_logged {
            true => format!(
                "run `ALTER PUBLICATION {name} ADD TABLE {};`",
                table.sql_name()
            ),
            false => format!("run `ALTER TABLE {} SET LOGGED;`", table.sql_name()),
        },
    );
    warn_of_partitions(config, existing, tables);
    for ((code, word), is_sent) in OPERATIONS.into_iter().zip(sends) {
        if !is_sent && is_needed(config, code) {
            let remark = format_args!(
                "does not send `{word}`; add that to its `publish`, or `{code}` to `skipped.operations`"
            );
            config.settings.warn(&PUBLICATION, remark);
        }
    }
    let has_signal_table = tables
        .iter()
        .any(|it| config.is_signal_table(&it.full_name()));
    if config.settings.get(&SIGNAL_TABLE).is_some() && !has_signal_table {
        let remark = "names no table; create it with the columns `id text PRIMARY KEY, type text NOT NULL, data text`";
        config.settings.warn(&SIGNAL_TABLE, remark);
    }
}

/// Warns of captured tables whose changes come under a name that is not captured.
fn warn_of_partitions(config: &Config, existing: Option<&Publication>, tables: &[ListedTable]) {
    let captured = tables.iter().filter(|it| it.is_captured);
    let left_out = tables.iter().filter(|it| !it.is_captured);
    let cure = |is_via_root: bool| {
        let change = match existing {
            None => format!("set `{}={is_via_root}`", VIA_ROOT.name()),
            Some(_) => format!(
                "run `ALTER PUBLICATION {} SET (publish_via_partition_root = {is_via_root});`",
                identifier(config.publication())
            ),
        };
        move |_: &ListedTable| format!("widen `table.include.list`, or {change}")
    };
    if !existing.map_or_else(|| config.settings.boolean(&VIA_ROOT), |it| it.is_via_root) {
        let partitions = left_out.filter(|it| !it.is_partitioned);
        let roots: HashSet<_> = partitions.filter_map(|it| it.root).collect();
        return warn_of_each(
            captured.filter(|it| roots.contains(&it.oid)),
            "is captured, but its changes come under its partitions' names, and not all of those are",
            cure(true),
        );
    }
    let is_sent = |root: &&ListedTable| match (config.settings.choice(&AUTOCREATE), existing) {
        ("filtered", _) => false,
        (mode, None) => mode == "all_tables",
        (_, Some(existing)) => existing.is_for_all_tables || root.is_member,
    };
    let roots: HashSet<_> = left_out.filter(is_sent).map(|it| it.oid).collect();
    warn_of_each(
        captured.filter(|it| it.root.is_some_and(|root| roots.contains(&root))),
        "is captured, but its changes come under its root's name, which is not",
        cure(false),
    );
}

fn warn_of_each<'a>(
    mut tables: impl Iterator<Item = &'a ListedTable>,
    problem: &str,
    cure: impl Fn(&ListedTable) -> String,
) {
    for table in tables.by_ref().take(MOST_NAMED) {
        let warning = Error::config(format!("{} {problem}", Quoted(&table.full_name())));
        tracing::warn!("{}", warning.with_help(cure(table)));
    }
    if let more @ 1.. = tables.count() {
        tracing::warn!("the same holds for {more} more");
    }
}

/// Signals are inserts, so those are needed even if their records are skipped.
fn is_needed(config: &Config, code: &str) -> bool {
    let skipped = config.settings.list(&SKIPPED_OPERATIONS);
    !skipped.iter().any(|it| it.eq_ignore_ascii_case(code))
        || code == "c" && config.settings.get(&SIGNAL_TABLE).is_some()
}

fn options(config: &Config) -> String {
    let needed = OPERATIONS
        .iter()
        .filter(|(code, _)| is_needed(config, code));
    let needed = Vec::from_iter(needed.map(|(_, word)| *word));
    let mut options = Vec::new();
    if needed.len() < OPERATIONS.len() {
        options.push(format!("publish = '{}'", needed.join(", ")));
    }
    if config.settings.boolean(&VIA_ROOT) {
        options.push("publish_via_partition_root = true".to_owned());
    }
    match options.is_empty() {
        true => String::new(),
        false => format!(" WITH ({})", options.join(", ")),
    }
}

fn sql_names<'a>(tables: impl Iterator<Item = &'a ListedTable>) -> String {
    // Without `ONLY`, the tables that inherit from one would be meant too.
    Vec::from_iter(tables.map(|table| format!("ONLY {}", table.sql_name()))).join(", ")
}
