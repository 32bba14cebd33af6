//! Debezium's include and exclude lists.

use converter_core::data_transfer::SourceType;
use converter_core::{Error, Result, Setting, Settings};

use crate::Table;
use crate::patterns::{self, Pattern};

macro_rules! lists {
    ($($included:ident, $excluded:ident: $what:literal, $matched:literal;)*) => {$(
        pub(super) const $included: Setting = Setting::list(
            concat!($what, ".include.list"),
            concat!("Regular expressions for the only ", $matched, " that are published."),
        )
        .also_named(&[concat!($what, ".whitelist")]);
        pub(super) const $excluded: Setting = Setting::list(
            concat!($what, ".exclude.list"),
            concat!("Regular expressions for the ", $matched, " that are not published."),
        )
        .also_named(&[concat!($what, ".blacklist")]);
    )*};
}

lists! {
    INCLUDED_DATABASES, EXCLUDED_DATABASES: "database", "databases";
    INCLUDED_SCHEMAS, EXCLUDED_SCHEMAS: "schema", "schemas";
    INCLUDED_TABLES, EXCLUDED_TABLES: "table", "tables, as `schema.table`,";
    INCLUDED_COLUMNS, EXCLUDED_COLUMNS: "column", "columns, as `schema.table.column`,";
}

pub(super) const IGNORE_BUILT_IN: Setting = Setting::boolean(
    "table.ignore.builtin",
    "Leaves out PostgreSQL's and MySQL's own tables.",
)
.with_default("true");

#[derive(Debug)]
pub(super) struct Filters {
    databases: Filter,
    schemas: Filter,
    tables: Filter,
    columns: Filter,
    ignores_built_in: bool,
}

#[derive(Debug)]
struct Filter {
    patterns: Vec<Pattern>,
    is_include_list: bool,
}

impl Filters {
    pub(super) fn read(settings: &Settings) -> Result<Self> {
        let filters = [
            Filter::read(settings, &INCLUDED_DATABASES, &EXCLUDED_DATABASES),
            Filter::read(settings, &INCLUDED_SCHEMAS, &EXCLUDED_SCHEMAS),
            Filter::read(settings, &INCLUDED_TABLES, &EXCLUDED_TABLES),
            Filter::read(settings, &INCLUDED_COLUMNS, &EXCLUDED_COLUMNS),
        ];
        Error::all(
            filters
                .iter()
                .filter_map(|filter| filter.as_ref().err().cloned()),
        )?;
        let [databases, schemas, tables, columns] = filters;
        Ok(Self {
            databases: databases?,
            schemas: schemas?,
            tables: tables?,
            columns: columns?,
            ignores_built_in: settings.boolean(&IGNORE_BUILT_IN),
        })
    }

    /// `database` is `database.dbname`.
    pub(super) fn admit_table(
        &self,
        table: &Table,
        source: SourceType,
        database: &str,
    ) -> Result<bool> {
        let built_in: &[&str] = match source {
            SourceType::MySql => &["information_schema", "mysql", "performance_schema", "sys"],
            _ => &["information_schema", "pg_catalog"],
        };
        let admits_database = match (source, database) {
            // Without `database.dbname`, nothing says which database a PostgreSQL table is in.
            (SourceType::Postgres, "") => true,
            // MySQL has no schemas, so a table's schema is its database.
            (SourceType::MySql, _) | (_, "") => self.databases.admits(table.schema())?,
            _ => self.databases.admits(database)?,
        };
        Ok(admits_database
            && !(self.ignores_built_in && built_in.contains(&table.schema()))
            && self.schemas.admits(table.schema())?
            && self.tables.admits(&table.full_name())?)
    }

    pub(super) fn admit_column(&self, table: &Table, column: &str) -> Result<bool> {
        self.columns
            .admits(&format!("{}.{column}", table.full_name()))
    }
}

impl Filter {
    fn read(settings: &Settings, included: &Setting, excluded: &Setting) -> Result<Self> {
        let is_include_list = settings.get(included).is_some();
        if is_include_list && settings.get(excluded).is_some() {
            let problem = format!("it cannot be used with `{}`", settings.full_name(included));
            return Err(settings.invalid(excluded, problem));
        }
        let setting = if is_include_list { included } else { excluded };
        let patterns = patterns::split(settings.text(setting))
            .map(|expression| Pattern::new(&expression, settings, setting));
        Ok(Self {
            patterns: patterns.collect::<Result<_>>()?,
            is_include_list,
        })
    }

    fn admits(&self, name: &str) -> Result<bool> {
        for pattern in &self.patterns {
            if pattern.matches(name)? {
                return Ok(self.is_include_list);
            }
        }
        // With no list at all, this is an empty exclude list, which admits everything.
        Ok(!self.is_include_list)
    }
}
