//! A schema and its references as one, in a form that the validator handles at a bounded cost.

use converter_core::Result;
use converter_core::json_text::Json;
use foldhash::HashMap;
use serde_json::{Map, Value, json};

use super::payload::nearest;
use super::unusable;
use crate::schema::{Draft, Holds, LONGEST_CHAIN, Node};

const REFERENCES: [&str; 2] = ["$ref", "$recursiveRef"];
const CHOICES: [&str; 2] = ["oneOf", "anyOf"];

/// One schema in which each reference points into its `definitions`.
///
/// So the validator follows `$ref` exactly as the mapping does, and has nothing to fetch.
pub(super) struct Bundle {
    pub(super) schema: Value,
    /// The most schemas that apply to one value inside each other.
    pub(super) longest_chain: usize,
}

impl Bundle {
    pub(super) fn of(root: Node<'_>) -> Result<Self> {
        let (positions, chains) = (HashMap::default(), HashMap::default());
        let mut bundler = Bundler {
            draft: root.draft(),
            targets: Vec::new(),
            positions,
            chains,
        };
        let start = bundler.pointer_to(root);
        let mut definitions = Map::new();
        while let Some(&target) = bundler.targets.get(definitions.len()) {
            definitions.insert(definitions.len().to_string(), bundler.schemas(target)?);
        }
        let mut schema = json!({ "allOf": [{ "$ref": start }] });
        schema["definitions"] = definitions.into();
        Ok(Self {
            schema,
            longest_chain: bundler.chains.into_values().max().unwrap_or(1),
        })
    }
}

struct Bundler<'d> {
    draft: Draft,
    targets: Vec<Node<'d>>,
    positions: HashMap<usize, usize>,
    /// The longest chain that starts at each schema.
    chains: HashMap<usize, usize>,
}

impl<'d> Bundler<'d> {
    fn pointer_to(&mut self, target: Node<'d>) -> Value {
        let position = self.positions.entry(target.address()).or_insert_with(|| {
            self.targets.push(target);
            self.targets.len() - 1
        });
        format!("#/definitions/{position}").into()
    }

    /// A schema, or a list of them.
    fn schemas(&mut self, node: Node<'d>) -> Result<Value> {
        node.visit()?;
        match node.json {
            Json::Array(_) => node.items().map(|item| self.schemas(item)).collect(),
            Json::Object(_) => {
                self.chain(node, 0)?;
                self.keywords(node)
                    .map(|keywords| self.without_choices(keywords))
            }
            other => data(other),
        }
    }

    fn keywords(&mut self, schema: Node<'d>) -> Result<Map<String, Value>> {
        let mut keywords = Map::new();
        for (keyword, value) in schema.members() {
            // Ids and definitions are dropped, since every reference is rewritten to a pointer.
            let (keyword, value) = match (keyword, Holds::of(keyword)) {
                ("$schema" | "$id" | "id" | "$anchor" | "definitions" | "$defs", _) => continue,
                _ if REFERENCES.contains(&keyword) => {
                    ("$ref", self.pointer_to(schema.follow(keyword)?))
                }
                (_, Holds::Schemas) => (keyword, self.schemas(value)?),
                (_, Holds::NamedSchemas) => {
                    let named = value
                        .members()
                        .map(|(name, it)| Ok((name, self.schemas(it)?)));
                    (keyword, named.collect::<Result<_>>()?)
                }
                (_, Holds::Data) => (keyword, data(value.json)?),
            };
            keywords.insert(keyword.to_owned(), value);
        }
        Ok(keywords)
    }

    /// For a choice that fails, the validator gathers the errors of every branch, which can double
    /// at each level. Of a condition it asks only whether that holds.
    fn without_choices(&self, mut keywords: Map<String, Value>) -> Value {
        let object = |name: &str, value| Value::from_iter([(name, value)]);
        for keyword in CHOICES {
            let Some(branches) = keywords.remove(keyword) else {
                continue;
            };
            let choice = object(keyword, branches);
            // Drafts before 7 have no `if`, and a double `not` means the same.
            let condition = match self.draft {
                Draft::V4 | Draft::V6 => object("not", object("not", choice)),
                _ => Value::from_iter([("if", choice), ("else", false.into())]),
            };
            if let Value::Array(parts) = keywords.entry("allOf").or_insert(json!([])) {
                parts.push(condition);
            }
        }
        keywords.into()
    }

    /// The longest run of schemas from this one on that all apply to the same value.
    fn chain(&mut self, schema: Node<'d>, before: usize) -> Result<usize> {
        if let Some(&known) = self.chains.get(&schema.address()) {
            return Ok(known);
        }
        if before == LONGEST_CHAIN {
            return Err(schema.fault("$ref", "leads in a circle, or through too many schemas"));
        }
        let mut longest = 0;
        for next in applied_in_place(schema)? {
            longest = longest.max(self.chain(next, before + 1)?);
        }
        self.chains.insert(schema.address(), longest + 1);
        Ok(longest + 1)
    }
}

/// The schemas that apply to the same value as this one.
fn applied_in_place(schema: Node<'_>) -> Result<Vec<Node<'_>>> {
    let mut applied = Vec::new();
    for (keyword, value) in schema.members() {
        match keyword {
            _ if REFERENCES.contains(&keyword) => applied.push(schema.follow(keyword)?),
            "allOf" | "anyOf" | "oneOf" => applied.extend(value.items()),
            "not" | "if" | "then" | "else" => applied.push(value),
            "dependencies" | "dependentSchemas" => {
                applied.extend(value.members().map(|(_, it)| it))
            }
            _ => {}
        }
    }
    Ok(applied)
}

fn data(json: &Json) -> Result<Value> {
    Ok(match json {
        Json::Null => Value::Null,
        Json::Boolean(value) => (*value).into(),
        Json::Number(text) => nearest(text)
            .ok_or_else(|| unusable("a number is too large"))?
            .into(),
        Json::String(text) => text.as_str().into(),
        Json::Array(items) => items.iter().map(data).collect::<Result<_>>()?,
        Json::Object(members) => members
            .iter()
            .map(|(name, value)| Ok((name, data(value)?)))
            .collect::<Result<_>>()?,
    })
}
