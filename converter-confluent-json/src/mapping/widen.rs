//! Connect types for the valid messages that Java's mapping cannot hold.
//!
//! Java maps a schema by one of its keywords, and takes one declaration of each property. Here all
//! the schemas that describe a value count, wherever that makes a difference.

use std::rc::Rc;

use converter_core::{Result, Type};
use indexmap::IndexMap;

use super::form::{Form, Labels, Place, Shape};
use super::properties::{Property, own_properties};
use super::{Context, Width};
use crate::schema::{Group, Node, Types};

/// The branches that a value of several types has, in their order.
const FAMILIES: [Types; 5] = [
    Types::BOOLEAN,
    Types::NUMBER,
    Types::STRING,
    Types::ARRAY,
    Types::OBJECT,
];

/// Several schemas of one value, which is of certain types.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Joint<'d> {
    group: Group<'d>,
    types: Types,
    /// Those of the place's node.
    labels: Labels,
}

impl<'d> Place<'d> {
    /// The place of a value that these schemas describe. Without one it may be anything.
    pub(super) fn of_group(mut group: Group<'d>) -> Option<Self> {
        for schemas in [&mut group.certain, &mut group.possible] {
            schemas.retain(|schema| !schema.allows_nothing());
        }
        let node = *group.certain.last().or(group.possible.first())?;
        Some(Self::joint(
            node,
            Joint {
                group,
                types: Types::ALL,
                labels: Labels::Kept,
            },
        ))
    }

    /// Java's form if that holds every valid value of the place, and otherwise one that does.
    pub(super) fn widened(&self, form: Form<'d>, cx: Context<'_>) -> Result<Form<'d>> {
        let (node, types) = (
            self.node,
            self.entry.map_or_else(|| self.node.types(), Types::named),
        );
        let is_one_choice = ["$ref", "allOf", "oneOf", "anyOf"]
            .into_iter()
            .any(|keyword| node.has(keyword) && !node.has_structure_besides(keyword));
        let is_type_list = node.each("type").next().is_some() && !node.is_combined();
        let has_parts = types.meets(Types::ARRAY | Types::OBJECT);
        // A union or a reference is kept if its branches say everything, since each is widened in
        // turn. A container is always mapped anew, from all of its schemas.
        let holds_all = match &form {
            Form::Defined(shape, _) if !matches!(shape, Shape::Union { .. }) => match shape {
                Shape::Null | Shape::Variant | Shape::Array(None) | Shape::Object(None) => {
                    types != Types::ALL || cx.width < Width::Types
                }
                Shape::Entries { .. } => true,
                Shape::Scalar(_) => !has_parts || cx.width < Width::Types,
                Shape::Enum(_) => !types.meets(!(Types::STRING | Types::NULL)),
                _ => self.is_empty_struct() && !node.has("properties") && !node.is_combined(),
            },
            Form::Same(_) if node.each("allOf").nth(1).is_some() => !has_parts,
            _ => is_one_choice || is_type_list || !has_parts,
        };
        let joint = |types, labels| Joint {
            group: Group::of(node),
            types,
            labels,
        };
        Ok(match form {
            Form::Defined(Shape::Variant, _) => form,
            // An object may have the members of several branches.
            Form::Defined(
                Shape::Union {
                    mut branches,
                    has_null,
                    others,
                },
                labels,
            ) if holds_all => {
                let is_object =
                    |it: &&Place<'_>| it.entry.is_none() && it.node.types().meets(Types::OBJECT);
                if types.meets(Types::OBJECT) && branches.iter().filter(is_object).nth(1).is_some()
                {
                    branches.push(Self::joint(node, joint(Types::OBJECT, Labels::Lost)));
                }
                Form::Defined(
                    Shape::Union {
                        branches,
                        has_null,
                        others,
                    },
                    labels,
                )
            }
            _ if holds_all => form,
            _ => {
                let labels = if let Form::Defined(_, labels) = form {
                    labels
                } else {
                    Labels::Lost
                };
                let types = self.entry.map_or(Types::ALL, Types::named);
                joint(types, labels).expanded(node, cx)?
            }
        })
    }

    fn joint(node: Node<'d>, joint: Joint<'d>) -> Self {
        Self {
            joint: Some(Rc::new(joint)),
            ..node.into()
        }
    }
}

impl<'d> Joint<'d> {
    pub(super) fn form(&self, node: Node<'d>, cx: Context<'_>) -> Result<Form<'d>> {
        let Group { certain, possible } = &self.group;
        let is_sure = |schemas| schemas == 1 && (!certain.is_empty() || cx.width < Width::Types);
        if self.types == Types::ALL && is_sure(certain.len() + possible.len()) {
            return Ok(Form::Same(node.into()));
        }
        let form = self.expanded(node, cx)?;
        // A scalar keeps the labels of one of its schemas, since they may name a logical type.
        let Form::Defined(Shape::Scalar(_), _) = form else {
            return Ok(form);
        };
        let is_typed = |schema: &Node<'_>| self.types == Types::ALL && schema.has("connect.type");
        Ok(self
            .group
            .iter()
            .find(is_typed)
            .map_or(form, |schema| Form::Same(schema.into())))
    }

    fn expanded(&self, node: Node<'d>, cx: Context<'_>) -> Result<Form<'d>> {
        // Types that lie within one family need no narrowing.
        let meant = match FAMILIES.iter().any(|family| !self.types.meets(!*family)) {
            true => self.types,
            false => self.meant_types()? & self.types,
        };
        let others = match cx.width {
            Width::Types => self.group.types() & self.types & !meant,
            _ => Types::NONE,
        };
        let narrowed = |types, labels| {
            Place::joint(
                node,
                Joint {
                    group: self.group.clone(),
                    types,
                    labels,
                },
            )
        };
        let families: Vec<_> = FAMILIES.into_iter().filter(|it| it.meets(meant)).collect();
        let shape = match families[..] {
            [] if meant == Types::NULL && others == Types::NONE => Shape::Null,
            // With no type to go by, or with all of them, the value is free-form.
            [] | [_, _, _, _, _] => Shape::Variant,
            _ if (meant | others).meets(Types::NULL) => {
                return Ok(Form::Nullable(narrowed(
                    self.types & !Types::NULL,
                    self.labels,
                )));
            }
            [_] if others == Types::NONE => self.shape_of(meant, cx)?,
            _ => {
                let branches = families
                    .into_iter()
                    .map(|it| narrowed(it & meant, Labels::Lost));
                Shape::Union {
                    branches: branches.collect(),
                    has_null: false,
                    others,
                }
            }
        };
        let is_whole = matches!(
            shape,
            Shape::Union { .. } | Shape::Scalar(_) | Shape::Variant
        );
        Ok(Form::Defined(
            shape,
            if is_whole { Labels::Lost } else { self.labels },
        ))
    }

    /// The types that are named, or else those that the keywords are meant for.
    fn meant_types(&self) -> Result<Types> {
        let of = |group: &Group<'d>| {
            if group.types() != Types::ALL {
                return Ok(group.types());
            }
            let meant = |schema: Node<'_>| match schema.types() {
                Types::ALL => schema.implied_type().map_or(Types::NONE, Types::named),
                named => named,
            };
            Ok(
                match group.expanded(Types::ALL)?.iter().map(meant).collect() {
                    Types::NONE => Types::ALL,
                    types => types,
                },
            )
        };
        match &self.group.certain[..] {
            [] => self
                .group
                .iter()
                .map(|schema| of(&Group::of(schema)))
                .collect(),
            certain => of(&Group {
                certain: certain.into(),
                possible: Vec::new(),
            }),
        }
    }

    fn shape_of(&self, family: Types, cx: Context<'_>) -> Result<Shape<'d>> {
        Ok(match family {
            Types::BOOLEAN => Shape::Scalar(Type::Boolean),
            Types::INTEGER => Shape::Scalar(Type::Int64),
            Types::STRING => Shape::Scalar(Type::String),
            Types::ARRAY => Shape::Array(Place::of_group(self.group.expanded(family)?.items()?)),
            Types::OBJECT => object(&self.group.expanded(family)?, cx)?,
            _ => Shape::Scalar(Type::Float64),
        })
    }
}

fn object<'d>(group: &Group<'d>, cx: Context<'_>) -> Result<Shape<'d>> {
    let mut are_optional = IndexMap::new();
    for (position, schema) in group.iter().enumerate() {
        for property in own_properties(schema, cx.options)? {
            // A property is required only if a schema that always applies says so.
            *are_optional.entry(property.name).or_insert(true) &=
                property.is_optional || position >= group.certain.len();
        }
    }
    let others = group.other_members()?;
    if are_optional.is_empty() {
        return Ok(Shape::Object(Place::of_group(others)));
    }
    // No field can have an empty name.
    let takes_any_name = |schema: Node<'_>| {
        schema.has("propertyNames") || schema.get("properties").is_some_and(|it| it.has(""))
    };
    let is_closed = others.certain.iter().any(|schema| schema.allows_nothing());
    let others = Place::of_group(others);
    let is_open = group.iter().any(takes_any_name) || others.is_some() && !is_closed;
    if !is_open {
        // `required` declares a member too, although without a type.
        for name in group.required().filter(|name| !name.is_empty()) {
            are_optional.entry(name).or_insert(true);
        }
    }
    let property = |(name, is_optional)| {
        let declared = group.property(name)?;
        let is_conditional = declared.certain.is_empty();
        Ok(Property {
            name,
            place: Place::of_group(declared),
            is_optional,
            is_conditional,
        })
    };
    let properties = are_optional
        .into_iter()
        .map(property)
        .collect::<Result<_>>()?;
    Ok(if is_open {
        Shape::Open { properties, others }
    } else {
        Shape::Struct(properties)
    })
}
