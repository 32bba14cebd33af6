//! Apicurio's groups, artifacts and versions, as subjects.

use std::borrow::Cow;
use std::fmt;

use converter_core::Result;

use crate::http::endpoint::segment;

const DEFAULT_GROUP: &str = "default";

/// Where Apicurio keeps a schema. As a subject it is `GROUP/ARTIFACT`, or `ARTIFACT` in the default
/// group, and `%VERSION` follows if it means one version. No id in Apicurio holds a `%`.
#[derive(Debug, PartialEq)]
pub(crate) struct Artifact<'a> {
    pub(super) group: Cow<'a, str>,
    pub(super) id: &'a str,
    pub(super) version: Option<&'a str>,
}

impl<'a> Artifact<'a> {
    pub(crate) fn new(group: Option<&'a str>, id: &'a str, version: Option<&'a str>) -> Self {
        Self {
            group: group.unwrap_or(DEFAULT_GROUP).into(),
            id,
            version,
        }
    }

    pub(super) fn of_subject(subject: &'a str) -> Self {
        let (group, rest) = subject.split_once('/').unwrap_or((DEFAULT_GROUP, subject));
        let (id, version) = rest.split_once('%').unzip();
        Self {
            group: group.replace("%2F", "/").into(),
            id: id.unwrap_or(rest),
            version,
        }
    }

    /// The route of all the artifacts of its group.
    pub(super) fn group_route(&self) -> Result<String> {
        Ok(format!("/groups/{}/artifacts", segment(&self.group)?))
    }

    pub(super) fn route(&self) -> Result<String> {
        Ok(format!("{}/{}", self.group_route()?, segment(self.id)?))
    }
}

/// The subject.
impl fmt::Display for Artifact<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.group != DEFAULT_GROUP || self.id.contains('/') {
            write!(f, "{}/", self.group.replace('/', "%2F"))?;
        }
        f.write_str(self.id)?;
        self.version
            .map_or(Ok(()), |version| write!(f, "%{version}"))
    }
}

#[cfg(test)]
mod tests {
    use super::Artifact;

    #[test]
    fn a_subject_gives_its_artifact_back() {
        for (artifact, subject) in [
            (Artifact::new(None, "t-value", None), "t-value"),
            (Artifact::new(None, "a/b.json", None), "default/a/b.json"),
            (Artifact::new(Some("g/h"), "a", Some("1.0")), "g%2Fh/a%1.0"),
        ] {
            assert_eq!(artifact.to_string(), subject);
            assert_eq!(Artifact::of_subject(subject), artifact);
        }
    }
}
