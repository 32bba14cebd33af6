//! Settings that are refused.

use crate::lake::bench;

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
    ] {
        let error = bench(&folder, settings).unwrap_err().to_string();
        assert!(error.contains(expected), "{settings}: {error}");
    }
}
