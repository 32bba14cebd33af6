//! Turning a JSON object into a struct, under a schema that its values suggest.

mod number;
mod repeats;

use converter_core::cache::{Cache, SharedSchema};
use converter_core::json_text::Json;
use converter_core::{Error, Limits, Loss, Result, Schema, SchemaBuilder, Settings, Type, Value};
use indexmap::IndexMap;

use self::number::NumberType;
use self::repeats::repeats_a_name;

/// A key is as large as its payload's names, so there are fewer than in other caches.
const SHAPES_KEPT: usize = 512;

#[derive(Debug)]
pub(super) struct Expander {
    root_name: Option<String>,
    keeps_nulls: bool,
    allowed: Loss,
    limits: Limits,
    /// By the shape's signature.
    schemas: Cache<String, SharedSchema>,
}

/// What becomes of a member that is null, and so has no type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Nulls {
    LeftOut,
    OptionalBytes,
}

enum Shape<'a> {
    /// Nothing but nulls so far.
    Unknown,
    Scalar(Type),
    Number(NumberType),
    Array(Box<Items<'a>>),
    Struct(IndexMap<&'a str, Shape<'a>, foldhash::fast::RandomState>),
}

struct Items<'a> {
    shape: Shape<'a>,
    are_unlike: bool,
    has_null: bool,
}

impl Expander {
    /// `root_name` names the outermost struct, and starts the names of those in it.
    pub(super) fn new(root_name: Option<&str>, nulls: Nulls, settings: &Settings) -> Self {
        Self {
            root_name: root_name.map(str::to_owned),
            keeps_nulls: nulls == Nulls::OptionalBytes,
            allowed: settings.allowed_loss(),
            limits: Limits::from_settings(settings),
            schemas: Cache::with_sizes(SHAPES_KEPT, |_, it| it.schema().as_ref().written_size()),
        }
    }

    /// Fails for text that no struct can hold.
    pub(super) fn expand(&self, text: &str) -> Result<(Schema, Value)> {
        if !text.starts_with('{') {
            return Err(Error::data("it does not start with `{`"));
        }
        let json = Json::parse(text, &self.limits)?;
        if !self.allowed.contains(Loss::GUESS) && repeats_a_name(text, &json) {
            return Err(Error::data("an object has a name twice"));
        }
        let shape = self.shape_of(&json, 1)?;
        // Building a schema costs far more than this key, and a schema that is reused keeps its
        // address, by which the converter finds its plan.
        let mut signature = String::new();
        shape.append_signature(&mut signature);
        let schema = match self.schemas.get(&signature) {
            Some(known) => known,
            None => self.schemas.get_or_make(signature, || {
                self.schema_of(&shape, self.root_name.as_deref(), &mut 0)?
                    .build()
                    .map(SharedSchema::new)
            })?,
        };
        Ok((schema.get(), self.value_of(&json, &shape, &mut 0)?))
    }

    fn keeps_empty_arrays(&self) -> bool {
        !self.allowed.contains(Loss::NULL)
    }

    fn shape_of<'a>(&self, json: &'a Json, level: usize) -> Result<Shape<'a>> {
        Ok(match json {
            Json::Null => Shape::Unknown,
            Json::Boolean(_) => Shape::Scalar(Type::Boolean),
            Json::String(_) => Shape::Scalar(Type::String),
            Json::Number(text) => Shape::Number(NumberType::of(text, self.allowed, &self.limits)?),
            Json::Array(elements) => {
                self.limits.check_nesting(level)?;
                let mut items = Items {
                    shape: Shape::Unknown,
                    are_unlike: false,
                    has_null: false,
                };
                for element in elements {
                    let shape = self.shape_of(element, level + 1)?;
                    items.merge(Items {
                        shape,
                        are_unlike: false,
                        has_null: *element == Json::Null,
                    })?;
                }
                Shape::Array(Box::new(items))
            }
            Json::Object(members) => {
                self.limits.check_nesting(level)?;
                let kept = members.iter().filter(|(_, member)| match member {
                    Json::Null => self.keeps_nulls,
                    Json::Array(elements) if elements.is_empty() => self.keeps_empty_arrays(),
                    _ => true,
                });
                let fields =
                    kept.map(|(name, member)| Ok((&**name, self.shape_of(member, level + 1)?)));
                Shape::Struct(fields.collect::<Result<_>>()?)
            }
        })
    }

    /// Each struct's name repeats its parents', so `size` counts what all the names come to.
    fn schema_of(
        &self,
        shape: &Shape<'_>,
        name: Option<&str>,
        size: &mut usize,
    ) -> Result<SchemaBuilder> {
        let schema = match shape {
            Shape::Unknown if self.keeps_nulls || self.keeps_empty_arrays() => {
                SchemaBuilder::bytes()
            }
            Shape::Unknown => return Err(Error::data("the items of an array have no type")),
            Shape::Scalar(scalar) => SchemaBuilder::new(*scalar),
            Shape::Number(number) => number.schema(),
            Shape::Array(items) => {
                // Java names no struct in an array of arrays.
                let name = name.filter(|_| !matches!(items.shape, Shape::Array(_)));
                SchemaBuilder::array(
                    self.schema_of(&items.shape, name, size)?
                        .optional_if(!items.are_required()),
                )
            }
            Shape::Struct(fields) => {
                let mut schema = name
                    .into_iter()
                    .fold(SchemaBuilder::structure(), SchemaBuilder::name);
                for (&field, shape) in fields {
                    let path = name.map_or(field.to_owned(), |name| format!("{name}.{field}"));
                    *size += path.len();
                    self.limits.check_schema_bytes(*size)?;
                    schema = schema.field(field, self.schema_of(shape, Some(&path), size)?);
                }
                schema
            }
        };
        Ok(schema.optional())
    }

    /// `filled` counts the nulls that stand for members which only other objects have.
    fn value_of(&self, json: &Json, shape: &Shape<'_>, filled: &mut usize) -> Result<Value> {
        Ok(match (json, shape) {
            (Json::Boolean(value), _) => (*value).into(),
            (Json::String(text), _) => text.as_str().into(),
            (Json::Number(text), Shape::Number(number)) => number.value(text, &self.limits)?,
            (Json::Array(elements), Shape::Array(items)) => {
                let values = elements
                    .iter()
                    .map(|element| self.value_of(element, &items.shape, filled));
                Value::Array(values.collect::<Result<_>>()?)
            }
            (Json::Object(members), Shape::Struct(fields)) => {
                // Unlike objects in an array share one struct of all their members, so the nulls
                // can grow with the square of the text.
                *filled += fields.len().saturating_sub(members.len());
                self.limits.check_empty_values(*filled)?;
                let mut values = vec![Value::Null; fields.len()];
                for (name, member) in members {
                    if let Some((position, _, shape)) = fields.get_full(name.as_str()) {
                        values[position] = self.value_of(member, shape, filled)?;
                    }
                }
                Value::Struct(values)
            }
            _ => Value::Null,
        })
    }
}

impl<'a> Shape<'a> {
    /// Widens this shape to hold the other's values too. Gives whether the two were unlike.
    fn merge(&mut self, other: Self) -> Result<bool> {
        match (self, other) {
            (this @ Self::Unknown, other) => {
                let are_unlike = !matches!(other, Self::Unknown);
                *this = other;
                Ok(are_unlike)
            }
            (_, Self::Unknown) => Ok(true),
            (Self::Scalar(ours), Self::Scalar(theirs)) if *ours == theirs => Ok(false),
            (Self::Number(ours), Self::Number(theirs)) => {
                *ours = ours.merged(theirs).ok_or_else(mixed_array)?;
                Ok(false)
            }
            (Self::Array(ours), Self::Array(theirs)) => ours.merge(*theirs),
            (Self::Struct(ours), Self::Struct(theirs)) => {
                // The merge goes all the way down. Java's stops at the top, and loses nested
                // fields.
                let mut are_unlike = ours.len() != theirs.len() || !ours.keys().eq(theirs.keys());
                for (name, shape) in theirs {
                    are_unlike |= ours.entry(name).or_insert(Self::Unknown).merge(shape)?;
                }
                Ok(are_unlike)
            }
            _ => Err(mixed_array()),
        }
    }

    /// Appends text that only shapes of one schema share.
    fn append_signature(&self, out: &mut String) {
        match self {
            Self::Unknown => out.push('?'),
            Self::Scalar(scalar) => out.push(char::from(b'a' + *scalar as u8)),
            Self::Number(number) => number.append_signature(out),
            Self::Array(items) => {
                out.push(if items.are_required() { '!' } else { '[' });
                items.shape.append_signature(out);
            }
            Self::Struct(fields) => {
                out.push('{');
                for (name, shape) in fields {
                    // The length comes first, since a name may hold any of the signature's own
                    // characters.
                    out.extend([itoa::Buffer::new().format(name.len()), ":", name]);
                    shape.append_signature(out);
                }
                out.push('}');
            }
        }
    }
}

impl Items<'_> {
    fn merge(&mut self, other: Self) -> Result<bool> {
        let are_both_known =
            !matches!(self.shape, Shape::Unknown) && !matches!(other.shape, Shape::Unknown);
        let are_unlike = self.shape.merge(other.shape)?;
        self.are_unlike |= other.are_unlike || are_unlike && are_both_known;
        self.has_null |= other.has_null;
        Ok(are_unlike)
    }

    /// In Java, merging structs loses their optionality.
    fn are_required(&self) -> bool {
        self.are_unlike && !self.has_null && matches!(self.shape, Shape::Struct(_))
    }
}

fn mixed_array() -> Error {
    Error::data("an array mixes types")
}
