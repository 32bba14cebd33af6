//! TLS, passwords, and servers that are not there.

use std::io::{Read, Write};
use std::net::TcpListener;

use kconv::ErrorKind;
use kconv_test_servers::{Postgres, TLS_FILES, free_port};

use super::{Database, ITEMS, Running, assert_says, start_failure, summary};

const ROLES: &str = "CREATE ROLE scram LOGIN SUPERUSER PASSWORD 'pässⅨ'; CREATE ROLE clear LOGIN SUPERUSER PASSWORD 'hunter2';
    CREATE ROLE plain LOGIN SUPERUSER; CREATE ROLE client LOGIN SUPERUSER;
    SET password_encryption = md5; CREATE ROLE hashed LOGIN SUPERUSER PASSWORD 'hunter2';";
const RULES: [&str; 6] = [
    "host all postgres all trust",
    "hostssl all scram all scram-sha-256",
    "host all hashed all md5",
    "host all clear all password",
    "hostnossl all plain all trust",
    "hostssl all client all cert",
];

/// Has the server write a file of its own, which is how it gets the owner that a key needs.
fn write_file(server: &Postgres, name: &str, text: &str) {
    server.query(&format!(
        "COPY (SELECT regexp_split_to_table($${text}$$, '\\n')) TO PROGRAM 'umask 77; cat >{name}'"
    ));
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn each_ssl_mode_and_way_of_signing_in_works_or_says_why_not() {
    let mut server = Postgres::start("");
    let db = Database::on(
        &server,
        "secure",
        &format!("{ROLES} {ITEMS} INSERT INTO t VALUES (1)"),
    );
    let refusal = db
        .bench("database.sslmode=require")
        .validate()
        .await
        .unwrap_err();
    assert_says(&refusal.to_string(), &["does not offer TLS"]);

    // The certificate is for another host.
    for (name, file) in [
        ("server.crt", "other-host.pem"),
        ("server.key", "other-host.pem"),
        ("root.crt", "ca.pem"),
    ] {
        write_file(
            &server,
            name,
            &std::fs::read_to_string(format!("{TLS_FILES}/{file}")).unwrap(),
        );
    }
    write_file(&server, "pg_hba.conf", &RULES.join("\n"));
    server.query("ALTER SYSTEM SET ssl = on");
    server.query("ALTER SYSTEM SET ssl_ca_file = 'root.crt'");
    server.restart_after("INT");
    let db = Database {
        server: &server,
        name: "secure",
    };

    let folder = tempfile::tempdir().unwrap();
    let [der, encrypted_der] = ["client", "client-encrypted"].map(|name| {
        let pem = std::fs::read_to_string(format!("{TLS_FILES}/{name}.pem")).unwrap();
        let digits = pem.split("-----").nth(2).unwrap().replace('\n', "");
        let path = folder.path().join(name);
        std::fs::write(
            &path,
            kconv::text::base64::decode(digits.as_bytes()).unwrap(),
        )
        .unwrap();
        path.display().to_string()
    });
    let client = format!("user=client, sslcert={TLS_FILES}/client.pem");
    let settings =
        |short: &str| String::from_iter(short.split(", ").map(|it| format!("database.{it} | ")));
    for (short, refusal) in [
        ("user=scram, password=pässIX", None),
        ("user=scram, password=pässⅨ, sslmode=allow", None),
        (
            "user=scram, password=pässⅨ, sslmode=disable",
            Some("pg_hba.conf"),
        ),
        (
            "user=scram, password=hunter2",
            Some("password authentication failed"),
        ),
        ("user=scram", Some("`database.password`")),
        ("user=hashed, password=hunter2, sslmode=disable", None),
        ("user=clear, password=hunter2, sslmode=require", None),
        ("user=plain", None),
        (
            &format!("sslmode=verify-ca, sslrootcert={TLS_FILES}/ca.pem"),
            None,
        ),
        (
            &format!("sslmode=verify-ca, sslrootcert={TLS_FILES}/other-ca.pem"),
            Some("UnknownIssuer"),
        ),
        (
            &format!("sslmode=verify-full, sslrootcert={TLS_FILES}/ca.pem"),
            Some("not valid for name"),
        ),
        (
            &format!("sslmode=verify-ca, sslrootcert={TLS_FILES}/none.pem"),
            Some("`database.sslrootcert`"),
        ),
        ("user=client", Some("certificate")),
        (&format!("{client}, sslkey={TLS_FILES}/client.pem"), None),
        (&format!("{client}, sslkey={der}"), None),
        (
            &format!("{client}, sslkey={encrypted_der}, sslpassword=key-secret"),
            None,
        ),
        (
            &format!("{client}, sslkey={encrypted_der}, sslpassword=hunter2"),
            Some("`database.sslkey`"),
        ),
        (
            &format!(
                "user=client, sslkey={TLS_FILES}/client-openssl.p12, sslpassword=store-secret"
            ),
            None,
        ),
    ] {
        match (db.bench(&settings(short)).validate().await, refusal) {
            (Ok(()), None) => {}
            (Err(error), Some(part)) if error.kind() != ErrorKind::Unavailable => {
                assert!(
                    error.to_string().contains(part) && !format!("{error:?}").contains("hunter2"),
                    "{error}"
                );
            }
            (outcome, _) => panic!("{short}: {outcome:?}"),
        }
    }

    write_file(
        &server,
        "server.crt",
        &std::fs::read_to_string(format!("{TLS_FILES}/server.pem")).unwrap(),
    );
    write_file(
        &server,
        "server.key",
        &std::fs::read_to_string(format!("{TLS_FILES}/server.pem")).unwrap(),
    );
    server.restart_after("INT");
    let db = Database {
        server: &server,
        name: "secure",
    };
    let bench = db.bench(&settings(&format!(
        "user=scram, password=pässⅨ, sslmode=verify-full, sslrootcert={TLS_FILES}/ca.pem"
    )));
    let mut running = Running::start(&bench).await;
    db.sql("INSERT INTO t VALUES (2)");
    running.catch_up(&db).await;
    assert_eq!(summary(&bench, "t"), "r1 c2");
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn certificates_of_version_1_serve_where_we_do_not_verify_them() {
    let (mut server, path) = (Postgres::start(""), format!("{TLS_FILES}/version-1.pem"));
    server.query(&format!("{ROLES} CREATE ROLE old LOGIN SUPERUSER"));
    write_file(&server, "old.pem", &std::fs::read_to_string(&path).unwrap());
    // Neither of these two roles is let in without TLS.
    let rules = [RULES[0], RULES[1], "hostssl all old all cert"];
    write_file(&server, "pg_hba.conf", &rules.join("\n"));
    server.query("ALTER SYSTEM SET ssl = on");
    for file in ["cert", "key", "ca"] {
        server.query(&format!("ALTER SYSTEM SET ssl_{file}_file = 'old.pem'"));
    }
    for version in ["TLSv1.2", "TLSv1.3"] {
        server.query(&format!(
            "ALTER SYSTEM SET ssl_max_protocol_version = '{version}'"
        ));
        server.restart_after("INT");
        let db = Database {
            server: &server,
            name: "postgres",
        };
        let scram = "database.user=scram | database.password=pässIX";
        for settings in [
            format!("{scram} | database.sslmode=prefer"),
            format!("{scram} | database.sslmode=require"),
            format!("database.user=old | database.sslcert={path} | database.sslkey={path}"),
        ] {
            db.bench(&settings).validate().await.unwrap();
        }
        for (settings, refusal) in [
            (
                format!("database.sslmode=verify-ca | database.sslrootcert={TLS_FILES}/ca.pem"),
                "version 3",
            ),
            (
                format!("database.sslcert={path} | database.sslkey={TLS_FILES}/client.pem"),
                "KeyMismatch",
            ),
        ] {
            let error = db.bench(&settings).validate().await.unwrap_err();
            assert_says(&error.to_string(), &[refusal]);
        }
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_port_with_no_postgres_behind_it_is_an_error() {
    let db = Database::new("ports", "SELECT 1");
    let closed = db.bench(&format!(
        "database.port={} | errors.max.retries=2 | retriable.restart.connector.wait.ms=1",
        free_port()
    ));
    assert_says(
        &start_failure(&closed).await,
        &[
            "no retries are left",
            "cannot connect to PostgreSQL at `127.0.0.1:",
        ],
    );

    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten().take(2) {
            client
                .write_all(b"HTTP/1.1 400 Bad Request\r\n\r\n")
                .unwrap();
            let _ = client.read_to_end(&mut Vec::new());
        }
    });
    for mode in ["prefer", "disable"] {
        let bench = db.bench(&format!("database.port={port} | database.sslmode={mode}"));
        assert_says(
            &start_failure(&bench).await,
            &["does not speak PostgreSQL's protocol"],
        );
    }
}
