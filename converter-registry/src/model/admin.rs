//! Deleting schemas, and the compatibility level of subjects.

use std::fmt;
use std::str::FromStr;

use converter_core::text::Quoted;
use converter_core::{Error, Result};

/// Asks to delete a subject, or one of its versions.
///
/// A version that is deleted softly is in no list and is never the latest, but messages with its
/// id can still be read.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct DeleteRequest<'a> {
    /// The subject.
    pub subject: &'a str,
    /// One version, or `None` for all.
    pub version: Option<i32>,
    /// Whether the schemas are gone for good, unless another version holds them. They need not
    /// have been deleted softly before.
    pub is_permanent: bool,
}

/// Which earlier versions a subject's next schema must be compatible with, and in which direction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CompatibilityLevel {
    /// Any schema is taken.
    None,
    /// It can read the data of the latest version.
    Backward,
    /// It can read the data of all versions.
    BackwardTransitive,
    /// The latest version can read its data.
    Forward,
    /// All versions can read its data.
    ForwardTransitive,
    /// Backward and forward with the latest version.
    Full,
    /// Backward and forward with all versions.
    FullTransitive,
}

impl<'a> DeleteRequest<'a> {
    /// A request to delete all versions of a subject softly.
    pub fn new(subject: &'a str) -> Self {
        Self {
            subject,
            version: None,
            is_permanent: false,
        }
    }

    /// Deletes only this version.
    #[must_use]
    pub fn with_version(mut self, version: i32) -> Self {
        self.version = Some(version);
        self
    }

    /// Deletes for good.
    #[must_use]
    pub fn permanently(mut self) -> Self {
        self.is_permanent = true;
        self
    }
}

impl CompatibilityLevel {
    const ALL: [Self; 7] = [
        Self::None,
        Self::Backward,
        Self::BackwardTransitive,
        Self::Forward,
        Self::ForwardTransitive,
        Self::Full,
        Self::FullTransitive,
    ];

    /// The registry's word for it, such as `BACKWARD_TRANSITIVE`.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::None => "NONE",
            Self::Backward => "BACKWARD",
            Self::BackwardTransitive => "BACKWARD_TRANSITIVE",
            Self::Forward => "FORWARD",
            Self::ForwardTransitive => "FORWARD_TRANSITIVE",
            Self::Full => "FULL",
            Self::FullTransitive => "FULL_TRANSITIVE",
        }
    }
}

/// Reads the registry's word, in any case.
impl FromStr for CompatibilityLevel {
    type Err = Error;

    fn from_str(word: &str) -> Result<Self> {
        let is_meant = |level: &Self| level.as_str().eq_ignore_ascii_case(word);
        Self::ALL.into_iter().find(is_meant).ok_or_else(|| {
            let known = Self::ALL.map(Self::as_str).join(", ");
            Error::config(format!("{} is none of {known}", Quoted(word)))
        })
    }
}

impl fmt::Display for CompatibilityLevel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}
