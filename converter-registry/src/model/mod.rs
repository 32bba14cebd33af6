//! What a registry holds and can be asked. Every other folder builds on this one.

pub(crate) mod admin;
pub(crate) mod id;
pub(crate) mod json;
pub(crate) mod registry;
pub(crate) mod resolve;
pub(crate) mod schema;
pub(crate) mod vendor;
