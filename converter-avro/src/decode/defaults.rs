//! The Connect value of a default: what reading its bytes gives.

use converter_core::borrowed::Tree;
use converter_core::json_text::Json;
use converter_core::{Result, Value};

use super::Reader;
use super::compile::Compiler;
use crate::binary::Input;
use crate::schema::{DefaultEncoder, NodeId, Nodes};
use crate::settings::Options;

/// Reads the defaults of one schema.
pub(crate) struct DefaultReader<'a> {
    encoder: DefaultEncoder<'a>,
    compiler: Compiler<'a>,
    options: &'a Options,
}

impl<'a> DefaultReader<'a> {
    pub(crate) fn new(nodes: &'a Nodes, options: &'a Options) -> Self {
        let encoder = DefaultEncoder::new(nodes, &options.limits);
        Self {
            encoder,
            compiler: Compiler::new(nodes, nodes, options),
            options,
        }
    }

    /// The value of `default`, or `None` if it is not a value of the type.
    pub(crate) fn read(&mut self, id: NodeId, default: &Json) -> Result<Option<Value>> {
        // Going through the binary encoding gives a default the same mapping as any other value.
        let Some(bytes) = self.encoder.encode(id, default)? else {
            return Ok(None);
        };
        let root = self.compiler.items(id, Some(id), 0)?;
        let records = &self.compiler.records;
        Ok(Reader::read(Tree, &root, records, self.options, &mut Input(&bytes)).ok())
    }
}
