//! `replica.identity.autoset.values`.

use kconv::debezium::Patterns;
use kconv::text::Quoted;
use kconv::{Error, Result, Settings};

use super::table::IDENTITIES;

/// The replica identity that some tables are to have.
pub(crate) struct IdentityRule {
    pub(crate) tables: Patterns,
    pub(crate) identity: ReplicaIdentity,
}

/// What PostgreSQL logs of the old row in an update or a delete.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum ReplicaIdentity {
    Default,
    Full,
    Nothing,
    Index(String),
}

impl IdentityRule {
    pub(super) fn read(settings: &Settings) -> Result<Vec<Self>> {
        let rules = settings.list(&IDENTITIES).into_iter().map(Self::parse);
        let rules = rules.collect::<Result<_>>();
        rules.map_err(|error| settings.invalid(&IDENTITIES, error.message()))
    }

    fn parse(text: &str) -> Result<Self> {
        let malformed = || {
            Error::config(format!(
                "expected `PATTERN:` and then `DEFAULT`, `FULL`, `NOTHING` or `INDEX name`, found {}",
                Quoted(text)
            ))
        };
        let (tables, identity) = text.rsplit_once(':').ok_or_else(malformed)?;
        let mut words = identity.split_whitespace();
        let kind = words.next().unwrap_or_default().to_ascii_uppercase();
        let identity = match (kind.as_str(), words.next(), words.next()) {
            ("DEFAULT", None, _) => ReplicaIdentity::Default,
            ("FULL", None, _) => ReplicaIdentity::Full,
            ("NOTHING", None, _) => ReplicaIdentity::Nothing,
            ("INDEX", Some(name), None) => ReplicaIdentity::Index(name.to_owned()),
            _ => return Err(malformed()),
        };
        Ok(Self {
            tables: Patterns::new([tables.trim()])?,
            identity,
        })
    }
}
