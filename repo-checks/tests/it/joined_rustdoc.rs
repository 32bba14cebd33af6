//! Joins the rustdoc JSON of several crates into that of one, with a module for each.
//!
//! `cargo-semver-checks` reads one crate, and cannot follow a re-export from another: it would take
//! an item that has moved for one that is gone, and would not notice the loss of a re-export. In
//! the joined crate every re-export is local, so nothing needs to be exempt.

use std::collections::HashMap;

use serde_json::{Map, Value, json};

/// An item's number in the joined crate, by its kind and the path of its declaration.
type Declarations = HashMap<(Value, Value), u64>;

/// More than the number of any item in a crate.
const SPACING: u64 = 1_000_000;
const ROOT: u64 = 0;

pub(crate) fn join(name: &str, mut crates: Vec<Value>) -> Value {
    let offsets = (1..).map(|index| index * SPACING);
    let mut declarations = Declarations::new();
    for (krate, offset) in crates.iter().zip(offsets.clone()) {
        for (id, summary) in entries(&krate["paths"]) {
            if is_local(summary) {
                declarations.insert(key(summary), id + offset);
            }
        }
    }

    let (mut index, mut paths, mut modules) = (Map::new(), Map::new(), Vec::new());
    for (krate, offset) in crates.iter_mut().zip(offsets) {
        let mut items = krate["index"].take();
        let summaries = &krate["paths"];
        let declared_elsewhere = |id: u64| {
            let summary = summaries.get(id.to_string()).filter(|it| !is_local(it))?;
            declarations.get(&key(summary)).copied()
        };
        let new_id = |id| declared_elsewhere(id).unwrap_or(id + offset);
        for (id, summary) in entries(summaries) {
            if declared_elsewhere(id).is_none() {
                paths.insert(new_id(id).to_string(), summary.clone());
            }
        }
        // Rustdoc copies some foreign traits into a crate. The original is the one to keep.
        for (id, item) in items.as_object_mut().unwrap() {
            let id = id.parse().unwrap();
            if declared_elsewhere(id).is_none() {
                renumber(item, &new_id);
                index.insert(new_id(id).to_string(), item.take());
            }
        }
        let module = new_id(krate["root"].as_u64().unwrap());
        index[&module.to_string()]["inner"]["module"]["is_crate"] = false.into();
        modules.push(module);
    }

    let mut root = index[&modules[0].to_string()].clone();
    root["id"] = ROOT.into();
    root["name"] = name.into();
    root["inner"]["module"] = json!({"is_crate": true, "is_stripped": false, "items": modules});
    index.insert(ROOT.to_string(), root);
    let summary = json!({"crate_id": 0, "kind": "module", "path": [name]});
    paths.insert(ROOT.to_string(), summary);

    let mut joined = crates.swap_remove(0);
    joined["root"] = ROOT.into();
    joined["index"] = index.into();
    joined["paths"] = paths.into();
    joined
}

/// Every number in an item is the number of an item, but for those under these members.
fn renumber(value: &mut Value, new_id: &impl Fn(u64) -> u64) {
    match value {
        Value::Number(id) => *value = new_id(id.as_u64().unwrap()).into(),
        Value::Array(values) => values.iter_mut().for_each(|it| renumber(it, new_id)),
        Value::Object(members) => members
            .iter_mut()
            .filter(|(name, _)| !["attrs", "crate_id", "span"].contains(&name.as_str()))
            .for_each(|(_, it)| renumber(it, new_id)),
        _ => {}
    }
}

fn entries(table: &Value) -> impl Iterator<Item = (u64, &Value)> {
    let table = table.as_object().unwrap();
    table.iter().map(|(id, it)| (id.parse().unwrap(), it))
}

fn is_local(summary: &Value) -> bool {
    summary["crate_id"] == 0
}

fn key(summary: &Value) -> (Value, Value) {
    (summary["kind"].clone(), summary["path"].clone())
}
