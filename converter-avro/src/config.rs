//! The typed settings of `AvroConverter`.

use crate::settings;

converter_registry::registry_converter_config! {
    /// The settings of [`AvroConverter`](crate::AvroConverter), as methods.
    ///
    /// It goes wherever `&Params` does. For a setting that has no method, start from `Params`.
    ///
    /// ```
    /// use converter_avro::{AvroConfig, AvroConverter};
    /// use converter_core::Side;
    /// use converter_registry::RegistryConfig;
    ///
    /// let registry = RegistryConfig::new("mock://shop").connect()?;
    /// let config = AvroConfig::new().auto_register(false).scrub_invalid_names(true);
    /// let converter = AvroConverter::with_registry(Side::Value, &config, registry)?;
    /// # Ok::<(), converter_core::Error>(())
    /// ```
    pub struct AvroConfig;

    /// `connect.meta.data`: whether Avro schemas hold Connect's names, docs and parameters.
    pub fn connect_meta_data(on: bool) { settings::META_DATA = on }

    /// `enhanced.avro.schema.support`: whether enums are written as enums, and a union's fields
    /// are named by their types' full names.
    pub fn enhanced_schema_support(on: bool) { settings::ENHANCED = on }

    /// `generalized.sum.type.support`: whether enums and unions are marked in the way that all
    /// three registry formats understand.
    pub fn generalized_sum_type_support(on: bool) { settings::GENERALIZED = on }

    /// `scrub.invalid.names`: whether names that Avro does not allow are rewritten.
    pub fn scrub_invalid_names(on: bool) { settings::SCRUB_NAMES = on }

    /// `allow.optional.map.keys`: whether a map with optional string keys becomes an Avro map.
    pub fn allow_optional_map_keys(on: bool) { settings::OPTIONAL_MAP_KEYS = on }
}
