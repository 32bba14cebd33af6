//! What a run holds at once does not grow with its input or its output.

use crate::support::Sandbox;

/// Runs a pipeline of the shell, each command of which has 1 GiB of address space.
#[cfg(target_os = "linux")]
fn within_a_gibibyte(sandbox: &Sandbox, script: &str) -> String {
    sandbox
        .shell(&format!("set -o pipefail; ulimit -v 1048576; {script}"))
        .ok()
        .trim()
        .to_owned()
}

#[test]
#[cfg(target_os = "linux")]
fn tiny_messages_may_become_more_than_fits_in_memory() {
    let (sandbox, name) = (Sandbox::new(), "n".repeat(1 << 20));
    let schema = format!(r#"{{"type":"int32","name":"{name}"}}"#);
    sandbox
        .write("schema", schema)
        .write("in", "1\n".repeat(1100));
    let script =
        "kconv convert in --schema schema --to json --output-format length-prefixed | wc -c";
    assert!(
        within_a_gibibyte(&sandbox, script)
            .parse::<usize>()
            .unwrap()
            > 1100 << 20
    );
}

#[test]
#[cfg(target_os = "linux")]
fn messages_of_the_largest_size_follow_one_another() {
    let sandbox = Sandbox::new();
    let value: Vec<u8> = (0..=250).collect::<Vec<_>>().repeat((64 << 20) / 251);
    sandbox.write(
        "in",
        [&(value.len() as u32).to_be_bytes()[..], &value].concat(),
    );
    let script = "kconv convert in in in in in in --from bytes --to bytes --output-format \
                  length-prefixed | cmp - <(cat in in in in in in)";
    assert_eq!(within_a_gibibyte(&sandbox, script), "");
}

#[test]
fn failures_and_results_keep_their_order_when_a_chunk_is_written_in_parts() {
    let sandbox = Sandbox::new();
    let input: String = (0..2500).map(|n| format!("{n}\nx{n}\n")).collect();
    let arguments = "convert --from plain-json --to plain-json --from-set errors.tolerance=all \
                     --dead-letters dead";
    let results = sandbox.run(arguments, input).ok();
    assert!(results.lines().eq((0..2500).map(|n| n.to_string())));
    let letters = sandbox
        .run(
            "convert dead --from bytes --to bytes --output-format lines",
            "",
        )
        .ok();
    assert!(letters.lines().eq((0..2500).map(|n| format!("x{n}"))));
}

#[test]
fn an_inferred_schema_has_up_to_100_000_fields() {
    let infer = |count| {
        let lines: String = (0..count).map(|n| format!("{{\"{n}\":0}}\n")).collect();
        Sandbox::new().run("schema infer", lines)
    };
    assert!(infer(100_000).ok().contains("\"99999\""));
    assert!(infer(100_001).failed(1).contains("over 100000 fields"));
}

#[test]
fn a_line_has_up_to_100_000_headers() {
    for header in [r#"["a","b"]"#, r#""a","b""#] {
        let convert = |count| {
            let headers = vec![header; count].join(",");
            let line = format!(r#"{{"topic":"t","value":null,"headers":[{headers}]}}"#);
            Sandbox::new().run("convert --from json --to json", line)
        };
        assert_eq!(
            convert(100_000).ok().matches(r#"["a","b"]"#).count(),
            100_000
        );
        for count in [100_001, 300_000] {
            assert!(convert(count).failed(1).contains("more than 100000"));
        }
    }
}

#[test]
fn the_deepest_nesting_fits_the_stack() {
    let sandbox = Sandbox::new();
    let deep = format!("{}1{}\n", "{\"a\":".repeat(1000), "}".repeat(1000));
    let limits = "--from-set limits.nesting=1024 --to-set limits.nesting=1024";
    for format in ["json", "avro", "json-schema", "protobuf"] {
        let there = format!("convert --infer-schema --to {format} --topic {format} {limits}");
        let back = format!("convert --from {format} --to readable --output-format lines {limits}");
        assert_eq!(
            sandbox.run(&back, sandbox.run(&there, &deep).ok()).ok(),
            deep,
            "{format}"
        );
    }
}
