//! What `TopicCopy` refuses before it starts. Its tasks need brokers, so their
//! tests are the worker's.
#![allow(clippy::unwrap_used)]

use kconv::{Params, Result};
use kconv_connector::bench::Bench;

fn check(more: &[(&str, &str)]) -> Result<Bench> {
    let settings = Params::from_iter(more.iter().copied()).with("topics", "a,a.x");
    Bench::new(&kconv_topic_copy::plugin(), &settings)
}

#[test]
fn each_fault_names_its_setting() {
    for (name, value, problem) in [
        (
            "target.topic",
            "${topic}.x",
            "`a.x` is both read and written",
        ),
        ("target.topic", "a b", "no topic's name"),
        ("target.value.converter", "Jsno", "no converter"),
        (
            "target.producer.acks",
            "1",
            "needs `target.bootstrap.servers`",
        ),
    ] {
        let error = check(&[("target.topic", "b"), (name, value)]).unwrap_err();
        assert_eq!(error.setting(), Some(name));
        assert!(error.to_string().contains(problem), "{error}");
    }
}

#[test]
fn a_topic_may_keep_its_name_on_another_cluster() {
    assert!(check(&[]).is_err());
    check(&[("target.bootstrap.servers", "other.invalid:1")]).unwrap();
}
