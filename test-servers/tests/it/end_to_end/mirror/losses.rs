//! Records that are gone before they are copied, or that cannot be copied as they are.

use kconv_test_servers::{Jvm, eventually, run};

use super::{SOURCE, TARGET, assert_arrives, numbered, source_of, wait_for_metric, worker};
use crate::binary::{Sandbox, Worker};

/// Copies a new topic of 50 records, and stores their offsets.
fn copy_50(worker: &Worker, topic: &str) {
    SOURCE.create(topic, 1, &[]);
    SOURCE.transaction(topic, &numbered(0..50)).commit();
    // With no refresh, the task meets a topic that is gone.
    worker.put(topic, &source_of(topic, "refresh.topics.enabled=false"));
    // The transaction's marker is at 50.
    worker.wait_for_offset(topic, "offset", 50);
}

fn while_stopped(worker: &Worker, name: &str, action: impl FnOnce()) {
    worker.ask(&format!("PUT /connectors/{name}/stop"), "");
    eventually(|| worker.tasks(name).is_empty());
    action();
    worker.ask(&format!("PUT /connectors/{name}/resume"), "");
}

fn create_again_with_80(topic: &str) {
    SOURCE.delete(topic);
    SOURCE.create(topic, 1, &[]);
    SOURCE.send(topic, &numbered(100..180));
}

#[test]
#[ignore = "needs two brokers"]
fn deleted_records_fail_the_task_unless_a_reset_is_set() {
    let sandbox = Sandbox::new();
    let worker = worker(&sandbox);
    copy_50(&worker, "expired");
    // Only copied records and the marker are deleted, which is no loss.
    while_stopped(&worker, "expired", || {
        SOURCE.send("expired", &numbered(50..51));
        SOURCE.delete_before("expired", 51);
    });
    worker.wait_for_offset("expired", "offset", 51);

    while_stopped(&worker, "expired", || {
        SOURCE.send("expired", &numbered(51..70));
        SOURCE.delete_before("expired", 61);
    });
    let trace = worker.wait_for("expired", "FAILED");
    let problem = "cannot go on at offset 52 of partition 0 of `expired`: records were deleted \
                   before they were copied; the first offset left is 61";
    assert!(trace.contains(problem), "{trace}");

    let reset = "source.consumer.auto.offset.reset=earliest";
    worker.put("expired", &source_of("expired", reset));
    let left = [numbered(0..51), numbered(60..70)].concat();
    assert_arrives(&TARGET, "A.expired", &left);
    wait_for_metric(&worker, "skipped_offsets_total", 9.0);
    assert!(worker.log().contains("has the task go on at 61"));
}

#[test]
#[ignore = "needs two brokers"]
fn a_topic_that_is_created_again_fails_the_task() {
    let sandbox = Sandbox::new();
    let worker = worker(&sandbox);
    copy_50(&worker, "replaced");
    while_stopped(&worker, "replaced", || create_again_with_80("replaced"));
    copy_50(&worker, "replaced-live");
    create_again_with_80("replaced-live");
    for name in ["replaced", "replaced-live"] {
        let trace = worker.wait_for(name, "FAILED");
        assert!(trace.contains("was deleted and created again"), "{trace}");
    }

    worker.ask("PUT /connectors/replaced/stop", "");
    eventually(|| worker.call("DELETE /connectors/replaced/offsets", "").0 == 200);
    worker.ask("PUT /connectors/replaced/resume", "");
    let both = [numbered(0..50), numbered(100..180)].concat();
    assert_arrives(&TARGET, "A.replaced", &both);
}

/// librdkafka cannot send it, so Java does.
const SEND_AT_TIME_0: &str = r#"
import java.util.Map;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.common.serialization.StringSerializer;

class Send {
    public static void main(String[] arguments) throws Exception {
        var text = new StringSerializer();
        try (var producer = new KafkaProducer<>(Map.<String, Object>of("bootstrap.servers", arguments[0]), text, text)) {
            producer.send(new ProducerRecord<>("timeless", 0, 0L, null, "0")).get();
        }
    }
}"#;

#[test]
#[ignore = "needs two brokers"]
fn a_timestamp_of_0_never_becomes_the_present() {
    let sandbox = Sandbox::new();
    SOURCE.create("timeless", 1, &[]);
    sandbox.write("Send.java", SEND_AT_TIME_0);
    let mut java = Jvm::QuickStart.program(sandbox.path("Send.java"), sandbox.folder(), &[]);
    run(java.arg(SOURCE.address()));

    let worker = worker(&sandbox);
    worker.put("timeless", &source_of("timeless", ""));
    assert!(
        worker
            .wait_for("timeless", "FAILED")
            .contains("timestamp of 0")
    );
    worker.put("timeless", &source_of("timeless", "allow.loss=precision"));
    let mut copy = numbered(0..1);
    copy[0].timestamp = 1;
    assert_arrives(&TARGET, "A.timeless", &copy);
}
