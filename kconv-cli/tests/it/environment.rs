//! A worker's settings from the environment and from env files, as `kconv check` shows them.

use crate::support::{Outcome, Sandbox};

const CONFLUENT: &str = "CONNECT_BOOTSTRAP_SERVERS=b.invalid:1 | CONNECT_GROUP_ID=g | \
    CONNECT_CONFIG_STORAGE_TOPIC=c | CONNECT_OFFSET_STORAGE_TOPIC=o | CONNECT_STATUS_STORAGE_TOPIC=s";
const DEBEZIUM: &str =
    "BOOTSTRAP_SERVERS=b.invalid:1 | CONFIG_STORAGE_TOPIC=c | OFFSET_STORAGE_TOPIC=o";

/// `variables` are `NAME=VALUE` items with ` | ` between.
fn check(variables: &str) -> Outcome {
    let variables = variables.split(" | ").filter_map(|it| it.split_once('='));
    let sandbox = Sandbox::new();
    let mut command = sandbox.command("check");
    command.env_clear().envs(variables).output().unwrap().into()
}

fn check_file(lines: &str) -> Outcome {
    let sandbox = Sandbox::new();
    sandbox.write(
        "env",
        format!("{}\n{lines}", CONFLUENT.replace(" | ", "\n")),
    );
    sandbox.run("check env", "")
}

#[track_caller]
fn assert_lines(shown: &str, expected: &[&str]) {
    for line in expected {
        assert!(shown.lines().any(|it| it == *line), "no {line} in {shown}");
    }
}

#[test]
fn underscores_are_dots_underscores_and_dashes() {
    let provider = "CONNECT_CONFIG_PROVIDERS=a_b-c | \
        CONNECT_CONFIG_PROVIDERS_A__B___C_CLASS=com.example.Vault | CONNECT_GROUP_ID=${a_b-c:x}";
    let errors = check(&format!("{CONFLUENT} | {provider}")).failed(2);
    assert!(
        errors.contains("`CONNECT_GROUP_ID`: the provider `com.example.Vault`"),
        "{errors}"
    );
}

#[test]
fn debeziums_names_bring_its_defaults() {
    let more = "CONNECT_OFFSET_FLUSH_INTERVAL_MS=7 | STATUS_STORAGE_TOPIC= | \
        KEY_CONVERTER=StringConverter | CONNECT_KEY_CONVERTER=LongConverter";
    assert_lines(
        &check(&format!("{DEBEZIUM} | {more}")).ok(),
        &[
            "BOOTSTRAP_SERVERS=b.invalid:1",
            "group.id=1",
            "status.storage.topic=connect-status",
            "task.shutdown.graceful.timeout.ms=10000",
            "offset.storage.replication.factor=-1",
            "CONNECT_OFFSET_FLUSH_INTERVAL_MS=7",
            "KEY_CONVERTER=StringConverter",
        ],
    );
    let errors = check(&format!("{DEBEZIUM} | CONNECT_VALUE_CONVERTER=String")).failed(2);
    assert!(errors.contains("set `VALUE_CONVERTER`"), "{errors}");

    // Among Confluent's variables, this one is more likely a Unix group.
    let shown = check(&format!("{CONFLUENT} | GROUP_ID=1000")).ok();
    assert_lines(&shown, &["CONNECT_GROUP_ID=g"]);
    assert!(!shown.contains("shutdown"), "{shown}");
}

#[test]
fn variables_that_are_no_settings_do_no_harm() {
    let foreign = "CONNECT_LOG4J_ROOT_LOGLEVEL=INFO | CONNECT_LOG4J_LOGGERS=a=ERROR | \
        KAFKA_HEAP_OPTS=-Xmx2G | CONNECT_PROPERTIES_DIR=/etc | PROMPT=\\u | \
        CONNECT_PORT=tcp://10.0.0.1:8083 | CONNECT_REST_PORT=tcp://10.0.0.1:8083 | \
        REST_PORT=tcp://10.0.0.1:80 | CONNECT_ADMIN_PORT_8083_TCP_PORT=8083 | \
        CONNECT_ADMIN_SERVICE_HOST=10.0.0.1 | CONNECT_PRODUCER_SERVICE_PORT_HTTP=80";
    let (plain, crowded) = (check(CONFLUENT), check(&format!("{CONFLUENT} | {foreign}")));
    assert_eq!(crowded.stderr, "ok: the environment\n");
    assert_eq!(crowded.ok(), plain.ok());
    let plugins = check(&format!(
        "{CONFLUENT} | CONNECT_PLUGIN_PATH=/usr/share/java"
    ));
    assert!(
        plugins
            .failed(0)
            .contains("`CONNECT_PLUGIN_PATH` has no effect")
    );
    assert!(check("").failed(2).contains("`CONNECT_BOOTSTRAP_SERVERS`"));
}

#[test]
fn a_value_is_read_as_from_the_file_that_the_images_write() {
    for (value, read) in [
        (r#"a=\"b\" c\\d"#, r#"a="b" c\d"#),
        ("a \\\n   b\n", "a b"),
        ("a\nb", r"a\nb"),
        ("a\\", r"a\"),
    ] {
        let shown = check(&format!("{CONFLUENT} | CONNECT_GROUP_ID={value}")).ok();
        assert_lines(&shown, &[&format!("CONNECT_GROUP_ID={read}")]);
    }
}

#[test]
fn an_env_file_is_read_as_docker_and_compose_write_it() {
    for line in [
        "CONNECT_GROUP_ID=a#b\r\n",
        "# It's a comment.\n\n  export CONNECT_GROUP_ID = a#b ",
        "CONNECT_GROUP_ID: 'a#b'",
        "CONNECT_GROUP_ID=\"a#b\" # the \"group\"",
        "CONNECT_GROUP_ID=a#b\nCONNECT_OFFSET_FLUSH_INTERVAL_MS\nHEAP_OPTS=\"-Xmx1G",
    ] {
        assert_lines(&check_file(line).ok(), &["CONNECT_GROUP_ID=a#b"]);
    }
    for (line, status, part) in [
        (
            "CONNECT_REST_PORT=x",
            2,
            "env:6: `CONNECT_REST_PORT`: expected",
        ),
        (
            "CONNECT_GROUP_ID=a # b",
            2,
            "env:6: `CONNECT_GROUP_ID`: ` #`",
        ),
        ("CONNECT_SSL_KEY_PASSWORD=\"hunter2", 2, "not closed"),
        ("  required hunter2", 2, "env:6: expected NAME=VALUE"),
        ("rest.basic.auth.file=users", 0, "env:6 has no effect"),
        ("CONNECT_GROUP_ID='g'", 0, "`docker run` keeps them"),
    ] {
        let errors = check_file(line).failed(status);
        assert!(
            errors.contains(part) && !errors.contains("hunter2"),
            "{errors}"
        );
    }
}

#[test]
fn the_image_serves_no_stranger_without_a_password() {
    let dockerfile = include_str!("../../../Dockerfile").lines();
    let variables = Vec::from_iter(dockerfile.filter_map(|it| it.strip_prefix("ENV ")));
    let outcome = check(&format!("{CONFLUENT} | {}", variables.join(" | ")));
    assert_eq!(outcome.stderr, "ok: the environment\n");
    assert_lines(&outcome.ok(), &["CONNECT_REST_ALLOW_ANONYMOUS=false"]);
}

#[test]
fn a_file_that_sets_nothing_does_not_pass() {
    let sandbox = Sandbox::new();
    for (text, part) in [
        ("", "env: it holds no settings"),
        ("# CONNECT_GROUP_ID=g\n\n", "env: it holds no settings"),
        ("# Ours\nBOOTSTRAP_SERVER=b:1\nS3_URL=x", "names no brokers"),
    ] {
        sandbox.write("env", text);
        let errors = sandbox.run("check env", "").failed(2);
        assert!(errors.contains(part), "{errors}");
    }
}
