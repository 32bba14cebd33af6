//! The connectors and transforms that this binary has.

use kconv::Plugins;
use kconv_worker::Worker;

/// Those of every worker, and those of the binary's features.
pub(crate) fn worker() -> Worker {
    let connectors = [
        #[cfg(feature = "kafka")]
        kconv_mirror::source(),
        #[cfg(feature = "kafka")]
        kconv_mirror::checkpoint(),
        #[cfg(feature = "kafka")]
        kconv_mirror::heartbeat(),
        #[cfg(feature = "postgres")]
        kconv_postgres::plugin(),
        #[cfg(feature = "iceberg")]
        kconv_iceberg::sink(),
        #[cfg(feature = "iceberg")]
        kconv_iceberg::tabular_sink(),
    ];
    let worker = Worker::new().with_plugins(plugins());
    (connectors.into_iter()).fold(worker, Worker::with_connector)
}

/// The library's converters and transforms, and those that come with a connector.
pub(crate) fn plugins() -> Plugins {
    let plugins = Plugins::new();
    #[cfg(feature = "iceberg")]
    let plugins = (kconv_iceberg::transforms().into_iter()).fold(plugins, Plugins::with);
    plugins
}
