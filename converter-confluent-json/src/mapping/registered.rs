//! A Connect schema, with what a registered JSON Schema says about the way to write its values.

use converter_core::infer::{DIGITS_DECIMAL, NUMERIC_DECIMAL};
use converter_core::text::Quoted;
use converter_core::{
    Error, Kind, LogicalType, Loss, Result, Schema, SchemaBuilder, SchemaGraph, SchemaId,
    SchemaRef, Type, additional_properties, variant,
};
use foldhash::{HashMap, HashSet};

use super::{ENUM, GENERALIZED_ENUM};
use crate::extension::LEAVES_OUT_NULL;
use crate::schema::{Document, Group, Index, Node, Types};
use crate::settings::Options;
use crate::union::is_union;

/// Which nulls in optional fields are left out. Each choice includes those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum OmitNulls {
    Never,
    /// Those that the registered schema plainly has no place for.
    IfRefused,
    /// All that are not `required`, unless a reader would put a default in their place.
    UnlessDefaulted,
    /// All that are not `required`.
    Always,
}

/// `schema`, in which enums and the scales of decimals are those of `registered`, and the fields
/// whose nulls are left out are marked.
pub(crate) fn as_registered(
    schema: &Schema,
    registered: &Document,
    omit: OmitNulls,
    options: &Options,
) -> Result<Schema> {
    let index = Index::new(registered, options.limits());
    let (graph, ids, pending) = Default::default();
    let mut fitter = Fitter {
        options,
        omit,
        graph,
        ids,
        pending,
    };
    let root = fitter.id(schema.as_ref(), Group::of(index.root()), false);
    while let Some((id, schema, group, leaves_out_null)) = fitter.pending.pop() {
        index.spend(
            schema
                .parameters()
                .map(|(name, value)| name.len() + value.len())
                .sum(),
        )?;
        let mut builder = fitter.builder(schema, &group)?;
        if leaves_out_null {
            builder = builder.parameter(LEAVES_OUT_NULL, "");
        }
        fitter.graph.define(id, builder);
    }
    fitter.graph.build(root)
}

/// Visits each pair of a Connect schema and its JSON Schemas once, without recursion.
struct Fitter<'s, 'd> {
    options: &'s Options,
    omit: OmitNulls,
    graph: SchemaGraph,
    ids: HashMap<(usize, Group<'d>, bool), SchemaId>,
    pending: Vec<(SchemaId, SchemaRef<'s>, Group<'d>, bool)>,
}

impl<'s, 'd> Fitter<'s, 'd> {
    fn id(&mut self, schema: SchemaRef<'s>, group: Group<'d>, leaves_out_null: bool) -> SchemaId {
        *self
            .ids
            .entry((schema.node_id(), group.clone(), leaves_out_null))
            .or_insert_with(|| {
                let id = self.graph.declare();
                self.pending.push((id, schema, group, leaves_out_null));
                id
            })
    }

    fn builder(&mut self, schema: SchemaRef<'s>, group: &Group<'d>) -> Result<SchemaBuilder> {
        if group.is_empty() || variant::is_variant(schema) {
            return Ok(schema.to_builder());
        }
        let builder = if let Some(items) = schema.items() {
            SchemaBuilder::array(self.id(items, group.expanded(Types::ARRAY)?.items()?, false))
        } else if let (Some(keys), Some(values)) = (schema.keys(), schema.values()) {
            let others = group.expanded(Types::OBJECT)?.other_members()?;
            SchemaBuilder::map(keys.to_schema(), self.id(values, others, false))
        } else if is_union(schema) {
            schema
                .fields()
                .fold(SchemaBuilder::structure(), |union, field| {
                    union.field(field.name(), self.id(field.schema(), group.clone(), false))
                })
        } else if schema.base_type() == Type::Struct {
            self.structure(schema, group)?
        } else {
            return scalar(schema, group, self.options);
        };
        Ok(labelled(builder, schema, |_| true))
    }

    fn structure(&mut self, schema: SchemaRef<'s>, group: &Group<'d>) -> Result<SchemaBuilder> {
        let object = Object::new(group.expanded(Types::OBJECT)?)?;
        let others = additional_properties::field_of(schema).map(|field| field.index());
        schema
            .fields()
            .try_fold(SchemaBuilder::structure(), |builder, field| {
                let (name, schema) = (field.name(), field.schema());
                if others == Some(field.index()) {
                    return Ok(builder.field(name, self.id(schema, group.clone(), false)));
                }
                let declared = object.group.property(name)?;
                let leaves_out_null = self.omit != OmitNulls::Never
                    && schema.is_optional()
                    && object.is_better_without_null(name, &declared, self.omit, self.options)?;
                let values = if declared.is_empty() {
                    object.others.clone()
                } else {
                    declared
                };
                Ok(builder.field(name, self.id(schema, values, leaves_out_null)))
            })
    }
}

/// What the schemas of an object say about its members.
struct Object<'d> {
    group: Group<'d>,
    others: Group<'d>,
    required: HashSet<&'d str>,
    /// Those whose mere presence decides something, as in `"oneOf":[{"required":["a"]},…]`.
    tested: HashSet<&'d str>,
}

impl<'d> Object<'d> {
    fn new(group: Group<'d>) -> Result<Self> {
        for schema in group.iter() {
            schema.spend(schema.required().count())?;
        }
        let required = group
            .certain
            .iter()
            .flat_map(|schema| schema.required())
            .collect();
        let forbidden = group
            .iter()
            .filter_map(|schema| schema.get("not"))
            .collect();
        let forbidden = Group {
            certain: forbidden,
            ..Group::default()
        }
        .expanded(Types::OBJECT)?;
        let mut tested: HashSet<_> = group.required().chain(forbidden.required()).collect();
        for keyword in ["dependencies", "dependentRequired", "dependentSchemas"] {
            let triggers = group
                .iter()
                .filter_map(|it| it.get(keyword))
                .flat_map(Node::members);
            tested.extend(triggers.map(|(name, _)| name));
        }
        Ok(Self {
            others: group.other_members()?,
            group,
            required,
            tested,
        })
    }

    fn is_better_without_null(
        &self,
        name: &str,
        declared: &Group<'d>,
        omit: OmitNulls,
        options: &Options,
    ) -> Result<bool> {
        let keeps_nulls = !options.rules.allows(Loss::NULL);
        let has_properties = |schema: &Node<'_>| schema.has("properties");
        let is_merged = self.group.certain.iter().any(has_properties);
        // A reader would put the default in its place.
        // Beside `properties`, a reader ignores the defaults of branches.
        let filled = declared.iter().take(if is_merged {
            declared.certain.len()
        } else {
            usize::MAX
        });
        let filled = Group {
            certain: filled.collect(),
            ..Group::default()
        };
        // A null stays if the member is required, or if a reader would fill in a default.
        if self.required.contains(name)
            || keeps_nulls
                && omit != OmitNulls::Always
                && filled
                    .expanded(!Types::NULL)?
                    .certain
                    .into_iter()
                    .any(Node::has_fitting_default)
        {
            return Ok(false);
        }
        if omit > OmitNulls::IfRefused {
            return Ok(true);
        }
        let schemas = if declared.is_empty() {
            &self.others
        } else {
            declared
        };
        let is_meant = |schema: Node<'_>| schema.types() != Types::ALL;
        let is_closed_to_it = |schema: Node<'_>| {
            schema.is_false("additionalProperties")
                && !schema
                    .get("properties")
                    .is_some_and(|properties| properties.has(name))
        };
        Ok(
            schemas.iter().any(|schema| !schema.types().meets(Types::NULL))
            || self.group.iter().any(is_closed_to_it)
            || self.tested.contains(name) && !schemas.iter().any(is_meant)
            // A reader would refuse it as undeclared.
            || keeps_nulls && schemas.is_empty() && self.group.iter().any(|it| has_properties(&it)),
        )
    }
}

fn scalar(schema: SchemaRef<'_>, group: &Group<'_>, options: &Options) -> Result<SchemaBuilder> {
    let mut builder = schema.to_builder();
    if Kind::of(schema) == Kind::String {
        let group = group.expanded(Types::STRING)?;
        let symbols = group
            .certain
            .iter()
            .find_map(|it| it.symbols().transpose())
            .transpose()?;
        // The registered symbols replace the data's own. Those stay only if a branch may restrict
        // the string.
        if symbols.is_some() || group.possible.is_empty() {
            let is_kept = |name: &str| {
                ![ENUM, GENERALIZED_ENUM]
                    .iter()
                    .any(|it| name.starts_with(it))
            };
            builder = labelled(SchemaBuilder::string(), schema, is_kept);
        }
        for symbol in symbols
            .iter()
            .flatten()
            .filter_map(|symbol| symbol.json.as_str())
        {
            builder = builder
                .parameter(ENUM, "")
                .parameter(format!("{ENUM}.{symbol}"), "");
        }
    } else if let Some(ours) = schema.logical_type() {
        let group = group.expanded(!Types::NULL)?;
        // Java writes base64 by default, whatever the schema says.
        if Kind::of(schema) == Kind::Decimal
            && !options.rules.allows(Loss::SCHEMA)
            && let Some((name, value)) = decimal_format(&group)
        {
            builder = builder.parameter(name, value);
        }
        for registered in group.certain {
            let Some(theirs) = registered.text("title").and_then(LogicalType::named) else {
                continue;
            };
            // An int32 is valid under an int64, so the types alone do not keep a Date from a Timestamp.
            if (theirs.base_type(), theirs.time_unit()) != (ours.base_type(), ours.time_unit()) {
                return Err(other_unit(registered, ours));
            }
            if let (LogicalType::Decimal { .. }, Some(scale)) = (theirs, scale_of(registered)) {
                builder = builder.parameter("scale", scale.to_string());
            }
        }
    }
    Ok(builder)
}

/// The parameter that writes a Decimal as readers of these schemas expect it, unless that is base64.
fn decimal_format(group: &Group<'_>) -> Option<(&'static str, &'static str)> {
    let says_base64 = |schema: Node<'_>| {
        schema.text("title").and_then(LogicalType::named).is_some()
            || schema.text("contentEncoding") == Some("base64")
            || schema.text("connect.type") == Some("bytes")
    };
    match group.types() {
        types if !types.meets(Types::STRING) => Some(NUMERIC_DECIMAL),
        _ if group.iter().any(says_base64) => None,
        types if types.meets(Types::FRACTION) => Some(NUMERIC_DECIMAL),
        _ => Some(DIGITS_DECIMAL),
    }
}

fn scale_of(schema: Node<'_>) -> Option<i32> {
    let scale = schema.get("connect.parameters")?.text("scale")?;
    scale.parse().ok()
}

#[cold]
fn other_unit(registered: Node<'_>, ours: LogicalType) -> Error {
    let problem = format_args!(
        "names a type with another unit than {}",
        Quoted(ours.name())
    );
    registered
        .fault("title", problem)
        .with_help("register a schema with the data's own unit")
}

/// With those of the schema's labels that writing depends on.
fn labelled(
    mut builder: SchemaBuilder,
    schema: SchemaRef<'_>,
    is_kept: impl Fn(&str) -> bool,
) -> SchemaBuilder {
    for (name, value) in schema.parameters().filter(|(name, _)| is_kept(name)) {
        builder = builder.parameter(name, value);
    }
    builder = schema.name().into_iter().fold(builder, SchemaBuilder::name);
    builder
        .optional_if(schema.is_optional())
        .default_value(schema.default_value().cloned())
}
