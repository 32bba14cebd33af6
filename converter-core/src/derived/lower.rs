//! The Connect schema of a Rust type, in the form from which a format makes its usual schema.

use std::collections::{HashMap, HashSet};

use super::describe::{
    Body, Definition, Field, Name, Record, Scalar, Shape, Union, Variant, VariantKind,
};
use super::lower_scalar::scalar;
use super::place::{VALUE, VALUES};
use super::write::{DefaultSlot, Writer};
use super::{Dialect, Mapping};
use crate::schema::UNION_PARAMETER;
use crate::schema_parameters::PROTOBUF_TAG;
use crate::text::Quoted;
use crate::typed::unions::{AVRO_UNION, ONEOF_PREFIX};
use crate::{Error, Result, Schema, SchemaBuilder, SchemaGraph, SchemaId, Value, idiomatic};

const AVRO: &str = "io.confluent.connect.avro";
const PROTOBUF_ENUM: &str = "io.confluent.connect.protobuf.Enum";
const RENAME: &str = "give one of them another with `#[connect(name = \"…\")]`";

pub(super) fn root(mapping: &Mapping, shape: &Shape) -> Result<Schema> {
    Lowering::new(mapping).build(|lowering| lowering.root(shape))
}

/// The schema of one variant as the root.
pub(super) fn record(mapping: &Mapping, union: &Union, variant: &Variant) -> Result<Schema> {
    let lowering = Lowering::new(mapping);
    if !lowering.has_own_record(union, variant) {
        let problem = format!("the variant `{}` is no record of its own", variant.name);
        return Err(Error::config(problem).with_help(
            "under a subject for each record type, give each variant fields, or a struct that no \
             other variant has",
        ));
    }
    lowering.build(|lowering| match union.tag {
        Some(tag) if mapping.dialect == Dialect::JsonSchema => Ok(lowering
            .tagged(tag, variant)?
            .parameter(idiomatic::ROOT, "")),
        _ => lowering.root(&variant.content),
    })
}

struct Lowering<'m> {
    mapping: &'m Mapping,
    dialect: Dialect,
    graph: SchemaGraph,
    /// For each definition, the struct that lends its fields to all its uses.
    owners: HashMap<usize, SchemaId>,
    /// For each name that is taken, the Rust type that has it.
    names: HashMap<String, String>,
    states_defaults: bool,
}

impl<'m> Lowering<'m> {
    fn new(mapping: &'m Mapping) -> Self {
        Self {
            mapping,
            dialect: mapping.dialect,
            graph: SchemaGraph::new(),
            owners: HashMap::new(),
            names: HashMap::new(),
            states_defaults: mapping.dialect != Dialect::Protobuf,
        }
    }

    fn build(mut self, root: impl FnOnce(&mut Self) -> Result<SchemaBuilder>) -> Result<Schema> {
        let root = root(&mut self)?;
        let root = self.graph.add(root);
        self.graph.build(root)
    }

    fn root(&mut self, shape: &Shape) -> Result<SchemaBuilder> {
        let body = self.mapping.model.definition(shape).map(|it| &it.body);
        let root = match (self.dialect, shape, body) {
            (Dialect::Connect, ..) => return self.any(shape),
            // Protobuf has Google's wrappers for the other scalars.
            (Dialect::Protobuf, Shape::Scalar(Scalar::Decimal(_) | Scalar::Time(_)), _)
            | (Dialect::Protobuf, _, Some(Body::Enum(_))) => {
                let name = self.made_up(format!("{}Value", self.mapping.model.label(shape)))?;
                (SchemaBuilder::structure().name(name)).field(VALUE, self.any(shape)?)
            }
            _ => self.single(shape)?,
        };
        Ok(root.parameter(idiomatic::ROOT, ""))
    }

    /// The schema of a struct's field.
    fn any(&mut self, shape: &Shape) -> Result<SchemaBuilder> {
        match shape {
            Shape::Scalar(own) => Ok(scalar(*own, self.dialect)),
            Shape::Option(inner) => Ok(self.single(inner)?.optional()),
            Shape::List(items) => self.list(items),
            Shape::Map(keys, values) => self.map(keys, values),
            Shape::Defined(index) => self.defined(*index),
        }
    }

    /// The schema of a value whose null would mean something else, and which Protobuf cannot repeat.
    fn single(&mut self, shape: &Shape) -> Result<SchemaBuilder> {
        let field = match shape {
            Shape::Option(_) => VALUE,
            Shape::List(_) | Shape::Map(..) if self.dialect == Dialect::Protobuf => VALUES,
            _ => return self.any(shape),
        };
        let name = self.made_up(self.mapping.model.label(shape))?;
        Ok((SchemaBuilder::structure().name(name)).field(field, self.any(shape)?))
    }

    /// The schema of a list's items, or of a map's keys or values.
    fn item(&mut self, shape: &Shape) -> Result<SchemaBuilder> {
        match self.dialect {
            Dialect::Protobuf => self.single(shape),
            _ => self.any(shape),
        }
    }

    fn list(&mut self, items: &Shape) -> Result<SchemaBuilder> {
        let model = &self.mapping.model;
        if let Some((definition, record)) = model.definition(items).zip(model.record(items))
            && self.dialect == Dialect::Protobuf
            && definition.name.short.ends_with("Entry")
            && let [one, other] = &record.fields[..]
            && let ("key", "value") | ("value", "key") = (one.info.name, other.info.name)
        {
            let name = &definition.rust_name;
            let problem = format!("in Protobuf, a list of `{name}` would be read as a map");
            let help =
                "give it a name that does not end in `Entry` with `#[connect(name = \"…\")]`";
            return Err(Error::config(problem).with_help(help));
        }
        Ok(SchemaBuilder::array(self.item(items)?))
    }

    fn map(&mut self, keys: &Shape, values: &Shape) -> Result<SchemaBuilder> {
        let model = &self.mapping.model;
        // No format has an enum as the key of its own maps.
        let key_schema = match model.definition(keys).map(|it| &it.body) {
            Some(Body::Enum(_)) => SchemaBuilder::string(),
            _ => self.item(keys)?,
        };
        let map = SchemaBuilder::map(key_schema, self.item(values)?);
        // The name is that of the entries, where the format's maps cannot have such keys.
        let entry = format!("{}To{}Entry", model.label(keys), model.label(values));
        Ok(map.name(self.made_up(entry)?))
    }

    fn defined(&mut self, index: usize) -> Result<SchemaBuilder> {
        let definition = &self.mapping.model.definitions[index];

        let name = self.claim(&definition.name, &definition.rust_name)?;
        let labels = match &definition.body {
            Body::Enum(variants) => {
                let labels = self.enumeration(&definition.name, variants)?;
                return Ok(self.documented(labels, definition));
            }
            Body::Union(_) => self.union_labels(&name),
            Body::Record(_) => SchemaBuilder::structure().name(name),
        };
        let labels = self.documented(labels, definition);
        if let Some(&owner) = self.owners.get(&index) {
            return Ok(labels.fields_of(owner));
        }
        // The id is declared before the fields are lowered, so a recursive type finds it.
        let owner = self.graph.declare();
        self.owners.insert(index, owner);
        let fields = match &definition.body {
            Body::Union(union) => self.union(union),
            Body::Record(record) => self.fields(SchemaBuilder::structure(), record),
            Body::Enum(_) => Ok(SchemaBuilder::structure()),
        };
        self.graph.define(owner, fields?);
        Ok(labels.fields_of(owner))
    }

    /// Adds what each format needs to define a named type.
    fn documented(&self, mut labels: SchemaBuilder, definition: &Definition) -> SchemaBuilder {
        let doc_parameter = match (self.dialect, &definition.body) {
            (Dialect::Connect, _) => {
                return definition.doc.into_iter().fold(labels, SchemaBuilder::doc);
            }
            (Dialect::Avro, Body::Record(record)) => {
                for field in &record.fields {
                    let name = format!("{AVRO}.field.doc.{}", field.identifier);
                    labels = with_parameter(labels, &name, field.info.doc);
                }
                format!("{AVRO}.record.doc")
            }
            (Dialect::Avro, _) => format!("{AVRO}.enum.doc.{}", definition.name.short),
            _ => {
                labels = labels.parameter(idiomatic::DEFINITION, definition.name.full());
                idiomatic::DOC.to_owned()
            }
        };
        with_parameter(labels, &doc_parameter, definition.doc)
    }

    fn fields(&mut self, mut builder: SchemaBuilder, record: &Record) -> Result<SchemaBuilder> {
        let name_of = |field: &Field| match self.dialect {
            Dialect::Avro | Dialect::Protobuf => field.identifier.clone(),
            Dialect::Connect | Dialect::JsonSchema => field.info.name.to_owned(),
        };
        let names = distinct(record.fields.iter().map(name_of), "fields")?;
        for (field, name) in record.fields.iter().zip(names) {
            let schema = self.field(field);
            builder = builder.field(name, schema.map_err(|it| it.in_field(field.info.name))?);
        }
        Ok(builder)
    }

    fn field(&mut self, field: &Field) -> Result<SchemaBuilder> {
        let schema = self.any(field.shape())?;
        let schema = self.member_labels(schema, field.info.doc, field.info.number);
        Ok(schema.default_value(self.default_of(field)?))
    }

    fn member_labels(
        &self,
        schema: SchemaBuilder,
        doc: Option<&str>,
        number: Option<u32>,
    ) -> SchemaBuilder {
        let number =
            number.filter(|_| matches!(self.dialect, Dialect::Connect | Dialect::Protobuf));
        let schema = doc.into_iter().fold(schema, SchemaBuilder::doc);
        with_parameter(
            schema,
            PROTOBUF_TAG,
            number.map(|it| it.to_string()).as_deref(),
        )
    }

    /// The default that the schema states, or null.
    fn default_of(&self, field: &Field) -> Result<Value> {
        let (mapping, own) = (self.mapping, field.shape());
        // Avro takes a union's default to be of its first branch, which is null here.
        let is_optional_union =
            matches!(own, Shape::Option(it) if mapping.model.union(it).is_some());
        // A reader of JSON could not tell a document's null from a missing one.
        let is_free_form =
            self.dialect == Dialect::JsonSchema && matches!(own, Shape::Scalar(Scalar::Json));
        let is_stated = self.states_defaults && !is_optional_union && !is_free_form;
        let Some(default) = field.info.default.filter(|it| it.is_stated && is_stated) else {
            return Ok(Value::Null);
        };
        // The schema that is being made cannot be written under yet. Its values are those of one
        // without defaults.
        let mut plain = Self::new(mapping);
        plain.states_defaults = false;
        let schema = plain.build(|plain| plain.any(own))?;
        let write = || (default.write)(DefaultSlot(Writer::new(mapping, own, schema.as_ref())));
        let value = match (write().transpose(), write().transpose()) {
            (Ok(first), Ok(second)) if first == second => Ok(first.unwrap_or_default()),
            (Ok(_), Ok(_)) => Err(Error::config("it is another value each time")),
            (Err(error), _) | (_, Err(error)) => Err(error),
        };
        value.map_err(|error| {
            (error.context("the schema cannot state a default"))
                .with_help("keep it out of the schema with `#[connect(no_default)]`")
        })
    }

    fn enumeration(&self, name: &Name, variants: &[Variant]) -> Result<SchemaBuilder> {
        let symbol_of = |variant: &Variant| match self.dialect {
            Dialect::Avro => variant.identifier.clone(),
            Dialect::Protobuf => variant.constant.clone(),
            Dialect::Connect | Dialect::JsonSchema => variant.name.to_owned(),
        };
        let symbols = distinct(variants.iter().map(symbol_of), "variants")?;
        if self.dialect == Dialect::Protobuf {
            return Ok(protobuf_enum(name, variants));
        }
        let other = variants
            .iter()
            .find(|it| it.is_other && self.dialect == Dialect::Avro);
        Ok(with_parameter(
            SchemaBuilder::enumeration(name.full(), symbols),
            &format!("{AVRO}.enum.default.{}", name.short),
            other.map(|other| &*other.identifier),
        ))
    }

    fn union_labels(&self, name: &str) -> SchemaBuilder {
        let labels = SchemaBuilder::structure();
        match self.dialect {
            Dialect::Connect => labels.name(name).parameter(UNION_PARAMETER, name),
            Dialect::Avro => labels.name(AVRO_UNION),
            Dialect::JsonSchema => labels.name(crate::one_of::NAME),
            // The message around the `oneof`, which lets the enum be optional or repeated.
            Dialect::Protobuf => labels.name(name),
        }
    }

    fn union(&mut self, union: &Union) -> Result<SchemaBuilder> {
        let name_of = |variant: &Variant| match self.dialect {
            Dialect::Protobuf => variant.member.clone(),
            _ => variant.name.to_owned(),
        };
        let names = distinct(union.variants.iter().map(name_of), "variants")?;
        let mut members = SchemaBuilder::structure();
        for (variant, name) in union.variants.iter().zip(names) {
            let member = self.member(union, variant);
            let member = member.map_err(|error| error.in_field(variant.name))?;
            let member = self.member_labels(member.optional(), variant.doc, variant.number);
            members = members.field(name, member);
        }
        if self.dialect != Dialect::Protobuf {
            return Ok(members);
        }
        let mut oneof = VALUE.to_owned();
        while union.variants.iter().any(|it| it.member == oneof) {
            oneof.push('_');
        }
        let members = members.name(format!("{ONEOF_PREFIX}{oneof}"));
        Ok(SchemaBuilder::structure().field(oneof, members))
    }

    fn member(&mut self, union: &Union, variant: &Variant) -> Result<SchemaBuilder> {
        let holding = |field: &str, content| SchemaBuilder::structure().field(field, content);
        match (self.dialect, union.tag) {
            (Dialect::JsonSchema, Some(tag)) => self.tagged(tag, variant),
            (Dialect::JsonSchema, None) if variant.kind == VariantKind::Unit => {
                Ok(SchemaBuilder::enumeration("", [variant.name]))
            }
            (Dialect::JsonSchema, None) => Ok(holding(variant.name, self.any(&variant.content)?)),
            // Avro tells a union's branches apart only by their types.
            (Dialect::Avro, _) if !self.has_own_record(union, variant) => {
                let name = self.claim(&variant.record_name, variant.name)?;
                let record = holding(VALUE, self.any(&variant.content)?).name(name);
                Ok(with_parameter(
                    record,
                    &format!("{AVRO}.record.doc"),
                    variant.doc,
                ))
            }
            _ => self.single(&variant.content),
        }
    }

    /// A variant's fields after its tag, as serde writes them in JSON.
    fn tagged(&mut self, tag: &str, variant: &Variant) -> Result<SchemaBuilder> {
        let model = &self.mapping.model;
        let name = model.definition(&variant.content).map(|it| it.name.full());
        let object = SchemaBuilder::structure()
            .name(name.unwrap_or_default())
            .field(tag, SchemaBuilder::enumeration("", [variant.name]));
        (model.record(&variant.content).into_iter())
            .try_fold(object, |it, own| self.fields(it, own))
    }

    /// Whether a variant's content is a record that no other variant has.
    fn has_own_record(&self, union: &Union, variant: &Variant) -> bool {
        let model = &self.mapping.model;
        let is_same = |other: &&Variant| {
            let records = model
                .record(&other.content)
                .zip(model.record(&variant.content));
            records.is_some_and(|(other, own)| std::ptr::eq(other, own))
        };
        union.variants.iter().filter(is_same).count() == 1
    }

    /// The full name of a type that is no Rust type's.
    fn made_up(&mut self, short: String) -> Result<String> {
        let namespace = self.mapping.model.namespace.clone();
        self.claim(&Name { namespace, short }, "a nested option, list or map")
    }

    /// Gives a full name, unless another type has it.
    fn claim(&mut self, name: &Name, rust_name: &str) -> Result<String> {
        // A `.proto` file has one package.
        let key = match self.dialect {
            Dialect::Protobuf => name.short.clone(),
            _ => name.full(),
        };
        let owner = self
            .names
            .entry(key)
            .or_insert_with(|| rust_name.to_owned());
        if owner != rust_name {
            let name = Quoted(&name.short);
            let problem = format!("both `{owner}` and `{rust_name}` have the name {name}");
            return Err(Error::config(problem).with_help(RENAME));
        }
        Ok(name.full())
    }
}

/// A constant without a number gets one from the converter, which knows the subject's versions.
fn protobuf_enum(name: &Name, variants: &[Variant]) -> SchemaBuilder {
    let labels = SchemaBuilder::string().name(name.full());
    let labels = labels.parameter(PROTOBUF_ENUM, &*name.short);
    variants.iter().fold(labels, |labels, variant| {
        let number = variant.number.map(|it| it.to_string()).unwrap_or_default();
        let labels = labels.parameter(format!("{PROTOBUF_ENUM}.{}", variant.constant), number);
        with_parameter(
            labels,
            &format!("{}.{}", idiomatic::DOC, variant.constant),
            variant.doc,
        )
    })
}

fn with_parameter(builder: SchemaBuilder, name: &str, value: Option<&str>) -> SchemaBuilder {
    value
        .into_iter()
        .fold(builder, |builder, value| builder.parameter(name, value))
}

fn distinct(names: impl Iterator<Item = String>, things: &str) -> Result<Vec<String>> {
    let (names, mut seen): (Vec<_>, HashSet<_>) = (names.collect(), HashSet::new());
    if let Some(name) = names.iter().find(|&name| !seen.insert(name)) {
        let problem = format!("two {things} have the name {} in the schema", Quoted(name));
        return Err(Error::config(problem).with_help("rename one with `#[serde(rename = \"…\")]`"));
    }
    Ok(names)
}
