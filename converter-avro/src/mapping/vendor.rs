//! Where the schemas of Apicurio's and Glue's converters differ from Confluent's.

use converter_core::json_text::Json;
use converter_core::{Result, Schema, Type};
use converter_registry::Vendor;

use super::{is_union, marks};
use crate::schema::{AvroSchema, Name, Shape};
use crate::settings::Options;

const CONFLUENT_PACKAGE: &str = "io.confluent.connect.avro.";
/// Glue's converter has the same names and parameters, in a package of its own.
const GLUE_PACKAGE: &str = "com.amazonaws.services.schemaregistry.kafkaconnect.avrodata.";

/// The schema to write in the place of an optional struct, if that differs.
///
/// Both vendors' serializers take the schema from the record, so it is never in a union with
/// `null`. Nothing is lost, since a null is written as a tombstone.
pub(crate) fn required_top(schema: Option<&Schema>, options: &Options) -> Result<Option<Schema>> {
    let is_optional_record = |schema: &&Schema| {
        schema.is_optional() && schema.base_type() == Type::Struct && !is_union(schema.as_ref())
    };
    (schema.filter(|_| options.vendor.is_some()))
        .filter(is_optional_record)
        .map(|schema| schema.to_builder().optional_if(false).build())
        .transpose()
}

/// Gives a derived schema the names that the vendor's converter knows.
pub(crate) fn to_own_names(schema: &mut AvroSchema, options: &Options) -> Result<()> {
    if options.vendor != Some(Vendor::Glue) {
        return Ok(());
    }
    move_package(schema, CONFLUENT_PACKAGE, GLUE_PACKAGE);
    schema.nodes.check_distinct_names()
}

/// Gives a registered schema the names that the mapping knows.
pub(crate) fn from_own_names(schema: &mut AvroSchema, options: &Options) {
    if options.vendor == Some(Vendor::Glue) {
        move_package(schema, GLUE_PACKAGE, CONFLUENT_PACKAGE);
    }
}

/// Changes the names of types and of parameters, and no doc or default.
fn move_package(schema: &mut AvroSchema, from: &str, to: &str) {
    let moved = |name: &str| match name.strip_prefix(from) {
        Some(rest) => format!("{to}{rest}"),
        None => name.to_owned(),
    };
    for node in schema.nodes.iter_mut() {
        if let Shape::Record(named, _) = &mut node.shape {
            named.name = Name::new(&moved(named.name.full()), "");
        }
        for (property, value) in &mut node.properties {
            match (property.as_str(), value) {
                (marks::NAME, Json::String(name)) => *name = moved(name),
                (marks::PARAMETERS, Json::Object(parameters)) => {
                    parameters
                        .iter_mut()
                        .for_each(|(name, _)| *name = moved(name));
                }
                _ => {}
            }
        }
    }
}
