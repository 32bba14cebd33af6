//! `kconv schema list`, `delete` and `compatibility`.

use std::fmt::Display;

use kconv::Result;
use kconv::registry::{CompatibilityLevel, DeleteRequest, Version, VersionRequest};
use kconv::text::Printable;
use pollster::block_on;

use super::RegistryArgs;
use super::fetch::not_found;
use crate::output;

/// Prints the registry's subjects, or the versions of one
#[derive(Debug, clap::Args)]
pub(crate) struct List {
    /// Prints the numbers of this subject's versions
    #[arg(long)]
    subject: Option<String>,
    #[command(flatten)]
    registry: RegistryArgs,
}

/// Deletes a subject or one of its versions, and prints the versions that went
#[derive(Debug, clap::Args)]
pub(crate) struct Delete {
    /// The subject, such as orders-value
    #[arg(long)]
    subject: String,
    /// Only this version [default: all]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(i32).range(1..))]
    version: Option<i32>,
    /// Deletes for good, so that messages with these schemas cannot be read
    #[arg(long)]
    permanent: bool,
    #[command(flatten)]
    registry: RegistryArgs,
}

/// Prints or sets the compatibility level
#[derive(Debug, clap::Args)]
pub(crate) struct Level {
    /// The subject [default: the level of all that have none of their own]
    #[arg(long)]
    subject: Option<String>,
    /// NONE, BACKWARD, FORWARD or FULL; the last three may end in _TRANSITIVE
    #[arg(long, value_name = "LEVEL")]
    set: Option<CompatibilityLevel>,
    #[command(flatten)]
    registry: RegistryArgs,
}

impl List {
    pub(super) fn run(self) -> Result<()> {
        let registry = self.registry.connect()?;
        let Some(subject) = &self.subject else {
            let mut subjects = block_on(registry.subjects())?;
            subjects.sort();
            return print_lines(subjects.iter().map(|subject| Printable(subject)));
        };
        let versions = block_on(registry.versions(subject))?;
        if versions.is_empty() {
            let request = VersionRequest::new(subject, &Version::Latest);
            return Err(block_on(not_found(&*registry, &request)));
        }
        print_lines(versions)
    }
}

impl Delete {
    pub(super) fn run(self) -> Result<()> {
        let registry = self.registry.connect()?;
        let mut request = DeleteRequest::new(&self.subject);
        (request.version, request.is_permanent) = (self.version, self.permanent);
        let deleted = block_on(registry.delete(&request))?;
        if deleted.is_empty() {
            let version = self.version.map_or(Version::Latest, Version::Number);
            let request = VersionRequest::new(&self.subject, &version);
            return Err(block_on(not_found(&*registry, &request)));
        }
        print_lines(deleted)
    }
}

impl Level {
    pub(super) fn run(self) -> Result<()> {
        let (registry, subject) = (self.registry.connect()?, self.subject.as_deref());
        if let Some(level) = self.set {
            block_on(registry.set_compatibility_level(subject, level))?;
        }
        print_lines([block_on(registry.compatibility_level(subject))?])
    }
}

fn print_lines(lines: impl IntoIterator<Item: Display>) -> Result<()> {
    let lines = lines.into_iter().map(|line| format!("{line}\n"));
    output::print(&lines.collect::<String>())
}
