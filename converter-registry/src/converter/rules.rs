//! A schema's rules. None is ever run, so one that Java would run is an error.

use converter_core::text::Quoted;
use converter_core::{Error, Result};

use crate::SchemaText;

/// When rules run.
#[derive(Clone, Copy)]
pub(super) enum RulePhase {
    Writing,
    Reading,
    /// Reading older data into this version, or a later one.
    Upgrade,
    /// Reading data of this version, or a later one, into an older one.
    Downgrade,
}

/// Fails if the schema has a rule that runs in this phase.
pub(super) fn refuse_rules(schema: &SchemaText, phase: RulePhase) -> Result<()> {
    const DATA_RULES: &[&str] = &["domainRules", "encodingRules"];
    const MIGRATION_RULES: &[&str] = &["migrationRules"];
    let (lists, modes, when) = match phase {
        RulePhase::Writing => (DATA_RULES, ["WRITE", "WRITEREAD"], "on writing"),
        RulePhase::Reading => (DATA_RULES, ["READ", "WRITEREAD"], "on reading"),
        RulePhase::Upgrade => (
            MIGRATION_RULES,
            ["UPGRADE", "UPDOWN"],
            "to upgrade the data",
        ),
        RulePhase::Downgrade => (
            MIGRATION_RULES,
            ["DOWNGRADE", "UPDOWN"],
            "to downgrade the data",
        ),
    };
    let rule_set = &schema.contract.rule_set;
    let mut rules = lists
        .iter()
        .filter_map(|list| rule_set[list].as_array())
        .flatten();
    // A rule that does not say when it runs is taken to run.
    let running = rules.find(|rule| {
        rule["disabled"] != true
            && rule["mode"]
                .as_str()
                .is_none_or(|mode| modes.contains(&mode))
    });
    let Some(rule) = running else { return Ok(()) };
    let [name, kind] = ["name", "type"].map(|key| Quoted(rule[key].as_str().unwrap_or_default()));
    Err(Error::data(format!(
        "the schema's rule {name} of the type {kind} must run {when}, and rules are not implemented"
    ))
    .with_help("use Java's converter for this subject, or disable the rule in the registry"))
}
