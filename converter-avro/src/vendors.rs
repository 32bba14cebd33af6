//! Apicurio's and AWS Glue's Avro converters.

use converter_core::{Params, Plugin, Result, Side};
use converter_registry::Vendor;
use converter_registry::format::RegistryConverter;

use crate::AvroConverter;
use crate::format::Avro;

impl AvroConverter {
    /// The Java class name of Apicurio's converter.
    pub const APICURIO_CLASS: &'static str = "io.apicurio.registry.utils.converter.AvroConverter";

    /// The Java class name of AWS Glue's converter.
    #[cfg(feature = "glue")]
    pub const GLUE_CLASS: &'static str =
        "com.amazonaws.services.schemaregistry.kafkaconnect.AWSKafkaAvroConverter";

    /// Apicurio's converter, with its `apicurio.*` settings, its API and its wire format.
    ///
    /// ```
    /// use converter_avro::AvroConverter;
    /// use converter_core::{Params, Side};
    ///
    /// let params = Params::new()
    ///     .with("apicurio.registry.url", "http://127.0.0.1:8080/apis/registry/v2")
    ///     .with("apicurio.registry.auto-register", "true");
    /// let converter = AvroConverter::for_apicurio(Side::Value, &params)?;
    /// # Ok::<(), converter_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// A configuration error for bad settings. Nothing is sent before the first record.
    pub fn for_apicurio(side: Side, params: &Params) -> Result<Self> {
        RegistryConverter::for_vendor(Vendor::Apicurio, side, params).map(Self)
    }

    /// AWS Glue's converter, with its settings, its API and its wire format. It signs requests
    /// with the AWS credentials of the process.
    ///
    /// ```
    /// use converter_avro::AvroConverter;
    /// use converter_core::{Params, Side};
    ///
    /// let params = Params::new()
    ///     .with("region", "eu-west-1")
    ///     .with("endpoint", "http://127.0.0.1:5000")
    ///     .with("compression", "ZLIB");
    /// let converter = AvroConverter::for_glue(Side::Value, &params)?;
    /// # Ok::<(), converter_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// A configuration error for bad settings. Nothing is sent before the first record.
    #[cfg(feature = "glue")]
    pub fn for_glue(side: Side, params: &Params) -> Result<Self> {
        RegistryConverter::for_vendor(Vendor::Glue, side, params).map(Self)
    }

    pub(crate) fn apicurio_plugin() -> Plugin {
        let settings = RegistryConverter::<Avro>::vendor_settings(Vendor::Apicurio);
        Plugin::converter(Self::APICURIO_CLASS, &settings, Self::for_apicurio)
    }

    #[cfg(feature = "glue")]
    pub(crate) fn glue_plugin() -> Plugin {
        let settings = RegistryConverter::<Avro>::vendor_settings(Vendor::Glue);
        Plugin::converter(Self::GLUE_CLASS, &settings, Self::for_glue)
    }
}
