//! The catalogs: they find a table's metadata, and replace it atomically.

mod auth;
mod hadoop;
mod rest;

use std::collections::HashMap;
use std::time::Instant;

use iceberg::TableRequirement;
use iceberg::spec::{
    FormatVersion, Schema, SortOrder, TableMetadata, TableMetadataBuildResult,
    TableMetadataBuilder, UnboundPartitionSpec,
};
use kconv::{Error, Result};
use kconv_connector::ConnectorContext;

use self::hadoop::Hadoop;
use self::rest::Rest;
use crate::errors::OrFail;
use crate::settings::{CatalogConfig, TableName};
use crate::storage::Storage;

const FORMAT_VERSION: &str = "format-version";

pub(crate) enum Catalog {
    Hadoop(Hadoop),
    Rest(Box<Rest>),
}

/// A table as it was when it was loaded.
pub(crate) struct Loaded {
    pub(crate) metadata: TableMetadata,
    /// It has the credentials that the catalog has given for this table.
    pub(crate) storage: Storage,
    pub(crate) time: Instant,
    /// The file that the metadata is from.
    location: Option<String>,
}

pub(crate) struct NewTable {
    pub(crate) schema: Schema,
    pub(crate) spec: UnboundPartitionSpec,
    pub(crate) properties: HashMap<String, String>,
}

/// What became of a change. After an error that is unknown.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Outcome {
    Committed,
    /// Another writer came first, and nothing has changed.
    Conflict,
}

impl NewTable {
    /// The version of Iceberg's format that a new table's properties ask for.
    pub(crate) fn format_in(properties: &HashMap<String, String>) -> Result<FormatVersion> {
        match properties.get(FORMAT_VERSION).map(String::as_str) {
            Some("1") => Ok(FormatVersion::V1),
            Some("2") | None => Ok(FormatVersion::V2),
            Some("3") => Ok(FormatVersion::V3),
            Some(_) => Err(Error::config("`format-version` must be 1, 2 or 3")),
        }
    }

    /// What the table's first metadata would be.
    pub(crate) fn metadata(&self, location: String) -> Result<TableMetadata> {
        let mut properties = self.properties.clone();
        properties.remove(FORMAT_VERSION);
        let builder = TableMetadataBuilder::new(
            self.schema.clone(),
            self.spec.clone(),
            SortOrder::unsorted_order(),
            location,
            Self::format_in(&self.properties)?,
            properties,
        );
        let built = builder.and_then(TableMetadataBuilder::build);
        Ok(built.or_fail("describe the table")?.metadata)
    }
}

impl Catalog {
    pub(crate) async fn connect(config: &CatalogConfig, cx: &ConnectorContext) -> Result<Self> {
        let properties = &config.properties;
        Ok(match config.folder() {
            Some(folder) => {
                Self::Hadoop(Hadoop::new(folder, Storage::new(properties.clone(), cx))?)
            }
            None => Self::Rest(Box::new(Rest::connect(properties, cx).await?)),
        })
    }

    /// `None` if there is no such table.
    pub(crate) async fn load(&self, name: &TableName) -> Result<Option<Loaded>> {
        let loaded = match self {
            Self::Hadoop(hadoop) => hadoop.load(name).await,
            Self::Rest(rest) => rest.load(name).await,
        };
        loaded.map_err(|error| error.context(format!("cannot load {name}")))
    }

    /// Loads a table that is known to have existed.
    pub(crate) async fn reload(&self, name: &TableName) -> Result<Loaded> {
        let loaded = self.load(name).await?;
        loaded.ok_or_else(|| Error::io(format!("{name} was dropped while it was written")))
    }

    /// Creates a table and its namespace. One that exists is left as it is.
    pub(crate) async fn create(&self, name: &TableName, table: &NewTable) -> Result<()> {
        let created = match self {
            Self::Hadoop(hadoop) => hadoop.create(name, table).await,
            Self::Rest(rest) => rest.create(name, table).await,
        };
        created.map_err(|error| error.context(format!("cannot create {name}")))
    }

    /// Makes a change to `base`, unless the table has been replaced or no longer
    /// meets the requirements.
    pub(crate) async fn commit(
        &self,
        name: &TableName,
        base: &Loaded,
        mut requirements: Vec<TableRequirement>,
        change: impl FnOnce(TableMetadataBuilder) -> iceberg::Result<TableMetadataBuilder>,
    ) -> Result<Outcome> {
        let builder = base.metadata.clone().into_builder(base.location.clone());
        let changed = change(builder).and_then(TableMetadataBuilder::build);
        let TableMetadataBuildResult {
            metadata, changes, ..
        } = changed.or_fail(&format!("change {name}"))?;
        let uuid = base.metadata.uuid();
        requirements.push(TableRequirement::UuidMatch { uuid });
        let outcome = match self {
            // Any commit since `base` is a conflict, which covers the requirements.
            Self::Hadoop(hadoop) => hadoop.commit(name, base, &metadata).await,
            Self::Rest(rest) => rest.commit(name, &requirements, &changes).await,
        };
        outcome.map_err(|error| error.context(format!("cannot commit to {name}")))
    }
}
