//! The names, defaults and descriptions of the settings.

use kconv::Setting;

macro_rules! settings {
    ($($name:ident = $setting:expr;)* @unnamed $($unnamed:expr;)*) => {
        $(pub(crate) const $name: Setting = $setting;)*
        pub(crate) const ALL: &[Setting] = &[$($name,)* $($unnamed,)*];
    };
}

const fn switch(name: &'static str, doc: &'static str) -> Setting {
    Setting::boolean(name, doc).with_default("false")
}

const fn amount(name: &'static str, default: &'static str, doc: &'static str) -> Setting {
    Setting::integer(name, doc)
        .between(0, i64::MAX)
        .with_default(default)
}

const fn without_effect(name: &'static str) -> Setting {
    Setting::text(name, "There is no coordinator and no Hadoop.").ignored()
}

settings! {
    TABLES = Setting::list("iceberg.tables",
        "The tables to write, each as `NAMESPACE.NAME`. `{topic}` stands for the record's topic.");
    DYNAMIC = switch("iceberg.tables.dynamic-enabled",
        "Take each record's table from its route field, in place of `iceberg.tables`.");
    ROUTE_FIELD = Setting::text("iceberg.tables.route-field",
        "The field that chooses a record's tables. Dots descend into structs.");
    AUTO_CREATE = switch("iceberg.tables.auto-create-enabled",
        "Create a missing table from its first record.");
    EVOLVE = switch("iceberg.tables.evolve-schema-enabled",
        "Add columns, widen them and make them optional, as records need.");
    FORCE_OPTIONAL = switch("iceberg.tables.schema-force-optional",
        "Make every new column, element and map value optional.");
    CASE_INSENSITIVE = switch("iceberg.tables.schema-case-insensitive",
        "Match fields with columns whatever their case.");
    DEBEZIUM_TYPES = switch("iceberg.tables.debezium-types-enabled",
        "Give Debezium's dates, times and UUIDs columns of those types, not of their base types.");
    PARTITION_BY = Setting::text("iceberg.tables.default-partition-by",
        "How new tables are partitioned, such as `day(created), bucket(id, 16)`.");
    ID_COLUMNS = Setting::list("iceberg.tables.default-id-columns",
        "The key of upserts and deletes; unset, the table's identifier fields.");
    BRANCH = Setting::text("iceberg.tables.default-commit-branch", "The branch to commit to.")
        .with_default("main");
    PER_TABLE = Setting::text("iceberg.table.*",
        "After a table's name: its own `partition-by`, `id-columns`, `commit-branch` or `route-regex`.");
    CREATE_PROPERTIES = Setting::text("iceberg.tables.auto-create-props.*",
        "The properties of new tables.");
    WRITE_PROPERTIES = Setting::text("iceberg.tables.write-props.*",
        "Properties for writing files, which win over the table's.");
    CDC_FIELD = Setting::text("iceberg.tables.cdc-field",
        "The field with the operation. A record with `D` deletes its key, and any other is an upsert.");
    UPSERTS = switch("iceberg.tables.upsert-mode-enabled",
        "Let each record replace the row with its key.");
    INTERVAL = amount("iceberg.control.commit.interval-ms", "300000",
        "The longest that a record waits for its commit.");
    MEMORY = amount("iceberg.buffer.memory-bytes", "67108864",
        "The memory for one task's rows. Beyond it the largest file is closed, or upserts are committed.");
    RETRY_TIMEOUT = amount("iceberg.retry.timeout-ms", "600000",
        "How long an outage of the catalog or the storage may last before the task fails.");
    CATALOG_TYPE = Setting::text("iceberg.catalog.type", "`rest` or `hadoop`.");
    CATALOG_CLASS = Setting::text("iceberg.catalog.catalog-impl",
        "The class of one of those two, in place of the type.");
    URI = Setting::text("iceberg.catalog.uri", "The URL of the REST catalog.");
    WAREHOUSE = Setting::text("iceberg.catalog.warehouse",
        "The folder or `s3://` location of the `hadoop` catalog, or the warehouse to ask a REST catalog for.");
    CONTROL_TOPIC = Setting::text("iceberg.control.topic",
        "The control topic of Java's sink, which is read to take over from it.")
        .with_default("control-iceberg");
    GROUP = Setting::text("iceberg.connect.group-id",
        "The name under which tables keep this sink's offsets; unset, that of its consumer group.");
    TABULAR_GROUP = Setting::text("iceberg.control.group-id",
        "The group in which Tabular's sink kept its offsets; unset, `cg-control-NAME`.");
    @unnamed
    Setting::text("iceberg.catalog.prefix", "The part of the REST catalog's paths after `v1`.");
    Setting::text("iceberg.catalog.token", "A bearer token for the REST catalog.").secret();
    Setting::text("iceberg.catalog.credential", "`ID:SECRET`, for which OAuth2 gives tokens.").secret();
    Setting::text("iceberg.catalog.oauth2-server-uri",
        "Where tokens are asked for; unset, the catalog's `v1/oauth/tokens`.");
    Setting::text("iceberg.catalog.scope", "The scope of tokens.").with_default("catalog");
    Setting::text("iceberg.catalog.audience", "The audience of tokens.");
    Setting::text("iceberg.catalog.resource", "The resource of tokens.");
    Setting::text("iceberg.catalog.header.*", "Headers for each request to the REST catalog.").secret();
    Setting::choice("iceberg.catalog.rest.auth.type", &["none", "oauth2", "sigv4"],
        "With `sigv4`, requests to the catalog are signed with AWS's credentials.");
    switch("iceberg.catalog.rest.sigv4-enabled", "The same as `rest.auth.type=sigv4`.");
    Setting::text("iceberg.catalog.rest.signing-name", "The service to sign for, such as `glue`.")
        .with_default("execute-api");
    Setting::text("iceberg.catalog.rest.signing-region", "The region to sign for; unset, `client.region`.");
    Setting::text("iceberg.catalog.rest.access-key-id",
        "Requests to the catalog are signed with the credentials of the process.").refused();
    Setting::text("iceberg.catalog.client.region", "AWS's region; unset, that of the environment.");
    Setting::text("iceberg.catalog.client.assume-role.arn",
        "A role to assume with the credentials of the process.");
    Setting::text("iceberg.catalog.s3.endpoint", "The URL of another S3 than Amazon's.");
    switch("iceberg.catalog.s3.path-style-access", "Put the bucket in the path, not in the host name.");
    Setting::text("iceberg.catalog.s3.access-key-id",
        "The key for S3; unset, the credentials of the process are used.");
    Setting::text("iceberg.catalog.s3.secret-access-key", "That key's secret.").secret();
    Setting::text("iceberg.catalog.s3.session-token", "That key's session token.").secret();
    Setting::text("iceberg.catalog.s3.sse.type", "Files get the bucket's default encryption.")
        .with_default("none").refused();
    Setting::text("iceberg.catalog.io-impl", "A location's scheme chooses the storage.").ignored();
    Setting::text("iceberg.catalog", "The catalog's name.").ignored();
    without_effect("iceberg.control.group-id-prefix");
    without_effect("iceberg.control.commit.timeout-ms");
    without_effect("iceberg.control.commit.threads");
    without_effect("iceberg.control.commit.max-consecutive-failures");
    without_effect("iceberg.coordinator*");
    without_effect("iceberg.kafka.*");
    without_effect("iceberg.hadoop*");
}
