//! Marking a Parquet file's UUID columns as such.
//!
//! `iceberg` writes them as 16 plain bytes, which Java's reader then gives as
//! bytes. Only the footer differs, so that is written again.

use std::sync::Arc;

use bytes::Bytes;
use converter_arrow::annotate_parquet_columns;
use iceberg::spec::{PrimitiveType, Schema};
use parquet::basic::LogicalType;
use parquet::errors::Result;
use parquet::file::metadata::{
    FileMetaData, ParquetMetaData, ParquetMetaDataReader, ParquetMetaDataWriter,
};

/// The file with its UUID columns marked. One without any stays as it is.
pub(super) fn with_marked_uuids(file: Bytes, schema: &Schema) -> Result<Bytes> {
    if !(schema.field_id_to_name_map().keys()).any(|&id| is_uuid(schema, id)) {
        return Ok(file);
    }
    let mut reader = ParquetMetaDataReader::new();
    reader.try_parse(&file)?;
    let footer_start = file.len() - reader.metadata_size().unwrap_or(0);
    let metadata = reader.finish()?;
    let old = metadata.file_metadata();
    let columns = annotate_parquet_columns(old.schema_descr(), |column| {
        let info = column.get_basic_info();
        (info.has_id() && is_uuid(schema, info.id())).then_some(LogicalType::Uuid)
    })?;
    // Arrow's copy of the schema is left out, as it would say the old type.
    let new = FileMetaData::new(
        old.version(),
        old.num_rows(),
        old.created_by().map(str::to_owned),
        None,
        Arc::new(columns),
        old.column_orders().cloned(),
    );
    let metadata = ParquetMetaData::new(new, metadata.row_groups().to_vec());
    let mut file = file[..footer_start].to_vec();
    ParquetMetaDataWriter::new(&mut file, &metadata).finish()?;
    Ok(file.into())
}

fn is_uuid(schema: &Schema, id: i32) -> bool {
    let column = schema.field_by_id(id);
    column.is_some_and(|it| it.field_type.as_primitive_type() == Some(&PrimitiveType::Uuid))
}
