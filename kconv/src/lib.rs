//! Kafka Connect's converters, with Java's settings, bytes and schemas.
