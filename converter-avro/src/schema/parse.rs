//! Reading a schema's text.

use std::io;
use std::rc::Rc;

use converter_core::data_transfer::ORIGINAL_TYPE_INFO;
use converter_core::json_text::Json;
use converter_core::text::Quoted;
use converter_core::{Error, Limits, Result};
use foldhash::{HashMap, HashSet};
use json_comments::CommentSettings;

use super::{AvroSchema, Field, Name, Named, NodeId, Nodes, Properties, Shape, Symbols};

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

const NAMED: &[&str] = &["record", "error", "enum", "fixed"];

/// How many levels of JSON one level of data can take. An optional map of pairs takes most: a
/// union, an array, a record, its list of fields, and one field.
const JSON_LEVELS: usize = 5;

impl AvroSchema {
    pub(crate) fn parse(text: &str, limits: &Limits) -> Result<Self> {
        Self::parse_with_references(text, [], limits)
    }

    /// Each of `references` may use the types of those before it, and `text` those of all.
    pub(crate) fn parse_with_references<'a>(
        text: &'a str,
        references: impl IntoIterator<Item = &'a str>,
        limits: &Limits,
    ) -> Result<Self> {
        let (mut nodes, mut known) = (Nodes::default(), HashMap::default());
        let mut document = |text| {
            let root = parse_json(text, limits)?;
            let (nodes, known) = (&mut nodes, &mut known);
            let defined_here = HashMap::default();
            Parser {
                nodes,
                known,
                limits,
                root: &root,
                defined_here,
                definitions: None,
                depth: 0,
            }
            .node(&root, "")
        };
        for reference in references {
            let parsed = document(reference);
            parsed.map_err(|error| error.context("a referenced Avro schema is invalid"))?;
        }
        let root = document(text).map_err(|error| error.context("the Avro schema is invalid"))?;
        Ok(Self { nodes, root })
    }
}

/// Reads one document.
struct Parser<'a> {
    nodes: &'a mut Nodes,
    known: &'a mut HashMap<Name, NodeId>,
    limits: &'a Limits,
    root: &'a Json,
    /// Two documents may each carry a copy of one type, but one document may not.
    defined_here: HashMap<Name, &'a Json>,
    /// All the document's named types, gathered when one is first used before its definition.
    definitions: Option<HashMap<Name, &'a Json>>,
    /// The depth of recursion. Types that are used before their definition can nest deeper than the
    /// text does.
    depth: usize,
}

impl<'a> Parser<'a> {
    fn node(&mut self, json: &'a Json, namespace: &str) -> Result<NodeId> {
        self.limits.check_nesting(self.depth / JSON_LEVELS)?;
        self.depth += 1;
        let id = self.by_kind(json, namespace);
        self.depth -= 1;
        id
    }

    fn by_kind(&mut self, json: &'a Json, namespace: &str) -> Result<NodeId> {
        match json {
            Json::String(name) => self.by_name(name, namespace, Vec::new()),
            Json::Array(branches) => self.union(branches, namespace),
            Json::Object(_) => match text(json, "type")? {
                keyword if NAMED.contains(&keyword) => self.definition(json, keyword, namespace),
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
        // As in Java, a short name that the enclosing namespace lacks is looked for in the empty
        // one.
        let names = [namespace, ""].map(|namespace| Name::new(name, namespace));
        if let Some(&id) = names.iter().find_map(|name| self.known.get(name)) {
            return Ok(id);
        }
        let definitions = self
            .definitions
            .get_or_insert_with(|| definitions(self.root));
        let later = names
            .iter()
            .find_map(|name| Some((name, *definitions.get(name)?)));
        let (name, json) = later.ok_or_else(|| {
            Error::data(format!("the type {} is not defined", Quoted(name)))
                .with_help("define it, or list its schema as a reference")
        })?;
        self.node(json, name.namespace())
    }

    fn definition(&mut self, json: &'a Json, keyword: &str, namespace: &str) -> Result<NodeId> {
        let named = named(json, namespace)?;
        match self.defined_here.insert(named.name.clone(), json) {
            // It was read when it was first used.
            Some(earlier) if std::ptr::eq(earlier, json) => Ok(self.known[&named.name]),
            Some(_) => Err(Error::data(format!(
                "the type {} is defined twice",
                named.name
            ))),
            None if keyword == "enum" => self.enumeration(json, named),
            None if keyword == "fixed" => self.fixed(json, named),
            None => self.record(json, named),
        }
    }

    fn union(&mut self, branches: &'a [Json], namespace: &str) -> Result<NodeId> {
        let mut ids = Vec::with_capacity(branches.len());
        for branch in branches {
            ids.push(self.node(branch, namespace)?);
        }
        self.nodes.add_union(ids)
    }

    fn container(
        &mut self,
        json: &'a Json,
        namespace: &str,
        part: &str,
        shape: fn(NodeId) -> Shape,
    ) -> Result<NodeId> {
        let part = self.node(member(json, part, "a type", Some)?, namespace)?;
        Ok(self.nodes.add(shape(part), properties(json)))
    }

    fn record(&mut self, json: &'a Json, named: Named) -> Result<NodeId> {
        let namespace = named.name.namespace().to_owned();
        // The record is defined before its fields are read, so that they can refer to it.
        let id = self.define(named, properties(json), |named| {
            Shape::Record(named, Vec::new())
        });
        let mut fields = Vec::new();
        for field in member(json, "fields", "an array", Json::as_array)? {
            fields.push(self.field(field, &namespace)?);
        }
        self.nodes.set_fields(id, fields)?;
        Ok(id)
    }

    fn field(&mut self, json: &'a Json, namespace: &str) -> Result<Field> {
        let name = text(json, "name")?;
        let node = member(json, "type", "a type", Some).and_then(|json| self.node(json, namespace));
        Ok(Field {
            name: name.to_owned(),
            node: node.map_err(|error| error.in_field(name))?,
            doc: optional_text(json, "doc"),
            default: json.get("default").cloned(),
            aliases: aliases(json)?,
            original_type: optional_text(json, ORIGINAL_TYPE_INFO),
        })
    }

    fn enumeration(&mut self, json: &Json, named: Named) -> Result<NodeId> {
        let symbols = Symbols::new(texts(json, "symbols")?, optional_text(json, "default"))?;
        let mut properties = properties(json);
        // An enum's `default` is kept with its symbols, and would otherwise be printed twice.
        properties.retain(|(name, _)| name != "default");
        Ok(self.define(named, properties, |named| Shape::Enum(named, symbols)))
    }

    fn fixed(&mut self, json: &Json, named: Named) -> Result<NodeId> {
        let size = member(json, "size", "a size in bytes", Json::as_number)?;
        Ok(self.define(named, properties(json), |named| Shape::Fixed(named, size)))
    }

    fn define(
        &mut self,
        named: Named,
        properties: Properties,
        shape: impl FnOnce(Named) -> Shape,
    ) -> NodeId {
        let name = named.name.clone();
        let id = self.nodes.add(shape(named), properties);
        self.known.insert(name, id);
        id
    }
}

/// Like Java, it takes `//` and `/* */` comments.
fn parse_json(text: &str, limits: &Limits) -> Result<Json> {
    limits.check_schema_bytes(text.len())?;
    let stripped = CommentSettings::c_style().strip_comments(text.as_bytes());
    // What cannot be stripped is no JSON either, and that parser says where.
    let stripped = io::read_to_string(stripped);
    Json::parse_with_span(stripped.as_deref().unwrap_or(text), limits, JSON_LEVELS)
}

/// The named types that a document defines, and those that it takes from others.
#[derive(Default)]
pub(crate) struct TypeNames {
    defined: HashSet<Name>,
    foreign: HashSet<Name>,
}

impl TypeNames {
    /// A text that is no JSON has none, and fails when it is parsed.
    pub(crate) fn of(document: &str, limits: &Limits) -> Self {
        let Ok(root) = parse_json(document, limits) else {
            return Self::default();
        };
        let defined: HashSet<_> = definitions(&root).into_keys().collect();
        let mut foreign = HashSet::default();
        visit_types(&root, |json, namespace, _| {
            let Some(name) = json.as_str().or_else(|| text(json, "type").ok()) else {
                return;
            };
            let names = [namespace, ""].map(|namespace| Name::new(name, namespace));
            if !names.iter().any(|name| defined.contains(name)) {
                foreign.extend(names);
            }
        });
        Self { defined, foreign }
    }

    pub(crate) fn needs(&self, other: &Self) -> bool {
        !self.foreign.is_disjoint(&other.defined)
    }
}

/// The named types of a document. What is wrong with one is found when it is read.
fn definitions(root: &Json) -> HashMap<Name, &Json> {
    let mut found = HashMap::default();
    visit_types(root, |json, _, name| found.extend(name.zip(Some(json))));
    found
}

/// Visits each type with the namespace inside it, and with its name if it is a definition.
fn visit_types<'a>(root: &'a Json, mut visit: impl FnMut(&'a Json, &str, Option<Name>)) {
    let mut pending = vec![(root, Rc::<str>::from(""))];
    while let Some((json, mut namespace)) = pending.pop() {
        let keyword = text(json, "type").ok().filter(|it| NAMED.contains(it));
        let name = keyword.and_then(|_| Some(named(json, &namespace).ok()?.name));
        if let Some(name) = &name {
            namespace = name.namespace().into();
        }
        visit(json, &namespace, name);
        let fields = json
            .get("fields")
            .and_then(Json::as_array)
            .unwrap_or_default();
        let parts = (fields.iter().filter_map(|field| field.get("type")))
            .chain(
                ["items", "values"]
                    .into_iter()
                    .filter_map(|part| json.get(part)),
            )
            .chain(json.as_array().unwrap_or_default());
        pending.extend(parts.map(|part| (part, Rc::clone(&namespace))));
    }
}

fn named(json: &Json, enclosing: &str) -> Result<Named> {
    let namespace = json
        .get("namespace")
        .and_then(Json::as_str)
        .unwrap_or(enclosing);
    let name = Name::defined(text(json, "name")?, namespace)?;
    let aliases = aliases(json)?
        .iter()
        .map(|alias| Name::new(alias, name.namespace()))
        .collect();
    Ok(Named {
        name,
        doc: optional_text(json, "doc"),
        aliases,
    })
}

/// Whether a member of a type's object is one that Avro leaves to others.
pub(crate) fn is_property(name: &str) -> bool {
    !RESERVED.contains(&name)
}

fn properties(json: &Json) -> Properties {
    let members = json.as_object().unwrap_or_default().iter();
    members
        .filter(|(name, _)| is_property(name))
        .cloned()
        .collect()
}

fn aliases(json: &Json) -> Result<Vec<String>> {
    json.get("aliases")
        .map_or(Ok(Vec::new()), |_| texts(json, "aliases"))
}

fn text<'a>(json: &'a Json, name: &str) -> Result<&'a str> {
    member(json, name, "a string", Json::as_str)
}

fn optional_text(json: &Json, name: &str) -> Option<String> {
    json.get(name)?.as_str().map(str::to_owned)
}

fn texts(json: &Json, name: &str) -> Result<Vec<String>> {
    member(json, name, "an array of strings", |json| {
        json.as_array()?
            .iter()
            .map(|item| item.as_str().map(str::to_owned))
            .collect()
    })
}

fn member<'a, T>(
    json: &'a Json,
    name: &str,
    what: &str,
    read: impl FnOnce(&'a Json) -> Option<T>,
) -> Result<T> {
    let found = json.get(name);
    found
        .and_then(read)
        .ok_or_else(|| expected(&format!("{what} as `{name}`"), found))
}

fn expected(what: &str, found: Option<&Json>) -> Error {
    Error::data(format!(
        "expected {what}, found {}",
        found.map_or("none", Json::describe)
    ))
}
