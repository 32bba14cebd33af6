//! The config topic's `tasks-fencing-NAME`: how many of a source's transactional ids may be in use.
//!
//! A count that comes after `commit-NAME` says that the tasks of all earlier plans are fenced.

use std::collections::BTreeMap;

use kconv::{Params, Result};
use serde::Deserialize;
use serde_json::json;

use super::{Configs, Entry, Record, json_record};

pub(super) const KEY: &str = "tasks-fencing-";

/// They outlast their connectors, since a new one of the same name has the same ids.
#[derive(Default)]
pub(super) struct TaskCounts(BTreeMap<String, TaskCount>);

#[derive(Deserialize)]
struct TaskCount {
    #[serde(rename = "task-count")]
    count: u32,
    #[serde(skip)]
    written_at: i64,
    /// Those of a connector that was deleted since. They say on which cluster its ids are.
    #[serde(skip)]
    last_params: Params,
}

/// What is to be done before a connector's planned tasks may start, or once it is deleted.
#[derive(Clone, PartialEq)]
pub(crate) struct Fencing {
    pub(crate) connector: String,
    pub(crate) params: Params,
    /// How many ids are to be fenced.
    pub(crate) old_count: u32,
    new_count: usize,
    /// The offsets of the count and of the plan, so that this equals no later fencing.
    between: [Option<i64>; 2],
}

impl TaskCounts {
    pub(super) fn apply(&mut self, name: &str, entry: &Entry<'_>) -> Result<()> {
        match entry.value()? {
            Some(count) => {
                let written_at = entry.offset;
                self.0.insert(
                    name.to_owned(),
                    TaskCount {
                        written_at,
                        ..count
                    },
                )
            }
            None => self.0.remove(name),
        };
        Ok(())
    }

    pub(super) fn keep_settings(&mut self, name: &str, params: Params) {
        if let Some(count) = self.0.get_mut(name).filter(|it| it.count > 0) {
            count.last_params = params;
        }
    }
}

impl Configs {
    /// The names that have a task count, also those of deleted connectors.
    pub(crate) fn counted_names(&self) -> impl Iterator<Item = &String> {
        self.task_counts.0.keys()
    }

    /// `None` if the count is as new as the plan. It does not tell a source from a sink.
    pub(crate) fn fencing(&self, name: &str) -> Option<Fencing> {
        let (stored, count) = (self.connector(name), self.task_counts.0.get(name));
        let (counted_at, old_count) = (
            count.map(|it| it.written_at),
            count.map_or(0, |it| it.count),
        );
        let committed_at = stored.and_then(|it| it.committed_at);
        let is_due = committed_at > counted_at || committed_at.is_none() && old_count > 0;
        let params = stored
            .map(|it| &it.params)
            .or(count.map(|it| &it.last_params));
        Some(Fencing {
            params: params.filter(|_| is_due)?.clone(),
            connector: name.to_owned(),
            old_count,
            new_count: stored.map_or(0, |it| it.tasks.len()),
            between: [counted_at, committed_at],
        })
    }
}

impl Fencing {
    /// Says that it is done.
    pub(crate) fn record(&self) -> Record {
        let key = format!("{KEY}{}", self.connector);
        json_record(key, &json!({"task-count": self.new_count}))
    }
}
