//! Fencing a source's earlier tasks, whose number is kept in the offset file.

use std::sync::Arc;

use kconv::{Result, async_trait};
use kconv_connector::host::Kind;
use tokio::sync::OnceCell;

use crate::cluster::fence_tasks;
use crate::config::clients::ClientSettings;
use crate::config::definition::Definition;
use crate::storage::OffsetFile;
use crate::task::Ownership;

/// Shared by the tasks of one plan. The first that starts does the fencing, on its own thread, so
/// that an outage holds up no request.
pub(crate) struct PlanOwnership {
    file: Arc<OffsetFile>,
    task_count: u32,
    fenced: OnceCell<()>,
}

impl PlanOwnership {
    pub(super) fn new(file: &Arc<OffsetFile>, task_count: usize) -> Arc<Self> {
        Arc::new(Self {
            file: Arc::clone(file),
            task_count: task_count as u32,
            fenced: OnceCell::new(),
        })
    }
}

#[async_trait]
impl Ownership for PlanOwnership {
    async fn confirm(&self, definition: &Definition) -> Result<()> {
        if definition.plugin.kind() == Kind::Sink || !definition.worker.is_exactly_once() {
            return Ok(());
        }
        let (name, source) = (definition.name(), ClientSettings::of(definition));
        let fencing = || replace_tasks(&self.file, name, &source, self.task_count);
        self.fenced.get_or_try_init(fencing).await.copied()
    }
}

/// Fences as many ids as the file says, and only then stores the new count.
pub(super) async fn replace_tasks(
    file: &OffsetFile,
    name: &str,
    source: &ClientSettings<'_>,
    new_count: u32,
) -> Result<()> {
    fence_tasks(name, source, file.task_count(name)).await?;
    file.set_task_count(name, new_count)
}
