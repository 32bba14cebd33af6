//! Records in Parquet files.

mod bounds;
mod extensions;
mod panics;
mod read;
mod write;

pub use self::extensions::annotate_parquet_columns;
pub use self::panics::is_catching_panics;
pub use self::read::ParquetReader;
pub use self::write::ParquetWriter;
