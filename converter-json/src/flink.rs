//! Flink CDC's envelopes, whose schema has `before` and `after`, and whose payload has `op` and
//! `source` besides.

use converter_core::borrowed::Tree;
use converter_core::{Data, Field, Loss, Schema, SchemaBuilder};

use crate::plan::JsonPlan;
use crate::reader::Reader;
use crate::rules::Rules;

/// Reads such a payload under a schema that has all four fields.
pub(crate) struct FlinkPlan(JsonPlan);

impl FlinkPlan {
    /// `None` if the schema is not Flink's, or if `op` and `source` are to be dropped as in Java.
    /// Under lenient reading they are always kept, since a receiver uses that and needs them.
    pub(crate) fn new(schema: &Schema, rules: &Rules) -> Option<Self> {
        let drops_them = rules.allows(Loss::UNDECLARED) && !rules.is_lenient();
        if drops_them || !schema.fields().map(Field::name).eq(["before", "after"]) {
            return None;
        }
        let text = SchemaBuilder::string;
        let source = SchemaBuilder::map(text(), text().optional());
        let whole = schema
            .to_builder()
            .field("op", text())
            .field("source", source);
        Some(Self(JsonPlan::new(&whole.build().ok()?, rules)))
    }

    /// Reads the next value, if it is one of Flink's.
    #[cold]
    pub(crate) fn read(&self, reader: &mut Reader<'_>) -> Option<Data> {
        // Any other message is read again under its own schema, from the same place.
        let mut ahead = reader.clone();
        let has_op = |data: &Data| data.field("op").is_ok_and(|op| !op.is_null());
        let data = self.0.read(Tree, &mut ahead).ok().filter(has_op)?;
        *reader = ahead;
        Some(data)
    }
}
