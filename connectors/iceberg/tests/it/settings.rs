//! Settings that are refused, or warned of.

use std::fmt::Debug;
use std::sync::mpsc::{Sender, channel};

use tracing::field::Field;
use tracing::{Event, Subscriber};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

use crate::lake::bench;

struct Log(Sender<String>);

impl<S: Subscriber> Layer<S> for Log {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        event.record(&mut |_: &Field, text: &dyn Debug| self.0.send(format!("{text:?}")).unwrap());
    }
}

#[test]
fn each_mistake_names_its_setting() {
    let folder = tempfile::tempdir().unwrap();
    for (settings, expected) in [
        (
            "iceberg.catalog.type=",
            "the catalog `hive` is not supported",
        ),
        (
            "iceberg.catalog.type=glue",
            "the catalog `glue` is not supported",
        ),
        ("iceberg.catalog.catalog-impl=a.B", "not both"),
        ("iceberg.catalog.type=rest", "`iceberg.catalog.uri`"),
        (
            "iceberg.catalog.type=rest | iceberg.catalog.uri=x:1",
            "`https://` URL",
        ),
        ("iceberg.catalog.warehouse=hdfs://x/y", "the scheme `hdfs`"),
        ("iceberg.catalog.warehouse=s3://a@b/c", "a bucket's name"),
        ("iceberg.catalog.s3.sse.type=kms", "s3.sse.type"),
        ("iceberg.tables=", "`iceberg.tables`"),
        ("iceberg.tables=orders", "no table's name"),
        ("~dynamic-enabled=true", "not both"),
        ("iceberg.tables= | ~dynamic-enabled=true", "route-field"),
        ("~route-field=kind", "no table would get a record"),
        ("iceberg.table.db.t.route-regex=(", "db.t.route-regex"),
        ("iceberg.table.db.t.id-column=id", "db.t.id-column`"),
        ("~default-partition-by=bucket(id, 0)", "`bucket(id, 0)`"),
        ("iceberg.table.db.t.partition-by=week(t)", "`week(t)`"),
        ("iceberg.table.db.{topic}.id-columns=id", "not filled in"),
        (
            "iceberg.tables= | ~dynamic-enabled=true | ~route-field=to | iceberg.table.db.T.id-columns=id",
            "lower case",
        ),
        (
            "iceberg.catalog.warehouse=s3a://b/w | iceberg.hadoop.fs.s3a.endpoint=http://127.0.0.1:9",
            "`iceberg.catalog.s3.endpoint`",
        ),
    ] {
        let error = bench(&folder, settings).unwrap_err().to_string();
        assert!(error.contains(expected), "{settings}: {error}");
    }
}

#[test]
fn a_setting_without_effect_gets_a_warning() {
    let folder = tempfile::tempdir().unwrap();
    let (sender, lines) = channel();
    let logger = tracing_subscriber::registry().with(Log(sender));
    let settings = "iceberg.catalog.s3.acl=SECRET | iceberg.table.db.t.id-columns=id";
    tracing::subscriber::with_default(logger, || bench(&folder, settings).unwrap());
    let log = String::from_iter(lines.try_iter());
    assert!(log.contains("s3.acl") && !log.contains("SECRET"), "{log}");
    assert_eq!(log.matches("is unknown").count(), 1, "{log}");
}
