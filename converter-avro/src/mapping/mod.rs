//! From Connect's schemas to Avro's and back.

mod avro_form;
mod connect_form;
mod conversion;
mod from_connect;
mod json_default;
mod logical;
mod names;
mod packed;
mod parameters;
mod properties;
mod scrub;
mod to_connect;
pub(crate) mod vendor;

pub(crate) use avro_form::{declared_symbols, enum_name, fields_id, is_union, parts};
pub(crate) use connect_form::{Scalar, entry_positions, is_struct_union};
pub(crate) use conversion::{Conversion, check_unrounded};
use converter_core::{Error, Limits, Result};
pub(crate) use from_connect::from_connect;
pub(crate) use packed::Packed;
pub(crate) use to_connect::to_connect;

use crate::schema::AvroSchema;

/// The names and keys by which each side's schemas carry what only the other side has.
mod marks {
    pub(super) const UNNAMED_RECORD: &str = "io.confluent.connect.avro.ConnectDefault";
    pub(super) const MAP_ENTRY: &str = "io.confluent.connect.avro.MapEntry";
    pub(super) const UNION: &str = "io.confluent.connect.avro.Union";
    pub(super) const ANYTHING: &str = "io.confluent.connect.avro.Anything";

    // Parameters of Connect schemas.
    pub(super) const ENUM: &str = "io.confluent.connect.avro.Enum";
    pub(super) const GENERALIZED_ENUM: &str = "org.apache.kafka.connect.data.Enum";
    pub(super) const GENERALIZED_UNION: &str = "org.apache.kafka.connect.data.Union";
    pub(super) const RECORD_DOC: &str = "io.confluent.connect.avro.record.doc";
    pub(super) const FIELD_DOC_PREFIX: &str = "io.confluent.connect.avro.field.doc.";
    pub(super) const ENUM_DOC_PREFIX: &str = "io.confluent.connect.avro.enum.doc.";
    pub(super) const ENUM_DEFAULT_PREFIX: &str = "io.confluent.connect.avro.enum.default.";
    /// Says that the default is the field's, and not its type's.
    pub(super) const FIELD_DEFAULT: &str = "io.confluent.connect.avro.field.default";
    pub(super) const OLDER_RECORD_DOC: &str = "connect.record.doc";
    pub(super) const OLDER_ENUM_DOC: &str = "connect.enum.doc";
    pub(super) const FIXED_SIZE: &str = "connect.fixed.size";
    /// A key with this prefix is both a Connect parameter and an Avro property.
    pub(super) const AVRO_PREFIX: &str = "avro";

    // Parameters that Java lacks. Each is written back as what it stands for.
    pub(super) const OWN_PREFIX: &str = "kconv.avro.";
    pub(super) const LOGICAL_TYPE: &str = "kconv.avro.logicalType";
    /// The properties beside a `logicalType`, as a JSON object.
    pub(super) const LOGICAL_PROPERTIES: &str = "kconv.avro.properties";
    /// The name of a `fixed` that is read as a string.
    pub(super) const FIXED_NAME: &str = "kconv.avro.fixed";
    /// Marks the optional string that stands for `null` outside a union.
    pub(super) const NULL: &str = "kconv.avro.null";

    // Properties of Avro types.
    pub(super) const CONNECT_PREFIX: &str = "connect.";
    pub(super) const NAME: &str = "connect.name";
    pub(super) const DOC: &str = "connect.doc";
    pub(super) const VERSION: &str = "connect.version";
    pub(super) const PARAMETERS: &str = "connect.parameters";
    pub(super) const DEFAULT: &str = "connect.default";
    pub(super) const TYPE: &str = "connect.type";
    pub(super) const INTERNAL_TYPE: &str = "connect.internal.type";
}

/// The precision of a Decimal that states none.
const DEFAULT_PRECISION: i32 = 64;

/// The Avro schema that Java writes schemaless data under.
const ANYTHING_TEXT: &str = concat!(
    r#"{"type":"record","name":"Anything","namespace":"io.confluent.connect.avro","fields":["#,
    r#"{"name":"boolean","type":["null","boolean"],"default":null},"#,
    r#"{"name":"bytes","type":["null","bytes"],"default":null},"#,
    r#"{"name":"double","type":["null","double"],"default":null},"#,
    r#"{"name":"float","type":["null","float"],"default":null},"#,
    r#"{"name":"int","type":["null","int"],"default":null},"#,
    r#"{"name":"long","type":["null","long"],"default":null},"#,
    r#"{"name":"string","type":["null","string"],"default":null},"#,
    r#"{"name":"array","type":["null",{"type":"array","items":"Anything"}],"default":null},"#,
    r#"{"name":"map","type":["null",{"type":"array","items":{"type":"record","name":"MapEntry","#,
    r#""fields":[{"name":"key","type":"Anything"},{"name":"value","type":"Anything"}]}}],"#,
    r#""default":null}]}"#,
);

/// The fields of `Anything`, in order.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum AnythingField {
    Boolean,
    Bytes,
    Double,
    Float,
    Int,
    Long,
    String,
    Array,
    Map,
}

impl AnythingField {
    pub(crate) const ALL: [Self; 9] = {
        use AnythingField::{Array, Boolean, Bytes, Double, Float, Int, Long, Map, String};
        [Boolean, Bytes, Double, Float, Int, Long, String, Array, Map]
    };
}

fn anything() -> Result<AvroSchema> {
    AvroSchema::parse(ANYTHING_TEXT, &Limits::default())
}

/// Whether this is `Anything`, the Avro schema for schemaless data.
pub(crate) fn is_anything(schema: &AvroSchema) -> bool {
    // Printing recurses, so a schema with references could nest too deep for it.
    const MAX_NODES: usize = 64;
    schema
        .top()
        .name()
        .is_some_and(|name| name.full() == marks::ANYTHING)
        && schema.nodes.count() <= MAX_NODES
        && schema.to_string() == ANYTHING_TEXT
}

/// Checks the milliseconds of Connect's Time, which may be those of a whole day.
#[inline]
pub(crate) fn time_of_day(milliseconds: i32) -> Result<i32> {
    const DAY: i32 = 86_400_000;
    #[cold]
    fn outside_a_day(found: i32) -> Error {
        Error::data(format!(
            "expected a Time of 0 to {DAY} milliseconds, found another number"
        ))
        .with_content(found.to_string())
    }
    if (0..=DAY).contains(&milliseconds) {
        Ok(milliseconds)
    } else {
        Err(outside_a_day(milliseconds))
    }
}
