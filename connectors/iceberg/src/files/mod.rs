//! One table's rows in memory, on their way into Parquet files. Nothing here
//! does I/O.
//!
//! A row goes into a builder of Arrow columns. Full builders are split by
//! partition into open files, and a file is handed out whole when it is closed.
//! Upserts wait in between until the commit, when each key's last change is known.

mod defaults;
mod layout;
mod open_files;
mod partitioner;
mod upserts;
mod uuids;

use std::sync::Arc;

use converter_arrow::BatchBuilder;
use kconv::{DataRef, Result};

pub(crate) use self::layout::{FileKind, Layout, WriteRules};
pub(crate) use self::open_files::ClosedFile;
use self::open_files::OpenFiles;
use self::upserts::{Changes, Keys};

/// Enough rows that splitting and encoding them costs little for each.
const BUILDER_BYTES: usize = 1 << 20;

/// What a record does to the table.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Operation {
    /// It adds a row, in place of the one with its key if there are upserts.
    Write,
    Delete,
}

/// Takes rows under one schema of the table.
pub(crate) struct Intake {
    kind: Arc<FileKind>,
    rows: BatchBuilder,
    /// Only with upserts.
    keys: Option<Keys>,
}

/// All rows of a table that are in no closed file yet.
pub(crate) struct Buffer {
    intake: Intake,
    changes: Changes,
    files: OpenFiles,
}

impl Intake {
    pub(crate) fn new(layout: &Layout, rules: &WriteRules) -> Result<Self> {
        let keys = layout.deletes.as_ref().map(|kind| Keys::new(kind, rules));
        Ok(Self {
            kind: Arc::clone(&layout.rows),
            rows: layout.rows.builder(rules.allowed_loss, rules)?,
            keys: keys.transpose()?,
        })
    }

    /// Takes a row, or stays as it was.
    pub(crate) fn push(&mut self, row: DataRef<'_>, operation: Operation) -> Result<()> {
        match &mut self.keys {
            Some(keys) => keys.push(row, operation, &mut self.rows),
            None => self.rows.append(row),
        }
    }

    fn size(&self) -> usize {
        self.rows.size_in_bytes() + self.keys.as_ref().map_or(0, Keys::size)
    }
}

impl Buffer {
    pub(crate) fn new(intake: Intake) -> Self {
        Self {
            intake,
            changes: Changes::default(),
            files: OpenFiles::default(),
        }
    }

    pub(crate) fn intake(&mut self) -> &mut Intake {
        &mut self.intake
    }

    /// Goes on under another schema. The rows so far keep theirs.
    pub(crate) async fn replace_intake(&mut self, intake: Intake) -> Result<()> {
        self.empty_intake().await?;
        self.intake = intake;
        Ok(())
    }

    /// About the bytes in use. A builder's spare capacity may double its share.
    pub(crate) fn size(&self) -> usize {
        2 * self.intake.size() + self.changes.size() + self.files.size()
    }

    /// The bytes that closing a file would free.
    pub(crate) fn closable_size(&self) -> usize {
        match self.intake.keys {
            Some(_) => 0,
            None => self.files.largest_size().max(2 * self.intake.size()),
        }
    }

    /// Moves the rows on if there are enough, and says whether a file is full.
    pub(crate) async fn advance(&mut self) -> Result<bool> {
        if self.intake.size() >= BUILDER_BYTES {
            self.empty_intake().await?;
        }
        Ok(self.files.has_full())
    }

    /// Closes the largest file of appended rows.
    pub(crate) async fn close_largest(&mut self) -> Result<Option<ClosedFile>> {
        self.empty_intake().await?;
        self.files.close_largest().await
    }

    /// Gives the next file, until all rows are in one. No row may be added
    /// between the first call and the commit, since deletes reach only the rows
    /// of earlier snapshots.
    pub(crate) async fn drain(&mut self) -> Result<Option<ClosedFile>> {
        self.empty_intake().await?;
        while !self.files.has_full()
            && let Some(last_changes) = self.changes.pop()?
        {
            for (kind, batch) in last_changes {
                self.files.write(&kind, &batch).await?;
            }
        }
        self.files.close_largest().await
    }

    async fn empty_intake(&mut self) -> Result<()> {
        let Intake { kind, rows, keys } = &mut self.intake;
        match keys {
            Some(keys) if !keys.is_empty() => self.changes.push(keys, kind, rows.finish()?),
            None if !rows.is_empty() => self.files.write(kind, &rows.finish()?).await,
            _ => Ok(()),
        }
    }
}
