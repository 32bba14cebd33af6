//! Which fields a struct gets, and in what order.

use converter_core::{Loss, Result};
use foldhash::HashSet;
use indexmap::IndexMap;

use super::form::Place;
use crate::schema::{Draft, Gatherer, Group, Node, Reach, sort_as_members};
use crate::settings::{Optional, Options};

pub(super) struct Property<'d> {
    pub(super) name: &'d str,
    /// Without one it is a Variant.
    pub(super) place: Option<Place<'d>>,
    pub(super) is_optional: bool,
    /// Whether only a branch declares it, which a message need not take.
    pub(super) is_conditional: bool,
}

/// One object's properties, by their `connect.index`.
pub(super) fn own_properties<'d>(object: Node<'d>, options: &Options) -> Result<Vec<Property<'d>>> {
    let mut properties: Vec<_> = (0..).zip(in_hash_order(object, options)?).collect();
    // Without an index, a property keeps its place in the order of a Java hash table.
    properties.sort_by_cached_key(|(before, property): &(i64, Property<'_>)| {
        let index = property
            .place
            .as_ref()
            .and_then(|place| place.node.get("connect.index"));
        index
            .and_then(|index| index.json.as_number())
            .unwrap_or(*before)
    });
    Ok(properties
        .into_iter()
        .map(|(_, property)| property)
        .collect())
}

/// The properties of a schema and of its `allOf`, then as optional those that only a branch declares.
///
/// There are none unless the first kind has some.
pub(super) fn merged_properties<'d>(
    schema: Node<'d>,
    options: &Options,
) -> Result<Vec<Property<'d>>> {
    let siblings_from = (!options.ignores_modern_drafts).then_some(Draft::V2019);
    let mut gatherer = Gatherer::new(Reach::Mapped { siblings_from });
    let mut properties = IndexMap::new();
    let certain = gatherer.certain(&[schema])?;
    for &part in &certain {
        // As in Java, a repeated name keeps its first place and takes the last part's schema.
        properties.extend(
            in_hash_order(part, options)?
                .into_iter()
                .map(|it| (it.name, it)),
        );
    }
    if properties.is_empty() {
        return Ok(Vec::new());
    }
    let branches = Group {
        possible: gatherer.possible(&certain, &[])?,
        ..Group::default()
    };
    for part in branches.iter() {
        for Property {
            name, mut place, ..
        } in in_hash_order(part, options)?
        {
            if properties.contains_key(name) {
                continue;
            }
            // The first declaration, with its enum, may be of another branch than a message takes.
            if !options.rules.allows(Loss::GUESS) {
                place = Place::of_group(branches.property(name)?);
            }
            let property = Property {
                name,
                place,
                is_optional: true,
                is_conditional: true,
            };
            properties.insert(name, property);
        }
    }
    Ok(properties.into_values().collect())
}

/// The properties that can be fields, in Java's hash order. They have a name and allow some value.
fn in_hash_order<'d>(object: Node<'d>, options: &Options) -> Result<Vec<Property<'d>>> {
    let mut properties = object.properties()?;
    sort_as_members(&mut properties, |(name, _)| Some(name));
    properties.retain(|(name, schema)| !name.is_empty() && !schema.allows_nothing());
    object.spend(object.each("required").count())?;
    let required: HashSet<_> = object.required().collect();
    let property = |(name, schema): (_, Node<'d>)| {
        let may_be_optional = match options.optional {
            Optional::IfNullable => false,
            Optional::UnlessRequiredOrIndexed => !schema.is_from_connect_field(),
            Optional::UnlessRequired => true,
        };
        let is_optional = may_be_optional && !required.contains(name);
        Property {
            name,
            place: Some(schema.into()),
            is_optional,
            is_conditional: false,
        }
    };
    Ok(properties.into_iter().map(property).collect())
}
