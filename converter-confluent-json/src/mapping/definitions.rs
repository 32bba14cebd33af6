//! The parts of a Connect schema, collected before it is built.
//!
//! A struct's id is known only after its last use, and a default can be read only under a finished
//! schema, so all is collected here first.

use std::sync::Arc;

use converter_core::json_text::Json;
use converter_core::{
    LogicalType, Loss, Result, Schema, SchemaBuilder, SchemaGraph, SchemaId, SchemaRef, Type, Value,
};
use converter_json::internal::{JsonPlan, Rules, weight};
use foldhash::HashMap;

use super::form::Place;
use super::{ID, parts};
use crate::extension::{self, Guards};
use crate::schema::{Index, Node, Types};
use crate::union::Guard;

/// What one value in a default counts as, in bytes of a schema that is written out.
const VALUE_SIZE: usize = 16;

#[derive(Default)]
pub(super) struct Definitions<'d> {
    pub(super) all: Vec<Definition<'d>>,
    pub(super) uses: Vec<Use>,
}

/// A type with its labels and its parts.
pub(super) struct Definition<'d> {
    pub(super) base_type: Type,
    pub(super) name: Option<String>,
    pub(super) version: Option<i32>,
    pub(super) doc: Option<&'d str>,
    pub(super) parameters: Vec<(String, String)>,
    /// The schema that has the `default`.
    pub(super) default_in: Option<Node<'d>>,
    pub(super) default: Value,
    /// Names and positions among the uses: fields, an array's items, or a map's keys and values.
    pub(super) parts: Vec<(String, usize)>,
    /// A union's branches, and the types that a further one takes.
    pub(super) branches: Option<(Vec<Place<'d>>, Types)>,
    /// The position of its first use.
    pub(super) first_use: usize,
    /// The number in the `#idN` that its marked uses get as their id parameter.
    pub(super) mark: usize,
    pub(super) is_finished: bool,
}

/// A place where a definition stands.
pub(super) struct Use {
    pub(super) definition: usize,
    pub(super) is_optional: bool,
    pub(super) is_marked: bool,
    pub(super) has_default: bool,
}

impl<'d> Definitions<'d> {
    /// Adds a definition without labels or parts, and gives its first use.
    pub(super) fn add(&mut self, base_type: Type, is_optional: bool) -> usize {
        self.all.push(Definition {
            base_type,
            name: None,
            version: None,
            doc: None,
            parameters: Vec::new(),
            default_in: None,
            default: Value::Null,
            parts: Vec::new(),
            branches: None,
            first_use: self.uses.len(),
            mark: 0,
            is_finished: false,
        });
        self.add_use(self.all.len() - 1, is_optional)
    }

    pub(super) fn add_use(&mut self, definition: usize, is_optional: bool) -> usize {
        self.uses.push(Use {
            definition,
            is_optional,
            is_marked: false,
            has_default: true,
        });
        self.uses.len() - 1
    }

    pub(super) fn of_use(&mut self, position: usize) -> &mut Definition<'d> {
        &mut self.all[self.uses[position].definition]
    }

    /// The schema of the first use.
    pub(super) fn build(mut self, index: &Index<'_>, rules: &Rules) -> Result<(Schema, Guards)> {
        index.spend(
            self.uses
                .iter()
                .map(|it| self.all[it.definition].size())
                .sum(),
        )?;
        // A container's default may leave out parts that have defaults of their own, so those of
        // scalars are read first.
        for of_containers in [false, true] {
            self.read_defaults(of_containers, index, rules)?;
        }
        for used in &self.uses {
            index.spend(self.all[used.definition].default_size())?;
        }
        let (graph, ids) = self.graph();
        let schema = graph.build(ids[0])?;
        index.forget_spent();
        self.guards(schema.as_ref(), rules)
            .map(|guards| (schema, guards))
    }

    /// Walks the uses beside the schema that was built of them.
    fn guards(&self, root: SchemaRef<'_>, rules: &Rules) -> Result<Guards> {
        let (mut guards, mut known) = (Guards::default(), HashMap::default());
        let (mut are_walked, mut pending) = (vec![false; self.all.len()], vec![(0, root)]);
        while let Some((position, schema)) = pending.pop() {
            let at = self.uses[position].definition;
            if let Some((branches, others)) = &self.all[at].branches {
                let own = branch_guards(branches, *others, &mut known, rules)?;
                if own.iter().any(|guard| !guard.takes_all()) {
                    guards.insert(schema.node_id(), own);
                }
            }
            if !std::mem::replace(&mut are_walked[at], true) {
                let positions = self.all[at].parts.iter().map(|&(_, position)| position);
                pending.extend(positions.zip(parts(schema).map(|(_, part)| part)));
            }
        }
        Ok(guards)
    }

    fn read_defaults(
        &mut self,
        of_containers: bool,
        index: &Index<'_>,
        rules: &Rules,
    ) -> Result<()> {
        let is_due =
            |it: &Definition<'_>| it.default_in.is_some() && it.is_container() == of_containers;
        let due: Vec<_> = (0..self.all.len())
            .filter(|&at| is_due(&self.all[at]))
            .collect();
        if due.is_empty() {
            return Ok(());
        }
        let (mut graph, ids) = self.graph();
        // One struct with a field for each default lets the graph be built once, not once for each.
        let holder = due.iter().fold(SchemaBuilder::structure(), |holder, &at| {
            holder.field(at.to_string(), ids[self.all[at].first_use])
        });
        let holder = graph.add(holder);
        for (field, at) in graph.build(holder)?.fields().zip(due) {
            let plan = extension::plan(&field.schema().to_schema(), &Guards::default(), rules);
            index.spend(plan.size())?;
            self.all[at].read_default(&plan, index)?;
        }
        Ok(())
    }

    fn graph(&self) -> (SchemaGraph, Vec<SchemaId>) {
        let mut graph = SchemaGraph::new();
        let ids: Vec<_> = self.uses.iter().map(|_| graph.declare()).collect();
        for (position, used) in self.uses.iter().enumerate() {
            let definition = &self.all[used.definition];
            let mut builder = definition
                .builder(position, &ids)
                .optional_if(used.is_optional);
            if !used.has_default {
                builder = builder.default_value(Value::Null);
            }
            if used.is_marked {
                builder = builder.parameter(ID, format!("#id{}", definition.mark));
            }
            graph.define(ids[position], builder);
        }
        (graph, ids)
    }
}

fn branch_guards<'d>(
    branches: &[Place<'d>],
    others: Types,
    known: &mut HashMap<(Node<'d>, bool), Arc<Guard>>,
    rules: &Rules,
) -> Result<Vec<Arc<Guard>>> {
    let is_whole = |place: &Place<'_>| place.entry.is_none() && place.joint.is_none();
    let objects = branches
        .iter()
        .filter(|it| is_whole(it) && it.node.types().meets(Types::OBJECT));
    let has_rivals = objects.count() > 1;
    let mut guards = Vec::new();
    for branch in branches {
        branch.node.visit()?;
        let key = (branch.node, has_rivals);
        guards.push(match known.get(&key) {
            _ if !is_whole(branch) || rules.allows(Loss::GUESS) => {
                Guard::of_types(Types::ALL).into()
            }
            Some(guard) => Arc::clone(guard),
            None => {
                let guard = Guard::of_branch(branch.node, has_rivals)?;
                Arc::clone(known.entry(key).or_insert(guard.into()))
            }
        });
    }
    guards.extend((others != Types::NONE).then(|| Guard::of_types(others).into()));
    Ok(guards)
}

impl Definition<'_> {
    pub(super) fn is_container(&self) -> bool {
        matches!(self.base_type, Type::Array | Type::Map | Type::Struct)
    }

    /// About what each use costs.
    pub(super) fn size(&self) -> usize {
        let parameters = self
            .parameters
            .iter()
            .flat_map(|(name, value)| [&**name, value]);
        let texts = self
            .name
            .as_deref()
            .into_iter()
            .chain(self.doc)
            .chain(parameters);
        let default = self
            .default_json()
            .map_or(0, |default| default.to_string().len());
        self.parts.len() + default + texts.map(str::len).sum::<usize>()
    }

    /// A default may hold copies of others, and so be far larger than its text.
    fn default_size(&self) -> usize {
        VALUE_SIZE * (weight(&self.default) - 1)
    }

    fn default_json(&self) -> Option<&Json> {
        self.default_in?.default()
    }

    fn builder(&self, position: usize, ids: &[SchemaId]) -> SchemaBuilder {
        let bare = SchemaBuilder::new(self.base_type);
        let mut builder = match (self.base_type, &self.parts[..]) {
            (Type::Array, &[(_, items)]) => SchemaBuilder::array(ids[items]),
            (Type::Map, &[(_, keys), (_, values)]) => SchemaBuilder::map(ids[keys], ids[values]),
            (Type::Struct, _) if position != self.first_use => bare.fields_of(ids[self.first_use]),
            (_, fields) => fields
                .iter()
                .fold(bare, |it, (name, at)| it.field(&**name, ids[*at])),
        };
        builder = self
            .name
            .as_deref()
            .into_iter()
            .fold(builder, SchemaBuilder::name);
        builder = self.doc.into_iter().fold(builder, SchemaBuilder::doc);
        for (name, value) in &self.parameters {
            builder = builder.parameter(&**name, &**value);
        }
        builder
            .version(self.version)
            .default_value(self.default.clone())
    }

    /// Reads the default. In JSON Schema it is only an annotation, so one that does not fit is
    /// ignored.
    fn read_default(&mut self, plan: &JsonPlan, index: &Index<'_>) -> Result<()> {
        let read = self
            .default_json()
            .map(|json| plan.decode(json.to_string().as_bytes()));
        let Some(Ok(default)) = read else {
            return Ok(());
        };
        let (schema, value) = default.into_parts();
        // Reading does not check an enum's symbols, but writing does.
        if matches!(value, Value::String(_)) && plan.encode(&value, &mut Vec::new()).is_err() {
            return Ok(());
        }
        self.default = match (schema.and_then(|schema| schema.logical_type()), value) {
            (Some(LogicalType::Decimal { scale }), Value::Decimal(decimal)) => {
                index.spend(scale.abs_diff(decimal.scale()) as usize)?;
                decimal.rescale(scale).unwrap_or(decimal).into()
            }
            (_, value) => value,
        };
        index.spend(self.default_size())
    }
}
