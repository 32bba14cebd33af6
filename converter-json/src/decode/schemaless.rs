//! Values without a schema.

use converter_core::internal::Kind;
use converter_core::internal::place::{fill, push_null};
use converter_core::{Result, Value};

use super::Decoder;
use crate::reader::Token;

impl Decoder<'_, '_> {
    /// Reads a value into `place`, which holds a null.
    #[inline(always)]
    pub(super) fn schemaless(&mut self, place: &mut Value) -> Result<()> {
        match self.reader.token()? {
            Token::String => self.reader.string_into(place)?,
            Token::Number => match self.reader.integer() {
                Some(integer) => fill(place, Value::Int64(integer)),
                None => fill(place, self.schemaless_number()?),
            },
            Token::Null if self.reader.null() => {}
            Token::Null | Token::Boolean => fill(place, Value::Boolean(self.reader.boolean()?)),
            token @ (Token::Array | Token::Object) => self.schemaless_container(token, place)?,
        }
        Ok(())
    }

    fn schemaless_number(&mut self) -> Result<Value> {
        let number = self.reader.number()?;
        match number.is_integer {
            true => number.to_i64(Kind::Int64, self.limits()).map(Value::Int64),
            false => number.to_float(Kind::Float64).map(Value::Float64),
        }
    }

    fn schemaless_container(&mut self, token: Token, place: &mut Value) -> Result<()> {
        self.level += 1;
        self.limits().check_nesting(self.level)?;
        if token == Token::Array {
            let items = self.list(|decoder, items| decoder.schemaless(push_null(items)))?;
            fill(place, Value::Array(items));
        } else {
            self.map_of_members(place, |decoder, value| decoder.schemaless(value))?;
        }
        self.level -= 1;
        Ok(())
    }
}
