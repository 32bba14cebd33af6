//! `dead-letters summary` on files.

use serde_json::{Value, json};

use crate::support::Sandbox;

/// What Kafka Connect 4.3.0 wrote for three messages, as `kcat -J` prints it.
const JAVA: &str = include_str!("../fixtures/java-dead-letters.jsonl");

fn summary(arguments: &str, input: &str) -> Value {
    let outcome = Sandbox::new().run(&format!("dead-letters summary --json {arguments}"), input);
    serde_json::from_str(&outcome.ok()).unwrap()
}

fn letter(connector: &str, reason: &str) -> String {
    let headers = [
        ("topic", "t"),
        ("connector.name", connector),
        ("exception.message", reason),
    ];
    let headers = headers.map(|(name, value)| json!([format!("__connect.errors.{name}"), value]));
    json!({"topic": "dead", "value": "v", "headers": headers}).to_string() + "\n"
}

#[test]
fn our_letters_and_javas_are_grouped() {
    let sandbox = Sandbox::new();
    let line = |(offset, value)| {
        json!({"topic": "orders", "partition": 0, "offset": offset, "value": value}).to_string()
    };
    let values = ["alice", "bob says", r#"{"id":1}"#, r#"{"id":2}"#, "  carol"];
    let input = Vec::from_iter(values.into_iter().enumerate().map(line)).join("\n");
    let convert =
        "convert --from json --to json --from-set errors.tolerance=all --dead-letters ours";
    sandbox.run(convert, input).ok();
    sandbox.write("java", JAVA);
    sandbox.write(
        "odd",
        "{\"top\n{\"topic\":\"dead\"}\n".to_owned() + &letter("a\x1b[2J", "b\x07"),
    );
    insta::assert_snapshot!(sandbox.transcript(&[
        ("dead-letters summary ours java", ""),
        (
            "dead-letters summary ours java --connector java-sink --reason token --json",
            ""
        ),
        ("dead-letters summary java --stage key_converter", ""),
        ("dead-letters summary odd", ""),
    ]));
}

#[test]
fn values_in_reasons_make_no_groups_and_there_is_a_limit() {
    let word =
        |number: usize| String::from_iter(number.to_string().bytes().map(|it| char::from(it + 49)));
    let input = (0..500).map(|it| letter("c", &format!("no such customer: {}", word(it))));
    let input = String::from_iter(input);
    let groups = &summary("", &input)["groups"];
    assert_eq!(
        (&groups[0]["count"], &groups[0]["reason"]),
        (&json!(500), &json!("no such customer: …"))
    );
    assert_eq!(summary("--reason customer:", &input)["letters"], 500);

    let many = summary(
        "",
        &String::from_iter((0..1500).map(|it| letter(&word(it), "bad"))),
    );
    assert_eq!(many["groups"].as_array().unwrap().len(), 1000);
    assert_eq!(
        (&many["letters"], &many["ungrouped"]),
        (&json!(1500), &json!(500))
    );
}
