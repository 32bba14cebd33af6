//! The replication policy: the names of copies and of MirrorMaker's own topics.

use std::fmt;

use kconv::{Error, Result, Settings, check_topic_name};

use super::settings::{
    IDENTITY_POLICY, INTERNAL_SEPARATOR, POLICY, SEPARATOR, SOURCE_ALIAS, TARGET_ALIAS,
};

pub(crate) const HEARTBEATS_TOPIC: &str = "heartbeats";

/// The names of one flow. It is printed as `A->B`.
#[derive(Clone)]
pub(crate) struct Policy {
    pub(crate) source: String,
    pub(crate) target: String,
    /// Whether copies keep their names.
    pub(crate) is_identity: bool,
    separator: String,
    internal_separator: String,
}

/// Why a topic is not copied, whatever the lists say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum HeldBack {
    Internal,
    Cycle,
    OwnCopy,
    Storage,
}

impl Policy {
    pub(crate) fn new(settings: &Settings) -> Result<Self> {
        let problems = [SOURCE_ALIAS, TARGET_ALIAS, SEPARATOR].map(|setting| {
            let part = settings.text(&setting);
            let is_valid = !part.is_empty() && check_topic_name(&format!("x{part}")).is_ok();
            let problem = "it is part of topics' names, so it must be one or more of \
                           `a-z`, `A-Z`, `0-9`, `.`, `_` and `-`";
            (!is_valid).then(|| settings.invalid(&setting, problem))
        });
        Error::all(problems.into_iter().flatten())?;
        let separator = settings.text(&SEPARATOR);
        let internal_separator = match settings.boolean(&INTERNAL_SEPARATOR) {
            true => separator,
            false => ".",
        };
        Ok(Self {
            source: settings.text(&SOURCE_ALIAS).to_owned(),
            target: settings.text(&TARGET_ALIAS).to_owned(),
            is_identity: settings.choice(&POLICY) == IDENTITY_POLICY,
            separator: separator.to_owned(),
            internal_separator: internal_separator.to_owned(),
        })
    }

    /// The name of a topic's copy.
    pub(crate) fn remote(&self, topic: &str) -> String {
        match self.has_prefixes(topic) {
            true => format!("{}{}{topic}", self.source, self.separator),
            false => topic.to_owned(),
        }
    }

    pub(crate) fn checkpoints_topic(&self) -> String {
        [&self.source, "checkpoints", "internal"].join(&self.internal_separator)
    }

    /// It is named for the cluster that does not have it.
    pub(crate) fn offset_syncs_topic(&self, other_alias: &str) -> String {
        ["mm2-offset-syncs", other_alias, "internal"].join(&self.internal_separator)
    }

    pub(crate) fn is_heartbeats(&self, topic: &str) -> bool {
        (topic.strip_suffix(HEARTBEATS_TOPIC))
            .is_some_and(|start| start.is_empty() || start.ends_with(&self.separator))
    }

    pub(crate) fn holds_back(&self, topic: &str) -> Option<HeldBack> {
        if self.is_internal(topic) {
            return Some(HeldBack::Internal);
        }
        self.has_passed(&self.target, topic)
            .then_some(HeldBack::Cycle)
    }

    /// Where both aliases name one cluster, the flow sees its own copies.
    pub(crate) fn holds_back_on_one_cluster(&self, topic: &str) -> Option<HeldBack> {
        let is_own = self.has_passed(&self.source, topic);
        self.holds_back(topic)
            .or(is_own.then_some(HeldBack::OwnCopy))
    }

    /// Heartbeats get a prefix under both policies, which shows the way that they have come.
    fn has_prefixes(&self, topic: &str) -> bool {
        !self.is_identity || topic.ends_with(HEARTBEATS_TOPIC)
    }

    /// Whether a part before the last separator is this alias. The name is not split, since an
    /// alias may hold the separator.
    fn has_passed(&self, alias: &str, topic: &str) -> bool {
        let separator = &self.separator;
        let part = format!("{separator}{alias}{separator}");
        self.has_prefixes(topic) && format!("{separator}{topic}").contains(&part)
    }

    fn is_internal(&self, topic: &str) -> bool {
        let is_mirror_makers = |separator: &str| {
            topic.ends_with(&["", "checkpoints", "internal"].join(separator))
                || topic.starts_with("mm2") && topic.ends_with(&format!("{separator}internal"))
        };
        // A dedicated worker's topics, which hold credentials, have dots under any separator.
        topic.starts_with("__")
            || topic.starts_with('.')
            || is_mirror_makers(".")
            || is_mirror_makers(&self.internal_separator)
    }
}

impl fmt::Display for Policy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}->{}", self.source, self.target)
    }
}

impl fmt::Display for HeldBack {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Internal => "its name is that of an internal topic",
            Self::Cycle => "its name says that it came from the target",
            Self::OwnCopy => "its name says that it is a copy, and both aliases name one cluster",
            Self::Storage => "the workers keep their own state in it, or in its copy's topic",
        })
    }
}

#[cfg(test)]
mod tests {
    use kconv::Params;

    use super::*;

    fn policy(more: &[(&str, &str)]) -> Policy {
        let aliases = Params::from_iter([(SOURCE_ALIAS.name(), "A"), (TARGET_ALIAS.name(), "B")]);
        let params = Params::from_iter(more.iter().copied()).over(&aliases);
        Policy::new(&Settings::read_among_others(&params, &[]).unwrap()).unwrap()
    }

    #[test]
    fn the_default_policy_adds_a_prefix_and_finds_cycles() {
        let policy = policy(&[]);
        assert_eq!(policy.remote("C.orders"), "A.C.orders");
        for topic in ["B.x", "C.B.x", "B.heartbeats"] {
            assert_eq!(policy.holds_back(topic), Some(HeldBack::Cycle), "{topic}");
        }
        for topic in ["__x", ".x", "C.checkpoints.internal", "mm2-x.C.internal"] {
            assert_eq!(policy.holds_back(topic), Some(HeldBack::Internal));
        }
        for topic in ["B", "x.B", "AB.x", "A.x", "x.internal"] {
            assert_eq!(policy.holds_back(topic), None, "{topic}");
        }
        let own = policy.holds_back_on_one_cluster("A.heartbeats");
        assert_eq!(own, Some(HeldBack::OwnCopy));
        assert!(policy.is_heartbeats("C.heartbeats") && !policy.is_heartbeats("my-heartbeats"));
    }

    #[test]
    fn the_identity_policy_renames_only_heartbeats() {
        let policy = policy(&[(POLICY.name(), IDENTITY_POLICY)]);
        assert_eq!(policy.remote("orders"), "orders");
        assert_eq!(policy.remote("heartbeats"), "A.heartbeats");
        assert_eq!(policy.holds_back("B.x"), None);
        assert_eq!(policy.holds_back("B.heartbeats"), Some(HeldBack::Cycle));
    }

    #[test]
    fn another_separator_replaces_the_dots() {
        let dashes = policy(&[(SEPARATOR.name(), "-"), (TARGET_ALIAS.name(), "us-east")]);
        assert_eq!(dashes.remote("x"), "A-x");
        assert_eq!(dashes.checkpoints_topic(), "A-checkpoints-internal");
        assert_eq!(
            dashes.offset_syncs_topic("B"),
            "mm2-offset-syncs-B-internal"
        );
        assert_eq!(dashes.holds_back("us-east-x"), Some(HeldBack::Cycle));
        assert!(dashes.holds_back("mm2-configs.C.internal").is_some());

        let dots = policy(&[
            (SEPARATOR.name(), "-"),
            (INTERNAL_SEPARATOR.name(), "false"),
        ]);
        assert_eq!(dots.checkpoints_topic(), "A.checkpoints.internal");
    }
}
