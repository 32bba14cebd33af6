use converter_core::{Params, Result, Setting, Settings};

use crate::support::{complaint, params, warnings_of};

const ENVELOPE: Setting = Setting::boolean("schemas.enable", "An envelope.").with_default("true");
const SIZE: Setting = Setting::integer("cache.size", "A size.")
    .between(1, 9)
    .with_default("5")
    .also_named(&["old.size"]);
const FORMAT: Setting = Setting::choice("format", &["BASE64", "NUMERIC"], "A format.");
const URLS: Setting = Setting::list("urls", "Some URLs.");
const PIN: Setting = Setting::integer("pin", "A secret.").secret();
const HEADERS: Setting = Setting::text("request.header.*", "Headers.");
const RULES: Setting = Setting::text("rules", "Apply the rules elsewhere.").refused();
const STRATEGY: Setting = Setting::text("value.subject.name.strategy", "A strategy.");
const TABLE: &[Setting] = &[ENVELOPE, SIZE, FORMAT, URLS, PIN, HEADERS, RULES, STRATEGY];

fn read(lines: &[&str]) -> Result<Settings> {
    let text: String = lines
        .iter()
        .map(|line| format!("value.converter.{line}\n"))
        .collect();
    Settings::read(
        &Params::parse(&text, "file")?.under("value.converter."),
        TABLE,
    )
}

#[test]
fn values_are_trimmed_and_defaulted() {
    let settings = read(&[
        "format=numeric ",
        "urls=a , b",
        "request.header.X-Id=7 ",
        "rules=",
    ])
    .unwrap();
    assert!(settings.boolean(&ENVELOPE) && !settings.is_set(&ENVELOPE));
    assert_eq!(settings.size(&SIZE), 5);
    assert_eq!(settings.choice(&FORMAT), "NUMERIC");
    assert_eq!(settings.list(&URLS), ["a", "b"]);
    assert_eq!(
        settings.family(&HEADERS).collect::<Vec<_>>(),
        [("X-Id", "7")]
    );
    assert_eq!(settings.integer(&PIN), None);
}

#[test]
fn the_main_name_wins_over_an_older_one() {
    assert_eq!(read(&["old.size=2"]).unwrap().size(&SIZE), 2);
    assert_eq!(
        read(&["cache.size=3", "old.size=2"]).unwrap().size(&SIZE),
        3
    );
}

#[test]
fn every_problem_is_reported_with_its_place_and_advice() {
    let lines = [
        "schemas.enable=false # off",
        "old.size=\"2\"",
        "format=NUMBERIC",
        "rules=x",
    ];
    let error = read(&lines).unwrap_err();
    assert_eq!(error.setting(), Some("value.converter.schemas.enable"));
    assert_eq!(
        error.to_string(),
        "file:1: `value.converter.schemas.enable`: expected `true` or `false`, found `false # off`
 help: a comment needs a line of its own
file:2: `value.converter.old.size`: expected a whole number from 1 to 9, found `\"2\"`
 help: quotes are part of a value; leave them out
file:3: `value.converter.format`: expected one of `BASE64`, `NUMERIC`, found `NUMBERIC`
 help: did you mean `NUMERIC`?
file:4: `value.converter.rules`: it would change the result, and is not implemented
 help: Apply the rules elsewhere."
    );
}

#[test]
fn a_required_setting_may_not_be_blank() {
    let blank = params(&[("urls", " ")]);
    assert_eq!(
        complaint(Settings::read(&blank, &[URLS.required()])),
        "`urls`: it must be set"
    );
}

#[test]
fn unknown_names_get_a_warning_and_a_suggestion() {
    let lines = [
        "schema.enable=false",
        "subject.name.strategy=x",
        "password=hunter2",
    ];
    assert_eq!(
        warnings_of(|| drop(read(&lines).unwrap())),
        [
            "file:1: `value.converter.schema.enable` is unknown and has no effect; did you mean `value.converter.schemas.enable`?",
            "file:2: `value.converter.subject.name.strategy` is unknown and has no effect; did you mean `value.converter.value.subject.name.strategy`?",
            "file:3: `value.converter.password` is unknown and has no effect",
        ]
    );
    let others = params(&[("topics", "a")]);
    assert!(warnings_of(|| drop(Settings::read_among_others(&others, TABLE))).is_empty());
}

#[test]
fn secrets_and_passwords_in_urls_are_hidden() {
    assert!(complaint(read(&["pin=hunter2"])).ends_with("found `***SENSITIVE***`"));

    let settings = read(&["urls=http://bob:hun/t@er2@one,https://two", "pin=1234"]).unwrap();
    assert_eq!(
        settings.shown(&URLS),
        "http://***SENSITIVE***@one,https://two"
    );
    assert!(!format!("{settings:?}").contains("1234"));
}
