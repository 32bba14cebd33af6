//! `kconv worker` as a process.

use std::io::{BufRead, BufReader};
use std::time::{Duration, Instant};

use super::Kafka;

#[cfg(unix)]
#[test]
fn a_worker_stores_its_offsets_at_sigterm() {
    let Kafka { mock, sandbox } = Kafka::new();
    let worker = format!(
        "bootstrap.servers={}\nlisteners=http://127.0.0.1:0\nconsumer.group.protocol=consumer\n\
         offset.storage.file.filename=offsets\nplugin.path=/usr/share/java\n\
         response.http.headers.config=add X-Frame-Options: DENY\n\
         task.shutdown.graceful.timeout.ms=60000\nkey.converter=Json\nvalue.converter=Json",
        mock.bootstrap_servers()
    );
    sandbox
        .write("worker.properties", worker)
        .write("in.txt", "one\ntwo\nand three\n")
        .write("out.txt", "");
    sandbox.write(
        "in.properties",
        "name=src\nconnector.class=FileStreamSource\nfile=in.txt\ntopic=t",
    );
    sandbox.write("out.json", r#"{"name":"snk","config":{"connector.class":"FileStreamSink","file":"out.txt","topics":"t"}}"#);
    let errors = sandbox
        .run("worker worker.properties in.properties in.properties", "")
        .failed(2);
    assert!(
        errors.contains("another connector is also named `src`"),
        "{errors}"
    );

    let idle = r#"{"name":"idle","initial_state":"STOPPED",
        "config":{"connector.class":"FileStreamSource","file":"missing.txt","topic":"t"}}"#;
    sandbox
        .write("idle.json", idle)
        .write("odd.json", idle.replace("STOPPED", "ASLEEP"));
    let errors = sandbox
        .run("worker worker.properties odd.json", "")
        .failed(2);
    assert!(errors.contains("odd.json: `initial_state`"), "{errors}");

    let command = "worker worker.properties idle.json in.properties out.json";
    let child = sandbox.command(command).spawn().unwrap();
    let started = Instant::now();
    while sandbox.read("out.txt") != sandbox.read("in.txt") && started.elapsed().as_secs() < 60 {
        std::thread::sleep(Duration::from_millis(10));
    }
    let kill = format!("kill {}", child.id());
    std::process::Command::new("sh")
        .args(["-c", &kill])
        .status()
        .unwrap();
    let output = child.wait_with_output().unwrap();
    let log = String::from_utf8(output.stderr).unwrap();
    assert!(
        output.status.success() && log.contains("`plugin.path` has no effect"),
        "{log}"
    );
    assert!(
        log.contains("`response.http.headers.config` has no effect"),
        "{log}"
    );
    assert!(
        !log.contains("missing.txt"),
        "a stopped connector has run: {log}"
    );
    assert_eq!(sandbox.read("out.txt"), sandbox.read("in.txt"));
    let stored = sandbox.read("offsets");
    let start = r#"{"version":1,"offsets":[{"connector":"src","partition":{"filename":"in.txt"},"#;
    assert!(
        stored.starts_with(start) && stored.contains(r#""position":18}"#),
        "{stored}"
    );
}

#[test]
fn a_file_source_fails_at_utf16_and_at_a_line_without_end() {
    let Kafka { mock, sandbox } = Kafka::new();
    let worker = format!(
        "bootstrap.servers={}\nlisteners=http://127.0.0.1:0\noffset.storage.file.filename=offsets",
        mock.bootstrap_servers()
    );
    sandbox.write("worker.properties", worker);
    for (name, contents) in [
        ("fits", &[b'x'; 99][..]),
        ("long", &[b'x'; 100]),
        ("wide", b"\xff\xfea\0\n\0"),
    ] {
        let source = "connector.class=FileStreamSource\ntopic=t\nlimits.message.bytes=99";
        sandbox.write(
            name,
            format!("{source}\nname={name}\nfile={name}.txt\nerrors.tolerance=all"),
        );
        sandbox.write(&format!("{name}.txt"), contents);
    }
    let mut child = sandbox
        .command("worker worker.properties fits long wide")
        .spawn()
        .unwrap();
    let log = BufReader::new(child.stderr.take().unwrap())
        .lines()
        .map(Result::unwrap);
    let mut failures: Vec<_> = log
        .filter_map(|line| Some(line.split_once("has failed: ")?.1.to_owned()))
        .take(2)
        .collect();
    child.kill().unwrap();
    child.wait().unwrap();
    failures.sort();
    assert!(
        failures[0].starts_with("cannot read a line of long.txt"),
        "{failures:?}"
    );
    assert!(
        failures[1].starts_with("wide.txt is UTF-16; help: "),
        "{failures:?}"
    );
}
