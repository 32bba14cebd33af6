//! Which kind of Connect value an Avro type is read as.

use converter_core::json_text::Json;
use converter_core::text::Quoted;
use converter_core::{Error, LogicalType, Loss, Result, Type};

use super::conversion::contradict;
use super::{Packed, logical, marks};
use crate::schema::{Node, NodeId, Nodes, Shape};
use crate::settings::Options;

/// The Connect value of a primitive, an enum or a fixed type.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Scalar {
    Plain(Type),
    Decimal { scale: i32 },
    Date,
    Time,
    Timestamp,
    Packed(Packed),
}

impl Scalar {
    pub(crate) fn of(node: &Node, options: &Options) -> Result<Self> {
        if let Some(packed) = Packed::of_avro(node, options) {
            return Ok(Self::Packed(packed));
        }
        let base_type = base_type(node)?;
        let name = connect_name(node, options)?;
        let is =
            |logical: LogicalType| name == Some(logical.name()) && base_type == logical.base_type();
        Ok(match () {
            () if is(LogicalType::Date) => Self::Date,
            () if is(LogicalType::Time) => Self::Time,
            () if is(LogicalType::Timestamp) => Self::Timestamp,
            // Only the name and the base type are compared, so the scale here does not matter.
            () if is(LogicalType::Decimal { scale: 0 }) => Self::Decimal {
                scale: scale(node, options)?,
            },
            () => Self::Plain(base_type),
        })
    }
}

pub(super) fn base_type(node: &Node) -> Result<Type> {
    Ok(match node.shape {
        Shape::Boolean => Type::Boolean,
        // A logical type wins over `connect.type`.
        Shape::Int if logical::stated(node).is_some() => Type::Int32,
        Shape::Int => match text_property(node, marks::TYPE)? {
            None => Type::Int32,
            Some("int8") => Type::Int8,
            Some("int16") => Type::Int16,
            Some(other) => {
                let found = Quoted(other);
                let message =
                    format!("expected `int8` or `int16` as `connect.type`, found {found}");
                return Err(Error::data(message));
            }
        },
        Shape::Long => Type::Int64,
        Shape::Float => Type::Float32,
        Shape::Double => Type::Float64,
        Shape::Null | Shape::String | Shape::Enum(..) => Type::String,
        Shape::Bytes | Shape::Fixed(..) => Type::Bytes,
        Shape::Array(_) => Type::Array,
        Shape::Map(_) => Type::Map,
        Shape::Record(..) | Shape::Union(_) => Type::Struct,
    })
}

pub(super) fn connect_name<'a>(node: &'a Node, options: &Options) -> Result<Option<&'a str>> {
    let stated = text_property(node, marks::NAME)?;
    if let Some((stated, logical)) = stated.zip(logical::stated(node)) {
        let message = || {
            let (logical, stated) = (logical.name(), Quoted(stated));
            format!("the `logicalType` stands for `{logical}`, but `connect.name` is {stated}")
        };
        if logical::is_known_to_java(logical) {
            if stated != logical.name() {
                return Err(Error::data(message()));
            }
        } else if !options.has_javas_schemas()
            && LogicalType::named(stated).is_some_and(|named| contradict(named, logical))
        {
            return Err(Loss::SCHEMA.refusal(message(), Some("correct the schema")));
        }
    }
    let name = logical::read_as(node, options)
        .map(LogicalType::name)
        .or(stated);
    let name = name.or_else(|| Some(node.name()?.full()));
    // `ConnectDefault`, with or without a number, is the name that an unnamed struct is given.
    Ok(name.filter(|name| !name.starts_with(marks::UNNAMED_RECORD)))
}

/// Whether a union is read as a struct with a field for each branch, and not as its one type.
pub(crate) fn is_struct_union(nodes: &Nodes, id: NodeId, options: &Options) -> bool {
    match &nodes[id].shape {
        Shape::Union(branches) if branches.len() == 1 => !options.flatten_unions,
        Shape::Union(branches) => branches.len() != 2 || nodes.null_branch(id).is_none(),
        _ => false,
    }
}

/// The positions of the fields `key` and `value`, if an array of these items stands for a map.
pub(crate) fn entry_positions(items: &Node) -> Result<Option<[usize; 2]>> {
    let Shape::Record(named, fields) = &items.shape else {
        return Ok(None);
    };
    let mark = items.property(marks::INTERNAL_TYPE).and_then(Json::as_str);
    if named.name.full() != marks::MAP_ENTRY && mark != Some("MapEntry") {
        return Ok(None);
    }
    match fields.as_slice() {
        [first, second] if first.name == "key" && second.name == "value" => Ok(Some([0, 1])),
        [first, second] if first.name == "value" && second.name == "key" => Ok(Some([1, 0])),
        _ => Err(Error::data(format!(
            "{items} is the entry of a map, so its fields must be `key` and `value`"
        ))),
    }
}

pub(super) fn text_property<'a>(node: &'a Node, name: &str) -> Result<Option<&'a str>> {
    typed_property(node, name, "a string", Json::as_str)
}

pub(super) fn typed_property<'a, T>(
    node: &'a Node,
    name: &str,
    expected: &str,
    read: impl FnOnce(&'a Json) -> Option<T>,
) -> Result<Option<T>> {
    let Some(json) = node.property(name) else {
        return Ok(None);
    };
    let found = json.describe();
    let mistyped = || Error::data(format!("expected {expected} as `{name}`, found {found}"));
    read(json).map(Some).ok_or_else(mistyped)
}

/// The scale is stated by Avro's `decimal`, among Connect's parameters, or by both alike.
fn scale(node: &Node, options: &Options) -> Result<i32> {
    // `decimal_scale` takes a scale of the wrong type for 0, so the type is checked here.
    if node.decimal_scale().is_some() {
        typed_property(node, "scale", "a whole number", Json::as_number::<i32>)?;
    }
    let parameters = node
        .property(marks::PARAMETERS)
        .filter(|_| options.meta_data);
    let parameter =
        parameters.and_then(|parameters| parameters.get("scale")?.as_str()?.parse().ok());
    match (node.decimal_scale(), parameter) {
        (Some(scale), Some(other)) if scale != other => Err(Error::data(format!(
            "a decimal has the scale {scale}, but {other} in `connect.parameters`"
        ))),
        (Some(scale), _) | (_, Some(scale)) => Ok(scale),
        (None, None) => Err(Error::data("a Decimal has no scale")),
    }
}
