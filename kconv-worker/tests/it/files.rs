//! The file connectors in a worker.

use std::fs;
use std::io::Write;
use std::path::Path;

use kconv::Message;
use kconv_worker::{Position, Worker};

use crate::support::{Cluster, Running, error_header, eventually};

fn append(path: &Path, bytes: impl AsRef<[u8]>) {
    let mut file = fs::File::options()
        .create(true)
        .append(true)
        .open(path)
        .unwrap();
    file.write_all(bytes.as_ref()).unwrap();
}

fn start_source(cluster: &Cluster, more: &str) -> Running {
    let file = cluster.path("in.txt");
    let connector = format!(
        "name=src | connector.class=FileStreamSource | topic=out | file={} | {more}",
        file.display()
    );
    cluster.start(&Worker::new(), "", &[&connector])
}

#[test]
fn lines_end_as_in_java_and_positions_count_bytes() {
    let cluster = Cluster::new(&["out"]);
    let (file, running) = (
        cluster.path("in.txt"),
        start_source(&cluster, "batch.size=2"),
    );
    append(&file, "\u{feff}größe\r\n\nlone\rsplit\r");
    assert_eq!(cluster.values("out", 3), ["größe", "", "lone"]);
    append(&file, "\nunfini");
    cluster.values("out", 4);
    running.stop();
    let stored: Position = serde_json::from_str(&cluster.stored().unwrap()).unwrap();
    assert_eq!(stored.integer("position"), Some(25));

    append(&file, "shed\n");
    let running = start_source(&cluster, "");
    assert_eq!(
        cluster.values("out", 5),
        ["größe", "", "lone", "split", "unfinished"]
    );
    running.stop();
}

#[test]
fn a_file_that_is_cut_short_or_replaced_is_read_anew() {
    let cluster = Cluster::new(&["out"]);
    let (file, running) = (cluster.path("in.txt"), start_source(&cluster, ""));
    append(&file, "a long line\n");
    cluster.values("out", 1);
    fs::write(&file, "short\n").unwrap();
    cluster.values("out", 2);
    append(&file, "last");
    fs::rename(&file, cluster.path("in.old")).unwrap();
    append(&file, "of the new, longer file\n");
    assert_eq!(
        cluster.values("out", 4),
        ["a long line", "short", "last", "of the new, longer file"]
    );
    running.stop();
}

#[test]
fn files_that_were_rotated_while_the_worker_was_down_are_finished_first() {
    let cluster = Cluster::new(&["out"]);
    let (file, running) = (cluster.path("in.txt"), start_source(&cluster, ""));
    append(&file, "sent\n");
    cluster.values("out", 1);
    running.stop();
    for (text, name) in [("unsent\n", "in.txt.2"), ("between\n", "in.txt.1")] {
        append(&file, text);
        fs::rename(&file, cluster.path(name)).unwrap();
    }
    append(&file, "of the new file\n");
    let running = start_source(&cluster, "");
    cluster.values("out", 4);
    append(&cluster.path("in.txt.1"), "late\n");
    assert_eq!(
        cluster.values("out", 5),
        ["sent", "unsent", "between", "of the new file", "late"]
    );
    running.stop();
}

#[test]
fn a_line_that_is_not_utf8_or_too_long_is_a_bad_record() {
    let cluster = Cluster::new(&["out", "dead"]);
    append(
        &cluster.path("in.txt"),
        b"caf\xe9\n0123456789\n0123456789a\n",
    );
    let running = start_source(
        &cluster,
        "errors.tolerance=all | errors.deadletterqueue.topic.name=dead | errors.deadletterqueue.context.headers.enable=true | \
         value.converter=String | value.converter.limits.message.bytes=10",
    );
    let letters = cluster.messages("dead", 2);
    running.stop();
    assert_eq!(cluster.values("out", 1), ["0123456789"]);
    let envelope = br#"{"schema":{"type":"bytes","optional":false},"payload":"Y2Fm6Q=="}"#;
    assert_eq!(letters[0].value.as_deref().unwrap(), envelope);
    assert!(error_header(&letters[0], "exception.message").contains("ends at byte 5 of"));
}

#[test]
fn the_sink_prints_as_java_and_never_continues_half_a_line() {
    let cluster = Cluster::new(&["in"]);
    let file = cluster.path("out.txt");
    append(&file, "half a li");
    cluster.send([
        Message::new("in").with_value(br#"{"a":[1,"x"]}"#),
        Message::new("in"),
    ]);
    let connector = format!(
        "name=snk | connector.class=FileStreamSink | topics=in | file={} | value.converter=Json | value.converter.schemas.enable=false",
        file.display()
    );
    let running = cluster.start(&Worker::new(), "", &[&connector]);
    eventually(|| cluster.committed("snk", "in") == Some(2));
    running.stop();
    assert_eq!(
        fs::read_to_string(file).unwrap(),
        "half a li\n{a=[1, x]}\nnull\n"
    );
}
