//! A worker as the image runs it, and `check --from-cluster` on a cluster with TLS and a password.

use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use super::Kafka;
use crate::support::{Outcome, Sandbox};

const DOCKERFILE: &str = include_str!("../../../../Dockerfile");
const TLS: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../converter-registry/tests/fixtures/tls"
);

struct KilledOnDrop(Child);

impl Drop for KilledOnDrop {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// The words of the Dockerfile's last instruction of a kind, which must need no shell.
fn words_of(instruction: &str) -> Vec<String> {
    let line = DOCKERFILE.lines().rfind(|it| it.starts_with(instruction));
    let list = line.and_then(|it| Some(&it[it.find('[')?..]));
    serde_json::from_str(list.unwrap()).unwrap()
}

/// Runs a command of the Dockerfile with these variables alone, so with no other program at hand.
fn in_image(sandbox: &Sandbox, words: &[String], variables: &[(&str, String)]) -> Command {
    assert_eq!(words[0], "kconv");
    let mut command = sandbox.command(&words[1..].join(" "));
    command.env_clear().envs(variables.iter().cloned());
    command
}

/// Starts a standalone worker with a file source and a password, at the `https` URL that it gives.
fn start(Kafka { mock, sandbox }: &Kafka) -> (KilledOnDrop, String) {
    let url = format!("https://127.0.0.1:{}", kconv_test_servers::free_port());
    let variables = [
        ("BOOTSTRAP_SERVERS", mock.bootstrap_servers()),
        ("CONNECT_OFFSET_STORAGE_FILE_FILENAME", "offsets".into()),
        ("CONNECT_LISTENERS", url.clone()),
        ("CONNECT_LISTENERS_HTTPS_SSL_KEYSTORE_TYPE", "PEM".into()),
        (
            "CONNECT_LISTENERS_HTTPS_SSL_KEYSTORE_LOCATION",
            format!("{TLS}/server.pem"),
        ),
        ("CONNECT_REST_BASIC_AUTH_FILE", "users".into()),
    ];
    sandbox.write("users", "ann=hunter2/").write("in.txt", "");
    sandbox.write(
        "in",
        "name=in\nconnector.class=FileStreamSource\nfile=in.txt\ntopic=t\npassword=x",
    );
    let health = || -> Outcome {
        let mut command = in_image(sandbox, &words_of("HEALTHCHECK"), &variables);
        command.output().unwrap().into()
    };
    health().failed(3);

    let words = [words_of("ENTRYPOINT"), words_of("CMD"), vec!["in".into()]].concat();
    let mut command = in_image(sandbox, &words, &variables);
    let worker = KilledOnDrop(command.stderr(Stdio::null()).spawn().unwrap());
    let started = Instant::now();
    while health().status != 0 {
        assert!(started.elapsed().as_secs() < 60, "{}", health().stderr);
        std::thread::sleep(Duration::from_millis(50));
    }
    (worker, url)
}

#[test]
fn a_worker_from_the_environment_gets_healthy_and_is_read_with_a_password() {
    let kafka = Kafka::new();
    let ((_worker, url), sandbox) = (start(&kafka), &kafka.sandbox);
    let group = "BOOTSTRAP_SERVERS=b.invalid:1\nCONFIG_STORAGE_TOPIC=c\nOFFSET_STORAGE_TOPIC=o";
    let allowed = format!("{group}\nCONNECT_FILE_CONNECTORS_ALLOWED_PATHS=.");
    let trust = format!("ssl.truststore.location={TLS}/trust.jks");
    let login = format!("{trust}\nbasic.auth.user.info=ann:${{file:users:ann}}");
    sandbox.write("narrow", group).write("wide", allowed);
    sandbox.write("trust", trust).write("login", login);
    let with_user = |user: &str| url.replace("://", &format!("://{user}@"));

    for (worker, url, access, status, part) in [
        ("wide", url.clone(), "login", 0, "): would run"),
        (
            "wide",
            with_user("ann:hunter2%2F"),
            "trust",
            0,
            "): would run",
        ),
        (
            "wide",
            url.clone(),
            "login",
            0,
            "warning: `password`: the cluster hides",
        ),
        ("narrow", url.clone(), "login", 2, "allowed.paths"),
        ("wide", with_user("ann:hunter2"), "trust", 3, "401"),
        ("wide", with_user("ann:hunter2/"), "trust", 2, "%2F"),
        ("wide", url.clone() + "/x", "login", 2, "404"),
        ("wide", with_user("ann:hunter2"), "in.txt", 3, "certificate"),
    ] {
        let command = format!("check {worker} --from-cluster {url} --cluster-config {access}");
        let run = sandbox.run(&command, "");
        let shown = run.text().to_owned() + &run.failed(status);
        assert!(
            shown.contains(part) && !shown.contains("hunter2"),
            "{shown}"
        );
    }
}
