//! The settings of Transferia's Debezium serializer.

/// The schema parameter, and the JSON member, that holds a column's type in its database.
pub const ORIGINAL_TYPE_INFO: &str = "__dt_original_type_info";

/// Whether enriching with the defaults may have put this under a converter that has no use for it.
pub(crate) fn is_converter_default(name: &str, value: &str) -> bool {
    const TOPIC_NAME_STRATEGY: &str = "io.confluent.kafka.serializers.subject.TopicNameStrategy";
    value.is_empty()
        || matches!(
            (name, value),
            ("schemas.enable", "true")
                | ("dt.json.generate.closed.content.schema", "false")
                | (
                    "key.subject.name.strategy" | "value.subject.name.strategy",
                    TOPIC_NAME_STRATEGY
                )
        )
}
