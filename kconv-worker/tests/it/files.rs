//! The file source in a worker. Its own crate has most of its tests.

use std::fs;
use std::io::Write;
use std::path::Path;

use kconv_worker::Worker;

use crate::support::{Cluster, Running};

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
