//! The names of topics and headers.

/// On the delete and the tombstone of a row whose key was updated.
pub(crate) const NEW_KEY_HEADER: &str = "__debezium.newkey";
/// On the create of that row.
pub(crate) const OLD_KEY_HEADER: &str = "__debezium.oldkey";

/// The topic that Debezium makes of a name: it has `_` for each UTF-16 unit that Kafka does not
/// allow.
///
/// ```
/// assert_eq!(converter_debezium::topic_name("shop.public.order items"), "shop.public.order_items");
/// ```
pub fn topic_name(name: &str) -> String {
    // `_` needs no place in the list, since it is also what any other unit becomes.
    let is_allowed = |c: &char| c.is_ascii_alphanumeric() || matches!(c, '.' | '-');
    name.encode_utf16()
        .map(|unit| {
            char::from_u32(unit.into())
                .filter(is_allowed)
                .unwrap_or('_')
        })
        .collect()
}
