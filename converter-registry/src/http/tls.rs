//! Whom the client trusts, and why a handshake failed.

use converter_core::{Error, Result, Setting, Settings};
use converter_tls::{Checks, Stores};
use rustls::{CertificateError, ClientConfig};

const SKIP_VERIFY: Setting = Setting::boolean(
    "ssl.insecure.skip.verify",
    "Accept any certificate, so that anyone on the way can read and change the traffic.",
)
.with_default("false");
const IDENTIFICATION: Setting = Setting::text(
    "schema.registry.ssl.endpoint.identification.algorithm",
    "Empty or `none` accepts a trusted certificate that is for another host.",
)
.with_default("https");

const JVM_ONLY: &str =
    "It names a part of the JVM; TLS 1.2 and 1.3 are used, with rustls's ciphers.";

pub(super) const SETTINGS: &[Setting] = &[
    SKIP_VERIFY,
    IDENTIFICATION,
    in_both_spellings!(text, "ssl.protocol", JVM_ONLY).ignored(),
    in_both_spellings!(text, "ssl.enabled.protocols", JVM_ONLY).ignored(),
    in_both_spellings!(text, "ssl.cipher.suites", JVM_ONLY).ignored(),
    in_both_spellings!(text, "ssl.provider", JVM_ONLY).ignored(),
    in_both_spellings!(text, "ssl.keymanager.algorithm", JVM_ONLY).ignored(),
    in_both_spellings!(text, "ssl.trustmanager.algorithm", JVM_ONLY).ignored(),
    in_both_spellings!(text, "ssl.secure.random.implementation", JVM_ONLY).ignored(),
    Setting::text(
        "schema.registry.ssl.engine.factory.class",
        "Give the stores themselves instead.",
    )
    .refused(),
];

pub(super) fn configure(settings: &Settings) -> Result<ClientConfig> {
    Stores::read_for_registry(settings)?.client_config(checks(settings))
}

/// The program's own configuration, unless a setting would be ignored in its favour.
pub(super) fn adopt(config: &ClientConfig, settings: &Settings) -> Result<ClientConfig> {
    let ignored = (Stores::REGISTRY_SETTINGS.iter())
        .chain([&SKIP_VERIFY, &IDENTIFICATION])
        .filter(|setting| settings.get(setting) != setting.default_value());
    let problem = "it cannot be set beside a rustls configuration";
    Error::all(ignored.map(|setting| settings.invalid(setting, problem)))?;
    let mut config = config.clone();
    // hyper panics if the server chooses HTTP/2, which this build may lack.
    config.alpn_protocols.retain(|protocol| protocol != b"h2");
    Ok(config)
}

/// The error for a failed handshake, with advice on the settings. `prefix` stands before the names of settings.
pub(super) fn explain(error: &rustls::Error, prefix: &str) -> Error {
    let skip = format!("`{prefix}{}=true` turns all checks off", SKIP_VERIFY.name());
    let help = match error {
        rustls::Error::InvalidCertificate(problem) => match problem {
            CertificateError::NotValidForName | CertificateError::NotValidForNameContext { .. } => {
                format!(
                    "the URL's host must be among the certificate's subject alternative names, \
                     and unlike in Java its CN does not count; `{prefix}{}=none` skips this check",
                    IDENTIFICATION.name()
                )
            }
            CertificateError::Expired | CertificateError::ExpiredContext { .. } => {
                format!("renew the server's certificate; {skip}")
            }
            // rustls has no case of its own for this.
            CertificateError::Other(other) if other.to_string().contains("CaUsedAsEndEntity") => {
                format!(
                    "unlike in Java, a server cannot use a CA's certificate as its own: make it \
                     with `basicConstraints=CA:FALSE` and put it into `{prefix}ssl.ca`; {skip}"
                )
            }
            _ => format!(
                "put the PEM text of the CA that signed it into `{prefix}ssl.ca`, or set \
                 `{prefix}schema.registry.ssl.truststore.location`; {skip}"
            ),
        },
        rustls::Error::AlertReceived(_) => format!(
            "if the server wants a client certificate, check \
             `{prefix}schema.registry.ssl.keystore.location`"
        ),
        _ => "if the server does not speak TLS, its URL starts with `http://`".to_owned(),
    };
    failed(error).with_help(help)
}

pub(super) fn failed(error: &rustls::Error) -> Error {
    Error::denied(format!("the TLS handshake failed: {error}"))
}

fn checks(settings: &Settings) -> Checks {
    if settings.boolean(&SKIP_VERIFY) {
        settings.warn(&SKIP_VERIFY, "is on, so anyone can pose as the registry");
        Checks::Nothing
    } else if settings
        .get(&IDENTIFICATION)
        .is_none_or(|it| it.eq_ignore_ascii_case("none"))
    {
        settings.warn(
            &IDENTIFICATION,
            "is off, so any trusted host can pose as the registry",
        );
        Checks::Chain
    } else {
        Checks::ChainAndName
    }
}
