//! Derives a Kafka Connect schema from a Rust type.
