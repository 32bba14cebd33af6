//! Replays what the Java originals wrote. `conformance/README.md` describes the cases.

mod case;
mod compare;
mod exact_json;
mod registry;
mod server;

use std::fs::{self, File};
use std::io::{BufRead, BufReader};

use flate2::read::GzDecoder;

use self::case::Case;
use self::server::Server;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../conformance");

/// A test for each file, whose name has `-` for `_`.
macro_rules! suites {
    ($($suite:ident)*) => {
        const SUITES: &[&str] = &[$(stringify!($suite)),*];
        $(
            #[test]
            fn $suite() {
                replay(stringify!($suite));
            }
        )*
    };
}

suites! {
    avro_debezium avro_read avro_write data_transfer debezium_mysql debezium_postgres
    debezium_transforms json_converter json_schema_dt json_schema_read json_schema_remote
    json_schema_write nulls primitives protobuf_read protobuf_write registry registry_formats
    transforms
}

fn replay(suite: &str) {
    let file = File::open(format!("{FOLDER}/{}", file_name(suite))).unwrap();
    let lines = BufReader::new(GzDecoder::new(file)).lines();
    let cases = lines.map(|line| serde_json::from_str::<Case>(&line.unwrap()).unwrap());
    let cases = Vec::from_iter(cases);
    assert!(!cases.is_empty());

    let server = Server::start();
    let failures = Vec::from_iter(cases.iter().filter_map(|case| {
        let difference = case.check(&server).err()?;
        Some(format!("{}: {difference}", case.name))
    }));
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

fn file_name(suite: &str) -> String {
    format!("{}.jsonl.gz", suite.replace('_', "-"))
}

#[test]
fn every_file_has_its_test() {
    for entry in fs::read_dir(FOLDER).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        let has_test = SUITES.iter().any(|suite| file_name(suite) == name);
        assert!(has_test || name == "README.md", "add {name} to `suites!`");
    }
}

#[test]
fn a_case_that_expects_something_else_fails() {
    let server = Server::start();
    let check = |expectation: &str| {
        let strings = r#"{"value.converter":"org.apache.kafka.connect.storage.StringConverter"}"#;
        let input = r#"[{"topic":"t","value":"[1,2.0]"}]"#;
        let case = format!(
            r#"{{"name":"","from":{strings},"to":{strings},"input":{input},{expectation}}}"#
        );
        serde_json::from_str::<Case>(&case).unwrap().check(&server)
    };
    check(r#""output":[{"topic":"t","value":"[1,2.0]"}]"#).unwrap();
    check(r#""output":[{"topic":"t","value":"[1.0,2]"}],"compare":"json""#).unwrap();
    for wrong in [
        r#""output":[]"#,
        r#""output":[{"topic":"u","value":"[1,2.0]"}]"#,
        r#""output":[{"topic":"t","value":"[1.0,2]"}]"#,
        r#""output":[{"topic":"t","value":"[2,1]"}],"compare":"json""#,
        r#""output":[{"topic":"t","value":"[1,2.00000000000000000001]"}],"compare":"json""#,
        r#""output":[{"topic":"t","value":"[1,2.0]","key":""}]"#,
        r#""output":[{"topic":"t","value":"[1,2.0]","partition":1}]"#,
        r#""output":[{"topic":"t","value":"[1,2.0]","headers":[["a",null]]}]"#,
        r#""output":[{"topic":"t","value":"[1,2.0]"}],"registered":[{"subject":"s","schema":""}]"#,
        r#""error":"data""#,
    ] {
        assert!(check(wrong).is_err(), "{wrong}");
    }
}
