#![allow(clippy::unwrap_used, clippy::panic, missing_docs)]

mod casts;
mod change_events;
mod date_patterns;
mod fields;
mod instants;
mod logical_messages;
mod mutations;
mod nulls;
mod outbox;
mod regex;
mod settings;
mod support;
mod unwrap;
