//! Which fields a struct gets, and in what order.

use converter_core::Result;
use foldhash::HashSet;
use indexmap::IndexMap;

use super::form::is_modern;
use crate::schema::{Node, sort_as_members};
use crate::settings::Options;

#[derive(Clone, Copy)]
pub(super) struct Property<'d> {
    pub(super) name: &'d str,
    pub(super) schema: Node<'d>,
    pub(super) is_optional: bool,
}

/// One object's properties, by their `connect.index`.
pub(super) fn own_properties<'d>(object: Node<'d>, options: &Options) -> Result<Vec<Property<'d>>> {
    let mut properties: Vec<_> = (0..).zip(in_hash_order(object, options)?).collect();
    properties.sort_by_cached_key(|&(before, property): &(i64, Property<'_>)| {
        property
            .schema
            .get("connect.index")
            .and_then(|index| index.json.as_number())
            .unwrap_or(before)
    });
    Ok(properties.into_iter().map(|(_, property)| property).collect())
}

/// The properties of a schema and of its `allOf`, then as optional those that only a branch declares.
///
/// There are none unless the first kind has some.
pub(super) fn merged_properties<'d>(
    schema: Node<'d>,
    options: &Options,
) -> Result<Vec<Property<'d>>> {
    let mut merge = Merge { options, seen: HashSet::default(), parts: Vec::new() };
    merge.add(schema, false, 1)?;
    let mut properties = IndexMap::new();
    let certain = std::mem::take(&mut merge.parts);
    for &part in &certain {
        properties.extend(in_hash_order(part, options)?.into_iter().map(|it| (it.name, it)));
    }
    if properties.is_empty() {
        return Ok(Vec::new());
    }
    certain.into_iter().try_for_each(|part| merge.add_branches(part, 1))?;
    for part in merge.parts {
        for property in in_hash_order(part, options)? {
            properties.entry(property.name).or_insert(Property { is_optional: true, ..property });
        }
    }
    Ok(properties.into_values().collect())
}

/// Gathers schemas whose properties make one struct, each once.
struct Merge<'d, 'o> {
    options: &'o Options,
    seen: HashSet<usize>,
    parts: Vec<Node<'d>>,
}

impl<'d> Merge<'d, '_> {
    fn add(&mut self, schema: Node<'d>, with_branches: bool, level: usize) -> Result<()> {
        schema.visit()?;
        if !self.seen.insert(schema.address()) {
            return Ok(());
        }
        self.options.limits().check_nesting(level.div_ceil(2))?;
        if let Some(target) = schema.target()? {
            self.add(target, with_branches, level + 1)?;
            if !is_modern(schema, self.options) {
                return Ok(());
            }
        }
        for part in schema.list("allOf")?.unwrap_or_default() {
            self.add(part, with_branches, level + 1)?;
        }
        self.parts.push(schema);
        if with_branches { self.add_branches(schema, level) } else { Ok(()) }
    }

    fn add_branches(&mut self, schema: Node<'d>, level: usize) -> Result<()> {
        let lists = [schema.list("oneOf")?, schema.list("anyOf")?].into_iter().flatten().flatten();
        let mut branches = lists.chain(schema.get("then")).chain(schema.get("else"));
        branches.try_for_each(|branch| self.add(branch, true, level + 1))
    }
}

fn in_hash_order<'d>(object: Node<'d>, options: &Options) -> Result<Vec<Property<'d>>> {
    let mut properties = object.properties()?;
    sort_as_members(&mut properties, |(name, _)| Some(name));
    let required = match options.optional_unless_required {
        true => Some(object.list("required")?.unwrap_or_default()),
        false => None,
    };
    let required: Option<HashSet<_>> =
        required.map(|names| names.iter().filter_map(|name| name.json.as_str()).collect());
    let property = |(name, schema)| {
        let is_optional = required.as_ref().is_some_and(|required| !required.contains(name));
        Property { name, schema, is_optional }
    };
    Ok(properties.into_iter().map(property).collect())
}
