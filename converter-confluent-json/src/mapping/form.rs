//! Which Connect type a JSON Schema stands for, one node at a time.

use converter_core::internal::json::Json;
use converter_core::internal::text::Quoted;
use converter_core::{Result, Type};

use super::NUMBER_TYPES;
use super::properties::{Property, merged_properties, own_properties};
use crate::schema::{Draft, KEYWORDS_BY_TYPE, Node};
use crate::settings::Options;

/// A schema, or one entry of its list of types.
#[derive(Clone, Copy)]
pub(super) struct Place<'d> {
    pub(super) node: Node<'d>,
    /// The entry. It has its type's keywords, and none of the others.
    pub(super) entry: Option<&'d str>,
}

/// What a [`Place`] stands for.
pub(super) enum Form<'d> {
    Reference(Node<'d>),
    /// Just another place.
    Same(Place<'d>),
    /// Another place, or null.
    Nullable(Place<'d>),
    Defined(Shape<'d>, Labels),
}

pub(super) enum Shape<'d> {
    Scalar(Type),
    Enum(Vec<Node<'d>>),
    Variant,
    /// Without a schema, the items are Variants.
    Array(Option<Node<'d>>),
    /// A map with string keys. Without a schema, the values are Variants.
    Object(Option<Node<'d>>),
    Entries {
        key: Node<'d>,
        value: Node<'d>,
    },
    Struct(Vec<Property<'d>>),
    /// A struct of the properties of several schemas.
    Merged {
        properties: Vec<Property<'d>>,
        has_null: bool,
    },
    Union {
        branches: Vec<Place<'d>>,
        has_null: bool,
    },
}

/// Java drops the labels of a schema that its parser takes for a combination of several.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Labels {
    Kept,
    Lost,
}

impl<'d> From<Node<'d>> for Place<'d> {
    fn from(node: Node<'d>) -> Self {
        Self { node, entry: None }
    }
}

impl<'d> Place<'d> {
    pub(super) fn form(self, options: &Options) -> Result<Form<'d>> {
        let Self { node, entry } = self;
        if let Some(name) = entry {
            return Ok(Form::Defined(self.shape_of_type(name, options)?, Labels::Lost));
        }
        match node.json {
            Json::Object(_) => {}
            Json::Boolean(true) => return Ok(Form::Defined(Shape::Variant, Labels::Lost)),
            Json::Boolean(false) => return Err(node.fault("false", "allows no value")),
            other => return Err(node.fault(other.describe(), "is no schema")),
        }
        let adds_properties = is_modern(node, options) && has_properties(node);
        if let Some(target) = node.target()?.filter(|_| !adds_properties) {
            return Ok(Form::Reference(target));
        }
        match self.combination(options)? {
            Some(form) => Ok(form),
            None => self.simple_form(options),
        }
    }

    fn combination(self, options: &Options) -> Result<Option<Form<'d>>> {
        let node = self.node;
        let parts = node.list("allOf")?;
        if let Some(&[only]) = parts.as_deref()
            && options.flattens
            && !(node.has("type") || has_properties(node))
        {
            return Ok(Some(Form::Same(only.into())));
        }
        let is_combined = ["oneOf", "anyOf", "if", "not", "$ref"].iter().any(|it| node.has(it));
        if parts.is_some() || has_properties(node) && is_combined {
            let properties = merged_properties(node, options)?;
            if !properties.is_empty() {
                let has_null =
                    self.entries()?.into_iter().flatten().any(|it| it.entry == Some("null"));
                return Ok(Some(Form::Defined(
                    Shape::Merged { properties, has_null },
                    Labels::Lost,
                )));
            }
        }
        if let Some(part) = parts.map(|parts| self.typed_part(&parts)).transpose()?.flatten() {
            return Ok(Some(Form::Same(part.into())));
        }
        for keyword in ["oneOf", "anyOf"] {
            if let Some(branches) = node.list(keyword)? {
                let labels = labels_unless(node, &["type", "enum", "not"]);
                let branches = branches.into_iter().map(Place::from).collect();
                return self.choice(keyword, branches, labels, options).map(Some);
            }
        }
        self.entries()?
            .map(|entries| self.choice("type", entries, Labels::Kept, options))
            .transpose()
    }

    /// The entries of a list of types.
    fn entries(self) -> Result<Option<Vec<Self>>> {
        if self.node.text("type").is_some() {
            return Ok(None);
        }
        let entry = |name: Node<'d>| match name.json.as_str() {
            Some(name) => Ok(Self { entry: Some(name), ..self }),
            None => Err(self.node.fault("type", "must list strings")),
        };
        self.node.list("type")?.map(|names| names.into_iter().map(entry).collect()).transpose()
    }

    /// The first part of `allOf` that names a type or, if the schema names none either, implies one.
    fn typed_part(self, parts: &[Node<'d>]) -> Result<Option<Node<'d>>> {
        let names_type = |node: Node<'_>| {
            ["type", "enum", "const", "oneOf", "anyOf", "allOf"].iter().any(|it| node.has(it))
        };
        let targets = parts.iter().map(|part| part.resolved()).collect::<Result<Vec<_>>>()?;
        let implied = || {
            let is_open = !self.node.has("type");
            targets.iter().position(|&target| is_open && implied_type(target).is_some())
        };
        Ok(targets
            .iter()
            .position(|&target| names_type(target))
            .or_else(implied)
            .map(|at| parts[at]))
    }

    fn choice(
        self,
        keyword: &str,
        all: Vec<Self>,
        labels: Labels,
        options: &Options,
    ) -> Result<Form<'d>> {
        let (count, mut branches) = (all.len(), Vec::new());
        for branch in all {
            if !branch.is_null()? {
                branches.push(branch);
            }
        }
        Ok(match (&branches[..], count) {
            ([], _) => {
                return Err(self
                    .node
                    .fault(keyword, "allows no value but null, which has no Connect type"));
            }
            (&[only], 1) if options.flattens => Form::Same(only),
            (&[only], 2) => Form::Nullable(only),
            _ => Form::Defined(Shape::Union { has_null: branches.len() < count, branches }, labels),
        })
    }

    fn is_null(self) -> Result<bool> {
        match self.entry {
            Some(name) => Ok(name == "null"),
            None => Ok(self.node.resolved()?.text("type") == Some("null")),
        }
    }

    fn simple_form(self, options: &Options) -> Result<Form<'d>> {
        let node = self.node;
        let (named, symbols) = (node.text("type"), node.symbols()?);
        let is_constrained = symbols.is_some() || node.has("not") || node.has("allOf");
        let shape = match (named, symbols) {
            (None, Some(symbols)) => return Ok(Form::Defined(untyped_enum(symbols), Labels::Kept)),
            (Some("string"), Some(symbols)) if node.has("enum") => Shape::Enum(symbols),
            _ => match named.or_else(|| implied_type(node)) {
                Some(name) => self.shape_of_type(name, options)?,
                None => Shape::Variant,
            },
        };
        let is_formatted_number = matches!(named, Some("integer" | "number"))
            && node.has("format")
            && !is_modern(node, options);
        Ok(match shape {
            // Without its labels a Decimal would be bytes, which no number can be read as.
            Shape::Scalar(Type::Bytes) if named != Some("string") => {
                Form::Defined(shape, Labels::Kept)
            }
            Shape::Scalar(_) | Shape::Enum(_) if is_constrained || is_formatted_number => {
                Form::Defined(shape, Labels::Lost)
            }
            _ => Form::Defined(shape, Labels::Kept),
        })
    }

    fn shape_of_type(self, name: &str, options: &Options) -> Result<Shape<'d>> {
        let node = self.node;
        let connect_type = node.text("connect.type").filter(|_| self.entry.is_none());
        Ok(match (name, connect_type) {
            ("boolean", _) => Shape::Scalar(Type::Boolean),
            ("string", Some("bytes")) => Shape::Scalar(Type::Bytes),
            ("string", _) => Shape::Scalar(Type::String),
            ("integer", None) => Shape::Scalar(Type::Int64),
            ("number", None) => Shape::Scalar(Type::Float64),
            ("integer" | "number", Some(named)) => Shape::Scalar(number_type(node, named)?),
            ("array", Some("map")) => entries_of(node)?,
            ("array", _) => Shape::Array(items_of(node, options)?),
            ("object", Some("map")) => Shape::Object(values_of(node)),
            ("object", _) if has_properties(node) || self.is_empty_struct() => {
                Shape::Struct(own_properties(node, options)?)
            }
            ("object", _) => Shape::Object(values_of(node)),
            ("null", _) => {
                return Err(node.fault("type", "allows only null, which has no Connect type"));
            }
            _ => {
                return Err(
                    node.fault("type", format_args!("has the unknown name {}", Quoted(name)))
                );
            }
        })
    }

    /// Whether an object without properties allows no members, or was written from a struct.
    fn is_empty_struct(self) -> bool {
        let node = self.node;
        let is_ours = ["connect.index", "connect.version", "connect.type", "connect.parameters"]
            .iter()
            .any(|keyword| node.has(keyword));
        is_ours && self.entry.is_none()
            || node.is_false("additionalProperties") && !node.has("patternProperties")
            || node.get("maxProperties").is_some_and(|most| most.json.as_number() == Some(0))
    }
}

pub(super) fn is_modern(node: Node<'_>, options: &Options) -> bool {
    node.draft() > Draft::V7 && !options.ignores_modern_drafts
}

fn has_properties(node: Node<'_>) -> bool {
    node.get("properties").is_some_and(|properties| properties.json.as_object() != Some(&[]))
}

fn labels_unless(node: Node<'_>, keywords: &[&str]) -> Labels {
    if keywords.iter().any(|keyword| node.has(keyword)) { Labels::Lost } else { Labels::Kept }
}

fn implied_type(node: Node<'_>) -> Option<&'static str> {
    let is_implied = |keywords: &[&str]| keywords.iter().any(|keyword| node.has(keyword));
    KEYWORDS_BY_TYPE.iter().find(|(_, keywords)| is_implied(keywords)).map(|&(name, _)| name)
}

fn untyped_enum(symbols: Vec<Node<'_>>) -> Shape<'_> {
    let values = symbols.iter().map(|symbol| symbol.json).filter(|&json| *json != Json::Null);
    let all = |test: fn(&Json) -> bool| values.clone().all(test);
    if values.clone().next().is_none() || !all(|json| json.as_str().is_none()) {
        Shape::Enum(symbols)
    } else if all(|json| json.as_bool().is_some()) {
        Shape::Scalar(Type::Boolean)
    } else if all(|json| json.as_number::<i64>().is_some()) {
        Shape::Scalar(Type::Int64)
    } else if all(|json| matches!(json, Json::Number(_))) {
        Shape::Scalar(Type::Float64)
    } else {
        Shape::Variant
    }
}

fn number_type(node: Node<'_>, name: &str) -> Result<Type> {
    NUMBER_TYPES.into_iter().find(|known| known.to_string() == name).ok_or_else(|| {
        node.fault("connect.type", format_args!("has the unknown name {}", Quoted(name)))
    })
}

fn items_of<'d>(node: Node<'d>, options: &Options) -> Result<Option<Node<'d>>> {
    let has_prefix =
        node.has("prefixItems") && node.draft() == Draft::V2020 && is_modern(node, options);
    let tuple = |keyword| Err(node.fault(keyword, "makes a tuple, which has no Connect type"));
    match node.get("items") {
        _ if has_prefix => tuple("prefixItems"),
        Some(items) if items.json.as_array().is_some() => tuple("items"),
        items => Ok(items),
    }
}

fn values_of(node: Node<'_>) -> Option<Node<'_>> {
    let values = node.get("additionalProperties").filter(|_| !node.has("patternProperties"));
    values.filter(|values| values.json.as_object().is_some())
}

fn entries_of(node: Node<'_>) -> Result<Shape<'_>> {
    let entry = node.get("items").map(Node::resolved).transpose()?;
    let part = |name| entry?.get("properties")?.get(name);
    match (part("key"), part("value")) {
        (Some(key), Some(value)) => Ok(Shape::Entries { key, value }),
        _ => Err(node.fault("items", "must have the properties `key` and `value` to make a map")),
    }
}
