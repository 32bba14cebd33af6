//! The parameters that belong to neither converter, and the class names that are values.

use super::{
    BinaryMode, DecimalMode, HstoreMode, IntervalMode, SourceType, TimePrecision, UnknownTypes,
};
use crate::Setting;

/// Declares settings whose sentence is also the constant's documentation.
macro_rules! settings {
    ($($constant:ident = $kind:ident($name:literal $(, $words:path)?; $doc:literal) $(.$option:ident $arguments:tt)*;)*) => {
        $(
            #[doc = concat!("`", $name, "`. ", $doc)]
            pub const $constant: Setting =
                Setting::$kind($name, $($words,)? $doc)$(.$option $arguments)*;
        )*

        /// All the parameters but the converters' own, which are in [`ConverterNames`](super::ConverterNames).
        pub const SETTINGS: &[Setting] = &[$($constant),*];
    };
}

settings! {
    DATABASE_NAME = text("database.dbname";
        "The database that `source.db` names; for MySQL, that is each table's own.");
    TOPIC_PREFIX = text("topic.prefix";
        "The first part of every topic's and schema's name, and `source.name`.")
        .also_named(&["database.server.name"]);
    UNKNOWN_TYPES_POLICY = choice("dt.unknown.types.policy", UnknownTypes::WORDS;
        "Whether a column of a type without a mapping is an error, is left out, or is a string.")
        .with_default(UnknownTypes::Fail.as_str());
    ADD_ORIGINAL_TYPE_INFO = boolean("dt.add.original.type.info";
        "Records each column's database type in its schema, so that a receiver can restore it.")
        .with_default("false");
    SOURCE_TYPE = choice("dt.source.type", SourceType::WORDS;
        "The kind of database, which decides the shape of `source` and how column types are read.");
    MYSQL_TIME_ZONE = text("dt.mysql.timezone";
        "The IANA zone at whose offset MySQL's `TIMESTAMP` values are written.")
        .with_default("UTC");
    BATCHING_MAX_SIZE = integer("dt.batching.max.size";
        "Joins JSON Schema values into keyless batches of fewer bytes than this; 0 is off.")
        .between(0, i64::MAX)
        .with_default("0");
    WRITE_INTO_ONE_TOPIC = boolean("dt.write.into.one.topic";
        "Makes `topic.prefix` the whole name of one topic for all tables.")
        .with_default("false");
    SAVE_TX_ORDER = boolean("save_tx_order";
        "Keeps all tables' changes in commit order, in batches too; it needs one topic.")
        .with_default("false");
    TIME_PRECISION_MODE = choice("time.precision.mode", TimePrecision::WORDS;
        "How dates, times and timestamps without a zone are written.")
        .with_default(TimePrecision::Adaptive.as_str());
    DECIMAL_HANDLING_MODE = choice("decimal.handling.mode", DecimalMode::WORDS;
        "Whether exact numbers are written as unscaled bytes, as doubles or as digits.")
        .with_default(DecimalMode::Precise.as_str());
    HSTORE_HANDLING_MODE = choice("hstore.handling.mode", HstoreMode::WORDS;
        "Whether PostgreSQL's `hstore` is written as JSON text or as a map.")
        .with_default(HstoreMode::Json.as_str());
    INTERVAL_HANDLING_MODE = choice("interval.handling.mode", IntervalMode::WORDS;
        "Whether PostgreSQL's `interval` is written in microseconds or as ISO 8601 text; months become microseconds only if `numeric` is written.")
        .with_default(IntervalMode::Numeric.as_str());
    TOMBSTONES_ON_DELETE = boolean("tombstones.on.delete";
        "Follows each delete with a null value, so that compaction can drop the key.")
        .with_default("true");
    BINARY_HANDLING_MODE = choice("binary.handling.mode", BinaryMode::WORDS;
        "Whether binary columns are written as bytes or as one of three kinds of text.")
        .with_default(BinaryMode::Bytes.as_str());
    MONEY_FRACTION_DIGITS = integer("money.fraction.digits";
        "The digits after the point in PostgreSQL's `money`; an amount with more is an error.")
        .between(0, 1000)
        .with_default("2");
    UNAVAILABLE_VALUE_PLACEHOLDER = text("unavailable.value.placeholder";
        "Stands for an unchanged TOASTed value that the log left out; `hex:` starts bytes.")
        .with_default("__debezium_unavailable_value");
}

/// The class of Confluent's JSON Schema converter.
pub const JSON_SCHEMA_CONVERTER: &str = "io.confluent.connect.json.JsonSchemaConverter";
/// The class of Confluent's Avro converter.
pub const AVRO_CONVERTER: &str = "io.confluent.connect.avro.AvroConverter";
/// The class of Confluent's Protobuf converter.
pub const PROTOBUF_CONVERTER: &str = "io.confluent.connect.protobuf.ProtobufConverter";

/// The strategy that names a subject after the record.
pub const RECORD_NAME_STRATEGY: &str = "io.confluent.kafka.serializers.subject.RecordNameStrategy";
/// The strategy that names a subject after the topic and the record.
pub const TOPIC_RECORD_NAME_STRATEGY: &str =
    "io.confluent.kafka.serializers.subject.TopicRecordNameStrategy";

/// The credentials source that takes user and password from `basic.auth.user.info`.
pub const USER_INFO: &str = "USER_INFO";
