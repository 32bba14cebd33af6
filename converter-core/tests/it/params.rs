use converter_core::{ErrorKind, Params, Providers, Result, Setting, Settings};

use crate::support::{complaint, params, warnings_of};

fn parsed(text: &str) -> Params {
    Params::parse(text, "file").unwrap()
}

#[test]
fn properties_are_read_as_java_reads_them() {
    let cases = [
        ("a=1", "a", "1"),
        ("  a : 1 ", "a", "1 "),
        ("a\t1", "a", "1"),
        ("a", "a", ""),
        ("a==1", "a", "=1"),
        ("a=1\na=2", "a", "2"),
        ("\u{feff}a=1\r\n\r\n", "a", "1"),
        ("# note \\\n! note\ra=1 # text", "a", "1 # text"),
        ("a=x,\\\r\n    y,\\\n\t#z", "a", "x,y,#z"),
        ("a=x\\", "a", "x"),
        ("a=C:\\\\dir\\\\\n", "a", "C:\\dir\\"),
        ("a\\ b\\=c=\\t\\u00e9\\uD83D\\uDEA2ü\\q", "a b=c", "\té🚢üq"),
    ];
    for (text, name, value) in cases {
        assert_eq!(
            parsed(text).iter().collect::<Vec<_>>(),
            [(name, value)],
            "{text:?}"
        );
    }
}

#[test]
fn json_may_be_flat_or_a_connector_with_bare_values() {
    let expected = params(&[("name", "sink"), ("on", "true"), ("size", "1.50")]);
    assert_eq!(
        parsed(r#"{"name":"sink","on":true,"size":1.50,"unset":null}"#),
        expected
    );

    let connector = "\u{feff}\r\n{\"tasks\": [],\r\n\"name\": \"sink\", \"config\": {\r\n\"on\": true,\r\n\"size\": 1.50}}";
    assert_eq!(parsed(connector), expected);
    assert_eq!(parsed(connector).origin("size").unwrap().line(), 5);
}

#[test]
fn faults_are_located_without_showing_values() {
    let cases = [
        (
            "a=1\\\n2\npath=C:\\users\\hunter2",
            "file:3: `\\u` must be followed",
        ),
        ("a=\\uD83D", "file:1: `\\u` must be followed"),
        (
            "{\n\"topics\": [\"hunter2\"]}",
            "file:2: `topics`: expected a string",
        ),
        (
            "{\"a\": \"hunter2\",}",
            "file is not a JSON object of settings",
        ),
        ("[\"hunter2\"]", "file is not a JSON object of settings"),
    ];
    for (text, start) in cases {
        let error = Params::parse(text, "file").unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Config);
        assert!(error.to_string().starts_with(start), "{error}");
        assert!(!error.to_string().contains("hunter2"));
    }
    assert_eq!(
        format!("{:?}", parsed("password=hunter2")),
        r#"Params {"password"}"#
    );
}

#[test]
fn json_after_other_text_is_not_taken_for_properties() {
    for start in ["// the sink", "```json", "# the sink"] {
        let error = Params::parse(&format!("{start}\n{{\n\"a\": \"b\"\n}}"), "f").unwrap_err();
        assert!(
            error.to_string().starts_with("f:2: JSON starts here"),
            "{error}"
        );
    }
}

#[test]
fn a_file_must_be_utf8() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, b"a=caf\xe9").unwrap();
    assert!(complaint(Params::load(&file)).contains("UTF-8"));
}

#[test]
fn a_converters_settings_come_from_whoever_names_its_class() {
    let worker =
        parsed("key.converter=A\nkey.converter.x=1\nvalue.converter=B\nvalue.converter.x=2");
    let connector = parsed("key.converter=C\nvalue.converter.x=3");
    let warnings = warnings_of(|| {
        let expected = parsed("key.converter=C\nvalue.converter=B\nvalue.converter.x=2");
        assert_eq!(connector.over_worker(&worker), expected);
    });
    assert_eq!(
        warnings,
        [
            "file:2: `value.converter.x` has no effect unless the connector also sets `value.converter`"
        ]
    );
}

const USED: Setting = Setting::boolean("used", "A setting.");

fn expanded(value: &str, providers: &[(&str, &str)]) -> Result<String> {
    let given = params(providers)
        .with("used", value)
        .with("unused", "${env:KCONV_UNSET}");
    Ok(Providers::new(&given)
        .expand(&given, &[USED])?
        .get("used")
        .unwrap()
        .to_owned())
}

#[test]
fn providers_read_variables_files_and_folders() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("secrets"), "\u{feff}key=${env:HOME}").unwrap();
    let path = folder.path().display();
    let expand = |value: &str| expanded(value, &[]);

    assert_eq!(
        expand("${topic}-${env:CARGO_PKG_NAME}-${").unwrap(),
        "${topic}-converter-core-${"
    );
    assert_eq!(
        expand(&format!("${{file:{path}/secrets:key}}")).unwrap(),
        "${env:HOME}"
    );
    assert_eq!(
        expand(&format!("${{dir:{path}:secrets}}")).unwrap(),
        "key=${env:HOME}"
    );
    assert!(
        complaint(expand(&format!("${{file:{path}/secrets:other}}")))
            .ends_with("has no key `other`")
    );
    assert_eq!(
        complaint(expand("${env:KCONV_UNSET}")),
        "`used`: the environment variable `KCONV_UNSET` is not set to text"
    );
}

#[test]
fn declared_providers_keep_to_what_they_are_allowed() {
    let folder = tempfile::tempdir().unwrap();
    let allowed = folder.path().join("allowed");
    std::fs::create_dir(&allowed).unwrap();
    std::fs::write(allowed.join("inside"), "yes").unwrap();
    std::fs::write(folder.path().join("outside"), "no").unwrap();
    let allowed = allowed.to_str().unwrap();
    let providers = [
        ("config.providers", "d, e, vault"),
        (
            "config.providers.d.class",
            "org.apache.kafka.common.config.provider.DirectoryConfigProvider",
        ),
        ("config.providers.d.param.allowed.paths", allowed),
        (
            "config.providers.e.class",
            "org.apache.kafka.common.config.provider.EnvVarConfigProvider",
        ),
        (
            "config.providers.e.param.allowlist.pattern",
            "CARGO_PKG|CARGO_PKG_NAME",
        ),
        ("config.providers.vault.class", "com.example.Vault"),
    ];
    let expand = |value: &str| expanded(value, &providers);

    assert_eq!(expand(&format!("${{d:{allowed}:inside}}")).unwrap(), "yes");
    assert!(
        complaint(expand(&format!("${{d:{allowed}:../outside}}")))
            .ends_with("outside `allowed.paths`")
    );
    assert_eq!(expand("${e:CARGO_PKG_NAME}").unwrap(), "converter-core");
    assert!(complaint(expand("${e:CARGO_PKG_VERSION}")).contains("does not allow"));
    assert!(complaint(expand("${vault:a:b}")).contains("`com.example.Vault` is not implemented"));

    let given = params(&[("used", "${env:CARGO_PKG_NAME}")]);
    assert_eq!(
        Providers::declared_in(&given)
            .expand(&given, &[USED])
            .unwrap(),
        given
    );
}

#[test]
fn what_a_placeholder_stands_for_is_never_shown() {
    let given = params(&[("used", "${env:CARGO_PKG_NAME}")]);
    let expanded = Providers::new(&given).expand(&given, &[USED]).unwrap();
    assert_eq!(
        complaint(Settings::read(&expanded, &[USED])),
        "`used`: expected `true` or `false`, found `${env:CARGO_PKG_NAME}`"
    );
}

#[test]
fn a_provider_reads_at_most_16_mebibytes() {
    let folder = tempfile::tempdir().unwrap();
    let placeholder = format!("${{dir:{}:secret}}", folder.path().display());
    let of_length = |length, times| {
        std::fs::write(folder.path().join("secret"), "x".repeat(length)).unwrap();
        expanded(&placeholder.repeat(times), &[])
    };
    assert_eq!(of_length(16 << 20, 1).unwrap().len(), 16 << 20);
    assert!(complaint(of_length((16 << 20) + 1, 1)).contains("secret is larger than 16 MiB"));
    assert!(complaint(of_length((8 << 20) + 1, 2)).contains("stand for is larger than 16 MiB"));
}

#[test]
fn a_salt_in_a_name_is_not_shown() {
    let params = Params::new().with("column.mask.hash.SHA-256.with.salt.pepper", "s.t.c");
    let shown = format!("{params:?}");
    assert!(
        shown.contains("column.mask.hash") && !shown.contains("pepper"),
        "{shown}"
    );
}
