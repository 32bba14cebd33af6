//! Records as the rows of batches, and back.

mod batcher;
mod cells;
mod columns;
mod reader;
mod shape;
mod table;

pub use self::batcher::Batcher;
pub use self::columns::Columns;
pub use self::reader::BatchReader;
#[cfg(feature = "parquet")]
pub(crate) use self::{shape::Shape, table::Table};
