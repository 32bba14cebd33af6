//! Trust stores, key stores, and the ways in which a handshake fails.

use converter_core::ErrorKind::{Config, Denied};
use converter_core::{Params, Result};
use converter_tls::Stores;

use crate::support::*;

const TRUST_FILE: &str = "schema.registry.ssl.truststore.location";
const TRUST_TYPE: &str = "schema.registry.ssl.truststore.type";
const KEY_FILE: &str = "schema.registry.ssl.keystore.location";
const KEY_TYPE: &str = "schema.registry.ssl.keystore.type";
const KEY: &str = "schema.registry.ssl.keystore.key";
const CHAIN: &str = "schema.registry.ssl.keystore.certificate.chain";
const IDENTIFICATION: &str = "schema.registry.ssl.endpoint.identification.algorithm";

/// Asks `server`, trusting the tests' CA.
fn trusting(server: &Server, further: Pairs<'_>) -> Result<Vec<String>> {
    subjects(
        &server.url,
        &[&[("ssl.ca", &*tls_text("ca.pem"))], further].concat(),
    )
}

#[test]
fn pem_text_is_read_however_its_line_ends_arrive() {
    let server = Server::with_tls("server.pem", false);
    let bundle = tls_text("other-ca.pem") + &tls_text("ca.pem");
    for line_end in ["\n", "\r\n", "\\n", "\\r\\n", " ", ""] {
        for setting in ["ssl.ca", "schema.registry.ssl.truststore.certificates"] {
            subjects(&server.url, &[(setting, &bundle.replace('\n', line_end))]).unwrap();
        }
    }
    subjects(
        &server.url,
        &[(TRUST_FILE, &tls_file("ca.pem")), (TRUST_TYPE, "PEM")],
    )
    .unwrap();
}

#[test]
fn an_untrusted_certificate_names_both_ways_out() {
    let server = Server::with_tls("server.pem", false);
    let ways = [
        "`value.converter.ssl.ca`",
        "`value.converter.ssl.insecure.skip.verify=true`",
    ];
    assert_fails(subjects(&server.url, &[]), Denied, &ways);
    assert_fails(
        subjects(&server.url, &[("ssl.ca", &tls_text("other-ca.pem"))]),
        Denied,
        &ways,
    );
    assert_eq!(server.lines(), [""; 0]);

    let (result, log) = logged(|| subjects(&server.url, &[("ssl.insecure.skip.verify", "true")]));
    result.unwrap();
    assert_has(&log, &["WARN", "ssl.insecure.skip.verify"]);
}

#[test]
fn a_wrong_host_name_fails_unless_that_check_is_off() {
    let server = Server::with_tls("other-host.pem", false);
    assert_fails(
        trusting(&server, &[]),
        Denied,
        &["not valid for name", IDENTIFICATION],
    );
    for off in ["", "none"] {
        let (result, log) = logged(|| trusting(&server, &[(IDENTIFICATION, off)]));
        result.unwrap();
        assert_has(&log, &["WARN", IDENTIFICATION]);
        assert_fails(
            subjects(&server.url, &[(IDENTIFICATION, off)]),
            Denied,
            &["ssl.ca"],
        );
    }
}

#[test]
fn an_expired_certificate_fails() {
    let server = Server::with_tls("expired.pem", false);
    assert_fails(trusting(&server, &[]), Denied, &["expired", "renew"]);
}

#[test]
fn a_cas_certificate_on_a_server_is_explained() {
    let server = Server::with_tls("self-signed.pem", false);
    let trusted = [
        (TRUST_FILE, &*tls_file("self-signed.pem")),
        (TRUST_TYPE, "PEM"),
    ];
    assert_fails(subjects(&server.url, &trusted), Denied, &["CA:FALSE"]);
}

#[test]
fn a_server_without_tls_is_explained() {
    let server = Server::always(Reply::no_subjects());
    assert_fails(
        subjects(&server.url.replace("http", "https"), &[]),
        Denied,
        &["`http://`"],
    );
}

#[test]
fn mutual_tls_works_with_pem() {
    let server = Server::with_tls("server.pem", true);
    assert_fails(trusting(&server, &[]), Denied, &[KEY_FILE]);
    for file in ["client.pem", "client-sec1.pem"] {
        trusting(&server, &[(KEY_FILE, &tls_file(file)), (KEY_TYPE, "PEM")]).unwrap();
        let text = tls_text(file).replace('\n', " ");
        trusting(&server, &[(KEY, &text), (CHAIN, &text)]).unwrap();
    }
}

#[test]
fn stores_that_do_not_open_are_configuration_errors() {
    let server = Server::with_tls("server.pem", false);
    let (ca, client) = (tls_text("ca.pem"), tls_text("client.pem"));
    let cases: [(Pairs<'_>, &str); 7] = [
        (&[("ssl.ca", &tls_file("ca.pem"))], TRUST_FILE),
        (
            &[("ssl.ca", &ca.replacen("\nMII", "\nAAA", 1))],
            "no usable certificate",
        ),
        (&[(TRUST_FILE, &tls_file("absent"))], "cannot read the file"),
        (&[(TRUST_FILE, &tls_file("ca.pem"))], "PEM"),
        (&[(KEY, &client)], CHAIN),
        (&[(KEY, &ca), (CHAIN, &ca)], "BEGIN PRIVATE KEY"),
        (
            &[(KEY, &client), (CHAIN, &ca)],
            "cannot use the key with its certificate",
        ),
    ];
    for (settings, part) in cases {
        assert_fails(
            subjects(&server.url, settings),
            Config,
            &[settings[0].0, part],
        );
    }
}

#[test]
fn a_stores_setting_without_its_prefix_gets_a_suggestion() {
    let (_, log) = logged(|| converter("mock://tls", &[("ssl.truststore.location", "x")]));
    assert_has(
        &log,
        &[&format!("did you mean `value.converter.{TRUST_FILE}`?")],
    );
}

#[test]
fn kafkas_own_stores_come_back_as_pem() {
    let params = Params::new()
        .with(
            "ssl.truststore.certificates",
            tls_text("ca.pem").replace('\n', " "),
        )
        .with("ssl.keystore.location", tls_file("client.pem"))
        .with("ssl.keystore.type", "PEM");
    let stores = Stores::read(&params).unwrap();
    assert_eq!(stores.trusted_pem().unwrap(), tls_text("ca.pem"));
    let (key, chain) = stores.identity_pem().unwrap();
    assert_eq!(key + &chain, tls_text("client.pem"));
}

#[cfg(not(feature = "keystores"))]
#[test]
fn javas_stores_need_their_feature() {
    let server = Server::with_tls("server.pem", false);
    let result = subjects(&server.url, &[(TRUST_FILE, &tls_file("trust.jks"))]);
    assert_fails(result, Config, &["feature `keystores`"]);
}

#[cfg(feature = "keystores")]
mod keystores {
    use super::*;

    const TRUST_PASSWORD: &str = "schema.registry.ssl.truststore.password";
    const STORE_PASSWORD: &str = "schema.registry.ssl.keystore.password";
    const KEY_PASSWORD: &str = "schema.registry.ssl.key.password";

    fn with_key(server: &Server, [file, kind, store, key]: [&str; 4]) -> Result<Vec<String>> {
        let file = tls_file(file);
        let settings = [
            (KEY_FILE, &*file),
            (KEY_TYPE, kind),
            (STORE_PASSWORD, store),
            (KEY_PASSWORD, key),
        ];
        trusting(server, &settings)
    }

    #[test]
    fn each_kind_of_trust_store_opens() {
        let server = Server::with_tls("server.pem", false);
        for (file, kind, password) in [
            ("trust.jks", "JKS", "store-secret"),
            ("trust.jks", "JKS", ""),
            ("trust-keytool.p12", "PKCS12", "store-secret"),
            ("trust-openssl.p12", "JKS", "store-secret"),
        ] {
            let file = tls_file(file);
            let settings = [
                (TRUST_FILE, &*file),
                (TRUST_TYPE, kind),
                (TRUST_PASSWORD, password),
            ];
            subjects(&server.url, &settings).unwrap();
        }
    }

    #[test]
    fn each_kind_of_key_store_opens() {
        let server = Server::with_tls("server.pem", true);
        for store in [
            ["client.jks", "JKS", "store-secret", "key-secret"],
            ["client-unicode.jks", "JKS", "пароль", ""],
            ["client-keytool.p12", "PKCS12", "store-secret", ""],
            ["client-openssl.p12", "JKS", "store-secret", "store-secret"],
            ["client-legacy.p12", "PKCS12", "store-secret", ""],
            ["client-encrypted.pem", "PEM", "", "key-secret"],
        ] {
            with_key(&server, store).unwrap();
        }
    }

    #[test]
    fn a_wrong_password_is_named() {
        let server = Server::with_tls("server.pem", true);
        for (store, part) in [
            (
                ["client.jks", "JKS", "wrong", "key-secret"],
                "store's `password`",
            ),
            (
                ["client-unicode.jks", "JKS", "парол", "пароль"],
                "store's `password`",
            ),
            (
                ["client.jks", "JKS", "store-secret", ""],
                "ssl.key.password",
            ),
            (
                ["client-openssl.p12", "PKCS12", "wrong", ""],
                "store's `password`",
            ),
            (
                ["client-encrypted.pem", "PEM", "", "wrong"],
                "ssl.key.password",
            ),
            (["trust.jks", "JKS", "store-secret", ""], "no private key"),
        ] {
            assert_fails(with_key(&server, store), Config, &[KEY_FILE, part]);
        }
    }

    #[test]
    fn no_length_in_a_damaged_store_is_believed() {
        let folder = tempfile::tempdir().unwrap();
        let (path, whole) = (
            folder.path().join("store"),
            std::fs::read(tls_file("client.jks")).unwrap(),
        );
        let params = Params::new()
            .with("ssl.keystore.location", path.to_str().unwrap())
            .with("ssl.keystore.password", "store-secret");
        for index in 4..whole.len() {
            let mut damaged = whole.clone();
            damaged[index] ^= 0xff;
            std::fs::write(&path, damaged).unwrap();
            assert_fails(Stores::read(&params), Config, &["damaged"]);
        }
    }

    #[test]
    fn nor_is_one_believed_without_a_password() {
        let folder = tempfile::tempdir().unwrap();
        let (path, whole) = (
            folder.path().join("store"),
            std::fs::read(tls_file("client.jks")).unwrap(),
        );
        let params = Params::new().with("ssl.truststore.location", path.to_str().unwrap());
        // The number of certificates stands before the first one's type.
        let count = whole
            .windows(7)
            .position(|bytes| bytes == b"\0\x05X.509")
            .unwrap()
            - 4;
        for index in [8, count, count + 11] {
            let mut damaged = whole.clone();
            damaged[index] = 0xff;
            std::fs::write(&path, damaged).unwrap();
            assert_fails(Stores::read(&params), Config, &["damaged"]);
        }
    }

    #[test]
    fn a_store_that_is_cut_short_is_an_error() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("store");
        for file in ["trust.jks", "trust-openssl.p12"] {
            let whole = std::fs::read(tls_file(file)).unwrap();
            for length in (0..whole.len()).step_by(7) {
                std::fs::write(&path, &whole[..length]).unwrap();
                let params = Params::new().with("ssl.truststore.location", path.to_str().unwrap());
                assert_fails(Stores::read(&params), Config, &[]);
            }
        }
    }
}

#[test]
fn mutated_pem_text_is_read_or_is_a_configuration_error() {
    let (valid, mut random) = (tls_text("client.pem"), fastrand::Rng::with_seed(1));
    let outcomes = (0..300).map(|_| {
        let (mut text, start) = (valid.clone(), random.usize(..valid.len()));
        let end = valid.len().min(start + random.usize(..8));
        let pieces = [
            "",
            "-----",
            "-----BEGIN ",
            "-----END ",
            "\\n",
            "=",
            "ö",
            "AAAA",
        ];
        text.replace_range(start..end, random.choice(pieces).unwrap());
        let names = [
            "ssl.truststore.certificates",
            "ssl.keystore.key",
            "ssl.keystore.certificate.chain",
        ];
        let params = Params::from_iter(names.map(|name| (name, &*text)));
        Stores::read(&params).map_err(|error| assert_eq!(error.kind(), Config))
    });
    assert!((1..300).contains(&outcomes.flatten().count()));
}
