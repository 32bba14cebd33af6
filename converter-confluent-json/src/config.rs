//! The typed settings of `JsonSchemaConverter`.

use converter_json::DecimalFormat;
use converter_json::internal::DECIMAL_FORMAT;

use crate::settings;

converter_registry::registry_converter_config! {
    /// The settings of [`JsonSchemaConverter`](crate::JsonSchemaConverter), as methods.
    ///
    /// It goes wherever `&Params` does. For a setting that has no method, start from `Params`.
    ///
    /// ```
    /// use converter_confluent_json::{JsonSchemaConfig, JsonSchemaConverter};
    /// use converter_core::Side;
    /// use converter_registry::RegistryConfig;
    ///
    /// let registry = RegistryConfig::new("mock://shop").connect()?;
    /// let config = JsonSchemaConfig::new().auto_register(false).additional_properties(false);
    /// let converter = JsonSchemaConverter::with_registry(Side::Value, &config, registry)?;
    /// # Ok::<(), converter_core::Error>(())
    /// ```
    pub struct JsonSchemaConfig;

    /// `decimal.format`: how a Decimal is written.
    pub fn decimal_format(format: DecimalFormat) { DECIMAL_FORMAT = format }

    /// `object.additional.properties`: whether the registered schema allows members that a struct
    /// does not have.
    pub fn additional_properties(on: bool) { settings::OPEN_OBJECTS = on }

    /// `generalized.sum.type.support`: whether enums and unions are marked in the way that all
    /// three registry formats understand.
    pub fn generalized_sum_type_support(on: bool) { settings::GENERALIZED = on }

    /// `json.fail.invalid.schema`: whether each payload is validated against its registered schema.
    /// It needs the feature `validation`.
    pub fn fail_invalid_schema(on: bool) { settings::VALIDATE = on }
}
