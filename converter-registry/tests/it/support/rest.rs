//! Confluent's REST API in front of a registry in memory.

use std::sync::Arc;

use converter_core::Result;
use converter_registry::{
    IdRequest, Registered, Registry, SchemaRequest, Version, VersionRequest, WireId, in_memory,
};
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::{Reply, Request, Server, block_on};

/// A server, and the registry behind it.
pub(crate) fn empty_registry() -> (Server, Arc<dyn Registry>) {
    let registry = in_memory();
    let served = Arc::clone(&registry);
    (
        Server::new(move |request| answer(&*served, request)),
        registry,
    )
}

pub(crate) fn answer(registry: &dyn Registry, request: &Request) -> Reply {
    let decode = |text| percent_decode_str(text).decode_utf8().unwrap().into_owned();
    let (path, query) = request
        .target
        .split_once('?')
        .unwrap_or((&request.target, ""));
    let values = |name| -> Vec<String> {
        let pairs = query.split('&').filter_map(|pair| pair.split_once('='));
        pairs
            .filter(|(own, _)| *own == name)
            .map(|(_, value)| decode(value))
            .collect()
    };
    let path: Vec<_> = path.split('/').skip(1).map(decode).collect();
    let sent = || Registered::from_json(&request.body).unwrap().schema;
    let by_version =
        |subject, version| block_on(registry.by_version(&VersionRequest::new(subject, &version)));
    reply(
        match (
            &*request.method,
            &path.iter().map(String::as_str).collect::<Vec<_>>()[..],
        ) {
            ("GET", ["subjects"]) => {
                return Reply::new(200, json!(block_on(registry.subjects()).unwrap()));
            }
            ("GET", ["associations", ..]) => return Reply::new(200, "[]"),
            ("POST", ["subjects", subject, "versions"]) => {
                block_on(registry.register(&SchemaRequest::new(subject, &sent()))).map(Some)
            }
            ("POST", ["subjects", subject]) => {
                block_on(registry.look_up(&SchemaRequest::new(subject, &sent())))
            }
            ("GET", ["subjects", subject, "versions", number]) => by_version(
                subject,
                number.parse().map_or(Version::Latest, Version::Number),
            ),
            ("GET", ["subjects", subject, "metadata"]) => {
                let pairs = values("key").into_iter().zip(values("value"));
                by_version(subject, Version::LatestWith(pairs.collect()))
            }
            ("GET", ["schemas", "ids" | "guids", id]) => {
                let id = id
                    .parse()
                    .map_or_else(|_| WireId::Guid(id.parse().unwrap()), WireId::Id);
                let (mut request, subject) = (IdRequest::new(id), values("subject").pop());
                request.subject = subject.as_deref();
                block_on(registry.by_id(&request))
            }
            _ => return Reply::refusal(404, "HTTP 404 Not Found"),
        },
    )
}

fn reply(found: Result<Option<Registered>>) -> Reply {
    match found {
        Ok(Some(found)) => Reply::new(200, json_of(&found)),
        Ok(None) => Reply::refusal(40403, "Schema not found"),
        Err(error) => Reply::refusal(42201, error.message()),
    }
}

fn json_of(found: &Registered) -> Value {
    let references = found.schema.references.iter();
    let references: Vec<_> = references
        .map(|it| json!({"name": it.name, "subject": it.subject, "version": it.version}))
        .collect();
    json!({
        "id": found.id,
        "guid": found.guid.map(|guid| guid.to_string()),
        "subject": found.subject,
        "version": found.version,
        "schemaType": found.schema.schema_type.as_str(),
        "schema": found.schema.text,
        "references": references,
        // The only property that the tests use.
        "metadata": found.schema.property("major").map(|it| json!({"properties": {"major": it}})),
    })
}
