//! Debezium's include and exclude lists.

use converter_core::data_transfer::SourceType;
use converter_core::{Error, Result, Setting, Settings};

use crate::table::full_name;
use crate::{Patterns, Table};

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
    /// `schema.table` of those that are published whole, whatever the lists say.
    pub(super) exempt: Vec<String>,
}

#[derive(Debug)]
struct Filter {
    patterns: Patterns,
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
            exempt: Vec::new(),
        })
    }

    /// `database` is `database.dbname`.
    pub(super) fn admit_table(
        &self,
        schema: &str,
        name: &str,
        source: SourceType,
        database: &str,
    ) -> Result<bool> {
        let full_name = full_name(schema, name);
        if self.exempt.contains(&full_name) {
            return Ok(true);
        }
        let built_in: &[&str] = match source {
            SourceType::MySql => &["information_schema", "mysql", "performance_schema", "sys"],
            _ => &["information_schema", "pg_catalog"],
        };
        let admits_database = match (source, database) {
            // Without `database.dbname`, nothing says which database a PostgreSQL table is in.
            (SourceType::Postgres, "") => true,
            // MySQL has no schemas, so a table's schema is its database.
            (SourceType::MySql, _) | (_, "") => self.databases.admits(schema)?,
            _ => self.databases.admits(database)?,
        };
        Ok(admits_database
            && !(self.ignores_built_in && built_in.contains(&schema))
            && self.schemas.admits(schema)?
            && self.tables.admits(&full_name)?)
    }

    pub(super) fn admit_column(&self, table: &Table, column: &str) -> Result<bool> {
        let table = table.full_name();
        Ok(self.exempt.contains(&table) || self.columns.admits(&format!("{table}.{column}"))?)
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
        Ok(Self {
            patterns: Patterns::read(settings, setting)?,
            is_include_list,
        })
    }

    fn admits(&self, name: &str) -> Result<bool> {
        // With no list at all, this is an empty exclude list, which admits everything.
        Ok(self.patterns.matches(name)? == self.is_include_list)
    }
}
