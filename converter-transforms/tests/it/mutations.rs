//! Valid patterns with a few faults never cause a panic. `KCONV_MUTATIONS` sets their number.

use converter_core::{Data, ErrorKind, Record, Result};
use fastrand::Rng;

use crate::support::{record, try_build};

/// Runs `check` on a generator and each of `seeds` in turn.
fn rounds<T>(seeds: &[T], count: usize, check: impl Fn(&mut Rng, &T)) {
    let count = std::env::var("KCONV_MUTATIONS").map_or(count, |count| count.parse().unwrap());
    let mut random = Rng::with_seed(9);
    seeds
        .iter()
        .cycle()
        .take(count)
        .for_each(|seed| check(&mut random, seed));
}

/// `text` with up to two places replaced by some of the blank-separated `pieces`, or by nothing.
fn mutant(random: &mut Rng, text: &str, pieces: &str) -> String {
    let pieces: Vec<_> = pieces.split(' ').chain(["", " "]).collect();
    let mut text: Vec<char> = text.chars().collect();
    for _ in 0..random.usize(..3) {
        let start = random.usize(..=text.len());
        let end = text.len().min(start + random.usize(..3));
        text.splice(start..end, random.choice(&pieces).unwrap().chars());
    }
    text.into_iter().collect()
}

/// Settings fail at start-up, and records with a data error.
fn run(name: &str, settings: &[(&str, &str)], record: Record) -> Option<Record> {
    fn or_kind<T>(result: Result<T>, kind: ErrorKind) -> Option<T> {
        result
            .inspect_err(|error| assert_eq!(error.kind(), kind, "{error}"))
            .ok()
    }
    let transform = or_kind(try_build(name, settings), ErrorKind::Config)?;
    or_kind(transform.apply(record), ErrorKind::Data).map(Option::unwrap)
}

#[test]
fn date_patterns_and_dates() {
    let seeds = [
        (
            "yyyy-MM-dd'T'HH:mm:ss.SSSXXX",
            "2024-02-29T12:30:00.042+05:30",
        ),
        (
            "EEE, d MMMM yy hh:mm a z",
            "Thu, 29 February 24 12:30 PM GMT+1:00",
        ),
        ("G YYYY-'W'ww-u kk Z", "BC 1582-W41-4 24 -0800"),
        ("yyyyMMddHHmm", "202402291230"),
        ("yyyy DDD MM W F E K", "2024 060 02 5 5 Thu 0"),
    ];
    let letters = "G y YY M MMM w W D d F E u a H k K h m s S z Z X ' '' é";
    rounds(&seeds, 1500, |random, (pattern, text)| {
        let pattern = mutant(random, pattern, letters);
        let text = mutant(random, text, "0 9 - + : é 🙂 BC GMT 2147483647 99999999999");
        let millis = [i64::MIN, i64::MAX, random.i64(..) >> random.u32(..40)][random.usize(..3)];
        let allowed = if random.bool() { "all" } else { "none" };
        for (target, value) in [
            ("Date", Data::schemaless(text)),
            ("string", Data::schemaless(millis)),
        ] {
            let settings = [
                ("target.type", target),
                ("format", &pattern),
                ("allow.loss", allowed),
            ];
            run("TimestampConverter$Value", &settings, record(value));
        }
    });
}

#[test]
fn regular_expressions_and_replacements() {
    let seeds = [
        (r"([^.]+)\.(?<table>\w+)(_v\d{1,3})?$", "pg.orders_v2"),
        (r"(?i)\Qa.b\E(?<table>[a-z&&[^m]]*+)\1", "A.Bc"),
        (
            r"(?x) (?<table> \p{Alpha} | \u00e9 )+ (?<!x) \b # note",
            "éa",
        ),
    ];
    let syntax =
        r"\ \Q \E \k< \x{ \0 \c \u \p{ \2 \B \R ( ) (? (?<= (?m) [ ] ^ - && { } , * + ? | é 🙂";
    rounds(&seeds, 300, |random, (regex, topic)| {
        let regex = mutant(random, regex, syntax);
        let replacement = mutant(random, r"$1-${table}\$", r"$ \ { } 9 é");
        let topic = mutant(random, topic, ". a é 🙂 \n");
        run(
            "RegexRouter",
            &[("regex", &regex), ("replacement", &replacement)],
            Record::new(topic),
        );
    });
}
