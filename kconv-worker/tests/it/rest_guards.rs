//! Whom the REST API lets in, what it shows, and what its connectors may touch.

use std::fs;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::time::Duration;

use kconv_test_servers::free_port;
use kconv_worker::Worker;
use serde_json::json;

use crate::http::{Api, TLS, probing, serve};
use crate::params;
use crate::support::{Cluster, Events, block_on, eventually};

#[test]
fn secrets_are_hidden_and_survive_being_written_back() {
    let (cluster, events) = (Cluster::new(&["t"]), Events::default());
    let (running, api) = serve(&cluster, &probing(&events), "");
    let config = json!({
        "connector.class": "Probe",
        "pin": "hunter2",
        "database.password": "hunter2",
        "aws.SECRET_ACCESS_KEY": "hunter2",
        "x.value.converter.basic.auth.user.info": "bob:hunter2",
        "other.sasl.jaas.config": "hunter2",
        "url": "https://bob:hunter2@db.invalid/x",
        "jdbc": "jdbc:postgresql://db.invalid/x?Password=hunter2",
        "options": "user = bob; password = hunter2",
        "login": r#"{"user": "bob", "password" : "hunter2"}"#,
        "identity": "-----BEGIN PRIVATE KEY-----\nhunter2",
        "headers": "Accept: */*, Authorization: Bearer hunter2",
        "blob": "https://store.invalid/x?sv=1&sig=hunter2",
        "signed": "https://store.invalid/x?code=hunter2",
        "other.password": "${file:/run/secrets:db}",
    });
    let mut shown = vec![api.call("PUT /connectors/p/config", &config.to_string(), 201)];
    api.wait_for_states("p", "RUNNING RUNNING");
    let mut read = api.get("/connectors/p/config");
    assert_eq!(read["url"], "https://***SENSITIVE***@db.invalid/x");
    assert_eq!(read["other.password"], config["other.password"]);

    let validate = "PUT /connector-plugins/Probe/config/validate";
    assert_eq!(
        api.call(validate, &read.to_string(), 200).json()["error_count"],
        0
    );
    read["added"] = json!("1");
    shown.push(api.call("PUT /connectors/p/config", &read.to_string(), 200));
    events.wait_for("pin ", 2);
    assert_eq!(events.of("pin "), ["hunter2", "hunter2"]);

    let moved = r#"{"url":"https://***SENSITIVE***@other.invalid/x"}"#;
    api.call("PATCH /connectors/p/config", moved, 400)
        .says("`url`");
    read["name"] = json!("copy");
    api.call("PUT /connectors/copy/config", &read.to_string(), 400)
        .says("`pin`");

    let paths = ["?expand=info&expand=status", "/p", "/p/config", "/p/tasks"];
    shown.extend(paths.map(|path| api.call(&format!("GET /connectors{path}"), "", 200)));
    shown.push(api.call(validate, &config.to_string(), 200));
    shown.push(api.call(
        "POST /connectors",
        r#"{"name":"q","config":"hunter2"}"#,
        400,
    ));
    for answer in shown {
        assert!(!answer.text.contains("hunter2"), "{}", answer.text);
    }
    running.stop();
}

#[test]
fn salts_in_names_are_hidden_and_survive_being_written_back() {
    const HASH: &str = "column.mask.hash.MD5.with.salt.";
    let (cluster, events) = (Cluster::new(&["t"]), Events::default());
    let (running, api) = serve(&cluster, &probing(&events), "");
    let [first, second, shown_first, shown_second] = [
        "hunter2a",
        "hunter2b",
        "***SENSITIVE***",
        "***SENSITIVE***2",
    ]
    .map(|salt| format!("{HASH}{salt}"));
    let change = |method: &str, body: serde_json::Value| {
        let answer = api.call(
            &format!("{method} /connectors/p/config"),
            &body.to_string(),
            200,
        );
        assert!(!answer.text.contains("hunter2"), "{}", answer.text);
        let config = answer.json()["config"].clone();
        json!([config[&shown_first], config[&shown_second]])
    };
    let config = json!({"connector.class": "Probe", &first: "a", &second: "b"});
    api.call("PUT /connectors/p/config", &config.to_string(), 201);

    let mut read = api.get("/connectors/p/config");
    read["added"] = json!("1");
    assert_eq!(change("PUT", read.clone()), json!(["a", "b"]));
    // The whole name still finds the setting, so its salt was kept.
    assert_eq!(change("PATCH", json!({&second: "c"})), json!(["a", "c"]));
    assert_eq!(
        change("PATCH", json!({&shown_first: "d"})),
        json!(["d", "c"])
    );
    assert_eq!(
        change("PATCH", json!({&shown_first: null})),
        json!(["c", null])
    );

    read["name"] = json!("copy");
    api.call("PUT /connectors/copy/config", &read.to_string(), 400)
        .says("no salt that is stored");
    running.stop();
}

#[test]
fn a_posted_connector_sends_aws_credentials_only_where_the_worker_allows() {
    let (cluster, events) = (Cluster::new(&["t"]), Events::default());
    let lists =
        "aws.allowed.endpoints=http://127.0.0.1:1 | aws.allowed.roles=arn:aws:iam::1:role/a";
    let (running, api) = serve(&cluster, &probing(&events), lists);
    // Only validating builds no task, so nothing is signed or sent.
    let is_refused = |class: &str, name: &str, value: &str| {
        let config = json!({
            "connector.class": "Probe",
            "value.converter": class,
            format!("value.converter.{name}"): value,
        });
        let validate = "PUT /connector-plugins/Probe/config/validate";
        let answer = api.call(validate, &config.to_string(), 200);
        answer.text.contains("aws.allowed.")
    };
    for (name, allowed, other) in [
        ("endpoint", "http://127.0.0.1:1", "http://127.0.0.1:2"),
        ("proxyUrl", "http://127.0.0.1:1", "http://127.0.0.1:2"),
        (
            "assumeRoleArn",
            "arn:aws:iam::1:role/a",
            "arn:aws:iam::1:role/b",
        ),
    ] {
        assert!(is_refused("AWSKafkaAvro", name, other), "{name}");
        assert!(!is_refused("AWSKafkaAvro", name, allowed), "{name}");
        assert!(!is_refused("String", name, other), "{name}");
    }
    running.stop();
}

#[test]
fn a_posted_connector_has_only_the_allowed_folders_and_the_declared_providers() {
    let (cluster, events) = (Cluster::new(&["t"]), Events::default());
    let (allowed, vault) = (cluster.path("allowed"), cluster.path("vault"));
    fs::create_dir(&allowed).unwrap();
    fs::write(&vault, "pin=1234\nword=hunter2!").unwrap();
    let more = format!(
        "file.connectors.allowed.paths={} | config.providers=vault | \
         config.providers.vault.class=org.apache.kafka.common.config.provider.FileConfigProvider",
        allowed.display()
    );
    let (running, api) = serve(&cluster, &probing(&events), &more);
    let sink = |file: &str| json!({"connector.class": "FileStreamSink", "topics": "t", "file": allowed.join(file)});
    let put = "PUT /connectors/out/config";
    api.call(put, &sink("../vault").to_string(), 400)
        .says("file.connectors.allowed.paths");
    api.call(put, &sink("out.txt").to_string(), 201);
    api.call(
        "PATCH /connectors/out/config",
        &json!({"file": vault}).to_string(),
        400,
    );

    // A registry's folder is one path, commas and all.
    for outside in ["/a,/../../registry", ",registry"] {
        let url = json!({"schema.registry.url": format!("file:{}{outside}", allowed.display())});
        api.call("PATCH /connectors/out/config", &url.to_string(), 400)
            .says("allowed.paths");
    }

    for name in [
        "topics",
        "connector.class",
        "value.converter",
        "errors.deadletterqueue.topic.name",
    ] {
        let quoting = json!({name: format!("${{vault:{}:word}}", vault.display())});
        let answer = api.call("PATCH /connectors/out/config", &quoting.to_string(), 400);
        answer.says(name);
        assert!(!answer.text.contains("hunter2"), "{}", answer.text);
    }

    #[cfg(unix)]
    {
        let fifo = cluster.path("fifo");
        assert!(
            std::process::Command::new("mkfifo")
                .arg(&fifo)
                .status()
                .unwrap()
                .success()
        );
        let waiting = json!({"connector.class": "Probe", "pin": format!("${{vault:{}:pin}}", fifo.display())});
        api.call("PUT /connectors/p/config", &waiting.to_string(), 400)
            .says("`pin`");
        let validate = "PUT /connector-plugins/Probe/config/validate";
        assert_eq!(
            api.call(validate, &waiting.to_string(), 200).json()["error_count"],
            1
        );
    }

    let undeclared = format!("${{file:{}:pin}}", vault.display());
    let pin = format!("{} {undeclared}", undeclared.replacen("file", "vault", 1));
    let source = json!({"connector.class": "Probe", "pin": pin});
    api.call("PUT /connectors/p/config", &source.to_string(), 201);
    eventually(|| fs::read(allowed.join("out.txt")).is_ok_and(|text| text == b"x\n"));
    assert_eq!(events.of("pin "), [format!("1234 {undeclared}")]);

    // A task's settings are stored with their placeholders, even if the plan has copied them.
    let placeholder = format!("${{vault:{}:pin}}", vault.display());
    api.call(
        "PATCH /connectors/p/config",
        &json!({"pin": placeholder}).to_string(),
        200,
    );
    events.wait_for("pin ", 2);
    assert_eq!(
        api.get("/connectors/p/tasks")[0]["config"]["pin"],
        placeholder
    );
    running.stop();
}

#[test]
fn a_change_does_not_turn_a_files_placeholder_into_its_value() {
    let (cluster, events) = (Cluster::new(&["t"]), Events::default());
    fs::write(cluster.path("vault"), "pin=1234").unwrap();
    let vault = cluster.path("vault");
    let connector = format!(
        "name=p | connector.class=Probe | pin=${{file:{}:pin}}",
        vault.display()
    );
    let api = Api::at(format!("http://127.0.0.1:{}", free_port()));
    let running = cluster.start(
        &probing(&events),
        &format!("listeners={}", api.url),
        &[&connector],
    );
    api.wait();
    events.wait_for("pin ", 1);
    api.call("PATCH /connectors/p/config", r#"{"added":"1"}"#, 400)
        .says("config.providers");
    api.call("PATCH /connectors/p/config", r#"{"pin":"5678"}"#, 200);
    events.wait_for("pin ", 2);
    assert_eq!(events.of("pin "), ["1234", "5678"]);
    running.stop();
}

#[test]
fn with_a_file_of_users_every_request_needs_a_password() {
    let cluster = Cluster::new(&[]);
    fs::write(
        cluster.path("users"),
        "# As Java reads it\r\nann: pw1 \r\nbob=pw2\r\n",
    )
    .unwrap();
    let more = format!(
        "rest.basic.auth.file={} | access.control.allow.origin=http://ui.invalid",
        cluster.path("users").display()
    );
    let (running, api) = serve(&cluster, &Worker::new(), &more);
    for request in [
        "GET /",
        "GET /health",
        "GET /metrics",
        "GET /nowhere",
        "OPTIONS /connectors",
    ] {
        assert!(
            api.call(request, "", 401)
                .headers
                .contains_key("www-authenticate")
        );
    }
    // ann:pw1, bob:pw2, ann:pw2 and `ann:`.
    for (given, status) in [
        ("Basic YW5uOnB3MQ==", 200),
        ("basic Ym9iOnB3Mg==", 200),
        ("Basic YW5uOnB3Mg==", 401),
        ("Basic YW5uOg==", 401),
        ("Bearer YW5uOnB3MQ==", 401),
    ] {
        api.with("authorization", given)
            .call("GET /connectors", "", status);
    }

    let page = api.with("origin", "http://ui.invalid");
    let allowed = page.call("OPTIONS /connectors", "", 200);
    assert_eq!(
        allowed.headers["access-control-allow-origin"],
        "http://ui.invalid"
    );
    page.call("GET /connectors", "", 401);
    let other = api
        .with("origin", "http://other.invalid")
        .call("OPTIONS /connectors", "", 401);
    assert!(!other.headers.contains_key("access-control-allow-origin"));
    running.stop();
}

#[test]
fn an_https_listener_can_require_a_clients_certificate() {
    let cluster = Cluster::new(&[]);
    let stranger = Api::at(format!("https://127.0.0.1:{}", free_port()));
    let more = format!(
        "listeners={} | listeners.https.ssl.client.auth=required | \
         listeners.https.ssl.keystore.location={TLS}/server.pem | listeners.https.ssl.keystore.type=PEM | \
         listeners.https.ssl.truststore.location={TLS}/trust.jks",
        stranger.url.replace("https", "HTTPS")
    );
    let running = cluster.start(&Worker::new(), &more, &[]);
    let showing = |file: &str| {
        let key = params(&format!(
            "ssl.keystore.location={TLS}/{file} | ssl.keystore.type=PEM"
        ));
        Api {
            tls: key.over(&stranger.tls),
            ..stranger.clone()
        }
    };
    showing("client.pem").wait();
    assert_eq!(showing("client.pem").get("/connectors"), json!([]));
    let plain = Api::at(stranger.url.replace("https", "http"));
    for refused in [&stranger, &showing("self-signed.pem"), &plain] {
        assert!(refused.try_call("GET /connectors", "").is_err());
    }
    running.stop();
}

#[test]
fn a_body_may_be_as_large_as_the_limit() {
    let (cluster, port) = (Cluster::new(&[]), free_port());
    let more = format!("listeners= | rest.port={port} | rest.max.body.bytes=100");
    let running = cluster.start(&Worker::new(), &more, &[]);
    let api = Api::at(format!("http://127.0.0.1:{port}"));
    api.wait();
    let validate = "PUT /connector-plugins/TopicCopy/config/validate";
    api.call(validate, &format!("{:100}", "{}"), 200);
    api.call(validate, &format!("{:101}", "{}"), 413)
        .says("rest.max.body.bytes");
    running.stop();
}

#[test]
fn a_connection_beyond_the_limit_waits_its_turn() {
    let cluster = Cluster::new(&[]);
    let (running, api) = serve(&cluster, &Worker::new(), "");
    let asking = || {
        let mut connection = TcpStream::connect(api.url.trim_start_matches("http://")).unwrap();
        connection
            .write_all(b"GET /health HTTP/1.1\r\nHost: worker\r\n\r\n")
            .unwrap();
        connection
    };
    let is_answered =
        |mut connection: &TcpStream| connection.read(&mut [0]).is_ok_and(|it| it == 1);
    let mut open: Vec<_> = (0..256)
        .map(|_| asking())
        .take_while(|it| is_answered(it))
        .collect();
    assert_eq!(open.len(), 256);
    let last = asking();
    last.set_read_timeout(Some(Duration::from_millis(200)))
        .unwrap();
    assert!(!is_answered(&last));
    open.pop();
    eventually(|| is_answered(&last));
    running.stop();
}

#[test]
fn settings_that_would_leave_the_api_open_are_errors() {
    let cluster = Cluster::new(&[]);
    fs::write(cluster.path("users"), "ann").unwrap();
    let java = "org.apache.kafka.connect.rest.basic.auth.extension.BasicAuthSecurityRestExtension";
    let key = format!("ssl.keystore.location={TLS}/server.pem | ssl.keystore.type=PEM");
    for (more, part) in [
        ("listeners=127.0.0.1:8083", "expected http://HOST:PORT"),
        (
            "listeners=http://ann:hunter2@127.0.0.1:0",
            "found `http://***SENSITIVE***@",
        ),
        (
            "listeners=https://127.0.0.1:0",
            "`listeners.https.ssl.keystore.location`",
        ),
        (
            &format!("listeners=https://127.0.0.1:0 | {key} | ssl.client.auth=required"),
            "trust store",
        ),
        (
            &format!("rest.extension.classes={java}"),
            "`rest.basic.auth.file`: it must be set",
        ),
        (
            "rest.extension.classes=com.example.Ldap",
            "cannot be loaded",
        ),
        (
            &format!("rest.basic.auth.file={}", cluster.path("users").display()),
            "USER=PASSWORD",
        ),
        (
            &format!("rest.basic.auth.file={}", cluster.path("none").display()),
            "cannot read",
        ),
    ] {
        let error = Worker::new()
            .check(&cluster.worker(more))
            .unwrap_err()
            .to_string();
        assert!(error.contains(part), "{more}: {error}");
    }
}

#[test]
fn a_port_that_is_taken_is_named() {
    let (cluster, taken) = (Cluster::new(&[]), TcpListener::bind("127.0.0.1:0").unwrap());
    let address = taken.local_addr().unwrap();
    let settings = cluster.worker(&format!("listeners=http://{address}"));
    let error = block_on(Worker::new().run_until(&settings, &[], async {})).unwrap_err();
    assert!(
        error
            .to_string()
            .contains(&format!("port {}", address.port())),
        "{error}"
    );
}

#[cfg(unix)]
#[test]
fn a_trust_store_that_is_a_pipe_is_refused() {
    let cluster = Cluster::new(&["t"]);
    let pipe = cluster.path("pipe");
    let made = std::process::Command::new("mkfifo").arg(&pipe).status();
    assert!(made.unwrap().success());
    let more = format!(
        "file.connectors.allowed.paths={}",
        cluster.path("").display()
    );
    let (running, api) = serve(&cluster, &probing(&Events::default()), &more);
    for name in [
        "producer.override.ssl.truststore.location",
        "producer.override.ssl.ca.location",
        "value.converter.schema.registry.ssl.keystore.location",
    ] {
        let settings = json!({"connector.class": "Probe", "producer.override.security.protocol": "SSL", name: pipe});
        api.call("PUT /connectors/x/config", &settings.to_string(), 400)
            .says("not a regular file");
    }
    running.stop();
}
