//! Tests of the binary, as users run it.
#![allow(clippy::unwrap_used, clippy::panic)]

mod support;
