//! Kafka Connect's JsonConverter.

/// This crate's plugins, under their Java class names.
pub fn plugins() -> Vec<converter_core::Plugin> {
    Vec::new()
}
