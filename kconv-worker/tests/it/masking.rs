//! Which settings replies show, and turning the mask off.

use kconv_worker::Worker;
use serde_json::{Value, json};

use crate::http::{Api, serve};
use crate::support::Cluster;

const MASK: &str = "***SENSITIVE***";

/// Stores a stopped `TopicCopy` that also has these settings, and reads it back.
fn read_back(api: &Api, more: &[(&str, &str)]) -> Value {
    let base = [
        ("connector.class", "TopicCopy"),
        ("topics", "t"),
        ("target.bootstrap.servers", "127.0.0.1:1"),
    ];
    let config = Value::from_iter(base.iter().chain(more).copied());
    let creation = json!({"name": "c", "config": config, "initial_state": "STOPPED"});
    api.call("POST /connectors", &creation.to_string(), 201);
    api.get("/connectors/c/config")
}

#[test]
fn a_family_of_settings_has_only_its_secrets_hidden() {
    let plain = [
        ("target.producer.linger.ms", "5"),
        ("target.producer.compression.type", "zstd"),
        ("x.src.schema.registry.url", "http://127.0.0.1:1"),
        ("x.dest.auto.register.schemas", "false"),
        ("x.src.basic.auth.credentials.source", "USER_INFO"),
        ("transforms.maskPassword.fields", "password"),
    ];
    let secret = [
        ("target.producer.sasl.password", "hunter2"),
        ("target.producer.ssl.keystore.password", "hunter2"),
        ("x.src.basic.auth.user.info", "ann:hunter2"),
        ("x.request.header.X-Tenant", "hunter2"),
    ];
    let cluster = Cluster::new(&[]);
    let (running, api) = serve(&cluster, &Worker::new(), "");
    let read = read_back(&api, &[&plain[..], &secret].concat());
    for (name, value) in plain {
        assert_eq!(read[name], value, "{name}");
    }
    for (name, _) in secret {
        assert_eq!(read[name], MASK, "{name}");
    }
    running.stop();
}

#[test]
fn without_the_mask_a_backup_restores_what_was_stored() {
    let settings = [
        ("database.password", "hunter2"),
        ("url", "https://ann:hunter2@db.invalid/?a=b"),
        ("column.mask.hash.MD5.with.salt.hunter2", "a"),
    ];
    let cluster = Cluster::new(&[]);
    let (running, api) = serve(&cluster, &Worker::new(), "rest.mask.secrets=false");
    let backup = read_back(&api, &settings);
    for (name, value) in settings {
        assert_eq!(backup[name], value, "{name}");
    }
    api.call("DELETE /connectors/c", "", 204);
    let creation = json!({"name": "c", "config": backup, "initial_state": "STOPPED"});
    api.call("POST /connectors", &creation.to_string(), 201);

    // What another worker of the group has shown with its mask still keeps the secret.
    let masked = json!({"database.password": MASK}).to_string();
    api.call("PATCH /connectors/c/config", &masked, 200);
    assert_eq!(api.get("/connectors/c/config"), backup);
    running.stop();
}
