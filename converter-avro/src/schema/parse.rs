//! Reading a schema's text.

use converter_core::internal::json::Json;
use converter_core::internal::text::Quoted;
use converter_core::{Error, Limits, Result};
use foldhash::{HashMap, HashSet};

use super::{
    AvroSchema, Field, Name, Named, NodeId, Nodes, Properties, Shape, Symbols, check_identifier,
};

/// The members of a type's object that are not properties.
const RESERVED: &[&str] = &[
    "type",
    "name",
    "namespace",
    "doc",
    "aliases",
    "fields",
    "symbols",
    "size",
    "items",
    "values",
];

/// An optional map of pairs is a union, an array, a record, its fields, and one field.
const JSON_LEVELS: usize = 5;

impl AvroSchema {
    pub(crate) fn parse(text: &str, limits: &Limits) -> Result<Self> {
        Self::parse_with_references(text, [], limits)
    }

    /// Each of `references` may use the types of those before it, and `text` those of all.
    pub(crate) fn parse_with_references<'a>(
        text: &str,
        references: impl IntoIterator<Item = &'a str>,
        limits: &Limits,
    ) -> Result<Self> {
        let mut parser = Parser::default();
        for reference in references {
            let parsed = parser.document(reference, limits);
            parsed.map_err(|error| error.context("a referenced Avro schema is invalid"))?;
        }
        let root = parser.document(text, limits);
        let root = root.map_err(|error| error.context("the Avro schema is invalid"))?;
        Ok(Self { nodes: parser.nodes, root })
    }
}

#[derive(Default)]
struct Parser {
    nodes: Nodes,
    known: HashMap<Name, NodeId>,
    /// Two documents may each carry a copy of one type, but one document may not.
    defined_here: HashSet<Name>,
}

impl Parser {
    fn document(&mut self, text: &str, limits: &Limits) -> Result<NodeId> {
        self.defined_here.clear();
        self.node(&Json::parse_with_span(text, limits, JSON_LEVELS)?, "")
    }

    fn node(&mut self, json: &Json, namespace: &str) -> Result<NodeId> {
        match json {
            Json::String(name) => self.by_name(name, namespace, Vec::new()),
            Json::Array(branches) => self.union(branches, namespace),
            Json::Object(_) => match text(json, "type")? {
                "record" | "error" => self.record(json, namespace),
                "enum" => self.enumeration(json, namespace),
                "fixed" => self.fixed(json, namespace),
                "array" => self.container(json, namespace, "items", Shape::Array),
                "map" => self.container(json, namespace, "values", Shape::Map),
                name => self.by_name(name, namespace, properties(json)),
            },
            _ => Err(expected("a type", Some(json))),
        }
    }

    fn by_name(&mut self, name: &str, namespace: &str, properties: Properties) -> Result<NodeId> {
        if let Some(shape) = Shape::primitive(name) {
            return Ok(self.nodes.add(shape, properties));
        }
        let find = |namespace| self.known.get(&Name::new(name, namespace)).copied();
        find(namespace).or_else(|| find("")).ok_or_else(|| {
            Error::data(format!("the type {} is not defined", Quoted(name)))
                .with_help("define it before its first use, or list its schema as a reference")
        })
    }

    fn union(&mut self, branches: &[Json], namespace: &str) -> Result<NodeId> {
        let mut ids = Vec::with_capacity(branches.len());
        for branch in branches {
            ids.push(self.node(branch, namespace)?);
        }
        self.nodes.add_union(ids)
    }

    fn container(
        &mut self,
        json: &Json,
        namespace: &str,
        part: &str,
        shape: fn(NodeId) -> Shape,
    ) -> Result<NodeId> {
        let part = self.node(member(json, part, "a type", Some)?, namespace)?;
        Ok(self.nodes.add(shape(part), properties(json)))
    }

    fn record(&mut self, json: &Json, namespace: &str) -> Result<NodeId> {
        let named = named(json, namespace)?;
        let namespace = named.name.namespace().to_owned();
        let id = self.define(named, properties(json), |named| Shape::Record(named, Vec::new()))?;
        let mut fields = Vec::new();
        for field in member(json, "fields", "an array", Json::as_array)? {
            fields.push(self.field(field, &namespace)?);
        }
        self.nodes.set_fields(id, fields)?;
        Ok(id)
    }

    fn field(&mut self, json: &Json, namespace: &str) -> Result<Field> {
        let name = text(json, "name")?;
        check_identifier(name)?;
        let node = member(json, "type", "a type", Some).and_then(|json| self.node(json, namespace));
        Ok(Field {
            name: name.to_owned(),
            node: node.map_err(|error| error.in_field(name))?,
            doc: optional_text(json, "doc"),
            default: json.get("default").cloned(),
            aliases: aliases(json)?,
        })
    }

    fn enumeration(&mut self, json: &Json, namespace: &str) -> Result<NodeId> {
        let symbols = Symbols::new(texts(json, "symbols")?, optional_text(json, "default"))?;
        let mut properties = properties(json);
        properties.retain(|(name, _)| name != "default");
        self.define(named(json, namespace)?, properties, |named| Shape::Enum(named, symbols))
    }

    fn fixed(&mut self, json: &Json, namespace: &str) -> Result<NodeId> {
        let size = member(json, "size", "a size in bytes", Json::as_number)?;
        self.define(named(json, namespace)?, properties(json), |named| Shape::Fixed(named, size))
    }

    fn define(
        &mut self,
        named: Named,
        properties: Properties,
        shape: impl FnOnce(Named) -> Shape,
    ) -> Result<NodeId> {
        let name = named.name.clone();
        if !self.defined_here.insert(name.clone()) {
            return Err(Error::data(format!("the type {name} is defined twice")));
        }
        let id = self.nodes.add(shape(named), properties);
        self.known.insert(name, id);
        Ok(id)
    }
}

fn named(json: &Json, enclosing: &str) -> Result<Named> {
    let namespace = json.get("namespace").and_then(Json::as_str).unwrap_or(enclosing);
    let name = Name::checked(text(json, "name")?, namespace)?;
    let aliases = aliases(json)?.iter().map(|alias| Name::new(alias, name.namespace())).collect();
    Ok(Named { name, doc: optional_text(json, "doc"), aliases })
}

fn properties(json: &Json) -> Properties {
    let members = json.as_object().unwrap_or_default().iter();
    members.filter(|(name, _)| !RESERVED.contains(&name.as_str())).cloned().collect()
}

fn aliases(json: &Json) -> Result<Vec<String>> {
    json.get("aliases").map_or(Ok(Vec::new()), |_| texts(json, "aliases"))
}

fn text<'a>(json: &'a Json, name: &str) -> Result<&'a str> {
    member(json, name, "a string", Json::as_str)
}

fn optional_text(json: &Json, name: &str) -> Option<String> {
    json.get(name)?.as_str().map(str::to_owned)
}

fn texts(json: &Json, name: &str) -> Result<Vec<String>> {
    member(json, name, "an array of strings", |json| {
        json.as_array()?.iter().map(|item| item.as_str().map(str::to_owned)).collect()
    })
}

fn member<'a, T>(
    json: &'a Json,
    name: &str,
    what: &str,
    read: impl FnOnce(&'a Json) -> Option<T>,
) -> Result<T> {
    let found = json.get(name);
    found.and_then(read).ok_or_else(|| expected(&format!("{what} as `{name}`"), found))
}

fn expected(what: &str, found: Option<&Json>) -> Error {
    Error::data(format!("expected {what}, found {}", found.map_or("none", Json::describe)))
}
