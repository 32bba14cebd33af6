//! Creating tables, partitioning them, and evolving their schemas.

use iceberg::spec::{Literal, Manifest};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::basic::LogicalType;
use serde_json::{Value, json};

use crate::lake::{Lake, WITH_SCHEMAS, typed};

const EVOLVE: &str = "~evolve-schema-enabled=true | errors.tolerance=all";

#[tokio::test]
async fn values_without_a_schema_add_columns_at_any_depth() {
    let lake = Lake::new(&format!("{EVOLVE} | allow.loss=all"));
    lake.write([
        json!({"id": 1, "none": null, "list": [], "map": {}}),
        json!({"id": 2, "list": [{"a": 1}, {"a": 1.5, "b": true}], "map": {"x": "y"}}),
        json!({"id": "bad", "junk": 1}),
        json!({"id": 3, "map": {"z": 1}}),
    ])
    .await;
    assert_eq!(
        lake.columns(),
        "id:long? list.element.a:double? list.element.b:boolean? map.x:string? map.z:long?"
    );
    assert_eq!(lake.summary("total-records"), 3);
    lake.assert_rejections(&["field `id`"]);
}

#[tokio::test]
async fn an_empty_array_or_map_without_a_column_is_dropped_only_if_that_is_allowed() {
    let rows = || {
        [
            json!({"id": 0, "list": []}),
            json!({"id": 1, "list": [1]}),
            json!({"id": 2, "list": []}),
            json!({"id": 3, "map": {}}),
        ]
    };
    let lake = Lake::new(EVOLVE);
    lake.write(rows()).await;
    lake.assert_rejections(&["field `list`", "field `map`"]);
    assert_eq!(lake.rows("db.t").await, rows()[1..3]);

    let lake = Lake::new(&format!("{EVOLVE} | allow.loss=null"));
    lake.write(rows()).await;
    assert_eq!(lake.ids("db.t").await, [0, 1, 2, 3]);
}

#[tokio::test]
async fn a_field_that_a_record_lacks_gets_its_columns_write_default() {
    let defaults = [
        ("boolean", json!(true)),
        ("int", json!(-7)),
        ("long", json!(1_i64 << 40)),
        ("float", json!(0.5)),
        ("double", json!(0.1)),
        ("decimal(9,2)", json!("-14.20")),
        ("date", json!("1969-11-16")),
        ("time", json!("22:31:08.123456")),
        ("timestamp", json!("2017-11-16T22:31:08.123456")),
        (
            "timestamptz_ns",
            json!("2017-11-16T22:31:08.123456789+00:00"),
        ),
        ("string", json!("new")),
        ("uuid", json!("f79c3e09-677c-4bbd-a479-3f349cb785e7")),
        ("binary", json!("0102")),
    ];
    let column = |id: usize, name: &str, kind: Value, default: &Value| json!({"id": id, "name": name, "required": false, "type": kind, "write-default": default});
    let (mut columns, mut expected) =
        (Vec::new(), json!({"id": 1, "list": [1], "inner": {"n": 5}}));
    for (id, (kind, default)) in (10..).zip(defaults) {
        columns.push(column(id, &format!("c{id}"), kind.into(), &default));
        expected[format!("c{id}")] = default;
    }
    let list = json!({"type": "list", "element-id": 3, "element": "int", "element-required": true});
    let inner = json!({"type": "struct", "fields": [column(5, "n", "int".into(), &json!(5))]});
    columns.extend([
        column(2, "list", list, &json!([1])),
        column(4, "inner", inner, &json!({})),
    ]);

    let lake = Lake::new("~auto-create-props.format-version=3 | allow.loss=guess");
    lake.write([json!({"id": 0})]).await;
    lake.edit_metadata(|it| {
        it["last-column-id"] = 30.into();
        it["schemas"][0]["fields"]
            .as_array_mut()
            .unwrap()
            .extend(columns);
    });
    lake.write([
        json!({"id": 1}),
        json!({"id": 2, "c20": null, "c22": "/w==", "inner": {}}),
    ])
    .await;
    let lake = Lake::in_folder(
        lake.folder,
        &format!("{WITH_SCHEMAS} | iceberg.connect.group-id=g"),
    );
    lake.write([typed("id:int64", &json!({"id": 3}))]).await;

    let rows = lake.rows("db.t").await;
    assert_eq!(rows[1], expected);
    assert_eq!(
        (&rows[2]["c20"], &rows[2]["inner"]),
        (&Value::Null, &expected["inner"])
    );
    assert_eq!(rows[2]["c22"], "ff");
    expected["id"] = 3.into();
    assert_eq!(rows[3], expected);
}

#[tokio::test]
async fn the_smallest_integers_are_truncated_as_in_java() {
    let lake = Lake::new(&format!(
        "{WITH_SCHEMAS} | ~default-partition-by=truncate(a, 10), truncate(b, 10), truncate(c, 10)"
    ));
    let row = json!({"a": i32::MIN, "b": i64::MIN, "c": -1});
    lake.write([typed("a:int32 b:int64 c:int64", &row)]).await;
    let expected = [
        Literal::int(i32::MAX - 1),
        Literal::long(i64::MAX - 1),
        Literal::long(-10),
    ];
    assert_eq!(first_partition(&lake), expected.map(Some));
}

#[tokio::test]
async fn a_schema_widens_columns_and_makes_them_optional() {
    let lake = Lake::new(&format!("{EVOLVE} | {WITH_SCHEMAS}"));
    lake.write([typed(
        "id:int16 f:float s:string",
        &json!({"id": 1, "f": 0.5, "s": "a"}),
    )])
    .await;
    assert_eq!(lake.columns(), "f:float id:int s:string");
    let row = json!({"id": 1_i64 << 40, "f": 0.1, "s": null, "new": true});
    lake.write([
        typed(
            "id:int32 f:float s:string",
            &json!({"id": 2, "f": 1.5, "s": "b"}),
        ),
        typed("id:int64 f:double s:string? new:boolean", &row),
    ])
    .await;
    assert_eq!(lake.columns(), "f:double id:long new:boolean? s:string?");
    let rows = lake.rows("db.t").await;
    assert_eq!(rows[1], json!({"id": 2, "f": 1.5, "s": "b", "new": null}));
    assert_eq!(rows[2], row);
}

#[tokio::test]
async fn two_tasks_add_columns_side_by_side() {
    let lake = Lake::new(EVOLVE);
    lake.produce_ids(0, 0..1);
    lake.produce_ids(1, 1..2);
    let mut tasks = [lake.task(0).await, lake.task(1).await];
    lake.produce(0, [json!({"id": 2, "a": "x"})]);
    lake.produce(1, [json!({"id": 3, "b": 1})]);
    for task in &mut tasks {
        task.consume().await.unwrap();
    }
    for task in tasks {
        task.stop().await.unwrap();
    }
    let rows = lake.rows("db.t").await;
    assert_eq!(rows[2], json!({"id": 2, "a": "x", "b": null}));
    assert_eq!(rows[3], json!({"id": 3, "a": null, "b": 1}));
}

#[tokio::test]
async fn without_evolution_an_unknown_field_is_dropped_only_if_that_is_allowed() {
    let rows = || [json!({"id": 1}), json!({"ID": 2, "more": 1})];
    let lake = Lake::new("errors.tolerance=all | ~schema-case-insensitive=true");
    lake.write(rows()).await;
    lake.assert_rejections(&["field `more`"]);

    let lake = Lake::new("allow.loss=undeclared | ~schema-case-insensitive=true");
    lake.write(rows()).await;
    assert_eq!(
        lake.rows("db.t").await,
        [json!({"id": 1}), json!({"id": 2})]
    );
}

#[tokio::test]
async fn debeziums_types_get_their_own_columns_on_request() {
    let fields = "d:int32/io.debezium.time.Date t:int64/io.debezium.time.MicroTimestamp \
                  z:string/io.debezium.time.ZonedTimestamp";
    let row = json!({"d": 19000, "t": 1_731_508_712_229_224_i64, "z": "2024-01-01T03:00:00+02:00"});
    let lake = Lake::new(WITH_SCHEMAS);
    lake.write([typed(fields, &row)]).await;
    assert_eq!(lake.columns(), "d:int t:long z:string");

    let lake = Lake::new(&format!(
        "{WITH_SCHEMAS} | ~debezium-types-enabled=true | ~schema-force-optional=true"
    ));
    lake.write([typed(fields, &row)]).await;
    assert_eq!(lake.columns(), "d:date? t:timestamp? z:timestamptz?");
    let times = [
        "2022-01-08",
        "2024-11-13T14:38:32.229224",
        "2024-01-01T01:00:00+00:00",
    ];
    assert_eq!(
        lake.rows("db.t").await,
        [json!({"d": times[0], "t": times[1], "z": times[2]})]
    );
}

#[tokio::test]
async fn partitions_have_javas_names_and_the_right_day_before_1970() {
    let lake = Lake::new(&format!(
        "{WITH_SCHEMAS} | ~debezium-types-enabled=true | \
         ~auto-create-props.format-version=3 | \
         ~default-partition-by=days(t), day(n), truncate(id, 10),bucket(id,1), id"
    ));
    let fields = "id:int32 t:int64/io.debezium.time.MicroTimestamp \
                  n:int64/io.debezium.time.NanoTimestamp";
    let row = json!({"id": 17, "t": -86_400_000_002_i64, "n": -86_400_000_000_002_i64});
    lake.write([typed(fields, &row)]).await;
    let metadata = lake.metadata("db.t");
    let names = metadata
        .default_partition_spec()
        .fields()
        .iter()
        .map(|it| &it.name);
    assert!(names.eq(["t_day", "n_day", "id_trunc", "id_bucket", "id"]));

    assert_eq!(
        first_partition(&lake),
        [-2, -2, 10, 0, 17].map(|it| Some(Literal::int(it)))
    );
}

#[tokio::test]
async fn every_date_has_a_year_and_a_month() {
    // The second is 1000 cycles of 400 years after 1970-02-01.
    for (days, expected) in [(-1, [-1, -1]), (146_097_031, [400_000, 4_800_001])] {
        let lake = Lake::new(&format!(
            "{WITH_SCHEMAS} | ~default-partition-by=year(a), month(b)"
        ));
        let date = "int32/org.apache.kafka.connect.data.Date";
        let row = typed(
            &format!("a:{date} b:{date}"),
            &json!({"a": days, "b": days}),
        );
        lake.write([row]).await;
        assert_eq!(
            first_partition(&lake),
            expected.map(|it| Some(Literal::int(it)))
        );
    }
}

#[tokio::test]
async fn files_say_which_columns_are_uuids() {
    let lake = Lake::new(&format!(
        "{WITH_SCHEMAS} | ~upsert-mode-enabled=true | ~default-id-columns=id"
    ));
    let row = json!({"id": "b68a35a7-17ad-35b3-af2a-ae46edb4545b", "n": 1});
    lake.write([typed("id:string/uuid n:int32", &row)]).await;
    let mut sizes = Vec::new();
    for file in std::fs::read_dir(lake.folder.path().join("db/t/data")).unwrap() {
        let file = std::fs::File::open(file.unwrap().path()).unwrap();
        sizes.push(file.metadata().unwrap().len());
        let reader = ParquetRecordBatchReaderBuilder::try_new(file).unwrap();
        let column = reader.parquet_schema().column(0);
        assert_eq!(column.logical_type_ref(), Some(&LogicalType::Uuid));
        assert_eq!(column.self_type().get_basic_info().id(), 1);
        assert_eq!(
            reader.build().unwrap().next().unwrap().unwrap().num_rows(),
            1
        );
    }
    assert_eq!(
        (sizes.len(), sizes.iter().sum()),
        (2, lake.summary("total-files-size"))
    );
}

fn first_partition(lake: &Lake) -> Vec<Option<Literal>> {
    let mut files = std::fs::read_dir(lake.folder.path().join("db/t/metadata"))
        .unwrap()
        .flatten();
    let file = files.find(|it| it.file_name().to_string_lossy().starts_with("m-"));
    let manifest = Manifest::parse_avro(&std::fs::read(file.unwrap().path()).unwrap()).unwrap();
    manifest.entries()[0]
        .data_file()
        .partition()
        .fields()
        .to_vec()
}

#[tokio::test]
async fn a_partitioning_that_does_not_fit_creates_no_table() {
    for (partitioning, problem) in [("day(id)", "Invalid source type"), ("other", "no column")] {
        let lake = Lake::new(&format!(
            "errors.tolerance=all | ~default-partition-by={partitioning}"
        ));
        lake.produce_ids(0, 0..1);
        let error = lake.failure().await;
        assert!(
            error.contains("`partition-by`") && error.contains(problem),
            "{error}"
        );
        assert!(!lake.folder.path().join("db").exists());
    }
}
