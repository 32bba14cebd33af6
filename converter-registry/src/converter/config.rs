//! The typed settings that all registry converters share.

/// Declares the typed settings of a converter with a registry.
///
/// It is written like `converter_core::typed_settings!`, with the methods for the format's own
/// settings. The type also gets those that every such converter has.
#[macro_export]
macro_rules! registry_converter_config {
    ($(#[$attribute:meta])* pub struct $name:ident; $($own:tt)*) => {
        $crate::__core::typed_settings! {
            $(#[$attribute])*
            pub struct $name;

            /// `auto.register.schemas`: whether writing registers the data's schema.
            pub fn auto_register(on: bool) { $crate::__settings::AUTO_REGISTER = on }

            /// `use.schema.id`: writes under the schema of this id. It needs `auto_register(false)`.
            pub fn use_schema_id(id: i32) { $crate::__settings::USE_ID = id }

            /// `use.latest.version`: whether to read into the subject's highest version and, with
            /// `auto_register(false)`, to write under it.
            pub fn use_latest_version(on: bool) { $crate::__settings::USE_LATEST = on }

            /// `id.compatibility.strict` and `latest.compatibility.strict`: whether a schema that
            /// those two choose is refused unless every value of the data's schema fits it.
            pub fn compatibility_strict(on: bool) {
                $crate::__settings::ID_STRICT = on,
                $crate::__settings::LATEST_STRICT = on,
            }

            /// `normalize.schemas`: whether the registry normalizes the schemas that it is sent.
            pub fn normalize_schemas(on: bool) { $crate::__settings::NORMALIZE = on }

            /// `key.subject.name.strategy` and `value.subject.name.strategy`: how subjects are named.
            pub fn subject_name_strategy(strategy: $crate::NameStrategy) {
                $crate::__settings::KEY_STRATEGY = strategy,
                $crate::__settings::VALUE_STRATEGY = strategy,
            }

            /// `allow.loss`: the kinds of change to data that are made as in Java, and not refused.
            pub fn allow_loss(kinds: $crate::__core::Loss) { $crate::__core::Loss::SETTING = kinds }

            $($own)*
        }
    };
}
