//! The connectors that this binary has.

use kconv_worker::Worker;

/// Those of every worker, and those of the binary's features.
pub(crate) fn worker() -> Worker {
    let plugins = [
        #[cfg(feature = "kafka")]
        kconv_mirror::source(),
        #[cfg(feature = "kafka")]
        kconv_mirror::checkpoint(),
        #[cfg(feature = "kafka")]
        kconv_mirror::heartbeat(),
        #[cfg(feature = "postgres")]
        kconv_postgres::plugin(),
    ];
    (plugins.into_iter()).fold(Worker::new(), Worker::with_connector)
}
