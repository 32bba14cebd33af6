//! Rust types that describe themselves, and their values in each format.
//!
//! serde tells a type's structure only while a value passes, and inside `flatten` not even then. A
//! `Model` knows it beforehand. `lower` makes each format's Connect schema of
//! it, and `write` and `read` carry values between it and any schema that fits. A `binding` does
//! so without a tree.
//!
//! This module is for the derive and for `kconv`, and changes freely.

mod binding;
mod describe;
mod lower;
mod lower_scalar;
mod place;
mod read;
mod time;
mod variants;
mod write;

use serde::{Deserialize, Serialize};

pub use binding::Binding;

pub use describe::{
    ConnectSchema, Content, Describer, Description, FieldDefault, FieldInfo, HasScale, HasUnit,
    Skipped, Style, TypeInfo, VariantInfo,
};
use describe::{Model, Shape};
pub use serde::Serialize as SerdeSerialize;
pub use write::{DefaultSlot, DefaultValue, WriteDefault, WriteNoDefault};

use crate::{Data, DataRef, Error, ErrorKind, Limits, Result, Schema, SchemaBuilder, Value};

/// The format that a type is mapped to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "these are the formats' names")]
pub enum Dialect {
    /// Connect's own data model, for any converter.
    Connect,
    Avro,
    JsonSchema,
    Protobuf,
}

/// How one Rust type is written in one format.
#[derive(Debug)]
pub struct Mapping {
    model: Model,
    dialect: Dialect,
    limits: Limits,
}

/// The schemas of an enum each of whose variants is written as a record of its own.
#[derive(Debug)]
pub struct Records {
    /// A union of `schemas`, under which a value shows which of them it is.
    union: Schema,
    schemas: Vec<Schema>,
}

impl Mapping {
    /// Describes `T`. What no format could read back is a configuration error.
    pub fn new<T: ConnectSchema + ?Sized>(dialect: Dialect, limits: Limits) -> Result<Self> {
        Ok(Self {
            model: Model::of::<T>()?,
            dialect,
            limits,
        })
    }

    /// Whether the type is an `Option`.
    pub fn is_optional(&self) -> bool {
        matches!(self.model.root, Shape::Option(_))
    }

    /// The Connect schema from which the format's converter makes its own.
    pub fn schema(&self) -> Result<Schema> {
        lower::root(self, &self.model.root).map_err(as_config)
    }

    /// The full name of the type, if it is a struct or an enum.
    pub fn name(&self) -> Option<String> {
        Some(self.model.definition(&self.model.root)?.name.full())
    }

    /// The schema of each variant as a record of its own, if the type is an enum with data.
    pub fn variant_schemas(&self) -> Option<Result<Vec<Schema>>> {
        let union = self.model.union(&self.model.root)?;
        let schemas = union
            .variants
            .iter()
            .map(|it| lower::record(self, union, it));
        Some(schemas.collect::<Result<_>>().map_err(as_config))
    }

    /// The full name of each variant's record, if the type is an enum with data.
    pub fn variant_names(&self) -> Option<Vec<String>> {
        let variants = self.model.union(&self.model.root)?.variants.iter();
        let names = variants.map(|variant| match self.model.definition(&variant.content) {
            Some(content) => content.name.full(),
            None => variant.record_name.full(),
        });
        Some(names.collect())
    }

    /// Prepares to write each variant under its own of `schemas`.
    pub fn records(&self, schemas: Vec<Schema>) -> Result<Records> {
        let variants = self
            .model
            .union(&self.model.root)
            .into_iter()
            .flat_map(|it| &it.variants);
        let members = variants
            .zip(&schemas)
            .map(|(variant, it)| (variant.name, it.to_builder()));
        let union = SchemaBuilder::union("records", members).build()?;
        Ok(Records { union, schemas })
    }

    /// Puts a value under a schema: the type's own, or any other that has a place for it.
    pub fn write<T: Serialize + ?Sized>(&self, value: &T, schema: &Schema) -> Result<Data> {
        let writer = write::Writer::new(self, &self.model.root, schema.as_ref());
        let value = writer.write(value).map_err(|failure| failure.0)?;
        Ok(Data::from_parts(Some(schema.clone()), value))
    }

    /// Puts an enum's value under the schema of its variant.
    pub fn write_record<T: Serialize + ?Sized>(&self, value: &T, to: &Records) -> Result<Data> {
        let members = match self.write(value, &to.union)?.into_parts().1 {
            Value::Struct(members) => members,
            _ => Vec::new(),
        };
        let mut set = (members.into_iter().zip(&to.schemas)).filter(|(it, _)| !it.is_null());
        let (value, schema) = set
            .next()
            .ok_or_else(|| Error::data("expected a variant"))?;
        Ok(Data::from_parts(Some(schema.clone()), value))
    }

    /// Reads data of any schema that fits the type.
    pub fn read<'a, T: Deserialize<'a>>(&'a self, data: DataRef<'a>) -> Result<T> {
        T::deserialize(read::Reader::new(self, &self.model.root, data)).map_err(|failure| failure.0)
    }
}

/// A type that has no schema is the program's fault, and no record's.
fn as_config(error: Error) -> Error {
    error.with_kind(ErrorKind::Config)
}
