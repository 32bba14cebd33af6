//! The transforms of `io.debezium.transforms`, and that of the PostgreSQL connector.

mod changed_record_state;
mod envelope;
mod expand;
mod header_to_value;
mod logical_message;
mod new_record_state;
mod outbox;
mod partition_routing;
mod table_router;
mod timezone;

use converter_core::Plugin;

pub(crate) fn plugins() -> Vec<Plugin> {
    [
        new_record_state::plugins(),
        table_router::plugins(),
        outbox::plugins(),
        changed_record_state::plugins(),
        header_to_value::plugins(),
        partition_routing::plugins(),
        timezone::plugins(),
        logical_message::plugins(),
    ]
    .concat()
}
