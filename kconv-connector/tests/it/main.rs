//! Tests of the public API: tasks that note their calls, on the test bench.
#![allow(clippy::unwrap_used, clippy::panic)]

mod connectors;
mod sinks;
mod sources;
mod transactions;

use std::sync::{Arc, Mutex};

use kconv::{Message, Params};

/// What a test's connector was asked to do, in order.
#[derive(Clone, Default)]
struct Calls(Arc<Mutex<Vec<String>>>);

impl Calls {
    fn push(&self, call: impl Into<String>) {
        self.0.lock().unwrap().push(call.into());
    }

    /// Those since the last time.
    fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

/// Settings from `NAME=VALUE` items with `|` between.
fn params(items: &str) -> Params {
    let items = items.split('|');
    items.filter_map(|it| it.trim().split_once('=')).collect()
}

fn stage(letter: &Message<'_>) -> String {
    let mut headers = letter.headers.iter();
    let header = headers.find(|it| it.name == "__connect.errors.stage");
    String::from_utf8(header.unwrap().value.clone().unwrap()).unwrap()
}
