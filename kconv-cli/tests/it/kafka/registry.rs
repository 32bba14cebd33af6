//! Which registry the schema ids in a topic belong to.

use super::{FOLDER, Kafka};
use crate::support::{TOTAL, order};

#[test]
fn a_clients_file_may_name_the_registry() {
    let kafka = Kafka::new();
    kafka.sandbox.write(
        "client.properties",
        "schema.registry.url=file:elsewhere\ninterceptor.classes=a.B\n",
    );
    let produced = kafka.run(
        "produce -F client.properties -t t --from json --to avro",
        order(1, TOTAL),
    );
    assert!(produced.failed(0).contains("interceptors cannot be loaded"));
    kafka
        .run("consume -t t -e --from avro --registry file:elsewhere", "")
        .ok();
    kafka
        .run(
            &format!("consume -t t -e --from avro -F client.properties {FOLDER}"),
            "",
        )
        .failed(2);
}

#[test]
fn the_default_folder_serves_a_topic_only_if_it_is_named() {
    let kafka = Kafka::new();
    for command in [
        "produce --from json --to avro",
        "produce --from json --to json --to-set key.converter=Protobuf",
        "consume -e --from json-schema",
    ] {
        let errors = kafka
            .run(&format!("{command} -t t"), order(1, TOTAL))
            .failed(2);
        assert!(errors.contains("--registry URL"), "{errors}");
    }
    // The files at the other end may have the folder's ids.
    kafka
        .run("produce -t t --from json --to json", order(1, TOTAL))
        .ok();
    let dump = kafka.run("consume -t t -e --from json --to avro", "").ok();
    kafka.run("produce -t t --from avro --to json", &dump).ok();
    let own = "--to-set value.converter.schema.registry.url=mock://own";
    kafka
        .run(&format!("produce -t t --from avro --to avro {own}"), dump)
        .ok();
}

#[test]
fn keys_take_the_default_folders_ids_to_a_topic_only_if_it_is_named() {
    let kafka = Kafka::new();
    let to_avro = "convert --from string --to avro --to-set key.converter=Avro --from-set key.converter=String --input-format messages";
    let dump = kafka
        .sandbox
        .run(to_avro, r#"{"topic":"t","key":"k","value":"v"}"#)
        .ok();
    let errors = kafka.run("produce --from avro --to json", &dump).failed(2);
    assert!(errors.contains("key.converter=AvroConverter"), "{errors}");
    kafka
        .run(&format!("produce --from avro --to avro {FOLDER}"), &dump)
        .ok();

    let explained = kafka.run("explain -t t", "").ok();
    assert!(
        explained.contains("no schema registry is named") && !explained.contains("kconv-registry"),
        "{explained}"
    );
    let errors = kafka.run("explain -t t --from avro", "").failed(2);
    assert!(errors.contains("--registry URL"), "{errors}");
    kafka
        .run(&format!("explain -t t --from avro {FOLDER}"), "")
        .ok();
}

#[test]
fn the_default_folder_is_read_if_it_is_named_beside_a_clients_registry() {
    let kafka = Kafka::new();
    kafka
        .sandbox
        .write("client.properties", "schema.registry.url=file:elsewhere\n");
    let avro = kafka
        .sandbox
        .run("convert --from json --to avro", order(1, TOTAL))
        .ok();
    let produce = format!("produce -F client.properties -t t --from avro --to avro {FOLDER}");
    kafka.run(&produce, avro).ok();
    let read = kafka.run(
        &format!("consume -t t -e --from avro --to readable {FOLDER}"),
        "",
    );
    assert_eq!(read.ok().lines().count(), 1);
}

#[test]
fn a_dump_is_produced_under_its_own_schema_in_another_registry() {
    let kafka = Kafka::new();
    let text = "{\"type\": \"enum\", \"name\": \"E\", \"symbols\": [\"A\", \"B\"]}\n";
    kafka.sandbox.write("e.avsc", text);
    let write = "convert --schema e.avsc --to avro --topic old --registry file:old";
    let dump = kafka.sandbox.run(write, r#""B""#).ok();
    let from = "--from avro --from-set schema.registry.url=file:old";
    kafka
        .run(&format!("produce -t t {from} --to avro {FOLDER}"), dump)
        .ok();
    let latest = format!("produce -t t --schema latest --to avro {FOLDER}");
    kafka.run(&latest, r#""A""#).ok();

    assert_eq!(
        kafka.sandbox.run("schema fetch --subject t-value", "").ok(),
        text
    );
    let consumed = kafka.run(&format!("consume -t t -e --from avro {FOLDER}"), "");
    assert_eq!(consumed.ok(), "\"B\"\n\"A\"\n");
}
