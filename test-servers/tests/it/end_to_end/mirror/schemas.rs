//! Copies whose schema ids are those of the target's registry.

use std::path::Path;

use kconv_test_servers::eventually;
use serde_json::Value;

use super::{SOURCE, TARGET, assert_arrives, numbered, source_of, worker};
use crate::binary::Sandbox;
use crate::end_to_end::stored::{FORMATS, STORED, copy};

const TRANSFER: &str = "transforms=ids | \
    transforms.ids.type=cricket.jmoore.kafka.connect.transforms.SchemaRegistryTransfer | \
    transforms.ids.src.schema.registry.url=file:registry | \
    transforms.ids.dest.schema.registry.url=file:target-registry | \
    transforms.ids.transfer.message.keys=false | transforms.ids.predicate=framed | \
    predicates=framed | predicates.framed.pattern=A[.]ids-framed-.* | \
    predicates.framed.type=org.apache.kafka.connect.transforms.predicates.TopicNameMatches";

#[test]
#[ignore = "needs two brokers"]
fn schemas_are_carried_to_the_targets_registry_in_all_three_formats() {
    // The ids of this folder count from 1, and those of a new one come from the schemas' text.
    let sandbox = Sandbox::new();
    copy(&Path::new(STORED).join("5432cc3/."), sandbox.folder());
    for format in FORMATS {
        let topic = format!("ids-framed-{format}");
        SOURCE.create(&topic, 1, &[]);
        let produce = format!(
            "produce -b {} -t {topic} --from bytes --to bytes --input-format messages \
             {format}.written.jsonl",
            SOURCE.address()
        );
        sandbox.run(&produce, &[]).ok();
    }
    SOURCE.create("ids-plain", 1, &[]);
    SOURCE.send("ids-plain", &numbered(0..3));
    let worker = worker(&sandbox);
    worker.put("ids", &source_of("ids-.*", TRANSFER));
    assert_arrives(&TARGET, "A.ids-plain", &numbered(0..3));

    for format in FORMATS {
        let topic = format!("ids-framed-{format}");
        let (remote, originals) = (format!("A.{topic}"), SOURCE.records(&topic));
        eventually(|| TARGET.records(&remote).len() == 2);
        for (mut copy, original) in TARGET.records(&remote).into_iter().zip(originals) {
            let (id, old_id) = (&mut copy.value.as_mut().unwrap()[1..5], &original.value);
            let old_id = &old_id.as_ref().unwrap()[1..5];
            assert_ne!(id, old_id);
            id.copy_from_slice(old_id);
            assert_eq!(copy, original);
        }
        let read = |address: String, topic: &str, registry: &str| {
            let consume = format!(
                "consume -b {address} -e -t {topic} --from {format} --to json \
                 --registry file:{registry} --output-format lines"
            );
            // A schema's version is that of its subject, which only the target has for this topic.
            let payload = |line: &String| line.parse::<Value>().unwrap()["payload"].take();
            Vec::from_iter(sandbox.run(&consume, &[]).ok().iter().map(payload))
        };
        assert_eq!(
            read(TARGET.address(), &remote, "target-registry"),
            read(SOURCE.address(), &topic, "registry")
        );
        let subjects = sandbox.run("schema list --registry file:target-registry", &[]);
        assert!(subjects.ok().concat().contains(&format!("{remote}-value")));
    }
}
