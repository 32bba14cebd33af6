//! Bounds the work that one schema can cause.

use converter_core::{Limits, Result};

/// Counts what a schema grows to as its reuse is written out, against `limits.schema.bytes`.
pub(crate) struct Budget {
    limits: Limits,
    spent: usize,
}

impl Budget {
    /// About the text of a field or a constant, besides its name.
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
