//! DuckDB reads our Parquet files, and we read DuckDB's.

use kconv_test_servers::{python, run};

use crate::binary::Sandbox;

/// Each column's type in DuckDB, a value of it, and that value as `readable` prints it.
const COLUMNS: [[&str; 3]; 14] = [
    ["BOOLEAN", "true", "true"],
    ["TINYINT", "-128", "-128"],
    ["BIGINT", "9007199254740993", "9007199254740993"],
    ["DOUBLE", "0.1", "0.1"],
    ["DECIMAL(9,2)", "-12.50", "-12.50"],
    ["DATE", "'2024-02-29'", r#""2024-02-29""#],
    ["TIME", "'13:45:07.000001'", r#""13:45:07.000001""#],
    [
        "TIMESTAMP",
        "'9999-12-31 23:59:59.999999'",
        r#""9999-12-31T23:59:59.999999""#,
    ],
    [
        "TIMESTAMP WITH TIME ZONE",
        "'2024-02-29 01:00:00+02'",
        r#""2024-02-28T23:00:00Z""#,
    ],
    [
        "UUID",
        "'f81d4fae-7dec-11d0-a765-00a0c91e6bf6'",
        r#""f81d4fae-7dec-11d0-a765-00a0c91e6bf6""#,
    ],
    ["JSON", "'[1]'", r#""[1]""#],
    ["VARCHAR[]", "['é', NULL]", r#"["é",null]"#],
    ["MAP(VARCHAR, INTEGER)", "MAP {'a': 1}", r#"{"a":1}"#],
    ["STRUCT(b BLOB)", "{b: 'ab'::BLOB}", r#"{"b":"YWI="}"#],
];

/// Runs SQL, and gives the rows of its last statement as Python prints them.
fn duckdb(sandbox: &Sandbox, sql: &str) -> Vec<String> {
    let script = "import duckdb, sys\n\
        offline = duckdb.connect(config={'autoinstall_known_extensions': False})\n\
        for row in offline.execute(sys.argv[1]).fetchall(): print(*row)";
    let mut command = python(&["duckdb==1.5.5"]);
    command
        .current_dir(sandbox.folder())
        .args(["-c", script, sql]);
    run(&mut command).lines().map(str::to_owned).collect()
}

#[test]
#[ignore = "needs DuckDB"]
fn duckdb_and_we_read_each_others_files() {
    let sandbox = Sandbox::new();
    let each = |print: fn(usize, [&str; 3]) -> String| {
        Vec::from_iter(
            (0..)
                .zip(COLUMNS)
                .map(|(index, column)| print(index, column)),
        )
        .join(",")
    };
    let values = each(|index, [name, value, _]| format!("({value})::{name} AS c{index}"));
    duckdb(
        &sandbox,
        &format!("COPY (SELECT {values} FROM range(3000)) TO 'theirs.parquet'"),
    );

    let read = sandbox.run("convert theirs.parquet --from parquet --to readable", &[]);
    let members = each(|index, [.., printed]| format!(r#""c{index}":{printed}"#));
    assert_eq!(read.ok(), vec![format!("{{{members}}}"); 3000]);

    sandbox
        .run(
            "convert theirs.parquet --from parquet --to parquet -o ours.parquet",
            &[],
        )
        .ok();
    let types = duckdb(
        &sandbox,
        "SELECT column_type FROM (DESCRIBE 'ours.parquet')",
    );
    assert_eq!(types, COLUMNS.map(|[name, ..]| name));
    let same = "SELECT count(*) FROM (FROM 'ours.parquet' INTERSECT ALL FROM 'theirs.parquet')";
    assert_eq!(duckdb(&sandbox, same), ["3000"]);

    let orders = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../examples/data/orders.messages.jsonl.gz"
    );
    std::fs::copy(orders, sandbox.path("orders.gz")).unwrap();
    sandbox
        .run(
            "convert orders.gz --from json --to parquet --columns all -o orders.parquet",
            &[],
        )
        .ok();
    let counts =
        "SELECT count(*), count(op) + count_if(_tombstone), min(_topic) FROM 'orders.parquet'";
    assert_eq!(duckdb(&sandbox, counts), ["1085 1085 dbs1.public.orders"]);
}
