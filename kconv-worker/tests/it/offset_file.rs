//! The offset file: ours, Java's, and damaged ones.

use std::fs;

use kconv::{ErrorKind, Result, async_trait};
use kconv_worker::{ConnectorPlugin, SourceConnector, SourceTask, TaskContext, Worker};

use crate::support::{Cluster, Events, block_on};

const OURS: &[u8] = include_bytes!("../fixtures/offsets-v1.json");
const COUNTED: &[u8] = include_bytes!("../fixtures/offsets-v1-task-counts.json");
/// Written by Kafka 4.3.0's standalone worker, with the file sources `src` and `other`.
const JAVA: &[u8] = include_bytes!("../fixtures/offsets-java.bin");

/// Tells the offsets that it is given, and never gets further.
#[derive(Clone)]
struct Telling(Events);

#[async_trait]
impl SourceConnector for Telling {
    async fn start(&self, cx: &TaskContext) -> Result<Box<dyn SourceTask>> {
        self.0.push(format!("{:?}", cx.offsets()));
        std::future::pending().await
    }
}

/// Starts a worker on these contents, and stops it at once.
fn open(cluster: &Cluster, contents: &[u8]) -> Result<()> {
    fs::write(cluster.path("offsets"), contents).unwrap();
    block_on(Worker::new().run_until(&cluster.worker(""), &[], async {}))
}

#[test]
fn both_formats_are_read_and_one_worker_has_the_file() {
    for contents in [OURS, COUNTED, JAVA] {
        let (cluster, events) = (Cluster::new(&[]), Events::default());
        let telling = Telling(events.clone());
        let worker =
            Worker::new().with_connector(ConnectorPlugin::source("Telling", &[], move |_| {
                Ok(telling.clone())
            }));
        fs::write(cluster.path("offsets"), contents).unwrap();
        let running = cluster.start(&worker, "", &["name=src | connector.class=Telling"]);
        events.wait_for("", 1);
        assert!(
            open(&cluster, contents)
                .unwrap_err()
                .to_string()
                .contains("another worker or capture is using it")
        );
        running.stop();
        assert_eq!(
            events.of(""),
            [r#"{{"filename":"in.txt"}: {"position":17}}"#]
        );
        assert_eq!(
            fs::read(cluster.path("offsets.java")).ok().as_deref(),
            (contents == JAVA).then_some(JAVA)
        );
    }
}

#[test]
fn a_damaged_or_newer_file_is_refused_and_left_alone() {
    let cluster = Cluster::new(&[]);
    open(&cluster, b"").unwrap();
    let newer = br#"{"version":2,"offsets":{}}"#;
    for (contents, hint) in [
        (&OURS[..50], "damaged"),
        (&JAVA[..JAVA.len() - 1], "no whole map"),
        (newer, "version is 2"),
    ] {
        let error = open(&cluster, contents).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Config && error.to_string().contains(hint),
            "{error}"
        );
        assert_eq!(fs::read(cluster.path("offsets")).unwrap(), contents);
    }
}

#[test]
fn a_mutated_file_of_javas_is_read_or_refused() {
    let (cluster, mut random) = (Cluster::new(&[]), fastrand::Rng::with_seed(13));
    for _ in 0..crate::cases(200) {
        if let Err(error) = open(&cluster, &crate::mutated(JAVA, &mut random)) {
            assert_eq!(error.kind(), ErrorKind::Config, "{error}");
        }
    }
}
