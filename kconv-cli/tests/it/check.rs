//! `kconv check`.

use crate::support::Sandbox;

#[test]
fn only_json_may_leave_the_name_to_a_path() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "body.json",
        r#"{"connector.class":"FileStreamSource","topic":"t"}"#,
    );
    assert!(sandbox.run("check body.json", "").failed(0).contains("PUT"));
    sandbox.write("in.properties", "connector.class=FileStreamSource\ntopic=t");
    assert!(
        sandbox
            .run("check in.properties", "")
            .failed(2)
            .contains("`name`")
    );
}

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
    let closed_port = format!("127.0.0.1:{}", kconv_test_servers::free_port());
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
    sandbox.write(
        "sink.properties",
        "name=out\nconnector.class=FileStreamSink\ntasks.max=2",
    );
    assert!(
        sandbox
            .run("check sink.properties", "")
            .failed(2)
            .contains("`topics.regex`")
    );
    sandbox.write(
        "sink.properties",
        sandbox.read("sink.properties") + "\ntopics=orders",
    );
    assert!(
        sandbox
            .run("check sink.properties", "")
            .ok()
            .contains("topics=orders\n")
    );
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
        assert!(
            Sandbox::new()
                .run(&command, "")
                .failed(2)
                .contains("--features kafka")
        );
    }
}

#[test]
fn only_settings_without_effect_get_a_warning() {
    let sandbox = Sandbox::new();
    let avro = "key.converter=String\nvalue.converter=Avro\nschema.registry.url=mock://check\n\
                auto.register.schemas=false\n";
    let transform = "transforms=ts\ntransforms.ts.type=Filter\n";
    sandbox.write("client.properties", format!("{avro}{transform}"));
    let run = sandbox.run("check client.properties", "");
    assert_eq!(run.stderr, "ok: client.properties\n");

    let worker = "bootstrap.servers=broker:9092\noffset.storage.file.filename=offsets\n";
    sandbox.write("worker.properties", format!("{avro}{worker}"));
    let run = sandbox.run("check worker.properties", "");
    assert!(
        run.stderr
            .contains("`value.converter.auto.register.schemas`"),
        "{}",
        run.stderr
    );
    run.ok();
}

#[test]
fn a_file_that_is_not_utf_8_is_named_with_the_cure() {
    let sandbox = Sandbox::new();
    let utf_16: Vec<u8> = "a=b".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [
        b"name=Zo\xeb".to_vec(),
        [&[0xff, 0xfe], &utf_16[..]].concat(),
        utf_16,
    ] {
        sandbox.write("saved.avsc", bytes);
        for command in ["check saved.avsc", "convert --schema saved.avsc --to json"] {
            let errors = sandbox.run(command, "").failed(2);
            assert!(
                errors.contains("saved.avsc") && errors.contains("saved as UTF-8"),
                "{errors}"
            );
        }
    }
}

#[test]
fn the_query_of_a_url_is_never_shown() {
    let closed_port = format!("127.0.0.1:{}", kconv_test_servers::free_port());
    let (sandbox, url) = (
        Sandbox::new(),
        format!("http://{closed_port}/?apikey=hunter2"),
    );
    let oauth = format!(
        "bearer.auth.credentials.source=OAUTHBEARER\nbearer.auth.issuer.endpoint.url={url}\n\
         bearer.auth.client.id=a\nbearer.auth.client.secret=b"
    );
    for (scheme, more, status) in [("http", "", 3), ("ftp", "", 2), ("http", &*oauth, 3)] {
        let registry = format!("schema.registry.url={}", url.replace("http", scheme));
        sandbox.write(
            "sink",
            format!("key.converter=String\nvalue.converter=Avro\n{registry}\n{more}"),
        );
        let run = sandbox.run("check sink --connect", "");
        let shown = run.text().to_owned() + &run.failed(status);
        assert!(
            shown.contains("/?***SENSITIVE***") && !shown.contains("hunter2"),
            "{shown}"
        );
    }
}

#[cfg(feature = "kafka")]
#[test]
fn a_connector_is_checked_with_its_workers_clients() {
    let sandbox = Sandbox::new();
    let check = |worker: &str, connector: &str| {
        let converters = "key.converter=String\nvalue.converter=String";
        sandbox.write(
            "worker",
            format!("bootstrap.servers=b.invalid:1\n{converters}\n{worker}"),
        );
        sandbox.write(
            "sink",
            format!("name=s\nconnector.class=FileStreamSink\ntopics=t\n{connector}"),
        );
        sandbox.run("check sink --worker worker", "")
    };
    for (worker, connector, named) in [
        (
            "consumer.isolation.level=some",
            "",
            "worker:4: `consumer.isolation.level`",
        ),
        ("security.protocol=SASL_SSL", "", "`sasl.mechanism`"),
        (
            "producer.acks=1",
            "producer.override.enable.idempotence=true",
            "`acks=all`",
        ),
        (
            "connector.client.config.override.policy=None",
            "consumer.override.group.id=g",
            "policy",
        ),
        (
            "",
            "connector.class=com.example.Sink\nproducer.override.linger.ms=-1",
            "linger.ms",
        ),
        (
            "security.protocol=SSL\nssl.ca.location=missing.pem",
            "",
            "ssl.ca.location",
        ),
    ] {
        let errors = check(worker, connector).failed(2);
        assert!(errors.contains(named), "{errors}");
    }
    let run = check("consumer.fetch.max.bytes=524288", "");
    assert_eq!(run.stderr, "ok: sink\n");
    let listed = run.ok();
    for default in [
        "producer.enable.idempotence=true (Java: false)",
        "consumer.isolation.level=read_committed (Java: read_uncommitted)",
        "consumer.auto.offset.reset=",
    ] {
        assert!(
            listed.contains(default) && !listed.contains("fetch.max.bytes"),
            "{listed}"
        );
    }
}

#[test]
fn a_registry_that_an_emitter_refuses_is_not_also_said_to_have_no_effect() {
    let sandbox = Sandbox::new();
    let settings = "topic.prefix=p\nkey.converter=JsonConverter\nvalue.converter=JsonConverter\n\
                    value.converter.schema.registry.url=mock://x";
    sandbox.write("c.properties", settings);
    for command in ["emit --to c.properties", "check c.properties"] {
        let said = sandbox.run(command, "").failed(2);
        let error = "error: c.properties:4: `value.converter.schema.registry.url`: `JsonConverter` uses no registry";
        assert!(
            said.starts_with(error) && !said.contains("warning"),
            "{said}"
        );
    }
}
