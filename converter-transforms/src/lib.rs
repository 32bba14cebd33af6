//! Kafka's and Debezium's transforms and predicates.

/// This crate's plugins, under their Java class names.
pub fn plugins() -> Vec<converter_core::Plugin> {
    Vec::new()
}
