use converter_core::{ErrorKind, Params, Record};

use crate::support::{apply, build, plugin, try_build};

fn route(regex: &str, replacement: &str, topic: &str) -> String {
    let settings = [("regex", regex), ("replacement", replacement)];
    apply("RegexRouter", &settings, Record::new(topic))
        .topic
        .into()
}

fn matches(pattern: &str, topic: &str) -> bool {
    let params = Params::from_iter([("pattern", pattern)]);
    plugin("TopicNameMatches")
        .build_predicate(&params)
        .unwrap()
        .test(&Record::new(topic))
        .unwrap()
}

#[test]
fn patterns_mean_what_they_do_in_java() {
    let cases = [
        (r"\Qa.b\E+", "a.bb", "aXb"),
        (r"\w\d", "a1", "é١"),
        (r"(?U)\w\d", "é١", "-1"),
        (r"\p{Alpha}\p{javaLowerCase}", "Aé", "Éé"),
        (r"a\hb", "a b", "afb"),
        (r"(?i)é[a-c]", "éB", "ÉB"),
        (r"(?iu)é", "É", "E"),
        (r"(?i:a)b", "Ab", "AB"),
        (r"[a-z&&[^m]]+", "abc", "amc"),
        (r"[]\w-]+", "a-]", "a.b"),
        (r"a.", "ab", "a\r"),
        (r"a$\n*", "a\n", "a\n\n"),
        (r"(?x) a \. b  # comment", "a.b", "a . b"),
        (r"(?<half>\w+)-\k<half>1", "a-a1", "a-b1"),
        (r"(a)\11", "aa1", "aa"),
        (r"a*+b|a++a", "aab", "aaa"),
        (r"(?!_).*(?<!_dlq)", "orders", "orders_dlq"),
        (r".*\bb\B.*", "a.bc", "a_bc"),
        (r"\x41\u00e9\0142\uD83D\uDE42", "Aéb🙂", "Aéb"),
    ];
    for (pattern, matching, other) in cases {
        assert!(matches(pattern, matching), "{pattern} on {matching}");
        assert!(!matches(pattern, other), "{pattern} on {other}");
    }
}

#[test]
fn replacements_mean_what_they_do_in_java() {
    assert_eq!(route("(.*)", "$1_v2.$12024", "a"), "a_v2.a2024");
    assert_eq!(route(r"(x)?(?<name>\w+)", r"\$$1${name}\\", "a"), r"$a\");
    assert_eq!(route("a|ab", "x", "ab"), "xb");
    assert_eq!(route("a", "x", "ab"), "ab");
    assert_eq!(route("old-.*?", "", "old-orders"), "orders");
}

#[test]
fn bad_patterns_fail_at_start_up() {
    let deep = "(".repeat(10_000);
    let others = [
        "*.a",
        "(a",
        "a)",
        "[a",
        "[z-a]",
        "a{2,1}",
        r"\y",
        "(?P<a>b)",
        r"\p{Nothing}",
    ];
    for regex in others.into_iter().chain([&*deep, "((?=a){9999}){9999}"]) {
        let error =
            try_build("RegexRouter", &[("regex", regex), ("replacement", "x")]).unwrap_err();
        assert_eq!(
            (error.kind(), error.setting()),
            (ErrorKind::Config, Some("regex")),
            "{error}"
        );
    }
}

#[test]
fn a_search_is_bounded() {
    let router = build(
        "RegexRouter",
        &[("regex", r"((a|aa)(?!x))*\1b"), ("replacement", "x")],
    );
    let error = router
        .apply(Record::new("a".repeat(200) + "cb"))
        .unwrap_err();
    assert_eq!(
        error.message(),
        "the regular expression needs more than 1000000 steps"
    );
    let error = router.apply(Record::new("a".repeat(5000))).unwrap_err();
    assert!(error.message().contains("at most 1024 bytes"), "{error}");
}

#[test]
fn each_limit_holds_exactly() {
    let router = |regex: &str| try_build("RegexRouter", &[("regex", regex), ("replacement", "x")]);
    let nested = |levels| "(".repeat(levels) + "a" + &")".repeat(levels);
    assert!(router(&nested(30)).is_ok() && router(&nested(31)).is_err());
    assert!(router("(a{100}){100}").is_ok() && router("a{10001}").is_err());

    // Each further letter doubles the steps.
    let doubling = router(r"(?:a(?!x)|a(?!y))*b").unwrap();
    let ends = |length| {
        doubling
            .apply(Record::new("a".repeat(length) + "cb"))
            .is_ok()
    };
    assert!(ends(17) && !ends(18));

    let any = router(".*").unwrap();
    let routes = |length| any.apply(Record::new("a".repeat(length))).is_ok();
    assert!(routes(1024) && !routes(1025));
}
