//! The client of AWS Glue Schema Registry. A subject is the name of a schema in one registry, and
//! a GUID the id of a version.

mod protocol;

use std::time::Duration;

use converter_aws::Signer;
use converter_core::retry::RetryPolicy;
use converter_core::{Error, Result, Setting, Settings, async_trait};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::endpoint::Endpoint;
use super::runtime;
use super::server::{MAX_PAGES, Server};
use crate::{
    Guid, IdRequest, Registered, Registry, SchemaRequest, SchemaText, SchemaType, Version,
    VersionRequest, WireId,
};
use protocol::{CREATE_SCHEMA, Call, SignedJson};

/// Glue checks a new version's compatibility after it has answered. Java waits 30 s for that too.
const WHILE_PENDING: RetryPolicy =
    RetryPolicy::new(Duration::from_millis(100), Duration::from_secs(3)).with_max_retries(14);

#[derive(Debug)]
pub(crate) struct GlueRegistry {
    server: Server<SignedJson>,
    schemas: GlueSchemas,
}

/// The registry that holds the schemas, and what a new schema gets.
#[derive(Debug)]
pub(crate) struct GlueSchemas {
    pub(crate) registry: String,
    pub(crate) compatibility: &'static str,
    pub(crate) description: String,
}

/// What the answers about a version have in common.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct SchemaVersion {
    schema_version_id: String,
    #[serde(alias = "SchemaVersionStatus")]
    status: String,
    #[serde(alias = "LatestSchemaVersion")]
    version_number: Option<i32>,
    schema_definition: Option<String>,
    data_format: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct SchemaPage {
    schemas: Vec<ListedSchema>,
    next_token: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct ListedSchema {
    schema_name: String,
}

#[async_trait]
impl Registry for GlueRegistry {
    async fn register(&self, request: &SchemaRequest<'_>) -> Result<Registered> {
        // Looking up first lets a role that may only read write the schemas that exist.
        if let Some(found) = self.look_up(request).await? {
            return Ok(found);
        }
        let definition = self.definition(request)?;
        let add = || self.ask("RegisterSchemaVersion", definition.clone());
        let mut added = add().await?;
        if added.is_none() {
            added = self.create(request).await?;
        }
        // Another writer has just created the schema.
        if added.is_none() {
            added = add().await?;
        }
        let usable = self.once_checked(added, request).await?;
        usable.ok_or_else(|| Error::unavailable(format!("{} is deleting the schema", self.server)))
    }

    async fn look_up(&self, request: &SchemaRequest<'_>) -> Result<Option<Registered>> {
        let found = self
            .ask("GetSchemaByDefinition", self.definition(request)?)
            .await?;
        self.once_checked(found, request).await
    }

    async fn by_id(&self, request: &IdRequest<'_>) -> Result<Option<Registered>> {
        let WireId::Guid(guid) = request.id else {
            return Ok(None);
        };
        self.fetch(json!({"SchemaVersionId": guid.to_string()}))
            .await
    }

    async fn by_version(&self, request: &VersionRequest<'_>) -> Result<Option<Registered>> {
        let version = match request.version {
            Version::Latest => json!({"LatestVersion": true}),
            Version::Number(number) => json!({"VersionNumber": number}),
            Version::LatestWith(_) => return Ok(None),
        };
        let schema = self.schema_id(request.subject);
        self.fetch(json!({"SchemaId": schema, "SchemaVersionNumber": version}))
            .await
    }

    async fn subjects(&self) -> Result<Vec<String>> {
        let (mut names, mut input) = (Vec::new(), json!({"MaxResults": 100}));
        input["RegistryId"] = self.registry_id();
        for _ in 0..MAX_PAGES {
            let Some(page): Option<SchemaPage> = self.ask("ListSchemas", input.clone()).await?
            else {
                return Ok(names);
            };
            names.extend(page.schemas.into_iter().map(|it| it.schema_name));
            match page.next_token {
                Some(token) => input["NextToken"] = token.into(),
                None => return Ok(names),
            }
        }
        Err(self.server.strange_answer())
    }

    // A converter's role need not be allowed to list schemas.
    async fn check_connection(&self) -> Result<()> {
        let unused = WireId::Guid(Guid::from_bytes([0; 16]));
        self.by_id(&IdRequest::new(unused)).await.map(drop)
    }

    fn description(&self) -> String {
        self.server.to_string()
    }
}

impl GlueRegistry {
    /// `url` is the setting that holds the URL.
    pub(crate) fn new(
        url: &Setting,
        settings: &Settings,
        signer: Signer,
        schemas: GlueSchemas,
    ) -> Result<Self> {
        let endpoint = Endpoint::parse(settings.text(url), url, settings)?;
        Ok(Self {
            server: Server::new(SignedJson(signer), endpoint, settings)?,
            schemas,
        })
    }

    /// `None` if the schema exists.
    async fn create(&self, request: &SchemaRequest<'_>) -> Result<Option<SchemaVersion>> {
        let input = json!({
            "RegistryId": self.registry_id(),
            "SchemaName": request.subject,
            "DataFormat": request.schema.schema_type.as_str(),
            "SchemaDefinition": request.schema.text,
            "Compatibility": self.schemas.compatibility,
            "Description": self.schemas.description,
        });
        self.ask(CREATE_SCHEMA, input).await
    }

    /// Waits for the check of a version's compatibility. `None` if it is missing or being deleted.
    async fn once_checked(
        &self,
        mut found: Option<SchemaVersion>,
        request: &SchemaRequest<'_>,
    ) -> Result<Option<Registered>> {
        let mut delays = WHILE_PENDING.start();
        while let Some(version) = found {
            let problem = |what| format!("{} {what}", self.server);
            match &*version.status {
                "AVAILABLE" => return self.registered(&version, request.schema.clone()).map(Some),
                "FAILURE" => return Err(Error::data(problem("refuses it as incompatible"))),
                "PENDING" => {}
                _ => break,
            }
            let late = || Error::unavailable(problem("has not yet checked the new version"));
            let delay = delays.next().ok_or_else(late)?;
            runtime::in_background(async move { tokio::time::sleep(delay).await }).await?;
            let input = json!({"SchemaVersionId": version.schema_version_id});
            found = self.ask("GetSchemaVersion", input).await?;
        }
        Ok(None)
    }

    async fn fetch(&self, input: Value) -> Result<Option<Registered>> {
        let Some(version): Option<SchemaVersion> = self.ask("GetSchemaVersion", input).await?
        else {
            return Ok(None);
        };
        let format = version
            .data_format
            .as_deref()
            .and_then(SchemaType::from_name);
        let schema = format.zip(version.schema_definition.as_deref());
        let (format, text) = schema.ok_or_else(|| self.server.strange_answer())?;
        self.registered(&version, SchemaText::new(format, text))
            .map(Some)
    }

    async fn ask<T: DeserializeOwned>(
        &self,
        operation: &'static str,
        input: Value,
    ) -> Result<Option<T>> {
        self.server.ask(Call { operation, input }).await
    }

    fn registered(&self, version: &SchemaVersion, schema: SchemaText) -> Result<Registered> {
        let guid = version.schema_version_id.parse();
        Ok(Registered {
            guid: Some(guid.map_err(|_| self.server.strange_answer())?),
            version: version.version_number,
            ..Registered::new(schema)
        })
    }

    fn definition(&self, request: &SchemaRequest<'_>) -> Result<Value> {
        let text = self.server.text_of(request)?;
        Ok(json!({"SchemaId": self.schema_id(request.subject), "SchemaDefinition": text}))
    }

    fn schema_id(&self, name: &str) -> Value {
        json!({"RegistryName": self.schemas.registry, "SchemaName": name})
    }

    fn registry_id(&self) -> Value {
        json!({"RegistryName": self.schemas.registry})
    }
}
