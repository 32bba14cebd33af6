//! From a default, as a schema's text spells it, to its binary encoding.

use std::str::FromStr;

use converter_core::json_text::Json;
use converter_core::{Limits, Result};
use foldhash::HashMap;

use super::{Field, Node, NodeId, Nodes, Shape};
use crate::binary::{write_bytes, write_long, write_sign_extended, write_size};

/// What one value of a default counts towards the limit on a schema's size, besides its bytes.
const VALUE_SIZE: usize = 8;

/// Encodes the defaults of one schema.
///
/// A record's default takes the fields that it leaves out from their own defaults, which can
/// multiply without end. All the work therefore counts towards the size of the schema.
pub(crate) struct DefaultEncoder<'a> {
    nodes: &'a Nodes,
    limits: &'a Limits,
    spent: usize,
    out: Vec<u8>,
}

impl<'a> DefaultEncoder<'a> {
    pub(crate) fn new(nodes: &'a Nodes, limits: &'a Limits) -> Self {
        Self {
            nodes,
            limits,
            spent: 0,
            out: Vec::new(),
        }
    }

    /// The bytes of `default`, unless it is of another type.
    pub(crate) fn encode(&mut self, id: NodeId, default: &Json) -> Result<Option<Vec<u8>>> {
        let fits = self.value(id, default, 0)?;
        let bytes = std::mem::take(&mut self.out);
        Ok(fits.then_some(bytes))
    }

    /// The bytes of a field's default, if it has one that is of its type.
    pub(crate) fn of_field(&mut self, field: &Field) -> Result<Option<Vec<u8>>> {
        field
            .default
            .as_ref()
            .map_or(Ok(None), |default| self.encode(field.node, default))
    }

    /// Gives whether the default is of the type.
    fn value(&mut self, id: NodeId, json: &Json, level: usize) -> Result<bool> {
        let node = &self.nodes[id];
        self.limits.check_nesting(level)?;
        self.spend(VALUE_SIZE + json.as_str().map_or(0, str::len))?;
        match (&node.shape, json) {
            (Shape::Union(branches), _) => self.union(branches, json, level),
            (Shape::Array(id), Json::Array(items)) => {
                self.block(items, |this, item| this.value(*id, item, level + 1))
            }
            (Shape::Map(id), Json::Object(entries)) => self.block(entries, |this, (key, value)| {
                this.spend(key.len())?;
                write_bytes(&mut this.out, key.as_bytes());
                this.value(*id, value, level + 1)
            }),
            (Shape::Record(_, fields), Json::Object(members)) => {
                self.spend(members.len())?;
                let members = members.iter().map(|(name, value)| (name.as_str(), value));
                self.record(fields, &members.collect(), level + 1)
            }
            // Connect spells the entry of a map as a pair.
            (Shape::Record(_, fields), Json::Array(pair))
                if pair.len() == 2 && fields.len() == 2 =>
            {
                self.record(
                    fields,
                    &["key", "value"].into_iter().zip(pair).collect(),
                    level + 1,
                )
            }
            (Shape::Fixed(_, size), _) => {
                self.spend(*size)?;
                Ok(write_fixed(&mut self.out, node, *size, json).is_some())
            }
            (shape @ Shape::Enum(_, symbols), _) => {
                // The symbol is found by a linear search, so a long enum counts as more work.
                self.spend(symbols.names.len() / VALUE_SIZE)?;
                Ok(write_scalar(&mut self.out, shape, json).is_some())
            }
            (shape, _) => Ok(write_scalar(&mut self.out, shape, json).is_some()),
        }
    }

    fn union(&mut self, branches: &[NodeId], json: &Json, level: usize) -> Result<bool> {
        // The default belongs to the first branch that it fits. What a failed try wrote is removed.
        let start = self.out.len();
        for (index, &branch) in branches.iter().enumerate() {
            self.out.truncate(start);
            write_size(&mut self.out, index);
            if self.value(branch, json, level)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn block<T>(
        &mut self,
        items: &[T],
        write: impl Fn(&mut Self, &T) -> Result<bool>,
    ) -> Result<bool> {
        if !items.is_empty() {
            write_size(&mut self.out, items.len());
        }
        for item in items {
            if !write(self, item)? {
                return Ok(false);
            }
        }
        self.out.push(0);
        Ok(true)
    }

    fn record(
        &mut self,
        fields: &[Field],
        members: &HashMap<&str, &Json>,
        level: usize,
    ) -> Result<bool> {
        for field in fields {
            let given = members.get(field.name.as_str()).copied();
            let value = given.or(field.default.as_ref()).unwrap_or(&Json::Null);
            if !self.value(field.node, value, level)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn spend(&mut self, size: usize) -> Result<()> {
        self.spent = self.spent.saturating_add(size);
        self.limits.check_schema_bytes(self.spent)
    }
}

fn write_scalar(out: &mut Vec<u8>, shape: &Shape, json: &Json) -> Option<()> {
    match shape {
        Shape::Null if *json == Json::Null => {}
        Shape::Boolean => out.push(json.as_bool()?.into()),
        Shape::Int => write_long(out, json.as_number::<i32>()?.into()),
        Shape::Long => write_long(out, json.as_number()?),
        Shape::Float => out.extend(float::<f32>(json)?.to_le_bytes()),
        Shape::Double => out.extend(float::<f64>(json)?.to_le_bytes()),
        Shape::String => write_bytes(out, json.as_str()?.as_bytes()),
        Shape::Bytes => write_bytes(out, &code_points(json)?),
        Shape::Enum(_, symbols) => {
            let symbol = json.as_str()?;
            write_size(out, symbols.names.iter().position(|name| name == symbol)?);
        }
        _ => return None,
    }
    Some(())
}

/// Java spells a decimal's default in its shortest form, whatever the size.
fn write_fixed(out: &mut Vec<u8>, node: &Node, size: usize, json: &Json) -> Option<()> {
    let bytes = code_points(json)?;
    let shortest = if node.decimal_scale().is_some() {
        1
    } else {
        size
    };
    (shortest..=size)
        .contains(&bytes.len())
        .then(|| write_sign_extended(out, &bytes, size))
}

fn float<F: FromStr>(json: &Json) -> Option<F> {
    match json.as_str() {
        Some(text @ ("NaN" | "Infinity" | "-Infinity")) => text.parse().ok(),
        _ => json.as_number(),
    }
}

fn code_points(json: &Json) -> Option<Vec<u8>> {
    json.as_str()?
        .chars()
        .map(|character| u8::try_from(character).ok())
        .collect()
}
