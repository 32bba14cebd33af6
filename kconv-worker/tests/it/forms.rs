//! What `validate` gives to a UI that builds a form.

use kconv_worker::Worker;
use serde_json::{Value, json};

use crate::http::serve;
use crate::support::Cluster;

const VALIDATE: &str = "PUT /connector-plugins/TopicCopy/config/validate";

fn find<'a>(form: &'a Value, name: &str) -> Option<&'a Value> {
    let mut fields = form["configs"].as_array().unwrap().iter();
    fields.find(|field| field["definition"]["name"] == name)
}

#[track_caller]
fn definition<'a>(form: &'a Value, name: &str) -> &'a Value {
    &find(form, name).unwrap()["definition"]
}

#[track_caller]
fn value<'a>(form: &'a Value, name: &str) -> &'a Value {
    &find(form, name).unwrap()["value"]
}

fn has(list: &Value, item: &str) -> bool {
    list.as_array().unwrap().contains(&json!(item))
}

#[test]
fn fields_come_in_groups_with_labels() {
    let cluster = Cluster::new(&[]);
    let (running, api) = serve(&cluster, &Worker::new(), "");
    let form = api.call(VALIDATE, "{}", 200).json();
    let groups = json!([
        "Common",
        "Target",
        "Transforms",
        "Predicates",
        "Error Handling",
        "Exactly Once Support",
        "Limits"
    ]);
    assert_eq!(form["groups"], groups);
    assert_eq!(
        *definition(&form, "target.partition"),
        json!({
            "name": "target.partition", "display_name": "Target partition", "type": "STRING",
            "required": false, "default_value": "key", "importance": "MEDIUM", "width": "MEDIUM",
            "group": "Target", "order_in_group": 2, "dependents": [],
            "documentation": "Whether a record's partition is chosen by its new key, or keeps its number.",
        })
    );
    let partition = value(&form, "target.partition");
    assert_eq!(partition["recommended_values"], json!(["key", "same"]));
    let delay = definition(&form, "errors.retry.delay.max.ms");
    assert_eq!(delay["display_name"], "Errors retry delay max (ms)");
    assert_eq!(delay["width"], "SHORT");
    assert_eq!(definition(&form, "topics")["importance"], "HIGH");

    let fields = form["configs"].as_array().unwrap().iter();
    let definitions = Value::from_iter(fields.map(|it| it["definition"].clone()));
    assert_eq!(api.get("/connector-plugins/TopicCopy/config"), definitions);
    running.stop();
}

#[test]
fn what_is_chosen_brings_its_own_fields() {
    let cluster = Cluster::new(&[]);
    let (running, api) = serve(&cluster, &Worker::new(), "");
    let config = json!({
        "name": "c", "topics": "t", "target.topic": "u", "target.value.converter": "Json",
        "transforms": "route, later", "transforms.route.type": "RegexRouter",
        "transforms.route.regex": "(", "transforms.route.replacement": "x",
        "predicates": "gone", "predicates.gone.type": "RecordIsTombstone",
        "target.producer.sasl.password": "hunter2", "target.bootstrap.servers": "127.0.0.1:1",
    });
    let form = api.call(VALIDATE, &config.to_string(), 200).json();

    let converter = find(&form, "target.value.converter").unwrap();
    let json_converter = "org.apache.kafka.connect.json.JsonConverter";
    assert!(has(
        &converter["value"]["recommended_values"],
        json_converter
    ));
    let envelope = "target.value.converter.schemas.enable";
    assert!(has(&converter["definition"]["dependents"], envelope));
    assert_eq!(
        definition(&form, envelope)["group"],
        "Target value converter"
    );
    assert_eq!(find(&form, "value.converter.schemas.enable"), None);

    assert_eq!(
        definition(&form, "transforms")["dependents"],
        json!(["transforms.route.type", "transforms.later.type"])
    );
    let regex = find(&form, "transforms.route.regex").unwrap();
    assert_eq!(regex["definition"]["group"], "Transforms: route");
    assert_eq!(regex["value"]["errors"].as_array().unwrap().len(), 1);
    let unchosen = value(&form, "transforms.later.type");
    let router = "org.apache.kafka.connect.transforms.RegexRouter";
    assert!(has(&unchosen["recommended_values"], router));
    assert!(!has(&unchosen["recommended_values"], json_converter));
    let predicate = value(&form, "transforms.route.predicate");
    assert_eq!(predicate["recommended_values"], json!(["gone"]));

    let member = value(&form, "target.producer.sasl.password");
    assert_eq!(member["value"], "***SENSITIVE***");
    running.stop();
}

#[test]
fn a_switch_that_is_off_hides_its_dependents() {
    const DEPENDENT: &str = "errors.log.include.messages";
    let cluster = Cluster::new(&[]);
    let (running, api) = serve(&cluster, &Worker::new(), "");
    for (config, is_visible) in [
        (json!({}), false),
        (json!({"errors.log.enable": true}), true),
        (json!({DEPENDENT: true}), true),
    ] {
        let form = api.call(VALIDATE, &config.to_string(), 200).json();
        let switch = definition(&form, "errors.log.enable");
        assert_eq!(switch["dependents"], json!([DEPENDENT]));
        assert_eq!(value(&form, DEPENDENT)["visible"], is_visible, "{config}");
    }
    running.stop();
}
