//! Iceberg's REST catalog.

use std::time::Instant;

use bytes::Bytes;
use http::{Method, StatusCode};
use iceberg::spec::TableMetadata;
use iceberg::{TableRequirement, TableUpdate};
use kconv::{Error, Result};
use kconv_connector::ConnectorContext;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::auth::{Answer, Session};
use super::{Loaded, NewTable, Outcome};
use crate::errors::OrFail;
use crate::settings::{Properties, TableName};
use crate::storage::Storage;

/// All but the characters that URLs do not reserve.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

pub(crate) struct Rest {
    session: Session,
    /// `URI/v1/PREFIX/namespaces`.
    namespaces: Url,
    /// Between the parts of a namespace in a URL.
    separator: String,
    storage: Storage,
}

#[derive(Deserialize)]
struct ConfigAnswer {
    #[serde(default)]
    defaults: Properties,
    #[serde(default)]
    overrides: Properties,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct TableAnswer {
    metadata: TableMetadata,
    metadata_location: Option<String>,
    config: Option<Properties>,
    storage_credentials: Option<Vec<Credentials>>,
}

/// For the files whose locations start with `prefix`.
#[derive(Deserialize)]
struct Credentials {
    prefix: String,
    config: Properties,
}

impl Rest {
    pub(super) async fn connect(own: &Properties, cx: &ConnectorContext) -> Result<Self> {
        let session = Session::new(own, url_of(own, "oauth/tokens")?, cx)?;
        let mut url = url_of(own, "config")?;
        if let Some(warehouse) = own.get("warehouse") {
            // A form's `+` for a space would be signed as a plus sign.
            let warehouse = utf8_percent_encode(warehouse, ESCAPED);
            url.set_query(Some(&format!("warehouse={warehouse}")));
        }
        let answer = session.call(Method::GET, &url, Bytes::new()).await;
        let config: ConfigAnswer = (answer.and_then(|it| it.json()))
            .map_err(|error| error.context("cannot read the catalog's configuration"))?;
        let properties = config.overrides.over(&own.over(&config.defaults));
        // A prefix is escaped already, and may have slashes.
        let path = match properties.get("prefix") {
            Some(prefix) => format!("{}/namespaces", prefix.trim_matches('/')),
            None => "namespaces".to_owned(),
        };
        let separator = properties.get("namespace-separator").unwrap_or("%1F");
        Ok(Self {
            separator: percent_decode_str(separator)
                .decode_utf8_lossy()
                .into_owned(),
            session,
            namespaces: url_of(&properties, &path)?,
            storage: Storage::new(properties, cx),
        })
    }

    pub(super) async fn load(&self, name: &TableName) -> Result<Option<Loaded>> {
        let url = self.tables_url(name, Some(name.simple_name()));
        let answer = self.session.call(Method::GET, &url, Bytes::new()).await?;
        if answer.status == StatusCode::NOT_FOUND {
            return Ok(None);
        }
        let table: TableAnswer = answer.json()?;
        let mut storage = self.storage.with(&table.config.unwrap_or_default());
        let folder = format!("{}/", table.metadata.location());
        let vended = (table.storage_credentials.iter().flatten())
            .filter(|it| folder.starts_with(&it.prefix))
            .max_by_key(|it| it.prefix.len());
        if let Some(vended) = vended {
            storage = storage.with(&vended.config);
        }
        Ok(Some(Loaded {
            metadata: table.metadata,
            storage,
            time: Instant::now(),
            location: table.metadata_location,
        }))
    }

    pub(super) async fn create(&self, name: &TableName, table: &NewTable) -> Result<()> {
        let url = self.tables_url(name, None);
        let body = json!({
            "name": name.simple_name(),
            "schema": table.schema,
            "partition-spec": table.spec,
            "properties": table.properties,
        });
        let namespace = name.namespace();
        for depth in 1..=namespace.len() {
            let body = json!({"namespace": namespace[..depth], "properties": {}});
            let answer = self.post(&self.namespaces, &body).await?;
            // As in Java: it may exist although this user cannot create one.
            if !matches!(answer.status, StatusCode::CONFLICT | StatusCode::FORBIDDEN) {
                answer.check()?;
            }
        }
        let answer = self.post(&url, &body).await?;
        match answer.status {
            StatusCode::CONFLICT => Ok(()),
            _ => answer.check(),
        }
    }

    pub(super) async fn commit(
        &self,
        name: &TableName,
        requirements: &[TableRequirement],
        updates: &[TableUpdate],
    ) -> Result<Outcome> {
        let body = json!({
            "identifier": {"namespace": name.namespace(), "name": name.simple_name()},
            "requirements": requirements,
            "updates": updates,
        });
        let url = self.tables_url(name, Some(name.simple_name()));
        let answer = self.post(&url, &body).await?;
        match answer.status {
            StatusCode::CONFLICT => Ok(Outcome::Conflict),
            _ => answer.check().map(|()| Outcome::Committed),
        }
    }

    async fn post(&self, url: &Url, body: &Value) -> Result<Answer> {
        let body = body.to_string().into();
        self.session.call(Method::POST, url, body).await
    }

    /// That of the tables in a table's namespace, or of one of them.
    fn tables_url(&self, name: &TableName, table: Option<&str>) -> Url {
        let mut url = self.namespaces.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            let namespace = name.namespace().join(&self.separator);
            path.push(&namespace).push("tables").extend(table);
        }
        url
    }
}

fn url_of(properties: &Properties, path: &str) -> Result<Url> {
    let uri = properties.get("uri");
    let uri = uri.ok_or_else(|| Error::config("the catalog has no `uri`"))?;
    Url::parse(&format!("{}/v1/{path}", uri.trim_end_matches('/'))).or_fail("use the `uri`")
}
