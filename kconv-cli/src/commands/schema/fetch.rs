//! `kconv schema fetch`.

use kconv::registry::{IdRequest, Registered, Registry, Version, VersionRequest, WireId};
use kconv::text::{Quoted, closest};
use kconv::{Error, Result, SchemaLanguage};
use pollster::block_on;

use super::{PrintArgs, RegistryArgs, print_text};
use crate::output;

/// Prints a registered schema
#[derive(Debug, clap::Args)]
pub(crate) struct Fetch {
    /// The schema's id or GUID
    #[arg(long, value_parser = parse_id, required_unless_present = "subject")]
    id: Option<WireId>,
    /// The schema's subject, such as orders-value
    #[arg(long)]
    subject: Option<String>,
    /// The subject's version [default: the latest]
    #[arg(long, value_name = "N", conflicts_with = "id")]
    version: Option<i32>,
    /// The language to translate it to [default: its own]
    #[arg(long, value_name = "LANGUAGE", value_parser = crate::choices::language())]
    to: Option<SchemaLanguage>,
    #[command(flatten)]
    printing: PrintArgs,
    #[command(flatten)]
    registry: RegistryArgs,
}

impl Fetch {
    pub(super) fn run(self) -> Result<()> {
        let registry = self.registry.connect()?;
        let found = block_on(self.find(&*registry))?;
        for reference in &found.schema.references {
            let (name, subject) = (Quoted(&reference.name), Quoted(&reference.subject));
            tracing::info!(
                "{name} is version {} of the subject {subject}",
                reference.version
            );
        }
        let Some(language) = self.to else {
            // Saved to a file, it must be the registered text again.
            let text = &found.schema.text;
            let end = if text.ends_with('\n') { "" } else { "\n" };
            return output::print(&format!("{text}{end}"));
        };
        let settings = self.printing.settings(&self.registry.shared.loss)?;
        print_text(&block_on(
            language.print_registered(&*registry, &found, &settings),
        )?)
    }

    async fn find(&self, registry: &dyn Registry) -> Result<Registered> {
        if let Some(id) = self.id {
            let mut request = IdRequest::new(id);
            request.subject = self.subject.as_deref();
            let found = registry.by_id(&request).await?;
            let registry = registry.description();
            return found
                .ok_or_else(|| Error::data(format!("{registry} has no schema with the {id}")));
        }
        let subject = self.subject.as_deref().unwrap_or_default();
        let version = self.version.map_or(Version::Latest, Version::Number);
        let request = VersionRequest::new(subject, &version);
        if let Some(found) = registry.by_version(&request).await? {
            return Ok(found);
        }
        Err(not_found(registry, &request).await)
    }
}

/// The error for a missing subject or version, with the subject that may have been meant.
pub(super) async fn not_found(registry: &dyn Registry, request: &VersionRequest<'_>) -> Error {
    let (subject, subjects) = match registry.subjects().await {
        Ok(subjects) => (request.subject, subjects),
        Err(error) => return error,
    };
    if subjects.iter().any(|known| known == subject) {
        return request.not_found(registry);
    }
    let of_values = format!("{subject}-value");
    let near = |name| closest(name, subjects.iter().map(String::as_str));
    let help = near(subject).or_else(|| near(&of_values));
    let help = help.map(|meant| format!("did you mean {}?", Quoted(meant)));
    let missing = VersionRequest::new(subject, &Version::Latest).not_found(registry);
    help.into_iter().fold(missing, Error::with_help)
}

fn parse_id(text: &str) -> Result<WireId, &'static str> {
    let guid = || {
        text.parse()
            .map(WireId::Guid)
            .map_err(|_| "expected a number or a GUID")
    };
    text.parse().map(WireId::Id).or_else(|_| guid())
}
