//! Validating payloads: under `json.fail.invalid.schema`, and under a registered schema that they
//! may break.

#[cfg(not(feature = "validation"))]
pub(crate) use absent::Validator;
#[cfg(feature = "validation")]
pub(crate) use present::Validator;

#[cfg(feature = "validation")]
mod present;

/// Without the feature the setting is refused, so no validator is ever asked for.
#[cfg(not(feature = "validation"))]
mod absent {
    use converter_core::{Error, Limits, Result};

    use crate::schema::Document;

    pub(crate) enum Validator {}

    impl Validator {
        pub(crate) fn new(_: &Document, _: &Limits) -> Result<Self> {
            Err(Error::config("validating needs the feature `validation`"))
        }

        pub(crate) fn check(&self, _: &[u8]) -> Result<()> {
            match *self {}
        }
    }
}
