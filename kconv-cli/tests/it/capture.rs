//! `kconv capture`, on the file source.
#![cfg(unix)]

use std::io::{BufRead, BufReader};
use std::ops::RangeInclusive;
use std::process::Child;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::support::{Outcome, Sandbox, json_lines};

const FROM_INPUT: &str = "name=in\nconnector.class=FileStreamSource\ntopic=lines\n";
const CAPTURE: &str = "capture in.properties --to string --output-format lines";

fn counted(numbers: RangeInclusive<usize>) -> String {
    numbers.map(|number| format!("{number}\n")).collect()
}

/// With a connector that reads standard input, and has `more` settings.
fn with_connector(more: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("in.properties", format!("{FROM_INPUT}{more}"));
    sandbox
}

/// With a connector that follows the file `in`.
fn with_file(contents: impl AsRef<[u8]>) -> Sandbox {
    let sandbox = with_connector("file=in\n");
    sandbox.write("in", contents);
    sandbox
}

fn read(sandbox: &Sandbox, name: &str) -> String {
    std::fs::read_to_string(sandbox.path(name)).unwrap_or_default()
}

/// How far the file `in` counts as written.
fn position(sandbox: &Sandbox) -> usize {
    let stored = json_lines(&read(sandbox, "in.properties.offsets"));
    let position = stored
        .first()
        .map(|it| &it["offsets"][0]["offset"]["position"]);
    position.and_then(|it| it.as_u64()).unwrap_or(0) as usize
}

#[track_caller]
fn wait_until(is_true: impl Fn() -> bool) {
    let started = Instant::now();
    while !is_true() {
        assert!(started.elapsed() < Duration::from_secs(120));
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// A capture that is killed if its test fails.
struct Running(Option<Child>);

impl Running {
    fn start(sandbox: &Sandbox, script: &str) -> Self {
        Self(Some(
            sandbox
                .shell_command(&format!("exec kconv {script}"))
                .spawn()
                .unwrap(),
        ))
    }

    fn child(&mut self) -> &mut Child {
        self.0.as_mut().unwrap()
    }

    fn signal(&mut self, signal: Signal) {
        kill(Pid::from_raw(self.child().id() as i32), signal).unwrap();
    }

    fn wait(mut self) -> Outcome {
        self.0.take().unwrap().wait_with_output().unwrap().into()
    }

    fn interrupt(mut self) -> Outcome {
        self.signal(Signal::SIGINT);
        self.wait()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(mut child) = self.0.take() {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}

#[test]
fn a_source_that_ends_is_transformed_and_converted() {
    let sandbox = with_connector(
        "value.converter=io.confluent.connect.avro.AvroConverter\n\
         value.converter.schema.registry.url=file:own\ntransforms=wrap\n\
         transforms.wrap.type=org.apache.kafka.connect.transforms.HoistField$Value\n\
         transforms.wrap.field=line\n",
    );
    let plain = sandbox.run("capture in.properties --to plain-json -K =", "a\nb");
    assert_eq!(plain.ok(), "={\"line\":\"a\"}\n={\"line\":\"b\"}\n");
    assert!(!sandbox.path("own").exists());

    let avro = sandbox.run("capture in.properties", "a\n").ok();
    assert_eq!(json_lines(&avro)[0]["topic"], "lines");
    let reading = "convert --from avro --registry file:own --to plain-json --output-format lines";
    assert_eq!(sandbox.run(reading, avro).ok(), "{\"line\":\"a\"}\n");
}

#[test]
fn after_ctrl_c_the_next_run_goes_on_with_no_repeat() {
    let sandbox = with_file("");
    for last in [3, 6] {
        sandbox.write("in", counted(1..=last));
        let capture = Running::start(&sandbox, &format!("{CAPTURE} -o out"));
        wait_until(|| read(&sandbox, "out").len() >= last * 2);
        assert!(
            capture
                .interrupt()
                .failed(0)
                .contains("3 written, 0 skipped")
        );
        assert_eq!(read(&sandbox, "out"), counted(1..=last));
    }
}

#[test]
fn a_full_disk_loses_nothing_and_leaves_no_torn_line() {
    let lines = counted(100_000..=130_000);
    for output in ["-o out", ">> out"] {
        let sandbox = with_file(&lines);
        let limited = format!("trap '' XFSZ; ulimit -f 100; kconv {CAPTURE} {output}");
        assert!(sandbox.shell(&limited).failed(3).contains("cannot write"));
        let written = read(&sandbox, "out");
        assert!(!written.ends_with('\n') && position(&sandbox) < written.len());

        let (stored, whole) = (position(&sandbox), written.rfind('\n').unwrap() + 1);
        let capture = Running::start(&sandbox, &format!("{CAPTURE} {output}"));
        wait_until(|| position(&sandbox) == lines.len());
        assert!(capture.interrupt().stderr.contains("unfinished message"));
        assert!(read(&sandbox, "out") == [&lines[..whole], &lines[stored..]].concat());
        assert_eq!(read(&sandbox, "out.torn"), written[whole..]);
    }
}

#[test]
fn a_torn_length_prefixed_value_is_moved_aside() {
    let sandbox = with_connector("");
    let capture = "capture in.properties --to string --output-format length-prefixed -o out";
    for torn in [&b""[..], b"\0\0", b"\0\0\0\x03ab"] {
        sandbox.write("out", [b"\0\0\0\x01a\xff\xff\xff\xff", torn].concat());
        sandbox.run(capture, "b\n").ok();
        let out = std::fs::read(sandbox.path("out")).unwrap();
        assert_eq!(out, b"\0\0\0\x01a\xff\xff\xff\xff\0\0\0\x01b");
    }
    sandbox.write("out", "some text\n");
    assert!(
        sandbox
            .run(capture, "b\n")
            .failed(2)
            .contains("no length prefix")
    );
    assert_eq!(sandbox.read("out"), "some text\n");
}

#[test]
#[cfg(target_os = "linux")]
fn what_a_closed_pipe_still_holds_is_not_confirmed() {
    // All fits into the pipe, so no write fails.
    let sandbox = with_file(counted(1..=1000));
    let mut capture = Running::start(&sandbox, CAPTURE);
    let mut reader = BufReader::with_capacity(2, capture.child().stdout.take().unwrap());
    let mut first = String::new();
    reader.read_line(&mut first).unwrap();
    assert_eq!(first, "1\n");
    // The stop's own commit waits for the reader too.
    capture.signal(Signal::SIGTERM);
    drop(reader);
    capture.wait();
    assert_eq!(position(&sandbox), 0);

    let script = format!("set -o pipefail; kconv {CAPTURE} | (read -r line; echo $line)");
    assert_eq!(sandbox.shell(&script).ok(), "1\n");
    assert_eq!(position(&sandbox), 0);
}

#[test]
fn a_reader_that_is_stuck_does_not_keep_it_from_stopping() {
    let sandbox = with_file(counted(1..=100_000));
    let mut capture = Running::start(&sandbox, CAPTURE);
    let mut reader = BufReader::with_capacity(2, capture.child().stdout.take().unwrap());
    reader.read_line(&mut String::new()).unwrap();
    assert!(capture.interrupt().failed(3).contains("could not store"));
    assert_eq!(position(&sandbox), 0);
}

#[test]
fn a_bad_record_ends_the_run_or_becomes_a_dead_letter() {
    let sandbox = with_file(b"1\n\xff\n3\n");
    for written in ["1\n", ""] {
        let stopped = sandbox.run(CAPTURE, "");
        assert_eq!(
            (stopped.status, stopped.text()),
            (1, written),
            "{}",
            stopped.stderr
        );
    }
    let tolerant = format!("{CAPTURE} --to-set errors.tolerance=all --dead-letters bad");
    let capture = Running::start(&sandbox, &format!("{tolerant} -o out"));
    wait_until(|| position(&sandbox) == 6);
    assert!(
        capture
            .interrupt()
            .failed(0)
            .contains("1 written, 1 skipped")
    );
    assert_eq!(sandbox.read("out"), "3\n");
    let letters = json_lines(&sandbox.read("bad"));
    assert_eq!(letters.len(), 1);
    assert!(
        letters[0]["value"]
            .as_str()
            .unwrap()
            .contains(r#""payload":"/w==""#)
    );
    assert!(
        letters[0]["headers"]
            .to_string()
            .contains("__connect.errors.")
    );
}

#[test]
fn two_captures_share_neither_offsets_nor_an_output() {
    let sandbox = with_file("1\n");
    let first = Running::start(&sandbox, &format!("{CAPTURE} -o out"));
    wait_until(|| position(&sandbox) == 2);
    let second = sandbox.run(&format!("{CAPTURE} -o other"), "");
    assert!(second.failed(2).contains("another worker or capture"));
    assert!(!sandbox.path("other").exists());
    let second = sandbox.run(&format!("{CAPTURE} -o out --offsets own"), "");
    assert!(second.failed(2).contains("another program is writing"));

    // This is SIGKILL, which must leave no lock behind.
    drop(first);
    sandbox.write("in", "1\n2\n");
    let _next = Running::start(&sandbox, &format!("{CAPTURE} -o out"));
    wait_until(|| read(&sandbox, "out") == "1\n2\n");
}

#[test]
fn bad_arguments_are_refused() {
    let sandbox = with_file("1\nunfinished");
    sandbox.write(
        "sink.properties",
        "name=out\nconnector.class=FileStreamSink\ntopics=a",
    );
    for (arguments, problem) in [
        ("sink.properties", "only a source"),
        ("in.properties --output-format avro-file", "Avro file"),
        ("in.properties -o in", "both read and written"),
        (
            "in.properties --to-set file=new -o new",
            "both read and written",
        ),
        (
            "in.properties --offsets same -o same",
            "both read and written",
        ),
        ("in.properties --offsets in", "no offset file"),
        (
            "in.properties --to-set errors.deadletterqueue.topic.name=d",
            "--dead-letters",
        ),
    ] {
        let errors = sandbox.run(&format!("capture {arguments}"), "").failed(2);
        assert!(errors.contains(problem), "{arguments}: {errors}");
    }
    assert_eq!(sandbox.read("in"), "1\nunfinished");
}
