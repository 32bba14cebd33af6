//! Committing files exactly once.
//!
//! A snapshot and the new [marks] go into the table in one change, which
//! requires that the branch has not moved since the marks were read. So of two
//! tasks that hold the same rows, the second finds the first's marks, whichever
//! of them is the frozen one. No other fence is needed.

mod marks;
mod snapshot;

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::time::Duration;

use iceberg::TableRequirement;
use iceberg::spec::ManifestFile;
use kconv::retry::RetryPolicy;
use kconv::{Error, Result};
use kconv_connector::TopicPartition;
use tokio::sync::OnceCell;
use uuid::Uuid;

pub(crate) use self::marks::{Marks, marks_property};
pub(crate) use self::snapshot::NewFiles;
use crate::catalog::{Catalog, Outcome};
use crate::errors::retry;
use crate::settings::TableName;

/// Many tasks commit to one table at about the same time.
const CONFLICTS: RetryPolicy = RetryPolicy::new(Duration::from_millis(20), Duration::from_secs(2))
    .with_jitter()
    .with_max_retries(100);

/// One task's files for one table.
pub(crate) struct Commit<'a> {
    pub(crate) name: &'a TableName,
    /// That of the table which the files were written for.
    pub(crate) uuid: Uuid,
    pub(crate) branch: &'a str,
    pub(crate) property: &'a str,
    /// The offsets of the records in the files.
    pub(crate) offsets: &'a BTreeMap<TopicPartition, Range<i64>>,
    pub(crate) files: &'a NewFiles,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Committed {
    Yes,
    /// Another task has committed some of the rows, or the table was replaced.
    /// The records must be read again.
    Overtaken,
}

/// What stays the same through all attempts.
struct Draft {
    snapshot_id: i64,
    /// They inherit their sequence number, and so fit any parent.
    manifests: OnceCell<Vec<ManifestFile>>,
}

/// Makes an attempt again for as long as it gives `None`, which stands for a
/// conflict with another writer, and during outages.
pub(crate) async fn until_no_conflict<T, F: Future<Output = Result<Option<T>>>>(
    name: &TableName,
    timeout: Duration,
    attempt: impl Fn() -> F,
) -> Result<T> {
    for delay in CONFLICTS.start() {
        match retry(timeout, &attempt).await? {
            Some(done) => return Ok(done),
            None => tokio::time::sleep(delay).await,
        }
    }
    Err(Error::io(format!("other writers keep changing {name}"))
        .with_help("raise `iceberg.control.commit.interval-ms`, or lower `tasks.max`"))
}

impl Commit<'_> {
    /// No file is ever deleted, since after an error the commit may have happened.
    pub(crate) async fn run(&self, catalog: &Catalog, timeout: Duration) -> Result<Committed> {
        let (high, low) = Uuid::new_v4().as_u64_pair();
        let draft = Draft {
            snapshot_id: ((high ^ low) >> 1).cast_signed(),
            manifests: OnceCell::new(),
        };
        until_no_conflict(self.name, timeout, || self.attempt(catalog, &draft)).await
    }

    async fn attempt(&self, catalog: &Catalog, draft: &Draft) -> Result<Option<Committed>> {
        let (table, id) = (catalog.reload(self.name).await?, draft.snapshot_id);
        // The answer to an earlier attempt was lost.
        if table.metadata.snapshot_by_id(id).is_some() {
            return Ok(Some(Committed::Yes));
        }
        let mut marks = Marks::of(&table.metadata, self.property)?;
        let overlaps = (self.offsets.iter()).any(|(it, own)| marks.get(it) > own.start);
        if overlaps || table.metadata.uuid() != self.uuid {
            return Ok(Some(Committed::Overtaken));
        }
        for (partition, own) in self.offsets {
            marks.set(partition, own.end);
        }
        let properties = HashMap::from([(self.property.to_owned(), marks.to_json()?)]);

        let manifests = draft
            .manifests
            .get_or_try_init(|| self.files.write_manifests(&table, id));
        let manifests = manifests.await?;
        let snapshot = self
            .files
            .snapshot(&table, self.branch, id, manifests)
            .await?;
        let head = table.metadata.snapshot_for_ref(self.branch);
        let requirement = TableRequirement::RefSnapshotIdMatch {
            r#ref: self.branch.to_owned(),
            snapshot_id: head.map(|it| it.snapshot_id()),
        };
        let outcome = catalog.commit(self.name, &table, vec![requirement], |it| {
            (it.set_branch_snapshot(snapshot, self.branch)?).set_properties(properties)
        });
        Ok((outcome.await? == Outcome::Committed).then_some(Committed::Yes))
    }
}
