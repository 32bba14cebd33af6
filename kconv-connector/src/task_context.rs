//! What a task is told when it starts.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use kconv::Result;

use crate::SourceOffsets;
use crate::definition::Definition;

/// What a task is told when it starts.
#[derive(Clone)]
pub struct TaskContext {
    connector: String,
    task: u32,
    offsets: SourceOffsets,
    /// `None` outside a worker.
    pub(crate) definition: Option<Arc<Definition>>,
}

impl TaskContext {
    /// A context outside a worker, such as a task's own tests need.
    pub fn new(connector: impl Into<String>, task: u32) -> Self {
        Self {
            connector: connector.into(),
            task,
            offsets: SourceOffsets::new(),
            definition: None,
        }
    }

    /// Sets the stored offsets.
    #[must_use]
    pub fn with_offsets(self, offsets: SourceOffsets) -> Self {
        Self { offsets, ..self }
    }

    /// The connector's name.
    pub fn connector(&self) -> &str {
        &self.connector
    }

    /// The task's number, from 0.
    pub fn task(&self) -> u32 {
        self.task
    }

    /// The offsets that any of the connector's tasks have stored. A sink has none.
    pub fn offsets(&self) -> &SourceOffsets {
        &self.offsets
    }

    /// To be called before opening a file that the settings name.
    ///
    /// # Errors
    ///
    /// A configuration error if the connector came over REST, and the file is outside the worker's
    /// `file.connectors.allowed.paths`.
    pub fn check_path(&self, path: impl AsRef<Path>) -> Result<()> {
        self.definition
            .as_ref()
            .map_or(Ok(()), |definition| definition.access.check(path.as_ref()))
    }
}

impl fmt::Debug for TaskContext {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("TaskContext");
        fields
            .field("connector", &self.connector)
            .field("task", &self.task)
            .finish_non_exhaustive()
    }
}
