//! The connector's settings, read once into types.

mod catalog;
mod declared;
mod names;
mod tables;

use std::collections::HashMap;
use std::time::Duration;

use kconv::{Error, Result, Setting, Settings};

pub(crate) use self::catalog::{CatalogConfig, Properties};
pub(crate) use self::declared::*;
pub(crate) use self::names::{FieldPath, TableName};
pub(crate) use self::tables::{ListedTable, Routing, TableConfig};

pub(crate) struct Config {
    pub(crate) settings: Settings,
    pub(crate) catalog: CatalogConfig,
    pub(crate) routing: Routing,
    pub(crate) creates_tables: bool,
    pub(crate) evolves_tables: bool,
    pub(crate) columns: ColumnRules,
    /// Whether records replace and delete rows, and not only add them.
    pub(crate) has_upserts: bool,
    /// Whether a record without the `cdc_field` is an upsert.
    pub(crate) is_upsert_mode: bool,
    pub(crate) cdc_field: Option<FieldPath>,
    pub(crate) commit_interval: Duration,
    pub(crate) retry_timeout: Duration,
    pub(crate) memory_bytes: usize,
    default_table: TableConfig,
    own_tables: HashMap<String, TableConfig>,
}

/// How fields are matched with columns, and which columns they get.
#[derive(Clone, Copy)]
pub(crate) struct ColumnRules {
    pub(crate) are_all_optional: bool,
    pub(crate) ignores_case: bool,
    pub(crate) has_debezium_types: bool,
}

impl Config {
    pub(crate) fn new(settings: &Settings) -> Result<Self> {
        let millis = |setting: &Setting| Duration::from_millis(settings.size(setting) as u64);
        let tables = TableConfig::default_of(settings)
            .and_then(|default| Ok((TableConfig::own(settings, &default)?, default)));
        let places = Error::both(CatalogConfig::new(settings), Routing::new(settings));
        let ((catalog, routing), (own_tables, default_table)) = Error::both(places, tables)?;
        let cdc_field = settings.get(&CDC_FIELD).map(FieldPath::new);
        Ok(Self {
            settings: settings.clone(),
            catalog,
            routing,
            creates_tables: settings.boolean(&AUTO_CREATE),
            evolves_tables: settings.boolean(&EVOLVE),
            columns: ColumnRules {
                are_all_optional: settings.boolean(&FORCE_OPTIONAL),
                ignores_case: settings.boolean(&CASE_INSENSITIVE),
                has_debezium_types: settings.boolean(&DEBEZIUM_TYPES),
            },
            has_upserts: settings.boolean(&UPSERTS) || cdc_field.is_some(),
            is_upsert_mode: settings.boolean(&UPSERTS),
            cdc_field,
            commit_interval: millis(&INTERVAL),
            retry_timeout: millis(&RETRY_TIMEOUT),
            memory_bytes: settings.size(&MEMORY),
            default_table,
            own_tables,
        })
    }

    /// Java's catalogs and file systems take many more than are declared here.
    pub(crate) fn warn_of_unknown_settings(&self) -> Result<()> {
        // These mostly come from a catalog, but work as settings too.
        const UNDECLARED: [&str; 2] = [
            "iceberg.catalog.namespace-separator",
            "iceberg.catalog.s3.region",
        ];
        let mut own = self.settings.params().clone();
        own.retain(|name| name.starts_with("iceberg.") && !UNDECLARED.contains(&name));
        Settings::read(&own, ALL).map(drop)
    }

    pub(crate) fn table(&self, name: &TableName) -> &TableConfig {
        (self.own_tables.get(name.as_str())).unwrap_or(&self.default_table)
    }

    /// The settings under a name that ends in `*`, without that name.
    pub(crate) fn properties(&self, family: &Setting) -> HashMap<String, String> {
        let properties = self.settings.family(family);
        properties
            .map(|(name, value)| (name.to_owned(), value.to_owned()))
            .collect()
    }
}
