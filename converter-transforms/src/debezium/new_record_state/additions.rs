//! The parts of an envelope that `add.fields` and `add.headers` name.

use converter_core::cache::SharedSchema;
use converter_core::{Result, SchemaRef, Setting, Settings, Text, Value};

use crate::debezium::envelope::Block;
use crate::settings::{items, malformed};

/// One item of the setting.
#[derive(Debug)]
pub(super) struct Addition {
    block: Option<String>,
    pub(super) field: String,
    pub(super) name: Text,
}

/// An addition that one envelope's schema has.
#[derive(Debug)]
pub(super) struct LocatedAddition {
    block: Option<Block>,
    position: usize,
    pub(super) name: Text,
    pub(super) schema: SharedSchema,
}

impl Addition {
    pub(super) fn list(
        settings: &Settings,
        setting: &Setting,
        prefix: &Setting,
    ) -> Result<Vec<Self>> {
        let parse = |item| {
            Self::parse(item, settings.text(prefix)).ok_or_else(|| {
                malformed(
                    settings,
                    setting,
                    "`name`, `block.name` or either with `:alias`",
                )
            })
        };
        items(settings, setting)?.into_iter().map(parse).collect()
    }

    fn parse(item: &str, prefix: &str) -> Option<Self> {
        let (path, name) = match item.split(':').collect::<Vec<_>>()[..] {
            [path] | [path, ""] => (path, path.replace('.', "_")),
            [path, alias] => (path, alias.to_owned()),
            _ => return None,
        };
        // Debezium decides by a bare name which block it is in.
        let (block, field) = match path.split('.').collect::<Vec<_>>()[..] {
            [field @ ("op" | "ts_ms" | "ts_us" | "ts_ns")] => (None, field),
            [field @ ("id" | "total_order" | "data_collection_order")] => {
                (Some("transaction"), field)
            }
            [field] => (Some("source"), field),
            [block, field] => (Some(block), field),
            _ => return None,
        };
        let name = format!("{prefix}{name}").into();
        Some(Self {
            block: block.map(str::to_owned),
            field: field.to_owned(),
            name,
        })
    }

    /// Leaves out those that neither their block nor the envelope has.
    pub(super) fn locate_all(
        additions: &[Self],
        envelope: SchemaRef<'_>,
    ) -> Result<Vec<LocatedAddition>> {
        additions
            .iter()
            .filter_map(|addition| addition.locate(envelope).transpose())
            .collect()
    }

    fn locate(&self, envelope: SchemaRef<'_>) -> Result<Option<LocatedAddition>> {
        let block = self
            .block
            .as_ref()
            .map(|name| Block::find(envelope, name))
            .transpose()?;
        let in_block =
            block.and_then(|(block, schema)| Some((Some(block), schema.field(&self.field)?)));
        // Debezium falls back on the envelope, and then skips the item.
        let Some((block, field)) = in_block.or_else(|| Some((None, envelope.field(&self.field)?)))
        else {
            return Ok(None);
        };
        // The block may be null, as `transaction` usually is, and a default would then stand in for
        // a value that the event does not have.
        let schema = field
            .schema()
            .to_builder()
            .optional()
            .default_value(Value::Null)
            .build()?;
        let (position, name) = (field.index(), self.name.clone());
        Ok(Some(LocatedAddition {
            block,
            position,
            name,
            schema: SharedSchema::new(schema),
        }))
    }
}

impl LocatedAddition {
    #[inline]
    pub(super) fn value(&self, envelope: &[Value]) -> Result<Value> {
        Ok(match self.block {
            Some(block) => block
                .read(envelope)?
                .map(|values| values[self.position].clone())
                .into(),
            None => envelope[self.position].clone(),
        })
    }
}
