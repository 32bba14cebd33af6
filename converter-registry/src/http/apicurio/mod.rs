//! The client of Apicurio Registry's own REST API, in its versions 2 and 3.

mod artifact;
mod protocol;

use converter_core::text::{utf8, without_byte_order_mark};
use converter_core::{Error, Result, Setting, Settings, async_trait};
use serde::Deserialize;
use serde_json::{Value, json};

use super::endpoint::{Endpoint, escape, segment};
use super::server::{MAX_PAGES, Server};
use crate::{
    IdRequest, Reference, Registered, Registry, SchemaRequest, SchemaText, SchemaType, Version,
    VersionRequest, WireId,
};
pub(crate) use artifact::Artifact;
use protocol::{Call, Rest};

const PAGE_SIZE: usize = 500;

/// A version of the API.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Api {
    V2,
    V3,
}

/// Which of its two numbers names a schema.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum IdOption {
    /// That of one version of one artifact.
    Global,
    /// That of a text, wherever it is registered.
    Content,
}

#[derive(Debug)]
pub(crate) struct ApicurioRegistry {
    server: Server<Rest>,
    api: Api,
    ids: IdOption,
    /// The API does not tell the format of a text that is fetched by id, so this one is assumed.
    schema_type: SchemaType,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct VersionMetadata {
    global_id: i32,
    content_id: i32,
    version: String,
    #[serde(alias = "id")]
    artifact_id: Option<String>,
    state: Option<String>,
}

#[derive(Deserialize)]
struct Created {
    version: VersionMetadata,
}

#[derive(Deserialize)]
struct VersionPage {
    versions: Vec<VersionMetadata>,
}

#[derive(Deserialize)]
struct ArtifactPage {
    artifacts: Vec<Coordinates>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Coordinates {
    group_id: Option<String>,
    #[serde(alias = "id")]
    artifact_id: String,
}

#[derive(Deserialize)]
struct ArtifactReference {
    name: String,
    #[serde(flatten)]
    artifact: Coordinates,
    version: Option<String>,
}

impl Api {
    pub(crate) fn of_url(url: &str) -> Self {
        match url.trim_end_matches('/').ends_with(Self::V3.path()) {
            true => Self::V3,
            false => Self::V2,
        }
    }

    fn path(self) -> &'static str {
        match self {
            Self::V2 => "/apis/registry/v2",
            Self::V3 => "/apis/registry/v3",
        }
    }
}

#[async_trait]
impl Registry for ApicurioRegistry {
    async fn register(&self, request: &SchemaRequest<'_>) -> Result<Registered> {
        let (artifact, text) = (
            Artifact::of_subject(request.subject),
            self.server.text_of(request)?,
        );
        let created = match self.api {
            Api::V2 => self.create_in_v2(&artifact, text).await?,
            Api::V3 => self.create_in_v3(&artifact, text).await?,
        };
        let created = created.ok_or_else(|| self.server.strange_answer())?;
        Ok(self.registered(&created, request.subject, request.schema.clone()))
    }

    async fn look_up(&self, request: &SchemaRequest<'_>) -> Result<Option<Registered>> {
        let (artifact, text) = (
            Artifact::of_subject(request.subject),
            self.server.text_of(request)?,
        );
        if let Some(found) = self.search(&artifact, text, "canonical=false").await? {
            return Ok(Some(self.registered(
                &found,
                request.subject,
                request.schema.clone(),
            )));
        }
        let Some(similar) = self.search(&artifact, text, "canonical=true").await? else {
            return Ok(None);
        };
        // The canonical form may sort a record's fields, whose order decides the bytes. So only
        // spacing and the order of members may differ.
        let found = self.with_content(&similar, request.subject).await?;
        let wanted = serde_json::from_str::<Value>(text).ok();
        Ok(found
            .filter(|it| wanted.is_some() && serde_json::from_str(&it.schema.text).ok() == wanted))
    }

    async fn by_id(&self, request: &IdRequest<'_>) -> Result<Option<Registered>> {
        let WireId::Id(id @ 0..) = request.id else {
            return Ok(None);
        };
        Ok(self.content(id).await?.map(|schema| Registered {
            id: Some(id),
            ..Registered::new(schema)
        }))
    }

    async fn by_version(&self, request: &VersionRequest<'_>) -> Result<Option<Registered>> {
        let artifact = Artifact::of_subject(request.subject);
        let version = match request.version {
            Version::Latest => artifact.version.map(str::to_owned),
            Version::Number(number) => Some(number.to_string()),
            Version::LatestWith(_) => return Ok(None),
        };
        let rest = match (self.api, version.as_deref().map(segment).transpose()?) {
            (Api::V2, None) => "meta".to_owned(),
            (Api::V2, Some(version)) => format!("versions/{version}/meta"),
            (Api::V3, None) => "versions/branch%3Dlatest".to_owned(),
            (Api::V3, Some(version)) => format!("versions/{version}"),
        };
        let call = Call::get(format!("{}/{rest}", artifact.route()?));
        match self.server.ask(call).await? {
            Some(found) => self.with_content(&found, request.subject).await,
            None => Ok(None),
        }
    }

    async fn subjects(&self) -> Result<Vec<String>> {
        let mut subjects = Vec::new();
        for _ in 0..MAX_PAGES {
            let page = self.artifacts(subjects.len(), PAGE_SIZE).await?;
            subjects.extend(page.iter().map(|it| it.subject(None)));
            if page.len() < PAGE_SIZE {
                return Ok(subjects);
            }
        }
        Err(self.server.strange_answer())
    }

    async fn check_connection(&self) -> Result<()> {
        self.artifacts(0, 1).await.map(drop)
    }

    fn description(&self) -> String {
        self.server.to_string()
    }
}

impl ApicurioRegistry {
    /// `url` is the setting that holds the URL.
    pub(crate) fn new(
        url: &Setting,
        settings: &Settings,
        ids: IdOption,
        schema_type: SchemaType,
    ) -> Result<Self> {
        let endpoint = Endpoint::parse(settings.text(url), url, settings);
        let (mut endpoint, rest) = Error::both(endpoint, Rest::new(url, settings))?;
        let api = Api::of_url(settings.text(url));
        if endpoint.url.path().contains("/apis/ccompat/") {
            let problem = "this converter speaks Apicurio's own API, and not Confluent's";
            let help = format!(
                "end the URL in `{}` or `{}`",
                Api::V2.path(),
                Api::V3.path()
            );
            return Err(settings.invalid(url, problem).with_help(help));
        }
        // Java's client of version 2 adds the path too.
        if !endpoint.to_string().ends_with(api.path()) {
            endpoint.url = endpoint.url_of(api.path());
        }
        Ok(Self {
            server: Server::new(rest, endpoint, settings)?,
            api,
            ids,
            schema_type,
        })
    }

    async fn create_in_v2(
        &self,
        artifact: &Artifact<'_>,
        text: &str,
    ) -> Result<Option<VersionMetadata>> {
        let route = artifact.group_route()? + "?ifExists=RETURN_OR_UPDATE&canonical=false";
        let mut call = Call::post(route, text.to_owned())
            .with_header("x-registry-artifactid", artifact.id)?
            .with_header("x-registry-artifacttype", self.schema_type.as_str())?;
        if let Some(version) = artifact.version {
            call = call.with_header("x-registry-version", version)?;
        }
        self.server.ask(call).await
    }

    async fn create_in_v3(
        &self,
        artifact: &Artifact<'_>,
        text: &str,
    ) -> Result<Option<VersionMetadata>> {
        let route = artifact.group_route()? + "?ifExists=FIND_OR_CREATE_VERSION&canonical=false";
        let mut body = json!({
            "artifactId": artifact.id,
            "artifactType": self.schema_type.as_str(),
            "firstVersion": {"content": {"content": text, "contentType": "application/json"}},
        });
        if let Some(version) = artifact.version {
            body["firstVersion"]["version"] = version.into();
        }
        let created: Option<Created> = self.server.ask(Call::post(route, body.to_string())).await?;
        Ok(created.map(|created| created.version))
    }

    /// A version of the artifact with this text. `matching` is a parameter of the query.
    async fn search(
        &self,
        artifact: &Artifact<'_>,
        text: &str,
        matching: &str,
    ) -> Result<Option<VersionMetadata>> {
        if self.api == Api::V2 {
            let route = format!("{}/meta?{matching}", artifact.route()?);
            return self.server.ask(Call::post(route, text.to_owned())).await;
        }
        let route = format!(
            "/search/versions?groupId={}&artifactId={}&artifactType={}&{matching}\
             &orderby=globalId&order=desc&limit=100",
            escape(&artifact.group),
            escape(artifact.id),
            self.schema_type.as_str()
        );
        let page: Option<VersionPage> = self.server.ask(Call::post(route, text.to_owned())).await?;
        // The search takes a `*` in an id for a wildcard.
        Ok(page.into_iter().flat_map(|page| page.versions).find(|it| {
            it.artifact_id.as_deref() == Some(artifact.id)
                && it.state.as_deref() != Some("DISABLED")
        }))
    }

    async fn content(&self, id: i32) -> Result<Option<SchemaText>> {
        let route = match self.ids {
            IdOption::Global => format!("/ids/globalIds/{id}"),
            IdOption::Content => format!("/ids/contentIds/{id}"),
        };
        // Any text could pass for a schema, so this answer in JSON first shows that it is Apicurio.
        let references = self.server.ask(Call::get(format!("{route}/references")));
        let Some(references): Option<Vec<ArtifactReference>> = references.await? else {
            return Ok(None);
        };
        let Some(bytes) = self.server.fetch(Call::get(route)).await? else {
            return Ok(None);
        };
        let text =
            utf8(&bytes).map_err(|error| error.context(format!("the schema with the id {id}")))?;
        let mut schema = SchemaText::new(self.schema_type, without_byte_order_mark(text));
        // A version need not be a number, so the subject holds it, and -1 asks for no other.
        schema.references.extend(
            references
                .into_iter()
                .map(|it| Reference::new(it.name, it.artifact.subject(it.version.as_deref()), -1)),
        );
        Ok(Some(schema))
    }

    async fn with_content(
        &self,
        version: &VersionMetadata,
        subject: &str,
    ) -> Result<Option<Registered>> {
        let schema = self.content(self.id_of(version)).await?;
        Ok(schema.map(|schema| self.registered(version, subject, schema)))
    }

    async fn artifacts(&self, offset: usize, limit: usize) -> Result<Vec<Coordinates>> {
        let route = format!("/search/artifacts?offset={offset}&limit={limit}");
        let page: Option<ArtifactPage> = self.server.ask(Call::get(route)).await?;
        Ok(page.ok_or_else(|| self.server.strange_answer())?.artifacts)
    }

    fn registered(
        &self,
        version: &VersionMetadata,
        subject: &str,
        schema: SchemaText,
    ) -> Registered {
        Registered {
            id: Some(self.id_of(version)),
            subject: Some(subject.to_owned()),
            version: version.version.parse().ok(),
            ..Registered::new(schema)
        }
    }

    fn id_of(&self, version: &VersionMetadata) -> i32 {
        match self.ids {
            IdOption::Global => version.global_id,
            IdOption::Content => version.content_id,
        }
    }
}

impl Coordinates {
    fn subject(&self, version: Option<&str>) -> String {
        Artifact::new(self.group_id.as_deref(), &self.artifact_id, version).to_string()
    }
}
