//! PostgreSQL's stream, which has an offset only at the end of each transaction.

use std::cell::Cell;

use kconv_test_servers::Postgres;

use super::{ENABLED, Output};
use crate::binary::Sandbox;
use crate::end_to_end::standalone;
use crate::on_broker::KAFKA;

/// More than the connector hands on in one batch.
const ROWS: usize = 3000;

#[test]
#[ignore = "needs a broker and PostgreSQL"]
fn no_boundary_commits_half_of_a_databases_transaction() {
    let (sandbox, postgres) = (Sandbox::new(), Postgres::start(""));
    let (output, rows) = (Output::create("once.public.numbers"), Cell::new(0));
    let insert = || {
        let (first, last) = (rows.get() + 1, rows.get() + ROWS);
        postgres.query(&format!(
            "INSERT INTO numbers SELECT generate_series({first}, {last})"
        ));
        rows.set(last);
    };
    let all_arrive = || output.wait_for(&Vec::from_iter((1..=rows.get()).map(|it| it.to_string())));
    let file = standalone(&sandbox, &KAFKA, "database", ENABLED);
    let start = |boundary: &str| {
        let settings = format!(
            "database.hostname=127.0.0.1 | database.port={} | database.user=postgres | \
             database.dbname=postgres | topic.prefix=once | plugin.name=pgoutput | \
             slot.retry.delay.ms=500 | slot.max.retries=600 | transforms=row,id | \
             transforms.row.type=io.debezium.transforms.ExtractNewRecordState | \
             transforms.id.type=org.apache.kafka.connect.transforms.ExtractField$Value | \
             transforms.id.field=id | exactly.once.support=required | \
             offsets.storage.topic=once-database-offsets | transaction.boundary={boundary} | \
             transaction.boundary.interval.ms=500",
            postgres.port()
        );
        let connector = sandbox.connector_file("once-database", "PostgresConnector", &settings);
        sandbox.start(&file, &[&connector])
    };
    postgres.query("CREATE TABLE numbers (id int PRIMARY KEY)");
    insert();
    let mut worker = start("connector");
    all_arrive();

    for next in ["poll", "interval", "poll"] {
        output.until_aborted(1, || {
            output.freeze_in_transaction(worker.pid(), insert);
            worker.kill();
            assert_eq!(output.values().len() % ROWS, 0);
            worker = start(next);
            all_arrive();
        });
    }
}
