//! The names of the schema parameters that several formats read.

/// The most digits that a Decimal has.
pub const DECIMAL_PRECISION: &str = "connect.decimal.precision";

/// A field's number in Protobuf.
pub const PROTOBUF_TAG: &str = "io.confluent.connect.protobuf.Tag";

/// An integer's type in Protobuf, such as `uint64`.
pub const PROTOBUF_TYPE: &str = "io.confluent.connect.protobuf.Type";
