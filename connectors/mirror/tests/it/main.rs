//! What the connectors do with no broker. Their tests on two clusters are in `test-servers`.
#![allow(clippy::unwrap_used)]

mod connectors;
mod flows;
