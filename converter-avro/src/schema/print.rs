//! A schema's text, exactly as Java prints it.

use std::fmt;

use converter_core::data_transfer::ORIGINAL_TYPE_INFO;
use converter_core::json_text::Json;
use foldhash::HashSet;

use super::{AvroSchema, Field, Name, Named, Node, NodeId, Nodes, Properties, Shape};

/// Aliases, which only a parsed schema has, are left out.
impl fmt::Display for AvroSchema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Printer {
            nodes: &self.nodes,
            defined: HashSet::default(),
        }
        .node(self.root, "")
        .fmt(f)
    }
}

struct Printer<'a> {
    nodes: &'a Nodes,
    defined: HashSet<&'a Name>,
}

impl<'a> Printer<'a> {
    fn node(&mut self, id: NodeId, namespace: &str) -> Json {
        let node = &self.nodes[id];
        // Avro allows one definition of a name, and every later use is the name alone.
        if let Some(name) = node.name()
            && !self.defined.insert(name)
        {
            return self.reference(name, namespace);
        }
        if let Shape::Union(branches) = &node.shape {
            return Json::Array(
                branches
                    .iter()
                    .map(|&id| self.node(id, namespace))
                    .collect(),
            );
        }
        let mut members = vec![member("type", node.shape.keyword())];
        members.extend(
            node.named()
                .into_iter()
                .flat_map(|named| name_members(named, namespace)),
        );
        self.add_contents(node, namespace, &mut members);
        members.extend(node.properties.iter().cloned());
        // A primitive without properties is its bare name.
        if members.len() == 1 {
            node.shape.keyword().into()
        } else {
            Json::Object(members)
        }
    }

    fn add_contents(&mut self, node: &'a Node, namespace: &str, members: &mut Properties) {
        match &node.shape {
            Shape::Array(items) => members.push(member("items", self.node(*items, namespace))),
            Shape::Map(values) => members.push(member("values", self.node(*values, namespace))),
            Shape::Record(named, fields) => {
                let fields = fields
                    .iter()
                    .map(|field| self.field(field, named.name.namespace()));
                members.push(member("fields", Json::Array(fields.collect())));
            }
            Shape::Enum(_, symbols) => {
                let names = symbols.names.iter().cloned().map(Json::from);
                members.push(member("symbols", Json::Array(names.collect())));
                members.extend(
                    symbols
                        .default
                        .clone()
                        .map(|default| member("default", default)),
                );
            }
            Shape::Fixed(_, size) => members.push(member("size", Json::number(size))),
            _ => {}
        }
    }

    fn field(&mut self, field: &Field, namespace: &str) -> Json {
        let mut members = vec![member("name", field.name.as_str())];
        members.push(member("type", self.node(field.node, namespace)));
        members.extend(field.doc.clone().map(|doc| member("doc", doc)));
        members.extend(
            field
                .default
                .clone()
                .map(|default| member("default", default)),
        );
        members.extend((field.original_type.as_deref()).map(|it| member(ORIGINAL_TYPE_INFO, it)));
        Json::Object(members)
    }

    fn reference(&self, name: &Name, namespace: &str) -> Json {
        // A short name such as `int` or `record` would be read as the keyword.
        let is_keyword = Shape::primitive(name.short()).is_some()
            || ["array", "map", "union", "record", "enum", "fixed"].contains(&name.short());
        if name.namespace() == namespace {
            return if is_keyword {
                name.full()
            } else {
                name.short()
            }
            .into();
        }
        // Without a leading dot, a reader would take the type of that name in the namespace.
        if name.namespace().is_empty() && self.defined.contains(&Name::new(name.full(), namespace))
        {
            return format!(".{}", name.full()).into();
        }
        name.full().into()
    }
}

fn name_members(Named { name, doc, .. }: &Named, enclosing: &str) -> Properties {
    let mut members = vec![member("name", name.short())];
    // A name without a namespace, inside one, must say so with `"namespace":""`.
    if name.namespace() != enclosing {
        members.push(member("namespace", name.namespace()));
    }
    members.extend(doc.clone().map(|doc| member("doc", doc)));
    members
}

fn member(name: &str, value: impl Into<Json>) -> (String, Json) {
    (name.to_owned(), value.into())
}
