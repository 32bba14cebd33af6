//! Following a schema's references.

use std::collections::HashSet;

use converter_core::text::Quoted;
use converter_core::{Limits, Result};

use crate::model::registry::RIGHTS_ADVICE;
use crate::model::schema::split_context;
use crate::{Reference, Registered, Registry, SchemaText, Version, VersionRequest};

/// A schema with the text of every schema that it refers to, directly or indirectly.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Resolved {
    /// The schema.
    pub schema: SchemaText,
    /// What it refers to: each name once, and after those that it needs, unless they form a cycle.
    pub dependencies: Vec<Dependency>,
}

/// The text behind a [`Reference`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dependency {
    /// What the referring text calls it.
    pub name: String,
    /// Its text.
    pub text: String,
}

enum Step {
    Fetch(Reference),
    Finish(Reference, SchemaText),
}

impl Resolved {
    /// A schema without any dependencies yet. Its references are not fetched.
    pub fn new(schema: SchemaText) -> Self {
        Self {
            schema,
            dependencies: Vec::new(),
        }
    }

    /// Adds the text of a reference, after those that it needs.
    #[must_use]
    pub fn with_dependency(mut self, name: impl Into<String>, text: impl Into<String>) -> Self {
        self.dependencies.push(Dependency {
            name: name.into(),
            text: text.into(),
        });
        self
    }

    /// Fetches the exact versions that a schema refers to, and those that they refer to.
    ///
    /// # Errors
    ///
    /// Any error from the registry, or a data error if a reference is missing or all the texts
    /// together exceed `limits`.
    pub async fn fetch(
        registry: &dyn Registry,
        schema: &Registered,
        limits: &Limits,
    ) -> Result<Self> {
        let referred = fetch_references(registry, schema, limits).await?;
        let whole = Self::new(schema.schema.clone());
        Ok(referred.into_iter().fold(whole, |whole, (reference, it)| {
            whole.with_dependency(reference.name, it.text)
        }))
    }
}

/// The schemas behind [`Resolved::dependencies`], each with the reference that led to it.
pub(crate) async fn fetch_references(
    registry: &dyn Registry,
    schema: &Registered,
    limits: &Limits,
) -> Result<Vec<(Reference, SchemaText)>> {
    let mut size = schema.schema.text.len();
    limits.check_schema_bytes(size)?;
    let (mut referred, mut names) = (Vec::new(), HashSet::new());
    let mut steps: Vec<_> = steps_of(schema).collect();
    // A stack of our own, since a registry chooses how deep references go.
    while let Some(step) = steps.pop() {
        match step {
            Step::Finish(reference, schema) => referred.push((reference, schema)),
            Step::Fetch(reference) if names.insert(reference.name.clone()) => {
                limits.check_references(names.len())?;
                let found = follow(registry, &reference).await?;
                size += found.schema.text.len();
                limits.check_schema_bytes(size)?;
                // This is pushed first and so popped last: a schema follows those it needs.
                steps.push(Step::Finish(reference, found.schema.clone()));
                steps.extend(steps_of(&found));
            }
            Step::Fetch(_) => {}
        }
    }
    Ok(referred)
}

async fn follow(registry: &dyn Registry, reference: &Reference) -> Result<Registered> {
    let version = match reference.version {
        // The registry's API takes the version -1 for the latest.
        -1 => Version::Latest,
        number => Version::Number(number),
    };
    let request = VersionRequest::new(&reference.subject, &version);
    let mut found = registry.by_version(&request).await?.ok_or_else(|| {
        let error = request.not_found(registry).with_help(RIGHTS_ADVICE);
        error.context(format!("reference {}", Quoted(&reference.name)))
    })?;
    found
        .subject
        .get_or_insert_with(|| reference.subject.clone());
    Ok(found)
}

/// The references of a schema, last first. Those that name no context lie in the holder's.
fn steps_of(holder: &Registered) -> impl Iterator<Item = Step> {
    let (context, _) = split_context(holder.subject.as_deref().unwrap_or_default());
    holder
        .schema
        .references
        .iter()
        .rev()
        .cloned()
        .map(move |mut reference| {
            if split_context(&reference.subject).0.is_empty() {
                reference.subject.insert_str(0, context);
            }
            Step::Fetch(reference)
        })
}
