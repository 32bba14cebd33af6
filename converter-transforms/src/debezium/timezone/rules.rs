//! Which fields of which tables and topics are converted.

use converter_core::{Result, Setting, Settings};

use crate::settings::{items, malformed};

pub(super) const INCLUDE: Setting = Setting::list(
    "include.list",
    "Convert only what these rules name: `source:TABLE[:field]`, `topic:TOPIC[:field]` or `NAME:field`.",
);
pub(super) const EXCLUDE: Setting = Setting::list(
    "exclude.list",
    "Convert all but what these rules name, written as in `include.list`.",
);

#[derive(Debug)]
pub(super) struct Rules {
    are_inclusions: bool,
    rules: Vec<Rule>,
}

/// All that the list says of one name.
#[derive(Debug)]
struct Rule {
    subject: Subject,
    name: String,
    fields: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Subject {
    Topic,
    Table,
    Either,
}

impl Rules {
    pub(super) fn new(settings: &Settings) -> Result<Self> {
        let are_inclusions = settings.get(&INCLUDE).is_some();
        if are_inclusions && settings.get(&EXCLUDE).is_some() {
            return Err(settings.invalid(&EXCLUDE, "it cannot be set together with `include.list`"));
        }
        let setting = if are_inclusions { INCLUDE } else { EXCLUDE };
        let mut rules = Self {
            are_inclusions,
            rules: Vec::new(),
        };
        // As in Java, `source:` or `topic:` holds for the items after it.
        let mut subject = Subject::Either;
        for item in items(settings, &setting)? {
            let parts: Vec<_> = item.split(':').collect();
            let rest;
            (subject, rest) = match &parts[..] {
                ["source", rest @ ..] => (Subject::Table, rest),
                ["topic", rest @ ..] => (Subject::Topic, rest),
                rest => (subject, rest),
            };
            match rest {
                [name] if !name.is_empty() && subject != Subject::Either => {
                    rules.add(subject, name, None)
                }
                [name, field] if !rest.contains(&"") => rules.add(subject, name, Some(field)),
                _ => return Err(malformed(settings, &setting, "a rule").with_help(INCLUDE.doc())),
            }
        }
        Ok(rules)
    }

    fn add(&mut self, subject: Subject, name: &str, field: Option<&str>) {
        let field = field.map(str::to_owned);
        match self.position(subject, name) {
            Some(position) => self.rules[position].fields.extend(field),
            None => self.rules.push(Rule {
                subject,
                name: name.to_owned(),
                fields: Vec::from_iter(field),
            }),
        }
    }

    fn position(&self, subject: Subject, name: &str) -> Option<usize> {
        self.rules
            .iter()
            .position(|rule| rule.subject == subject && rule.name == name)
    }

    /// The number of cases: one for each rule, and a last for records that match none.
    pub(super) fn cases(&self) -> usize {
        self.rules.len() + 1
    }

    pub(super) fn case_of(&self, topic: &str, table: &str) -> usize {
        // The first that matches wins, so a rule for the topic goes before one for the table.
        let tries = [
            (Subject::Topic, topic),
            (Subject::Table, table),
            (Subject::Either, topic),
            (Subject::Either, table),
        ];
        let found = tries
            .into_iter()
            .find_map(|(subject, name)| self.position(subject, name));
        found.unwrap_or(self.rules.len())
    }

    /// Whether a case converts a field of `before`, `after` or `source`.
    pub(super) fn converts(&self, case: usize, block: &str, field: &str) -> bool {
        let is_source = block == "source";
        let Some(rule) = self.rules.get(case) else {
            return !self.are_inclusions && !is_source;
        };
        if rule.fields.is_empty() {
            return self.are_inclusions && !is_source;
        }
        let mut named = rule
            .fields
            .iter()
            .filter_map(|written| match written.split_once('.') {
                Some((own @ ("before" | "after" | "source"), name)) => {
                    (own == block).then_some(name)
                }
                _ => (!is_source).then_some(written.as_str()),
            });
        // As in Debezium, `source` is converted only if the rule names one of its fields.
        let is_touched = !is_source || named.clone().next().is_some();
        is_touched && named.any(|name| name == field) == self.are_inclusions
    }
}
