//! Each row is in its table once, whatever happens to tasks.

use std::fs;

use serde_json::json;

use crate::lake::{Lake, consume_all, ids_of, partition, rows_of};

const AT_ONCE: &str = "iceberg.control.commit.interval-ms=0";

fn range(end: i64) -> Vec<i64> {
    Vec::from_iter(0..end)
}

#[tokio::test]
async fn offsets_wait_for_the_tables_commit() {
    let lake = Lake::new("");
    lake.produce_ids(0, 0..3);
    let mut task = lake.task(0).await;
    task.commit().await.unwrap();
    assert_eq!((lake.committed(0), lake.ids("db.t").await), (None, vec![]));
    assert_eq!(task.metric("iceberg_uncommitted_records", &[]), Some(3.0));
    assert!(task.metric("iceberg_commit_age_seconds", &[]) > Some(0.0));

    // A crash.
    drop(task);
    lake.write([]).await;
    assert_eq!(
        (lake.committed(0), lake.ids("db.t").await),
        (Some(3), range(3))
    );
}

#[tokio::test]
async fn tombstones_move_the_offsets_and_make_no_snapshot() {
    let lake = Lake::new(AT_ONCE);
    lake.write([json!({"id": 0})]).await;
    lake.write([json!(null)]).await;
    assert_eq!(lake.committed(0), Some(2));
    assert_eq!(lake.metadata("db.t").snapshots().len(), 1);
}

#[tokio::test]
async fn a_crash_after_the_tables_commit_repeats_no_row_and_loses_no_dead_letter() {
    let lake = Lake::new("errors.tolerance=all");
    lake.produce(0, [json!({"id": 0}), json!({"id": "x"}), json!({"id": 1})]);
    let mut task = lake.task(0).await;
    lake.bench.set_kafka_down(true);
    task.revoke(&partition(0)).await.unwrap();
    lake.bench.set_kafka_down(false);
    assert_eq!(
        (lake.committed(0), lake.ids("db.t").await),
        (None, range(2))
    );

    // The hint is written after the commit, so it may lag too.
    fs::write(
        lake.folder.path().join("db/t/metadata/version-hint.text"),
        "1",
    )
    .unwrap();
    lake.produce_ids(0, 2..4);
    let task = lake.task(0).await;
    assert_eq!(task.metric("iceberg_repeated_records", &[]), Some(3.0));
    task.stop().await.unwrap();
    assert_eq!(
        (lake.committed(0), lake.ids("db.t").await),
        (Some(5), range(4))
    );
    lake.assert_rejections(&["field `id`"]);
}

#[tokio::test]
async fn a_frozen_task_that_wakes_after_its_successors_commit_adds_nothing() {
    let lake = Lake::new("");
    lake.produce_ids(0, 0..5);
    let mut frozen = lake.task(0).await;
    lake.produce_ids(0, 5..8);
    lake.write([]).await;

    frozen.revoke(&partition(0)).await.unwrap();
    assert_eq!(frozen.metric("iceberg_overtaken_commits", &[]), Some(1.0));
    assert_eq!(lake.ids("db.t").await, range(8));
}

#[tokio::test]
async fn a_task_that_a_frozen_one_overtakes_reads_again() {
    let lake = Lake::new("");
    lake.produce_ids(0, 0..5);
    let frozen = lake.task(0).await;
    lake.produce_ids(0, 5..8);
    lake.produce_ids(1, 8..10);
    let mut successor = lake.task(0).await;
    successor.assign(&partition(1)).await.unwrap();
    consume_all(&mut successor).await;
    frozen.stop().await.unwrap();

    // Giving up any partition commits all.
    successor.revoke(&partition(2)).await.unwrap();
    assert_eq!(lake.ids("db.t").await, range(5));
    assert!(lake.committed(0) <= Some(5) && lake.committed(1) <= Some(0));
    consume_all(&mut successor).await;
    successor.stop().await.unwrap();
    assert_eq!(lake.ids("db.t").await, range(10));
    assert_eq!((lake.committed(0), lake.committed(1)), (Some(8), Some(2)));
}

#[tokio::test]
async fn tasks_share_a_table_and_hand_partitions_over() {
    let lake = Lake::new("");
    lake.produce_ids(0, 0..2);
    lake.produce_ids(1, 2..3);
    let (mut one, mut other) = (lake.task(0).await, lake.task(1).await);
    one.revoke(&partition(0)).await.unwrap();
    other.revoke(&partition(1)).await.unwrap();
    let marks = &lake.metadata("db.t").properties()["kconv.offsets.connect-bench"].clone();
    assert_eq!(marks, include_str!("../fixtures/marks-v1.json"));

    lake.produce_ids(0, 3..5);
    other.assign(&partition(0)).await.unwrap();
    consume_all(&mut other).await;
    other.stop().await.unwrap();
    assert_eq!(lake.ids("db.t").await, range(5));
    assert_eq!(lake.summary("total-records"), 5);
}

#[tokio::test]
async fn stored_marks_are_read_and_later_ones_refused() {
    let lake = Lake::new("iceberg.connect.group-id=earlier");
    lake.write([json!({"id": 0})]).await;
    let set_marks = |lake: &Lake, marks: &str| {
        lake.edit_metadata(|it| it["properties"]["kconv.offsets.connect-bench"] = marks.into());
    };
    set_marks(&lake, include_str!("../fixtures/marks-v1.json"));
    let lake = Lake::in_folder(lake.folder, "");
    lake.write([7, 8, 1].map(|id| json!({"id": id}))).await;
    assert_eq!(lake.ids("db.t").await, range(2));

    set_marks(&lake, r#"{"version":2,"offsets":{}}"#);
    lake.produce_ids(0, 2..3);
    assert!(lake.failure().await.contains("a later release"));
}

#[tokio::test]
async fn no_mark_passes_a_record_that_ends_the_task() {
    let lake = Lake::new("");
    lake.produce(0, [json!({"id": 0}), json!({"id": "x"}), json!({"id": 1})]);
    for _ in 0..2 {
        let error = lake.failure().await;
        assert!(
            error.contains("in/0@1") && error.contains("`db.t`"),
            "{error}"
        );
        assert_eq!(
            (lake.committed(0), lake.ids("db.t").await),
            (Some(1), range(1))
        );
    }
}

#[tokio::test]
async fn a_table_that_was_replaced_gets_the_uncommitted_rows() {
    let lake = Lake::new("");
    lake.produce_ids(0, 0..2);
    let mut task = lake.task(0).await;
    lake.edit_metadata(|it| it["table-uuid"] = "00000000-0000-4000-8000-000000000000".into());
    task.revoke(&partition(1)).await.unwrap();
    assert_eq!(task.metric("iceberg_overtaken_commits", &[]), Some(1.0));
    consume_all(&mut task).await;
    task.stop().await.unwrap();
    assert_eq!(lake.ids("db.t").await, range(2));
}

#[tokio::test]
async fn a_branch_starts_from_main_and_has_its_own_marks() {
    let lake = Lake::new("");
    lake.write([json!({"id": 0})]).await;
    let lake = Lake::in_folder(lake.folder, "iceberg.table.db.t.commit-branch=audit");
    lake.write([json!({"id": 1})]).await;
    lake.write([json!({"id": 2})]).await;
    assert_eq!(
        ids_of(&rows_of(lake.metadata("db.t"), "audit").await),
        range(3)
    );
    assert_eq!(lake.ids("db.t").await, range(1));
}

#[tokio::test]
async fn each_version_of_the_format_is_appended_to() {
    for version in 1..=3 {
        let lake = Lake::new(&format!("~auto-create-props.format-version={version}"));
        lake.write([json!({"id": 0})]).await;
        lake.write([json!({"id": 1})]).await;
        assert_eq!(lake.metadata("db.t").format_version() as u8, version);
        assert_eq!(lake.ids("db.t").await, range(2));
    }
}

#[tokio::test]
async fn memory_stays_within_the_budget_over_many_partitions() {
    const BUDGET: f64 = 100_000.0;
    let lake = Lake::new(&format!(
        "iceberg.buffer.memory-bytes={BUDGET} | ~default-partition-by=bucket(id, 20)"
    ));
    lake.produce(
        0,
        (0..2000).map(|id| json!({"id": id, "text": format!("{id:0100}")})),
    );
    let mut task = lake.bench.start_sink(0).await.unwrap();
    task.assign(&partition(0)).await.unwrap();
    while task.consume().await.unwrap() > 0 {
        assert!(task.metric("iceberg_buffered_bytes", &[]) <= Some(BUDGET));
    }
    task.stop().await.unwrap();
    assert_eq!(lake.ids("db.t").await, range(2000));
    assert!(lake.summary("total-data-files") > 20);
}

#[tokio::test]
async fn a_full_file_is_closed_before_the_commit() {
    let lake = Lake::new("~write-props.write.target-file-size-bytes=10");
    lake.produce(
        0,
        (0..3).map(|id| json!({"id": id, "text": id.to_string().repeat(500_000)})),
    );
    let task = lake.task(0).await;
    assert_eq!(
        fs::read_dir(lake.folder.path().join("db/t/data"))
            .unwrap()
            .count(),
        1
    );
    task.stop().await.unwrap();
    assert_eq!(lake.ids("db.t").await, range(3));
}

#[tokio::test]
async fn compressed_metadata_is_not_overlooked() {
    let lake = Lake::new("");
    lake.write([json!({"id": 0})]).await;
    fs::write(
        lake.folder.path().join("db/t/metadata/v3.gz.metadata.json"),
        "",
    )
    .unwrap();
    lake.produce_ids(0, 1..2);
    assert!(lake.failure().await.contains("compressed"));
}
