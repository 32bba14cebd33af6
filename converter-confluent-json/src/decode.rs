//! Reading bodies, and taking batches apart.

use converter_core::{Data, Result, Schema};
use converter_json::internal::Plan;

use crate::mapping::to_connect;
use crate::schema::Document;
use crate::settings::Options;
use crate::validation::Validator;

/// A zero and an id of four bytes.
const PREFIX_LENGTH: usize = 5;

pub(crate) struct ReadPlan {
    plan: Plan,
    validator: Option<Validator>,
}

impl ReadPlan {
    pub(crate) fn new(
        document: &Document,
        version: Option<i32>,
        options: &Options,
    ) -> Result<Self> {
        let plan = Plan::new(&to_connect(document, version, options)?, &options.rules);
        let validator = options.validates.then(|| Validator::new(document, options.limits()));
        Ok(Self { plan, validator: validator.transpose()? })
    }

    pub(crate) fn schema(&self) -> Option<&Schema> {
        self.plan.schema()
    }

    #[inline]
    pub(crate) fn read(&self, body: &[u8]) -> Result<Data> {
        let data = self.plan.decode(body)?;
        if let Some(validator) = &self.validator {
            validator.check(body)?;
        }
        Ok(data)
    }
}

/// JSON holds no zero byte, so after a value's prefix the next zero starts another value.
#[inline]
pub(crate) fn split(bytes: &[u8]) -> (&[u8], &[u8]) {
    let body = bytes.get(PREFIX_LENGTH..).filter(|_| bytes.starts_with(&[0]));
    let end = body.and_then(|body| memchr::memchr(0, body));
    bytes.split_at(end.map_or(bytes.len(), |end| PREFIX_LENGTH + end))
}
