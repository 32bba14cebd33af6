//! What `validate` finds, and that the SQL which it offers mends it.

use kconv_test_servers::Postgres;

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
