//! The struct that a JSON Schema's `oneOf` becomes, which the other formats must recognise.

/// The name of the struct's schema.
pub const NAME: &str = "io.confluent.connect.json.OneOf";

/// What the name of each of its fields starts with. The member's position follows.
pub const FIELD_PREFIX: &str = "io.confluent.connect.json.OneOf.field.";
