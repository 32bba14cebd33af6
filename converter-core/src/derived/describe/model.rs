//! A Rust type with all the structs and enums that it uses.

use std::collections::HashSet;

use super::{ConnectSchema, DecimalKind, Describer, FieldInfo, Scalar, Shape, Style};
use crate::idiomatic::identifier;
use crate::typed::unions::oneof_name;
use crate::{Error, Result, SchemaRef, Value};

#[derive(Debug)]
pub(crate) struct Model {
    pub(crate) root: Shape,
    /// The root's namespace, which every type without one of its own shares.
    pub(crate) namespace: Option<String>,
    pub(crate) definitions: Vec<Definition>,
}

#[derive(Debug)]
pub(crate) struct Definition {
    pub(crate) rust_name: String,
    pub(crate) name: Name,
    pub(crate) doc: Option<&'static str>,
    pub(crate) body: Body,
}

#[derive(Clone, Debug)]
pub(crate) struct Name {
    pub(crate) namespace: Option<String>,
    pub(crate) short: String,
}

#[derive(Debug)]
pub(crate) enum Body {
    Record(Record),
    /// An enum without data.
    Enum(Vec<Variant>),
    Union(Union),
}

#[derive(Debug)]
pub(crate) struct Record {
    pub(crate) style: Style,
    /// With those of flattened structs in their places.
    pub(crate) fields: Vec<Field>,
}

#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub(crate) info: FieldInfo,
    /// The name in Avro and Protobuf.
    pub(crate) identifier: String,
}

/// An enum with data, or with a tag.
#[derive(Debug)]
pub(crate) struct Union {
    /// The field in which serde names the variant, beside the variant's own fields.
    pub(crate) tag: Option<&'static str>,
    pub(crate) variants: Vec<Variant>,
}

#[derive(Debug)]
pub(crate) struct Variant {
    /// The name in serde and JSON.
    pub(crate) name: &'static str,
    pub(crate) name_as_value: Value,
    /// The name as a symbol in Avro.
    pub(crate) identifier: String,
    /// The name as a constant in Protobuf.
    pub(crate) constant: String,
    /// The name as a member of a `oneof`.
    pub(crate) member: String,
    /// The name of the record that is made for it.
    pub(crate) record_name: Name,
    pub(crate) aliases: &'static [&'static str],
    pub(crate) doc: Option<&'static str>,
    pub(crate) number: Option<u32>,
    pub(crate) is_other: bool,
    pub(crate) kind: VariantKind,
    /// A record of the variant's own fields, unless it is a newtype.
    pub(crate) content: Shape,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum VariantKind {
    Unit,
    Newtype,
    Fields,
}

impl Model {
    pub(crate) fn of<T: ConnectSchema + ?Sized>() -> Result<Self> {
        let mut types = Describer::new();
        let root = T::describe(&mut types).0;
        Error::all(types.errors)?;
        let mut model = Self {
            root,
            namespace: None,
            definitions: types.definitions,
        };
        model.share_namespace();
        Error::all(model.definitions.iter().flat_map(|it| model.problems(it)))?;
        model.flatten();
        Ok(model)
    }

    pub(crate) fn definition(&self, shape: &Shape) -> Option<&Definition> {
        match shape {
            Shape::Defined(index) => Some(&self.definitions[*index]),
            _ => None,
        }
    }

    pub(crate) fn record(&self, shape: &Shape) -> Option<&Record> {
        match &self.definition(shape)?.body {
            Body::Record(record) => Some(record),
            _ => None,
        }
    }

    pub(crate) fn union(&self, shape: &Shape) -> Option<&Union> {
        match &self.definition(shape)?.body {
            Body::Union(union) => Some(union),
            _ => None,
        }
    }

    pub(crate) fn label(&self, shape: &Shape) -> String {
        shape.label(&|index| &self.definitions[index].name.short)
    }

    fn share_namespace(&mut self) {
        let root = self.definition(self.root.innermost());
        self.namespace = root.and_then(|root| root.name.namespace.clone());
        let namespace = self.namespace.as_deref();
        for definition in &mut self.definitions {
            definition.name.inherit(namespace);
            if let Body::Union(union) = &mut definition.body {
                let variants = union.variants.iter_mut();
                variants.for_each(|variant| variant.record_name.inherit(namespace));
            }
        }
    }

    /// What serde could not read back. It holds flattened fields and tagged enums in a buffer
    /// before it knows their types.
    fn problems(&self, definition: &Definition) -> Vec<Error> {
        let buffered: Vec<(&str, &Shape)> = match &definition.body {
            Body::Record(record) => {
                let flattened = record.fields.iter().filter(|it| it.info.is_flattened);
                flattened.map(|it| (it.info.name, it.shape())).collect()
            }
            Body::Union(union) if union.tag.is_some() => {
                let variants = union.variants.iter();
                variants.map(|it| (it.name, &it.content)).collect()
            }
            _ => Vec::new(),
        };
        let problems = buffered.into_iter().filter_map(|(name, shape)| {
            let error = self.check_buffered(shape).err()?.in_field(name);
            let is_root = self
                .definition(&self.root)
                .is_some_and(|it| std::ptr::eq(it, definition));
            Some(match is_root {
                true => error,
                false => error.context(format!("in `{}`", definition.rust_name)),
            })
        });
        problems.collect()
    }

    fn check_buffered(&self, shape: &Shape) -> Result<()> {
        if self.record(shape).is_none_or(|it| it.style == Style::Tuple) {
            let problem = "only a struct with named fields can be flattened, or stand beside a tag";
            return Err(Error::config(problem)
                .with_help("remove `#[serde(flatten)]` or `#[serde(tag)]`, or use a struct"));
        }
        if self.holds_128_bits(shape, &mut HashSet::new()) {
            let problem =
                "serde cannot read an `i128` or a `u128` inside `flatten` or beside a tag";
            return Err(Error::config(problem).with_help("make it a decimal"));
        }
        Ok(())
    }

    fn holds_128_bits(&self, shape: &Shape, seen: &mut HashSet<usize>) -> bool {
        let parts: Vec<&Shape> = match shape {
            Shape::Scalar(Scalar::Decimal(digits)) => {
                return digits.kind == DecimalKind::Integer128;
            }
            Shape::Option(inner) | Shape::List(inner) => vec![inner],
            Shape::Map(keys, values) => vec![keys, values],
            Shape::Defined(index) if seen.insert(*index) => match &self.definitions[*index].body {
                Body::Record(record) => record.fields.iter().map(Field::shape).collect(),
                Body::Union(union) => union.variants.iter().map(|it| &it.content).collect(),
                Body::Enum(_) => Vec::new(),
            },
            _ => Vec::new(),
        };
        parts.into_iter().any(|it| self.holds_128_bits(it, seen))
    }

    fn flatten(&mut self) {
        for index in 0..self.definitions.len() {
            let fields = self.flat_fields(&Shape::Defined(index), 0);
            if let Body::Record(record) = &mut self.definitions[index].body {
                record.fields = fields;
            }
        }
    }

    fn flat_fields(&self, shape: &Shape, depth: usize) -> Vec<Field> {
        // Only a struct that flattens a `Box` of itself gets so deep, and that has no values.
        let record = self
            .record(shape)
            .filter(|_| depth < self.definitions.len());
        let fields = record.into_iter().flat_map(|record| &record.fields);
        let flat = fields.flat_map(|field| match field.info.is_flattened {
            true => self.flat_fields(field.shape(), depth + 1),
            false => vec![field.clone()],
        });
        flat.collect()
    }
}

impl Name {
    pub(super) fn parse(name: &str) -> Self {
        let (namespace, short) = name.rsplit_once('.').unzip();
        Self {
            namespace: namespace.map(str::to_owned),
            short: short.unwrap_or(name).to_owned(),
        }
    }

    pub(super) fn inherit(&mut self, namespace: Option<&str>) {
        self.namespace = self.namespace.take().or(namespace.map(str::to_owned));
    }

    pub(crate) fn full(&self) -> String {
        match &self.namespace {
            Some(namespace) => format!("{namespace}.{}", self.short),
            None => self.short.clone(),
        }
    }
}

impl Record {
    pub(super) fn new(style: Style, fields: Vec<FieldInfo>) -> Self {
        let field = |info: FieldInfo| Field {
            identifier: identifier(info.name),
            info,
        };
        Self {
            style,
            fields: fields.into_iter().map(field).collect(),
        }
    }

    /// The field of serde's name. `likely` is where it is looked for first.
    pub(crate) fn field(&self, name: &str, likely: usize) -> Option<&Field> {
        let mut fields = self.fields.get(likely).into_iter().chain(&self.fields);
        fields.find(|field| field.info.name == name)
    }

    /// The field that a schema's field is read into.
    pub(crate) fn field_for(&self, wire: crate::Field<'_>) -> Option<&Field> {
        (self.field(wire.name(), wire.index()))
            .or_else(|| self.fields.iter().find(|field| field.is_also_named(wire)))
    }
}

impl Field {
    pub(crate) fn shape(&self) -> &Shape {
        &self.info.description.0
    }

    /// The field of a struct's schema that this is written into.
    pub(crate) fn member_of<'a>(&self, wire: SchemaRef<'a>) -> Option<crate::Field<'a>> {
        (wire.field(self.info.name)).or_else(|| wire.fields().find(|&it| self.is_also_named(it)))
    }

    /// An absent message or property is null, where serde knows only a missing field.
    pub(crate) fn is_missing_if_null(&self) -> bool {
        self.info.default.is_some()
            && !matches!(self.shape(), Shape::Option(_) | Shape::Scalar(Scalar::Json))
    }

    /// Whether a schema's field has one of the names that this has besides serde's.
    pub(crate) fn is_also_named(&self, wire: crate::Field<'_>) -> bool {
        wire.name() == self.identifier
            || self.info.aliases.contains(&wire.name())
            || oneof_name(wire) == Some(&self.identifier)
    }
}
