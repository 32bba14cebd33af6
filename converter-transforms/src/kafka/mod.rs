//! The transforms and predicates of `org.apache.kafka.connect.transforms`.

mod cast;
mod drop_headers;
mod extract_field;
mod filter;
mod flatten;
mod header_from;
mod hoist_field;
mod insert_field;
mod insert_header;
mod mask_field;
mod predicates;
mod regex_router;
mod replace_field;
mod set_schema_metadata;
mod timestamp_converter;
mod timestamp_router;
mod value_to_key;

use converter_core::Plugin;

pub(crate) fn plugins() -> Vec<Plugin> {
    [
        cast::plugins(),
        drop_headers::plugins(),
        extract_field::plugins(),
        filter::plugins(),
        flatten::plugins(),
        header_from::plugins(),
        hoist_field::plugins(),
        insert_field::plugins(),
        insert_header::plugins(),
        mask_field::plugins(),
        regex_router::plugins(),
        replace_field::plugins(),
        set_schema_metadata::plugins(),
        timestamp_converter::plugins(),
        timestamp_router::plugins(),
        value_to_key::plugins(),
        predicates::plugins(),
    ]
    .concat()
}
