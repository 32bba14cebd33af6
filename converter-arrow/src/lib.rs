//! Kafka Connect data to Arrow batches and Parquet files, and back. It needs no Kafka.
//!
//! | to | use |
//! | --- | --- |
//! | turn records into batches of their own schemas | [`Batcher`] |
//! | fill the columns of an existing table | [`BatchBuilder`] |
//! | turn batches into records | [`BatchReader`] |
//! | translate a schema | [`to_arrow_schema`], [`from_arrow_schema`] |
//! | write and read Parquet files | `ParquetWriter` and `ParquetReader`, with the feature `parquet` |
//!
//! The types are those of Arrow 58, whose crates [`arrow_array`] and [`arrow_schema`] are
//! re-exported.
//!
//! ```
//! use converter_arrow::{BatchReader, Batcher};
//! use converter_core::{Data, Decimal, Record, SchemaBuilder};
//!
//! let schema = SchemaBuilder::structure().name("shop.Order").field("total", SchemaBuilder::decimal(2)).build()?;
//! let order = Data::builder(&schema).set("total", Decimal::new(1250, 2))?.build()?;
//!
//! let mut batcher = Batcher::new();
//! batcher.push(&Record::new("orders").with_value(order.clone()))?;
//! batcher.flush()?;
//! let batch = batcher.drain().next().unwrap();
//!
//! let reader = BatchReader::new(&batch.schema())?;
//! assert_eq!(reader.records(&batch).next().unwrap()?.value, order);
//! # Ok::<(), converter_core::Error>(())
//! ```

mod builder;
#[cfg(feature = "parquet")]
mod parquet;
mod records;
mod schema;
mod uuid;

pub use {arrow_array, arrow_schema};

pub use self::builder::{BatchBuilder, NameCase};
#[cfg(feature = "parquet")]
pub use self::parquet::{
    ParquetReader, ParquetWriter, annotate_parquet_columns, is_catching_panics,
};
pub use self::records::{BatchReader, Batcher, Columns};
pub use self::schema::{from_arrow_schema, to_arrow_schema};
