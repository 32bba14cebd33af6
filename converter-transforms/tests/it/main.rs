#![allow(clippy::unwrap_used, clippy::panic, missing_docs)]

mod change_events;
mod date_patterns;
mod fields;
mod mutations;
mod outbox;
mod regex;
mod settings;
mod support;
mod unwrap;
