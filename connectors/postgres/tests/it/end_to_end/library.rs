//! `ChangeStream`, with no worker.

use std::time::Duration;

use kconv::Decimal;
use kconv::debezium::Cell;
use kconv_postgres::{ChangeStream, Event, Position};

use super::Database;

/// The next row, and the checkpoint after it. Each wait is cancelled many times.
async fn next_row(changes: &mut ChangeStream) -> (Vec<Cell<'static>>, Position) {
    let mut row = None;
    loop {
        let Ok(batch) = tokio::time::timeout(Duration::from_millis(1), changes.next_batch()).await
        else {
            continue;
        };
        for event in batch.unwrap().unwrap().events() {
            match (event.unwrap(), &row) {
                (Event::Change(change), _) => {
                    row = change
                        .after
                        .map(|it| Vec::from_iter(it.into_iter().map(Cell::into_owned)))
                }
                (Event::Checkpoint(offset), Some(row)) => return (row.clone(), offset),
                _ => {}
            }
        }
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn rows_are_typed_and_kept_until_they_are_confirmed() {
    let setup = "CREATE TABLE t (id int PRIMARY KEY, total numeric(5,2), days date[]); INSERT INTO t VALUES (1, 2.5, '{1970-01-02}')";
    let db = Database::new("library", setup);
    let mut changes = ChangeStream::connect(&db.params(""), None).await.unwrap();
    let (row, after_snapshot) = next_row(&mut changes).await;
    assert_eq!(
        row,
        [
            1.into(),
            Decimal::new(250, 2).into(),
            Cell::Array(vec![Cell::Date(1)])
        ]
    );
    changes.confirm(&after_snapshot).unwrap();
    db.sql("INSERT INTO t VALUES (2)");
    let (row, _) = next_row(&mut changes).await;
    changes.close().await.unwrap();
    db.change_slot("1").await;

    let mut changes = ChangeStream::connect(&db.params(""), Some(&after_snapshot))
        .await
        .unwrap();
    let (again, offset) = next_row(&mut changes).await;
    assert_eq!(again, row);
    changes.confirm(&offset).unwrap();
    // This was never handed out, so it is of another log.
    changes
        .confirm(&Position::new().with_integer("lsn", i64::MAX))
        .unwrap();
    changes.close().await.unwrap();
    db.change_slot("1").await;
    assert_eq!(Some(db.confirmed()), offset.integer("lsn"));
}
