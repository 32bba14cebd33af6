//! Lines through a file source, `JsonConverter`, the broker and a file sink.

use std::fs::{self, File};
use std::io::Write;
use std::time::{Duration, Instant};

use kconv_benches::report::{Report, Table, at_most, figure};

use super::median;
use crate::broker::Broker;
use crate::process::{mib, seconds};
use crate::worker::{Program, Worker};

const LINES: usize = 100_000;
const WARM_UP_ROUNDS: usize = 7;
const ROUNDS: usize = 3;
const MOST_MIB: f64 = 32.0;
const JSON: &str = "\
key.converter=org.apache.kafka.connect.json.JsonConverter
value.converter=org.apache.kafka.connect.json.JsonConverter
";

struct Figures {
    start: Duration,
    rounds: Vec<Round>,
}

struct Round {
    clock_time: Duration,
    processor_seconds: f64,
    peak_mib: f64,
}

pub(crate) fn run(broker: &Broker, report: &mut Report) {
    let peak = format!("MiB; at most {MOST_MIB}");
    let times = [
        "start, ms",
        "first copy, ms",
        "warm copy, ms",
        "its processor time, ms",
    ];
    let mut table = Table::new(1, [&["worker"], &times[..], &[&peak]].concat());
    for (name, program, most_mib) in [
        ("Java", Program::Java, f64::INFINITY),
        ("kconv", Program::Kconv, MOST_MIB),
    ] {
        let Figures { start, rounds } = measure(broker, program);
        let warm = &rounds[WARM_UP_ROUNDS..];
        let times = [
            start.as_secs_f64(),
            rounds[0].clock_time.as_secs_f64(),
            median(warm.iter().map(|it| it.clock_time.as_secs_f64())),
            median(warm.iter().map(|it| it.processor_seconds)),
        ];
        let peak = rounds.iter().map(|it| it.peak_mib).fold(0.0, f64::max);
        let times = times.map(|it| figure(it * 1e3));
        table.row([&[name.to_owned()], &times[..], &[at_most(peak, most_mib)]].concat());
    }
    report.add("files", table);
}

fn measure(broker: &Broker, program: Program) -> Figures {
    let (topic, folder) = (
        format!("lines-{}", program.name()),
        tempfile::tempdir().unwrap(),
    );
    let [input, output] = ["in", "out"].map(|name| folder.path().join(name));
    let mut file = File::create(&input).unwrap();
    let mut copy = |lines: &str| {
        let started = Instant::now();
        file.write_all(lines.as_bytes()).unwrap();
        let size = file.metadata().unwrap().len();
        while !fs::metadata(&output).is_ok_and(|it| it.len() >= size) {
            assert!(started.elapsed().as_secs() < 300, "{topic} is stuck");
            std::thread::sleep(Duration::from_millis(10));
        }
        started.elapsed()
    };
    broker.create(&[&topic], 1);
    let connectors = [
        format!("name=in\nconnector.class=FileStreamSource\nfile=in\ntopic={topic}\n"),
        format!("name={topic}\nconnector.class=FileStreamSink\nfile=out\ntopics={topic}\n"),
    ];
    let lines = String::from_iter((1..=LINES).map(|n| format!("{n:08} {:x<90}\n", "")));

    let worker = Worker::spawn(program, broker, folder, JSON, &connectors);
    let start = copy("first\n");
    let round = |_| {
        let mut clock_time = Duration::ZERO;
        let usage = worker.process.measure(|| clock_time = copy(&lines));
        Round {
            clock_time,
            processor_seconds: seconds(usage),
            peak_mib: mib(usage),
        }
    };
    let rounds = (0..WARM_UP_ROUNDS + ROUNDS).map(round).collect();
    let is_same = fs::read(&input).unwrap() == fs::read(&output).unwrap();
    assert!(is_same, "{topic} has copied something else");
    Figures { start, rounds }
}
