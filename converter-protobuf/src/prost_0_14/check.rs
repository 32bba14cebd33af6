//! Checks the bytes of a typed message against the text that it is said to come from.
//!
//! `prost` has no reflection, so its bytes are all that can be known of a type.

use converter_core::text::Quoted;
use converter_core::{Error, Limits, Loss, Result};

use crate::decode::Input;
use crate::schema::{FieldType, Label, LinkedField, MessageId, Pool, Scalar};
use crate::wire::WireType;

pub(super) struct Checker<'a> {
    pub(super) pool: &'a Pool,
    pub(super) limits: &'a Limits,
}

impl Checker<'_> {
    /// What lies deeper than the limit on nesting is not checked, since it may be written.
    pub(super) fn message(&self, id: MessageId, bytes: &[u8], level: usize) -> Result<()> {
        if level >= self.limits.nesting() {
            return Ok(());
        }
        let (message, mut input) = (&self.pool[id], Input(bytes));
        let mut is_seen = vec![false; message.fields.len()];
        while !input.is_empty() {
            let tag = input.tag()?;
            let Some(index) = message.fields.iter().position(|it| it.number == tag >> 3) else {
                let (message, number) = (Quoted(&message.full_name), tag >> 3);
                return Err(Error::data(format!("{message} has no field {number}")));
            };
            let field = &message.fields[index];
            let checked = match std::mem::replace(&mut is_seen[index], true) {
                true if field.label != Label::Repeated => Err(Error::data("it is not repeated")),
                _ => self.field(field, tag, &mut input, level),
            };
            checked.map_err(|error| error.in_field(&field.name))?;
        }
        let mut fields = message.fields.iter().zip(is_seen);
        match fields.find(|(field, is_seen)| field.label == Label::Required && !is_seen) {
            Some((field, _)) => Err(Error::data("it is `required`").in_field(&field.name)),
            None => Ok(()),
        }
    }

    fn field(
        &self,
        field: &LinkedField,
        tag: u32,
        input: &mut Input<'_>,
        level: usize,
    ) -> Result<()> {
        let is_expected = WireType::of_tag(tag) == Some(field.wire_type());
        let scalar = match field.of_type {
            FieldType::Message(id) if is_expected => {
                let bytes = match field.is_group {
                    true => input.group(field.number, level + 1, self.limits)?,
                    false => input.delimited()?,
                };
                return self.message(id, bytes, level + 1);
            }
            FieldType::Message(_) => return Err(self.other_type(field)),
            FieldType::Scalar(scalar) => scalar,
            FieldType::Enum(_) => Scalar::Int32,
        };
        let read = |input: &mut Input<'_>| {
            input
                .scalar(scalar, Loss::NONE)
                .map(drop)
                .map_err(|_| self.other_type(field))
        };
        if is_expected {
            return read(input);
        }
        if field.label != Label::Repeated || WireType::of_tag(tag) != Some(WireType::Delimited) {
            return Err(self.other_type(field));
        }
        // The only other valid form is a packed list.
        let mut run = Input(input.delimited()?);
        while !run.is_empty() {
            read(&mut run)?;
        }
        Ok(())
    }

    fn other_type(&self, field: &LinkedField) -> Error {
        Error::data(format!(
            "the value is no {}",
            Quoted(self.pool.name_of(field.of_type))
        ))
    }
}
