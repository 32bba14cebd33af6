//! The Connect schema of a type without parts, for each format.

use super::Dialect;
use super::describe::{Digits, Integer, Scalar, Time};
use super::time::DURATION_FIELDS;
use crate::schema::AVRO_LOGICAL_TYPE;
use crate::schema_parameters::{DECIMAL_PRECISION, PROTOBUF_TYPE};
use crate::typed::Form;
use crate::{LogicalType, SchemaBuilder, TimeUnit, idiomatic, variant};

pub(super) fn scalar(own: Scalar, dialect: Dialect) -> SchemaBuilder {
    match (own, dialect) {
        (Scalar::Boolean, _) => SchemaBuilder::boolean(),
        (Scalar::Integer(own), _) => integer(own, dialect),
        (Scalar::Float32, _) => SchemaBuilder::float32(),
        (Scalar::Float64, _) => SchemaBuilder::float64(),
        (Scalar::Bytes, _) => SchemaBuilder::bytes(),
        (Scalar::Uuid, Dialect::Connect | Dialect::Avro) => SchemaBuilder::uuid(),
        (Scalar::Uuid, Dialect::JsonSchema) => formatted("uuid"),
        (Scalar::Json, Dialect::Connect) => SchemaBuilder::logical(LogicalType::Json),
        // JSON's null is one of its values.
        (Scalar::Json, Dialect::JsonSchema) => variant::schema().optional(),
        (Scalar::String | Scalar::Uuid | Scalar::Json, _) => SchemaBuilder::string(),
        (Scalar::Decimal(digits), _) => decimal(digits, dialect),
        (Scalar::Time(time), Dialect::JsonSchema) => time_in_json(time),
        (Scalar::Time(time), _) if time.has_zone => SchemaBuilder::string(),
        (Scalar::Time(time), Dialect::Protobuf) => time_in_protobuf(time.form),
        (Scalar::Time(time), _) => counted_time(time, dialect),
    }
}

fn integer(own: Integer, dialect: Dialect) -> SchemaBuilder {
    use Integer::{I8, I16, I32, I64, U8, U16, U32, U64};
    match (own, dialect) {
        (U64, Dialect::Connect | Dialect::Protobuf) => {
            SchemaBuilder::int64().parameter(PROTOBUF_TYPE, "uint64")
        }
        (U8 | U16 | U32, Dialect::Protobuf) => {
            SchemaBuilder::int64().parameter(PROTOBUF_TYPE, "uint32")
        }
        (I8, Dialect::Connect) => SchemaBuilder::int8(),
        (I16 | U8, Dialect::Connect) => SchemaBuilder::int16(),
        (I8 | I16 | I32 | U8 | U16, _) => SchemaBuilder::int32(),
        (I64 | U32 | U64, _) => SchemaBuilder::int64(),
    }
}

fn decimal(digits: Digits, dialect: Dialect) -> SchemaBuilder {
    match (digits.scale, dialect) {
        // Most readers of JSON would round a number to a double.
        (_, Dialect::JsonSchema) => formatted("decimal"),
        (Some(scale), _) => SchemaBuilder::decimal(scale.into())
            .parameter(DECIMAL_PRECISION, digits.precision.to_string()),
        (None, Dialect::Connect) => SchemaBuilder::logical(LogicalType::VariableScaleDecimal),
        (None, _) => SchemaBuilder::string(),
    }
}

fn time_in_json(time: Time) -> SchemaBuilder {
    // JSON Schema's other formats need an offset, or allow no fraction of a second.
    match time.form {
        Form::Instant => formatted("date-time"),
        Form::Date => formatted("date"),
        _ => SchemaBuilder::string(),
    }
}

fn time_in_protobuf(form: Form) -> SchemaBuilder {
    match form {
        Form::Date => SchemaBuilder::date(),
        Form::Time => SchemaBuilder::time(),
        Form::Duration | Form::Span => duration("google.protobuf.Duration"),
        Form::Civil | Form::Instant | Form::Zoned => SchemaBuilder::timestamp(),
    }
}

/// A time as a number of its unit, for Connect and Avro.
fn counted_time(time: Time, dialect: Dialect) -> SchemaBuilder {
    use LogicalType::{MicroTime, MicroTimestamp, MilliTimestamp, NanoTimestamp};
    use TimeUnit::{Microseconds, Milliseconds, Nanoseconds};
    // Without this parameter, Avro has no `logicalType` for Debezium's types.
    let in_avro =
        |logical, name| SchemaBuilder::logical(logical).parameter(AVRO_LOGICAL_TYPE, name);
    let is_avro = dialect == Dialect::Avro;
    match (time.form, time.unit) {
        (Form::Date, _) => SchemaBuilder::date(),
        (Form::Time, Milliseconds) => SchemaBuilder::time(),
        (Form::Time, Microseconds) => in_avro(MicroTime, "time-micros"),
        // Avro has no type for these two, and a bare `long` would not tell its unit.
        (Form::Time, Nanoseconds) if is_avro => SchemaBuilder::string(),
        (Form::Duration | Form::Span, _) if is_avro => duration("kconv.Duration"),
        (Form::Time, Nanoseconds) => SchemaBuilder::logical(LogicalType::NanoTime),
        (Form::Duration | Form::Span, _) => SchemaBuilder::logical(LogicalType::NanoDuration),
        (Form::Civil, Milliseconds) => in_avro(MilliTimestamp, "local-timestamp-millis"),
        (Form::Civil, Microseconds) => in_avro(MicroTimestamp, "local-timestamp-micros"),
        (Form::Civil, Nanoseconds) => in_avro(NanoTimestamp, "local-timestamp-nanos"),
        (_, Milliseconds) => SchemaBuilder::timestamp(),
        (_, Microseconds) => SchemaBuilder::logical(LogicalType::MicroInstant),
        (_, Nanoseconds) => SchemaBuilder::logical(LogicalType::NanoInstant),
    }
}

fn duration(name: &str) -> SchemaBuilder {
    let [seconds, nanos] = DURATION_FIELDS;
    (SchemaBuilder::structure().name(name))
        .field(seconds, SchemaBuilder::int64())
        .field(nanos, SchemaBuilder::int32())
}

fn formatted(format: &str) -> SchemaBuilder {
    SchemaBuilder::string().parameter(idiomatic::FORMAT, format)
}
