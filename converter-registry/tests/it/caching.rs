//! What is asked once, and what is asked again.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use converter_core::ErrorKind::{Data, Unavailable};
use converter_core::{Converter, EncodeContext, Result};
use tokio::task::JoinSet;

use crate::support::*;

const BY_TOPIC: (&str, &str) = (
    "value.subject.name.strategy",
    "io.confluent.kafka.serializers.subject.TopicNameStrategy",
);

/// A hundred writes that all begin before the server answers any.
fn write_at_once(reply: Reply) -> (Vec<Result<Vec<u8>>>, usize) {
    let begun = Arc::new(OnceLock::new());
    let gate = Arc::clone(&begun);
    let server = Server::new(move |_| {
        let () = gate.wait();
        reply.clone()
    });
    let converter = Arc::new(converter(&server.url, &[BY_TOPIC, ("max.retries", "0")]));
    let runtime = tokio::runtime::Builder::new_current_thread()
        .build()
        .unwrap();
    let mut tasks = JoinSet::new();
    let waiting = Arc::new(AtomicUsize::new(100));
    for _ in 0..100 {
        let (converter, waiting) = (Arc::clone(&converter), Arc::clone(&waiting));
        let task = async move {
            let (mut headers, mut out) = (Vec::new(), Vec::new());
            waiting.fetch_sub(1, Ordering::SeqCst);
            let mut cx = EncodeContext::new("t", &mut headers);
            converter
                .encode(&mut cx, &data("A"), &mut out)
                .await
                .map(|_| out)
        };
        tasks.spawn_on(task, runtime.handle());
    }
    let results = runtime.block_on(async {
        while waiting.load(Ordering::SeqCst) > 0 {
            tokio::task::yield_now().await;
        }
        begun.set(()).unwrap();
        tasks.join_all().await
    });
    (results, server.lines().len())
}

#[test]
fn a_hundred_concurrent_first_uses_make_one_registration() {
    let (results, requests) = write_at_once(Reply::new(200, r#"{"id":7}"#));
    assert_eq!(
        results.into_iter().collect::<Result<Vec<_>>>().unwrap(),
        vec![framed(7); 100]
    );
    assert_eq!(requests, 1);
}

#[test]
fn concurrent_first_uses_share_one_failure() {
    let (results, requests) = write_at_once(Reply::new(503, ""));
    assert!(
        results
            .into_iter()
            .all(|result| result.unwrap_err().kind() == Unavailable)
    );
    assert_eq!(requests, 1);
}

#[test]
fn threads_with_equal_schemas_built_afresh_make_one_registration() {
    let (server, _) = empty_registry();
    let converter = converter(&server.url, &[BY_TOPIC]);
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                (0..200).for_each(|_| assert_eq!(write(&converter, &data("A")).unwrap(), framed(1)))
            });
        }
    });
    assert_eq!(server.lines().len(), 1);
}

#[test]
fn an_outage_is_not_remembered() {
    let server = Server::new(in_turn([
        Reply::new(503, ""),
        Reply::new(200, r#"{"id":1}"#),
    ]));
    let converter = converter(&server.url, &[BY_TOPIC, ("max.retries", "0")]);
    assert_fails(write(&converter, &data("A")), Unavailable, &[]);
    assert_eq!(write(&converter, &data("A")).unwrap(), framed(1));
}

#[test]
fn an_unknown_id_is_remembered_for_as_long_as_the_setting_says() {
    let (server, registry) = empty_registry();
    let patient = converter(
        &server.url,
        &[BY_TOPIC, ("missing.id.cache.ttl.sec", "3600")],
    );
    for _ in 0..1000 {
        assert_fails(
            read(&patient, &framed(1)),
            Data,
            &["no schema with the id 1"],
        );
    }
    assert_eq!(server.lines().len(), 2);

    let usual = converter(&server.url, &[BY_TOPIC]);
    read(&usual, &framed(1)).unwrap_err();
    register(&registry, "t-value", &schema("A"));
    std::thread::sleep(Duration::from_secs(1));
    read(&usual, &framed(1)).unwrap();
    read(&patient, &framed(1)).unwrap_err();
}

#[test]
fn the_latest_version_lasts_as_long_as_the_setting_says() {
    for (seconds, id) in [("-1", 1), ("3600", 1), ("0", 2)] {
        let registry = converter_registry::in_memory();
        let settings = [
            ("auto.register.schemas", "false"),
            ("use.latest.version", "true"),
            ("latest.cache.ttl.sec", seconds),
        ];
        let converter = converter_on(&registry, &settings);
        let ids = ["A", "B"].map(|name| {
            register(&registry, "t-value", &schema(name));
            write(&converter, &data("A")).unwrap()[4]
        });
        assert_eq!(ids, [1, id]);
    }
}

#[test]
fn full_caches_forget_and_stay_right() {
    let (server, _) = empty_registry();
    let settings = [
        BY_TOPIC,
        ("max.schemas.per.subject", "2"),
        ("schemas.cache.config", "2"),
    ];
    let converter = converter(&server.url, &settings);
    for id in (1..=50).chain(1..=50) {
        assert_eq!(
            write(&converter, &data(&format!("S{id}"))).unwrap(),
            framed(id)
        );
    }
    assert!(server.lines().len() > 80);
}

#[test]
fn each_cache_keeps_as_many_answers_as_its_setting_says() {
    // With one plan kept, every record asks the caches of answers again.
    let one_plan = ("schemas.cache.config", "1");
    let latest = [
        ("auto.register.schemas", "false"),
        ("use.latest.version", "true"),
    ];
    let cases: [&[_]; 4] = [
        &[
            BY_TOPIC,
            ("max.schemas.per.subject", "1"),
            ("schemas.cache.config", "5"),
        ],
        &[BY_TOPIC, ("max.schemas.per.subject", "5"), one_plan],
        &[
            BY_TOPIC,
            one_plan,
            latest[0],
            latest[1],
            ("latest.cache.size", "5"),
        ],
        &[one_plan, ("subject.name.strategy.cache.size", "5")],
    ];
    for settings in cases {
        let asks_again = |topics| {
            let (server, _) = empty_registry();
            let round = |converter: &dyn Converter| {
                for topic in (0..topics).map(|number| format!("t{number}")) {
                    let (mut headers, mut out) = (Vec::new(), Vec::new());
                    let mut cx = EncodeContext::new(&topic, &mut headers);
                    let _ = block_on(converter.encode(&mut cx, &data("S"), &mut out)).unwrap();
                }
                server.lines().len()
            };
            round(&converter(&server.url, &[BY_TOPIC]));
            let converter = converter(&server.url, settings);
            round(&converter) < round(&converter)
        };
        assert_eq!([5, 6].map(asks_again), [false, true], "{settings:?}");
    }
}

#[test]
fn large_schemas_count_as_several_plans_and_answers() {
    let settings = [
        BY_TOPIC,
        ("max.schemas.per.subject", "80"),
        ("schemas.cache.config", "80"),
    ];
    // A schema is fetched again only if both its plan and the registry's answer have fallen out.
    let is_fetched_again = |count: i32, size: usize| {
        let (server, registry) = empty_registry();
        for id in 1..=count {
            let name = format!("S{id}{}", "x".repeat(size));
            register(&registry, "t-value", &schema(&name));
        }
        let converter = converter(&server.url, &settings);
        let round = || {
            (1..=count).for_each(|id| drop(read(&converter, &framed(id)).unwrap()));
            let lines = server.lines();
            lines
                .iter()
                .filter(|it| it.contains("/schemas/ids/"))
                .count()
        };
        round() < round()
    };
    assert!(!is_fetched_again(30, 100));
    assert!(!is_fetched_again(4, 100 << 10));
    assert!(is_fetched_again(30, 100 << 10));
}
