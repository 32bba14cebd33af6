//! Which Connect type a JSON Schema stands for, one node at a time.

use std::rc::Rc;

use converter_core::json_text::Json;
use converter_core::{Result, Type};

use super::properties::{Property, merged_properties};
use super::widen::Joint;
use super::{Context, Width};
use crate::schema::{Draft, Node, Types};
use crate::settings::Options;

/// A schema, one entry of its list of types, or several schemas of one value.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Place<'d> {
    pub(super) node: Node<'d>,
    /// The entry. It has its type's keywords, and none of the others.
    pub(super) entry: Option<&'d str>,
    /// The several schemas, of which the node has the labels.
    pub(super) joint: Option<Rc<Joint<'d>>>,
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
    /// Nothing but null, which has no type in Connect, and so is an optional string.
    Null,
    Enum(Vec<Node<'d>>),
    Variant,
    /// Without a schema, the items are Variants.
    Array(Option<Place<'d>>),
    /// A map with string keys. Without a schema, the values are Variants.
    Object(Option<Place<'d>>),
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
    /// A struct with a map of its other members. Without a schema, those are Variants.
    Open {
        properties: Vec<Property<'d>>,
        others: Option<Place<'d>>,
    },
    Union {
        branches: Vec<Place<'d>>,
        has_null: bool,
        /// The types that a last branch takes as Variants.
        others: Types,
    },
}

/// Java drops the labels of a schema that its parser takes for a combination of several.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Labels {
    Kept,
    Lost,
}

impl<'d> From<Node<'d>> for Place<'d> {
    fn from(node: Node<'d>) -> Self {
        Self {
            node,
            entry: None,
            joint: None,
        }
    }
}

impl<'d> Place<'d> {
    pub(super) fn form(&self, cx: Context<'_>) -> Result<Form<'d>> {
        match &self.joint {
            Some(joint) => joint.form(self.node, cx),
            None if cx.width == Width::Java => self.javas_form(cx.options),
            None => self.widened(self.javas_form(cx.options)?, cx),
        }
    }

    fn javas_form(&self, options: &Options) -> Result<Form<'d>> {
        let Self { node, entry, .. } = *self;
        if let Some(name) = entry {
            return Ok(Form::Defined(
                self.shape_of_type(name, options)?,
                Labels::Lost,
            ));
        }
        match node.json {
            Json::Object(_) => {}
            Json::Boolean(_) => return Ok(Form::Defined(Shape::Variant, Labels::Lost)),
            other => return Err(node.fault(other.describe(), "is no schema")),
        }
        // Keywords beside `$ref` count only from draft 2019-09 on.
        let adds_properties = is_modern(node, options) && has_properties(node);
        if let Some(target) = node.target()?.filter(|_| !adds_properties) {
            return Ok(Form::Reference(target));
        }
        match self.combination(options)? {
            Some(form) => Ok(form),
            None => self.simple_form(options),
        }
    }

    fn combination(&self, options: &Options) -> Result<Option<Form<'d>>> {
        let node = self.node;
        // The first rule that applies decides, in Java's order: an `allOf` of one entry, merged
        // properties, a typed part of `allOf`, `oneOf` or `anyOf`, and a list of types.
        let parts = node.list("allOf")?;
        if let Some(&[only]) = parts.as_deref()
            && options.flattens
            && !(node.has("type") || has_properties(node))
        {
            return Ok(Some(Form::Same(only.into())));
        }
        let is_combined = ["oneOf", "anyOf", "if", "not", "$ref"]
            .iter()
            .any(|it| node.has(it));
        if parts.is_some() || has_properties(node) && is_combined {
            let properties = merged_properties(node, options)?;
            if !properties.is_empty() {
                let has_null = self
                    .entries()?
                    .into_iter()
                    .flatten()
                    .any(|it| it.entry == Some("null"));
                return Ok(Some(Form::Defined(
                    Shape::Merged {
                        properties,
                        has_null,
                    },
                    Labels::Lost,
                )));
            }
        }
        if let Some(part) = parts
            .map(|parts| self.typed_part(&parts))
            .transpose()?
            .flatten()
        {
            return Ok(Some(Form::Same(part.into())));
        }
        for keyword in ["oneOf", "anyOf"] {
            if let Some(branches) = node.list(keyword)? {
                let labels = labels_unless(node, &["type", "enum", "not"]);
                let branches = branches.into_iter().map(Place::from).collect();
                return Self::choice(branches, labels, options).map(Some);
            }
        }
        self.entries()?
            .map(|entries| Self::choice(entries, Labels::Kept, options))
            .transpose()
    }

    /// The entries of a list of types.
    fn entries(&self) -> Result<Option<Vec<Self>>> {
        if self.node.text("type").is_some() {
            return Ok(None);
        }
        let entry = |name: Node<'d>| match name.json.as_str() {
            Some(name) => Ok(Self {
                entry: Some(name),
                ..self.node.into()
            }),
            None => Err(self.node.fault("type", "must list strings")),
        };
        self.node
            .list("type")?
            .map(|names| names.into_iter().map(entry).collect())
            .transpose()
    }

    /// The first part of `allOf` that names a type or, if the schema names none either, implies one.
    fn typed_part(&self, parts: &[Node<'d>]) -> Result<Option<Node<'d>>> {
        let names_type = |node: Node<'_>| {
            ["type", "enum", "const", "oneOf", "anyOf", "allOf"]
                .iter()
                .any(|it| node.has(it))
        };
        let targets = parts
            .iter()
            .map(|part| part.resolved())
            .collect::<Result<Vec<_>>>()?;
        let implied = || {
            let is_open = !self.node.has("type");
            targets
                .iter()
                .position(|&target| is_open && target.implied_type().is_some())
        };
        Ok(targets
            .iter()
            .position(|&target| names_type(target))
            .or_else(implied)
            .map(|at| parts[at]))
    }

    fn choice(mut all: Vec<Self>, labels: Labels, options: &Options) -> Result<Form<'d>> {
        // A branch `false` matches no value, so it gets no field.
        all.retain(|branch| !branch.node.allows_nothing());
        let (count, mut branches) = (all.len(), Vec::new());
        for branch in all {
            if !branch.is_null()? {
                branches.push(branch);
            }
        }
        Ok(match (&branches[..], count) {
            ([], _) => Form::Defined(Shape::Null, Labels::Lost),
            ([only], 1) if options.flattens => Form::Same(only.clone()),
            // The other branch is null.
            ([only], 2) => Form::Nullable(only.clone()),
            _ => {
                let has_null = branches.len() < count;
                Form::Defined(
                    Shape::Union {
                        has_null,
                        branches,
                        others: Types::NONE,
                    },
                    labels,
                )
            }
        })
    }

    fn is_null(&self) -> Result<bool> {
        match self.entry {
            Some(name) => Ok(name == "null"),
            None => Ok(self.node.resolved()?.text("type") == Some("null")),
        }
    }
}

pub(super) fn is_modern(node: Node<'_>, options: &Options) -> bool {
    node.draft() > Draft::V7 && !options.ignores_modern_drafts
}

pub(super) fn has_properties(node: Node<'_>) -> bool {
    node.get("properties")
        .is_some_and(|properties| properties.json.as_object() != Some(&[]))
}

fn labels_unless(node: Node<'_>, keywords: &[&str]) -> Labels {
    if keywords.iter().any(|keyword| node.has(keyword)) {
        Labels::Lost
    } else {
        Labels::Kept
    }
}
