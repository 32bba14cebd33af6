//! Free-form JSON, which Connect holds as a Variant.

mod from_json;

use converter_core::json_text::Escaping;
use converter_core::{Result, Value, variant};
use converter_json::internal::{Decoder, Encoder, Special, Written};

#[derive(Debug)]
pub(crate) struct Variant;

impl Special for Variant {
    fn read(&self, decoder: &mut Decoder<'_, '_>) -> Result<Value> {
        decoder.count(variant::FIELDS.len())?;
        Ok(Value::Struct(
            from_json::read(decoder)?.map(Value::from).into(),
        ))
    }

    fn write(&self, encoder: &mut Encoder<'_>, values: &[Value]) -> Result<Written> {
        let limits = encoder.limits();
        variant::append_json(encoder.out, values, Escaping::SurrogatePairs, limits)
            .map(|()| Written::Value)
    }
}
