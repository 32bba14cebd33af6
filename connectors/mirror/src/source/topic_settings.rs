//! Which of a topic's settings its copy gets.

use std::collections::BTreeMap;

use kconv::{Error, Params, Result, Settings};
use kconv_kafka::{SettingChanges, TopicSettings};

use super::topics::TopicCopy;
use crate::clusters::Clusters;
use crate::config::settings::{DEFAULTS_FROM, EXCLUDED_SETTINGS};
use crate::config::{Cluster, Patterns};

pub(super) struct SettingRules {
    excluded: Patterns,
    copies_defaults: bool,
}

impl SettingRules {
    pub(super) fn new(settings: &Settings) -> Result<Self> {
        Ok(Self {
            excluded: Patterns::new(settings, &EXCLUDED_SETTINGS)?,
            copies_defaults: settings.choice(&DEFAULTS_FROM) == "source",
        })
    }

    pub(super) fn of_new_copy(&self, source: &TopicSettings) -> Result<Params> {
        let changes = self.changes(source, &Params::new())?.into_iter();
        Ok(changes
            .filter_map(|(name, value)| Some((name, value?)))
            .collect())
    }

    /// Changes on the target whatever differs.
    pub(super) async fn sync(&self, clusters: &Clusters, copies: &[TopicCopy]) -> Result<()> {
        let source = clusters.admin(Cluster::Source)?;
        let target = clusters.admin(Cluster::Target)?;
        let (sources, remotes): (Vec<_>, Vec<_>) = (copies.iter())
            .map(|it| (it.source.as_str(), it.remote.as_str()))
            .unzip();
        let wanted = source.settings_of_topics(&sources).await?;
        let found = target.settings_of_topics(&remotes).await?;
        let (mut changes, mut unreadable) = (BTreeMap::new(), None);
        for copy in copies {
            match (wanted.get(&copy.source), found.get(&copy.remote)) {
                (Some(wanted), Some(found)) => {
                    changes.insert(copy.remote.clone(), self.changes(wanted, &found.own)?);
                }
                (None, _) => unreadable = Some((&source, &copy.source)),
                (_, None) => unreadable = Some((&target, &copy.remote)),
            }
        }
        changes.retain(|_, it| !it.is_empty());
        let mut problems = Vec::new();
        if !changes.is_empty() {
            problems.extend(target.alter_topic_settings(changes).await.err());
        }
        // One stands for all, since each question costs a connection.
        if let Some((admin, topic)) = unreadable {
            problems.extend(admin.topic_settings(topic).await.err());
        }
        Error::all(problems)
    }

    /// `own` are the settings that the copy has itself. Those that are not copied stay as they are.
    fn changes(&self, source: &TopicSettings, own: &Params) -> Result<SettingChanges> {
        let mut changes = SettingChanges::new();
        for (name, value) in source.effective.iter() {
            let is_left_to_target = source.defaults.get(name).is_some() && !self.copies_defaults;
            let wanted = (!is_left_to_target).then_some(value);
            if wanted != own.get(name)
                && source.fixed.get(name).is_none()
                && !self.excluded.matches(name)?
            {
                changes.insert(name.to_owned(), wanted.map(str::to_owned));
            }
        }
        Ok(changes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn changes(defaults_from: &str) -> Vec<String> {
        let params = Params::new().with(DEFAULTS_FROM.name(), defaults_from);
        let rules = SettingRules::new(&Settings::read_among_others(&params, &[]).unwrap());
        let names = ["changed", "default", "fixed", "min.insync.replicas", "same"];
        let mut source = TopicSettings::default();
        source.effective = names.map(|it| (it, "1")).into_iter().collect();
        source.defaults.insert("default", "1");
        source.fixed.insert("fixed", "1");
        let own = Params::from_iter(names.map(|it| (it, "2"))).with("same", "1");
        let changes = rules.unwrap().changes(&source, &own).unwrap().into_iter();
        changes
            .map(|(it, new)| format!("{it}={}", new.unwrap_or_default()))
            .collect()
    }

    #[test]
    fn a_setting_at_its_default_is_removed_unless_defaults_are_the_sources() {
        assert_eq!(changes("target"), ["changed=1", "default="]);
        assert_eq!(changes("source"), ["changed=1", "default=1"]);
    }
}
