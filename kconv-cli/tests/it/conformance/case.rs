//! One recorded case: running it through the binary, and judging the outcome.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::compare::{Comparison, Message, Verdict, same, same_items};
use super::registry::{Registry, Version};
use super::server::Server;
use crate::support::{Outcome, Sandbox};

type Settings = BTreeMap<String, String>;

#[derive(Deserialize)]
pub(super) struct Case {
    pub(super) name: String,
    /// A case without it gives row changes to `emit`.
    from: Option<Settings>,
    to: Settings,
    #[serde(default)]
    registry: Vec<Version>,
    input: Vec<Box<RawValue>>,
    output: Option<Output>,
    error: Option<ErrorKind>,
    registered: Option<Vec<Version>>,
    compare: Option<Comparison>,
    defaults: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Output {
    /// At least one message.
    Any,
    #[serde(untagged)]
    Messages(Vec<Message>),
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum ErrorKind {
    Data,
    Config,
}

impl Case {
    pub(super) fn check(&self, server: &Server) -> Verdict {
        let (outcome, registry) = self.run(server, &self.input);
        match self.error {
            None => self.check_output(&outcome, &registry),
            Some(ErrorKind::Config) => has_status(&outcome, 2),
            Some(ErrorKind::Data) => {
                has_status(&outcome, 1)?;
                // Or the input would not be the cause.
                has_status(&self.run(server, &[]).0, 0)
            }
        }
    }

    fn check_output(&self, outcome: &Outcome, registry: &Registry) -> Verdict {
        has_status(outcome, 0)?;
        let lines = outcome.text().lines();
        let messages = Vec::from_iter(lines.map(|line| serde_json::from_str(line).unwrap()));
        let comparison = match self.from {
            Some(_) => self.compare.unwrap_or(Comparison::Bytes),
            None => Comparison::Event,
        };
        match self.output.as_ref().unwrap() {
            Output::Any => same("presence of a message", true, !messages.is_empty())?,
            Output::Messages(expected) => same_items("message", expected, &messages, |a, b| {
                comparison.of_messages(a, b)
            })?,
        }

        let Some(expected) = &self.registered else {
            return Ok(());
        };
        same_items("schema", expected, registry.added(), |expected, found| {
            same("subject", &expected.subject, &found.subject)?;
            same("definition", &expected.schema, &found.schema)
        })
    }

    fn run(&self, server: &Server, input: &[Box<RawValue>]) -> (Outcome, Registry) {
        let sandbox = Sandbox::new();
        sandbox.write("to.json", self.settings_file(&self.to, server));
        let command = match &self.from {
            Some(from) => {
                sandbox.write("from.json", self.settings_file(from, server));
                "convert --from from.json --input-format messages"
            }
            None => "emit",
        };
        let command = format!("{command} --to to.json --output-format messages");
        let input = String::from_iter(input.iter().flat_map(|line| [line.get(), "\n"]));
        server.swap(Registry::new(&self.registry));
        let outcome = sandbox.run(&command, input);
        (outcome, server.swap(Registry::default()))
    }

    fn settings_file(&self, settings: &Settings, server: &Server) -> String {
        let mut settings = settings.clone();
        if self.defaults.as_deref() != Some("safe") {
            let loss = settings.entry("allow.loss".to_owned());
            loss.or_insert_with(|| "all".to_owned());
        }
        let text = serde_json::to_string(&settings).unwrap();
        text.replace("${registry}", &server.url)
    }
}

fn has_status(outcome: &Outcome, status: i32) -> Verdict {
    let is_explained = status == 0 || !outcome.stderr.trim().is_empty();
    if outcome.status == status && is_explained && !outcome.stderr.contains("panicked at") {
        return Ok(());
    }
    Err(format!(
        "expected the exit status {status}, found {} with: {}",
        outcome.status, outcome.stderr
    ))
}
