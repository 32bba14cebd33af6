//! `kconv mirror`, with its checkpoints and heartbeats, and beside Java's MirrorMaker.

use kconv_test_servers::{Http, JavaMirror, Jvm, eventually, free_port, run};

use super::{QUICK, SOURCE, TARGET, assert_arrives, numbered};
use crate::binary::{Sandbox, Worker};

const FILE: &str = "mm2.properties";
/// Prints what Java's library makes of each group's checkpoints.
const TRANSLATE: &str = r#"
import java.time.Duration;
import java.util.Map;
import org.apache.kafka.connect.mirror.RemoteClusterUtils;

class Translate {
    public static void main(String[] arguments) throws Exception {
        Map<String, Object> target = Map.of("bootstrap.servers", arguments[0]);
        for (var group : new String[] {"slow", "middle", "done"}) {
            RemoteClusterUtils.translateOffsets(target, "main", group, Duration.ofMinutes(2))
                .forEach((partition, at) -> System.out.println(partition + " " + at.offset() + " " + at.metadata()));
        }
    }
}"#;

/// Writes the file of a flow between these aliases, which both MirrorMakers take, and gives where
/// ours will listen.
fn write_file(sandbox: &Sandbox, [from, to]: [&str; 2], more: &str) -> Http {
    let http = Http { port: free_port() };
    let stores = ["config", "offset", "status"]
        .map(|it| format!("{it}.storage.replication.factor=1 | {it}.storage.partitions=1"));
    // With the default session of 10 s, a busy machine could pass for an outage.
    let clusters = [(from, &SOURCE), (to, &TARGET)].map(|(alias, broker)| {
        format!(
            "{alias}.bootstrap.servers={} | {alias}.session.timeout.ms=60000 | \
             {alias}.task.shutdown.graceful.timeout.ms=60000 | \
             {alias}.offset.flush.timeout.ms=60000 | {alias}.plugin.discovery=service_load",
            broker.address()
        )
    });
    let (stores, clusters) = (stores.join(" | "), clusters.join(" | "));
    let settings = format!(
        "clusters={from},{to} | {clusters} | {stores} | {QUICK} | {from}->{to}.enabled=true | \
         {from}->{to}.listeners={} | {to}->{from}.emit.heartbeats.enabled=false | {more}",
        http.url()
    );
    sandbox.write_settings(FILE, &settings);
    http
}

fn assert_running(mirror: &Worker) {
    let all = mirror.ask("GET /connectors?expand=status", "").to_string();
    assert!(!all.contains("FAILED"), "{all}");
}

#[test]
#[ignore = "needs two brokers"]
fn flows_in_both_directions_make_no_cycle() {
    let sandbox = Sandbox::new();
    let more = "west->east.enabled=true | west->east.emit.heartbeats.enabled=true | \
                topics=.*both-ways | heartbeats.replication.enabled=true";
    let http = write_file(&sandbox, ["east", "west"], more);
    for (broker, numbers) in [(&SOURCE, 0..5), (&TARGET, 5..9)] {
        broker.create("both-ways", 1, &[]);
        broker.send("both-ways", &numbered(numbers));
    }
    let checked = sandbox.run(&format!("check {FILE} --connect"), &[]);
    assert!(
        checked
            .ok()
            .contains(&"# west->east: the worker".to_owned())
    );

    let mirror = sandbox.mirror(FILE, http);
    assert_arrives(&TARGET, "east.both-ways", &numbered(0..5));
    assert_arrives(&SOURCE, "west.both-ways", &numbered(5..9));
    for (broker, topic, key) in [
        (&TARGET, "east.heartbeats", b"\0\x04west\0\x04east"),
        (&SOURCE, "west.heartbeats", b"\0\x04east\0\x04west"),
    ] {
        eventually(|| (broker.records(topic).iter()).any(|it| it.key.as_deref() == Some(key)));
    }
    // Each flow has seen the other's copy, and left it.
    for line in [
        "east->west: `west.both-ways`",
        "west->east: `east.both-ways`",
    ] {
        eventually(|| mirror.log().contains(&format!("{line} is not copied")));
    }
    let topics = [SOURCE.topics(), TARGET.topics()].concat();
    let has_returned = |it: &&String| it.starts_with("east.west.") || it.starts_with("west.east.");
    assert_eq!(topics.iter().find(has_returned), None);
    assert_running(&mirror);
    mirror.stop("TERM");
}

#[test]
#[ignore = "needs two brokers"]
fn groups_fail_over_exactly_and_java_reads_their_checkpoints() {
    // The offsets differ on the two clusters, by another distance behind each marker.
    SOURCE.create("orders", 1, &[]);
    SOURCE.send("orders", &numbered(0..5000));
    SOURCE.delete_before("orders", 1000);
    SOURCE.transaction("orders", &numbered(0..9)).abort();
    SOURCE
        .transaction("orders", &numbered(5000..11_000))
        .commit();
    SOURCE.create("unused", 1, &[]);
    TARGET.create("main.orders", 1, &[]);
    for (group, offset) in [
        ("slow", 1234),
        ("middle", 7787),
        ("done", 11_010),
        ("busy", 2000),
    ] {
        SOURCE.commit(group, "orders", offset);
    }
    SOURCE.commit("early", "unused", 0);
    let member = TARGET.join("busy", "main.orders");

    let sandbox = Sandbox::new();
    let more = "topics=orders,unused | groups=slow,middle,done,busy,early | \
                sync.group.offsets.enabled=true";
    let http = write_file(&sandbox, ["main", "spare"], more);
    let mirror = sandbox.mirror(FILE, http);
    let fails_over_to = |group: &str, next: i64| {
        eventually(|| TARGET.committed(group, "main.orders") == Some(next - 1000));
        assert!(TARGET.unread(group, "main.orders") == Some(numbered(next..11_000)));
    };
    for (group, next) in [("done", 11_000), ("slow", 1234), ("middle", 7777)] {
        fails_over_to(group, next);
    }
    eventually(|| TARGET.committed("early", "main.unused") == Some(0));
    assert_eq!(TARGET.committed("busy", "main.orders"), None);
    drop(member);
    fails_over_to("busy", 2000);

    // A restarted task translates from the topic. A group that is further on the target stays there.
    mirror.stop("TERM");
    TARGET.commit("middle", "main.orders", 9000);
    SOURCE.commit("middle", "orders", 7788);
    SOURCE.commit("slow", "orders", 1235);
    let mirror = sandbox.mirror(FILE, http);
    fails_over_to("slow", 1235);
    assert_eq!(TARGET.committed("middle", "main.orders"), Some(9000));
    assert_running(&mirror);
    mirror.stop("TERM");

    sandbox.write("Translate.java", TRANSLATE);
    let program = sandbox.path("Translate.java");
    let mut java = Jvm::QuickStart.program(program, sandbox.folder(), JavaMirror::JARS);
    assert_eq!(
        run(java.arg(TARGET.address())),
        "main.orders-0 235 slow\nmain.orders-0 6778 middle\nmain.orders-0 10000 done\n"
    );
}

#[test]
#[ignore = "needs two brokers"]
fn java_ours_and_java_take_turns_on_one_flow() {
    let sandbox = Sandbox::new();
    // Java's connectors would restart their tasks at each refresh that finds a change.
    let more = "topics=turns | groups=turns | sync.group.offsets.enabled=true | \
                refresh.topics.interval.seconds=600 | refresh.groups.interval.seconds=600 | \
                new.offset.flush.interval.ms=500";
    let http = write_file(&sandbox, ["old", "new"], more);
    SOURCE.create("turns", 1, &[]);
    let take_turn = |turn: i64| {
        let end = turn * 500;
        assert_arrives(&TARGET, "old.turns", &numbered(0..end));
        // Java translates exactly only at the end.
        SOURCE.commit("turns", "turns", end);
        eventually(|| TARGET.committed("turns", "old.turns") == Some(end));
    };

    SOURCE.send("turns", &numbered(0..500));
    SOURCE.commit("turns", "turns", 0);
    let java = JavaMirror::spawn(Jvm::QuickStart, &sandbox.path(FILE));
    take_turn(1);
    java.stop();

    // With nothing new to copy, ours can translate only from Java's syncs.
    TARGET.commit("turns", "old.turns", 0);
    SOURCE.commit("turns", "turns", 499);
    let ours = sandbox.mirror(FILE, http);
    eventually(|| TARGET.committed("turns", "old.turns") == Some(499));
    SOURCE.send("turns", &numbered(500..1000));
    take_turn(2);
    assert_running(&ours);
    ours.stop("TERM");

    // And Java only from ours.
    TARGET.commit("turns", "old.turns", 0);
    SOURCE.commit("turns", "turns", 999);
    let java = JavaMirror::spawn(Jvm::QuickStart, &sandbox.path(FILE));
    eventually(|| TARGET.committed("turns", "old.turns") == Some(999));
    SOURCE.send("turns", &numbered(1000..1500));
    take_turn(3);
    drop(java);

    // Each connector has stored its offsets under one key, whoever ran it.
    let offsets = TARGET.records("mm2-offsets.old.internal").into_iter();
    let keys = std::collections::BTreeSet::from_iter(offsets.filter_map(|it| it.key));
    assert_eq!(keys.len(), 3, "{keys:?}");
}
