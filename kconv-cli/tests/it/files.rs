//! No run harms a file that it was not asked to replace, or leaves one behind.
#![cfg(unix)]

use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::ExitStatusExt;
use std::process::Child;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::support::{Sandbox, json_lines};

const COPY: &str = "convert --from plain-json --to plain-json";
const TOLERANT: &str = "--from-set errors.tolerance=all --dead-letters dead";

fn names(sandbox: &Sandbox) -> Vec<String> {
    let entries = std::fs::read_dir(sandbox.path("")).unwrap();
    let mut names: Vec<_> = entries
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

fn letters(sandbox: &Sandbox) -> Vec<String> {
    let value = |letter: &serde_json::Value| letter["value"].as_str().unwrap().to_owned();
    json_lines(&sandbox.read("dead"))
        .iter()
        .map(value)
        .collect()
}

#[test]
fn a_file_that_the_shell_has_opened_is_added_to() {
    let sandbox = Sandbox::new();
    symlink("/dev/stdout", sandbox.path("link")).unwrap();
    for output in [
        "-o /dev/stdout >> log",
        "-o /dev/fd/1 >> log",
        "-o link >> log",
        "-o log >> log",
        "-o /dev/stderr 2>> log",
        "-o /dev/fd/3 3>> log",
    ] {
        sandbox
            .write("log", "earlier\n")
            .shell(&format!("echo 1 | kconv {COPY} {output}"))
            .ok();
        assert_eq!(sandbox.read("log"), "earlier\n1\n", "{output}");
    }
    sandbox
        .shell(&format!(
            "(echo 0; echo 1 | kconv {COPY} -o /dev/stdout; echo 2) > log"
        ))
        .ok();
    assert_eq!(sandbox.read("log"), "0\n1\n2\n");

    sandbox
        .shell(&format!(
            "echo x | kconv {COPY} --dead-letters /dev/stderr 2>> log"
        ))
        .failed(1);
    assert!(sandbox.read("log").starts_with("0\n1\n2\n{\"topic\""));
}

#[test]
fn a_file_that_is_read_is_not_written_under_any_name() {
    let sandbox = Sandbox::new();
    let contents = "{\"type\":\"string\"}\n";
    sandbox.write("F", contents).write("empty", "");
    symlink("F", sandbox.path("soft")).unwrap();
    std::fs::hard_link(sandbox.path("F"), sandbox.path("hard")).unwrap();
    let readers = [
        format!("{COPY} empty F"),
        format!("{COPY} < F"),
        format!("{COPY} /dev/stdin < F"),
        format!("{COPY} --to-set 'value.converter.decimal.format=${{file:F:format}}'"),
        format!("{COPY} --to-set schema.registry.ssl.keystore.location=F"),
        "convert --schema F --to json".to_owned(),
        "convert --schema empty --reference a=F --to json".to_owned(),
        "convert --from F --to json".to_owned(),
        "convert --from json --to empty --worker F".to_owned(),
        "emit --to F".to_owned(),
        "receive F --from json".to_owned(),
    ];
    for (index, reader) in readers.iter().enumerate() {
        for writer in [
            "-o ./F",
            "-o soft",
            "--dead-letters hard",
            ">> F",
            "-o /dev/stdout >> F",
        ] {
            // The placeholder must have a value for the run to get that far.
            let contents = if index == 3 {
                "format=NUMERIC\n"
            } else {
                contents
            };
            let command = format!("kconv {reader} {writer}");
            let errors = sandbox.write("F", contents).shell(&command).failed(2);
            assert!(
                errors.contains("both read and written"),
                "{command}: {errors}"
            );
            assert_eq!(sandbox.read("F"), contents, "{command}");
        }
    }
    for reader in [
        "explain F",
        "check F",
        "schema infer F",
        "schema translate F --to avro",
        "consume -F F -t t --from json",
    ] {
        let errors = sandbox.shell(&format!("kconv {reader} >> F")).failed(2);
        assert!(
            errors.contains("F is both read and written"),
            "{reader}: {errors}"
        );
    }
    assert_eq!(names(&sandbox), ["F", "empty", "hard", "soft"]);
}

#[test]
fn the_dead_letters_are_not_the_output_under_any_name() {
    let sandbox = Sandbox::new();
    sandbox.write("old", "1\n");
    symlink("new", sandbox.path("soft")).unwrap();
    symlink(".", sandbox.path("here")).unwrap();
    std::fs::hard_link(sandbox.path("old"), sandbox.path("hard")).unwrap();
    for (output, dead) in [
        ("-o new", "here/new"),
        ("-o new", "soft"),
        ("-o old", "hard"),
        (">> old", "old"),
    ] {
        let errors = sandbox.shell(&format!("kconv {COPY} {output} --dead-letters {dead}"));
        assert!(
            errors.failed(2).contains("the same file"),
            "{output} {dead}"
        );
    }
    sandbox
        .run(
            &format!("{COPY} -o /dev/null --dead-letters /dev/null"),
            "1",
        )
        .ok();
}

#[test]
fn a_replaced_file_keeps_its_permissions_and_the_links_to_it() {
    let sandbox = Sandbox::new();
    symlink("out", sandbox.path("link")).unwrap();
    let mode = || sandbox.path("out").metadata().unwrap().permissions().mode() & 0o777;
    sandbox
        .shell(&format!("umask 027; echo 1 | kconv {COPY} -o link"))
        .ok();
    assert_eq!((sandbox.read("out").as_str(), mode()), ("1\n", 0o640));

    sandbox
        .shell(&format!("chmod 604 out; echo 2 | kconv {COPY} -o link"))
        .ok();
    assert_eq!((sandbox.read("out").as_str(), mode()), ("2\n", 0o604));
    assert!(sandbox.path("link").is_symlink());

    sandbox.run(&format!("{COPY} -o folder/"), "1").failed(3);
    assert_eq!(names(&sandbox), ["link", "out"]);
}

#[test]
fn only_a_run_that_succeeds_drops_earlier_dead_letters() {
    let sandbox = Sandbox::new();
    sandbox
        .run(&format!("{COPY} {TOLERANT}"), "1\nfirst\n")
        .ok();
    let first = sandbox.read("dead");

    sandbox
        .run(&format!("{COPY} {TOLERANT}"), b"\x1f\x8b cut short")
        .failed(1);
    sandbox
        .run(&format!("{COPY} {TOLERANT}"), b"\0\0\0\x09cut")
        .failed(1);
    assert_eq!(sandbox.read("dead"), first);

    sandbox.write("dead", first.trim_end());
    sandbox
        .run(&format!("{COPY} --dead-letters dead"), "second\n")
        .failed(1);
    assert_eq!(letters(&sandbox), ["first", "second"]);

    sandbox.run(&format!("{COPY} {TOLERANT}"), "third\n").ok();
    assert_eq!(letters(&sandbox), ["third"]);
    assert_eq!(names(&sandbox), ["dead"]);
}

/// A run that has its drafts, has kept a dead letter, and waits for more input.
fn waiting_run(sandbox: &Sandbox, launcher: &str) -> Child {
    let script = format!("exec {launcher} kconv {COPY} -o out {TOLERANT}");
    let mut child = sandbox
        .write("dead", "")
        .shell_command(&script)
        .spawn()
        .unwrap();
    child
        .stdin
        .as_ref()
        .unwrap()
        .write_all(b"1\nbad\n")
        .unwrap();
    while !sandbox.read("dead").ends_with('\n') {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    assert_eq!(
        names(sandbox)
            .iter()
            .filter(|name| name.starts_with(".kconv-"))
            .count(),
        2
    );
    child
}

fn send(child: &Child, signal: Signal) {
    kill(Pid::from_raw(child.id().cast_signed()), signal).unwrap();
}

#[test]
#[cfg(target_os = "linux")]
fn a_signal_leaves_the_output_and_the_dead_letters_but_no_draft() {
    for signal in [
        Signal::SIGINT,
        Signal::SIGTERM,
        Signal::SIGHUP,
        Signal::SIGALRM,
        Signal::SIGUSR1,
    ] {
        let sandbox = Sandbox::new();
        // These tests may themselves run with a signal ignored.
        let launcher = "env --default-signal";
        let mut child = waiting_run(sandbox.write("out", "precious"), launcher);
        let _open_input = child.stdin.take();
        send(&child, signal);
        assert_eq!(child.wait().unwrap().signal(), Some(signal as i32));
        assert_eq!(names(&sandbox), ["dead", "out"]);
        assert_eq!(sandbox.read("out"), "precious");
        assert_eq!(letters(&sandbox), ["bad"]);
    }
}

#[test]
fn a_run_under_nohup_outlives_its_terminal() {
    let sandbox = Sandbox::new();
    let mut child = waiting_run(&sandbox, "nohup");
    send(&child, Signal::SIGHUP);
    child.stdin.take().unwrap().write_all(b"2\n").unwrap();
    assert!(child.wait().unwrap().success());
    assert_eq!(sandbox.read("out"), "1\n2\n");
}

#[test]
fn a_limit_on_the_size_of_files_is_an_error_that_leaves_no_draft() {
    let sandbox = Sandbox::new();
    let errors = sandbox
        .shell(&format!("ulimit -f 1; seq 10000 | kconv {COPY} -o out"))
        .failed(3);
    assert!(errors.contains("cannot write out"), "{errors}");
    assert!(names(&sandbox).is_empty());
}

#[test]
fn no_file_of_a_registry_is_written_over() {
    let sandbox = Sandbox::new();
    sandbox
        .run(
            "convert --infer-schema --to avro --registry file:. -o dump",
            r#"{"age":7}"#,
        )
        .ok();
    let schema = std::fs::read_dir(sandbox.path("schemas"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap();
    let schema = format!("-o {}", schema.path().display());
    let read =
        "kconv convert dump --from avro --to readable --registry file:. --output-format lines";
    for output in [
        "-o index.json",
        ">> index.json",
        "--dead-letters ./index.json",
        &schema,
    ] {
        sandbox.shell(&format!("{read} {output}")).failed(2);
    }
    sandbox.shell(&format!("{read} -o out")).ok();
    assert_eq!(sandbox.read("out"), "{\"age\":7}\n");
}

#[test]
fn a_folder_is_one_registry_however_it_is_spelled() {
    let sandbox = Sandbox::new();
    let dump = sandbox.run("convert --from string --to avro --to-set key.converter=Avro --from-set key.converter=String --input-format messages", r#"{"topic":"t","key":"k","value":"v"}"#).ok();
    let copy = "convert --from avro --to avro --to-set schema.registry.url=file:./kconv-registry/";
    assert_eq!(sandbox.run(copy, &dump).ok(), dump);
}
