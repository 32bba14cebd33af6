//! The manifests, the manifest list and the summary of a new snapshot.

use std::collections::HashMap;
use std::fmt::Write;
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use iceberg::io::FileIO;
use iceberg::spec::{
    DataFile, FormatVersion, ManifestFile, ManifestList, ManifestListWriter, ManifestWriterBuilder,
    Operation, PartitionSpec, Snapshot, Summary,
};
use kconv::{Error, Result};
use uuid::Uuid;

use crate::catalog::Loaded;
use crate::errors::OrFail;
use crate::files::FileKind;

/// About what a file's description takes for each column, with its bounds.
const BYTES_PER_COLUMN: usize = 400;
const WRITING: &str = "write a manifest";

/// The files that are stored, and in no snapshot yet.
#[derive(Default)]
pub(crate) struct NewFiles {
    /// Each kind gets a manifest, with the schema that its files have.
    kinds: Vec<(Arc<FileKind>, Vec<DataFile>)>,
    size: usize,
}

/// A file that `iceberg` writes into memory, and that is then stored.
struct MetadataFile {
    memory: FileIO,
    location: String,
}

impl NewFiles {
    pub(crate) fn push(&mut self, kind: Arc<FileKind>, file: DataFile) {
        self.size += file.column_sizes().len() * BYTES_PER_COLUMN;
        match (self.kinds.iter_mut()).find(|(it, _)| Arc::ptr_eq(it, &kind)) {
            Some((_, files)) => files.push(file),
            None => self.kinds.push((kind, vec![file])),
        }
    }

    /// About the bytes of memory in use.
    pub(crate) fn size(&self) -> usize {
        self.size
    }

    pub(super) async fn write_manifests(
        &self,
        table: &Loaded,
        snapshot_id: i64,
    ) -> Result<Vec<ManifestFile>> {
        let mut manifests = Vec::new();
        for (kind, files) in &self.kinds {
            let file = MetadataFile::new(table, "m")?;
            let builder = ManifestWriterBuilder::new(
                file.memory.new_output(&file.location).or_fail(WRITING)?,
                Some(snapshot_id),
                Arc::clone(&kind.table_schema),
                with_avro_names(&kind.spec)?,
            );
            let mut writer = match (table.metadata.format_version(), &kind.equality_ids) {
                (FormatVersion::V1, _) => builder.build_v1(),
                (FormatVersion::V2, None) => builder.build_v2_data(),
                (FormatVersion::V2, Some(_)) => builder.build_v2_deletes(),
                (FormatVersion::V3, None) => builder.build_v3_data(),
                (FormatVersion::V3, Some(_)) => builder.build_v3_deletes(),
            };
            for file in files {
                // Without a sequence number, a file inherits its snapshot's.
                writer.add_file(file.clone(), -1).or_fail(WRITING)?;
            }
            manifests.push(writer.write_manifest_file().await.or_fail(WRITING)?);
            file.store(table).await?;
        }
        Ok(manifests)
    }

    /// Stores the manifest list of a snapshot that adds these manifests to a branch.
    pub(super) async fn snapshot(
        &self,
        table: &Loaded,
        branch: &str,
        id: i64,
        manifests: &[ManifestFile],
    ) -> Result<Snapshot> {
        let metadata = &table.metadata;
        // As in Java, a new branch starts from `main`.
        let parent = (metadata.snapshot_for_ref(branch)).or(metadata.current_snapshot());
        let parent = parent.map(|it| &**it);
        let parent_id = parent.map(Snapshot::snapshot_id);
        let (sequence, first_row) = (metadata.next_sequence_number(), metadata.next_row_id());

        let list = MetadataFile::new(table, &format!("snap-{id}"))?;
        let output = list.memory.new_output(&list.location).or_fail(WRITING)?;
        let output = output.writer().await.or_fail(WRITING)?;
        let mut writer = match metadata.format_version() {
            FormatVersion::V1 => ManifestListWriter::v1(output, id, parent_id),
            FormatVersion::V2 => ManifestListWriter::v2(output, id, parent_id, sequence),
            FormatVersion::V3 => {
                ManifestListWriter::v3(output, id, parent_id, sequence, Some(first_row))
            }
        };
        let earlier = manifests_of(table, parent).await?;
        let all = manifests.iter().cloned().chain(earlier);
        writer.add_manifests(all).or_fail(WRITING)?;
        let next_row = writer.next_row_id();
        writer.close().await.or_fail(WRITING)?;
        list.store(table).await?;

        let now = SystemTime::now().duration_since(UNIX_EPOCH);
        let now = now.map_or(0, |it| it.as_millis() as i64);
        let snapshot = Snapshot::builder()
            .with_snapshot_id(id)
            .with_parent_snapshot_id(parent_id)
            .with_sequence_number(sequence)
            // Another writer's clock may be ahead.
            .with_timestamp_ms(now.max(metadata.last_updated_ms()))
            .with_manifest_list(list.location)
            .with_summary(self.summary(parent))
            .with_schema_id(metadata.current_schema_id());
        Ok(match next_row {
            Some(next_row) => snapshot
                .with_row_range(first_row, next_row - first_row)
                .build(),
            None => snapshot.build(),
        })
    }

    fn summary(&self, parent: Option<&Snapshot>) -> Summary {
        let files = |are_deletes: bool| {
            let kinds = self.kinds.iter();
            let kinds = kinds.filter(move |(it, _)| it.equality_ids.is_some() == are_deletes);
            Vec::from_iter(kinds.flat_map(|(_, files)| files))
        };
        let (data, deletes) = (files(false), files(true));
        let records = |files: &[&DataFile]| files.iter().map(|it| it.record_count()).sum::<u64>();
        let bytes = data
            .iter()
            .chain(&deletes)
            .map(|it| it.file_size_in_bytes());
        let counts = [
            ("data-files", data.len() as u64),
            ("delete-files", deletes.len() as u64),
            ("records", records(&data)),
            ("equality-deletes", records(&deletes)),
            ("position-deletes", 0),
            ("files-size", bytes.sum()),
        ];
        let mut properties = HashMap::from([("engine-name".to_owned(), "kconv".to_owned())]);
        for (name, added) in counts {
            if added > 0 {
                properties.insert(format!("added-{name}"), added.to_string());
            }
            // A total that the parent lacks stays unknown.
            let name = format!("total-{name}");
            let before = parent.map_or(Some(0), |it| {
                (it.summary()
                    .additional_properties
                    .get(&name)?
                    .parse::<u64>())
                .ok()
            });
            properties.extend(before.map(|it| (name, it.saturating_add(added).to_string())));
        }
        Summary {
            operation: match (data.is_empty(), deletes.is_empty()) {
                (_, true) => Operation::Append,
                (true, false) => Operation::Delete,
                (false, false) => Operation::Overwrite,
            },
            additional_properties: properties,
        }
    }
}

impl MetadataFile {
    fn new(table: &Loaded, prefix: &str) -> Result<Self> {
        let folder = table.metadata.metadata_location().or_fail(WRITING)?;
        Ok(Self {
            memory: FileIO::new_with_memory(),
            location: format!("{folder}/{prefix}-{}.avro", Uuid::new_v4()),
        })
    }

    async fn store(&self, table: &Loaded) -> Result<()> {
        let written = self.memory.new_input(&self.location).or_fail(WRITING)?;
        let bytes = written.read().await.or_fail(WRITING)?;
        table.storage.write(&self.location, bytes).await
    }
}

async fn manifests_of(table: &Loaded, snapshot: Option<&Snapshot>) -> Result<Vec<ManifestFile>> {
    let Some(location) = snapshot.map(Snapshot::manifest_list) else {
        return Ok(Vec::new());
    };
    // The snapshot may have expired since the table was loaded.
    let missing = || Error::unavailable(format!("`{location}` is missing"));
    let bytes = table.storage.read(location).await?.ok_or_else(missing)?;
    let list = ManifestList::parse_with_version(&bytes, table.metadata.format_version());
    let list = list.or_fail(&format!("read `{location}`"))?;
    Ok(Vec::from_iter(list.consume_entries()))
}

/// The names of partition fields become names in a manifest's Avro schema, where
/// `_cdc.ts_day` is not allowed. They are escaped as in Java; readers go by ids.
fn with_avro_names(spec: &PartitionSpec) -> Result<PartitionSpec> {
    let mut fields = spec.fields().to_vec();
    for field in &mut fields {
        let name = std::mem::take(&mut field.name);
        if name.starts_with(|it: char| it.is_ascii_digit()) {
            field.name.push('_');
        }
        for letter in name.chars() {
            match letter.is_ascii_alphanumeric() || letter == '_' {
                true => field.name.push(letter),
                false => _ = write!(field.name, "_x{:X}", u32::from(letter)),
            }
        }
    }
    let json = serde_json::json!({"spec-id": spec.spec_id(), "fields": fields});
    serde_json::from_value(json).or_fail(WRITING)
}
