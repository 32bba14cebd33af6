//! The registries that have converters of their own.

use std::fmt;

/// A registry that has its own converters, with their own settings, API and wire format.
///
/// ```
/// use converter_registry::Vendor;
///
/// let class = "io.apicurio.registry.utils.converter.AvroConverter";
/// assert_eq!(Vendor::of_class(class), Some(Vendor::Apicurio));
/// assert_eq!(Vendor::of_class("io.confluent.connect.avro.AvroConverter"), None);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Vendor {
    /// Apicurio Registry.
    Apicurio,
    /// AWS Glue Schema Registry.
    Glue,
}

impl Vendor {
    /// The vendor in whose Java package a converter's class lies.
    pub fn of_class(class: &str) -> Option<Self> {
        [
            ("io.apicurio.registry.", Self::Apicurio),
            ("com.amazonaws.services.schemaregistry.", Self::Glue),
        ]
        .into_iter()
        .find_map(|(package, vendor)| class.starts_with(package).then_some(vendor))
    }
}

impl fmt::Display for Vendor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Apicurio => "Apicurio",
            Self::Glue => "AWS Glue",
        })
    }
}
