//! Whom the client trusts, and why a handshake failed.

use std::sync::{Arc, LazyLock};

use converter_core::{Error, Result, Setting, Settings};
use converter_tls::{Stores, crypto_provider};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
};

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

/// Read at the first handshake that needs them.
static SYSTEM_ROOTS: LazyLock<RootCertStore> = LazyLock::new(|| {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    roots
});

pub(super) fn configure(settings: &Settings) -> Result<ClientConfig> {
    let provider = Arc::new(crypto_provider());
    let Stores {
        trusted, identity, ..
    } = Stores::read_for_registry(settings)?;
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(trusted);
    let cannot = |error| Error::config(format!("cannot set up TLS: {error}"));
    let verifier = Verifier {
        roots: (!roots.is_empty()).then_some(roots),
        checks: Checks::new(settings),
        algorithms: provider.signature_verification_algorithms,
    };
    // rustls's own verifier cannot check the chain without the host name, hence the custom one.
    let builder = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(cannot)?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier));
    match identity {
        Some((key, chain)) => builder.with_client_auth_cert(chain, key).map_err(cannot),
        None => Ok(builder.with_no_client_auth()),
    }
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

#[derive(Debug)]
struct Verifier {
    /// `None` for the system's.
    roots: Option<RootCertStore>,
    checks: Checks,
    algorithms: WebPkiSupportedAlgorithms,
}

#[derive(Debug, PartialEq)]
enum Checks {
    ChainAndName,
    Chain,
    Nothing,
}

impl Checks {
    fn new(settings: &Settings) -> Self {
        if settings.boolean(&SKIP_VERIFY) {
            settings.warn(&SKIP_VERIFY, "is on, so anyone can pose as the registry");
            Self::Nothing
        } else if settings
            .get(&IDENTIFICATION)
            .is_none_or(|it| it.eq_ignore_ascii_case("none"))
        {
            settings.warn(
                &IDENTIFICATION,
                "is off, so any trusted host can pose as the registry",
            );
            Self::Chain
        } else {
            Self::ChainAndName
        }
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        host: &ServerName<'_>,
        _ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if self.checks != Checks::Nothing {
            let certificate = ParsedCertificate::try_from(certificate)?;
            let roots = self.roots.as_ref().unwrap_or_else(|| &SYSTEM_ROOTS);
            let algorithms = self.algorithms.all;
            verify_server_cert_signed_by_trust_anchor(
                &certificate,
                roots,
                intermediates,
                now,
                algorithms,
            )?;
            if self.checks == Checks::ChainAndName {
                verify_server_name(&certificate, host)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
