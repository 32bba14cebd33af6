//! Saying what some messages are, and which settings read them.

use std::collections::HashMap;
use std::fmt::{Display, Write as _};

use indicatif::HumanCount;
use kconv::framing::AVRO_SCHEMA_HEADER;
use kconv::text::{Printable, Quoted};
use kconv::{
    Decoder, Error, ErrorKind, ErrorPolicy, Finding, Fingerprint, Message, Params, Probe, Result,
    Side,
};
use pollster::block_on;

use crate::flag_help::with_flags;
use crate::input::reading_avro_files;
use crate::{output, sides};

/// The most shapes that are shown. A topic of bare values may have as many as it has messages.
const MOST_SHAPES: usize = 50;
const MOST_FAILURES: usize = 20;

/// Sorts messages by their shapes, and tries the user's settings on each.
pub(crate) struct Explainer {
    probes: [Probe; 2],
    positions: HashMap<(String, [Fingerprint; 2]), usize>,
    groups: Vec<Group>,
    ungrouped: u64,
    trial: Option<Trial>,
}

/// The messages of one topic and shape.
struct Group {
    topic: String,
    first_place: String,
    findings: [Finding; 2],
    header_names: Vec<String>,
    count: u64,
}

/// The settings of `--from`, and how they fare.
struct Trial {
    decoder: Decoder,
    policy: ErrorPolicy,
    first_failures: Vec<String>,
    failed: u64,
    tried: u64,
}

impl Explainer {
    /// `params` name the registry. If they `are_tried`, every message is also read with them.
    pub(crate) fn new(params: &Params, are_tried: bool) -> Result<Self> {
        let plugins = reading_avro_files()?;
        let probe = |side| {
            Probe::new(
                side,
                &sides::named_registry_client(side, params)?.unwrap_or_default(),
                &plugins,
            )
        };
        Ok(Self {
            trial: are_tried.then(|| Trial::new(params)).transpose()?,
            probes: [probe(Side::Key)?, probe(Side::Value)?],
            positions: HashMap::new(),
            groups: Vec::new(),
            ungrouped: 0,
        })
    }

    pub(crate) fn add(&mut self, message: &Message<'_>, place: &dyn Display) -> Result<()> {
        let shapes = self
            .probes
            .each_mut()
            .map(|probe| block_on(probe.fingerprint(message)));
        let key = (message.topic.to_string(), shapes);
        match self.positions.get(&key) {
            Some(&position) => self.groups[position].count += 1,
            None if self.groups.len() == MOST_SHAPES => self.ungrouped += 1,
            None => {
                self.positions.insert(key, self.groups.len());
                self.groups.push(Group {
                    topic: message.topic.to_string(),
                    first_place: place.to_string(),
                    findings: self
                        .probes
                        .each_mut()
                        .map(|probe| block_on(probe.examine(message))),
                    header_names: message
                        .headers
                        .iter()
                        .filter(|it| it.name != *AVRO_SCHEMA_HEADER)
                        .map(|it| Quoted(&it.name).to_string())
                        .collect(),
                    count: 1,
                });
            }
        }
        self.trial
            .as_mut()
            .map_or(Ok(()), |trial| trial.add(message, place))
    }

    /// Prints all that was found, and fails if the user's settings did.
    pub(crate) fn finish(self) -> Result<()> {
        let mut paragraphs: Vec<_> = self.groups.iter().map(Group::paragraph).collect();
        if self.groups.is_empty() {
            paragraphs.push("There are no messages.\n".to_owned());
        }
        if self.ungrouped > 0 {
            paragraphs.push(format!(
                "Not shown: {} of other shapes.\n",
                messages(self.ungrouped)
            ));
        }
        paragraphs.extend(self.trial.iter().map(Trial::paragraph));
        output::print(&paragraphs.join("\n"))?;
        match self.trial.filter(|trial| trial.failed > 0) {
            Some(Trial { failed, tried, .. }) => Err(Error::data(format!(
                "the settings fail on {} of {}",
                HumanCount(failed),
                messages(tried)
            ))),
            None => Ok(()),
        }
    }
}

impl Group {
    fn paragraph(&self) -> String {
        let (topic, count) = (Quoted(&self.topic), messages(self.count));
        let mut text = format!(
            "Topic {topic}: {count}, first at {}\n",
            Printable(&self.first_place)
        );
        let mut row = |label: &str, lines: &[String]| {
            for (index, line) in lines.iter().enumerate() {
                let label = if index == 0 { label } else { "" };
                // Writing to a `String` cannot fail.
                let _ = writeln!(text, "  {label:<9} {}", Printable(&with_flags(line)));
            }
        };
        let [key, value] = &self.findings;
        row("key", &key.lines);
        row("value", &value.lines);
        if !self.header_names.is_empty() {
            row("headers", &[self.header_names.join(", ")]);
        }
        row("settings", &[&key.settings[..], &value.settings].concat());
        text
    }
}

impl Trial {
    fn new(params: &Params) -> Result<Self> {
        let (decoder, policy) = (
            Decoder::with_plugins(params, &reading_avro_files()?)?,
            ErrorPolicy::new(params)?,
        );
        Ok(Self {
            decoder,
            policy,
            first_failures: Vec::new(),
            failed: 0,
            tried: 0,
        })
    }

    fn add(&mut self, message: &Message<'_>, place: &dyn Display) -> Result<()> {
        self.tried += 1;
        match block_on(self.decoder.decode(message, &mut Vec::new())) {
            Err(error) if error.kind() == ErrorKind::Data => {
                self.failed += 1;
                if self.first_failures.len() < MOST_FAILURES {
                    let error = error.context(place.to_string());
                    self.first_failures
                        .push(self.policy.describe(&error, message));
                }
                Ok(())
            }
            outcome => outcome,
        }
    }

    fn paragraph(&self) -> String {
        let heading = match self.failed {
            0 if self.tried == 1 => return "The settings read the only message.\n".to_owned(),
            0 => return format!("The settings read all of the {}.\n", messages(self.tried)),
            failed if failed > MOST_FAILURES as u64 => {
                format!("The first {MOST_FAILURES} failures:\n")
            }
            _ => "Failures:\n".to_owned(),
        };
        let lines = self
            .first_failures
            .iter()
            .flat_map(|failure| failure.lines());
        lines.fold(heading, |text, line| text + "  " + line + "\n")
    }
}

fn messages(count: u64) -> String {
    crate::report::counted(count, "message")
}
