//! The Connect type of a schema that combines no others.

use converter_core::json_text::Json;
use converter_core::text::Quoted;
use converter_core::{Result, Type};

use super::NUMBER_TYPES;
use super::form::{Form, Labels, Place, Shape, has_properties, is_modern};
use super::properties::own_properties;
use crate::schema::{Draft, Group, Node};
use crate::settings::Options;

impl<'d> Place<'d> {
    pub(super) fn simple_form(&self, options: &Options) -> Result<Form<'d>> {
        let node = self.node;
        let (named, symbols) = (node.text("type"), node.symbols()?);
        let is_constrained = symbols.is_some() || node.has("not") || node.has("allOf");
        let shape = match (named, symbols) {
            (None, Some(symbols)) => return Ok(Form::Defined(untyped_enum(symbols), Labels::Kept)),
            (Some("string"), Some(symbols)) if node.has("enum") => Shape::Enum(symbols),
            _ => match named.or_else(|| node.implied_type()) {
                Some(name) => self.shape_of_type(name, options)?,
                None => Shape::Variant,
            },
        };
        // Up to draft 7, Java loses the labels of a number that has a `format`.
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

    pub(super) fn shape_of_type(&self, name: &str, options: &Options) -> Result<Shape<'d>> {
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
            ("null", _) => Shape::Null,
            _ => {
                return Err(node.fault(
                    "type",
                    format_args!("has the unknown name {}", Quoted(name)),
                ));
            }
        })
    }

    /// Whether an object without properties allows no members, or was written from a struct.
    pub(super) fn is_empty_struct(&self) -> bool {
        let node = self.node;
        let is_ours = [
            "connect.index",
            "connect.version",
            "connect.type",
            "connect.parameters",
        ]
        .iter()
        .any(|keyword| node.has(keyword));
        is_ours && self.entry.is_none()
            || node.is_false("additionalProperties") && !node.has("patternProperties")
            || node
                .get("maxProperties")
                .is_some_and(|most| most.json.as_number() == Some(0))
    }
}

fn untyped_enum(symbols: Vec<Node<'_>>) -> Shape<'_> {
    // Java reads every such enum as strings. Without any string, its values give the type.
    let values = symbols
        .iter()
        .map(|symbol| symbol.json)
        .filter(|&json| *json != Json::Null);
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
    NUMBER_TYPES
        .into_iter()
        .find(|known| known.to_string() == name)
        .ok_or_else(|| {
            node.fault(
                "connect.type",
                format_args!("has the unknown name {}", Quoted(name)),
            )
        })
}

fn items_of<'d>(node: Node<'d>, options: &Options) -> Result<Option<Place<'d>>> {
    let has_prefix =
        node.has("prefixItems") && node.draft() == Draft::V2020 && is_modern(node, options);
    let items = node.get("items");
    // A tuple is an array of whatever its places allow.
    match has_prefix || items.is_some_and(|items| items.json.as_array().is_some()) {
        true => Group::of(node).items().map(Place::of_group),
        false => Ok(items.map(Place::from)),
    }
}

fn values_of(node: Node<'_>) -> Option<Place<'_>> {
    let values = node
        .get("additionalProperties")
        .filter(|_| !node.has("patternProperties"));
    values
        .filter(|values| values.json.as_object().is_some())
        .map(Place::from)
}

fn entries_of(node: Node<'_>) -> Result<Shape<'_>> {
    let entry = node.get("items").map(Node::resolved).transpose()?;
    let part = |name| entry?.get("properties")?.get(name);
    match (part("key"), part("value")) {
        (Some(key), Some(value)) => Ok(Shape::Entries { key, value }),
        _ => Err(node.fault(
            "items",
            "must have the properties `key` and `value` to make a map",
        )),
    }
}
