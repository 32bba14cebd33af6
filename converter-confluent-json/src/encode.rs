//! Writing bodies.

use converter_core::borrowed::AnyValue;
use converter_core::{Error, Loss, Result, Schema, Value};
use converter_json::internal::JsonPlan;

use crate::extension::{self, Guards};
use crate::schema::Document;
use crate::settings::Options;
use crate::validation::Validator;

pub(crate) struct WritePlan {
    plan: JsonPlan,
    validator: Option<Validator>,
    without_nulls: Option<Box<WithoutNulls>>,
    indents: bool,
}

/// The plans for a payload that fails validation. Under `oneOf`, `if` or `maxProperties`, only
/// the whole payload shows whether a null is at fault.
struct WithoutNulls {
    lossless: JsonPlan,
    /// It also leaves out nulls that have a default, and only serves to explain a refusal.
    lossy: JsonPlan,
}

impl WritePlan {
    pub(crate) fn new(
        schema: Option<&Schema>,
        validated_by: Option<&Document>,
        options: &Options,
    ) -> Result<Self> {
        let plan = match schema {
            Some(schema) => extension::plan(schema, &Guards::default(), &options.rules),
            None => JsonPlan::schemaless(&options.rules),
        };
        let validator = validated_by.map(|document| Validator::new(document, options.limits()));
        Ok(Self {
            plan,
            validator: validator.transpose()?,
            without_nulls: None,
            indents: options.indents,
        })
    }

    /// Takes the same schema with more of its nulls left out, for payloads that fail validation.
    pub(crate) fn retry_without_nulls(
        &mut self,
        lossless: &Schema,
        lossy: &Schema,
        options: &Options,
    ) {
        let [lossless, lossy] = [lossless, lossy]
            .map(|schema| extension::plan(schema, &Guards::default(), &options.rules));
        self.without_nulls = Some(Box::new(WithoutNulls { lossless, lossy }));
    }

    #[inline]
    pub(crate) fn write(&self, value: &impl AnyValue, out: &mut Vec<u8>) -> Result<()> {
        let start = out.len();
        self.plan.encode(value, out)?;
        if let Some(validator) = &self.validator
            && let Err(error) = validator.check(&out[start..])
        {
            out.truncate(start);
            out.extend(self.retry(&value.to_tree(), validator, error)?);
        }
        // Indenting is a second pass, which keeps it out of the usual, compact writing.
        if self.indents {
            let compact = out.split_off(start);
            append_indented(out, &compact);
        }
        Ok(())
    }

    /// The payload without its nulls, if that is valid and reads back the same.
    #[cold]
    fn retry(&self, value: &Value, validator: &Validator, error: Error) -> Result<Vec<u8>> {
        let Some(plans) = &self.without_nulls else {
            return Err(error);
        };
        let valid_payload = |plan: &JsonPlan| {
            let mut payload = Vec::new();
            plan.encode(value, &mut payload).ok()?;
            validator.check(&payload).ok().map(|()| payload)
        };
        valid_payload(&plans.lossless).ok_or_else(|| match valid_payload(&plans.lossy) {
            Some(_) => Loss::NULL.refusal(
                format!(
                    "{}, and a null that is left out would be read as the default",
                    error.message()
                ),
                Some("allow null in the registered schema"),
            ),
            None => error,
        })
    }
}

/// Lays out JSON that has no whitespace as Jackson does: objects are indented, and arrays stay in line.
fn append_indented(out: &mut Vec<u8>, mut compact: &[u8]) {
    let (mut brackets, mut objects) = (Vec::new(), 0);
    let new_line = |out: &mut Vec<u8>, objects: usize| {
        out.push(b'\n');
        out.resize(out.len() + 2 * objects, b' ');
    };
    while let [first, rest @ ..] = compact {
        let mut length = 1;
        match (*first, rest.first()) {
            (b'{', Some(&close @ b'}')) | (b'[', Some(&close @ b']')) => {
                out.extend([*first, b' ', close]);
                length = 2;
            }
            (b'{', _) => {
                objects += 1;
                brackets.push(b'{');
                out.push(b'{');
                new_line(out, objects);
            }
            (b'}', _) => {
                objects -= 1;
                brackets.pop();
                new_line(out, objects);
                out.push(b'}');
            }
            (b'[', _) => {
                brackets.push(b'[');
                out.extend(b"[ ");
            }
            (b']', _) => {
                brackets.pop();
                out.extend(b" ]");
            }
            (b',', _) if brackets.last() == Some(&b'[') => out.extend(b", "),
            (b',', _) => {
                out.push(b',');
                new_line(out, objects);
            }
            (b':', _) => out.extend(b" : "),
            // A string is copied whole, since it may hold brackets and commas.
            (b'"', _) => {
                length = string_length(compact);
                out.extend(&compact[..length]);
            }
            (other, _) => out.push(other),
        }
        compact = &compact[length..];
    }
}

/// The length, quotes included, of the string that `json` starts with.
fn string_length(json: &[u8]) -> usize {
    let mut position = 1;
    while let Some(&byte) = json.get(position).filter(|&&byte| byte != b'"') {
        position += if byte == b'\\' { 2 } else { 1 };
    }
    json.len().min(position + 1)
}
