//! Apicurio's and Glue's converters beside Java's own, in both directions.

use kconv_test_servers::{Artifact, Jvm, Moto, run};
use serde_json::{Value, json};

use super::apicurio::{REGISTRY, orders};
use crate::binary::{Outcome, Sandbox, items};

const APICURIO: Artifact<'_> = [
    "io.apicurio",
    "apicurio-registry-utils-converter",
    "2.6.13.Final",
];
const GLUE: Artifact<'_> = [
    "software.amazon.glue",
    "schema-registry-kafkaconnect-converter",
    "1.1.9",
];
const PROGRAM: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/java/ConvertValues.java");

const APICURIO_AVRO: &str = "io.apicurio.registry.utils.converter.AvroConverter";
const APICURIO_JSON: &str = "io.apicurio.registry.utils.converter.ExtJsonConverter";
const GLUE_AVRO: &str = "com.amazonaws.services.schemaregistry.kafkaconnect.AWSKafkaAvroConverter";

/// A folder in which each case has the files `NAME.properties`, `NAME.input` and so on.
struct Comparison {
    sandbox: Sandbox,
    environment: Vec<(&'static str, String)>,
    /// For the one run of Java, which takes seconds to start.
    javas_arguments: Vec<String>,
}

impl Comparison {
    fn new(environment: Vec<(&'static str, String)>) -> Self {
        let comparison = Self {
            sandbox: Sandbox::new(),
            environment,
            javas_arguments: Vec::new(),
        };
        let json = "org.apache.kafka.connect.json.JsonConverter";
        comparison.set("json", json, "replace.null.with.default=false");
        comparison
    }

    fn set(&self, name: &str, class: &str, settings: &str) {
        let own = items(settings).map(|(name, value)| format!(" | value.converter.{name}={value}"));
        let all = format!(
            "key.converter=ByteArrayConverter | header.converter=ByteArrayConverter | \
             value.converter={class}{}",
            String::from_iter(own)
        );
        self.sandbox
            .write_settings(&format!("{name}.properties"), &all);
    }

    /// We write the input. Java is to write it too, and to read what we wrote.
    fn add(&mut self, name: &str, class: &str, settings: &str, input: &[Value]) {
        self.set(name, class, settings);
        let lines = input.iter().map(|message| format!("{message}\n"));
        self.sandbox
            .write(&format!("{name}.input"), String::from_iter(lines));
        let ours = self.convert("json", name, &format!("{name}.input"));
        self.sandbox
            .write(&format!("{name}.ours"), ours.ok().join("\n"));
        self.ask_java(
            "json",
            name,
            &format!("{name}.input"),
            &format!("{name}.javas"),
        );
        self.ask_java(
            name,
            "json",
            &format!("{name}.ours"),
            &format!("{name}.read"),
        );
    }

    fn ask_java(&mut self, from: &str, to: &str, input: &str, output: &str) {
        let settings = [from, to].map(|name| format!("{name}.properties"));
        self.javas_arguments
            .extend(settings.into_iter().chain([input.into(), output.into()]));
    }

    fn run_java(&self, converter: Artifact<'_>) {
        let mut java = Jvm::QuickStart.program(PROGRAM, self.sandbox.folder(), &[converter]);
        java.args(&self.javas_arguments)
            .envs(self.environment.iter().cloned());
        run(java.current_dir(self.sandbox.folder()));
    }

    fn kconv(&self, arguments: &str) -> Outcome {
        self.sandbox.run_with(&self.environment, arguments)
    }

    fn convert(&self, from: &str, to: &str, input: &str) -> Outcome {
        self.kconv(&format!(
            "convert {input} --from {from}.properties --to {to}.properties \
             --input-format messages --output-format messages"
        ))
    }

    /// The messages of a file in one spelling, whoever wrote it.
    fn messages(&self, file: &str) -> Vec<String> {
        let copy = "--from bytes --to bytes --input-format messages --output-format messages";
        self.kconv(&format!("convert {file} {copy}")).ok()
    }

    /// Equal ids also show that both registered the same text.
    #[track_caller]
    fn assert_same_bytes(&self, name: &str) {
        let [ours, javas] = ["ours", "javas"].map(|it| self.messages(&format!("{name}.{it}")));
        assert_eq!(ours, javas, "{name}");
    }

    /// Each reads from the other's messages the payloads of the input, and the same schemas.
    #[track_caller]
    fn assert_both_read(&self, name: &str) {
        let we_read = self.convert(name, "json", &format!("{name}.javas")).ok();
        let [input, java_read] = ["input", "read"].map(|it| self.messages(&format!("{name}.{it}")));
        assert_eq!(
            parts(&we_read, "payload"),
            parts(&input, "payload"),
            "{name}"
        );
        assert_eq!(
            parts(&java_read, "payload"),
            parts(&input, "payload"),
            "{name}"
        );
        assert_eq!(
            parts(&we_read, "schema"),
            parts(&java_read, "schema"),
            "{name}"
        );
    }
}

/// A member of each message's envelope, or null for a tombstone.
fn parts(messages: &[String], member: &str) -> Vec<Value> {
    let part = |line: &String| {
        let message: Value = serde_json::from_str(line).unwrap();
        let envelope = message["value"].as_str().unwrap_or("null");
        serde_json::from_str::<Value>(envelope).unwrap()[member].take()
    };
    messages.iter().map(part).collect()
}

fn message(topic: &str, schema: &Value, payload: &Value) -> Value {
    let envelope = json!({"schema": schema, "payload": payload});
    json!({"topic": topic, "key": null, "value": envelope.to_string()})
}

/// Debezium's events, a tombstone, and an optional struct whose map needs a record of pairs.
fn records(topic: &str) -> Vec<Value> {
    let events = orders(topic).into_iter().step_by(50).map(|line| {
        let event: Value = serde_json::from_str(&line).unwrap();
        json!({"topic": topic, "key": null, "value": event["value"]})
    });
    let pairs = json!({"field": "m", "type": "map", "keys": {"type": "int32"}, "values": {"type": "int16"}});
    let schema =
        json!({"type": "struct", "name": "shop.Counts", "optional": true, "fields": [pairs]});
    let others = [
        json!({"topic": topic, "key": null, "value": null}),
        message(&format!("{topic}.counts"), &schema, &json!({"m": [[1, 2]]})),
    ];
    events.chain(others).collect()
}

/// A record of the `int32` fields with these names.
fn numbers(topic: &str, names: [&str; 2]) -> Value {
    let fields = names.map(|name| json!({"field": name, "type": "int32"}));
    message(
        topic,
        &json!({"type": "struct", "fields": fields}),
        &json!({"a": 1, "b": 2}),
    )
}

#[test]
#[ignore = "needs Apicurio and Java"]
fn apicurios_converters_agree_with_javas() {
    const STRATEGY: &str = "artifact-resolver-strategy=io.apicurio.registry.serde";
    let settings = |own: &str| {
        let all = format!("url={} | {own}", REGISTRY.own_url());
        String::from_iter(
            items(&all).map(|(name, value)| format!("apicurio.registry.{name}={value} | ")),
        )
    };
    let cases = [
        ("headers", String::new()),
        (
            "content-header",
            format!("use-id=contentId | {STRATEGY}.avro.strategy.TopicRecordIdStrategy"),
        ),
        (
            "eight-bytes",
            format!("headers.enabled=false | {STRATEGY}.avro.strategy.RecordIdStrategy"),
        ),
        (
            "four-bytes",
            "headers.enabled=false | as-confluent=true | find-latest=true | artifact.group-id=g"
                .into(),
        ),
        (
            "four-content",
            format!(
                "headers.enabled=false | id-handler=io.apicurio.registry.serde.Legacy4ByteIdHandler | use-id=contentId | {STRATEGY}.strategy.SimpleTopicIdStrategy"
            ),
        ),
    ];
    let mut all = Comparison::new(Vec::new());
    for (name, own) in &cases {
        let mut input = records(name);
        // Unlike Confluent's, these converters write the length of a value that is just bytes.
        if !own.contains("RecordIdStrategy") {
            input.push(message(
                &format!("{name}.bytes"),
                &json!({"type": "bytes"}),
                &json!("AQI="),
            ));
            input.push(numbers(&format!("{name}.unnamed"), ["a", "b"]));
        }
        all.add(
            name,
            APICURIO_AVRO,
            &settings(&format!("auto-register=true | {own}")),
            &input,
        );
    }
    all.add(
        "ext-json",
        APICURIO_JSON,
        &settings("auto-register=true"),
        &records("ext")[..5],
    );
    // Under a topic's strategy Java looks up another text than the one that it registers.
    let by_record = settings(&format!("{STRATEGY}.avro.strategy.RecordIdStrategy"));
    all.add(
        "by-record",
        APICURIO_AVRO,
        &by_record,
        &records("eight-bytes"),
    );
    all.set("looked-up", APICURIO_AVRO, &settings(""));
    all.add(
        "latest",
        APICURIO_AVRO,
        &settings("find-latest=true"),
        &records("headers"),
    );
    all.add(
        "pinned",
        APICURIO_AVRO,
        &settings("artifact.version=1"),
        &records("headers"),
    );
    // Java can register each record of a schema as an artifact of its own.
    let split = "auto-register=true | dereference-schema=false | artifact.artifact-id=split";
    all.set("split", APICURIO_AVRO, &settings(split));
    all.sandbox
        .write("split.input", records("split")[0].to_string());
    all.ask_java("json", "split", "split.input", "split.javas");
    all.run_java(APICURIO);

    let others = ["ext-json", "by-record", "latest", "pinned"];
    for name in cases.iter().map(|(name, _)| *name).chain(others) {
        all.assert_same_bytes(name);
        all.assert_both_read(name);
    }
    let read = all.convert("headers", "json", "split.javas").ok();
    assert_eq!(
        parts(&read, "payload"),
        parts(&all.messages("split.input"), "payload")
    );

    // The server's canonical form ignores the order of fields, on which the bytes depend.
    all.sandbox.write(
        "swapped",
        numbers("headers.unnamed", ["b", "a"]).to_string(),
    );
    all.convert("json", "looked-up", "swapped")
        .says(1, "does not have the schema");
    all.kconv(
        "convert swapped --input-format messages --from json --to headers.properties --dry-run",
    )
    .ok();
    all.convert("json", "looked-up", "swapped")
        .says(1, "does not have the schema");

    all.kconv("check headers.properties --connect")
        .says(0, "reaches Apicurio Registry");
    let explained = all.kconv(&format!(
        "explain headers.javas --registry {}",
        REGISTRY.url()
    ));
    assert!(explained.ok().concat().contains("a Debezium change event"));
}

#[test]
#[ignore = "needs moto and Java"]
fn glues_converter_agrees_with_javas() {
    let moto = Moto::start();
    let mut all = Comparison::new(moto.environment());
    let common = format!(
        "region=eu-west-1 | endpoint={} | avroRecordType=GENERIC_RECORD",
        moto.url()
    );
    let registering = format!("{common} | schemaAutoRegistrationEnabled=true");
    let mut input = records("plain");
    input.push(numbers("unnamed", ["a", "b"]));
    all.add("plain", GLUE_AVRO, &registering, &input);
    all.add("looked-up", GLUE_AVRO, &common, &input);
    let zlib = format!("{registering} | compression=ZLIB | schemaName=Shared | compatibility=NONE");
    all.add("zlib", GLUE_AVRO, &zlib, &input);
    all.run_java(GLUE);

    for name in ["plain", "looked-up"] {
        all.assert_same_bytes(name);
    }
    // Two implementations of zlib need not give the same bytes.
    for name in ["plain", "looked-up", "zlib"] {
        all.assert_both_read(name);
    }
    all.kconv("check plain.properties --connect")
        .says(0, "reaches AWS Glue");
    assert_signatures_pass(&moto, &mut all, &common);
}

/// moto checks a signature by making it again with AWS's own library for Python.
fn assert_signatures_pass(moto: &Moto, all: &mut Comparison, settings: &str) {
    let printed = moto.run_python(
        r#"
import boto3, json
def allowing(action, **more):
    return json.dumps({"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": action, **more}]})
iam = boto3.client("iam")
iam.create_user(UserName="ann")
iam.put_user_policy(UserName="ann", PolicyName="p", PolicyDocument=allowing("sts:*", Resource="*"))
role = iam.create_role(RoleName="reader", AssumeRolePolicyDocument=allowing("sts:AssumeRole", Principal={"AWS": "*"}))
iam.put_role_policy(RoleName="reader", PolicyName="p", PolicyDocument=allowing("glue:*", Resource="*"))
key = iam.create_access_key(UserName="ann")["AccessKey"]
print(role["Role"]["Arn"], key["AccessKeyId"], key["SecretAccessKey"])
"#,
    );
    let [role, id, secret] = Vec::from_iter(printed.split_whitespace())[..] else {
        panic!("{printed}")
    };
    moto.check_signatures();
    all.set(
        "role",
        GLUE_AVRO,
        &format!("{settings} | assumeRoleArn={role}"),
    );
    all.environment.push(("AWS_ACCESS_KEY_ID", id.to_owned()));
    all.convert("role", "json", "plain.javas")
        .says(3, "cannot assume the AWS role");
    all.environment
        .push(("AWS_SECRET_ACCESS_KEY", secret.to_owned()));
    all.convert("role", "json", "plain.javas").ok();
    all.convert("plain", "json", "plain.javas").says(3, "403");
}
