//! The typed settings of `ProtobufConverter`.

use converter_core::TimeUnit;

use crate::settings;

converter_registry::registry_converter_config! {
    /// The settings of [`ProtobufConverter`](crate::ProtobufConverter), as methods.
    ///
    /// It goes wherever `&Params` does. For a setting that has no method, start from `Params`.
    ///
    /// ```
    /// use converter_protobuf::{ProtobufConfig, ProtobufConverter};
    /// use converter_core::Side;
    /// use converter_registry::RegistryConfig;
    ///
    /// let registry = RegistryConfig::new("mock://shop").connect()?;
    /// let config = ProtobufConfig::new().auto_register(false).flatten_unions(true);
    /// let converter = ProtobufConverter::with_registry(Side::Value, &config, registry)?;
    /// # Ok::<(), converter_core::Error>(())
    /// ```
    pub struct ProtobufConfig;

    /// `enhanced.protobuf.schema.support`: whether schemas that are read are named in full.
    pub fn enhanced_schema_support(on: bool) { settings::FULL_NAMES = on }

    /// `generalized.sum.type.support`: whether enums and unions are marked in the way that all
    /// three registry formats understand.
    pub fn generalized_sum_type_support(on: bool) { settings::GENERALIZED_SUM_TYPES = on }

    /// `scrub.invalid.names`: whether names that Protobuf does not allow are rewritten.
    pub fn scrub_invalid_names(on: bool) { settings::SCRUB_NAMES = on }

    /// `wrapper.for.nullables`: whether optional primitives are wrappers such as `Int32Value`.
    pub fn wrapper_for_nullables(on: bool) { settings::WRAPPER_FOR_NULLABLES = on }

    /// `int.for.enums`: whether an enum is read as its number, and not as its name.
    pub fn int_for_enums(on: bool) { settings::INT_FOR_ENUMS = on }

    /// `flatten.unions`: whether a oneof's members are read as fields of the enclosing struct.
    pub fn flatten_unions(on: bool) { settings::FLATTEN_UNIONS = on }

    /// `time.precision`: the unit in which `Timestamp` and `TimeOfDay` are read.
    pub fn time_precision(unit: TimeUnit) { settings::TIME_PRECISION = format!("{unit:?}").to_lowercase() }

    /// `uint64.handling.mode`: whether `uint64` is read as a Decimal, which holds all its values.
    pub fn uint64_as_decimal(on: bool) { settings::UINT64_MODE = if on { "precise" } else { "long" } }
}
