//! Derives a Kafka Connect schema from a Rust type.
//!
//! Use it as `kconv::ConnectSchema`, under the feature `derive` of `kconv`.
//!
//! ```
//! use converter_core::ConnectSchema as _;
//! use converter_derive::ConnectSchema;
//!
//! /// An order that has been paid.
//! #[derive(ConnectSchema)]
//! #[connect(name = "shop.Order", crate = converter_core)]
//! struct Order {
//!     id: i64,
//!     note: Option<String>,
//! }
//!
//! assert_eq!(Order::schema()?.name(), Some("shop.Order"));
//! # Ok::<(), converter_core::Error>(())
//! ```

mod attributes;
mod case;
mod expand;
mod fields;
mod mistake;
#[cfg(test)]
mod tests;
mod variants;

/// Implements `ConnectSchema`, which gives a struct or an enum its schema in Avro, Protobuf and JSON
/// Schema.
///
/// The schema follows serde's `rename`, `rename_all`, `rename_all_fields`, `alias`, `default`,
/// `skip`, `skip_serializing_if`, `flatten`, `transparent`, `into`, `tag` and `other`. Doc comments
/// become its docs. What could not be read back, such as `#[serde(untagged)]`, is a compile error.
///
/// | `#[connect(…)]` | on | means |
/// | --- | --- | --- |
/// | `name = "shop.Order"` | a type, a variant | Its name. The types that it uses share its namespace, unless they have their own. |
/// | `scale = 2` | a decimal, a `u64` | It is the format's decimal, with so many digits after the point. Without a scale, a decimal is a string. |
/// | `precision = 12` | the same | The most digits in all. The default is 38. |
/// | `unit = "millis"` | a timestamp, a time of day | What Avro counts: `millis`, `micros` (the default) or `nanos`. |
/// | `truncate` | the same | Digits that the schema's unit lacks are dropped, such as the nanoseconds of `Timestamp::now()` in Avro. Without it they are an error. |
/// | `number = 7` | a field, a variant | Its number in Protobuf. Without it, numbers follow the subject's latest version. |
/// | `as = String` | a field, a type | It is serialized like that type. |
/// | `no_default` | a field | The schema does not state the value of `#[serde(default)]`. |
/// | `crate = converter_core` | a type | The path to `ConnectSchema`, if it is not `kconv`. |
///
/// `kconv::Codec` has examples.
#[proc_macro_derive(ConnectSchema, attributes(connect, serde))]
pub fn derive_connect_schema(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let input = syn::parse_macro_input!(input as syn::DeriveInput);
    let expansion = expand::expand(&input);
    (expansion.unwrap_or_else(mistake::Mistake::into_compile_error)).into()
}
