//! What JSON Schema adds to the way that `JsonConverter` reads and writes values.

use std::sync::Arc;

use converter_core::variant::is_variant;
use converter_core::{Loss, Schema, SchemaRef};
use converter_json::internal::{Compiler, Extension, JsonPlan, Rules, Special};
use foldhash::HashMap;

use crate::enums::enum_symbols;
use crate::union::{Guard, Union, is_union};
use crate::variant::Variant;

/// The parameter of an optional field that is left out if it is null. It is never registered.
pub(crate) const LEAVES_OUT_NULL: &str = "kconv.json.leaves.out.null";

/// The guard of each branch of a union, by the id of the union's node.
pub(crate) type Guards = HashMap<usize, Vec<Arc<Guard>>>;

#[derive(Debug)]
struct JsonSchema<'a> {
    guards: &'a Guards,
    allowed: Loss,
}

/// The plan for the values of a schema.
pub(crate) fn plan(schema: &Schema, guards: &Guards, rules: &Rules) -> JsonPlan {
    JsonPlan::extended(
        schema,
        rules,
        &JsonSchema {
            guards,
            allowed: rules.allowed,
        },
    )
}

impl Extension for JsonSchema<'_> {
    fn special<'s>(
        &self,
        schema: SchemaRef<'s>,
        compiler: &mut Compiler<'s>,
    ) -> Option<Box<dyn Special>> {
        if is_union(schema) {
            let guards = self
                .guards
                .get(&schema.node_id())
                .cloned()
                .unwrap_or_default();
            return Some(Box::new(Union::new(schema, guards, self.allowed, compiler)));
        }
        is_variant(schema).then(|| Box::new(Variant) as _)
    }

    fn symbols<'s>(&self, schema: SchemaRef<'s>) -> Option<Vec<&'s str>> {
        enum_symbols(schema)
            .filter(|_| !self.allowed.contains(Loss::RANGE))
            .map(Iterator::collect)
    }

    fn leaves_out_null(&self, schema: SchemaRef<'_>) -> bool {
        schema.parameter(LEAVES_OUT_NULL).is_some()
    }
}
