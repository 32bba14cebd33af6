//! The Avro schema that Java makes of a Connect schema.

use std::collections::hash_map::Entry;

use converter_core::data_transfer::ORIGINAL_TYPE_INFO;
use converter_core::json_text::Json;
use converter_core::text::Quoted;
use converter_core::{Error, Result, Schema, SchemaRef, Type, idiomatic};
use foldhash::HashMap;

use super::avro_form::{AvroForm, is_null, is_union, parts};
use super::json_default::DefaultToJson;
use super::names::{Definition, Names};
use super::properties::properties;
use super::{Packed, anything, marks, scrub};
use crate::schema::{
    AvroSchema, Field, Name, Named, NodeId, Nodes, Properties, Shape, Symbols, check_identifier,
};
use crate::settings::Options;

pub(crate) fn from_connect(schema: Option<&Schema>, options: &Options) -> Result<AvroSchema> {
    let Some(schema) = schema else {
        return anything();
    };
    options.limits.check_schema(schema.as_ref())?;
    let options = &match idiomatic::is_marked(schema.as_ref()) {
        true => options.idiomatic(),
        false => *options,
    };
    let mut mapper = Mapper {
        options,
        nodes: Nodes::default(),
        names: Names::new(options),
        unnamed: HashMap::default(),
        defaults: DefaultToJson::new(options),
    };
    let root = mapper.node(schema.as_ref(), 0)?;
    Ok(AvroSchema {
        nodes: mapper.nodes,
        root,
    })
}

struct Mapper<'a> {
    options: &'a Options,
    nodes: Nodes,
    names: Names<'a>,
    /// The number of each unnamed struct, by its required form.
    unnamed: HashMap<Schema, usize>,
    defaults: DefaultToJson<'a>,
}

impl<'a> Mapper<'a> {
    /// `level` counts the containers around the schema.
    fn node(&mut self, schema: SchemaRef<'a>, level: usize) -> Result<NodeId> {
        if is_null(schema) {
            return Ok(self.nodes.add(Shape::Null, Vec::new()));
        }
        let value = self.required(schema, level)?;
        // Avro has no union inside a union, so a union holds its own null branch.
        if !schema.is_optional() || is_union(schema) {
            return Ok(value);
        }
        let null = self.nodes.add(Shape::Null, Vec::new());
        // Avro once took a union's default to be of its first branch. Java overlooks that for a
        // record, but a default that was read from an Avro field goes back as it stood.
        let is_fields =
            schema.parameter(marks::FIELD_DEFAULT).is_some() && !self.options.has_javas_defaults();
        let is_record = matches!(self.nodes[value].shape, Shape::Record(..));
        let is_null_last = schema.default_value().is_some() && (!is_record || is_fields);
        self.nodes.add_union(if is_null_last {
            vec![value, null]
        } else {
            vec![null, value]
        })
    }

    fn required(&mut self, schema: SchemaRef<'a>, level: usize) -> Result<NodeId> {
        self.options.limits.check_nesting(level)?;
        let shape = match (
            AvroForm::of(schema, self.options)?,
            schema.items().or(schema.values()),
        ) {
            (AvroForm::Union, _) => return self.union(schema, level + 1),
            // A named type may be defined already, so each of these adds its own node and
            // properties.
            (AvroForm::Record { name }, _) => return self.record(schema, name, level + 1),
            (AvroForm::Enum { name, symbols }, _) => {
                return self.enumeration(schema, name, &symbols);
            }
            (AvroForm::Fixed { name, size }, _) => return self.fixed(schema, name, size),
            (AvroForm::Array, Some(items)) => Shape::Array(self.node(items, level + 1)?),
            (AvroForm::Map, Some(values)) => Shape::Map(self.node(values, level + 1)?),
            (AvroForm::Pairs, _) => Shape::Array(self.map_entry(schema, level + 1)?),
            _ => primitive(schema.base_type()),
        };
        let properties = self.properties(schema)?;
        Ok(self.nodes.add(shape, properties))
    }

    fn union(&mut self, schema: SchemaRef<'a>, level: usize) -> Result<NodeId> {
        let null = schema
            .is_optional()
            .then(|| self.nodes.add(Shape::Null, Vec::new()));
        let mut branches = Vec::from_iter(null);
        // A union has at most one `string`, so there an enum stays an enum.
        let is_string = |part: SchemaRef<'_>| {
            part.base_type() == Type::String && Packed::of_connect(part).is_none()
        };
        let keeps_enums = !self.options.has_javas_schemas()
            && parts(schema).filter(|&(_, part)| is_string(part)).count() > 1;
        for (name, part) in parts(schema) {
            let branch = match AvroForm::any_enumeration(part) {
                Some(AvroForm::Enum { name, symbols }) if keeps_enums && is_string(part) => {
                    self.enumeration(part, name, &symbols)
                }
                _ => self.required(part, level),
            };
            branches.push(branch.map_err(|error| error.in_field(name))?);
        }
        self.nodes
            .add_union(branches)
            .map_err(|error| match self.options.enhanced || keeps_enums {
                true => error,
                false => error.with_help("an enum needs `enhanced.avro.schema.support=true`"),
            })
    }

    fn record(
        &mut self,
        schema: SchemaRef<'a>,
        name: Option<&str>,
        level: usize,
    ) -> Result<NodeId> {
        let name = match name {
            Some(name) => scrub::type_name(name, self.options)?,
            None => self.name_for_unnamed(schema)?,
        };
        let name = match self.names.look_up(name, schema)? {
            Definition::Earlier(id) => return Ok(id),
            Definition::New(name) => name,
        };
        let is_older = self.options.discard_type_doc_default;
        let doc = if is_older {
            marks::OLDER_RECORD_DOC
        } else {
            marks::RECORD_DOC
        };
        let properties = self.properties(schema)?;
        self.define_record(
            named(name, schema.parameter(doc)),
            schema,
            properties,
            level,
        )
    }

    fn map_entry(&mut self, map: SchemaRef<'a>, level: usize) -> Result<NodeId> {
        let own = map.name().unwrap_or(marks::MAP_ENTRY);
        // Protobuf names a map after its entry, less `Entry`. That may leave nothing, or `string`.
        let name = scrub::type_name(own, self.options).or_else(|error| {
            scrub::type_name(&format!("{own}Entry"), self.options).map_err(|_| error)
        })?;
        let name = match self.names.look_up(name, map)? {
            Definition::Earlier(id) => return Ok(id),
            Definition::New(name) => name,
        };
        // A reader knows an entry by its default name or by this mark. Without either it would
        // read the map as an array of structs.
        let is_marked = map.name().is_some() || name.full() != marks::MAP_ENTRY;
        let mark = is_marked.then(|| (marks::INTERNAL_TYPE.to_owned(), "MapEntry".into()));
        self.define_record(named(name, None), map, Vec::from_iter(mark), level)
    }

    fn define_record(
        &mut self,
        named: Named,
        schema: SchemaRef<'a>,
        properties: Properties,
        level: usize,
    ) -> Result<NodeId> {
        let name = named.name.clone();
        let id = self.nodes.add(Shape::Record(named, Vec::new()), properties);
        // The name is defined before the fields, so that they can refer to it.
        self.names.define(name, id, schema);
        let docs = field_docs(schema);
        let mut fields = Vec::new();
        for (name, part) in parts(schema) {
            let is_older = self.options.discard_type_doc_default;
            let doc = if is_older {
                part.doc()
            } else {
                docs.get(name).copied()
            };
            fields.push(
                self.field(name, part, doc, level)
                    .map_err(|error| error.in_field(name))?,
            );
        }
        check_scrubbed_apart(schema, &fields)?;
        self.nodes.set_fields(id, fields)?;
        Ok(id)
    }

    fn field(
        &mut self,
        name: &str,
        schema: SchemaRef<'a>,
        doc: Option<&str>,
        level: usize,
    ) -> Result<Field> {
        let name = scrub::field_name(name, self.options)?.into_owned();
        let node = self.node(schema, level)?;
        let default = match self.defaults.default_of(schema)? {
            // Java spells the default of a map of pairs in a way that Avro refuses, and then
            // gives the field none.
            Some(default) => default.is_valid.then_some(default.json),
            None => schema.is_optional().then_some(Json::Null),
        };
        Ok(Field {
            name,
            node,
            doc: doc.map(str::to_owned),
            default,
            aliases: Vec::new(),
            original_type: self.other_original_type(node, schema).map(str::to_owned),
        })
    }

    /// A named type has the parameters of its first use, so a `linestring` column would pass for
    /// the `polygon` before it. A name of its own would make the schema incompatible whenever such
    /// columns come and go, and a field's property does not.
    fn other_original_type(&self, node: NodeId, schema: SchemaRef<'a>) -> Option<&'a str> {
        let own = schema.parameter(ORIGINAL_TYPE_INFO)?;
        let [(_, value)] = self.nodes.value_branches(node)[..] else {
            return None;
        };
        let stated = self.nodes[value]
            .property(marks::PARAMETERS)?
            .get(ORIGINAL_TYPE_INFO)?;
        (stated.as_str() != Some(own) && !self.options.has_javas_schemas()).then_some(own)
    }

    fn enumeration(
        &mut self,
        schema: SchemaRef<'a>,
        name: &str,
        symbols: &[&str],
    ) -> Result<NodeId> {
        let name = Name::checked(name)?;
        let of_enum = |prefix| schema.parameter(&format!("{prefix}{}", name.short()));
        let (doc, default) = match self.options.discard_type_doc_default {
            true => (schema.parameter(marks::OLDER_ENUM_DOC), None),
            false => (
                of_enum(marks::ENUM_DOC_PREFIX),
                of_enum(marks::ENUM_DEFAULT_PREFIX),
            ),
        };
        symbols.iter().copied().try_for_each(check_identifier)?;
        let symbols = symbols.iter().copied().map(str::to_owned).collect();
        let symbols = Symbols::new(symbols, default.map(str::to_owned))?;
        self.define_once(name, schema, |name| Shape::Enum(named(name, doc), symbols))
    }

    fn fixed(&mut self, schema: SchemaRef<'a>, name: &str, size: usize) -> Result<NodeId> {
        let name = scrub::type_name(name, self.options)?;
        self.define_once(name, schema, |name| Shape::Fixed(named(name, None), size))
    }

    fn define_once(
        &mut self,
        name: Name,
        schema: SchemaRef<'a>,
        shape: impl FnOnce(Name) -> Shape,
    ) -> Result<NodeId> {
        let name = match self.names.look_up(name, schema)? {
            Definition::Earlier(id) => return Ok(id),
            Definition::New(name) => name,
        };
        let properties = self.properties(schema)?;
        let id = self.nodes.add(shape(name.clone()), properties);
        self.names.define(name, id, schema);
        Ok(id)
    }

    fn name_for_unnamed(&mut self, schema: SchemaRef<'a>) -> Result<Name> {
        // Java numbers unnamed structs in the order in which they open, from `ConnectDefault`
        // and `ConnectDefault2`, and two that differ only in being optional share a name.
        let next = self.unnamed.len() + 1;
        let required = schema.to_builder().optional_if(false).build()?;
        match *self.unnamed.entry(required).or_insert(next) {
            1 => Name::checked(marks::UNNAMED_RECORD),
            number => Name::checked(&format!("{}{number}", marks::UNNAMED_RECORD)),
        }
    }

    fn properties(&mut self, schema: SchemaRef<'a>) -> Result<Properties> {
        properties(schema, &mut self.defaults, self.options)
    }
}

fn primitive(base_type: Type) -> Shape {
    match base_type {
        Type::Boolean => Shape::Boolean,
        Type::Int8 | Type::Int16 | Type::Int32 => Shape::Int,
        Type::Int64 => Shape::Long,
        Type::Float32 => Shape::Float,
        Type::Float64 => Shape::Double,
        Type::String => Shape::String,
        _ => Shape::Bytes,
    }
}

fn named(name: Name, doc: Option<&str>) -> Named {
    Named {
        name,
        doc: doc.map(str::to_owned),
        aliases: Vec::new(),
    }
}

fn field_docs(schema: SchemaRef<'_>) -> HashMap<&str, &str> {
    let parameters = schema.parameters();
    parameters
        .filter_map(|(key, doc)| Some((key.strip_prefix(marks::FIELD_DOC_PREFIX)?, doc)))
        .collect()
}

/// Reports two fields that scrubbing has given one name by the names that they had.
fn check_scrubbed_apart(schema: SchemaRef<'_>, fields: &[Field]) -> Result<()> {
    let mut originals = HashMap::default();
    for ((original, _), field) in parts(schema).zip(fields) {
        match originals.entry(&field.name) {
            Entry::Vacant(place) => place.insert(original),
            Entry::Occupied(other) => {
                let [first, second, both] = [*other.get(), original, &field.name].map(Quoted);
                let message = format!("the fields {first} and {second} are both {both} in Avro");
                return Err(Error::data(message).with_help("rename one of them"));
            }
        };
    }
    Ok(())
}
