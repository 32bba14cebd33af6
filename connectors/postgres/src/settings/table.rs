//! The settings that the connector declares, besides the emitter's.

use kconv::Setting;
use kconv::debezium::Emitter;

/// A year, which keeps sums of times from overflowing.
const MOST_MILLIS: i64 = 365 * 24 * 3600 * 1000;

/// Declares each constant, and lists them all.
macro_rules! settings {
    ($($constant:ident = $setting:expr;)*) => {
        $(pub(crate) const $constant: Setting = $setting;)*
        const IMPLEMENTED: &[Setting] = &[$($constant),*];
    };
}

settings! {
    HOST = Setting::text("database.hostname", "The server's name or address.").required();
    PORT = Setting::integer("database.port", "The server's port.")
        .between(1, 65535).with_default("5432");
    USER = Setting::text("database.user", "A role that has `REPLICATION`.").required();
    PASSWORD = Setting::text("database.password", "The role's password.").secret();
    DATABASE = Setting::text("database.dbname", "The database whose changes are read.").required();
    SSL_MODE = Setting::choice(
        "database.sslmode",
        &["disable", "allow", "prefer", "require", "verify-ca", "verify-full"],
        "Whether TLS is used; only the last two check the server's certificate.",
    ).with_default("prefer").also_named(&["driver.sslmode"]);
    SSL_ROOTS = Setting::text(
        "database.sslrootcert",
        "A PEM file of the certificates to trust, or `system`; unset, `~/.postgresql/root.crt`.",
    ).also_named(&["driver.sslrootcert"]);
    SSL_CERTIFICATE = Setting::text("database.sslcert", "A PEM file with the client's certificate.")
        .also_named(&["driver.sslcert"]);
    SSL_KEY = Setting::text(
        "database.sslkey",
        "A file with the client's key: PEM, PKCS#8 in DER, or a `.p12` with the certificate too.",
    ).also_named(&["driver.sslkey"]);
    SSL_PASSWORD = Setting::text("database.sslpassword", "The password of that key.")
        .secret().also_named(&["driver.sslpassword"]);
    INITIAL_STATEMENTS = Setting::text(
        "database.initial.statements",
        "SQL to run on each ordinary connection, with `;` between statements and `;;` for a semicolon.",
    );
    QUERY_TIMEOUT = Setting::integer(
        "database.query.timeout.ms",
        "How long a query may give nothing before it is cancelled, which is an outage; 0 is for ever.",
    ).between(0, MOST_MILLIS).with_default("600000");
    MOST_TABLES = Setting::integer(
        "guardrail.collections.max",
        "The most tables that may be captured at a start; 0 is any number.",
    ).with_default("0");
    TOO_MANY_TABLES = Setting::choice(
        "guardrail.collections.limit.action",
        &["warn", "fail"],
        "What happens if there are more.",
    ).with_default("warn");
    PLUGIN = Setting::text("plugin.name", "Any other name gives a warning, since `pgoutput` is always used.")
        .with_default("pgoutput");
    SLOT = Setting::text("slot.name", "The replication slot, which only this connector may use.")
        .with_default("debezium");
    DROP_SLOT = Setting::boolean(
        "slot.drop.on.stop",
        "Drops the slot when the task stops, which loses the changes until it starts again.",
    ).with_default("false");
    FAILOVER = Setting::boolean(
        "slot.failover",
        "Creates a slot that standbys keep a copy of, on a primary from PostgreSQL 17.",
    ).with_default("false");
    SLOT_RETRIES = Setting::integer("slot.max.retries", "How many delays to wait for a slot that is in use.")
        .between(0, u32::MAX as i64).with_default("6");
    SLOT_RETRY_DELAY = Setting::integer("slot.retry.delay.ms", "The length of each of those delays.")
        .between(0, MOST_MILLIS).with_default("10000");
    PUBLICATION = Setting::text("publication.name", "The publication that says which tables the server sends.")
        .with_default("dbz_publication");
    AUTOCREATE = Setting::choice(
        "publication.autocreate.mode",
        &["all_tables", "filtered", "no_tables", "disabled"],
        "What a missing publication is created for; `filtered` also keeps it to the captured tables.",
    ).with_default("all_tables");
    VIA_ROOT = Setting::boolean(
        "publish.via.partition.root",
        "Creates the publication so that partitions' changes come under their root's name.",
    ).with_default("false");
    IDENTITIES = Setting::list(
        "replica.identity.autoset.values",
        "Alters tables at the start, as `PATTERN:FULL`, or with `DEFAULT`, `NOTHING` or `INDEX name`.",
    );
    RETRIES = Setting::integer(
        "errors.max.retries",
        "How often in a row to connect again after an outage; -1 is for ever.",
    ).between(-1, i64::MAX).with_default("-1");
    RETRY_DELAY = Setting::integer(
        "retriable.restart.connector.wait.ms",
        "The time between those tries. With no limit on them, the first come sooner.",
    ).between(0, MOST_MILLIS).with_default("10000");
    SNAPSHOT_MODE = Setting::choice(
        "snapshot.mode",
        &["initial", "initial_only", "always", "when_needed", "no_data", "never"],
        "When the tables are read whole; `never` is the old name of `no_data`.",
    ).with_default("initial");
    SNAPSHOT_TABLES = Setting::list(
        "snapshot.include.collection.list",
        "Regular expressions for the only captured tables that a snapshot at the start reads.",
    );
    OVERRIDDEN_TABLES = Setting::list(
        "snapshot.select.statement.overrides",
        "The tables, as `schema.table`, that a snapshot reads with a query of yours.",
    );
    OVERRIDES = Setting::text(
        "snapshot.select.statement.overrides.*",
        "The query for each of those tables. Its columns are matched by name.",
    );
    STATUS_INTERVAL = Setting::integer(
        "status.update.interval.ms",
        "How often the server hears from the connector, and a quiet database's position is stored.",
    ).between(1, MOST_MILLIS).with_default("10000");
    FLUSH_MODE = Setting::choice(
        "lsn.flush.mode",
        &["connector", "connector_and_driver", "manual"],
        "With `manual` nothing is confirmed, and you must advance the slot yourself.",
    ).with_default("connector");
    FLUSH = Setting::boolean("flush.lsn.source", "`false` is the old way to say `lsn.flush.mode=manual`.")
        .with_default("true");
    MISMATCH = Setting::choice(
        "offset.mismatch.strategy",
        &["no_validation", "trust_offset", "trust_slot", "trust_greater_lsn"],
        "The last two accept a slot that is past the offset, and skip the changes between.",
    ).with_default("no_validation");
    HEARTBEAT_INTERVAL = Setting::integer("heartbeat.interval.ms", "The time between heartbeats; 0 is off.")
        .between(0, MOST_MILLIS).with_default("0");
    HEARTBEAT_QUERY = Setting::text("heartbeat.action.query", "SQL to run at each heartbeat.");
    HEARTBEAT_TOPIC = Setting::text("topic.heartbeat.prefix", "What the heartbeats' topic has before `topic.prefix`.")
        .with_default("__debezium-heartbeat").also_named(&["heartbeat.topics.prefix"]);
    TRANSACTIONS = Setting::boolean(
        "provide.transaction.metadata",
        "Sends `BEGIN` and `END` for each transaction, and fills each event's `transaction`.",
    ).with_default("false");
    TRANSACTION_TOPIC = Setting::text("topic.transaction", "What the topic of those has after `topic.prefix`.")
        .with_default("transaction");
    CONTEXT_HEADERS = Setting::boolean("extended.headers.enabled", "Adds the `__debezium.context.*` headers.")
        .with_default("true");
    INCLUDED_MESSAGES = Setting::list(
        "message.prefix.include.list",
        "Regular expressions for the prefixes of the only logical messages that are published.",
    );
    EXCLUDED_MESSAGES = Setting::list(
        "message.prefix.exclude.list",
        "Regular expressions for the prefixes of the logical messages that are not published.",
    );
    SIGNAL_TABLE = Setting::text(
        "signal.data.collection",
        "The table, as `schema.table`, whose new rows start and steer incremental snapshots.",
    );
    CHUNK_SIZE = Setting::integer("incremental.snapshot.chunk.size", "The most rows that an incremental snapshot reads at once.")
        .between(1, u32::MAX as i64).with_default("1024");
    WATERMARKS = Setting::choice(
        "incremental.snapshot.watermarking.strategy",
        &["insert_insert", "insert_delete"],
        "Whether a chunk's end is marked by a second row in the signal table, or by deleting the first.",
    ).with_default("insert_insert");
    READ_ONLY = Setting::boolean("read.only", "Has incremental snapshots write nothing to the signal table.")
        .with_default("false");
}

// The emitter declares these two.
pub(crate) const INCLUDED_TABLES: Setting =
    Setting::list("table.include.list", "").also_named(&["table.whitelist"]);
pub(crate) const SKIPPED_OPERATIONS: Setting = Setting::list("skipped.operations", "");

const IGNORED: &[&str] = &[
    "max.batch.size",
    "max.queue.size",
    "max.queue.size.in.bytes",
    "poll.interval.ms",
    "snapshot.delay.ms",
    "snapshot.fetch.size",
    "snapshot.isolation.mode",
    "snapshot.lock.timeout.ms",
    "snapshot.locking.mode",
    "snapshot.max.threads",
    "streaming.delay.ms",
    "schema.refresh.mode",
    "database.tcpKeepAlive",
    "database.history*",
    "schema.history.*",
    "include.schema.changes",
    // `errors.tolerance` decides what becomes of a change that cannot be converted.
    "event.converting.failure.handling.mode",
    "event.processing.failure.handling.mode",
];

const fn refused(name: &'static str, advice: &'static str) -> Setting {
    Setting::text(name, advice).refused()
}

const REFUSED: &[Setting] = &[
    refused(
        "signal.enabled.channels",
        "Insert signals into the table of `signal.data.collection`.",
    )
    .with_default("source"),
    refused(
        "notification.enabled.channels",
        "The worker's log and `/metrics` show a snapshot's progress.",
    ),
    refused("slot.stream.params", "Narrow the publication instead."),
    refused("xmin.fetch.interval.ms", "`source.xmin` is always null.").with_default("0"),
    refused(
        "snapshot.query.mode",
        "Use `snapshot.select.statement.overrides`.",
    )
    .with_default("select_all"),
    refused(
        "snapshot.tables.order.by.row.count",
        "Tables are read in the order of `table.include.list`.",
    )
    .with_default("disabled"),
    refused(
        "include.schema.comments",
        "Schemas do not hold the tables' comments.",
    )
    .with_default("false"),
    refused(
        "topic.heartbeat.name",
        "Use `topic.heartbeat.prefix`, or the `RegexRouter` transform.",
    ),
    refused(
        "transaction.metadata.factory",
        "Only Debezium's default form of the metadata is written.",
    )
    .with_default("io.debezium.pipeline.txmetadata.DefaultTransactionMetadataFactory"),
    refused(
        "openlineage.integration.enabled",
        "No lineage events are sent.",
    )
    .with_default("false"),
    refused(
        "database.sslfactory",
        "Use `database.sslmode`, and `database.sslrootcert=system` for the system's certificates.",
    )
    .also_named(&["driver.sslfactory"]),
    refused("database.ssl", "Use `database.sslmode=verify-full`.")
        .with_default("false")
        .also_named(&["driver.ssl"]),
];

/// Every setting that the connector reads, ignores or refuses.
pub(crate) fn all() -> Vec<Setting> {
    let ignored = IGNORED
        .iter()
        .map(|name| Setting::text(name, "It has no effect here.").ignored());
    let mut all = [IMPLEMENTED, REFUSED].concat();
    all.extend(ignored);
    let mut emitters = Emitter::all_settings();
    // The worker declares the class.
    emitters.retain(|it| {
        it.name() != "connector.class" && !all.iter().any(|own| own.matches(it.name()))
    });
    all.extend(emitters);
    all
}
