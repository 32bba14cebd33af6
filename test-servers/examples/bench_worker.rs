//! Time and peak memory of our worker and Java's, copying lines of 100 bytes through a file source,
//! a real broker and a file sink. Fails if ours peaks at 64 MiB or more, or is the slower.
//!
//! Arguments: `target/release/kconv [LINES [ROUNDS]]`.
#![allow(clippy::print_stdout, clippy::unwrap_used, clippy::expect_used)]

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use kconv_test_servers::{JavaWorker, Jvm, Kafka, KafkaOptions, Mode, Usage, free_port};

const FILES: [&str; 3] = ["worker.properties", "in.properties", "out.properties"];

#[derive(Clone, Copy)]
struct Figures {
    start: Duration,
    copy: Duration,
    peak_kib: u64,
}

enum Worker {
    Java(Box<JavaWorker>),
    Kconv(Child),
}

fn main() {
    let mut arguments = std::env::args().skip(1);
    let kconv = arguments.next().expect("expected KCONV [LINES [ROUNDS]]");
    let kconv: PathBuf = fs::canonicalize(kconv).unwrap();
    let mut number = |default: usize| arguments.next().map_or(default, |it| it.parse().unwrap());
    let (count, rounds) = (number(100_000), number(3));

    let kafka = Kafka::start(KafkaOptions {
        jvm: Jvm::Production,
        ..KafkaOptions::default()
    });
    let lines = String::from_iter((1..=count).map(|n| format!("{n:08} {:x<90}\n", "")));
    let start_java = |folder: &Path| {
        let worker = JavaWorker::spawn(Mode::Standalone, Jvm::Production, folder, &FILES);
        Worker::Java(Box::new(worker))
    };
    let start_kconv = |folder: &Path| {
        let mut worker = Command::new(&kconv);
        worker.arg("worker").args(FILES).current_dir(folder);
        Worker::Kconv(worker.stderr(Stdio::null()).spawn().unwrap())
    };

    measure(&kafka, "warm-up", &lines, start_kconv);
    let (mut java, mut ours) = (Vec::new(), Vec::new());
    for round in 0..rounds {
        java.push(measure(
            &kafka,
            &format!("java-{round}"),
            &lines,
            start_java,
        ));
        ours.push(measure(
            &kafka,
            &format!("ours-{round}"),
            &lines,
            start_kconv,
        ));
    }

    let (java, ours) = (summarize(&java), summarize(&ours));
    println!("{count} lines with JsonConverter; median times and highest peak of {rounds} runs.\n");
    println!("| worker | start to first line | copy | peak resident |\n| --- | --: | --: | --: |");
    for (name, it) in [("Java", java), ("kconv", ours)] {
        let (start, copy) = (it.start.as_millis(), it.copy.as_millis());
        let peak = it.peak_kib / 1024;
        println!("| {name} | {start} ms | {copy} ms | {peak} MiB |");
    }
    assert!(ours.peak_kib < 64 * 1024, "ours peaks at 64 MiB or more");
    assert!(ours.copy <= java.copy, "ours is slower than Java's");
}

/// The copy is timed once a first line has gone through, so starting is no part of it.
fn measure(kafka: &Kafka, topic: &str, lines: &str, start: impl Fn(&Path) -> Worker) -> Figures {
    let folder = tempfile::tempdir().unwrap();
    let worker = format!(
        "bootstrap.servers={}\nlisteners=http://127.0.0.1:{}\nplugin.discovery=service_load\n\
         key.converter=org.apache.kafka.connect.json.JsonConverter\n\
         value.converter=org.apache.kafka.connect.json.JsonConverter\n\
         offset.storage.file.filename=offsets\n",
        kafka.address(),
        free_port()
    );
    let source = format!("name=in\nconnector.class=FileStreamSource\nfile=in\ntopic={topic}\n");
    let sink = format!("name={topic}\nconnector.class=FileStreamSink\nfile=out\ntopics={topic}\n");
    for (name, text) in FILES.into_iter().zip([worker, source, sink]) {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let [input, output] = ["in", "out"].map(|name| folder.path().join(name));
    let mut file = File::create(&input).unwrap();
    let size = |path: &Path| fs::metadata(path).map_or(0, |it| it.len());
    let wait_for_copy = |since: Instant| {
        while size(&output) < size(&input) {
            assert!(since.elapsed().as_secs() < 600, "{topic} is stuck");
            std::thread::sleep(Duration::from_millis(10));
        }
        since.elapsed()
    };

    file.write_all(b"first\n").unwrap();
    let started = Instant::now();
    let worker = start(folder.path());
    let start = wait_for_copy(started);
    let started = Instant::now();
    file.write_all(lines.as_bytes()).unwrap();
    let copy = wait_for_copy(started);
    let peak_kib = worker.peak_kib();
    drop(worker);
    let is_same = fs::read(input).unwrap() == fs::read(output).unwrap();
    assert!(is_same, "{topic} copied something else");
    Figures {
        start,
        copy,
        peak_kib,
    }
}

fn summarize(runs: &[Figures]) -> Figures {
    let median = |time: fn(&Figures) -> Duration| {
        let mut times = Vec::from_iter(runs.iter().map(time));
        times.sort();
        times[(times.len() - 1) / 2]
    };
    Figures {
        start: median(|it| it.start),
        copy: median(|it| it.copy),
        peak_kib: runs.iter().map(|it| it.peak_kib).max().unwrap(),
    }
}

impl Worker {
    fn peak_kib(&self) -> u64 {
        let pid = match self {
            Self::Java(worker) => worker.pid(),
            Self::Kconv(child) => child.id(),
        };
        Usage::of(pid).peak_kib
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        if let Self::Kconv(child) = self {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}
