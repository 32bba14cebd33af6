//! Connectors: they check settings, plan tasks and start them.

use kconv::{Params, Result, async_trait};

use crate::{ConnectorContext, Position, SinkTask, SourceTask, TaskContext, TopicPartition};

/// Divides the reading of another system into tasks, and starts them.
///
/// One instance plans. Each task is started by an instance of its own, perhaps
/// on another machine, which is built from the connector's settings with the
/// task's laid over them. See the [crate's example](crate).
#[async_trait]
pub trait SourceConnector: Send + Sync {
    /// The settings that set each task apart, for at most `max_tasks`. They are
    /// stored and shown, so leave secrets out. By default there is one task.
    async fn plan(&self, _max_tasks: usize) -> Result<Vec<Params>> {
        Ok(vec![Params::new()])
    }

    /// Takes the place of [`plan`](Self::plan) in a connector that reads its
    /// offsets or creates topics while it plans. By default it calls `plan`.
    async fn plan_with(&self, _cx: &ConnectorContext, max_tasks: usize) -> Result<Vec<Params>> {
        self.plan(max_tasks).await
    }

    /// Returns when the tasks should be planned anew; they restart if the plan
    /// differs. By default it never does.
    async fn changed(&self) -> Result<()> {
        std::future::pending().await
    }

    /// Starts one task.
    async fn start(&self, cx: &TaskContext) -> Result<Box<dyn SourceTask>>;

    /// Checks what the settings alone do not show, and opens no connection. It
    /// is called whenever settings are read, before any other method.
    fn check(&self, _cx: &ConnectorContext) -> Result<()> {
        Ok(())
    }

    /// Tries the settings against the live system, and changes nothing there.
    ///
    /// It is called once when the REST API validates or takes settings, and by
    /// `kconv check --connect`. Any error refuses them, an outage too. One from
    /// [`Settings::invalid`](kconv::Settings::invalid) is shown at its setting.
    async fn validate(&self, _cx: &ConnectorContext) -> Result<()> {
        Ok(())
    }

    /// Is asked before a user's request changes the offsets of the stopped
    /// connector. An error refuses the whole request.
    ///
    /// Each source partition comes with its new offset, or with `None` if it is
    /// to be forgotten. A reset forgets all that are stored.
    async fn alter_offsets(
        &self,
        _cx: &ConnectorContext,
        _changes: &[(Position, Option<Position>)],
    ) -> Result<()> {
        Ok(())
    }

    /// Whether, with these settings, each source partition has one task, which
    /// resumes exactly from its stored offset. Only then is
    /// `exactly.once.support=required` accepted.
    ///
    /// It also says where a Kafka transaction may be committed, under any
    /// `transaction.boundary`: only right behind a record that has an
    /// [offset](crate::SourceRecord::at) or
    /// [ends a transaction](crate::SourceRecord::ending_transaction). So give
    /// an offset only to records behind which the task can resume, such as the
    /// last row of a database's transaction.
    ///
    /// Records that no offset ever covers, such as a snapshot's rows or a
    /// heartbeat, need that mark now and then, or their transaction times out.
    /// They may be delivered again after a crash.
    fn supports_exactly_once(&self) -> bool {
        false
    }

    /// Whether its tasks mark [the end](crate::SourceRecord::ending_transaction)
    /// of every transaction. Only then is `transaction.boundary=connector`
    /// accepted.
    fn defines_transaction_boundaries(&self) -> bool {
        false
    }
}

/// Starts the tasks that write to another system. Kafka divides the partitions
/// among them.
///
/// Instances are built as for a [`SourceConnector`]. The [test bench](mod@crate::bench)
/// has an example.
#[async_trait]
pub trait SinkConnector: Send + Sync {
    /// The settings that set each task apart, for at most `max_tasks`. They are
    /// stored and shown, so leave secrets out. By default there are
    /// `max_tasks`, all alike.
    async fn plan(&self, max_tasks: usize) -> Result<Vec<Params>> {
        Ok(vec![Params::new(); max_tasks])
    }

    /// See [`SourceConnector::plan_with`].
    async fn plan_with(&self, _cx: &ConnectorContext, max_tasks: usize) -> Result<Vec<Params>> {
        self.plan(max_tasks).await
    }

    /// Returns when the tasks should be planned anew; they restart if the plan
    /// differs. By default it never does.
    async fn changed(&self) -> Result<()> {
        std::future::pending().await
    }

    /// Starts one task.
    async fn start(&self, cx: &TaskContext) -> Result<Box<dyn SinkTask>>;

    /// Changes the settings by which a task's messages are decoded, which are
    /// the connector's own. By default they stay as they are.
    fn adjust_decoding(&self, _cx: &ConnectorContext, _params: &mut Params) {}

    /// See [`SourceConnector::check`].
    fn check(&self, _cx: &ConnectorContext) -> Result<()> {
        Ok(())
    }

    /// See [`SourceConnector::validate`].
    async fn validate(&self, _cx: &ConnectorContext) -> Result<()> {
        Ok(())
    }

    /// Is asked before a user's request changes the consumer group's offsets of
    /// the stopped connector. An error refuses the whole request.
    ///
    /// Each partition comes with the next offset to read, or with `None` if its
    /// offset is to be forgotten. A reset forgets all that are committed.
    async fn alter_offsets(
        &self,
        _cx: &ConnectorContext,
        _changes: &[(TopicPartition, Option<i64>)],
    ) -> Result<()> {
        Ok(())
    }
}
