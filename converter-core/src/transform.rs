//! The traits that transforms and predicates implement.

use std::fmt::Debug;

use async_trait::async_trait;

use crate::{Record, Result};

/// Changes or drops one record at a time: Connect's single message transform.
///
/// ```
/// use converter_core::{Record, Result, Transform};
///
/// #[derive(Debug)]
/// struct Shout;
///
/// impl Transform for Shout {
///     fn apply(&self, mut record: Record) -> Result<Option<Record>> {
///         record.topic = record.topic.to_uppercase().into();
///         Ok(Some(record))
///     }
/// }
///
/// assert_eq!(Shout.apply(Record::new("orders"))?, Some(Record::new("ORDERS")));
/// # Ok::<(), converter_core::Error>(())
/// ```
pub trait Transform: Debug + Send + Sync {
    /// The changed record, or `None` to drop it.
    fn apply(&self, record: Record) -> Result<Option<Record>>;

    /// The same transform, if it has to wait for a server. By default it does not.
    ///
    /// A decoder or an encoder then awaits that in place of [`apply`](Self::apply), which may
    /// block, and tries it again after an outage as `errors.retry.timeout` allows.
    fn as_async(&self) -> Option<&dyn AsyncTransform> {
        None
    }
}

/// A [`Transform`] that waits for a server. See [`Transform::as_async`].
#[async_trait]
pub trait AsyncTransform: Send + Sync {
    /// Changes the record. An error or a cancellation leaves it as it was.
    async fn apply_async(&self, record: &mut Record) -> Result<()>;
}

/// Decides whether a [`Transform`] applies to a record.
pub trait Predicate: Debug + Send + Sync {
    /// Whether the record, as it is at that point of the chain, matches.
    fn test(&self, record: &Record) -> Result<bool>;
}
