//! Converts Kafka messages between JSON, Avro, Protobuf and JSON Schema.
