//! Apicurio's and Glue's messages and classes, without their registries.

use crate::support::Sandbox;

/// One message in each of Apicurio's three framings, and one in Glue's.
const MESSAGES: [&str; 4] = [
    r#"{"topic":"prefix","value":{"base64":"AAAAAAAAAAAHAg=="}}"#,
    r#"{"topic":"header","value":{"base64":"Ag=="},"headers":[["apicurio.value.contentId",{"base64":"AAAAAAAAAAc="}]]}"#,
    r#"{"topic":"json","offset":0,"partition":0,"value":"{\"schemaId\":7,\"payload\":1}"}"#,
    r#"{"topic":"glue","value":{"base64":"AwC5xn/ubXtMhZ6SNPdFTRS8Ag=="}}"#,
];

#[test]
fn explain_and_the_error_of_another_converter_recognise_them() {
    let convert = "convert --from avro --to json --registry mock://vendors";
    let all = MESSAGES.join("\n");
    let mut runs = vec![("explain", &*all)];
    runs.extend(MESSAGES.map(|message| (convert, message)));
    insta::assert_snapshot!(Sandbox::new().transcript(&runs));
}

#[test]
fn their_converters_name_the_converter_of_another_framing() {
    let sandbox = Sandbox::new();
    // These messages are refused before any request.
    sandbox.write(
        "glue.properties",
        "key.converter=String\nvalue.converter=AWSKafkaAvroConverter\n\
         value.converter.region=eu-west-1\nvalue.converter.endpoint=http://127.0.0.1:1\n",
    );
    let confluents = r#"{"topic":"t","value":{"base64":"AAAAAAcC"}}"#;
    for (message, class) in [
        (
            MESSAGES[0],
            "io.apicurio.registry.utils.converter.AvroConverter",
        ),
        (confluents, "io.confluent.connect.avro.AvroConverter"),
    ] {
        let error = sandbox
            .run("convert --from glue.properties --to json", message)
            .failed(1);
        assert!(
            error.contains(&format!("try value.converter={class}")),
            "{error}"
        );
    }
}

#[test]
fn a_short_name_is_confluents_and_their_other_classes_are_refused() {
    let sandbox = Sandbox::new();
    let check = |class: &str| {
        let settings = format!(
            "key.converter=String\nvalue.converter={class}\nschema.registry.url=mock://v\n"
        );
        sandbox
            .write("sink.properties", settings)
            .run("check sink.properties", "")
    };
    check("AvroConverter").ok();
    for class in [
        "com.amazonaws.services.schemaregistry.kafkaconnect.jsonschema.JsonSchemaConverter",
        "io.apicurio.registry.utils.converter.SerdeBasedConverter",
    ] {
        let error = check(class).failed(2);
        assert!(
            error.contains("implemented") && !error.contains("io.confluent"),
            "{error}"
        );
    }
}
