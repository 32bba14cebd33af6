//! Rust's enums, from symbols, unions and records.

use serde::de::value::BorrowedStrDeserializer;
use serde::de::{DeserializeSeed, Deserializer, EnumAccess, VariantAccess, Visitor};

use super::Reader;
use crate::derived::describe::{Body, Union, Variant, VariantKind};
use crate::derived::place::{inside, short_name};
use crate::derived::variants::{Branch, Layout, named_by};
use crate::text::Quoted;
use crate::typed::unions::{self, is_union, member_of};
use crate::typed::{Failure, Outcome, visit_members};
use crate::{DataRef, Error, Result, Value};

const UNKNOWN_HELP: &str =
    "add a variant for it, or one with `#[serde(other)]` for all that are unknown";

/// A variant, and the reader of its content.
pub(super) struct Chosen<'a> {
    variant: &'a Variant,
    tag: Option<&'static str>,
    content: Reader<'a>,
}

impl<'a> Reader<'a> {
    /// The variant that the data stands for. `None` if the type is no enum, or the data is of a
    /// kind that only the general reader can read or report.
    pub(super) fn variant(self) -> Result<Option<Chosen<'a>>> {
        match self.body() {
            _ if self.is_free_form() => Ok(None),
            Some(Body::Enum(variants)) => self.resolved()?.by_symbol(variants, None),
            Some(Body::Union(union)) => self.by_branch(union),
            _ => Ok(None),
        }
    }

    fn by_symbol(
        self,
        variants: &'a [Variant],
        tag: Option<&'static str>,
    ) -> Result<Option<Chosen<'a>>> {
        let Value::String(symbol) = self.data.value() else {
            return Ok(None);
        };
        let variant = named_by(variants, symbol, self.data.schema());
        let variant = variant.or_else(|| other(variants)).ok_or_else(|| {
            unions::none_of(variants.iter().map(|it| it.name))
                .with_content(&**symbol)
                .with_help(UNKNOWN_HELP)
        })?;
        Ok(Some(self.chosen(variant, tag, self.data)))
    }

    fn by_branch(self, union: &'a Union) -> Result<Option<Chosen<'a>>> {
        let Some((branch, data)) = self.branch(union)? else {
            return Ok(None);
        };
        let this = Self { data, ..self };
        // One record may serve several variants, which then only the tag's value tells apart.
        let tag = union
            .tag
            .and_then(|tag| data.field(tag).ok()?.as_str().ok());
        let by_tag = tag.and_then(|tag| union.variants.iter().find(|it| it.name == tag));
        let found = by_tag.map(|variant| (variant, Layout::Direct));
        match found.or_else(|| self.mapping.variant_of(union, branch)) {
            Some((variant, Layout::Direct)) => Ok(Some(self.chosen(variant, union.tag, data))),
            Some((variant, Layout::InField)) => {
                Ok(Some(self.chosen(variant, union.tag, inside(data))))
            }
            None if matches!(data.value(), Value::String(_)) && branch.name().is_none() => {
                this.by_symbol(&union.variants, union.tag)
            }
            None if matches!(data.value(), Value::Map(_)) && branch.member.is_none() => Ok(None),
            None if self.mapping.is_unknown(union, branch) => {
                let variant = other(&union.variants).ok_or_else(|| no_variant_for(branch))?;
                Ok(Some(self.chosen(variant, union.tag, data)))
            }
            None => Err(several_variants_for(branch)),
        }
    }

    /// The branch that the data has set, with its value.
    fn branch(self, union: &Union) -> Result<Option<(Branch<'a>, DataRef<'a>)>> {
        let has_oneof = |(own, wire)| self.mapping.oneof_in(own, wire).is_some();
        let data = match self.own.zip(self.data.schema()).is_some_and(has_oneof) {
            true => inside(self.data),
            false => self.data,
        };
        match data.schema() {
            Some(wire) if is_union(wire) && data.is_null() => {
                Err(Error::data("no member of the union is set")
                    .with_help("make the field an `Option`"))
            }
            Some(wire) if !data.is_null() && self.mapping.has_branches(union, wire) => Ok(
                member_of(data)?.map(|(field, member)| (Branch::of_member(wire, field), member)),
            ),
            Some(wire) if !data.is_null() => Ok(Some((Branch::alone(wire), data))),
            _ => Ok(None),
        }
    }

    fn chosen(
        self,
        variant: &'a Variant,
        tag: Option<&'static str>,
        data: DataRef<'a>,
    ) -> Chosen<'a> {
        Chosen {
            variant,
            tag,
            content: self.inner(&variant.content, data),
        }
    }
}

fn other(variants: &[Variant]) -> Option<&Variant> {
    variants.iter().find(|variant| variant.is_other)
}

#[cold]
fn no_variant_for(branch: Branch<'_>) -> Error {
    let name = label_of(branch);
    Error::data(format!("the enum has no variant for {name}")).with_help(UNKNOWN_HELP)
}

#[cold]
fn several_variants_for(branch: Branch<'_>) -> Error {
    let name = label_of(branch);
    Error::data(format!("the enum has more than one variant for {name}"))
        .with_help("let only one variant hold that type, and give the others types of their own")
}

fn label_of(branch: Branch<'_>) -> String {
    let first_field = || branch.schema.fields().next().map(|it| it.name());
    let name = branch
        .name()
        .or_else(|| short_name(branch.schema))
        .or_else(first_field);
    name.map_or(branch.schema.base_type().to_string(), |it| {
        Quoted(it).to_string()
    })
}

impl<'a> Chosen<'a> {
    /// Visits the variant as serde writes it in a format that describes itself.
    pub(super) fn visit_as_written<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        let (variant, content) = (self.variant, self.content);
        let Some(tag) = self.tag else {
            return match variant.kind {
                VariantKind::Unit => visitor.visit_borrowed_str(variant.name),
                _ => visit_members([(variant.name, content)].into_iter(), visitor),
            };
        };
        let name = content.undescribed(DataRef::new(None, &variant.name_as_value));
        let record = content.mapping.model.record(&variant.content);
        let record = record.filter(|_| variant.kind != VariantKind::Unit);
        let members = record.map(|record| content.members(record)).transpose()?;
        let members = members.into_iter().flatten().filter(|&(it, _)| it != tag);
        visit_members([(tag, name)].into_iter().chain(members), visitor)
    }

    fn located<T>(&self, outcome: Outcome<T>) -> Outcome<T> {
        outcome.map_err(|failure| failure.in_field(self.variant.name))
    }
}

impl<'a> EnumAccess<'a> for Chosen<'a> {
    type Error = Failure;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'a>>(self, seed: S) -> Outcome<(S::Value, Self)> {
        let name = BorrowedStrDeserializer::<Failure>::new(self.variant.name);
        seed.deserialize(name).map(|variant| (variant, self))
    }
}

impl<'a> VariantAccess<'a> for Chosen<'a> {
    type Error = Failure;

    /// Fields that a later schema has given the variant are skipped, as a struct's are.
    fn unit_variant(self) -> Outcome<()> {
        Ok(())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'a>>(self, seed: S) -> Outcome<S::Value> {
        self.located(seed.deserialize(self.content))
    }

    fn tuple_variant<V: Visitor<'a>>(self, _: usize, visitor: V) -> Outcome<V::Value> {
        self.located(self.content.deserialize_any(visitor))
    }

    fn struct_variant<V: Visitor<'a>>(self, _: &[&str], visitor: V) -> Outcome<V::Value> {
        self.tuple_variant(0, visitor)
    }
}
