//! What `validate` finds, and that the SQL which it offers mends it.

use kconv::ErrorKind;
use kconv_test_servers::{Postgres, eventually};

use super::{Database, ITEMS, Running, assert_says, start_failure};

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn the_offered_sql_mends_every_problem() {
    let mut server = Postgres::start("wal_level = replica\nmax_replication_slots = 1");
    let setup = format!(
        r#"{ITEMS} CREATE ROLE "Ann" LOGIN; SELECT pg_create_physical_replication_slot('taken')"#
    );
    let db = Database::on(&server, "mended", &setup);
    let bench = db.bench("database.user=Ann | replica.identity.autoset.values=public.t:FULL");
    assert_says(&start_failure(&bench).await, &["`wal_level` is `replica`"]);

    let problems = Vec::from_iter(bench.validate().await.unwrap_err().problems());
    assert_eq!(problems.len(), 6, "{problems:#?}");
    assert_eq!(db.sql("SELECT count(*) FROM pg_publication"), "0");
    for problem in problems {
        let (_, offered) = problem.help().unwrap().split_once("run `").unwrap();
        db.sql(offered.split('`').next().unwrap());
    }
    server.restart_after("INT");
    bench.validate().await.unwrap();
    Running::past_snapshot(&bench).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn the_guardrail_counts_the_captured_tables() {
    let db = Database::new("guarded", &format!("{ITEMS} CREATE TABLE u (id int)"));
    let strict = "guardrail.collections.max=1 | guardrail.collections.limit.action=fail";
    let bench = db.bench(strict);
    let parts = ["guardrail.collections.max", "2 tables"];
    assert_says(&bench.validate().await.unwrap_err().to_string(), &parts);
    assert_says(&start_failure(&bench).await, &parts);
    assert_eq!(db.sql("SELECT count(*) FROM pg_publication"), "0");

    let narrow = format!("{strict} | table.include.list=public.t");
    for settings in ["guardrail.collections.max=1", &narrow] {
        db.bench(settings).validate().await.unwrap();
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_query_that_gives_nothing_is_cancelled() {
    let db = Database::new("silent", ITEMS);
    let bench = db
        .bench("database.query.timeout.ms=200 | database.initial.statements=SELECT pg_sleep(3600)");
    let error = bench.validate().await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unavailable);
    assert_says(&error.to_string(), &["has not answered a query"]);
    let sleeping =
        "SELECT count(*) FROM pg_stat_activity WHERE datname = 'silent' AND wait_event = 'PgSleep'";
    eventually(|| db.sql(sleeping) == "0");
}
