//! Avro's container files, whose schema is in the file and not in a registry.

mod read;
mod write;

pub(super) use self::read::AvroFileReader;
pub use self::read::with_avro_files;
pub use self::write::AvroFileWriter;
