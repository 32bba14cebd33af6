//! Which variant of a Rust enum a symbol or a union's member stands for.
//!
//! A writer takes a symbol or a member only if a reader would take it for the same variant.

use super::describe::{Body, Name, Scalar, Shape, Union, Variant, VariantKind};
use super::place::{VALUE, only_field, short_name};
use super::{Dialect, Mapping};
use crate::typed::unions::{self, is_alike, is_oneof, is_union};
use crate::{DataRef, Field, Kind, SchemaRef, Value};

/// The variant without data that a symbol of `wire` names.
pub(super) fn named_by<'a>(
    variants: &'a [Variant],
    symbol: &str,
    wire: Option<SchemaRef<'_>>,
) -> Option<&'a Variant> {
    let units = variants.iter().filter(|it| it.kind == VariantKind::Unit);
    let bare = wire.and_then(|wire| unions::without_enum_name(symbol, wire));
    let is_like = |it: &&Variant| {
        is_alike(it.name, symbol) || bare.is_some_and(|bare| is_alike(it.name, bare))
    };
    (units.clone().find(|it| it.name == symbol))
        .or_else(|| units.clone().find(|it| it.is_also_named(symbol)))
        .or_else(|| best(units.clone().filter(is_like).map(|it| (Match::Name, it))))
}

/// The symbol of `wire` that is read as `variant`.
pub(super) fn symbol_for<'a>(
    variants: &[Variant],
    variant: &Variant,
    wire: SchemaRef<'a>,
) -> Option<&'a str> {
    let symbols = unions::symbols(wire);
    let is_spelled = |it: &&str| *it == variant.name || variant.is_also_named(it);
    let mut likeliest_first = symbols.clone().filter(is_spelled).chain(symbols);
    likeliest_first.find(|it| named_by(variants, it, Some(wire)).is_some_and(|it| it.is(variant)))
}

/// A schema that a variant may be written under.
#[derive(Clone, Copy)]
pub(super) struct Branch<'a> {
    pub(super) schema: SchemaRef<'a>,
    /// The union and its field. A schema that is no union is its own only branch.
    pub(super) member: Option<(SchemaRef<'a>, Field<'a>)>,
}

/// Where a branch has the variant's content.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Layout {
    /// The branch is the content.
    Direct,
    /// The content is the branch's only field.
    InField,
}

/// What a variant and a branch have in common, the surest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Match {
    Exact,
    RecordName,
    Name,
    Type,
}

impl<'a> Branch<'a> {
    /// The field that the branch is, if its name is more than a position or a type.
    pub(super) fn name(self) -> Option<&'a str> {
        let (holder, field) = self.member?;
        (!is_union(holder) || is_oneof(holder)).then(|| field.name())
    }

    pub(super) fn of_member(union: SchemaRef<'a>, field: Field<'a>) -> Self {
        Self {
            schema: field.schema(),
            member: Some((union, field)),
        }
    }

    pub(super) fn alone(schema: SchemaRef<'a>) -> Self {
        Self {
            schema,
            member: None,
        }
    }
}

impl Mapping {
    /// The `oneof` inside `wire`, if that is the message of the enum `own`, and not the record of
    /// one of its variants.
    pub(super) fn oneof_in<'a>(&self, own: &Shape, wire: SchemaRef<'a>) -> Option<SchemaRef<'a>> {
        let oneof = only_field(wire)?.schema();
        let (definition, union) = self.model.definition(own).zip(self.model.union(own))?;
        let is_own = || {
            short_name(wire) == Some(&definition.name.short)
                || self.variant_of(union, Branch::alone(wire)).is_none()
        };
        (self.dialect == Dialect::Protobuf && is_union(oneof) && is_own()).then_some(oneof)
    }

    /// Whether each field of `wire` is a branch. A JSON Schema may spell an enum as one object with
    /// a property for each variant.
    pub(super) fn has_branches(&self, union: &Union, wire: SchemaRef<'_>) -> bool {
        let names_variant =
            |field: Field<'_>| union.variants.iter().any(|it| it.name == field.name());
        is_union(wire)
            || self.dialect == Dialect::JsonSchema
                && union.tag.is_none()
                && wire.fields().any(names_variant)
                && self.variant_of(union, Branch::alone(wire)).is_none()
    }

    pub(super) fn branches<'a>(
        &self,
        own: &Shape,
        wire: SchemaRef<'a>,
    ) -> impl Iterator<Item = Branch<'a>> + use<'a> {
        let has_branches =
            (self.model.union(own)).map_or(is_union(wire), |it| self.has_branches(it, wire));
        let members = wire.fields().filter(move |_| has_branches);
        let members = members.map(move |field| Branch::of_member(wire, field));
        members.chain((!has_branches).then_some(Branch::alone(wire)))
    }

    /// Whether a symbol is the constant 0 that Protobuf's style gives an enum for "not set", and
    /// that the enum `own` has no variant for.
    pub(super) fn is_unspecified(&self, own: &Shape, symbol: DataRef<'_>) -> bool {
        let (Some(Body::Enum(variants)), Value::String(name)) = (
            self.model.definition(own).map(|it| &it.body),
            symbol.value(),
        ) else {
            return false;
        };
        self.dialect == Dialect::Protobuf
            && name.ends_with("_UNSPECIFIED")
            && named_by(variants, name, symbol.schema()).is_none()
    }

    /// The variant that a branch's values are read as.
    pub(super) fn variant_of<'a>(
        &self,
        union: &'a Union,
        branch: Branch<'_>,
    ) -> Option<(&'a Variant, Layout)> {
        best(union.variants.iter().filter_map(|variant| {
            let (likeness, layout) = self.likeness(union, variant, branch)?;
            Some((likeness, (variant, layout)))
        }))
    }

    /// Whether a branch suits no variant at all, as opposed to several.
    pub(super) fn is_unknown(&self, union: &Union, branch: Branch<'_>) -> bool {
        (union.variants.iter()).all(|it| self.likeness(union, it, branch).is_none())
    }

    /// The branch of `wire` that is read as `variant`.
    pub(super) fn branch_for<'a>(
        &self,
        own: &Shape,
        variant: &Variant,
        wire: SchemaRef<'a>,
    ) -> Option<(Branch<'a>, Layout)> {
        let union = self.model.union(own)?;
        best(self.branches(own, wire).filter_map(|branch| {
            let (likeness, layout) = self.likeness(union, variant, branch)?;
            let (read, _) = self.variant_of(union, branch)?;
            read.is(variant).then_some((likeness, (branch, layout)))
        }))
    }

    fn likeness(
        &self,
        union: &Union,
        variant: &Variant,
        branch: Branch<'_>,
    ) -> Option<(Match, Layout)> {
        let schema = branch.schema;
        if let Some(name) = branch.name() {
            return Some((variant.likeness_of_name(name)?, Layout::Direct));
        }
        if let Some(tag) = union.tag.and_then(|tag| schema.field(tag)) {
            let mut symbols = unions::symbols(tag.schema());
            if let (Some(only), None) = (symbols.next(), symbols.next()) {
                return Some((variant.likeness_of_name(only)?, Layout::Direct));
            }
        }
        // serde's JSON is an object whose only member is named after the variant.
        if let Some(field) = only_field(schema)
            && self.dialect == Dialect::JsonSchema
            && short_name(schema).is_none_or(|name| is_alike(name, field.name()))
            && (field.name() == variant.name || variant.aliases.contains(&field.name()))
        {
            return Some((Match::Exact, Layout::InField));
        }
        self.likeness_of_record(variant, schema).or_else(|| {
            has_same_type(&variant.content, schema).then_some((Match::Type, Layout::Direct))
        })
    }

    fn likeness_of_record(
        &self,
        variant: &Variant,
        schema: SchemaRef<'_>,
    ) -> Option<(Match, Layout)> {
        let content = self.model.definition(&variant.content);
        if let Some(likeness) = content.and_then(|it| it.name.likeness(schema)) {
            return Some((likeness, Layout::Direct));
        }
        let holds_value = variant.kind == VariantKind::Newtype
            && only_field(schema).is_some_and(|field| field.name() == VALUE);
        if let Some(likeness) = variant.record_name.likeness(schema).filter(|_| holds_value) {
            return Some((likeness, Layout::InField));
        }
        variant.likeness_of_name(short_name(schema)?)?;
        match self.model.record(&variant.content) {
            None if holds_value => Some((Match::Name, Layout::InField)),
            _ => Some((Match::Name, Layout::Direct)),
        }
    }
}

impl Variant {
    fn is(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }

    fn is_also_named(&self, name: &str) -> bool {
        name == self.identifier || name == self.constant || self.aliases.contains(&name)
    }

    fn likeness_of_name(&self, name: &str) -> Option<Match> {
        if name == self.name {
            return Some(Match::Exact);
        }
        let mut names = self.aliases.iter().chain([&self.name]);
        (name == self.member || names.any(|own| is_alike(own, name))).then_some(Match::Name)
    }
}

impl Name {
    fn likeness(&self, schema: SchemaRef<'_>) -> Option<Match> {
        let name = schema.name()?;
        let (namespace, short) = name.rsplit_once('.').unzip();
        match short.unwrap_or(name) == self.short {
            true if namespace == self.namespace.as_deref() => Some(Match::Exact),
            true => Some(Match::RecordName),
            false => None,
        }
    }
}

/// Whether a branch without a name of its own, as in Avro's `["string", "long"]`, suits `own`.
fn has_same_type(own: &Shape, branch: SchemaRef<'_>) -> bool {
    use Kind::{Float32, Float64, Int8, Int16, Int32, Int64};
    let is_time = crate::typed::is_temporal(branch);
    match (own, Kind::of(branch)) {
        (Shape::List(_), Kind::Array) | (Shape::Map(..), Kind::Map) => true,
        (Shape::Scalar(Scalar::Time(_)), _) => is_time,
        (Shape::Scalar(_), _) if is_time => false,
        (Shape::Scalar(own), kind) => match (own, kind) {
            (Scalar::String | Scalar::Uuid, Kind::String) => {
                unions::symbols(branch).next().is_none()
            }
            (Scalar::Boolean, Kind::Boolean)
            | (Scalar::Integer(_), Int8 | Int16 | Int32 | Int64)
            | (Scalar::Float32 | Scalar::Float64, Float32 | Float64)
            | (Scalar::Bytes, Kind::Bytes)
            | (Scalar::Decimal(_), Kind::Decimal) => true,
            _ => false,
        },
        _ => false,
    }
}

/// The candidate with the surest match, unless another is as sure.
fn best<T>(candidates: impl Iterator<Item = (Match, T)>) -> Option<T> {
    let mut best: Option<(Match, Option<T>)> = None;
    for (likeness, candidate) in candidates {
        match &mut best {
            Some((known, winner)) if *known == likeness => *winner = None,
            Some((known, _)) if *known < likeness => {}
            _ => best = Some((likeness, Some(candidate))),
        }
    }
    best?.1
}
