//! Validation by the `jsonschema` crate.

mod bundle;
mod payload;

use converter_core::text::Quoted;
use converter_core::{Error, Limits, Result};
use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind;

use crate::schema::{Document, Draft, Index};
use bundle::Bundle;
use payload::Payload;

/// The validator recurses for each schema that it applies. This many count as a level of nesting.
const SCHEMAS_PER_LEVEL: usize = 8;

pub(crate) struct Validator {
    compiled: jsonschema::Validator,
    /// The most schemas that apply to one value inside each other.
    longest_chain: usize,
    limits: Limits,
}

impl Validator {
    pub(crate) fn new(document: &Document, limits: &Limits) -> Result<Self> {
        let index = Index::new(document, limits);
        let root = index.root();
        let draft = match root.draft() {
            Draft::V4 => jsonschema::Draft::Draft4,
            Draft::V6 => jsonschema::Draft::Draft6,
            Draft::V7 => jsonschema::Draft::Draft7,
            Draft::V2019 => jsonschema::Draft::Draft201909,
            Draft::V2020 => jsonschema::Draft::Draft202012,
        };
        let Bundle {
            schema,
            longest_chain,
        } = Bundle::of(root)?;
        let options = jsonschema::options().offline().with_draft(draft);
        // As in Java, `format` is checked only up to draft 7.
        let compiled = options
            .should_validate_formats(root.draft() <= Draft::V7)
            .build(&schema);
        Ok(Self {
            compiled: compiled.map_err(unusable)?,
            longest_chain,
            limits: *limits,
        })
    }

    pub(crate) fn check(&self, body: &[u8]) -> Result<()> {
        let payload = Payload::read(body, &self.limits).and_then(|payload| {
            let schemas = (payload.depth + 1) * self.longest_chain;
            self.limits
                .check_nesting(schemas / SCHEMAS_PER_LEVEL)
                .map(|()| payload.value)
        });
        let payload = payload.map_err(|error| error.context("cannot validate the payload"))?;
        self.compiled
            .validate(&payload)
            .map_err(|error| broken(&error))
    }
}

fn broken(error: &ValidationError<'_>) -> Error {
    let place = format!("#{}", error.instance_path());
    let problem = match error.kind() {
        // A bundle spells `oneOf` and `anyOf` with these.
        ValidationErrorKind::Not { .. } | ValidationErrorKind::FalseSchema => {
            "the value is not one that the schema allows".to_owned()
        }
        // The value is kept out of the message, and attached as content below.
        _ => error.masked_with("the value").to_string(),
    };
    Error::data(format!(
        "the payload breaks its schema at {}: {problem}",
        Quoted(&place)
    ))
    .with_content(error.instance().to_string())
}

fn unusable(problem: impl std::fmt::Display) -> Error {
    Error::data(format!("cannot validate by this schema: {problem}"))
}
