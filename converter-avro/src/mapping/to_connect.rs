//! The Connect schema that Java makes of an Avro schema.

use converter_core::data_transfer::ORIGINAL_TYPE_INFO;
use converter_core::json_text::Json;
use converter_core::{Result, Schema, SchemaBuilder, SchemaGraph, SchemaId, Value};
use foldhash::{HashMap, HashSet};

use super::connect_form::{
    base_type, connect_name, entry_positions, is_struct_union, text_property, typed_property,
};
use super::parameters::parameters;
use super::{Packed, is_anything, logical, marks};
use crate::schema::{AvroSchema, Field, Node, NodeId, Nodes, Shape};
use crate::settings::Options;

/// Gives the value of a type's default, unless it is none of the type's. The caller supplies it,
/// since it takes the reader, which builds on this folder.
type ReadDefault<'a> = &'a mut dyn FnMut(NodeId, &Json) -> Result<Option<Value>>;

/// `version` is that of the schema under its subject. Data of `Anything` has no schema.
pub(crate) fn to_connect(
    avro: &AvroSchema,
    version: Option<i32>,
    options: &Options,
    read_default: ReadDefault<'_>,
) -> Result<Option<Schema>> {
    if is_anything(avro) {
        return Ok(None);
    }
    let mut mapper = Mapper {
        options,
        nodes: &avro.nodes,
        graph: SchemaGraph::new(),
        uses: HashMap::default(),
        owners: HashMap::default(),
        defaults_given: HashSet::default(),
        read_default,
        unions: 0,
        label_bytes: 0,
    };
    let root = mapper.schema(
        TypeUse {
            version,
            ..TypeUse::of(avro.root)
        },
        0,
    )?;
    let schema = mapper.graph.build(root)?;
    options.limits.check_schema(schema.as_ref())?;
    Ok(Some(schema))
}

/// An Avro type with what its place adds to it. Connect keeps both in one schema.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct TypeUse<'a> {
    id: NodeId,
    is_optional: bool,
    version: Option<i32>,
    field_doc: Option<&'a str>,
    field_default: Option<&'a Json>,
    original_type: Option<&'a str>,
    /// Whether the type's `connect.default` is that of another use.
    is_reuse: bool,
}

impl TypeUse<'_> {
    fn of(id: NodeId) -> Self {
        Self {
            id,
            is_optional: false,
            version: None,
            field_doc: None,
            field_default: None,
            original_type: None,
            is_reuse: false,
        }
    }
}

struct Mapper<'a> {
    options: &'a Options,
    nodes: &'a Nodes,
    graph: SchemaGraph,
    uses: HashMap<TypeUse<'a>, SchemaId>,
    /// The first use of each record, which lends its fields to the others.
    owners: HashMap<NodeId, SchemaId>,
    /// The types whose `connect.default` has gone to their first use, from which it was written.
    defaults_given: HashSet<NodeId>,
    read_default: ReadDefault<'a>,
    unions: usize,
    /// The size of the labels so far, which each use of a named type repeats.
    label_bytes: usize,
}

impl<'a> Mapper<'a> {
    /// `level` counts the containers around the type.
    fn schema(&mut self, place: TypeUse<'a>, level: usize) -> Result<SchemaId> {
        self.options.limits.check_nesting(level)?;
        let mut place = self.without_union_of_one(place);
        let node = &self.nodes[place.id];
        place.is_optional |= node.is_null();
        // A named type is defined once, with the `connect.default` of its first use. Java gives
        // that default to every use, also to those that had none.
        place.is_reuse = node.name().is_some()
            && node.property(marks::DEFAULT).is_some()
            && !self.options.has_javas_defaults()
            && !self.defaults_given.insert(place.id);
        if let Some(&known) = self.uses.get(&place) {
            return Ok(known);
        }
        // The id is declared before the parts are mapped, so a recursive type finds it.
        let id = self.graph.declare();
        self.uses.insert(place, id);
        let builder = self.structure(place.id, id, level + 1)?;
        self.define(id, builder, place)?;
        Ok(id)
    }

    /// Java drops the subject's version along with such a union, and the field's default too.
    fn without_union_of_one(&self, place: TypeUse<'a>) -> TypeUse<'a> {
        let Shape::Union(branches) = &self.nodes[place.id].shape else {
            return place;
        };
        let is_optional = self.nodes.null_branch(place.id).is_some();
        if is_struct_union(self.nodes, place.id, self.options) {
            return TypeUse {
                is_optional,
                ..place
            };
        }
        // `false` sorts first, so this is the branch that is not `null`, if there is one.
        let value = branches
            .iter()
            .copied()
            .min_by_key(|&branch| self.nodes[branch].is_null());
        let is_kept =
            |default: &&Json| **default != Json::Null && !self.options.has_javas_defaults();
        let (field_doc, field_default) = (place.field_doc, place.field_default.filter(is_kept));
        TypeUse {
            is_optional,
            field_doc,
            field_default,
            original_type: place.original_type,
            ..TypeUse::of(value.unwrap_or(place.id))
        }
    }

    /// The type and its parts, without labels.
    fn structure(&mut self, id: NodeId, own_id: SchemaId, level: usize) -> Result<SchemaBuilder> {
        let node = &self.nodes[id];
        match &node.shape {
            Shape::Array(items) => self.array(*items, level),
            Shape::Map(values) => {
                let values = self.schema(TypeUse::of(*values), level)?;
                Ok(SchemaBuilder::map(SchemaBuilder::string(), values))
            }
            Shape::Union(_) => self.union(id, level),
            Shape::Record(_, fields) => match *self.owners.entry(id).or_insert(own_id) {
                owner if owner == own_id => self.record(fields, level),
                owner => Ok(SchemaBuilder::structure().fields_of(owner)),
            },
            _ => match Packed::of_avro(node, self.options) {
                // These are the fields of Debezium's `VariableScaleDecimal`.
                Some(Packed::BigDecimal) => Ok(SchemaBuilder::structure()
                    .field("scale", SchemaBuilder::int32())
                    .field("value", SchemaBuilder::bytes())),
                Some(Packed::Uuid | Packed::Duration) => Ok(SchemaBuilder::string()),
                None => base_type(node).map(SchemaBuilder::new),
            },
        }
    }

    fn array(&mut self, items: NodeId, level: usize) -> Result<SchemaBuilder> {
        let Some([key, value]) = entry_positions(&self.nodes[items])? else {
            return self
                .schema(TypeUse::of(items), level)
                .map(SchemaBuilder::array);
        };
        let fields = self.nodes[items].fields();
        let keys = self.schema(TypeUse::of(fields[key].node), level)?;
        Ok(SchemaBuilder::map(
            keys,
            self.schema(TypeUse::of(fields[value].node), level)?,
        ))
    }

    fn record(&mut self, fields: &'a [Field], level: usize) -> Result<SchemaBuilder> {
        let mut builder = SchemaBuilder::structure();
        for field in fields {
            let place = TypeUse {
                field_doc: field
                    .doc
                    .as_deref()
                    .filter(|_| self.options.discard_type_doc_default),
                field_default: field.default.as_ref(),
                original_type: field.original_type.as_deref(),
                ..TypeUse::of(field.node)
            };
            let schema = self
                .schema(place, level)
                .map_err(|error| error.in_field(&field.name))?;
            builder = builder.field(field.name.as_str(), schema);
        }
        Ok(builder)
    }

    fn union(&mut self, id: NodeId, level: usize) -> Result<SchemaBuilder> {
        let mut builder = self.open_union();
        for (index, branch) in self.nodes.value_branches(id) {
            let name = self.branch_name(index, &self.nodes[branch]);
            let schema = self.schema(
                TypeUse {
                    is_optional: true,
                    ..TypeUse::of(branch)
                },
                level,
            );
            builder = builder.field(
                name.as_str(),
                schema.map_err(|error| error.in_field(&name))?,
            );
        }
        Ok(builder)
    }

    fn open_union(&mut self) -> SchemaBuilder {
        if !self.options.generalized {
            return SchemaBuilder::structure().name(marks::UNION);
        }
        let name = format!("connect_union_{}", self.unions);
        self.unions += 1;
        SchemaBuilder::structure()
            .name(name.as_str())
            .parameter(marks::GENERALIZED_UNION, name)
    }

    fn branch_name(&self, index: usize, branch: &Node) -> String {
        match branch.name() {
            // As in Java, the index counts the null branch too.
            _ if self.options.generalized => format!("connect_union_field_{index}"),
            Some(name) if self.options.enhanced => name.full().to_owned(),
            Some(name) => name.short().to_owned(),
            None => branch.shape.keyword().to_owned(),
        }
    }

    /// Adds the name, version, doc, parameters and default, and defines the schema as `id`.
    fn define(
        &mut self,
        id: SchemaId,
        mut builder: SchemaBuilder,
        place: TypeUse<'a>,
    ) -> Result<()> {
        let node = &self.nodes[place.id];
        let stated = typed_property(node, marks::VERSION, "a whole number", Json::as_number)?;
        // A logical type keeps Connect's version 1, whatever version the subject has. Only the
        // top schema has the subject's.
        let version = stated
            .or(logical::read_as(node, self.options).map(|_| 1))
            .or(place.version);
        builder = builder.optional_if(place.is_optional).version(version);
        if let Some(name) = connect_name(node, self.options)? {
            builder = builder.name(self.counted(name)?);
        }
        if let Some(doc) = self.doc(node, place)? {
            builder = builder.doc(self.counted(doc)?);
        }
        for (name, value) in parameters(node, self.options)? {
            let own = place.original_type.filter(|_| name == ORIGINAL_TYPE_INFO);
            let value = own.unwrap_or(&value);
            builder = builder.parameter(self.counted(&name)?, self.counted(value)?);
        }
        let builder = self.with_default(builder, place)?;
        self.graph.define(id, builder);
        Ok(())
    }

    fn doc(&self, node: &'a Node, place: TypeUse<'a>) -> Result<Option<&'a str>> {
        if self.options.discard_type_doc_default {
            let doc = place.field_doc.or_else(|| node.named()?.doc.as_deref());
            return doc.map_or_else(|| text_property(node, marks::DOC), |doc| Ok(Some(doc)));
        }
        if self.options.meta_data {
            text_property(node, marks::DOC)
        } else {
            Ok(None)
        }
    }

    fn with_default(
        &mut self,
        builder: SchemaBuilder,
        place: TypeUse<'a>,
    ) -> Result<SchemaBuilder> {
        let of_type = self.nodes[place.id].property(marks::DEFAULT);
        let Some(default) = self.default(place.id, place.field_default)? else {
            let default = self.default(place.id, of_type.filter(|_| !place.is_reuse))?;
            return Ok(builder.default_value(default));
        };
        let builder = builder.default_value(default);
        // The mark tells a writer that the default belongs to the field, so that the Avro
        // schema comes back without a `connect.default`.
        let is_marked =
            self.options.meta_data && !self.options.discard_type_doc_default && of_type.is_none();
        Ok(if is_marked {
            builder.parameter(marks::FIELD_DEFAULT, "true")
        } else {
            builder
        })
    }

    /// A default of the wrong type counts as none, but `null` suits any type.
    fn default(&mut self, id: NodeId, json: Option<&Json>) -> Result<Option<Value>> {
        let json = match json {
            None => return Ok(None),
            Some(Json::Null) => return Ok(Some(Value::Null)),
            Some(json) => json,
        };
        let value = (self.read_default)(id, json)?;
        // A union's default can only be of its first field.
        let is_union = matches!(self.nodes[id].shape, Shape::Union(_));
        Ok(value.filter(|value| match value {
            Value::Struct(fields) if is_union => {
                fields.first().is_some_and(|first| !first.is_null())
            }
            _ => true,
        }))
    }

    fn counted<'t>(&mut self, text: &'t str) -> Result<&'t str> {
        self.label_bytes += text.len();
        self.options
            .limits
            .check_schema_bytes(self.label_bytes)
            .map(|()| text)
    }
}
