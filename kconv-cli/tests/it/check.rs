//! `kconv check`.

use crate::support::Sandbox;

#[test]
fn problems_and_settings_in_effect() {
    let sandbox = Sandbox::new();
    let avro =
        "key.converter=StringConverter\nvalue.converter=io.confluent.connect.avro.AvroConverter\n";
    sandbox.write(
        "worker.properties",
        format!("{avro}value.converter.schema.registry.url=mock://check\n"),
    );
    sandbox.write(
        "sink.json",
        r#"{"name":"s","config":{"connector.class":"com.example.Sink","password":"hunter2"}}"#,
    );
    sandbox.write(
        "slips.properties",
        format!(
            "{avro}value.converter.schema.registry.url=https://ann:hunter2@registry.example\n\
             value.converter.basic.auth.credentials.source=URL\n\
             value.converter.subject.name.strategy=io.confluent.kafka.serializers.subject.RecordNameStrategy\n\
             value.convertor.enhanced.avro.schema.support=true\n"
        ),
    );
    sandbox.write(
        "bad.properties",
        "key.converter=org.apache.kafka.connect.storage.StrnigConverter\n\
         value.converter=JsonConverter\nvalue.converter.schemas.enable=false # off\n\
         errors.tolerance=some\ntransforms=route\ntransforms.route.type=RegexRouter\n\
         transforms.route.regex=(\ntransforms.route.replacement=x\n",
    );
    let transcript = sandbox.transcript(&[
        ("check sink.json --worker worker.properties --connect", ""),
        ("check slips.properties", ""),
        ("check bad.properties", ""),
    ]);
    insta::assert_snapshot!(transcript);
}

#[test]
fn connecting_names_the_step_that_fails() {
    let closed_port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let sandbox = Sandbox::new();
    sandbox.write(
        "sink.properties",
        format!(
            "key.converter=String\nvalue.converter=Avro\nschema.registry.url=http://{closed_port}"
        ),
    );
    sandbox.run("check sink.properties", "").ok();
    let errors = sandbox.run("check sink.properties --connect", "").failed(3);
    assert!(
        errors.contains("the value converter") && errors.contains("connection failed"),
        "{errors}"
    );
}

#[test]
fn a_built_in_connector_is_checked_whole() {
    let sandbox = Sandbox::new();
    sandbox.write("sink.properties", "name=out\nconnector.class=FileStreamSink\ntasks.max=2");
    assert!(sandbox.run("check sink.properties", "").failed(2).contains("`topics.regex`"));
    sandbox.write("sink.properties", sandbox.read("sink.properties") + "\ntopics=orders");
    assert!(sandbox.run("check sink.properties", "").ok().contains("topics=orders\n"));
}

#[cfg(not(feature = "kafka"))]
#[test]
fn a_binary_without_a_client_says_how_to_get_one() {
    let (from, to) = ("-b broker -t t --from json", "--to json");
    for command in [
        "worker w".to_owned(),
        format!("consume {from}"),
        format!("produce {from} {to}"),
        format!("explain {from}"),
    ] {
        assert!(Sandbox::new().run(&command, "").failed(2).contains("--features kafka"));
    }
}
