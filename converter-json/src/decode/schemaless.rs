//! Values without a schema.

use converter_core::internal::Kind;
use converter_core::{Result, Value};

use super::Decoder;
use crate::reader::Token;

impl Decoder<'_, '_> {
    #[inline(always)]
    pub(super) fn schemaless(&mut self) -> Result<Value> {
        match self.reader.token()? {
            Token::String => self.text().map(Value::String),
            Token::Number => match self.reader.integer() {
                Some(integer) => Ok(Value::Int64(integer)),
                None => self.schemaless_number(),
            },
            Token::Null if self.reader.null() => Ok(Value::Null),
            Token::Null | Token::Boolean => self.reader.boolean().map(Value::Boolean),
            token @ (Token::Array | Token::Object) => self.schemaless_container(token),
        }
    }

    fn schemaless_number(&mut self) -> Result<Value> {
        let number = self.reader.number()?;
        match number.is_integer {
            true => number.to_i64(Kind::Int64, self.limits()).map(Value::Int64),
            false => number.to_float(Kind::Float64).map(Value::Float64),
        }
    }

    fn schemaless_container(&mut self, token: Token) -> Result<Value> {
        self.level += 1;
        self.limits().check_nesting(self.level)?;
        let value = match token {
            Token::Array => self.list(Self::schemaless).map(Value::Array),
            _ => self.map_of_members(Self::schemaless),
        };
        self.level -= 1;
        value
    }
}
