//! The connector, under its two class names.

use std::sync::Arc;

use kconv::{Result, async_trait};
use kconv_connector::{ConnectorContext, ConnectorPlugin, SinkConnector, SinkTask, TaskContext};

use crate::catalog::Catalog;
use crate::settings::{self, Config, Routing};
use crate::storage;
use crate::table::no_such_table;
use crate::task::Task;

struct IcebergSink(Arc<Config>);

/// `org.apache.iceberg.connect.IcebergSinkConnector`, for a worker or a test bench.
pub fn sink() -> ConnectorPlugin {
    named("org.apache.iceberg.connect.IcebergSinkConnector")
}

/// The same connector under the class name of its forerunner,
/// `io.tabular.iceberg.connect.IcebergSinkConnector`.
pub fn tabular_sink() -> ConnectorPlugin {
    named("io.tabular.iceberg.connect.IcebergSinkConnector")
}

fn named(class: &str) -> ConnectorPlugin {
    ConnectorPlugin::sink(class, settings::ALL, |settings| {
        Ok(IcebergSink(Arc::new(Config::new(settings)?)))
    })
}

#[async_trait]
impl SinkConnector for IcebergSink {
    async fn start(&self, cx: &TaskContext) -> Result<Box<dyn SinkTask>> {
        Ok(Box::new(Task::start(Arc::clone(&self.0), cx).await?))
    }

    fn check(&self, cx: &ConnectorContext) -> Result<()> {
        self.0.warn_of_unknown_settings()?;
        let checked = (self.0.catalog.folder()).map(|it| storage::check_location(it, cx));
        checked.transpose().map(drop).map_err(|error| {
            let settings = &self.0.settings;
            settings.invalid(&settings::WAREHOUSE, error.message())
        })
    }

    async fn validate(&self, cx: &ConnectorContext) -> Result<()> {
        let catalog = Catalog::connect(&self.0.catalog, cx).await?;
        let Routing::Listed { tables, .. } = &self.0.routing else {
            return Ok(());
        };
        for name in tables.iter().map(|it| &it.name) {
            if !name.is_pattern() && catalog.load(name).await?.is_none() && !self.0.creates_tables {
                let error = no_such_table(name);
                return Err(self.0.settings.invalid(&settings::TABLES, error.message()));
            }
        }
        Ok(())
    }
}
