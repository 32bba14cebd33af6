//! Validation by the `jsonschema` crate.

use converter_core::internal::json::Json;
use converter_core::internal::text::Quoted;
use converter_core::{Error, Limits, Result};
use foldhash::HashMap;
use serde_json::{Map, Value};

use crate::schema::{Document, Draft, Holds, Index, Node};

pub(crate) struct Validator(jsonschema::Validator);

impl Validator {
    pub(crate) fn new(document: &Document, limits: &Limits) -> Result<Self> {
        let index = Index::new(document, limits);
        let root = index.root();
        let draft = match root.draft() {
            Draft::V4 => jsonschema::Draft::Draft4,
            Draft::V6 => jsonschema::Draft::Draft6,
            Draft::V7 => jsonschema::Draft::Draft7,
            Draft::V2019 => jsonschema::Draft::Draft201909,
            Draft::V2020 => jsonschema::Draft::Draft202012,
        };
        let options = jsonschema::options().offline().with_draft(draft);
        let built =
            options.should_validate_formats(root.draft() <= Draft::V7).build(&bundle(root)?);
        built
            .map(Self)
            .map_err(|error| Error::data(format!("cannot validate by this schema: {error}")))
    }

    pub(crate) fn check(&self, body: &[u8]) -> Result<()> {
        let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
        let payload: Value = serde_json::from_slice(body)
            .map_err(|error| Error::data(format!("the payload cannot be validated: {error}")))?;
        self.0.validate(&payload).map_err(|error| {
            let place = format!("#{}", error.instance_path());
            let problem = error.masked_with("the value");
            Error::data(format!("the payload breaks its schema at {}: {problem}", Quoted(&place)))
                .with_content(error.instance().to_string())
        })
    }
}

/// One schema in which each reference points into its `definitions`.
///
/// So the validator follows `$ref` exactly as the mapping does, and has nothing to fetch.
fn bundle(root: Node<'_>) -> Result<Value> {
    let mut bundle = Bundle { targets: Vec::new(), positions: HashMap::default() };
    let start = bundle.pointer_to(root);
    let mut definitions = Map::new();
    while let Some(&target) = bundle.targets.get(definitions.len()) {
        target.resolved()?;
        definitions.insert(definitions.len().to_string(), bundle.schemas(target)?);
    }
    Ok(serde_json::json!({ "allOf": [{ "$ref": start }], "definitions": definitions }))
}

struct Bundle<'d> {
    targets: Vec<Node<'d>>,
    positions: HashMap<usize, usize>,
}

impl<'d> Bundle<'d> {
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
            Json::Object(_) => self.keywords(node).map(Value::Object),
            other => data(other),
        }
    }

    fn keywords(&mut self, schema: Node<'d>) -> Result<Map<String, Value>> {
        let mut keywords = Map::new();
        for (keyword, value) in schema.members() {
            let (keyword, value) = match (keyword, Holds::of(keyword)) {
                ("$schema" | "$id" | "id" | "$anchor" | "definitions" | "$defs", _) => continue,
                ("$ref" | "$recursiveRef", _) => ("$ref", self.pointer_to(schema.follow(keyword)?)),
                (_, Holds::Schemas) => (keyword, self.schemas(value)?),
                (_, Holds::NamedSchemas) => {
                    let named = value.members().map(|(name, it)| Ok((name, self.schemas(it)?)));
                    (keyword, named.collect::<Result<_>>()?)
                }
                (_, Holds::Data) => (keyword, data(value.json)?),
            };
            keywords.insert(keyword.to_owned(), value);
        }
        Ok(keywords)
    }
}

fn data(json: &Json) -> Result<Value> {
    serde_json::from_str(&json.to_string())
        .map_err(|error| Error::data(format!("cannot validate by this schema: {error}")))
}
