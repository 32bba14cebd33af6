//! What Java's library does, where users' settings and partitions depend on it.

pub(crate) mod date_pattern;
pub(crate) mod hash;
pub(crate) mod number;
