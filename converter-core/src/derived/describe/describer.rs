//! Collects the structs and enums that the derive describes.

use std::any::type_name;
use std::collections::HashMap;

use super::{
    Body, Definition, Description, Name, Record, Scalar, Shape, Union, Variant, VariantKind,
};
use crate::derived::DefaultSlot;
use crate::idiomatic::{identifier, snake_case};
use crate::{Error, Result, Value};

/// The structs and enums that have been described so far. Pass it on to
/// [`ConnectSchema::describe`](crate::ConnectSchema::describe) of another type.
#[derive(Debug)]
pub struct Describer {
    pub(super) definitions: Vec<Definition>,
    by_rust_name: HashMap<&'static str, usize>,
    /// The newtypes that have been entered since the innermost definition was.
    newtypes: Vec<&'static str>,
    pub(super) errors: Vec<Error>,
}

/// What the derive says about a struct or an enum as a whole.
#[derive(Debug)]
pub struct TypeInfo {
    /// The name, perhaps with a namespace.
    pub name: &'static str,
    /// The arguments of a generic type, which become part of its name.
    pub arguments: Vec<Description>,
    /// The doc comment.
    pub doc: Option<&'static str>,
}

/// How serde hands over a struct's fields.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Style {
    /// By name.
    Named,
    /// By position.
    Tuple,
    /// There are none.
    Unit,
}

/// A field of a struct or of a variant.
#[derive(Clone, Debug)]
pub struct FieldInfo {
    /// serde's name for it.
    pub name: &'static str,
    /// The other names that are read.
    pub aliases: &'static [&'static str],
    /// The doc comment.
    pub doc: Option<&'static str>,
    /// The number that it asks for in Protobuf.
    pub number: Option<u32>,
    /// Its type.
    pub description: Description,
    /// Whether the fields of its type stand in its place.
    pub is_flattened: bool,
    /// What serde takes if the data lacks it.
    pub default: Option<FieldDefault>,
    /// What it holds if `skip_serializing_if` leaves it out.
    pub skipped: Skipped,
}

/// The value of `#[serde(default)]`.
#[derive(Clone, Copy, Debug)]
pub struct FieldDefault {
    /// Writes it, unless its type cannot be serialized.
    pub write: fn(DefaultSlot<'_>) -> Option<Result<Value>>,
    /// Whether the schema states it.
    pub is_stated: bool,
}

/// The value of a field that serde leaves out, as far as the name of the condition tells.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Skipped {
    /// The condition is `is_none`.
    None,
    /// The condition is `is_empty`.
    Empty,
    /// It is any other.
    Default,
}

/// A variant of an enum.
#[derive(Debug)]
pub struct VariantInfo {
    /// serde's name for it.
    pub name: &'static str,
    /// Its name in Rust.
    pub rust_name: &'static str,
    /// The name that it asks for as a record.
    pub record_name: Option<&'static str>,
    /// The other names that are read.
    pub aliases: &'static [&'static str],
    /// The doc comment.
    pub doc: Option<&'static str>,
    /// The number that it asks for in Protobuf.
    pub number: Option<u32>,
    /// Whether it stands for all unknown variants.
    pub is_other: bool,
    /// What it holds.
    pub content: Content,
}

/// What a variant holds.
#[derive(Debug)]
pub enum Content {
    /// One value of another type.
    Newtype(Description),
    /// Fields of its own, or nothing.
    Fields(Style, Vec<FieldInfo>),
}

impl Describer {
    pub(super) fn new() -> Self {
        Self {
            definitions: Vec::new(),
            by_rust_name: HashMap::new(),
            newtypes: Vec::new(),
            errors: Vec::new(),
        }
    }

    /// Describes the struct `T`.
    #[doc(hidden)]
    pub fn structure<T: ?Sized>(
        &mut self,
        info: &TypeInfo,
        style: Style,
        fields: impl FnOnce(&mut Self) -> Vec<FieldInfo>,
    ) -> Description {
        self.define(type_name::<T>(), info, |types, _| {
            Body::Record(Record::new(style, fields(types)))
        })
    }

    /// Describes the enum `T`. `tag` is that of `#[serde(tag = …)]`.
    #[doc(hidden)]
    pub fn enumeration<T: ?Sized>(
        &mut self,
        info: &TypeInfo,
        tag: Option<&'static str>,
        variants: impl FnOnce(&mut Self) -> Vec<VariantInfo>,
    ) -> Description {
        self.define(type_name::<T>(), info, |types, index| {
            let variants = variants(types).into_iter();
            let variants: Vec<_> = variants.map(|it| types.variant(index, it)).collect();
            match tag {
                None if variants.iter().all(|it| it.kind == VariantKind::Unit) => {
                    Body::Enum(variants)
                }
                _ => Body::Union(Union { tag, variants }),
            }
        })
    }

    /// Describes a `T` that is serialized as another type.
    #[doc(hidden)]
    pub fn newtype<T: ?Sized>(
        &mut self,
        inner: impl FnOnce(&mut Self) -> Description,
    ) -> Description {
        let name = type_name::<T>();
        // With no struct or enum in between, there is no name by which it could refer to itself.
        if self.newtypes.contains(&name) {
            let error = Error::config(format!("the newtype `{name}` holds itself"));
            self.errors.push(error.with_help("give its field a name"));
            return Description(Shape::Scalar(Scalar::Boolean));
        }
        self.newtypes.push(name);
        let description = inner(self);
        self.newtypes.pop();
        description
    }

    fn define(
        &mut self,
        rust_name: &'static str,
        info: &TypeInfo,
        body: impl FnOnce(&mut Self, usize) -> Body,
    ) -> Description {
        if let Some(&known) = self.by_rust_name.get(rust_name) {
            return Description(Shape::Defined(known));
        }
        let mut name = Name::parse(info.name);
        for (position, argument) in info.arguments.iter().enumerate() {
            name.short += if position == 0 { "Of" } else { "And" };
            name.short += &argument.0.label(&|it| &self.definitions[it].name.short);
        }
        // The position is taken before the parts are described, so a recursive type finds it.
        let index = self.add(Definition {
            rust_name: rust_name.to_owned(),
            name,
            doc: info.doc,
            body: Body::Enum(Vec::new()),
        });
        self.by_rust_name.insert(rust_name, index);
        let outer_newtypes = std::mem::take(&mut self.newtypes);
        self.definitions[index].body = body(self, index);
        self.newtypes = outer_newtypes;
        Description(Shape::Defined(index))
    }

    fn variant(&mut self, of_enum: usize, info: VariantInfo) -> Variant {
        let Definition {
            name, rust_name, ..
        } = &self.definitions[of_enum];
        let member = snake_case(info.name);
        let constant = format!(
            "{}_{}",
            snake_case(&name.short),
            member.trim_start_matches('_')
        );
        let mut record_name = match info.record_name {
            Some(given) => Name::parse(given),
            None => Name::parse(&format!("{}{}", name.short, info.rust_name)),
        };
        record_name.inherit(name.namespace.as_deref());
        let (kind, content) = match info.content {
            Content::Newtype(description) => (VariantKind::Newtype, description.0),
            Content::Fields(style, fields) => {
                let record = Definition {
                    rust_name: format!("{rust_name}::{}", info.rust_name),
                    name: record_name.clone(),
                    doc: info.doc,
                    body: Body::Record(Record::new(style, fields)),
                };
                let kind = match style {
                    Style::Unit => VariantKind::Unit,
                    _ => VariantKind::Fields,
                };
                (kind, Shape::Defined(self.add(record)))
            }
        };
        Variant {
            name: info.name,
            name_as_value: info.name.into(),
            identifier: identifier(info.name),
            constant: constant.to_ascii_uppercase(),
            member,
            record_name,
            aliases: info.aliases,
            doc: info.doc,
            number: info.number,
            is_other: info.is_other,
            kind,
            content,
        }
    }

    fn add(&mut self, definition: Definition) -> usize {
        self.definitions.push(definition);
        self.definitions.len() - 1
    }
}
