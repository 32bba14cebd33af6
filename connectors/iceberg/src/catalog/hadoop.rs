//! The `hadoop` catalog: `WAREHOUSE/NAMESPACE/NAME/metadata/vN.metadata.json`.
//!
//! To commit is to create the next file. `version-hint.text` is written after
//! it, and so may lag.

use std::time::Instant;

use iceberg::spec::TableMetadata;
use kconv::{Error, Result};

use super::{Loaded, NewTable, Outcome};
use crate::errors::OrFail;
use crate::settings::TableName;
use crate::storage::{self, Storage};

const HINT: &str = "version-hint.text";

pub(crate) struct Hadoop {
    warehouse: String,
    storage: Storage,
}

impl Hadoop {
    pub(super) fn new(warehouse: &str, storage: Storage) -> Result<Self> {
        let warehouse = storage::absolute(warehouse)?;
        Ok(Self { warehouse, storage })
    }

    pub(super) async fn load(&self, name: &TableName) -> Result<Option<Loaded>> {
        let mut version = self.known_version(name).await?;
        while self.has_version(name, version + 1).await? {
            version += 1;
        }
        if version == 0 {
            return Ok(None);
        }
        let location = self.version_file(name, version);
        let json = self.storage.read(&location).await?;
        let json = json.ok_or_else(|| Error::unavailable(format!("`{location}` has vanished")))?;
        Ok(Some(Loaded {
            metadata: serde_json::from_slice(&json).or_fail(&format!("read `{location}`"))?,
            storage: self.storage.clone(),
            time: Instant::now(),
            location: Some(location),
        }))
    }

    pub(super) async fn create(&self, name: &TableName, table: &NewTable) -> Result<()> {
        let metadata = table.metadata(self.folder(name))?;
        self.publish(name, 1, &metadata).await.map(drop)
    }

    pub(super) async fn commit(
        &self,
        name: &TableName,
        base: &Loaded,
        metadata: &TableMetadata,
    ) -> Result<Outcome> {
        let file = base.location.as_deref().unwrap_or_default();
        let version = file.rsplit('/').next().and_then(version_of);
        // Java may delete old versions, and the next name would then be free again.
        match (version, self.storage.exists(file).await?) {
            (Some(version), true) => self.publish(name, version + 1, metadata).await,
            _ => Ok(Outcome::Conflict),
        }
    }

    async fn publish(
        &self,
        name: &TableName,
        version: u64,
        metadata: &TableMetadata,
    ) -> Result<Outcome> {
        let json = serde_json::to_vec(metadata).or_fail("write the metadata")?;
        let file = self.version_file(name, version);
        if !self.storage.create(&file, json.into()).await? {
            return Ok(Outcome::Conflict);
        }
        let hint = self.metadata_file(name, HINT);
        if let Err(error) = self.storage.write(&hint, version.to_string().into()).await {
            tracing::warn!("{error}");
        }
        Ok(Outcome::Committed)
    }

    /// A version that exists, or 0 if none does.
    async fn known_version(&self, name: &TableName) -> Result<u64> {
        let hint = self.storage.read(&self.metadata_file(name, HINT)).await?;
        let hint = hint.and_then(|it| std::str::from_utf8(&it).ok()?.trim().parse().ok());
        if let Some(version) = hint
            && self.has_version(name, version).await?
        {
            return Ok(version);
        }
        let files = self.storage.list(&self.metadata_file(name, "")).await?;
        let last = files.iter().filter_map(|it| version_of(it)).max();
        // The last one is left to `has_version`, which notices compression.
        Ok(last.unwrap_or(0).saturating_sub(1))
    }

    async fn has_version(&self, name: &TableName, version: u64) -> Result<bool> {
        let plain = self.version_file(name, version);
        if self.storage.exists(&plain).await? {
            return Ok(true);
        }
        // To overlook it would be to write a second version of this number.
        let compressed = self.metadata_file(name, &format!("v{version}.gz.metadata.json"));
        match self.storage.exists(&compressed).await? {
            true => Err(Error::config("its metadata is compressed")
                .with_help("set its property `write.metadata.compression-codec` to `none`")),
            false => Ok(false),
        }
    }

    fn folder(&self, name: &TableName) -> String {
        format!("{}/{}", self.warehouse, name.as_str().replace('.', "/"))
    }

    fn metadata_file(&self, name: &TableName, file: &str) -> String {
        format!("{}/metadata/{file}", self.folder(name))
    }

    fn version_file(&self, name: &TableName, version: u64) -> String {
        self.metadata_file(name, &format!("v{version}.metadata.json"))
    }
}

fn version_of(file: &str) -> Option<u64> {
    let stem = file.strip_prefix('v')?.strip_suffix(".metadata.json")?;
    stem.trim_end_matches(".gz").parse().ok()
}
