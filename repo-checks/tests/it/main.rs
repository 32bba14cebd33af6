//! Tests of the repository itself: its layout, and its API against the last release.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod hidden_items;
mod import_cycles;
mod joined_rustdoc;
mod released;
mod tokens;
mod workspace;
