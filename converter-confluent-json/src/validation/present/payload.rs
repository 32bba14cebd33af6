//! A payload as the validator takes it.
//!
//! `serde_json` would stop short of our limit on nesting, and does not always round to the nearest.

use converter_core::{Error, Limits, Result};
use converter_json::internal::{Dialect, Number, Reader, Token};
use serde_json::{Map, Value};

pub(super) struct Payload {
    pub(super) value: Value,
    /// Its levels of arrays and objects.
    pub(super) depth: usize,
}

impl Payload {
    pub(super) fn read(body: &[u8], limits: &Limits) -> Result<Self> {
        let mut tree = Tree {
            reader: Reader::new(body, Dialect::Confluent)?,
            limits,
            depth: 0,
            values: 0,
        };
        Ok(Self {
            value: tree.value(1)?,
            depth: tree.depth,
        })
    }
}

struct Tree<'a> {
    reader: Reader<'a>,
    limits: &'a Limits,
    depth: usize,
    values: usize,
}

impl Tree<'_> {
    fn value(&mut self, level: usize) -> Result<Value> {
        self.limits.check_values(self.values)?;
        self.values += 1;
        let token = self.reader.token()?;
        if let Token::Array | Token::Object = token {
            // The list of a map's entries and each entry are one level in Connect.
            self.limits.check_nesting(level.div_ceil(2))?;
            self.depth = self.depth.max(level);
        }
        match token {
            Token::Null if self.reader.null() => Ok(Value::Null),
            Token::Null | Token::Boolean => self.reader.boolean().map(Value::from),
            Token::Number => number(self.reader.number()?).map(Value::Number),
            Token::String => self.reader.string().map(Value::from),
            Token::Array => self.array(level).map(Value::Array),
            Token::Object => self.object(level).map(Value::Object),
        }
    }

    fn array(&mut self, level: usize) -> Result<Vec<Value>> {
        let (mut items, mut more) = (Vec::new(), self.reader.open_array()?);
        while more {
            items.push(self.value(level + 1)?);
            more = self.reader.next_item()?;
        }
        Ok(items)
    }

    fn object(&mut self, level: usize) -> Result<Map<String, Value>> {
        let (mut members, mut more) = (Map::new(), self.reader.open_object()?);
        while more {
            members.insert(self.reader.name()?.into_owned(), self.value(level + 1)?);
            more = self.reader.next_member()?;
        }
        Ok(members)
    }
}

fn number(number: Number<'_>) -> Result<serde_json::Number> {
    nearest(number.text)
        .ok_or_else(|| Error::data("a number is not finite as a double").with_content(number.text))
}

/// Bounds are read in the same way, so that a value that is spelled like one equals it.
pub(super) fn nearest(text: &str) -> Option<serde_json::Number> {
    (text.parse().ok().and_then(serde_json::Number::from_i128))
        .or_else(|| serde_json::Number::from_f64(text.parse().ok()?))
}
