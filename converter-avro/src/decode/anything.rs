//! Reading the record `Anything` as a value that has no schema.

use converter_core::{Error, Result, Value};

use super::Reader;
use crate::mapping::AnythingField;

impl Reader<'_, '_> {
    /// `level` counts the containers around the value.
    pub(super) fn anything(&mut self, level: usize) -> Result<Value> {
        let mut value = Value::Null;
        for field in AnythingField::ALL {
            // Each field is a union with `null` first.
            if self.input.branch_of_two()? == 0 {
                continue;
            }
            if !value.is_null() {
                return Err(Error::data(
                    "expected one field of `Anything` to be set, found two",
                ));
            }
            value = self.field_of_anything(field, level + 1)?;
        }
        Ok(value)
    }

    fn field_of_anything(&mut self, field: AnythingField, level: usize) -> Result<Value> {
        match field {
            AnythingField::Boolean => self.input.boolean().map(Value::from),
            AnythingField::Bytes => self.input.bytes().map(Value::from),
            AnythingField::Double => self.input.double().map(Value::from),
            AnythingField::Float => self.input.float().map(Value::from),
            AnythingField::Int => self.input.int().map(Value::from),
            AnythingField::Long => self.input.long().map(Value::from),
            AnythingField::String => self.text().map(Value::from),
            AnythingField::Array => self
                .items(0, 1, level, |this| this.anything(level))
                .map(Value::Array),
            AnythingField::Map => self.map(0, level, |this| {
                Ok((this.anything(level)?, this.anything(level)?))
            }),
        }
    }
}
