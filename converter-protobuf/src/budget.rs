//! Bounds the work that one schema can cause.

use converter_core::{Limits, Result};

/// Counts the size that a schema reaches when each reused type is expanded, and checks it against
/// `limits.schema.bytes`.
pub(crate) struct Budget {
    limits: Limits,
    spent: usize,
}

impl Budget {
    /// The approximate size of the text of a field or an enum constant, without its name.
    const BYTES_PER_PART: usize = 16;

    pub(crate) fn new(limits: &Limits) -> Self {
        Self {
            limits: *limits,
            spent: 0,
        }
    }

    pub(crate) fn spend(&mut self, bytes: usize) -> Result<()> {
        self.spent = self.spent.saturating_add(bytes);
        self.limits.check_schema_bytes(self.spent)
    }

    /// Counts a field or a constant.
    pub(crate) fn spend_on(&mut self, name: &str) -> Result<()> {
        self.spend(Self::BYTES_PER_PART + name.len())
    }
}
