//! A role to assume.

use std::fmt;

use crate::Region;

/// A role, and how a [`Signer`](crate::Signer) asks STS for it.
#[derive(Clone)]
pub struct Role {
    pub(crate) arn: String,
    pub(crate) session_name: String,
    pub(crate) external_id: Option<String>,
    pub(crate) sts_region: Option<Region>,
}

impl Role {
    /// `session_name` stands in AWS's audit log.
    pub fn new(arn: &str, session_name: &str) -> Self {
        Self {
            arn: arn.to_owned(),
            session_name: session_name.to_owned(),
            external_id: None,
            sts_region: None,
        }
    }

    /// Sends the id that the role's trust policy asks for.
    #[must_use]
    pub fn with_external_id(mut self, id: &str) -> Self {
        self.external_id = Some(id.to_owned());
        self
    }

    /// Asks the STS of this region, and not that of the signer's.
    #[must_use]
    pub fn with_sts_region(mut self, region: Region) -> Self {
        self.sts_region = Some(region);
        self
    }
}

impl fmt::Debug for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("Role").field("arn", &self.arn)).finish_non_exhaustive()
    }
}
