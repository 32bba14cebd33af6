//! The requests that delete schemas, and those about compatibility levels.

use converter_core::Result;
use reqwest::Method;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::client::{Answer, Call};
use super::{HttpRegistry, segment};
use crate::{CompatibilityLevel, DeleteRequest};

#[derive(Deserialize)]
#[serde(untagged)]
enum Deleted {
    Version(i32),
    Versions(Vec<i32>),
}

#[derive(Deserialize)]
struct Config {
    /// A subject's settings may hold other things, and no level.
    #[serde(rename = "compatibilityLevel", alias = "compatibility")]
    level: Option<String>,
}

impl HttpRegistry {
    pub(super) async fn delete_versions(&self, request: &DeleteRequest<'_>) -> Result<Vec<i32>> {
        let subject = segment(request.subject)?;
        let route = match request.version {
            // The registry would take -1 for the latest.
            Some(..1) => return Ok(Vec::new()),
            Some(version) => format!("/subjects/{subject}/versions/{version}"),
            None => format!("/subjects/{subject}"),
        };
        // Confluent's registry deletes for good only what was deleted softly before.
        let mut deleted = self.delete_at(route.clone()).await?;
        if request.is_permanent {
            deleted.extend(self.delete_at(route + "?permanent=true").await?);
        }
        deleted.sort_unstable();
        deleted.dedup();
        Ok(deleted)
    }

    async fn delete_at(&self, route: String) -> Result<Vec<i32>> {
        let call = Call {
            method: Method::DELETE,
            ..Call::get(route)
        };
        Ok(match self.ask(call).await?.optional()? {
            Some(Deleted::Version(version)) => vec![version],
            Some(Deleted::Versions(versions)) => versions,
            None => Vec::new(),
        })
    }

    pub(super) async fn level(&self, subject: Option<&str>) -> Result<CompatibilityLevel> {
        if subject.is_some() {
            let route = config_route(subject)? + "?defaultToGlobal=true";
            // Registries differ in the 404 that they give for a subject without a level.
            match self.ask(Call::get(route)).await? {
                Answer::Found(Config { level: Some(word) }) => return word.parse(),
                Answer::Found(_) | Answer::Missing(_) | Answer::NoRoute(_) => {}
                Answer::Unsupported(error) => return Err(error),
            }
        }
        let global: Config = self.ask(Call::get(config_route(None)?)).await?.required()?;
        global.level.unwrap_or_default().parse()
    }

    pub(super) async fn set_level(
        &self,
        subject: Option<&str>,
        level: CompatibilityLevel,
    ) -> Result<()> {
        let call = Call {
            method: Method::PUT,
            route: config_route(subject)?,
            body: Some(json!({"compatibility": level.as_str()}).to_string()),
        };
        self.ask::<IgnoredAny>(call).await?.required().map(drop)
    }
}

fn config_route(subject: Option<&str>) -> Result<String> {
    Ok(match subject {
        Some(subject) => format!("/config/{}", segment(subject)?),
        None => "/config".to_owned(),
    })
}
