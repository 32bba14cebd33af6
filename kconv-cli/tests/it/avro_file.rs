//! The framing `avro-file`.

use crate::support::{Sandbox, sample};

const WRITE: &str = "convert --from json --to avro --output-format avro-file";
const READ: &str = "convert --from avro --to json";

/// A line as JsonConverter writes it.
fn line(base_type: &str, payload: &str) -> String {
    format!(r#"{{"schema":{{"type":"{base_type}","optional":false}},"payload":{payload}}}"#) + "\n"
}

#[test]
fn debeziums_values_come_back_as_they_were_and_nothing_is_registered() {
    let (sandbox, orders) = (
        Sandbox::new(),
        std::fs::read(sample("orders.messages.jsonl.gz")).unwrap(),
    );
    let direct = sandbox
        .run(
            "convert --from json --to json --output-format lines",
            &orders,
        )
        .ok();

    let write = format!("{WRITE} --to-set avro.codec=snappy -o orders.avro");
    let error = sandbox.run(&write, &orders).failed(1);
    assert!(error.contains("--drop-tombstones"), "{error}");
    assert!(!sandbox.path("orders.avro").exists());
    let written = sandbox.run(&format!("{write} --drop-tombstones"), &orders);
    assert_eq!(written.stderr, "");
    let read = sandbox.run(&format!("{READ} orders.avro"), "").ok();
    assert!(
        read.lines()
            .eq(direct.lines().filter(|line| *line != "null"))
    );
    assert!(!sandbox.path("kconv-registry").exists());
}

#[test]
fn files_of_different_schemas_and_codecs_are_read_in_turn() {
    let (sandbox, lines) = (
        Sandbox::new(),
        [line("int16", "7"), line("bytes", r#""AQI=""#)],
    );
    sandbox
        .run(
            &format!("{WRITE} --to-set avro.codec=deflate -o a"),
            &lines[0],
        )
        .ok();
    sandbox.run(&format!("{WRITE} -o empty"), "").ok();
    let piped = sandbox
        .run(&format!("{WRITE} --to-set avro.codec=zstandard"), &lines[1])
        .bytes();
    assert!(piped.windows(9).any(|word| word == b"zstandard"));
    assert_eq!(
        sandbox.run(&format!("{READ} a empty -"), piped).ok(),
        lines.concat()
    );
}

#[test]
fn a_second_schema_stops_the_run_after_all_before_it() {
    let (sandbox, first) = (Sandbox::new(), line("int32", "1").repeat(5000));
    let written = sandbox.run(WRITE, first.clone() + &line("int64", "2").repeat(5000));
    assert_eq!(sandbox.run(READ, &written.stdout).ok(), first);
    let error = written.failed(1);
    assert!(
        error.contains("line 5001") && error.contains("a second schema"),
        "{error}"
    );
}

#[test]
fn a_file_that_is_cut_short_fails_after_its_whole_blocks() {
    let (sandbox, [first, second]) = (Sandbox::new(), ["1", "2"].map(|it| line("int32", it)));
    let mut file = sandbox.run(WRITE, first.clone() + &second).bytes();
    file.extend([2, 2]);
    let read = sandbox.run(READ, file);
    assert_eq!(read.text(), first + &second);
    let error = read.failed(1);
    assert!(
        error.contains("message 3") && error.contains("the file ends early"),
        "{error}"
    );
}

#[test]
fn a_bad_value_is_a_dead_letter_that_keeps_its_schema() {
    let sandbox = Sandbox::new();
    let mut file = sandbox
        .run(WRITE, line("string", r#""~""#) + &line("string", r#""b""#))
        .bytes();
    let at = file
        .windows(4)
        .position(|block| block == b"\x02~\x02b")
        .unwrap();
    file[at + 1] = 0xff;

    let tolerant = format!("{READ} --from-set errors.tolerance=all --dead-letters dead");
    assert_eq!(sandbox.run(&tolerant, file).ok(), line("string", r#""b""#));
    let error = sandbox.run(&format!("{READ} dead"), "").failed(1);
    assert!(
        error.contains("UTF-8") && !error.contains("looks like"),
        "{error}"
    );
}

#[test]
fn a_files_schema_can_be_printed() {
    let sandbox = Sandbox::new();
    let file = sandbox.run(WRITE, line("int16", "1")).bytes();
    let printed = sandbox.run("schema print --from avro --to avro", file).ok();
    assert!(
        printed.contains(r#"{\"type\":\"int\",\"connect.type\":\"int16\"}"#),
        "{printed}"
    );
}

#[test]
fn other_formats_and_codecs_are_refused() {
    let sandbox = Sandbox::new();
    let file = sandbox.run(WRITE, line("int32", "1")).bytes();
    let refusal = |arguments: &str| sandbox.run(arguments, &file).failed(2);
    assert!(refusal("convert --from json --to json").contains("--from avro"));
    assert!(refusal(&format!("{READ} --output-format avro-file")).contains("--to avro"));
    assert!(refusal(&format!("{WRITE} --to-set avro.codec=zip")).contains("zstandard"));

    let error = sandbox
        .run(&format!("{READ} --input-format avro-file"), "{}")
        .failed(1);
    assert!(error.contains("no Avro container file"), "{error}");
}
