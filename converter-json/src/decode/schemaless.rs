//! Values without a schema.

use converter_core::borrowed::Tree;
use converter_core::in_place::{fill, push_null};
use converter_core::{Data, Kind, Loss, Result, Value, float};

use super::Decoder;
use crate::reader::Token;

impl Decoder<'_, '_> {
    /// Reads the whole of a message's value.
    pub(super) fn schemaless_data(&mut self) -> Result<Data> {
        let mut data = Data::NULL;
        self.schemaless(data.value_mut())?;
        Ok(data)
    }

    /// Reads a value into `place`, which holds a null.
    #[inline(always)]
    pub(super) fn schemaless(&mut self, place: &mut Value) -> Result<()> {
        match self.reader.token()? {
            Token::String => self.reader.string_into(Tree, place)?,
            Token::Number => match self.reader.integer() {
                Some(integer) => fill(place, Value::Int64(integer)),
                None => fill(place, self.schemaless_number()?),
            },
            Token::Null if self.reader.null() => {}
            // A word that only starts like `null` gets its syntax error from `boolean`.
            Token::Null | Token::Boolean => fill(place, Value::Boolean(self.reader.boolean()?)),
            token @ (Token::Array | Token::Object) => self.schemaless_container(token, place)?,
        }
        Ok(())
    }

    /// An int64 or a float64 if that is written as the same number, and otherwise a Decimal.
    fn schemaless_number(&mut self) -> Result<Value> {
        let (number, rules) = (self.reader.number()?, self.rules());
        let usual = match number.is_integer {
            true => number.to_i64(Kind::Int64, &rules.limits).map(Value::Int64),
            false if rules.allows(Loss::PRECISION) => {
                self.to_float(number, Kind::Float64).map(Value::Float64)
            }
            false => match number.text.parse() {
                Ok(float) if float::prints_as(float, number.text) => Ok(Value::Float64(float)),
                _ => rules
                    .limits
                    .decimal_from_str(number.text)
                    .map(Value::Decimal),
            },
        };
        match usual {
            // Java has no Decimal without a schema.
            Err(_) if !rules.allows(Loss::ALL) => rules
                .limits
                .decimal_from_str(number.text)
                .map(Value::Decimal),
            usual => usual,
        }
    }

    fn schemaless_container(&mut self, token: Token, place: &mut Value) -> Result<()> {
        self.level += 1;
        self.limits().check_nesting(self.level)?;
        if token == Token::Array {
            let items = self.list(Vec::with_capacity, |decoder, items| {
                decoder.schemaless(push_null(items))
            })?;
            fill(place, Value::Array(items));
        } else {
            self.map_of_members(place, |decoder, value| decoder.schemaless(value))?;
        }
        self.level -= 1;
        Ok(())
    }
}
