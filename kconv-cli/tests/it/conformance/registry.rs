//! As much of Confluent's registry as the cases need. It parses no schema, so it judges none.
//!
//! Our own in-memory registry would not do: a case is to test the HTTP client, and to hold
//! what that registry refuses, such as rules.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const NO_ROUTE: u16 = 40400;
const NO_SUBJECT: u16 = 40401;
const NO_VERSION: u16 = 40402;
const NO_SCHEMA: u16 = 40403;
const INVALID_SCHEMA: u16 = 42201;

type Answer<T> = Result<T, u16>;

#[derive(Default)]
pub(super) struct Registry {
    versions: Vec<Version>,
    preloaded: usize,
}

pub(super) struct Request<'a> {
    pub(super) path: &'a [&'a str],
    pub(super) query: Vec<(String, String)>,
    pub(super) posted: Option<Schema>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Schema {
    #[serde(default = "avro")]
    schema_type: String,
    schema: String,
    #[serde(default)]
    references: Vec<Reference>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Reference {
    name: String,
    subject: String,
    version: i64,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Version {
    pub(super) subject: String,
    #[serde(default)]
    version: i64,
    #[serde(default)]
    id: i64,
    #[serde(flatten)]
    pub(super) schema: Schema,
    /// `metadata`, `ruleSet`, `deleted` and `associations`.
    #[serde(flatten)]
    extras: serde_json::Map<String, Value>,
}

impl Registry {
    pub(super) fn new(versions: &[Version]) -> Self {
        Self {
            versions: versions.to_vec(),
            preloaded: versions.len(),
        }
    }

    pub(super) fn added(&self) -> &[Version] {
        &self.versions[self.preloaded..]
    }

    pub(super) fn answer(&mut self, request: &Request) -> Answer<Value> {
        let (context, path) = match request.path {
            ["contexts", name, path @ ..] => (format!(":.{}:", name.trim_start_matches('.')), path),
            path => (String::new(), path),
        };
        let version = match (path, &request.posted) {
            (["subjects", subject, "versions"], Some(schema)) => {
                self.register(&in_context(&context, subject), schema)?
            }
            (["subjects", subject, rest @ ..], _) => {
                return self.about_subject(&in_context(&context, subject), rest, request);
            }
            (["schemas", "ids", id], None) => {
                let subject = request.parameters("subject").next().unwrap_or_default();
                self.by_id(id, &in_context(&context, subject))?
            }
            (["schemas", "guids", guid], None) => {
                let mut versions = self.versions.iter();
                versions.find(|it| it.guid() == *guid).ok_or(NO_SCHEMA)?
            }
            (["associations", "resources", cluster, topic], None) => {
                return Ok(self.associations(cluster, topic, request));
            }
            _ => return Err(NO_ROUTE),
        };
        Ok(version.to_json())
    }

    fn about_subject(&self, subject: &str, path: &[&str], request: &Request) -> Answer<Value> {
        let with_deleted = request.parameters("deleted").any(|it| it == "true");
        let versions = self.versions.iter();
        let mut versions = Vec::from_iter(versions.filter(|it| it.is_found_as(subject)));
        versions.retain(|it| with_deleted || !it.is_deleted());
        // Another context is searched only if the default one lacks the subject.
        let nearest = versions.iter().map(|it| it.subject.len()).min();
        let nearest = nearest.ok_or(NO_SUBJECT)?;
        versions.retain(|it| it.subject.len() == nearest);
        versions.sort_by_key(|it| it.version);

        let newest = |is_wanted: &dyn Fn(&Version) -> bool, code| {
            let version = versions.iter().rfind(|it| is_wanted(it));
            version.map(|it| it.to_json()).ok_or(code)
        };
        match (path, &request.posted) {
            ([], Some(schema)) => newest(&|it| it.schema == *schema, NO_SCHEMA),
            (["versions"], None) => Ok(versions.iter().map(|it| it.version).collect()),
            (["versions", "latest" | "-1"], None) => newest(&|it| !it.is_deleted(), NO_VERSION),
            (["versions", n], None) => newest(&|it| it.version.to_string() == *n, NO_VERSION),
            (["metadata"], None) => newest(&|it| it.has_properties(request), NO_SCHEMA),
            _ => Err(NO_ROUTE),
        }
    }

    fn register(&mut self, subject: &str, schema: &Schema) -> Answer<&Version> {
        let is_it =
            |it: &Version| it.subject == subject && it.schema == *schema && !it.is_deleted();
        if let Some(index) = self.versions.iter().position(is_it) {
            return Ok(&self.versions[index]);
        }
        let context = context_of(subject);
        let neighbours = self.versions.iter();
        let neighbours = neighbours.filter(|it| context_of(&it.subject) == context);
        for reference in &schema.references {
            let subject = in_context(context, &reference.subject);
            let is_meant = |it: &Version| it.subject == subject && it.version == reference.version;
            if !self.versions.iter().any(is_meant) {
                return Err(INVALID_SCHEMA);
            }
        }
        let known = neighbours.clone().find(|it| it.schema == *schema);
        let last_id = neighbours.clone().map(|it| it.id).max().unwrap_or(0);
        let earlier = neighbours.filter(|it| it.subject == subject);
        let version = Version {
            subject: subject.to_owned(),
            version: earlier.map(|it| it.version).max().unwrap_or(0) + 1,
            id: known.map_or(last_id + 1, |it| it.id),
            schema: schema.clone(),
            extras: serde_json::Map::new(),
        };
        Ok(self.versions.push_mut(version))
    }

    /// Each context counts its own ids, so the subject chooses among them. It may be a bare context.
    fn by_id(&self, id: &str, subject: &str) -> Answer<&Version> {
        let versions = self.versions.iter().filter(|it| it.id.to_string() == id);
        let whole_context = match context_of(subject) {
            "" => "",
            _ => subject,
        };
        let tests: [&dyn Fn(&&Version) -> bool; 3] = [
            &|it| it.subject == subject,
            &|it| it.is_found_as(subject),
            &|it| context_of(&it.subject) == whole_context,
        ];
        let found = tests.iter().find_map(|test| versions.clone().find(test));
        found.ok_or(NO_SCHEMA)
    }

    fn associations(&self, cluster: &str, topic: &str, request: &Request) -> Value {
        let is_wanted = |association: &Value| {
            let mut types = request.parameters("associationType").peekable();
            association["resourceName"] == topic
                && (cluster == "-" || association["resourceNamespace"] == cluster)
                && (types.peek().is_none() || types.any(|it| association["associationType"] == it))
        };
        let mut found = Vec::new();
        for version in &self.versions {
            let associations = version
                .extra("associations")
                .as_array()
                .into_iter()
                .flatten();
            for mut association in associations.filter(|it| is_wanted(it)).cloned() {
                association["subject"] = json!(version.subject);
                found.push(association);
            }
        }
        found.into()
    }
}

impl Request<'_> {
    fn parameters(&self, name: &str) -> impl Iterator<Item = &str> {
        let named = self.query.iter().filter(move |(own, _)| own == name);
        named.map(|(_, value)| value.as_str())
    }
}

impl Version {
    fn extra(&self, name: &str) -> &Value {
        self.extras.get(name).unwrap_or(&Value::Null)
    }

    fn is_deleted(&self) -> bool {
        *self.extra("deleted") == true
    }

    /// A subject that names no context is sought in all of them.
    fn is_found_as(&self, subject: &str) -> bool {
        self.subject == in_context(context_of(&self.subject), subject)
    }

    fn has_properties(&self, request: &Request) -> bool {
        let mut wanted = request.parameters("key").zip(request.parameters("value"));
        wanted.all(|(key, value)| self.extra("metadata")["properties"][key] == value)
    }

    /// The recordings hold GUIDs that were made in this way, of this very spelling of the list.
    fn guid(&self) -> String {
        let schema = &self.schema;
        let references = Vec::from_iter(schema.references.iter().map(|it| {
            format!(
                "[{}, {}, {}]",
                json!(it.name),
                json!(it.subject),
                it.version
            )
        }));
        let (kind, text) = (json!(schema.schema_type), json!(schema.schema));
        let identity = format!("[{kind}, {text}, [{}]]", references.join(", "));
        let hash = hmac_sha256::Hash::hash(identity.as_bytes());
        uuid::Uuid::from_slice(&hash[..16]).unwrap().to_string()
    }

    fn to_json(&self) -> Value {
        let mut json = json!(self);
        json["guid"] = self.guid().into();
        json
    }
}

fn avro() -> String {
    "AVRO".to_owned()
}

/// A subject's `:.name:`, which is empty in the default context.
fn context_of(subject: &str) -> &str {
    let name = subject.strip_prefix(":.").and_then(|it| it.split_once(':'));
    match name {
        Some((name, _)) if !name.is_empty() => &subject[..name.len() + ":.:".len()],
        _ => "",
    }
}

fn in_context(context: &str, subject: &str) -> String {
    match context_of(subject) {
        "" => format!("{context}{subject}"),
        _ => subject.to_owned(),
    }
}
