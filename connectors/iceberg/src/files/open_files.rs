//! The Parquet files that are being filled, one for each partition.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::RecordBatch;
use bytes::Bytes;
use iceberg::io::FileIO;
use iceberg::spec::{DataContentType, DataFile, Struct};
use iceberg::writer::CurrentFileStatus;
use iceberg::writer::file_writer::{
    FileWriter, FileWriterBuilder, ParquetWriter, ParquetWriterBuilder,
};
use kconv::{Error, Result};
use uuid::Uuid;

use super::FileKind;
use super::uuids::with_marked_uuids;
use crate::errors::OrFail;

/// What an encoder takes for a column's dictionary and compressor, beside its output.
const ENCODER_BYTES_PER_COLUMN: usize = 128 << 10;
const ENCODING: &str = "encode a Parquet file";

#[derive(Default)]
pub(super) struct OpenFiles {
    /// By the address of their kind, which each keeps alive, and their partition.
    files: HashMap<(usize, Struct), OpenFile>,
}

/// A whole file that has yet to be stored.
pub(crate) struct ClosedFile {
    pub(crate) kind: Arc<FileKind>,
    pub(crate) description: DataFile,
    pub(crate) bytes: Bytes,
}

/// Its rows wait as Arrow's batches until they take more memory than an encoder
/// would. So a thousand partitions with a few rows each need no thousand encoders.
struct OpenFile {
    kind: Arc<FileKind>,
    waiting: Vec<RecordBatch>,
    waiting_bytes: usize,
    encoder: Option<Box<Encoder>>,
}

struct Encoder {
    writer: ParquetWriter,
    /// Takes the output.
    memory: FileIO,
}

impl OpenFiles {
    pub(super) async fn write(&mut self, kind: &Arc<FileKind>, batch: &RecordBatch) -> Result<()> {
        if batch.num_rows() == 0 {
            return Ok(());
        }
        for (partition, rows) in kind.partitioner.split(batch)? {
            let file = self.files.entry((Arc::as_ptr(kind).addr(), partition));
            file.or_insert_with(|| OpenFile::new(kind))
                .write(rows)
                .await?;
        }
        Ok(())
    }

    pub(super) fn size(&self) -> usize {
        self.files.values().map(OpenFile::size).sum()
    }

    pub(super) fn largest_size(&self) -> usize {
        self.files.values().map(OpenFile::size).max().unwrap_or(0)
    }

    pub(super) fn has_full(&self) -> bool {
        self.files.values().any(OpenFile::is_full)
    }

    pub(super) async fn close_largest(&mut self) -> Result<Option<ClosedFile>> {
        let largest = (self.files.iter()).max_by_key(|(_, it)| (it.is_full(), it.size()));
        let largest = largest.map(|(key, _)| key.clone());
        match largest.and_then(|key| self.files.remove_entry(&key)) {
            Some(((_, partition), file)) => file.close(partition).await.map(Some),
            None => Ok(None),
        }
    }
}

impl OpenFile {
    fn new(kind: &Arc<FileKind>) -> Self {
        Self {
            kind: Arc::clone(kind),
            waiting: Vec::new(),
            waiting_bytes: 0,
            encoder: None,
        }
    }

    async fn write(&mut self, rows: RecordBatch) -> Result<()> {
        self.waiting_bytes += rows.get_array_memory_size();
        self.waiting.push(rows);
        let worth_encoding = self.encoder_size().min(self.kind.options.full_size);
        if self.encoder.is_some() || self.waiting_bytes >= worth_encoding {
            self.encoder = Some(self.encode().await?);
        }
        Ok(())
    }

    fn size(&self) -> usize {
        match &self.encoder {
            Some(encoder) => self.encoder_size() + encoder.writer.current_written_size(),
            None => self.waiting_bytes,
        }
    }

    fn is_full(&self) -> bool {
        let full_size = self.kind.options.full_size;
        (self.encoder.as_ref()).is_some_and(|it| it.writer.current_written_size() >= full_size)
    }

    fn encoder_size(&self) -> usize {
        self.kind.schema.field_id_to_name_map().len() * ENCODER_BYTES_PER_COLUMN
    }

    /// Takes the encoder out, or makes one, and gives it the waiting rows.
    async fn encode(&mut self) -> Result<Box<Encoder>> {
        let mut encoder = match self.encoder.take() {
            Some(encoder) => encoder,
            None => Box::new(Encoder::new(&self.kind).await.or_fail(ENCODING)?),
        };
        self.waiting_bytes = 0;
        for rows in std::mem::take(&mut self.waiting) {
            encoder.writer.write(&rows).await.or_fail(ENCODING)?;
        }
        Ok(encoder)
    }

    async fn close(mut self, partition: Struct) -> Result<ClosedFile> {
        let Encoder { writer, memory } = *self.encode().await?;
        let output = memory.new_input(writer.current_file_path());
        let described = writer.close().await.or_fail(ENCODING)?.pop();
        let mut described = described.ok_or_else(|| Error::io("a file has no rows"))?;
        let kind = self.kind;
        let bytes = output.or_fail(ENCODING)?.read().await.or_fail(ENCODING)?;
        let bytes = with_marked_uuids(bytes, &kind.schema).or_fail(ENCODING)?;
        described.file_size_in_bytes(bytes.len() as u64);
        described.partition(partition);
        described.partition_spec_id(kind.spec.spec_id());
        if let Some(ids) = &kind.equality_ids {
            described.content(DataContentType::EqualityDeletes);
            described.equality_ids(Some(ids.clone()));
        }
        Ok(ClosedFile {
            kind,
            description: described.build().or_fail(ENCODING)?,
            bytes,
        })
    }
}

impl Encoder {
    async fn new(kind: &FileKind) -> iceberg::Result<Self> {
        let suffix = kind.equality_ids.as_ref().map_or("", |_| "-deletes");
        // No value of a record goes into the name. Readers find partitions in the manifests.
        let location = format!("{}/{}{suffix}.parquet", kind.options.folder, Uuid::new_v4());
        let memory = FileIO::new_with_memory();
        let builder =
            ParquetWriterBuilder::new(kind.options.parquet.clone(), Arc::clone(&kind.schema));
        let writer = builder.build(memory.new_output(location)?).await?;
        Ok(Self { writer, memory })
    }
}
