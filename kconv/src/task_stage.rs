//! The stages of a task that lie outside its pipeline.

/// Where a record failed, if that was not in a converter or a transform.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TaskStage {
    /// In a source task's `poll`.
    Poll,
    /// While it was sent to Kafka.
    Produce,
    /// While it was read from Kafka.
    Consume,
    /// In a sink task's `put`.
    Put,
}

impl TaskStage {
    /// The name of Java's `Stage`.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Poll => "TASK_POLL",
            Self::Produce => "KAFKA_PRODUCE",
            Self::Consume => "KAFKA_CONSUME",
            Self::Put => "TASK_PUT",
        }
    }
}
